"""Bounds on the neural complexity of one string, which close in as larger nets are run for longer."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import log2
from typing import NamedTuple

from ..kernel.errors import Malformed
from ..kernel.looped.nets import Net
from ..support.limits import CENSUS_NONZEROS, STRING_BITS
from ..support.workers import workers
from .direct import constructions
from .parts import Part, Printer, Tally, parts_of, tallies
from .table import Progress, check_range, silent

DEFAULT_NONZEROS = 6


@dataclass(frozen=True)
class Levin:
    """Bounds on the least, over all nets that print the string, of non-zeros + log2(steps); and the best net."""

    lower: float
    upper: float
    net: Net
    steps: int


@dataclass(frozen=True)
class Bounds:
    """lower <= N(s) <= upper; or with `max_steps`, the same for nets that halt within so many steps."""

    lower: int
    net: Net  # the kernel has run it
    steps: int
    found_by: str
    undecided: int  # cores below the upper bound that neither halted nor were proved not to, and so hold `lower` down
    levin: Levin | None  # only with `max_steps`

    @property
    def upper(self) -> int:
        return self.net.nonzeros


def complexity(
    bits: str,
    *,
    max_nonzeros: int = DEFAULT_NONZEROS,
    max_steps: int | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Bounds:
    """The last bounds that `dovetail` gives."""
    stages = dovetail(
        bits, max_nonzeros=max_nonzeros, max_steps=max_steps, jobs=jobs, scheduler=scheduler, progress=progress
    )
    return deque(stages, maxlen=1)[0]


def dovetail(
    bits: str,
    *,
    max_nonzeros: int = DEFAULT_NONZEROS,
    max_steps: int | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Iterator[Bounds]:
    """The bounds from the direct constructions, and after each stage.

    Stage k runs the nets of k non-zeros, and again those that were left undecided, for 4^k steps.
    """
    check_bits(bits)
    check_range("the number of non-zeros", max_nonzeros, 0, CENSUS_NONZEROS)
    if max_steps is not None:
        check_range(f"the number of steps, to print {len(bits):,} bits and halt,", max_steps, len(bits) + 1, None)
    search = Search(bits, max_steps)
    with workers(jobs, scheduler) as pool:
        for stage in range(1, CENSUS_NONZEROS + 1):
            yield search.bounds()
            if not (parts := search.begin(min(stage, max_nonzeros), max(4**stage, max_steps or 0))):
                return
            with progress(f"nets of {search.exhausted} non-zeros", len(parts)) as advance:
                for part, tally in tallies(pool, parts):
                    search.note(part, tally)
                    advance()
        yield search.bounds()


class Found(NamedTuple):
    printer: Printer
    by: str

    @property
    def size(self) -> tuple[int, int]:
        return len(self.printer.edges), self.printer.steps

    @property
    def cost(self) -> int:
        """2 to the power of Levin's measure, which keeps comparisons exact."""
        return self.printer.steps << len(self.printer.edges)


class Search:
    """What is known so far about the nets that print one string."""

    def __init__(self, bits: str, max_steps: int | None) -> None:
        self.bits, self.max_steps = bits, max_steps
        self.found = [Found(printer, name) for name, printer in constructions(bits)]
        self.exhausted = self.steps = 0  # every net of up to this size is decided, or has run for so many steps
        self.undecided: Counter[int] = Counter()  # cores, by size
        self.checked = cache(lambda printer: printer.checked(bits, None))

    def smallest(self) -> Found:
        allowed = (found for found in self.found if found.printer.steps <= (self.max_steps or found.printer.steps))
        return min(allowed, key=lambda found: (found.size, found))

    def cheapest(self) -> Found:
        return min(self.found, key=lambda found: (found.cost, found.size, found))

    def least_cost(self, nonzeros: int) -> int:
        return (len(self.bits) + 1) << nonzeros

    def matters(self, nonzeros: int) -> bool:
        """A net of this size could improve a bound."""
        if self.max_steps is not None and self.least_cost(nonzeros) < self.cheapest().cost:
            return True
        return nonzeros < self.smallest().size[0]

    def begin(self, nonzeros: int, steps: int) -> list[Part]:
        """The parts of a stage: those of a new size, and those that hold undecided cores."""
        sizes = [size for size in range(1, nonzeros + 1) if self.matters(size)]
        parts = [
            part
            for size in sizes
            for part in parts_of(size, 1, None, steps, len(self.bits))
            if size > self.exhausted or part.core in self.undecided
        ]
        if parts:
            self.exhausted, self.steps, self.undecided = sizes[-1], steps, Counter()
        return parts

    def note(self, part: Part, tally: Tally) -> None:
        self.undecided += Counter({part.core: tally.cores["undecided"]})
        if self.bits in tally.printers:
            self.found.append(Found(tally.printers[self.bits], "the search"))

    def bounds(self) -> Bounds:
        best = self.smallest()
        upper, steps = best.size
        # An undecided core has run past `max_steps`, so it has no bearing on the time-bounded value.
        doubts = {size: n for size, n in self.undecided.items() if size < upper and self.max_steps is None}
        lower = min([upper, self.exhausted + 1, *doubts])
        levin = None if self.max_steps is None else self.levin()
        return Bounds(lower, self.checked(best.printer), steps, best.by, sum(doubts.values()), levin)

    def levin(self) -> Levin:
        best = self.cheapest()
        least = min([best.cost, self.least_cost(self.exhausted + 1), *(self.steps << size for size in self.undecided)])
        return Levin(log2(least), log2(best.cost), self.checked(best.printer), best.printer.steps)


def check_bits(bits: str) -> None:
    if len(bits) > STRING_BITS:
        raise Malformed(f"the string has {len(bits):,} characters, and the limit is {STRING_BITS:,} bits")
    if other := re.search("[^01]", bits):
        raise Malformed(f"character {other.start() + 1} of the string is {other.group()!r}, not 0 or 1")
