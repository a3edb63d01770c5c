"""Polynomials with rational coefficients over numbered atoms. None is changed once it is made."""

from collections.abc import Iterable
from typing import TypeAlias

from .. import limits
from ..errors import Undecided
from ..language.terms import Rational

Monomial: TypeAlias = tuple[int, ...]  # the numbers of its atoms, in order; () is the constant
Polynomial: TypeAlias = dict[Monomial, Rational]  # no coefficient is zero


def constant(value: Rational) -> Polynomial:
    return {(): value} if value else {}


def combination(parts: Iterable[tuple[Rational, Polynomial]]) -> Polynomial:
    """The sum of the polynomials, each times its weight."""
    total: Polynomial = {}
    for weight, polynomial in parts:
        for monomial, coefficient in polynomial.items():
            if weight != 1:
                coefficient *= weight
            if monomial in total:
                coefficient += total[monomial]
                if type(coefficient) is not int:  # denominators multiply
                    limits.check_size(coefficient)
            total[monomial] = coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def difference(p: Polynomial, q: Polynomial) -> Polynomial:
    return combination(((1, p), (-1, q))) if q else p


def product(p: Polynomial, q: Polynomial) -> Polynomial:
    result = combination((c, {tuple(sorted(m + n)): d for n, d in q.items()}) for m, c in p.items())
    for monomial, coefficient in result.items():
        if len(monomial) > limits.DEGREE:
            raise Undecided(f"a product has a degree above the limit of {limits.DEGREE}")
        limits.check_size(coefficient)
    return result
