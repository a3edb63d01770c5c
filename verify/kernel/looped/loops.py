"""Looped nets whose weights are terms: as definitions for all sizes and times, and as a concrete net at one size."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from .. import words
from ..arithmetic.reals import Scalar, rational
from ..errors import Malformed, Undecided
from ..language.functions import RELU, Observed
from ..language.matrices import Block, Matrix, Part, check_fixed, check_reads, column_indices, width
from ..language.nodes import Named, Node, check_name, frozen, walk
from ..language.terms import ZERO, Rational, Symbol, Term, Var, check_closed, integers, when
from ..limits import NET_UNITS
from ..networks.instances import BIAS, Instance, Rows
from ..networks.logic import Entries, Logic, Vector, Vectors
from .nets import CHANNELS, Affine, Net, State, step

TIME = Var("t")


@frozen
class LoopedNet(Node):
    """Each layer reads what the one before it writes; the first reads the state, and the last writes it.

    The first three coordinates of the state are the channels. A block that the last layer does not write becomes zero.
    """

    state: Sequence[Block]
    layers: Sequence[Matrix]
    clip: Term | None = None

    def __post_init__(self) -> None:
        if not self.layers or len(set(self.state)) != len(self.state):
            raise Malformed("a looped net needs at least one layer, and a state that lists each block once")
        for number, (layer, given) in enumerate(zip(self.layers, self.spaces, strict=False), 1):
            check_fixed(layer, f"layer {number}")
            check_reads(layer, given, f"layer {number}")
        check_within(self.layers[-1], self.state, "the last layer")
        if self.clip is not None:
            check_fixed(Matrix((Part(None, Block("clip", ()), self.clip),)), "the clip")

    @cached_property
    def spaces(self) -> list[Sequence[Block]]:
        """The blocks before each layer, and after the last. Hidden ones are in the order first written."""
        return [self.state, *(layer.targets for layer in self.layers[:-1]), self.state]

    def flatten(self, instance: Instance) -> Net:
        spaces = self.spaces
        layers = [flatten(instance, layer, spaces[n], spaces[n + 1]) for n, layer in enumerate(self.layers)]
        return Net(tuple(layers), None if self.clip is None else exact(instance.evaluator.value(self.clip)))

    def arithmetic(self) -> str:
        if self.clip is None:
            return "exact, unbounded activations"
        return f"exact activations, clipped at {words.show(self.clip)}"

    def in_words(self) -> list[str]:
        lines = [f"  state: {', '.join(block.name for block in self.state)}; {self.arithmetic()}"]
        for number, layer in enumerate(self.layers, 1):
            lines += [f"  layer {number}" + ", then ReLU" * (number < len(self.layers)), *words.weights(layer, "    ")]
        return lines


def check_within(matrix: Matrix, state: Sequence[Block], what: str) -> None:
    for block in matrix.targets:
        if block not in state:
            raise Malformed(f"{what} writes the block {block.name}, which is not in the state")


def exact(value: Scalar) -> Rational:
    if (number := rational(value)) is None:
        raise Undecided(f"only a looped net of rational numbers can be run, and this one has {words.number(value)}")
    return number


def units(instance: Instance, blocks: Sequence[Block]) -> int:
    count = sum(span.stop - span.start for span in map(instance.coordinates, blocks))
    if count > NET_UNITS:
        raise Malformed(f"a layer has more units than the limit of {NET_UNITS:,}")
    instance.evaluator.work.spend(20 * count)
    return count


def flatten(instance: Instance, matrix: Matrix, sources: Sequence[Block], targets: Sequence[Block]) -> Affine:
    inputs, outputs = units(instance, sources), units(instance, targets)
    *rows, bias = instance.flatten(matrix, [*sources, None], targets)
    weights = [(target, source, exact(value)) for source, row in enumerate(rows) for target, value in row.items()]
    return Affine(inputs, outputs, tuple(sorted(weights)), tuple((j, exact(bias[j])) for j in sorted(bias)))


class Times(Vectors):
    """The back end whose vectors are functions of the time: those of the iteration that starts from the state then."""

    def linear(self, number: int, x: Vector, layer: Entries) -> Vector:
        site, targets = f"layer {number} pre-activation", dict.fromkeys(target for _, target in layer)
        return self.vector(site, targets, lambda block: self.image(site, x, layer, block))

    def clamp(self, number: int, x: Vector, clip: Term | None, rectify: bool) -> Vector:
        def entry(block: Block) -> Term:
            value = RELU.symbol(self.read(x, block)) if rectify else self.read(x, block)
            return value if clip is None else when(value >= clip, clip, when(value <= -clip, -clip, value))

        return self.vector(f"layer {number}", x, entry)


@frozen
class Loop(Named):
    """A looped net whose state at time 0 is the vector `start`. Its state at time t is that after t iterations."""

    net: LoopedNet
    start: Matrix
    name: str = "net"

    def __post_init__(self) -> None:
        check_name(self.name)
        check_reads(self.start, (), "the start")
        check_within(self.start, self.net.state, "the start")
        for node in walk(self.start):
            if isinstance(node, Part):
                check_closed(node.entry, node.indices, "the start")
            if isinstance(node, Observed):
                raise Malformed("the start may not depend on an activation")

    def define(self, logic: Logic) -> Vector:
        """The state, as a function of the time and each block's indices."""
        if self not in logic.built:
            logic.built[self] = {"state": self.definitions(logic)}
        return logic.built[self]["state"]

    def definitions(self, logic: Logic) -> Vector:
        net, times = self.net, Times(logic, self.name, [TIME], TIME >= 0)
        logic.require(width(net.state) >= len(CHANNELS))
        if net.clip is not None:
            logic.require_meaning(net.clip)
            logic.require(net.clip > 0)
        start = logic.entries((self.name, "start"), self.start)
        layers = [logic.entries((self.name, f"layer {n} weights"), layer) for n, layer in enumerate(net.layers, 1)]
        state = {
            b: Symbol(("model", self.name, "state", b.name), integers(1 + len(b.shape)), "real") for b in net.state
        }
        first = len(logic.definitions)
        after = step(layers, net.clip, dict(state), times)

        def entry(block: Block) -> Term:
            later = after[block](TIME - 1, *column_indices(block)) if block in after else ZERO
            return when(TIME <= 0, start.get((None, block), ZERO), later)

        times.vector("state", net.state, entry)
        # The layers call the state at the same time, so the state must come first in their group.
        logic.definitions[first:] = logic.definitions[-len(state) :] + logic.definitions[first : -len(state)]
        logic.tie(first)
        return state

    def in_words(self) -> list[str]:
        start = ["  start: zero in every block, except", *words.weights(self.start, "    ")]
        return [
            f"{self.name} is this looped net, with no residual; its state at time t is that after t iterations:",
            *self.net.in_words(),
            *(start if self.start.terms else ["  start: zero"]),
        ]


class History:
    """The states of a loop at one point of a statement's domain, each worked out when it is first needed."""

    def __init__(self, loop: Loop, instance: Instance) -> None:
        self.net, self.work = loop.net.flatten(instance), instance.evaluator.work
        coordinates = (coordinate for block in loop.net.state for coordinate in instance.coordinates(block))
        self.unit = {coordinate: unit for unit, coordinate in enumerate(coordinates)}
        start = Rows(instance, loop.start, {}, rounded=False)[BIAS]
        self.states: list[State] = [{self.unit[coordinate]: exact(value) for coordinate, value in start.items()}]

    def at(self, time: int) -> Mapping[int, Rational]:
        if time < 0:
            raise Malformed(f"a looped net has no state at time {time}")
        while len(self.states) <= time:
            self.states.append(self.net.after(self.states[-1], self.work))
            # Every state is kept, so count a step for each byte or so.
            sizes = (
                value.numerator.bit_length() + value.denominator.bit_length() for value in self.states[-1].values()
            )
            self.work.spend(200 + sum(100 + size // 8 for size in sizes))
        return self.states[time]
