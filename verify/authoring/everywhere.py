"""Formulas that are about every coordinate of a block, as `state_is` is, in a logic that has no quantifiers.

The coordinate becomes an input of the whole statement. That means the same only in some places, and it is refused in
all the others.
"""

from collections.abc import Sequence

from ..kernel.errors import Malformed
from ..kernel.language.functions import Unknown
from ..kernel.language.nodes import Node, frozen, walk
from ..kernel.language.terms import And, Call, Expr, Formula, Not, Term, subterms

MISPLACED = (
    "state_is is about every coordinate of a block, so it can only be a conclusion of holds(...): not negated, a "
    "premise, an assumption, a number, in exists(...), or joined to another by |. Name the coordinates instead, as in "
    "state(run, block)(time, 0)"
)


@frozen
class Somewhere(Formula):
    """The formula holds at some value of the inputs `index`. It is not one of the kernel's classes."""

    index: tuple[Term, ...]
    formula: Formula


def everywhere(index: Sequence[Term], formula: Formula) -> Formula:
    return ~Somewhere(tuple(index), ~formula) if index else formula


def check_no_everywhere(root: Node) -> None:
    if any(isinstance(node, Somewhere) for node in (subterms(root) if isinstance(root, Expr) else walk(root))):
        raise Malformed(MISPLACED)


def as_conclusion(test: Formula, *beside: Node) -> Formula:
    """The formula that holds for all inputs just when `test` does. `beside` is the rest of the statement."""
    if not (hidden := [node for node in walk(test) if isinstance(node, Somewhere)]):
        return test
    ours = {index.function for node in hidden for index in node.index if isinstance(index, Call)}
    for node in walk(test, *beside):
        if isinstance(node, Unknown) and node not in ours and node.symbol in {index.symbol for index in ours}:
            raise Malformed(f"state_is needs the name {node.name} for its coordinate: call your input something else")
    return opened(test, True)


def opened(test: Formula, asserted: bool) -> Formula:
    """A "for all" can be moved outwards past "and", and past "or" if the other side does not mention its index."""
    match test:
        case Somewhere(_, inner) if not asserted:
            return inner
        case Not(inner) if (new := opened(inner, not asserted)) is not inner:
            return Not(new)
        case And(parts):
            new_parts = tuple(opened(part, asserted) for part in parts)
            changed = sum(new is not old for new, old in zip(new_parts, parts, strict=True))
            if changed > 1 and not asserted:
                raise Malformed(MISPLACED)
            return And(new_parts) if changed else test
    return test
