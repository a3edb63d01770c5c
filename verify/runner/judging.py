"""From a certificate to an outcome: the kernel's verdict, and then the second opinions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from time import perf_counter
from typing import Any

from ..authoring.claims import Outcome
from ..kernel.certificates import Certificate, Judgement, Witness, bounded, check, fingerprint, load
from ..kernel.errors import Malformed, Refusal
from ..kernel.language.functions import Given, Index
from ..kernel.limits import timed
from .findings import Explanation, explain
from .results import Result

LARGEST_LISTED = 100_000  # cells of a table that a witness spells out as nested lists


def judge(certificate: Certificate) -> Outcome:
    """The kernel's verdict on a certificate that came through its codec. Raises a `Refusal` if it gives none."""
    with bounded():
        return outcome_of(certificate, check(certificate))


def outcome_of(certificate: Certificate, judgement: Judgement) -> Outcome:
    scope = certificate.statement.scope
    if not isinstance(certificate.evidence, Witness) or judgement.finding is None or judgement.world is None:
        negated = "the kernel checked a proof that no such point exists" if judgement.verdict == "refuted" else ""
        return Outcome(judgement.verdict, scope, ("kernel",), negated)
    values = certificate.evidence.values
    with timed():
        finding = explain(certificate.statement, judgement.world, judgement.finding)
    return Outcome(judgement.verdict, scope, ("kernel",), replay_in_words(values, finding), witness(values, finding))


def with_opinions(outcome: Outcome, opinions: Mapping[str, Callable[[], str | bool | None]]) -> Outcome:
    """Each opinion describes a disagreement, or gives None if it agrees, or False if it has nothing to say."""
    for name, opinion in opinions.items():
        answer = opinion()
        if isinstance(answer, str):
            detail = f"{' and '.join(outcome.checked_by)} said {outcome.verdict}, and {name} disagrees: {answer}"
            return Outcome("error", outcome.scope, (*outcome.checked_by, name), detail)
        if answer is None and name not in outcome.checked_by:
            outcome = replace(outcome, checked_by=(*outcome.checked_by, name))
    return outcome


def cells_in(table: Given) -> int:
    """A row with no cells still takes room."""
    return prod(max(1, size) for size in table.shape)


def nested(table: Given, prefix: Index = ()) -> Any:
    if len(prefix) < len(table.shape):
        return [nested(table, (*prefix, i)) for i in range(table.shape[len(prefix)])]
    value = table.table.get(prefix, table.default)
    return value if isinstance(value, int) else str(value)


def plain(table: Given) -> Any:
    if cells_in(table) <= LARGEST_LISTED:
        return nested(table)
    cells = [[list(index), nested(table, index)] for index in table.table]
    return {"shape": list(table.shape), "cells": cells, "elsewhere": str(table.default)}


def witness(values: Sequence[Given], finding: Explanation) -> dict[str, Any]:
    parameters = {value.name: plain(value) for value in values if value.role == "parameter"}
    inputs = {value.name: plain(value) for value in values if value.role == "input"}
    words = [value for value in inputs.values() if isinstance(value, list)]
    unplaced = {
        "input": words[0] if len(words) == 1 else list(inputs.values()),
        "position": None,
        "expected": None,
        "got": None,
    }
    return {"parameters": parameters, "inputs": inputs, **unplaced, **finding.details}


def value_in_words(table: Given) -> str:
    if cells_in(table) <= 16:
        return f"{table.name} = {nested(table)}".replace("'", "")
    exceptions = [index for index in table.table if table.table[index] != table.default]
    if len(exceptions) > 4:
        ranges = (range(min(size, 12)) for size in table.shape)
        start = [str(nested(table, index)) for index, _ in zip(product(*ranges), range(12), strict=False)]
        return f"{table.name} = {', '.join(start)}, ... (--json has all of it)"
    cells = [f"{table.name}({', '.join(map(str, index))}) = {table.table[index]}" for index in exceptions]
    return (
        f"{', '.join(cells)} and {table.default} elsewhere" if cells else f"{table.name} = {table.default} everywhere"
    )


def replay_in_words(values: Sequence[Given], finding: Explanation) -> str:
    point = ", ".join(map(value_in_words, values))
    return f"{point}: {finding.text}" if point else finding.text


def check_file(path: Path) -> Result:
    """A certificate on its own: what it proves is whatever its statement says, so that is given in full."""
    start, certificate = perf_counter(), load(path)
    try:
        with bounded(), timed():
            words = (*certificate.statement.in_words(), f"Fingerprint: {fingerprint(certificate.statement)}")
        outcome = judge(certificate)
    except Malformed as error:
        raise Malformed(f"{path}: {error}") from error
    except Refusal as error:
        outcome, words = Outcome("unknown", "", detail=f"{path} is rejected: {error}"), ()
    return Result(certificate.claim, outcome, None, perf_counter() - start, words=words)
