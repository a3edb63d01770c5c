"""Intervals that are sure to contain a real number: every operation rounds outwards."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import NamedTuple

from ..errors import Undecided
from ..language.terms import Rational

LARGEST_EXPONENT = 10**12  # e to this power is still far inside the range of a decimal


class Interval(NamedTuple):
    low: Decimal
    high: Decimal


class Outward:
    """Interval arithmetic with this many significant decimal digits."""

    def __init__(self, digits: int) -> None:
        self.down = Context(digits, ROUND_FLOOR, MIN_EMIN, MAX_EMAX)
        self.up = Context(digits, ROUND_CEILING, MIN_EMIN, MAX_EMAX)

    def of(self, value: Rational) -> Interval:
        top, bottom = value.numerator, value.denominator
        return Interval(self.down.divide(top, bottom), self.up.divide(top, bottom))

    def add(self, a: Interval, b: Interval) -> Interval:
        return Interval(self.down.add(a.low, b.low), self.up.add(a.high, b.high))

    def multiply(self, a: Interval, b: Interval) -> Interval:
        corners = [(x, y) for x in a for y in b]
        return Interval(
            min(self.down.multiply(x, y) for x, y in corners), max(self.up.multiply(x, y) for x, y in corners)
        )

    def inverse(self, a: Interval) -> Interval:
        if a.low <= 0 <= a.high:
            raise Undecided("a divisor cannot be told apart from zero")
        return Interval(self.down.divide(1, a.high), self.up.divide(1, a.low))

    # `decimal` rounds exp and sqrt correctly, but to the nearest, so one more unit each way is enough.
    def exp(self, a: Interval) -> Interval:
        if a.high > LARGEST_EXPONENT:
            raise Undecided(f"an exponent is above the limit of {LARGEST_EXPONENT:,}")
        low = self.down.next_minus(self.down.exp(a.low)) if a.low > -LARGEST_EXPONENT else Decimal(0)
        return Interval(low, self.up.next_plus(self.up.exp(max(a.high, Decimal(-LARGEST_EXPONENT)))))

    def sqrt(self, a: Interval) -> Interval:
        if a.low < 0:
            raise Undecided("a number under a square root cannot be told apart from a negative one")
        low = self.down.next_minus(self.down.sqrt(a.low)) if a.low else a.low
        return Interval(low, self.up.next_plus(self.up.sqrt(a.high)) if a.high else a.high)
