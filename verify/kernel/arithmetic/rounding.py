"""Rounding to a binary floating-point format."""

from fractions import Fraction

from ..errors import Malformed, Undecided
from ..language.nodes import Node, frozen
from ..language.terms import Rational, simplest


@frozen
class FloatFormat(Node):
    """Numbers with this many bits after the leading one, subnormal below 2^least_exponent, up to `largest`."""

    mantissa_bits: int
    least_exponent: int
    largest: int

    def __post_init__(self) -> None:
        if not (1 <= self.mantissa_bits <= 128 and -2048 <= self.least_exponent <= 0 and self.largest > 0):
            raise Malformed("a floating-point format has 1 to 128 mantissa bits, and a least exponent from -2048 to 0")

    def nearest(self, value: Rational) -> Rational:
        """Round to the nearest, and on a tie to the even mantissa."""
        size = abs(Fraction(value))
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent -= size < Fraction(2) ** exponent
        spacing = Fraction(2) ** (max(exponent, self.least_exponent) - self.mantissa_bits)
        result = round(value / spacing) * spacing
        if abs(result) > self.largest:
            raise Undecided(f"a number overflows the floating-point format, whose largest is {self.largest}")
        return simplest(result)

    def __str__(self) -> str:
        return (
            f"floats with {self.mantissa_bits} mantissa bits, normal from 2^{self.least_exponent} to {self.largest}: "
            "each weight is computed exactly, matrix products too, and rounded once to nearest even; so is the output "
            "of each linear map, head and residual sum, with sums and softmax exact and the bias added before rounding"
        )
