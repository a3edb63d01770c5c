"""What it means for the right answer to lead strictly, for all sizes and at one. A tie is never a lead."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from .. import names
from ..language.terms import Formula, Term, Var, implies, within


def leads(logit: Callable[[Term], Term], wanted: Term, outputs: Term) -> Formula:
    rival = Var(names.COLUMN)
    behind = implies(within([rival], [outputs]), rival != wanted, logit(rival) < logit(wanted))
    return within([wanted], [outputs]) & behind


def rivals(logits: Sequence[Any], wanted: int, order: Iterable[int] = ()) -> Iterator[int]:
    """The outputs that keep `wanted` from leading. `order` may list all outputs, in the order in which to try them."""
    return (rival for rival in order or range(len(logits)) if rival != wanted and logits[rival] >= logits[wanted])
