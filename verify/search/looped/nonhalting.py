"""Running a looped net while looking for a reason why it never halts. Only the kernel accepts a reason."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count, pairwise

from ...kernel.errors import Rejected, Undecided
from ...kernel.language.terms import Rational
from ...kernel.limits import Work
from ...kernel.looped.nets import HALT, RUN_WORK, Net, State, Trace, read_out, states
from ...kernel.looped.nonhalting import Bound, Box, Cycle, NeverHalts, Ranges, box_image, halting_part, inside
from .cones import cones

FIRST_TRY = 8  # boxes and cones are tried at this iteration, and at each power of four times it
THOROUGH_FROM = 128  # from then on, with longer periods and with sympy
EFFORT_A_STEP, AMPLE_STEPS = 2000, 128  # a try's work grows with the run: by this much, and later as an eighth of it
LAST_EFFORT = 10_000_000  # for the try when the steps have run out
LONGEST_WINDOW = 1024  # iterations in which a period is looked for
PERIODS = (1, 2, 3, 4, 6, 8, 12, 5, 10, 7, 14, 24, 9, 15, 16, 18, 20, 30, 60)


def decide(net: Net, max_steps: int, work: Work | None = None) -> Trace | NeverHalts:
    """The net's run within so many steps, or a checked reason why it never halts."""
    work = work or Work(RUN_WORK)
    watch = Watch(halting_part(net))
    trace = read_out(watch.over(states(net, work), max_steps, work))
    if watch.reason is None:
        return trace
    watch.reason.check(net, Work(2 * work.limit))
    return watch.reason


class Watch:
    """Passes on the states of a run, and ends it once there is a reason why it never halts."""

    def __init__(self, part: Net) -> None:
        last = part.layers[-1]
        self.part = part
        self.units = list({unit for unit, _, _ in last.weights} | {unit for unit, _ in last.bias})
        self.reason: NeverHalts | None = None

    def over(
        self, run: Iterator[Mapping[int, Rational]], max_steps: int, work: Work
    ) -> Iterator[Mapping[int, Rational]]:
        units, next_try = self.units, FIRST_TRY
        marked, mark = 0, State()  # Brent's method: compare with the state at the last power of two
        for time, state in zip(range(1, max_steps + 1), run, strict=False):
            yield state
            for place, unit in enumerate(units):
                if state.get(unit, 0) != mark.get(unit, 0):
                    units[0], units[place] = unit, units[0]  # it will probably differ next time too
                    break
            else:
                self.reason = Cycle(max(marked, 1), time - marked)
                return
            if time & (time - 1) == 0 or time == max_steps:
                marked, mark = time, {unit: value for unit in units if (value := state.get(unit, 0))}
            if time in (next_try, max_steps):
                next_try, last = 4 * time, time == max_steps
                early = EFFORT_A_STEP * min(time, AMPLE_STEPS) * max(layer.heaviest for layer in self.part.layers)
                effort = Work(max(early, LAST_EFFORT, work.spent) if last else max(early, work.spent // 8))
                self.reason = Attempt(self.part, time, mark, last or time >= THOROUGH_FROM, effort).reason()
                if self.reason:
                    return


class Attempt:
    """One try at a reason, from the state after one iteration. It looks ahead as far as its work allows."""

    def __init__(self, part: Net, time: int, state: State, thorough: bool, work: Work) -> None:
        self.part, self.time, self.thorough, self.work = part, time, thorough, work
        self.ahead = [state]

    def reason(self) -> NeverHalts | None:
        with suppress(Rejected, Undecided):  # it halts further on, or the work is spent
            for candidate in self.candidates():
                with suppress(Rejected):
                    candidate.check_from(self.part, self.state_at(candidate.start), self.work)
                    return candidate
        return None

    def state_at(self, time: int) -> State:
        while len(self.ahead) <= time - self.time:
            self.ahead.append(self.part.after(self.ahead[-1], self.work))
            if self.ahead[-1].get(HALT, 0) > 0:
                raise Rejected("the net halts")
        return self.ahead[time - self.time]

    def candidates(self) -> Iterator[NeverHalts]:
        start = self.time
        yield from self.boxes(1)
        for period in self.periods():
            if self.state_at(start + period) == self.ahead[0]:
                yield Cycle(start, period)
            yield from cones(start, period, map(self.state_at, count(start, period)), self.thorough, self.work)
            if self.thorough and period > 1:
                yield from self.boxes(period)

    def periods(self) -> Iterator[int]:
        """After 1, the period of the units' signs; then its multiples, since a rotation can hide under a drift."""
        yield 1
        window = [self.state_at(self.time + ahead) for ahead in range(min(self.time, LONGEST_WINDOW) + 1)]
        signs = [
            hash(frozenset((unit, value > 0, value > before.get(unit, 0)) for unit, value in state.items()))
            for before, state in pairwise(window)
        ]
        base = next((p for p in range(1, len(signs) // 2 + 1) if signs[p:] == signs[:-p]), 1)
        multiples = PERIODS if self.thorough else [p for p in PERIODS if 2 * p * base <= self.time]
        periods = dict.fromkeys([*(base * p for p in multiples), *(PERIODS if self.thorough else ())])
        yield from (period for period in periods if period > 1)

    def boxes(self, period: int) -> Iterator[Box]:
        yield from self.grown(period, overshoot=False)
        yield from self.grown(period, overshoot=True)

    def grown(self, period: int, overshoot: bool) -> Iterator[Box]:
        """Grow the box to hold its image. A bound that keeps moving goes to infinity, after overshooting if asked."""
        box: Ranges = {unit: (value, value) for unit, value in self.ahead[0].items()}
        with suppress(Rejected):
            for turn in count():
                image = box_image(self.part, box, period, self.work)
                if inside(image, box):
                    yield Box(self.time, period, box)
                    return
                factor = 1 if turn < 3 else 4 ** (turn - 2) if overshoot and turn < 16 else None
                box = {
                    unit: widened(box.get(unit, (0, 0)), image.get(unit, (0, 0)), factor)
                    for unit in box.keys() | image.keys()
                }


def widened(old: tuple[Bound, Bound], new: tuple[Bound, Bound], factor: int | None) -> tuple[Bound, Bound]:
    """Each bound that the new range passes moves `factor` times as far as it must, or with none to infinity."""

    def moved(bound: Bound, wanted: Bound, outward: int) -> Bound:
        if bound is None or wanted is None:
            return None
        if (wanted - bound) * outward <= 0:
            return bound
        return None if factor is None else bound + factor * (wanted - bound)

    return moved(old[0], new[0], -1), moved(old[1], new[1], 1)
