"""The work on one claim, as it is done in a worker process."""

import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from inspect import signature
from math import inf
from pathlib import Path
from time import perf_counter

from ..authoring.claims import Claim, Outcome, Procedure
from ..kernel import certificates, codec
from ..kernel.certificates import Certificate, Proof
from ..kernel.errors import Malformed, Refusal
from ..kernel.statements.statement import Statement
from ..support.settings import settled
from ..wording.counterexamples import Clues
from ..wording.prose import Theorem
from ..wording.theorems import theorem
from .catalogue import Entry, location, short, users_code
from .judging import judge, with_opinions
from .sharing import abridged
from .store import Store


@dataclass(frozen=True)
class Report:
    outcome: Outcome
    seconds: float = 0.0
    damaged: bool = False  # its certificate cannot be read
    certificate: bytes | None = None  # a new one, for the parent process to store
    theorem: Theorem | None = None


def statement_of(claim: Claim, settings: Mapping[str, str]) -> tuple[Statement | Procedure, set[str]]:
    """The statement, rebuilt from its source, and the settings that reached it."""
    with users_code(location(claim)):
        statement, used = settled(claim.build, settings)
        if not isinstance(statement, Statement | Procedure):
            raise Malformed(f"{claim.id} must return a statement such as decodes(...), not {type(statement).__name__}")
        if isinstance(statement, Statement):
            _ = statement.assumptions  # refuses one that is ill-formed
    return statement, used


@dataclass(frozen=True)
class Task:
    entry: Entry
    store: Store | None  # where to look for its certificate
    settings: Mapping[str, str] = field(default_factory=dict)
    quick: bool = True
    earlier: Mapping[str, Path] = field(default_factory=dict)  # certificates whose lemmas a search may take over
    budget: float | None = None
    status: Path | None = None  # a file that says how far a search is, so that it can be told after a kill
    notes: Path | None = None  # a folder for this run, in which second opinions note what they have agreed with

    @property
    def clues(self) -> Clues:
        claim, unchanged = self.entry.claim, None
        changed = self.settings.keys() & signature(claim.build).parameters.keys()
        if changed and claim.expected == "proved":
            with suppress(Malformed):
                unchanged, _ = statement_of(claim, {k: v for k, v in self.settings.items() if k not in changed})
        return Clues(claim.tokens, unchanged if isinstance(unchanged, Statement) else None)

    def perform(self, work: Callable[["Task", Statement], Report]) -> Report:
        """Bad input is raised. Any other fault becomes the verdict `error`."""
        start, claim = perf_counter(), self.entry.claim
        statement, used = statement_of(claim, self.settings)
        try:
            with redirect_stdout(sys.stderr):
                report = (
                    Report(statement.settle(self.quick)) if isinstance(statement, Procedure) else work(self, statement)
                )
                if not self.quick and report.outcome.verdict not in ("unknown", "error"):
                    report = replace(report, outcome=with_opinions(report.outcome, claim.opinions))
        except Malformed as error:
            raise Malformed(f"{location(claim)}: {claim.id}: {error}") from error
        except Refusal as error:
            report = Report(Outcome("unknown", scope_of(statement), detail=str(error)))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            detail = f"{type(error).__name__} at {short(place.filename)}:{place.lineno}: {error}"
            report = Report(Outcome("error", scope_of(statement), detail=detail))
        # A verdict under a changed parameter must not pass for a verdict on the claim as its source states it.
        changed = "".join(f"; with {name} set to {self.settings[name]}" for name in sorted(used))
        outcome = replace(
            report.outcome, scope=report.outcome.scope + f"; {claim.caveat}" * bool(claim.caveat) + changed
        )
        return replace(report, outcome=outcome, seconds=perf_counter() - start, theorem=theorem(statement))


def scope_of(statement: Statement | Procedure) -> str:
    return statement.scope if isinstance(statement, Statement) else ""


def recheck(task: Task, statement: Statement) -> Report:
    """Check the stored certificate, provided that it is about this very statement."""

    def unknown(why: str, damaged: bool = False) -> Report:
        return Report(Outcome("unknown", statement.scope, detail=f"{why}; run `verify prove`"), damaged=damaged)

    if task.store is None or (path := task.store.find(task.entry.id)) is None:
        return unknown("its certificate is missing")
    try:
        certificate = certificates.load(path)
    except Malformed as error:
        return unknown(f"its certificate is damaged: {error}", damaged=True)
    if codec.encode(certificate.statement) != codec.encode(statement):
        return unknown("its certificate is stale: the weights or the statement have changed")
    try:
        outcome = judge(certificate, task.clues)
    except Refusal as error:
        return unknown(f"its certificate is rejected: {error}")
    if task.quick:
        return Report(outcome)
    from .opinions import second_opinions

    return Report(with_opinions(outcome, second_opinions(certificate, task.notes)))


def search(task: Task, statement: Statement) -> Report:
    """Keep a stored certificate while it checks; otherwise look for a proof or a counterexample."""
    if (stored := recheck(task, statement)).outcome.verdict != "unknown":
        return stored
    from ..search.solve import solve

    def watch(stage: str) -> None:
        if task.status:
            task.status.write_text(stage, encoding="utf-8")

    earlier = []
    for path in task.earlier.values():
        with suppress(Malformed):
            earlier.append(certificates.load(path).evidence)
    proofs = [evidence for evidence in earlier if isinstance(evidence, Proof)]
    evidence, remarks = solve(statement, task.entry.claim.hints, watch, proofs, task.budget or inf)
    certificate = certificates.loads(data := certificates.dumps(Certificate(task.entry.id, statement, evidence)))
    if task.store and task.earlier:
        data = certificates.dumps(abridged(certificate, task.store, list(task.earlier)))
    try:
        outcome = judge(certificate, task.clues)
    except Refusal as error:
        return Report(Outcome("error", statement.scope, detail=f"the kernel rejects what the search found: {error}"))
    if remarks is not None:
        outcome = replace(
            outcome,
            detail="; ".join(filter(None, [outcome.detail, remarks.text])),
            extra={"smallest": remarks.smallest},
        )
    return Report(outcome, certificate=data)


def recheck_task(task: Task) -> Report:
    return task.perform(recheck)


def search_task(task: Task) -> Report:
    return task.perform(search)
