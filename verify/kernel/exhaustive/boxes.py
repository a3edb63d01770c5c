"""Boxes: sparse vectors of intervals in fixed point. Sums are exact, and everything else rounds outwards."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from functools import cache
from math import ceil, floor
from typing import TypeAlias

from .. import limits
from ..arithmetic.intervals import Interval, Outward, times
from ..arithmetic.reals import Scalar
from ..errors import Undecided
from ..language.matrices import Matrix
from ..networks.instances import BIAS, Instance, Sparse

Ends: TypeAlias = Interval[int]  # in units of 2^-precision
Side: TypeAlias = tuple[int, int, int]  # a coordinate, and the ends of its interval
Box: TypeAlias = frozenset[Side]  # no coordinate twice; one that is absent is exactly zero
Columns: TypeAlias = frozenset[int] | None  # None for all of them
ORIGIN: Box = frozenset()
TOTAL = -2  # in a softmax sum, the coordinate that holds the sum of the weights


class TooWide(Undecided):
    """Narrower intervals may get further."""


def ends(box: Box) -> dict[int, Ends]:
    return {coordinate: (low, high) for coordinate, low, high in box}


class Boxes:
    """Arithmetic with this many bits after the point. `hold` is told how much memory each new box takes."""

    def __init__(self, instance: Instance, precision: int, hold: Callable[[int], None]) -> None:
        self.instance, self.precision, self.one, self.hold = instance, precision, 1 << precision, hold
        self.work, self.outward = instance.evaluator.work, Outward(precision // 3 + 2)
        self.enclose, self.row, self.exp = cache(self._enclose), cache(self._row), cache(self._exp)

    def box(self, sides: Iterable[Side]) -> Box:
        box = frozenset(sides)
        self.hold(50 + len(box) * (24 + self.precision // 32))
        return box

    def _enclose(self, value: Scalar) -> Ends:
        low, high = self.instance.evaluator.reals.bounds(value)
        return floor(low * self.one), ceil(high * self.one)

    def around(self, vector: Sparse) -> Box:
        return self.box([(coordinate, *self.enclose(value)) for coordinate, value in vector.items()])

    def _row(self, matrix: Matrix, columns: Columns, coordinate: int) -> Box:
        if columns is None:
            return self.around(self.instance.rows(matrix)[coordinate])
        return self.keep(columns, self.row(matrix, None, coordinate))

    def add(self, *boxes: Box) -> Box:
        if len(parts := [box for box in boxes if box]) < 2:
            return parts[0] if parts else ORIGIN
        sums = {side[0]: side for side in parts[0]}
        for box in parts[1:]:
            for side in box:
                old = sums.get(side[0])
                sums[side[0]] = side if old is None else (side[0], old[1] + side[1], old[2] + side[2])
        return self.box([side for side in sums.values() if side[1] or side[2]])

    def image(self, matrix: Matrix, columns: Columns, box: Box) -> list[Side]:
        """The box times some columns of the matrix."""
        lows: dict[int, int] = defaultdict(int)
        highs: dict[int, int] = defaultdict(int)
        for coordinate, a, b in box:
            row = self.row(matrix, columns, coordinate)
            self.work.spend(5 * len(row))
            for column, c, d in row:
                low, high = times(a, b, c, d)
                lows[column] += low
                highs[column] += high
        return [(column, low >> self.precision, -(-highs[column] >> self.precision)) for column, low in lows.items()]

    def linear(self, matrix: Matrix, box: Box) -> Box:
        """Without the bias."""
        return self.box([side for side in self.image(matrix, None, box) if side[1] or side[2]])

    def rectify(self, matrix: Matrix, columns: Columns, box: Box) -> Box:
        """With the bias."""
        sides = self.image(matrix, columns, box | {(BIAS, self.one, self.one)})
        return self.box([(unit, low if low > 0 else 0, high) for unit, low, high in sides if high > 0])

    def keep(self, coordinates: frozenset[int], box: Box) -> Box:
        return self.box([side for side in box if side[0] in coordinates])

    def score(self, scale: Ends, query: Box, key: Box) -> Ends:
        """scale * query . key"""
        self.work.spend(len(query) + len(key))
        keys = ends(key)
        terms = [times(low, high, *keys[coordinate]) for coordinate, low, high in query if coordinate in keys]
        low, high = times(*scale, sum(low for low, _ in terms), sum(high for _, high in terms))
        return low >> 2 * self.precision, -(-high >> 2 * self.precision)

    def _exp(self, low: int, high: int) -> Ends:
        if low == high == 0:
            return self.one, self.one
        if high > limits.NUMBER_BITS // 2 * self.one:
            raise TooWide(f"two attention scores differ by more than the limit of {limits.NUMBER_BITS // 2:,}")
        # Below this, e to the power is less than one unit, so raising an end to it changes nothing after rounding.
        negligible = -self.precision * self.one
        bottom, top = (self.outward.of(Fraction(max(end, negligible), self.one)) for end in (low, high))
        self.hold(4 * self.precision + max(high, 0) // self.one)
        least, most = self.outward.exp((bottom[0], top[1]))
        return floor(Fraction(least) * self.one), ceil(Fraction(most) * self.one)

    def weighted(self, score: Ends, value: Box) -> Box:
        """One term of a softmax sum: e^score times the value, and e^score itself at TOTAL."""
        least, most = self.exp(*score)
        self.hold((len(value) + 1) * most.bit_length() // 32)
        products = [(coordinate, *times(least, most, low, high)) for coordinate, low, high in value]
        sides = [(c, low >> self.precision, -(-high >> self.precision)) for c, low, high in products]
        return self.box([(TOTAL, least, most), *sides])

    def mean(self, sums: Box) -> Box:
        """Divide a softmax sum by its total weight."""
        sides = ends(sums)
        least, most = sides.pop(TOTAL)
        if least <= 0:
            raise TooWide("the intervals are too wide to tell a sum of attention weights from zero")
        return self.box(
            (c, low * self.one // (most if low >= 0 else least), -(-high * self.one // (least if high >= 0 else most)))
            for c, (low, high) in sides.items()
        )

    def cell(self, resolution: int, box: Box) -> Hashable:
        """The centre, to this many bits. A softmax sum with a large total weight is rounded more coarsely."""
        weight = next((high for coordinate, _, high in box if coordinate == TOTAL), 0)
        bits = max(self.precision, (weight >> 7).bit_length()) - resolution
        centre = [(coordinate, near) for coordinate, low, high in box if (near := ((low + high >> bits) + 1) >> 1)]
        return bits, frozenset(centre)

    def hull(self, first: Box, *others: Box) -> Box:
        """The smallest box that contains all of these."""
        sides = ends(first)
        for other in map(ends, others):
            self.work.spend(5 * len(sides))
            for coordinate in sides.keys() | other.keys():
                (a, b), (c, d) = sides.get(coordinate, (0, 0)), other.get(coordinate, (0, 0))
                sides[coordinate] = a if a < c else c, b if b > d else d
        return self.box([(coordinate, *interval) for coordinate, interval in sides.items()])
