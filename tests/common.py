"""What many tests need: the command line, and the way from a statement to the kernel's verdict."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from verify.kernel import certificates, codec
from verify.kernel.certificates import Certificate
from verify.kernel.language.functions import Given
from verify.search.solve import solve
from verify.wording.counterexamples import explain

ROOT = Path(__file__).parents[1]


def command(*arguments, cwd=ROOT, root=ROOT, **options):
    """Runs `verify` in a process of its own, from the source tree at `root`."""
    environment = {**os.environ, "PYTHONPATH": str(root)}
    line = [sys.executable, "-P", "-m", "verify", *map(str, arguments)]
    done = subprocess.run(line, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def claims_in(done):
    document = json.loads(done.stdout)
    assert document["format"] == "results/1"
    return {claim["id"]: claim for claim in document["claims"]}


def stored(claim):
    return certificates.load(ROOT / "proofs" / f"{claim}.json.gz")


def check(statement, evidence):
    """The kernel's judgement, with everything passed through a file's bytes, and with what it found explained."""
    certificate = certificates.loads(certificates.dumps(Certificate("test", statement, evidence)))
    judgement = certificates.check(certificate)
    if judgement.finding is None:
        return judgement
    return replace(judgement, finding=explain(certificate.statement, judgement.world, judgement.finding))


def settle(statement, hints=None):
    statement = codec.reread(statement)
    return check(statement, solve(statement, hints)[0])


def point(statement, **values):
    """Values for a statement's unknowns. A table is given as nested lists."""

    def cells(value, index=()):
        if isinstance(value, list):
            return [cell for i, item in enumerate(value) for cell in cells(item, (*index, i))]
        return [(index, value)]

    def shape(value):
        return (len(value), *shape(value[0] if value else 0)) if isinstance(value, list) else ()

    return tuple(
        Given(u.role, u.name, shape(values[u.name]), u.sort, tuple(cells(values[u.name]))) for u in statement.unknowns
    )
