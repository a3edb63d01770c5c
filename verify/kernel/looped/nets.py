"""Looped ReLU nets with concrete weights, one iteration of any looped net, and exact runs.

The state starts at zero. After each iteration, counted from 1, the net halts if state[HALT] > 0, and else it emits
the bit [state[BIT] > 0] if state[EMIT] > 0.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Protocol, TypeAlias, TypeVar

from ..errors import Malformed
from ..language.iterators import replay_fields
from ..language.nodes import Node, frozen
from ..language.terms import Rational
from ..limits import Work

NET_UNITS = 10**7  # in one layer of a looped net
NET_LAYERS = 500_000  # of a looped net
RUN_WORK = 10**9  # steps in one run of a looped net, where an operation on a long number counts for more

HALT, EMIT, BIT = CHANNELS = range(3)
State: TypeAlias = dict[int, Rational]  # by unit; a unit that is absent is zero


@frozen
class Affine(Node):
    """One layer: its non-zero weights as (target, source, value), and its non-zero biases as (target, value)."""

    inputs: int
    outputs: int
    weights: tuple[tuple[int, int, Rational], ...] = ()
    bias: tuple[tuple[int, Rational], ...] = ()

    def __post_init__(self) -> None:
        replay_fields(self, "weights", "bias")
        if not (0 <= self.inputs <= NET_UNITS and 0 <= self.outputs <= NET_UNITS):
            raise Malformed(f"inputs and outputs must be from 0 to the limit of {NET_UNITS:,}")
        check_entries("weights", self.weights, {"target": self.outputs, "source": self.inputs})
        check_entries("bias", self.bias, {"target": self.outputs})

    @cached_property
    def fan_out(self) -> Mapping[int, Sequence[tuple[int, Rational]]]:
        """The targets and values of the weights from each source that has any."""
        found: dict[int, list[tuple[int, Rational]]] = {}
        for target, source, value in self.weights:
            found.setdefault(source, []).append((target, value))
        return found

    @cached_property
    def heaviest(self) -> int:
        """The `cost` of the costliest parameter."""
        return max((cost(entry[-1]) for entry in (*self.weights, *self.bias)), default=1)


def check_entries(what: str, entries: Sequence[tuple[Rational, ...]], sizes: Mapping[str, int]) -> None:
    seen: dict[tuple[Rational, ...], int] = {}
    for number, entry in enumerate(entries):
        for index, (role, size) in zip(entry, sizes.items(), strict=False):
            if not 0 <= index < size:
                raise Malformed(f"{what}[{number}]: the {role} {index} is not one of the {size} units, counted from 0")
        if (first := seen.setdefault(entry[:-1], number)) != number:
            raise Malformed(f"{what}[{number}]: the slot {list(entry[:-1])} is given twice, first as {what}[{first}]")
        if not entry[-1]:
            raise Malformed(f"{what}[{number}]: only non-zero values are listed")


@frozen
class Net(Node):
    """ReLU stands between the layers. With a clip c, hidden values are clipped to [0, c] and the state to [-c, c]."""

    layers: tuple[Affine, ...]
    clip: Rational | None = None

    def __post_init__(self) -> None:
        replay_fields(self, "layers")
        if not 1 <= len(self.layers) <= NET_LAYERS:
            raise Malformed(f"a net has from 1 to {NET_LAYERS:,} layers, not {len(self.layers):,}")
        for number, layer in enumerate(self.layers):
            if layer.inputs != (given := self.layers[number - 1].outputs):
                before = (number - 1) % len(self.layers)
                raise Malformed(f"layers[{number}] has {layer.inputs} inputs, but layers[{before}] has {given} outputs")
        if self.layers[0].inputs < len(CHANNELS):
            raise Malformed("layers[0]: the state needs at least 3 units, for the halt, emit and bit channels")
        if self.clip is not None and self.clip <= 0:
            raise Malformed(f"clip must be positive, not {self.clip}")

    @property
    def nonzeros(self) -> int:
        return sum(len(layer.weights) + len(layer.bias) for layer in self.layers)

    def after(self, state: State, work: Work | None = None) -> State:
        """The state one iteration after this one."""
        return step(self.layers, self.clip, state, Values(work))


V = TypeVar("V")
M = TypeVar("M", contravariant=True)
C = TypeVar("C", contravariant=True)


class Stepper(Protocol[V, M, C]):
    """Operations on vectors V, with layers M and a clip C. `number` counts the layers from 1."""

    def linear(self, number: int, x: V, layer: M) -> V:
        """x times the weights, plus the bias."""

    def clamp(self, number: int, x: V, clip: C | None, rectify: bool) -> V:
        """Limit each value to [-clip, clip] if there is a clip, and raise it to 0 if `rectify`."""


def step(layers: Sequence[M], clip: C | None, x: V, backend: Stepper[V, M, C]) -> V:
    """One iteration, written once for every back end. The last layer has no ReLU, and there is no residual."""
    for number, layer in enumerate(layers, 1):
        x = backend.clamp(number, backend.linear(number, x, layer), clip, number < len(layers))
    return x


def clamp(value: Rational, clip: Rational | None, rectify: bool) -> Rational:
    if rectify and value < 0:
        return 0
    return value if clip is None else max(-clip, min(clip, value))


def accumulate(total: State, x: State, layer: Affine) -> State:
    """Add x times the weights to `total`."""
    fan_out = layer.fan_out
    for source, value in x.items():
        for target, weight in fan_out.get(source, ()):
            total[target] = total.get(target, 0) + weight * value
    return total


class Values:
    """The back end whose vectors are the values themselves."""

    def __init__(self, work: Work | None) -> None:
        self.work = work

    def linear(self, number: int, x: State, layer: Affine) -> State:
        if self.work is not None:
            spend(self.work, x, layer, len(layer.bias))
        return accumulate(dict(layer.bias), x, layer)

    def clamp(self, number: int, x: State, clip: Rational | None, rectify: bool) -> State:
        return {unit: new for unit, value in x.items() if (new := clamp(value, clip, rectify))}


def cost(value: Rational) -> int:
    """The steps that one operation on this number counts for. Reducing a fraction takes quadratic time."""
    if isinstance(value, int):
        return 1 + (value.bit_length() >> 10)
    return (4 + (max(abs(value.numerator), value.denominator).bit_length() >> 8)) ** 2


def spend(work: Work, x: State, layer: Affine, biases: int = 0) -> None:
    """Count the work of multiplying x by the weights, and of adding this many biases."""
    steps, fan_out = 10 + biases, layer.fan_out
    for source, value in x.items():
        steps += cost(value) * (1 + len(fan_out.get(source, ())))
    work.spend(steps * layer.heaviest)


class Changes:
    """The back end whose vectors are the changes since the last iteration, so that a unit at rest costs nothing."""

    def __init__(self, net: Net, work: Work) -> None:
        self.before: list[State] = [{} for _ in net.layers]  # each layer's values before clamping
        self.values: list[State] = [{} for _ in net.layers]
        self.started, self.work = False, work

    def linear(self, number: int, x: State, layer: Affine) -> State:
        spend(self.work, x, layer)
        return accumulate({} if self.started else dict(layer.bias), x, layer)

    def clamp(self, number: int, x: State, clip: Rational | None, rectify: bool) -> State:
        before, values, changes = self.before[number - 1], self.values[number - 1], {}
        for unit, change in x.items():
            value = before[unit] = before.get(unit, 0) + change
            if value < 0 or clip is not None:  # else nothing is clamped, and the call is most of the cost
                value = clamp(value, clip, rectify)
            if change := value - values.get(unit, 0):
                changes[unit], values[unit] = change, value
        return changes


def states(net: Net, work: Work) -> Iterator[Mapping[int, Rational]]:
    """The state after each iteration, for ever. It is one mapping, changed in place, and may list zeros."""
    backend = Changes(net, work)
    changes: State = {}
    while True:
        changes = step(net.layers, net.clip, changes, backend)
        backend.started = True
        yield backend.values[-1]


@dataclass(frozen=True)
class Trace:
    """The bits that a run emitted, and the iteration at which it halted, or None if the steps ran out first."""

    output: str
    steps: int | None


def read_out(history: Iterable[Mapping[int, Rational]]) -> Trace:
    """What the channels say in the states after iterations 1, 2 and so on."""
    bits: list[str] = []
    for time, state in enumerate(history, 1):
        if state.get(HALT, 0) > 0:
            return Trace("".join(bits), time)
        if state.get(EMIT, 0) > 0:
            bits.append("1" if state.get(BIT, 0) > 0 else "0")
    return Trace("".join(bits), None)


def run(net: Net, max_steps: int, work: Work | None = None) -> Trace:
    return read_out(islice(states(net, work or Work(RUN_WORK)), max_steps))
