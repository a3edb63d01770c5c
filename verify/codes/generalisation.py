"""The description-length bound on the generalisation gap."""

from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction

from ..authoring.writing import number
from ..kernel.arithmetic.intervals import Outward
from ..kernel.errors import Malformed
from ..kernel.language.terms import Rational

DIGITS = 10  # significant, of the result


def generalisation_gap(code_bits: int, samples: int, failure: Rational) -> Decimal:
    """sqrt((B ln 2 + ln(1 / failure)) / 2m) for a code of B bits and m samples, rounded upwards.

    For iid samples and a loss in [0, 1], with probability at least 1 - failure, no hypothesis with a prefix code has
    a risk that exceeds its empirical risk by more. A gap of 1 or more says nothing.
    """
    if code_bits < 0 or samples < 1:
        raise Malformed("the bound needs at least one sample, and a code length that is not negative")
    if not 0 < number(failure, "the failure probability") < 1:
        raise Malformed(f"the failure probability must be above 0 and below 1, not {failure}")
    outward = Outward(4 * DIGITS)
    up = outward.up

    def logarithm(value: Rational) -> Decimal:
        return up.next_plus(up.ln(outward.of(value)[1]))  # ln rounds to the nearest

    square = up.divide(up.fma(code_bits, logarithm(2), logarithm(1 / Fraction(failure))), 2 * samples)
    return Context(DIGITS, ROUND_CEILING).plus(up.next_plus(up.sqrt(square)))
