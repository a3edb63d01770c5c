"""What can be said of a looped net: the values in its state, the number of its parameters, and what it prints."""

from functools import cached_property
from itertools import product

from .. import names, words
from ..arithmetic.reals import Scalar
from ..errors import Malformed
from ..language.functions import Forall
from ..language.matrices import Block, Matrix, Part, check_fixed, column_indices
from ..language.nodes import Named, check_name, frozen
from ..language.terms import (
    TRUE,
    Call,
    Formula,
    Rational,
    Symbol,
    Term,
    Var,
    add,
    all_of,
    check_closed,
    implies,
    integers,
    subterms,
    term,
    variables,
    when,
    within,
)
from ..names import Goal
from ..networks.logic import Logic, name_of
from ..statements.statement import Finding, Statement
from ..statements.worlds import Activation, World
from .loops import TIME, History, Loop, flatten
from .nets import CHANNELS, read_out

ROW, COLUMN = Var(names.ROW), Var(names.COLUMN)


def history(loop: Loop, world: World) -> History:
    return world.once(loop, lambda: History(loop, world.instance()))


@frozen
class Held(Activation):
    """One block of a loop's state, as a function of the time and the block's indices."""

    loop: Loop
    block: Block

    def __post_init__(self) -> None:
        if self.block not in self.loop.net.state:
            raise Malformed(f"the state has no block {self.block.name}")

    @cached_property
    def symbol(self) -> Symbol:
        return Symbol((names.ACTIVATION, self.loop.name, self.block.name), integers(1 + len(self.block.shape)), "real")

    def requires(self, args: tuple[Term, ...]) -> Formula:
        return (args[0] >= 0) & within(args[1:], self.block.shape)

    def define(self, logic: Logic) -> None:
        params = TIME, *column_indices(self.block)
        logic.observe(self, params, self.loop.define(logic)[self.block](*params))

    def evaluate(self, world: World, args: tuple[int, ...]) -> Scalar:
        run = history(self.loop, world)
        return world.reals.of(run.at(args[0]).get(run.unit[world.instance().coordinate(self.block, args[1:])], 0))

    def network(self) -> list[str]:
        return self.loop.in_words()

    def arithmetic(self) -> str:
        return self.loop.net.arithmetic()


@frozen
class Parameters(Named):
    """The weights and biases of some matrices."""

    name: str
    matrices: tuple[Matrix, ...]

    def __post_init__(self) -> None:
        check_name(self.name)
        for matrix in self.matrices:
            check_fixed(matrix, f"a matrix of {self.name}")


@frozen
class Tally(Activation):
    """The number of parameters that are neither zero nor one of the `ignored` values."""

    of: Parameters
    ignored: tuple[Rational, ...] = ()

    @cached_property
    def symbol(self) -> Symbol:
        values = ", ".join(map(str, sorted({0, *self.ignored})))
        return Symbol((names.ACTIVATION, names.tally(self.of.name, values)), (), "real")

    def define(self, logic: Logic) -> None:
        counts = []
        for number, matrix in enumerate(self.of.matrices, 1):
            path = self.symbol.path[1], names.matrix(number)
            for (source, target), entry in logic.entries(path, matrix).items():
                part, counted = Part(source, target, term(0)), all_of(*(entry != v for v in (0, *self.ignored)))
                # Any order gives the same sum. It is easiest to find with the indices of tables outermost.
                looked_up = {var.key for var in variables(*(e for e in subterms(entry) if isinstance(e, Call)))}
                order = sorted(zip(part.indices, part.shape, strict=True), key=lambda x: x[0].key not in looked_up)
                over, sizes = [index for index, _ in order], [size for _, size in order]
                counts.append(logic.sum((*path, name_of(source), target.name), [], TRUE, over, sizes, term(counted)))
        logic.observe(self, (), add(*counts))

    def evaluate(self, world: World, args: tuple[int, ...]) -> Scalar:
        layers = [flatten(world.instance(), x, [*filter(None, x.sources)], x.targets) for x in self.of.matrices]
        ignored = set(self.ignored)
        return sum(entry[-1] not in ignored for layer in layers for entry in (*layer.weights, *layer.bias))

    def network(self) -> list[str]:
        lines = [f"The parameters of {self.of.name} are the weights and biases of these matrices:"]
        for number, matrix in enumerate(self.of.matrices, 1):
            lines += [f"  matrix {number}", *words.weights(matrix, "    ")]
        return lines

    def arithmetic(self) -> str:
        return "exact weights"


