"""Compiles a Turing machine to a Lag table, and runs it as one. The simulation theorem checks the table."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

from ..formats.machines import Machine
from ..kernel.errors import Malformed
from ..kernel.language.functions import Given, Index
from ..kernel.machines.simulation import Simulates
from ..kernel.networks.transformers import Transformer
from ..kernel.statements.specialised import Specialised
from ..kernel.statements.statement import Statement
from ..support import limits
from .managers import restricted
from .running import System
from .theorem import lag_manager
from .turing import MAX_STEPS, Ending, ending, machine_tables, table

MAX_CALLS = 1_000_000
OFF_THE_TAPE = "(left the tape)"
Action: TypeAlias = tuple[Hashable, int, Hashable]  # the symbol written, the move, and the next state
Actions: TypeAlias = Callable[[Hashable, Hashable], Action | None]  # of a state on a symbol; none to halt


class Cell(NamedTuple):
    phase: int
    symbol: Hashable
    state: Hashable  # 0 away from the head


class Halt(NamedTuple):
    state: Hashable  # 0 if the machine left a bounded tape


Piece: TypeAlias = Cell | Halt | None  # None is the mark at each end of the tape


def action_in_pass(cell: Cell | None, actions: Actions) -> Action | None:
    """The machine's action, if the cell has the head and its pass makes that move."""
    action = actions(cell.state, cell.symbol) if cell and cell.state else None
    return action if cell and action and cell.phase == (action[1] == 1) else None


def outputs(first: Cell | None, second: Cell | None, actions: Actions, grows: bool) -> tuple[Piece, ...]:
    """The Lag rule for a window. The blank symbol is 0."""
    if second and second.state and actions(second.state, second.symbol) is None:
        return (Halt(second.state),)
    if (either := first or second) is None:
        return (None,)
    cell, neighbour = (second, first) if either.phase else (first, second)
    coming = action_in_pass(neighbour, actions)
    phase, arrives = 1 - either.phase, coming[2] if coming and coming[1] else 0
    if cell is None:
        if not arrives:
            return (None,)
        added = Cell(phase, 0, arrives)
        return (Halt(0),) if not grows else (added, None) if either.phase else (None, added)
    if action := action_in_pass(cell, actions):
        return (Cell(phase, action[0], 0 if action[1] else action[2]),)
    return (Cell(phase, cell.symbol, cell.state or arrives),)


