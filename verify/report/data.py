"""Results as the JSON document results/1."""

from collections.abc import Sequence
from typing import Any

from ..runner.results import Result

FORMAT = "results/1"


def entry(result: Result) -> dict[str, Any]:
    outcome = result.outcome
    return {
        "id": result.id,
        "verdict": outcome.verdict,
        "expected": result.expected,
        "scope": outcome.scope,
        "checked_by": list(outcome.checked_by),
        "assumes": list(result.assumes),
        "seconds": round(result.seconds, 3),
        "witness": outcome.witness,
        "detail": outcome.detail,
        "sentence": result.sentence,
        "source": result.source,
        "origin": result.origin,
        "title": result.title,
        "kind": result.kind,
        "repaired_by": list(result.repaired_by),
        "remarks": list(outcome.remarks),
        "statement": result.theorem.lines if result.theorem else [],
        **outcome.extra,
    }


def document(results: Sequence[Result]) -> dict[str, Any]:
    return {"format": FORMAT, "claims": [entry(result) for result in results]}