@frozen
class Prints(Statement):
    """The net first halts at iteration `steps`, having emitted a matrix row by row: 1 where `bit` holds, else 0."""

    loop: Loop
    rows: Term
    columns: Term
    bit: Formula  # in ROW and COLUMN
    steps: Term
    where: tuple[Forall, ...] = ()

    def __post_init__(self) -> None:
        check_closed(self.bit, [ROW, COLUMN], "the bit")
        for size in (self.rows, self.columns, self.steps):
            check_closed(size, (), "the number of rows, columns or steps")
        if [block.shape for block in self.channels] != [()] * len(CHANNELS):
            raise Malformed("to print, the state must begin with three blocks of one coordinate: halt, emit and bit")

    @property
    def channels(self) -> tuple[Block, ...]:
        return tuple(self.loop.net.state[: len(CHANNELS)])

    def build(self, logic: Logic) -> None:
        state, t, steps = self.loop.define(logic), TIME, self.steps
        halt, emit, bit = (state[block] for block in self.channels)
        for size in (self.rows, self.columns, steps):
            logic.require_integer(size)
            logic.require(size >= 0)
        inside = within([ROW, COLUMN], [self.rows, self.columns])
        logic.require_meaning(self.bit, inside)
        emitted = Symbol((names.MODEL, self.loop.name, names.EMITTED), ("int",), "int")
        logic.define(emitted.path[1:], [t], when(t <= 0, 0, emitted(t - 1) + (emit(t) > 0)), t >= 0, "int")
        running = (t >= 1) & (t < steps)
        logic.goal(Goal.HALTS_ON_TIME, all_of(steps >= 1, halt(steps) > 0, implies(running, halt(t) <= 0)))
        logic.goal(Goal.EMITS_ENOUGH, emitted(steps - 1) == self.rows * self.columns)
        due = (emit(t) > 0) & (emitted(t - 1) == ROW * self.columns + COLUMN)
        logic.goal(Goal.BITS_ARE_RIGHT, implies(running, inside, due, term(bit(t) > 0) == self.bit))

    def replay(self, world: World) -> Finding | None:
        rows, columns, steps = (world.integer(size, "a size") for size in (self.rows, self.columns, self.steps))
        if min(rows, columns, steps) < 0:
            raise Malformed("the number of rows, columns or steps is negative")
        world.work.spend(20 * (rows * columns + rows + columns))
        cells = product(range(rows), range(columns))
        wanted = "".join("01"[world.holds(self.bit, {ROW.key: i, COLUMN.key: j})] for i, j in cells)
        trace = read_out(map(history(self.loop, world).at, range(1, steps + 1)))
        right = (trace.output, trace.steps) == (wanted, steps)
        return None if right else {"expected": wanted, "got": trace.output, "steps": trace.steps}

    def arithmetic(self) -> str:
        return self.loop.net.arithmetic()

    def says(self) -> list[str]:
        halt, emit, bit = (block.name for block in self.channels)
        return [
            f"Claim: {self.loop.name} first halts at iteration {words.show(self.steps)}, having emitted, row by row, "
            f"the bits {words.show(term(self.bit))} for i, j in {words.ranges([self.rows, self.columns])}.",
            f"After each iteration, counted from 1, it halts if {halt} > 0, and else emits [{bit} > 0] if {emit} > 0.",
            *self.loop.in_words(),
        ]