@dataclass(frozen=True)
class Lag:
    """A machine as a Lag system: one output for each window, or two if its tape grows.

    States are numbered from 1 and symbols from 0. The tokens are: 0 for leaving the tape; each state, for halting in
    it; the mark; the empty output; and the cells.
    """

    machine: Machine
    grows: bool = True

    def __post_init__(self) -> None:
        if 4 * self.states * self.symbols * (self.symbols + 1) > limits.LAG_RULES:
            size = f"{self.states - 1:,} states and {self.symbols:,} symbols"
            raise Malformed(f"the Lag table for {size} would pass the limit of {limits.LAG_RULES:,} rules")

    @property
    def states(self) -> int:
        return len(self.machine.states) + 1

    @property
    def symbols(self) -> int:
        return len(self.machine.symbols)

    @cached_property
    def pieces(self) -> list[Piece | str]:
        cells = (Cell(*parts) for parts in product(range(2), range(self.symbols), range(self.states)))
        return [*map(Halt, range(self.states)), None, "empty", *cells]

    @cached_property
    def tokens(self) -> dict[Piece | str, int]:
        return {piece: token for token, piece in enumerate(self.pieces)}

    @cached_property
    def actions(self) -> Mapping[tuple[Hashable, Hashable], Action]:
        return dict(self.machine.numbered.items())

    def action(self, state: Hashable, symbol: Hashable) -> Action | None:
        return self.actions.get((state, symbol))

    def windows(self) -> Iterator[tuple[Cell | None, Cell | None]]:
        """Those that can occur: at most one head, and never a halting one in front."""
        yield None, None
        for cell in self.pieces:
            if isinstance(cell, Cell):
                for other in (None, *(Cell(cell.phase, symbol, 0) for symbol in range(self.symbols))):
                    yield other, cell
                    if not cell.state or self.action(cell.state, cell.symbol):
                        yield cell, other

    @cached_property
    def rules(self) -> dict[Index, Index]:
        def numbered(pieces: tuple[Piece, ...]) -> Index:
            return tuple(self.tokens[piece] for piece in pieces)

        return {numbered(window): numbered(outputs(*window, self.action, self.grows)) for window in self.windows()}

    @cached_property
    def values(self) -> dict[str, Given]:
        """A value for each parameter of the simulation theorem. The tables are f, or f1 and f2 if the tape grows."""
        K = len(self.pieces)
        cells: list[tuple[int, Index]] = [(n, x) for n, x in enumerate(self.pieces) if isinstance(x, Cell)]  # type: ignore[misc]
        tables = [
            table("K", (), {}, K),
            *machine_tables(self.machine).values(),
            table("cell", (2, self.symbols, self.states), {tuple(cell): token for token, cell in cells}),
            table("symbol_of", (K,), {(token,): cell[1] for token, cell in cells}),
            table("state_of", (K,), {(token,): cell[2] for token, cell in cells}),
            table("f1" if self.grows else "f", (K, K), {window: out[0] for window, out in self.rules.items()}),
        ]
        if self.grows:
            seconds = {window: out[1] for window, out in self.rules.items() if out[1:]}
            tables.append(table("f2", (K, K), seconds, self.tokens["empty"]))
        return {table.name: table for table in tables}

    def system(self, net: Transformer | None = None) -> System:
        """The table under the restricted manager, or a transformer over `values` under the theorem's manager."""
        if net is not None:
            if len(self.pieces) > limits.LAG_TOKENS:
                raise Malformed(
                    f"its Lag system has {len(self.pieces):,} tokens, past the limit of {limits.LAG_TOKENS:,} for a "
                    "run through the transformer's matrices; run it as a Lag system, or prove the simulation"
                )
            return System(net, lag_manager(len(self.pieces), self.states, self.grows), values=self.values)
        manager = restricted(2, 1 + self.grows, lambda token: token < self.states, empty=self.tokens["empty"])
        return System(self.rules if self.grows else {window: out[0] for window, out in self.rules.items()}, manager)

    def encode(self, cells: str, head: int = 0) -> list[int]:
        """The string for a tape, with the machine in its first state."""
        symbols = {name: n for n, name in enumerate(self.machine.symbols)}
        if strange := set(cells) - symbols.keys():
            raise Malformed(f"{min(strange)!r} is not one of the machine's symbols: compile machine.over(word)")
        inside = (Cell(0, symbols[cell], int(at == head)) for at, cell in enumerate(cells))
        return [self.tokens[piece] for piece in (None, *inside, None)]

    def run(
        self, system: System, cells: str, head: int = 0, max_steps: int = MAX_STEPS, max_calls: int | None = None
    ) -> Ending:
        """Run one pass after another, reading the machine's configuration off the string between them.

        It also ends, as if the steps had run out, after the pass that takes the manager past `max_calls` steps.
        """
        running, steps = system.start(self.encode(cells, head)), 0
        while True:
            row: list[Cell] = [self.pieces[token] for token in running.string[1:-1]]  # type: ignore[misc]
            (at_head,) = (cell for cell in row if cell.state)
            halts = not running.advance(len(row) + 2 - at_head.phase)
            if halts or steps == max_steps or (max_calls is not None and running.steps > max_calls):
                break
            steps += action_in_pass(at_head, self.action) is not None
        state = running.result if halts else at_head.state
        if not isinstance(state, int) or state < 0:
            raise RuntimeError(f"after {steps:,} steps of the machine, the model has no answer to a window")
        name = self.machine.states[state - 1] if state else OFF_THE_TAPE
        return ending(self.machine, halts, name, steps, [cell.symbol for cell in row])  # type: ignore[misc]


def run_lag(
    machine: Machine, word: str | None = None, max_steps: int | None = None, net: Transformer | None = None
) -> Ending:
    """As `run_machine`, by the machine's Lag table, or by a transformer over that table's K, f1 and f2.

    One step of the machine may take two passes over the tape, so by default it is the manager's steps that are limited.
    """
    cells, head = machine.tape(word)
    lag = Lag(machine.over(cells))
    if max_steps is None:
        return lag.run(lag.system(net), cells, head, max_calls=MAX_CALLS)
    return lag.run(lag.system(net), cells, head, max_steps)


def for_machine(general: Statement, machine: Machine) -> Statement:
    """A statement from `simulation`, for this machine and the table that it compiles to."""
    if not isinstance(general, Simulates):
        raise Malformed("expected a statement made by simulation(...)")
    return Specialised(general, tuple(Lag(machine, not general.program.bounded).values.values()))
