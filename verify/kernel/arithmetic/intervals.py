"""Intervals that are sure to contain a real number: every operation is exact, or rounds outwards."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal, Inexact, localcontext
from typing import TypeAlias, TypeVar

from ..errors import Undecided
from ..language.terms import Rational

End = TypeVar("End")
N = TypeVar("N", int, Decimal)
Interval: TypeAlias = tuple[End, End]  # the least value and the greatest
Decimals: TypeAlias = Interval[Decimal]
EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[Inexact])
LARGEST_EXPONENT = 10**12  # e to this power is still far inside the range of a decimal


def times(a: N, b: N, c: N, d: N) -> Interval[N]:
    """The product of [a, b] and [c, d], exactly."""
    if a >= 0:
        return (a if c >= 0 else b) * c, (b if d >= 0 else a) * d
    corners = a * c, a * d, b * c, b * d
    return min(corners), max(corners)


class Outward:
    """Interval arithmetic with this many significant decimal digits."""

    def __init__(self, digits: int) -> None:
        self.down = Context(digits, ROUND_FLOOR, MIN_EMIN, MAX_EMAX)
        self.up = Context(digits, ROUND_CEILING, MIN_EMIN, MAX_EMAX)

    def of(self, value: Rational) -> Decimals:
        return self.down.divide(value.numerator, value.denominator), self.up.divide(value.numerator, value.denominator)

    def add(self, a: Decimals, b: Decimals) -> Decimals:
        return self.down.add(a[0], b[0]), self.up.add(a[1], b[1])

    def multiply(self, a: Decimals, b: Decimals) -> Decimals:
        with localcontext(EXACT):
            low, high = times(*a, *b)
        return self.down.plus(low), self.up.plus(high)

    def inverse(self, a: Decimals) -> Decimals:
        low, high = a
        if low <= 0 <= high:
            raise Undecided("a divisor cannot be told apart from zero")
        return self.down.divide(1, high), self.up.divide(1, low)

    # `decimal` rounds exp and sqrt correctly, but to the nearest, so one more unit each way is enough.
    def exp(self, a: Decimals) -> Decimals:
        low, high = a
        if high > LARGEST_EXPONENT:
            raise Undecided(f"an exponent is above the limit of {LARGEST_EXPONENT:,}")
        least = self.down.next_minus(self.down.exp(low)) if low > -LARGEST_EXPONENT else Decimal(0)
        return least, self.up.next_plus(self.up.exp(max(high, Decimal(-LARGEST_EXPONENT))))

    def sqrt(self, a: Decimals) -> Decimals:
        low, high = a
        if low < 0:
            raise Undecided("a number under a square root cannot be told apart from a negative one")
        least = self.down.next_minus(self.down.sqrt(low)) if low else low
        return least, self.up.next_plus(self.up.sqrt(high)) if high else high
