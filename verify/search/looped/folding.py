"""Works out what is constant in a term."""

from collections.abc import Mapping
from typing import Any

from ...kernel.language.functions import RELU
from ...kernel.language.terms import (
    TRUE,
    ZERO,
    Add,
    And,
    AtMost,
    Call,
    Equal,
    Expr,
    Formula,
    If,
    Multiply,
    Not,
    Number,
    Term,
    X,
    add,
    all_of,
    multiply,
    term,
    when,
)

FALSE = Not(TRUE)


def choose(test: Formula, yes: Term, no: Term) -> Term:
    if test is TRUE or test is FALSE:
        return yes if test is TRUE else no
    return yes if is_zero(yes) and is_zero(no) else when(test, yes, no)


def is_zero(value: Term) -> bool:
    return isinstance(value, Number) and value.value == 0


def negation(test: Formula) -> Formula:
    return FALSE if test is TRUE else ~test


def fold(root: X, replaced: Mapping[Expr, Expr] | None = None) -> X:
    """Make the replacements, and work out whatever is then constant. Tests move outside products."""
    done: dict[Expr, Any] = dict(replaced or {})

    def visit(expr: Expr) -> Any:
        if expr not in done:
            done[expr] = folded(expr, [visit(operand) for operand in expr.operands])
        return done[expr]

    result: X = visit(root)
    return result


def folded(expr: Expr, parts: list[Any]) -> Expr:
    match expr, parts:
        case Add(), _:
            return add(*parts)
        case Multiply(), _:
            return product(parts)
        case If(), [test, yes, no]:
            return choose(test, yes, no)
        case Not(), [inner]:
            return negation(inner)
        case And(), _:
            return FALSE if any(part is FALSE for part in parts) else all_of(*parts)
        case AtMost() | Equal(), [Number(a), Number(b)]:
            return TRUE if a == b or (a < b and isinstance(expr, AtMost)) else FALSE
        case Equal(), [If(test, Number(a), Number(b)), Number(c)]:
            return (TRUE if b == c else test) if a == c else (negation(test) if b == c else FALSE)
        case AtMost() | Equal(), _:
            return type(expr)(*parts)
        case Call(function), [Number(value)] if function.symbol == RELU.symbol:
            return term(max(value, 0))
        case Call(function), _:
            return Call(function, tuple(parts))
    return expr


def product(factors: list[Term]) -> Term:
    if any(map(is_zero, factors)):
        return ZERO
    for place, factor in enumerate(factors):
        if isinstance(factor, If) and is_zero(factor.no):
            return choose(factor.test, product([*factors[:place], factor.yes, *factors[place + 1 :]]), ZERO)
    return multiply(*factors)
