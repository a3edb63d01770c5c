"""Recognises recursions and sums among definitions."""

from collections.abc import Callable
from typing import Any

from ...kernel.language.functions import Defined
from ...kernel.language.terms import (
    Add,
    And,
    AtMost,
    Call,
    Expr,
    If,
    Multiply,
    Number,
    Term,
    Var,
    X,
    add,
    substitute,
    subterms,
)


def counter_of(function: Defined) -> Var | None:
    """The counter, if the function begins by testing one as a recursion does."""
    match function.body:
        case If(AtMost(Var(sort="int") as counter, Number(0)), _, _):
            return counter
    return None


def last_addend(function: Defined) -> Term | None:
    """If the function adds up a term over the indices below its last argument, that term at the last of them."""
    match function.body:
        case If(AtMost(Var() as counter, Number(0)), Number(0), step) if counter.key == function.params[-1].key:
            addends = step.terms if isinstance(step, Add) else (step,)
            rest = [x for x in addends if not (isinstance(x, Call) and x.function.symbol == function.symbol)]
            if len(rest) == len(addends) - 1 and not any(
                isinstance(x, Call) and x.function.symbol == function.symbol for x in subterms(*rest)
            ):
                return add(*rest)
    return None


def summand_of(function: Defined) -> Term | None:
    """The same term, at the index that has the name of the last argument."""
    last = last_addend(function)
    return None if last is None else substitute(last, function.params[-1:], [function.params[-1] + 1])


def replaced(root: X, change: Callable[[Expr], Expr]) -> X:
    """With each part passed through `change`, innermost first."""
    done: dict[Expr, Any] = {}

    def visit(expr: Expr) -> Any:
        if expr not in done:
            done[expr] = change(with_operands(expr, tuple(map(visit, expr.operands))))
        return done[expr]

    result: X = visit(root)
    return result


def with_operands(expr: Expr, operands: tuple[Any, ...]) -> Expr:
    if all(new is old for new, old in zip(operands, expr.operands, strict=True)):
        return expr
    if isinstance(expr, Call):
        return Call(expr.function, operands)
    return type(expr)(*((operands,) if isinstance(expr, Add | Multiply | And) else operands))
