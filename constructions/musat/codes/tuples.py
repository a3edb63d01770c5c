"""App. C, step 1: a looped net as the list of its non-zeros, and the matrices that such a list stands for.

Level l holds the units that layer l reads, so level 0 is the state, and the last layer writes level 0 again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from verify import (
    Formula,
    Length,
    Matrix,
    Size,
    Table,
    Term,
    Token,
    Value,
    all_of,
    block,
    implies,
    maximum,
    recursive,
    relu,
    total,
    when,
)
from verify.looped import loop, looped_net, state

Function: TypeAlias = Callable[..., Term]
Definer: TypeAlias = Callable[..., Function]  # `recursive`, or its like for the functions that only a proof needs
CHANNELS = 3
DEPTHS = 3  # a looped net has a fixed number of layers, so a theorem has one for each depth up to this
t, c = Length("t", min=0), Token("c", below=CHANNELS)  # an iteration, and the halt, emit or bit channel


@dataclass(frozen=True, eq=False)
class Tuples:
    """Tuple k is a parameter of `layer(k)`, from `source(k)` to the unit `target(k)`.

    The source is 0 for the bias and i + 1 for unit i. In a ternary net the value is 0 for +1, and 1 for -1.
    Every level has `width` units: a narrower one is a level whose other units no tuple touches.
    """

    name: str
    count: Term
    depth: Term
    width: Term
    layer: Function
    source: Function
    target: Function
    value: Function

    @property
    def fields(self) -> tuple[Function, Function, Function, Function]:
        return self.layer, self.source, self.target, self.value

    def equals(self, other: "Tuples", k: Term) -> Formula:
        """The other list has the same length and depth, and the same tuple k if there is one."""
        same = all_of(*(theirs(k) == ours(k) for ours, theirs in zip(self.fields, other.fields, strict=True)))
        return all_of(other.count == self.count, other.depth == self.depth, implies(k >= 0, k < self.count, same))

    @cached_property
    def weight(self) -> Function:
        """The parameter of a layer from source i to unit j, in the net of the first k tuples."""
        return total(
            f"{self.name}_weight",
            lambda level, i, j, k: when(
                all_of(self.layer(k) == level, self.source(k) == i, self.target(k) == j), 1 - 2 * self.value(k), 0
            ),
            up_to=self.count,
        )

    def state(self, depths: int = DEPTHS) -> Function:
        """The state, by the iteration and the unit, of the looped net that has these tuples in its matrices.

        It is that of the declared depth only if the tuples declare at most `depths` layers.
        """
        levels = [block(f"{self.name}_level{level}", self.width) for level in range(depths)]

        def matrix(level: int, depth: int) -> Matrix:
            reads, writes = levels[level], levels[(level + 1) % depth]
            weights = reads.to(writes, lambda i, j: self.weight(level, i + 1, j, self.count))
            return weights + writes.fill(lambda j: self.weight(level, 0, j, self.count))

        def at_depth(depth: int) -> Function:
            net = looped_net(levels[:1], *(matrix(level, depth) for level in range(depth)))
            return state(loop(net, name=f"{self.name}_of_depth_{depth}"), levels[0])

        *shallower, deepest = map(at_depth, range(1, depths + 1))

        def at_declared_depth(_: object, time: Term, unit: Term) -> Term:
            value = deepest(time, unit)
            for depth, its_state in reversed(list(enumerate(shallower, 1))):
                value = when(self.depth == depth, its_state(time, unit), value)
            return value

        return recursive(
            f"{self.name}_state",
            at_declared_depth,
            sort="real",
            domain=lambda time, unit: self.has_unit(unit) & (time >= 0),
        )

    def has_unit(self, unit: Term) -> Formula:
        return (self.width > unit) & (unit >= 0)

    def signal(self, sums: Function, time: Term, level: Term, source: Term) -> Term:
        """What a source gives a layer at an iteration: 1, a unit of the last state, or a rectified sum."""
        hidden = relu(sums(time, level - 1, source - 1, self.count))
        return when(source == 0, 1, when(level <= 0, sums(time - 1, self.depth - 1, source - 1, self.count), hidden))

    def state_by(self, sums: Function, time: Value, unit: Value) -> Term:
        return sums(time, self.depth - 1, unit, self.count)

    def sums(self, define: Definer = recursive) -> Function:
        """Definition 1 at any depth: what the first k tuples add to unit j of a layer's output, at an iteration."""

        def body(sums: Function, time: Term, level: Term, j: Term, k: Term) -> Term:
            sent = (1 - 2 * self.value(k - 1)) * self.signal(sums, time, level, self.source(k - 1))
            last = when((self.layer(k - 1) == level) & (self.target(k - 1) == j), sent, 0)
            return when(time <= 0, 0, when(k <= 0, 0, sums(time, level, j, k - 1) + last))

        return define(f"{self.name}_sum", body, sort="real", domain=lambda time, level, j, k: self.count >= k)


def any_net(depths: int | None = None) -> Tuples:
    """Any ternary net with W >= 1 non-zeros, listed in any order, and with at most this many layers."""
    W, L, width = Size("W", min=1), Size("L", min=1, max=depths), Size("width", min=CHANNELS)
    ranges: dict[str, Value] = {"layer": L, "source": width + 1, "target": width, "sign": 2}
    return Tuples("net", W, L, width, *(Table(name, (W,), below=size) for name, size in ranges.items()))


def any_listing(m: Value, suffix: str = "") -> Tuples:
    """Any W >= 0 tuples within App. C's address space, for an alphabet of 2m values."""
    W = Size(f"W{suffix}", min=0)
    L, units = Size(f"L{suffix}", min=1, max=maximum(W, 1)), 2 * W + CHANNELS
    ranges = {"layer": L, "source": units + 1, "target": units, "value": 2 * m}
    return Tuples("net", W, L, units, *(Table(name + suffix, (W,), below=size) for name, size in ranges.items()))
