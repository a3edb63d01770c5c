"""Results as lines of text: the verdict first, then the scope in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import click

from ..authoring.claims import Verdict
from ..runner.results import Exit, Result

COLOURS = {Exit.AS_EXPECTED: "green", Exit.UNDECIDED: "yellow"}


def printable(text: str) -> str:
    """Users' text cannot move the cursor or start a line of its own."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def lines(result: Result, width: int) -> list[str]:
    outcome, surprising = result.outcome, result.exit != Exit.AS_EXPECTED
    verdict = click.style(f"{outcome.verdict.upper():8}", fg=COLOURS.get(result.exit, "red"), bold=True)
    settled = outcome.verdict not in ("refuted", "unknown", "error")
    first, second = (outcome.scope, outcome.detail) if settled or not outcome.detail else (outcome.detail, "")
    notes = [", ".join(outcome.checked_by)]
    if outcome.verdict == "refuted":
        second = f"scope: {outcome.scope}" if outcome.detail else ""
        notes.append("as expected" if result.expected == "refuted" else "")
    notes.append(result.location if surprising else "")
    note = "; ".join(filter(None, notes))
    more = [
        result.sentence if outcome.verdict == "refuted" else "",
        second,
        f"rests on: {', '.join(result.assumes)}" if result.assumes else "",
        f"expected: {result.expected}" if surprising and outcome.verdict not in ("unknown", "error") else "",
        *result.words,
    ]
    head = printable(f"{result.id:{width}}  {first}" + f"  [{note}]" * bool(note))
    return [f"{verdict} {head}", *(f"{'':9}{printable(line)}" for line in more if line)]


def summary(results: Sequence[Result]) -> str:
    counts = Counter(result.outcome.verdict for result in results)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in get_args(Verdict) if counts[verdict])
    surprises = sum(result.exit != Exit.AS_EXPECTED for result in results)
    if not surprises and all(result.expected is None for result in results):
        return tally
    return f"{tally}; " + (f"{surprises} not as expected" if surprises else "all as expected")


def text(results: Sequence[Result]) -> str:
    width = max(len(result.id) for result in results)
    return "\n".join([*(line for result in results for line in lines(result, width)), summary(results)])


ANSWERS = {
    "refuted": "a counterexample, replayed exactly",
    "proved": "there is no counterexample",
    "error": "no answer, through a fault of our own",
}


def counterexample_text(result: Result) -> str:
    details = result.outcome.witness or {}
    shown = [f"{'':9}logits: {', '.join(details['logits'])}"] if len(details.get("logits", ())) in range(1, 65) else []
    answer = ANSWERS.get(result.outcome.verdict, "no counterexample found, and no proof that there is none")
    return "\n".join([*lines(replace(result, expected=None, sentence=""), 0), *shown, answer])
