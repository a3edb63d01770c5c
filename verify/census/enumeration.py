"""Pruned ternary nets, grown backwards from their channels.

A core is the halt channel with all that feeds it, and it alone decides whether and when a net halts. So each core is
listed once, and the emit and bit channels are attached only to those that halt.

Two symmetries are factored out. Units are numbered in the order in which a breadth-first search from the channels
meets them. And a state unit passes through no ReLU, so negating all its edges changes nothing else: the edge by which
the search meets it is made +1.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple, TypeAlias

from ..graphs.parameters import BIAS, CHANNELS, Edge
from ..kernel.looped.nets import HALT


class Unit(NamedTuple):
    level: int  # 0 is the state, and l is the output of layer l
    bias: int
    inputs: tuple[tuple[int, int], ...]  # (source, sign), by source


Units: TypeAlias = tuple[Unit, ...]  # the first is the halt channel
Roles: TypeAlias = Mapping[int, tuple[int, int]]  # for a unit, the channel that it is and the sign with which it is


class Partial(NamedTuple):
    units: Units
    waiting: tuple[int, ...]  # the levels of the next units, which have no inputs yet
    spare: int  # non-zeros still to place


class Grower:
    """Lists the ways to give a new state unit its ancestors, in nets of one depth."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.known: dict[tuple[int, tuple[int, ...], int, int], list[tuple[Unit, int, int]]] = {}

    def cores(self, nonzeros: int, share: int = 0, shares: int = 1) -> Iterator[Units]:
        """One of each class of cores with exactly so many non-zeros; or one share of them."""
        starts = [Partial((), (0,), nonzeros)]
        for _ in range(2):
            starts = [child for start in starts for child in (self.children(start) if start.waiting else [start])]
        for start in starts[share::shares]:
            for units, _, spare in self.completions(start):
                if not spare and is_reached(units, 0) and is_least(units):
                    yield units

    def attachments(self, units: Units, spare: int, exactly: bool) -> Iterator[Partial]:
        """The units, a new state unit, and its new ancestors."""
        if spare:
            for found in self.completions(Partial(units, (0,), spare)):
                if not (exactly and found.spare) and is_reached(found.units, len(units)):
                    yield found

    def completions(self, start: Partial) -> Iterator[Partial]:
        stack = [start]
        while stack:
            if (partial := stack.pop()).waiting:
                stack += self.children(partial)
            else:
                yield partial

    def children(self, partial: Partial) -> list[Partial]:
        """The ways to give the next unit its inputs, which leave a non-zero for each unit that still waits."""
        units, waiting, spare = partial
        levels, rest, below = [unit.level for unit in units] + list(waiting), waiting[1:], (waiting[0] - 1) % self.depth
        key = waiting[0], tuple(u for u, level in enumerate(levels) if level == below), len(levels), spare - len(rest)
        if key not in self.known:
            self.known[key] = list(self.choices(*key))
        return [Partial((*units, unit), rest + (below,) * new, spare - cost) for unit, new, cost in self.known[key]]

    def choices(self, level: int, sources: Sequence[int], first: int, most: int) -> Iterator[tuple[Unit, int, int]]:
        """Each unit, with the number of its sources that are new, counted from `first`, and its cost."""
        reads_state = (level - 1) % self.depth == 0
        for bias, old, new in product((0, 1, -1), range(len(sources) + 1), range(most // 2 + 1)):
            cost = abs(bias) + old + new
            if not 1 <= cost <= most - new:
                continue
            for negative in range(1 if reads_state else new + 1):
                fresh = [(first + k, -1 if k < negative else 1) for k in range(new)]
                for chosen, signs in product(combinations(sources, old), product((1, -1), repeat=old)):
                    yield Unit(level, bias, (*zip(chosen, signs, strict=True), *fresh)), new, cost


def is_reached(units: Units, known: int) -> bool:
    """The bias reaches every unit, given that it reaches so many of the first. Any other would stay zero."""
    dark = {number for number in range(known, len(units)) if not units[number].bias}
    while dark:
        lit = {number for number in dark for source, _ in units[number].inputs if source not in dark}
        if not lit:
            return False
        dark -= lit
    return True


def is_least(units: Units) -> bool:
    """No other order of meeting the units gives a lesser description of this core."""

    def lesser(order: tuple[int, ...], flips: dict[int, int], at: int) -> bool:
        if at == len(units):
            return False
        level, bias, inputs = units[order[at]]
        flip = flips[order[at]]
        new = {source: 1 if units[source].level else sign * flip for source, sign in inputs if source not in flips}
        flips = flips | new
        for met in permutations(new):
            longer = order + met
            renamed = sorted((longer.index(source), sign * flip * flips[source]) for source, sign in inputs)
            unit = level, bias * flip, tuple(renamed)
            if unit < units[at] or (unit == units[at] and lesser(longer, flips, at + 1)):
                return True
        return False

    return not lesser((0,), {0: 1}, 0)


def edges_of(units: Units, roles: Roles) -> tuple[Edge, ...]:
    """The net in which the units have those roles. A channel that no unit takes stays zero."""
    roles, sizes = {0: (HALT, 1), **roles}, {0: len(CHANNELS)}
    names, flips = [], []
    for number, (level, _, _) in enumerate(units):
        index, flip = roles.get(number) or (sizes.get(level, 0), 1)
        sizes[level] = max(sizes.get(level, 0), index + 1)
        names.append((level, index))
        flips.append(flip)
    edges: list[Edge] = []
    for (_, bias, inputs), name, flip in zip(units, names, flips, strict=True):
        edges += [(BIAS, name, bias * flip)] * abs(bias)
        edges += [(names[source], name, sign * flip * flips[source]) for source, sign in inputs]
    return tuple(edges)
