"""Why a looped net never halts.

Each reason names a set of states. The net enters it at iteration `start`, and from anywhere in it the net is back in
it `period` iterations later, with the halt channel never positive on the way. A reason is about `halting_part(net)`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, TypeAlias

from ..arithmetic.intervals import Interval
from ..errors import Malformed, Rejected
from ..language.terms import Rational
from ..limits import Work
from .nets import HALT, Affine, Net, State, accumulate, clamp, cost, spend, states, step

Bound: TypeAlias = Rational | None  # none is infinite
Ranges: TypeAlias = dict[int, Interval[Bound]]  # by unit; a unit that is absent is zero
Ray: TypeAlias = tuple[Rational, State]  # (w, x), where w multiplies the biases and the clip; a state x is (1, x)


def halting_part(net: Net) -> Net:
    """The net without the weights and biases from which no path leads to the halt channel."""
    sources: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for number, layer in enumerate(net.layers):
        for target, source, _ in layer.weights:
            sources.setdefault((number, target), []).append(((number - 1) % len(net.layers), source))
    needed, waiting = set(), [(len(net.layers) - 1, HALT)]
    while waiting:
        needed.add(unit := waiting.pop())
        waiting += sources.pop(unit, ())

    def part(number: int, layer: Affine) -> Affine:
        weights = tuple(weight for weight in layer.weights if (number, weight[0]) in needed)
        bias = tuple(entry for entry in layer.bias if (number, entry[0]) in needed)
        return Affine(layer.inputs, layer.outputs, weights, bias)

    return Net(tuple(part(number, layer) for number, layer in enumerate(net.layers)), net.clip)


@dataclass(frozen=True)
class NeverHalts:
    start: int
    period: int
    kind: ClassVar[str]

    def check(self, net: Net, work: Work) -> None:
        """Return only if the net never halts. Else raise a `Refusal`."""
        if self.start < 1 or self.period < 1:
            raise Malformed("the start and the period must be at least 1")
        part = halting_part(net)
        for time, state in enumerate(states(part, work), 1):
            if state.get(HALT, 0) > 0:
                raise Rejected(f"the net halts at iteration {time}")
            if time == self.start:
                break
        self.check_from(part, {unit: value for unit, value in state.items() if value}, work)

    def check_from(self, net: Net, state: State, work: Work) -> None:
        """The set holds this state, which lists no zeros, and leads back to itself without halting."""
        raise NotImplementedError

    def says(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Cycle(NeverHalts):
    """The set is one state."""

    kind = "cycle"

    def check_from(self, net: Net, state: State, work: Work) -> None:
        later = state
        for _ in range(self.period):
            if (later := net.after(later, work)).get(HALT, 0) > 0:
                raise Rejected("the net halts within the period")
        if later != state:
            raise Rejected("the state does not come back after the period")

    def says(self) -> str:
        return f"all that feeds the halt channel repeats with period {self.period:,} from iteration {self.start:,} on"


@dataclass(frozen=True)
class Box(NeverHalts):
    """The set is a range for each unit."""

    ranges: Ranges
    kind = "box"

    def check_from(self, net: Net, state: State, work: Work) -> None:
        check_exact(bound for bounds in self.ranges.values() for bound in bounds if bound is not None)
        if not inside({unit: (value, value) for unit, value in state.items()}, self.ranges):
            raise Rejected("the state is not in the box")
        if not inside(box_image(net, self.ranges, self.period, work), self.ranges):
            raise Rejected("the box does not lead back into itself")

    def says(self) -> str:
        return f"from iteration {self.start:,} on it stays in an inductive box where the halt channel is not positive"


def inside(inner: Ranges, outer: Ranges) -> bool:
    for unit in inner.keys() | outer.keys():
        (low, high), (floor, ceiling) = inner.get(unit, (0, 0)), outer.get(unit, (0, 0))
        if floor is not None and (low is None or low < floor):
            return False
        if ceiling is not None and (high is None or high > ceiling):
            return False
    return True


def box_image(net: Net, box: Ranges, period: int, work: Work) -> Ranges:
    for _ in range(period):
        box = step(net.layers, net.clip, box, Boxes(work))
        if (high := box.get(HALT, (0, 0))[1]) is None or high > 0:
            raise Rejected("the halt channel may be positive in the box")
    return box


@dataclass(frozen=True)
class Boxes:
    """The back end whose vectors are ranges."""

    work: Work

    def linear(self, number: int, x: Ranges, layer: Affine) -> Ranges:
        for side in 0, 1:
            spend(self.work, {unit: bounds[side] or 0 for unit, bounds in x.items()}, layer, len(layer.bias))
        total: Ranges = {unit: (value, value) for unit, value in layer.bias}
        for source, bounds in x.items():
            for target, weight in layer.fan_out.get(source, ()):
                (low, high), (least, most) = total.get(target, (0, 0)), bounds if weight > 0 else bounds[::-1]
                total[target] = (
                    None if low is None or least is None else low + weight * least,
                    None if high is None or most is None else high + weight * most,
                )
        return total

    def clamp(self, number: int, x: Ranges, clip: Rational | None, rectify: bool) -> Ranges:
        floor = lowest(clip, rectify)
        return {
            unit: (
                floor if low is None else clamp(low, clip, rectify),
                clip if high is None else clamp(high, clip, rectify),
            )
            for unit, (low, high) in x.items()
        }


@dataclass(frozen=True)
class Cone(NeverHalts):
    """The set is the non-negative combinations of (1, the state at the start) and the further rays.

    The net must be linear on it. Row i of `images` gives the image of ray i as such a combination.
    """

    rays: Sequence[Ray]
    images: Sequence[Sequence[Rational]]
    kind = "cone"

    def check_from(self, net: Net, state: State, work: Work) -> None:
        rays = moved = [(1, state), *self.rays]
        if len(self.images) != len(rays) or any(len(row) != len(rays) for row in self.images):
            raise Malformed(f"a cone of {len(rays)} rays needs {len(rays)} rows of {len(rays)} factors")
        check_exact(value for scale, x in self.rays for value in (scale, *x.values()))
        check_exact(factor for row in self.images for factor in row)
        if any(factor < 0 for row in self.images for factor in row):
            raise Rejected("a factor of an image is negative")
        for _ in range(self.period):
            moved = step(net.layers, net.clip, moved, Rays(work))
            if any(x.get(HALT, 0) > 0 for _, x in moved):
                raise Rejected("the halt channel is positive on a ray")
        for number, (ray, row) in enumerate(zip(moved, self.images, strict=True)):
            if ray != combination(row, rays, work):
                raise Rejected(f"the image of ray {number} is not the given combination")

    def says(self) -> str:
        return (
            f"from iteration {self.start:,} on, with period {self.period:,}, it stays in an invariant cone"
            f" of dimension {len(self.images)} where the halt channel is not positive"
        )


def combination(factors: Sequence[Rational], rays: Sequence[Ray], work: Work) -> Ray:
    scale: Rational = 0
    total: State = {}
    for factor, (w, x) in zip(factors, rays, strict=True):
        scale += factor * w
        work.spend(cost(factor) + cost(w))
        for unit, value in x.items() if factor else ():
            work.spend(cost(factor) + cost(value))
            total[unit] = total.get(unit, 0) + factor * value
    return scale, {unit: value for unit, value in total.items() if value}


@dataclass(frozen=True)
class Rays:
    """The back end whose vectors are the rays of a cone. Each clamp must keep to one linear piece on all of them."""

    work: Work

    def linear(self, number: int, x: list[Ray], layer: Affine) -> list[Ray]:
        for w, ray in x:
            spend(self.work, ray, layer, cost(w) * len(layer.bias))
        return [(w, accumulate({unit: w * value for unit, value in layer.bias}, ray, layer)) for w, ray in x]

    def clamp(self, number: int, x: list[Ray], clip: Rational | None, rectify: bool) -> list[Ray]:
        floor, result = lowest(clip, rectify), [(w, dict[int, Rational]()) for w, _ in x]
        for unit in {unit for _, ray in x for unit in ray}:
            self.work.spend(len(x))
            values = [(w, ray.get(unit, 0)) for w, ray in x]
            if floor is not None and any(value < floor * w for w, value in values):
                values = [(w, floor * w) for w, value in values if value <= floor * w]
            elif clip is not None and any(value > clip * w for w, value in values):
                values = [(w, clip * w) for w, value in values if value >= clip * w]
            if len(values) != len(x):
                raise Rejected(f"unit {unit} of layer {number} is not linear on the cone")
            for (_, ray), (_, value) in zip(result, values, strict=True):
                if value:
                    ray[unit] = value
        return result


def lowest(clip: Rational | None, rectify: bool) -> Bound:
    return 0 if rectify else None if clip is None else -clip


def check_exact(values: Iterable[object]) -> None:
    if not all(type(value) in (int, Fraction) for value in values):
        raise Malformed("a reason for not halting may hold only integers and fractions")
