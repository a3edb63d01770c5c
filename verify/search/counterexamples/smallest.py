"""The smallest counterexample: sizes in rising order, simple points first, then z3. The kernel replays each find."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from math import prod

from ...kernel.certificates import bounded
from ...kernel.errors import Malformed, Refusal, Undecided
from ...kernel.language.functions import Unknown
from ...kernel.language.terms import EXP, Call, all_of, implies, subterms
from ...kernel.statements.statement import Statement
from ..lemmas.basic import BasicProver
from .grounding import Grounding, TooLarge
from .points import Domain, Point, scalar, table
from .rounded import obligations_with_rounding

MOST_SIZES = 256
MOST_OPEN_SIZES = 32  # that are neither ruled out nor found to fail
MOST_INPUTS = 2048  # that are enumerated at one size
SOLVER_MS, GLANCE_MS = 20_000, 1_000


@dataclass(frozen=True)
class Counterexample:
    point: Point
    smallest: bool  # every smaller size has been ruled out
    text: str


def in_words(sizes: Point) -> str:
    return ", ".join(f"{size.name} = {size.default}" for size in sizes)


class Hunt:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.domain = statement, Domain(statement)
        self.obligations, self.roundings = obligations_with_rounding(statement)
        self.goals = all_of(*self.obligations.goals.values())
        self.probed: dict[str, Point | None] = {}
        self.cleared = 0  # how many sizes, from the smallest on, are known not to fail
        self.complete = False  # and whether those are all the sizes that there are

    def fails(self, point: Point) -> bool:
        """Whether the kernel's replay finds the goals false. Raises `Malformed` where they have no meaning."""
        if (world := self.domain.world(point)) is None:
            return False
        try:
            with bounded():
                return self.statement.replay(world) is not None
        except Undecided:
            return False
        except Malformed as error:
            where = in_words(tuple(value for value in point if not value.shape))
            raise Malformed(f"it has no meaning{' at ' * bool(where)}{where}: {error}") from error

    def probe(self, sizes: Point) -> Point | None:
        """A simple point that fails."""
        if (name := in_words(sizes)) not in self.probed:
            self.probed[name] = next(filter(self.fails, self.domain.simple_points(sizes)), None)
        return self.probed[name]

    def fails_when_small(self) -> bool:
        """A quick look, so that no time is spent on proving what is plainly false."""
        if any(self.probe(sizes) is not None for sizes in islice(self.domain.rising(), 3)):
            return True
        return not self.domain.sizes and not self.enumerated and isinstance(self.exhaust((), GLANCE_MS), tuple)

    def smallest(self, prover: BasicProver | None, watch: Callable[[str], None]) -> Counterexample | None:
        """What `prover` has proved, such as bounds on the logits, rules out sizes that z3 could not enumerate."""
        left_open: list[Point] = []
        for number, sizes in enumerate(self.domain.rising()):
            if number == MOST_SIZES or len(left_open) == MOST_OPEN_SIZES:
                return None
            watch(in_words(sizes))
            at_sizes = [size.symbol() == size.default for size in sizes]
            if prover is not None and prover.follows(implies(*at_sizes, self.goals)):
                found: Point | bool = True
            elif (simple := self.probe(sizes)) is not None:
                found = simple
            else:
                found = len(left_open) < 2 and self.exhaust(sizes)  # what z3 could not finish only gets larger
            if isinstance(found, tuple):
                return Counterexample(self.lowered(found), not left_open, self.remark(number, left_open))
            left_open += [] if found else [sizes]
            self.cleared += not left_open
        self.complete = not left_open
        return None

    def lowered(self, point: Point) -> Point:
        """The same failure with each integer that is not a size, such as a token, as low as the others allow."""
        for unknown in self.domain.others:
            if unknown.sort == "int" and not unknown.shape and (low := self.domain.ends(unknown, point)[0]) is not None:
                place = [value.symbol for value in point].index(unknown.symbol)
                lower = range(
                    int(low), min(int(point[place].table.get((), point[place].default)), int(low) + MOST_SIZES)
                )
                tries = ((*point[:place], scalar(unknown, value), *point[place + 1 :]) for value in lower)
                point = next(filter(self.fails, tries), point)
        return point

    def remark(self, smaller: int, left_open: list[Point]) -> str:
        if left_open:
            return (
                f"from {in_words(left_open[0])} up to here, only simple points were tried, so a smaller one may exist"
            )
        return "no smaller size fails" if smaller else "there is no smaller size" if self.domain.sizes else ""

    def exhaust(self, sizes: Point, milliseconds: int = SOLVER_MS) -> Point | bool:
        """A point that fails at these sizes; or else whether there is certainly none."""
        try:
            with bounded():
                cases = list(islice(self.inputs(sizes), MOST_INPUTS + 1))
                certain, grounding = len(cases) <= MOST_INPUTS, self.grounding()
                for known in cases[:MOST_INPUTS]:
                    found = grounding.solve(known, ~self.goals, milliseconds) if self.has_unknowns(known) else known
                    if isinstance(found, tuple) and self.fails(found):
                        return found
                    certain &= found is True or (found is known and self.holds(known))
                return certain
        except (TooLarge, Undecided):
            return False

    def has_unknowns(self, known: Point) -> bool:
        return len(known) < len(self.statement.unknowns)

    def holds(self, point: Point) -> bool:
        world = self.domain.world(point)
        return world is None or self.statement.replay(world) is None

    def grounding(self) -> Grounding:
        return Grounding(self.domain, self.obligations, self.roundings)

    @cached_property
    def enumerated(self) -> list[Unknown]:
        """z3 cannot take an exponential of an unknown, so where there is one the tokens are enumerated."""
        bodies = [function.body for group in self.obligations.definitions for function in group]
        if not any(isinstance(x, Call) and x.function.symbol == EXP for x in subterms(*bodies)):
            return []
        return [
            u
            for u in self.domain.others
            if u.role == "input" and u.sort == "int" and u.low is not None and u.high is not None
        ]

    def inputs(self, known: Point) -> Iterator[Point]:
        names = {value.name for value in known}
        if (unknown := next((u for u in self.enumerated if u.name not in names), None)) is None:
            yield known
            return
        try:
            (low, high), shape = self.domain.ends(unknown, known), self.domain.shape(unknown, known)
        except Refusal as error:  # its range depends on something that stays symbolic
            raise TooLarge from error
        if prod(shape) > MOST_INPUTS:
            raise TooLarge
        cells = list(product(*map(range, shape)))
        for values in product(
            range(int(low or 0), min(int(high or 0), int(low or 0) + MOST_INPUTS) + 1), repeat=len(cells)
        ):
            value = (
                table(unknown, shape, dict(zip(cells, values, strict=True)), 0) if shape else scalar(unknown, values[0])
            )
            yield from self.inputs((*known, value))

    def example(self) -> Point | None:
        """Any point of the domain."""
        for sizes in islice(self.domain.rising(), MOST_OPEN_SIZES):
            for point in self.domain.simple_points(sizes, most=8):
                if self.domain.world(point):
                    return point
            try:
                with bounded():
                    found = self.grounding().solve(sizes, None, SOLVER_MS)
            except (TooLarge, Refusal):
                continue
            if isinstance(found, tuple) and self.domain.world(found):
                return found
        return None
