"""The same failure in plainer numbers: integers as low as they go, and reals as small whole numbers if any will do."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import ceil, floor, prod

from ...kernel.language.functions import Given, Index
from ...kernel.language.terms import Rational, simplest
from .points import Domain, Point, scalar, table

MOST_LOWER = 256  # values that are tried for one integer
MOST_CELLS = 32  # of a table of reals that is tidied
DENOMINATORS = (2, 4, 10, 100, 1000, 10**6)


def tidied(domain: Domain, point: Point, fails: Callable[[Point], bool]) -> Point:
    """One value at a time, as far as the others allow."""

    def first_failing(place: int, values: list[Given]) -> Point:
        return next(filter(fails, ((*point[:place], value, *point[place + 1 :]) for value in values)), point)

    for unknown in domain.others:
        place = [value.symbol for value in point].index(unknown.symbol)
        if unknown.sort == "int" and not unknown.shape and (low := domain.ends(unknown, point)[0]) is not None:
            lower = range(int(low), min(int(cells_of(point[place])[()]), int(low) + MOST_LOWER))
            point = first_failing(place, [scalar(unknown, value) for value in lower])
    for denominator in (1, *DENOMINATORS):  # together first, since one may fail only while it is near another
        if fails(rounded := tuple(coarse(value, denominator) for value in point)):
            point = rounded
            break
    for unknown in [unknown for unknown in domain.others if unknown.sort == "real"]:
        place = [value.symbol for value in point].index(unknown.symbol)
        for index in cells_of(point[place]):
            cells, shape = cells_of(point[place]), point[place].shape
            tries = plainer(cells[index])
            values = [table(unknown, shape, cells | {index: x}, 0) if shape else scalar(unknown, x) for x in tries]
            point = first_failing(place, values)
    return point


def cells_of(value: Given) -> dict[Index, Rational]:
    places = product(*map(range, value.shape)) if prod(value.shape) <= MOST_CELLS else ()
    return {index: value.table.get(index, value.default) for index in places}


def coarse(value: Given, denominator: int) -> Given:
    def near(number: Rational) -> Rational:
        return simplest(Fraction(number).limit_denominator(denominator))

    return replace(value, cells=tuple((index, near(x)) for index, x in value.cells), default=near(value.default))


def plainer(number: Rational) -> list[Rational]:
    """Numbers that are shorter to write, the plainest first."""

    def length(x: Rational) -> tuple[int, Rational]:
        return x.denominator, max(x, -x)

    near = [simplest(Fraction(way(number * d), d)) for d in (1, *DENOMINATORS) for way in (floor, ceil)]
    powers = [sign * 10**n for n in range(1, 13) for sign in (1, -1) if sign * number > 0]
    found = dict.fromkeys([0, 1, -1, 2, -2, 3, -3, *powers, *near])
    return sorted((x for x in found if length(x) < length(number)), key=length)
