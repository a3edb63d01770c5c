"""Exact numbers as text."""

from decimal import Context
from typing import cast

from ..kernel import limits
from ..kernel.arithmetic.reals import Exact, Real, Scalar, rational
from ..kernel.arithmetic.surds import Sum


def number(value: Scalar) -> str:
    """Exact if the value is, and otherwise its first digits."""
    if (exact := rational(value)) is not None:
        short = max(abs(exact.numerator), exact.denominator).bit_length() < 3 * limits.DIGITS
        return str(exact) if short else f"about {Context(prec=12).divide(exact.numerator, exact.denominator)}"
    if not isinstance(value, Exact):
        return approximately(cast("Real", value))
    bottom = "".join(f"/({surd_sum(factor)})" * power for factor, power in sorted(value.bottom, key=str))
    return (f"({surd_sum(value.top)})" if bottom and len(value.top) > 1 else surd_sum(value.top)) + bottom


def approximately(value: Real) -> str:
    low, high = (Context(prec=12).plus(end) for end in value.interval)
    return f"about {low}" if low == high else f"between about {low} and {high}"


def surd_sum(terms: Sum) -> str:
    texts = []
    for (exponent, root), coefficient in sorted(terms, reverse=True):
        power = surd_sum(frozenset((((), r), c) for r, c in exponent))
        factors = [f"sqrt({root})"] * (root != 1) + ["e" if power == "1" else f"exp({power})"] * bool(exponent)
        factors = [str(abs(coefficient))] * (abs(coefficient) != 1 or not factors) + factors
        texts.append("-" * (coefficient < 0) + "*".join(factors))
    return " + ".join(texts).replace(" + -", " - ")
