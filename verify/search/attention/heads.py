"""Recognises a softmax among the definitions, and says what it means for one to select."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...kernel.language.functions import Defined
from ...kernel.language.terms import (
    EXP,
    INV,
    Call,
    Formula,
    Function,
    Multiply,
    Symbol,
    Term,
    Value,
    Var,
    substitute,
    within,
)
from ..lemmas.shapes import summand_of

KEY = Var("key")  # the position that is attended to


@dataclass(frozen=True)
class Softmax:
    """`mean` is `mix / weights`. The score, the weight and the value are those at KEY, and the sums run up to it."""

    mean: Call
    domain: Formula
    position: Term
    seen: Term  # how many positions the mask leaves
    score: Term
    weight: Term
    value: Term
    weights: Term
    mix: Term

    @property
    def in_sight(self) -> Formula:
        return within([KEY], [self.seen])


class Fall(NamedTuple):
    """On one side of the selected position, the scores are `gap` below its own, and `rate` more with each step.

    The steps are counted from its neighbour, or from the end of the word if `inwards`.
    """

    gap: Term
    rate: Term
    inwards: bool = False


@dataclass(frozen=True)
class Selection:
    """Where the premise holds, the scores fall away from the position `chosen`, at each KEY that `strays`."""

    premise: Formula
    chosen: Term
    strays: Formula
    before: Fall
    after: Fall
    reasons: Sequence[tuple[str, dict[str, Value]]]  # instances of standard lemmas that show it, in KEY


def at(term: Term, key: Term) -> Term:
    return substitute(term, [KEY], [key])


def steps(fall: Fall, chosen: Term, seen: Term, after: bool) -> Term:
    """How many steps KEY is from where the fall starts."""
    if after:
        return seen - 1 - KEY if fall.inwards else KEY - chosen - 1
    return KEY if fall.inwards else chosen - 1 - KEY


def softmax(functions: Mapping[Symbol, Function], function: Defined, args: Sequence[Term]) -> Softmax | None:
    """The parts of a call, if it is a mean weighted by exponentials."""

    def opened(call: Term, summand: bool = False) -> Term | None:
        if not isinstance(call, Call) or not isinstance(callee := functions[call.function.symbol], Defined):
            return None
        body = summand_of(callee) if summand else callee.body
        return None if body is None else substitute(body, callee.params, call.args)

    match opened(mean := Call(function.symbol, tuple(args))):
        case Multiply((Call(mixer, (*indices, seen)), Call(divider, (Call(adder, (*outer, _)),)))):
            mix, weights = mixer(*indices, KEY), adder(*outer, KEY)
        case _:
            return None
    match divider.symbol == INV and opened(mix, summand=True):
        case Multiply((weight, value)) if isinstance(power := opened(weight), Call) and power.function.symbol == EXP:
            domain = function.requires(tuple(args))
            return Softmax(mean, domain, outer[-1], seen, power.args[0], weight, value, weights, mix)
    return None
