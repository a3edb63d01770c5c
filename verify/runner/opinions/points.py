"""The points of a domain at which sympy tries a proved statement. They are the same in every run."""

import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice, product
from math import prod

from ...formats.machines import parse_machine
from ...kernel.errors import Refusal, Undecided
from ...kernel.language.functions import Given, Unknown
from ...kernel.language.terms import Rational, simplest
from ...kernel.machines.simulation import Simulates
from ...search.counterexamples.points import Domain, Point, scalar, table
from ...systems.lag import Lag

SIZES = 4
MOST_POINTS = 16  # at one size, which for two tokens is every input up to K = 4
ROUNDS, MOVES = 3, 24  # of a walk: the values of the parameters, and the points at each
LARGEST_DRAWN = 1024  # cells of a table
SMALL_MACHINE = "1RA0LA"  # it writes, turns, and leaves its tape at either end


def smallest(domain: Domain) -> Iterator[Point]:
    """Every value of a bounded integer input, with a seeded random table for each table of parameters."""

    def extend(known: Point) -> Iterator[Point]:
        if not (rest := domain.others[len(known) - len(domain.sizes) :]):
            yield known
            return
        try:
            unknown, (low, high), choices = rest[0], domain.ends(rest[0], known), domain.choices(rest[0], known)
        except Refusal:
            return
        if unknown.shape:
            choices = choices[::-1][: 1 if unknown.role == "parameter" else None]
        elif unknown.sort == "int" and low is not None and high is not None:
            choices = [scalar(unknown, value) for value in islice(range(int(low), int(high) + 1), MOST_POINTS)]
        for choice in choices:
            yield from extend((*known, choice))

    for sizes in islice(domain.rising(), SIZES):
        yield from islice(filter(domain.world, islice(extend(sizes), 4 * MOST_POINTS)), MOST_POINTS)


def some_point(domain: Domain, inputs: Point) -> Point | None:
    """No random table meets the Lag rules, so a simulation gets that of a small machine."""
    statement, points = domain.statement, list[Point]()
    if isinstance(statement, Simulates):
        tables = Lag(parse_machine(SMALL_MACHINE), not statement.program.bounded).values.values()
        points.append((*tables, *(value for value in inputs if value.role == "input")))
    simple = (point for sizes in islice(domain.rising(), 64) for point in domain.simple_points(sizes, 8))
    return next(filter(domain.world, chain(points, [inputs], simple)), None)


class Walk:
    """Redraws some unknowns at a time and stays in the domain, so it gets past assumptions that few points meet.

    At the smallest sizes a run has hardly begun, so this is how later steps and other coordinates are reached.
    """

    def __init__(self, domain: Domain, start: Point) -> None:
        self.domain, self.point, self.chance = domain, start, random.Random(0)

    def __iter__(self) -> Iterator[Point]:
        unknowns = self.domain.statement.unknowns
        parameters, inputs = ([x for x in unknowns if x.role == role] for role in ("parameter", "input"))
        yield self.point
        for _ in range(ROUNDS):
            for _ in range(MOVES if inputs else 0):
                if self.move([x for x in inputs if self.chance.random() < 0.7]) or self.move(
                    [self.chance.choice(inputs)]
                ):
                    yield self.point
            if any([self.move([parameter]) for parameter in parameters]):  # noqa: C419
                yield self.point

    def move(self, chosen: list[Unknown]) -> bool:
        """An unknown that no longer fits those before it is drawn again too."""
        old, new = {value.symbol: value for value in self.point}, list[Given]()
        with suppress(Refusal):
            for unknown in self.domain.statement.unknowns:
                value, known = old[unknown.symbol], tuple(new)
                new.append(
                    value if unknown not in chosen and self.fits(unknown, value, known) else self.draw(unknown, known)
                )
            if self.domain.world(tuple(new)):
                self.point = tuple(new)
                return True
        return False

    def fits(self, unknown: Unknown, value: Given, known: Point) -> bool:
        if value.shape != self.domain.shape(unknown, known):
            return False
        low, high = self.domain.ends(unknown, known)
        cells = list(value.table.values()) or [value.default]
        return (low is None or low <= min(cells)) and (high is None or max(cells) <= high)

    def draw(self, unknown: Unknown, known: Point) -> Given:
        shape, (low, high) = self.domain.shape(unknown, known), self.domain.ends(unknown, known)
        # Inputs may be times as well as indices, so some are drawn from a wide range.
        reach = 3 if unknown.role == "parameter" or shape else self.chance.choice((1, 2, 4, 12, 40))
        first = low if low is not None else -1 if high is None else high - reach
        last = first + reach if high is None else min(high, first + reach)

        def number() -> Rational:
            if unknown.sort == "int":
                return self.chance.randint(int(first), int(max(first, last)))
            return simplest(first + (last - first) * Fraction(self.chance.randint(0, 6), 6))

        if prod(shape) > LARGEST_DRAWN:
            raise Undecided("the table is too large to draw")
        cells = product(*map(range, shape)) if shape else ()
        return table(unknown, shape, {index: number() for index in cells}, number())
