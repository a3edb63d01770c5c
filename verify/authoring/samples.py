"""Concrete stand-ins for a symbolic index, and the value of a term at a sample of whatever else is unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any
from zlib import crc32

from ..kernel.language.functions import RELU, Defined, Given
from ..kernel.language.nodes import frozen
from ..kernel.language.terms import (
    INV,
    Add,
    And,
    AtMost,
    Call,
    Equal,
    Expr,
    Formula,
    Function,
    If,
    Multiply,
    Not,
    Number,
    Rational,
    Symbol,
    Var,
    simplest,
)

MOST_UNFOLDED = 500  # calls of definitions, in one value


@dataclass
class Trial:
    """One call of a user's function on samples."""

    running: bool = True
    plain: bool = True  # Python's own integers would have done the same: there was no `~` and no division


def constant(value: object) -> Rational | None:
    if isinstance(value, Number | Truth):
        return value.value
    return value if isinstance(value, int | Fraction) else None


def folded(name: str, symbolic: Callable[..., Any], exact: Callable[..., Any]) -> Callable[..., Any]:
    """An operator that computes where all its operands are numbers, and otherwise builds a term as usual."""

    def method(self: Sample | Truth, *others: object) -> Any:
        values = [constant(operand) for operand in (self, *others)]
        self.trial.plain &= name not in ("invert", "truediv")
        if None in values or (name == "truediv" and not all(values)):
            return symbolic(self, *others)
        result = exact(*values)
        return Truth(result, self.trial) if isinstance(result, bool) else Sample(simplest(result), self.trial)

    return method


class Concrete:
    """Answers Python's questions as its value would, and does arithmetic exactly."""

    value: Any
    trial: Trial

    def __bool__(self) -> bool:
        return bool(self.value)

    def __index__(self) -> int:
        return operator.index(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return str(self.value)

    __repr__ = __str__

    def __eq__(self, other: object) -> Any:
        # A user's cache may keep a sample as a key. It must not answer for the number later.
        return EQUAL(self, other) if self.trial.running else self is other


EQUAL = folded("eq", Expr.__eq__, operator.eq)
EXACT: Mapping[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "pow", "lt", "le", "gt", "ge", "ne")},
    "truediv": Fraction,
}
for _name, _exact in EXACT.items():
    setattr(Concrete, f"__{_name}__", folded(_name, getattr(Expr, f"__{_name}__"), _exact))
    if _name in ("add", "sub", "mul", "truediv"):
        _swapped = folded(_name, getattr(Expr, f"__r{_name}__"), lambda a, b, exact=_exact: exact(b, a))
        setattr(Concrete, f"__r{_name}__", _swapped)


@frozen
class Sample(Concrete, Number):  # type: ignore[misc]
    value: Rational
    trial: Trial


@frozen
class Truth(Concrete, Formula):  # type: ignore[misc]
    value: bool
    trial: Trial

    __and__ = folded("and", Formula.__and__, operator.and_)
    __or__ = folded("or", Formula.__or__, operator.or_)
    __invert__ = folded("invert", Formula.__invert__, operator.not_)


class TooLong(Exception):
    """A value takes too many unfoldings to be worth comparing."""


class Valuation:
    """Gives each unknown, activation and free variable a small value that depends on the seed.

    Bounds and domains are ignored, so every term has a value. Definitions among `opaque` are treated as unknowns.
    """

    def __init__(self, seed: int, opaque: set[Function]) -> None:
        self.seed, self.opaque = seed, opaque
        self.guessed, self.unfolded = False, 0
        self.definitions: dict[Symbol, Function] = {RELU.symbol: RELU}

    def guess(self, *what: object) -> int:
        self.guessed = True
        return crc32(repr((self.seed, what)).encode()) % 3 + (self.seed == 0)  # at first nothing is zero

    def value(self, root: Expr, values: Mapping[str, Rational]) -> Any:
        done: dict[int, Any] = {}

        def visit(expr: Expr) -> Any:
            if id(expr) not in done:
                done[id(expr)] = compute(expr)
            return done[id(expr)]

        def compute(expr: Expr) -> Any:
            match expr:
                case Number() | Truth():
                    return expr.value
                case Var():
                    return values[expr.key] if expr.key in values else self.guess(expr.key)
                case If(test, yes, no):
                    return visit(yes if visit(test) else no)
                case Call(function, args):
                    return self.call(function, *(simplest(visit(arg)) for arg in args))
                case And(parts):
                    return all(map(visit, parts))
            return COMBINED[type(expr)]([visit(operand) for operand in expr.operands])

        return visit(root)

    def call(self, function: Function, *args: Rational) -> Rational:
        if function == INV:
            return args[0] and Fraction(1, args[0])
        if isinstance(function, Given):
            return function.table.get(args, function.default)  # type: ignore[arg-type]
        if isinstance(function, Defined) and function not in self.opaque:
            self.definitions[function.symbol] = function
        if not isinstance(definition := self.definitions.get(function.symbol), Defined):
            return self.guess(function.symbol.path, args)
        self.unfolded += 1
        if self.unfolded > MOST_UNFOLDED:
            raise TooLong
        result: Rational = self.value(definition.body, {p.key: x for p, x in zip(definition.params, args, strict=True)})
        return result


COMBINED: Mapping[type, Callable[[list[Any]], Any]] = {
    Add: sum,
    Multiply: prod,
    AtMost: lambda sides: sides[0] <= sides[1],
    Equal: lambda sides: sides[0] == sides[1],
    Not: lambda inner: not inner[0],
}
