"""`verify machine prove`: the stored proof of the simulation theorem, checked at one machine's tables."""

import gzip
from dataclasses import replace
from time import perf_counter
from typing import cast

from ..authoring.claims import Outcome
from ..formats.machines import Machine
from ..kernel import certificates, codec
from ..kernel.certificates import Certificate, Proof
from ..kernel.errors import Refusal, Rejected
from ..kernel.statements.statement import Statement
from ..support.files import Output
from ..systems.hints import BLANK_TAPE
from ..systems.lag import for_machine
from ..wording.theorems import theorem
from .catalogue import Entry
from .judging import judge
from .results import Result
from .users.definitions import definitions_in

CLAIM = "machine/simulates"


def instance_certificate(statement: Statement, general: Entry) -> Certificate:
    path = general.store.find(general.id)
    if path is None or not isinstance(proof := certificates.load(path).evidence, Proof):
        raise Rejected(f"there is no stored proof of {general.id}; run `verify prove --only {general.id}`")
    return Certificate(CLAIM, codec.reread(statement), replace(proof, example=BLANK_TAPE))


def prove_for(machine: Machine, general: Entry, out: Output | None = None) -> Result:
    claim = definitions_in(general.module.load())[general.name]  # a shipped one, so it may be run here
    start, statement = perf_counter(), for_machine(cast("Statement", claim.build()), machine)
    try:
        certificate = instance_certificate(statement, general)
        outcome = judge(certificate)
    except Refusal as error:
        outcome = Outcome("unknown", statement.scope, detail=str(error))
    else:
        shown = "".join(machine.symbols)
        detail = f"{len(machine.states):,} states; the symbols {shown!r} are numbered from 0, the blank first"
        outcome = replace(outcome, detail=f"{detail}; by the proof of {general.id}")
        if out is not None:
            data = certificates.dumps(certificate)
            out.write(gzip.compress(data, mtime=0) if out.path.suffix.lower() == ".gz" else data)
    return Result(
        CLAIM, outcome, "proved", perf_counter() - start, sentence=general.sentence, theorem=theorem(statement)
    )
