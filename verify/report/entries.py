"""The entries of a matrix at one size, as terms: exact numbers, or formulas in what is still unknown."""

from __future__ import annotations

from contextlib import suppress
from math import prod
from typing import Any

from ..kernel.arithmetic import surds
from ..kernel.arithmetic.evaluation import Evaluator, Values
from ..kernel.arithmetic.reals import Exact, Scalar, rational
from ..kernel.errors import Malformed
from ..kernel.language.functions import Unknown
from ..kernel.language.terms import (
    EXP,
    SQRT,
    TRUE,
    Add,
    And,
    Call,
    Expr,
    Formula,
    If,
    Multiply,
    Not,
    Symbol,
    Term,
    Var,
    add,
    all_of,
    multiply,
    term,
)
from ..support import numerals

EULER = Var("e", "real")
FALSE = Not(TRUE)
FORMULA_COST = 500  # steps, for an entry that stays symbolic


class Open(Malformed):
    """The value depends on something that has none."""


class Known(dict[str, Scalar]):
    def __missing__(self, key: str) -> Scalar:
        raise Open


class Symbolic:
    """Stands in for a number in the kernel's sparse rows."""

    def __init__(self, formula: Term) -> None:
        self.formula = formula

    def __add__(self, other: Scalar | Symbolic) -> Symbolic:
        return Symbolic(add(self.formula, as_term(other))) if other else self

    def __mul__(self, other: Scalar | Symbolic) -> Symbolic | int:
        if isinstance(other, Symbolic):
            return Symbolic(multiply(self.formula, other.formula))
        return Symbolic(multiply(as_term(other), self.formula)) if other else 0

    __radd__, __rmul__ = __add__, __mul__


class Partial(Evaluator):
    """The kernel's evaluator. Where it meets an unknown, or the position in a word, the result is `Symbolic`."""

    def apply(self, symbol: Symbol, args: tuple[Scalar, ...]) -> Scalar:
        if isinstance(self.functions.get(symbol), Unknown):
            raise Open
        result: Scalar | Symbolic = super().apply(symbol, args)
        if isinstance(result, Symbolic):  # a definition that calls an unknown stays a call
            raise Open
        return result

    def value(self, term: Term, values: Values | None = None) -> Any:
        known = Known(values or {})
        with suppress(Open):
            return self.run(term, known)
        match term:
            case Add(terms):
                return sum(self.value(part, known) for part in terms)
            case Multiply(factors):
                return prod(self.value(part, known) for part in factors)
            case If(test, yes, no) if (decided := self.rest(test, known)) is TRUE or decided is FALSE:
                return self.value(yes if decided is TRUE else no, known)
        self.work.spend(FORMULA_COST)
        return Symbolic(self.rest(term, known))

    def rest(self, expr: Expr, known: Known) -> Any:
        """The expression with all that is known worked out."""
        with suppress(Malformed):  # a test that is still open may guard a part that has no meaning
            result = self.run(expr, known)
            return (TRUE if result else FALSE) if isinstance(expr, Formula) else as_term(result)
        parts = tuple(self.rest(operand, known) for operand in expr.operands)
        decided = [part is TRUE for part in parts if part is TRUE or part is FALSE]
        match expr:
            case Var():
                return expr
            case Call(function):
                return Call(function, parts)
            case Add() | Multiply():
                return (add if isinstance(expr, Add) else multiply)(*parts)
            case And():
                return all_of(*parts) if all(decided) else FALSE
            case Not() if decided:
                return FALSE if decided[0] else TRUE
            case If() if decided:
                return parts[1 if decided[0] else 2]
        return type(expr)(*parts)


def as_term(value: Scalar | Symbolic) -> Term:
    if isinstance(value, Symbolic):
        return value.formula
    if (number := rational(value)) is not None:
        return term(number)
    if not isinstance(value, Exact):
        return Symbol(("builtin", numerals.number(value)), (), "real")()
    top, divisors = value.top, []
    for factor, power in sorted(value.bottom, key=str):
        # The kernel keeps e / (e - 1) as 1 / (1 - 1/e). People clear the negative powers.
        exponent, _ = min((unit for unit, _ in factor), key=lambda unit: dict(unit[0]).get(1, 0))
        scale = surds.reciprocal(frozenset({((exponent, 1), 1)}))
        for _ in range(power):
            top = surds.times(top, scale)
            divisors.append(1 / sum_term(surds.times(factor, scale)))
    return multiply(sum_term(top), *divisors)


def sum_term(terms: surds.Sum) -> Term:
    def power(exponent: surds.Exponent) -> Term:
        return EULER if exponent == ((1, 1),) else EXP(sum_term(frozenset((((), r), c) for r, c in exponent)))

    return add(
        *(
            multiply(coefficient, *[SQRT(root)] * (root != 1), *[power(exponent)] if exponent else [])
            for (exponent, root), coefficient in sorted(terms, reverse=True)
        )
    )
