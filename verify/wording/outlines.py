"""Formulas and conditionals that are too long for a line, as nested lists."""

from collections.abc import Sequence

from ..kernel.language.terms import And, Formula, If, Not, Term
from .formulas import BOTH, CHOICE, COMPARISON, EITHER, TOO_LONG, Printer, comparison
from .prose import Line, indented, led_by, say
from .shapes import conjuncts, is_implication

SHORT = 72  # characters
ALL = "all of these hold:"


def outline(show: Printer, formula: Formula) -> list[Line]:
    """The first line is a clause, which others may lead into. The rest are indented under it."""
    if (whole := show(formula)) is TOO_LONG or comparison(formula):
        return [say("{}", whole)]
    if isinstance(formula, Not):
        denied = conjuncts(formula.formula)
        if len(denied) == 1:
            return outline(show, ~denied[0])
        if is_implication(denied):
            return implication(show, denied[:-1], ~denied[-1])
        if len(whole.text) <= SHORT:
            return [say("{}", whole)]
        return bullets("at least one of these holds:", [outline(show, ~part) for part in denied])
    parts = conjuncts(formula)
    if len(parts) == 1:
        return outline(show, parts[0])
    if sides := equivalent(show, parts):
        return [say("{} exactly when {}", *(show(side, COMPARISON) for side in sides))]
    if len(whole.text) <= SHORT and all(map(comparison, parts)):
        return [say("{}", whole)]
    return bullets(ALL, [outline(show, part) for part in parts])


def bullets(heading: str, items: Sequence[Sequence[Line]]) -> list[Line]:
    return [say(heading), *indented(line for item in items for line in led_by("- ", item))]


def implication(show: Printer, premises: Sequence[Formula], conclusion: Formula) -> list[Line]:
    premise, then = And(tuple(premises)), outline(show, conclusion)
    if len(show(premise).text) <= SHORT:
        return led_by(say("if {}, then ", show(premise, BOTH)), then)
    first, *rest = outline(show, premise)
    return [say("if {}", first), *indented(rest), *indented(led_by("then ", then))]


def equivalent(show: Printer, parts: Sequence[Formula]) -> tuple[Formula, Formula] | None:
    """The two sides, if the parts are an implication and its converse."""
    match parts:
        case [Not(And((left, right_fails))), Not(And((right, left_fails)))]:
            if (show(left), show(right)) == (show(~left_fails), show(~right_fails)):
                return left, right
    return None


def cases(show: Printer, term: Term) -> list[Line]:
    """The first line is the term if it is short, and else empty, with a line under it for each case."""
    if (whole := show(term)) is TOO_LONG or len(whole.text) <= SHORT or show.form(term).binding != CHOICE:
        return [say(" {}", whole)]
    lines: list[Line] = []
    while isinstance(term, If) and show.form(term).binding == CHOICE:
        opening = say("else if {}:" if lines else "if {}:", show(term.test, EITHER))
        lines, term = lines + led_by(opening, cases(show, term.yes)), term.no
    return [say(""), *indented(lines + led_by("else:", cases(show, term)))]
