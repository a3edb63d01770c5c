"""Finite sums of terms c * sqrt(r) * e^q, where c is rational, r is square-free, and q is such a sum without e.

By the Lindemann-Weierstrass theorem, and because the roots of square-free integers are linearly independent,
such a sum is zero only if it has no terms. So enough digits always find its sign.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import gcd, isqrt
from typing import TypeAlias

from .. import limits
from ..errors import Undecided
from ..language.terms import Rational, simplest
from .intervals import Decimals, Outward

Exponent: TypeAlias = tuple[tuple[int, Rational], ...]  # the terms (r, c) of q, in order
Unit: TypeAlias = tuple[Exponent, int]  # (q, r)
Sum: TypeAlias = frozenset[tuple[Unit, Rational]]  # no unit twice, and no coefficient zero
RATIONAL: Unit = ((), 1)
UNITY: Sum = frozenset({(RATIONAL, 1)})
LARGEST_FACTORED = 10**10
DIVISION_STEPS = 4


def collect(terms: Iterable[tuple[Unit, Rational]]) -> Sum:
    total: dict[Unit, Rational] = {}
    for unit, coefficient in terms:
        total[unit] = total.get(unit, 0) + coefficient
        limits.check_size(total[unit])
    return frozenset((unit, simplest(coefficient)) for unit, coefficient in total.items() if coefficient)


def times(a: Sum, b: Sum) -> Sum:
    if UNITY in (a, b):
        return b if a == UNITY else a
    return collect(
        ((add_exponents(p, q), r * s // gcd(r, s) ** 2), c * d * gcd(r, s)) for (p, r), c in a for (q, s), d in b
    )


def add_exponents(p: Exponent, q: Exponent) -> Exponent:
    total = dict(p)
    for root, coefficient in q:
        total[root] = total.get(root, 0) + coefficient
    return tuple(sorted((root, simplest(coefficient)) for root, coefficient in total.items() if coefficient))


def negative(a: Sum) -> Sum:
    return frozenset((unit, -coefficient) for unit, coefficient in a)


def leading(a: Sum, end: Callable[..., tuple[Unit, Rational]] = max) -> Sum:
    """The term with the highest, or lowest, rational part in its exponent. Any choice would be sound."""
    return frozenset({end(a, key=lambda term: (dict(term[0][0]).get(1, 0), term[0]))})


def reciprocal(single: Sum) -> Sum:
    (((exponent, root), coefficient),) = single
    return collect([((tuple((r, -c) for r, c in exponent), root), Fraction(1) / (coefficient * root))])


def quotient(a: Sum, b: Sum) -> Sum | None:
    """a / b, if a few steps of long division leave no remainder."""
    terms: list[tuple[Unit, Rational]] = []
    scale = reciprocal(leading(b))
    for _ in range(min(len(a) - len(b) + 2, DIVISION_STEPS)):
        step = times(leading(a), scale)
        terms += step
        if not (a := collect([*a, *negative(times(step, b))])):
            return collect(terms)
    return None


def square_root(value: Rational) -> Sum | None:
    """The root of a positive rational, unless it is too large to factor."""
    rest, outside = value.numerator * value.denominator, 1
    if isqrt(rest) ** 2 == rest:
        rest, outside = 1, isqrt(rest)
    if rest > LARGEST_FACTORED:
        return None
    for factor in range(2, isqrt(rest) + 1):
        while rest % factor**2 == 0:
            rest, outside = rest // factor**2, outside * factor
    return collect([(((), rest), Fraction(outside, value.denominator))])


def enclose(a: Sum, outward: Outward) -> Decimals:
    total = outward.of(0)
    for (exponent, root), coefficient in a:
        term = outward.of(coefficient)
        if root != 1:
            term = outward.multiply(term, outward.sqrt(outward.of(root)))
        if exponent:
            power = enclose(frozenset((((), r), c) for r, c in exponent), outward)
            term = outward.multiply(term, outward.exp(power))
        total = outward.add(total, term)
    return total


def sign(a: Sum, work: limits.Work) -> int:
    if len({coefficient > 0 for _, coefficient in a}) < 2:
        return 0 if not a else 1 if next(iter(a))[1] > 0 else -1
    digits = 30
    while digits <= limits.PRECISION:
        work.spend(len(a) * digits**2 // 8)
        low, high = enclose(a, Outward(digits))
        if low > 0 or high < 0:
            return 1 if low > 0 else -1
        digits *= 2
    raise Undecided(f"the sign of a number is still open after {limits.PRECISION:,} digits")
