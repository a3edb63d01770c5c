"""The census in parts that can run anywhere, in any order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..graphs.parameters import Edge, net_of
from ..kernel.errors import Undecided
from ..kernel.language.terms import Rational
from ..kernel.looped.nets import BIT, EMIT, Net, Trace, clamp, run
from ..search.looped.nonhalting import decide
from ..support.workers import Lost, Pool
from .enumeration import Grower, Roles, Units, edges_of

Signals: TypeAlias = list[list[Rational]]  # for each unit, its value at each iteration from 0
QUICK_STEPS = 3  # most cores that halt have done so by then
ATTEMPTS = 3  # at a part whose process dies


@dataclass(frozen=True)
class Part:
    """One share of the nets with so many non-zeros in all, so many of them in the core, and so many layers."""

    nonzeros: int
    core: int
    depth: int
    share: int
    shares: int
    clip: Rational | None
    max_steps: int
    shortest: int  # shorter outputs are of no interest


class Printer(NamedTuple):
    """A net that halts. The least of several is the fastest, and does not depend on the order of finding them."""

    steps: int
    depth: int
    edges: tuple[Edge, ...]

    def checked(self, output: str, clip: Rational | None) -> Net:
        """The net, once the kernel has run it."""
        if any(value not in (1, -1) for _, _, value in self.edges):
            raise RuntimeError(f"a net for {output!r} is not ternary")
        net = net_of(self.edges, self.depth, clip)
        if (trace := run(net, self.steps)) != Trace(output, self.steps):
            raise RuntimeError(f"a net should print {output!r} in {self.steps} steps, but the kernel finds {trace}")
        return net


@dataclass
class Tally:
    cores: Counter[str] = field(default_factory=Counter)  # of the full size, by how they were decided
    printers: dict[str, Printer] = field(default_factory=dict)

    def note(self, output: str, printer: Printer) -> None:
        self.printers[output] = min(printer, self.printers.get(output, printer))

    def add(self, other: "Tally") -> None:
        self.cores += other.cores
        for output, printer in other.printers.items():
            self.note(output, printer)


def parts_of(nonzeros: int, min_layers: int, clip: Rational | None, max_steps: int, shortest: int = 0) -> list[Part]:
    """All the nets with exactly so many non-zeros.

    A core deeper than its number of non-zeros cannot read the state, so it is a shallower one after empty layers.
    """
    return [
        Part(nonzeros, core, depth, share, shares, clip, max_steps, shortest)
        for core in range(1, nonzeros + 1)
        for depth in range(min_layers, max(min_layers, core) + 1)
        for shares in [4 ** max(0, min(core - 2, nonzeros - 5 - (depth > 1)))]
        for share in range(shares)
    ]


def tallies(pool: Pool, parts: Sequence[Part]) -> Iterator[tuple[Part, Tally]]:
    for _ in range(ATTEMPTS):
        lost: dict[Part, Lost] = {}
        for part, result in pool.map(tally_of, parts):
            if isinstance(result, Lost):
                lost[part] = result
            else:
                yield part, result
        if not (parts := list(lost)):
            return
    raise Undecided(f"a part of the census was lost {ATTEMPTS} times: {lost[parts[0]].reason}")


def tally_of(part: Part) -> Tally:
    tally, grower = Tally(), Grower(part.depth)
    for core in grower.cores(part.core, part.share, part.shares):
        fate, steps = fate_of(core, part)
        if part.core == part.nonzeros:
            tally.cores[fate] += 1
        if steps is not None and steps > part.shortest:
            for output, units, roles in Outputs(grower, part, steps).of(core):
                if output not in tally.printers or steps < tally.printers[output].steps:
                    tally.printers[output] = Printer(steps, part.depth, edges_of(units, roles))
    return tally


def fate_of(core: Units, part: Part) -> tuple[str, int | None]:
    """How the core is decided, and the iteration at which it halts if it does."""
    for time, value in enumerate(extended([], core, min(QUICK_STEPS, part.max_steps), part)[0]):
        if value > 0:
            return "halts", time
    result = decide(net_of(edges_of(core, {}), part.depth, part.clip), part.max_steps)
    if not isinstance(result, Trace):
        return result.kind, None
    return "undecided" if result.steps is None else "halts", result.steps


def extended(known: Signals, units: Units, steps: int, part: Part) -> Signals:
    """The signals of all the units, from those of the first. This inner loop spares us building each net."""
    signals: Signals = known + [[0] * (steps + 1) for _ in units[len(known) :]]
    plan = [
        (signals[u], level, bias, level == 1 % part.depth, [(signals[source], sign) for source, sign in inputs])
        for u, (level, bias, inputs) in enumerate(units[len(known) :], len(known))
    ]
    plan.sort(key=lambda entry: entry[1] or part.depth)
    clip = part.clip
    for time in range(1, steps + 1):
        for signal, level, bias, reads_state, inputs in plan:
            value: Rational = bias
            for source, sign in inputs:
                value += sign * source[time - reads_state]
            signal[time] = clamp(value, clip, level > 0) if level or clip else value
    return signals


class Outputs:
    """What a core that halts at a given iteration can print, with the part's remaining non-zeros."""

    def __init__(self, grower: Grower, part: Part, steps: int) -> None:
        self.grower, self.part, self.last = grower, part, steps - 1

    def of(self, core: Units) -> Iterator[tuple[str, Units, Roles]]:
        spare = self.part.nonzeros - self.part.core
        if not spare:
            yield "", core, {}
        if not self.last:
            return
        for units, signals, left, emit, sign in self.channels(core, extended([], core, self.last, self.part), spare):
            times = [time for time, value in enumerate(signals[emit]) if value * sign > 0]
            if len(times) < max(1, self.part.shortest):
                continue
            if not left:
                yield "0" * len(times), units, {emit: (EMIT, sign)}
            for whole, more, _, bit, flip in self.channels(units, signals, left, exactly=True):
                if bit != emit:
                    output = "".join(["1" if more[bit][time] * flip > 0 else "0" for time in times])
                    yield output, whole, {emit: (EMIT, sign), bit: (BIT, flip)}

    def channels(
        self, units: Units, signals: Signals, spare: int, exactly: bool = False
    ) -> Iterator[tuple[Units, Signals, int, int, int]]:
        """The candidates for a channel: a state unit that is there already, with either sign, or a new one."""
        if not (exactly and spare):
            for number in range(1, len(units)):
                if not units[number].level:
                    yield units, signals, spare, number, 1
                    yield units, signals, spare, number, -1
        for larger, _, left in self.grower.attachments(units, spare, exactly):
            yield larger, extended(signals, larger, self.last, self.part), left, len(units), 1
