"""Looped nets as sympy matrices. It is a second iteration on purpose."""

from collections.abc import Collection, Sequence
from typing import Any

from ...kernel.language.matrices import Matrix
from ...kernel.looped.loops import LoopedNet
from .arithmetic import Arithmetic, Exact, Point, entrywise, with_ones

STEPS_A_LAYER = 300  # the effort of one product, beside its units


class Iterates:
    """The states of a net from one start, each a row."""

    def __init__(self, layers: Sequence[Any], clip: Exact | None, start: Any, arithmetic: Arithmetic) -> None:
        self.layers, self.clip, self.states, self.arithmetic = layers, clip, [start], arithmetic

    def at(self, time: int) -> Any:
        self.arithmetic.spend(max(0, time + 1 - len(self.states)) * sum(STEPS_A_LAYER + x.cols for x in self.layers))
        while len(self.states) <= time:
            x = self.states[-1]
            for layer in self.layers[:-1]:
                x = entrywise(lambda unit: self.clipped(self.arithmetic.relu(unit)), with_ones(x) * layer)
            self.states.append(entrywise(self.clipped, with_ones(x) * self.layers[-1]))
        return self.states[time]

    def clipped(self, x: Exact) -> Exact:
        side = self.arithmetic.sign(x)
        return x if self.clip is None or self.arithmetic.sign(side * x - self.clip) <= 0 else side * self.clip

    def printed(self, steps: int) -> tuple[list[bool], int | None]:
        """The bits emitted in this many iterations, and the one at which it halts, if any."""
        bits: list[bool] = []
        for time in range(1, steps + 1):
            halt, emit, bit = (self.arithmetic.sign(self.at(time)[0, unit]) > 0 for unit in range(3))
            if halt:
                return bits, time
            bits += [bit] * emit
        return bits, None


def iterates(net: LoopedNet, start: Any, weights: Point) -> Iterates:
    hidden = [layer.targets for layer in net.layers[:-1]]
    layers = list(map(weights.matrix, net.layers, [tuple(net.state), *hidden], [*hidden, tuple(net.state)]))
    return Iterates(layers, None if net.clip is None else weights.value(net.clip), start, weights.arithmetic)


def parameters_outside(matrices: Sequence[Matrix], ignored: Collection[Exact], weights: Point) -> int:
    """The weights and biases that are neither zero nor ignored."""
    built = (weights.matrix(matrix, tuple(filter(None, matrix.sources)), matrix.targets) for matrix in matrices)
    sign = weights.arithmetic.sign
    return sum(all(sign(x - other) for other in (0, *ignored)) for matrix in built for x in matrix.todok().values())
