"""Guesses the closed form of a sum whose summand is piecewise affine in its index. Nothing here is trusted."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations
from typing import Any, TypeAlias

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
    Var,
    X,
    add,
    all_of,
    multiply,
    substitute,
    subterms,
    term,
    variables,
    when,
)

FALSE = Not(TRUE)
MOST_POINTS = 3
Choice: TypeAlias = Callable[[Formula, Term, Term], Term]  # `when`, or a version of it that knows more
ClosedForm: TypeAlias = Callable[[Term, Choice], Term]  # the sum over the indices below a bound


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


def mentions(expr: Expr, index: Var) -> bool:
    return any(var.key == index.key for var in variables(expr))


def slope(value: Term, index: Var) -> Term | None:
    """The coefficient of the index, if the term is affine in it."""
    if not mentions(value, index):
        return ZERO
    match value:
        case Var():
            return term(1)
        case Add(terms):
            slopes = [found for addend in terms if (found := slope(addend, index)) is not None]
            return add(*slopes) if len(slopes) == len(terms) else None
        case Multiply(factors):
            varying, *others = sorted(factors, key=lambda factor: not mentions(factor, index))
            if not mentions(multiply(*others), index) and (found := slope(varying, index)) is not None:
                return multiply(found, *others)
    return None


def at(value: Term, index: Var, point: Term) -> Term:
    return fold(substitute(value, [index], [point]))


def crossings(summand: Term, index: Var) -> Iterator[tuple[Formula, Term, bool]]:
    """The comparisons that the index settles, each with where its sides meet, and whether the left one rises."""
    for test in subterms(summand):
        if isinstance(test, AtMost | Equal):
            gap = test.left - test.right
            if isinstance(rate := slope(gap, index), Number) and abs(rate.value) == 1:
                yield test, fold(at(gap, index, ZERO) * -rate.value), rate.value > 0


def series(summand: Term, index: Var) -> Callable[[Term], Term] | None:
    """The sum of an affine term over the indices below a bound."""
    if (rate := slope(summand, index)) is None:
        return None
    return lambda n: fold(n * at(summand, index, ZERO) + rate * n * (n - 1) * Fraction(1, 2))


def closed_form(summand: Term, index: Var) -> ClosedForm | None:
    """The summand may be affine outside a few points, or be like that on each side of a threshold."""
    tests = list(crossings(summand, index))
    points = [(test, point) for test, point, _ in tests if isinstance(test, Equal)]
    options = [chosen for count in range(MOST_POINTS + 1) for chosen in combinations(points, count)]
    for chosen in options:
        if form := off_points(summand, index, dict(chosen)):
            return form
    for test, point, rises in tests:
        if isinstance(test, AtMost):
            return either_side(summand, index, test, point + int(rises), rises)
    return None


def off_points(summand: Term, index: Var, points: Mapping[Formula, Term]) -> ClosedForm | None:
    rest = fold(summand, dict.fromkeys(points, FALSE))
    if (usual := series(rest, index)) is None:
        return None

    def form(n: Term, choice: Choice) -> Term:
        addends, earlier = [usual(n)], list[Term]()
        for test, point in points.items():
            counts = all_of(point >= 0, point < n, *(point != other for other in earlier))
            addends.append(choice(fold(counts), at(fold(summand, {test: TRUE}) - rest, index, point), ZERO))
            earlier.append(point)
        return add(*addends)

    return form


def either_side(summand: Term, index: Var, test: Formula, threshold: Term, holds_below: bool) -> ClosedForm | None:
    sides = (TRUE, FALSE) if holds_below else (FALSE, TRUE)
    below, above = (closed_form(fold(summand, {test: side}), index) for side in sides)
    if below is None or above is None:
        return None

    def form(n: Term, choice: Choice) -> Term:
        cut = choice(fold(threshold >= 0), threshold, ZERO)
        beyond = fold(below(cut, choice) + above(n, choice) - above(cut, choice))
        return choice(fold(n <= cut), below(n, choice), beyond)

    return form
