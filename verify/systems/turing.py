"""A Turing machine's tables for the kernel, and its direct run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..formats.machines import Machine
from ..kernel.errors import Undecided
from ..kernel.language.functions import Given, Index
from ..support import limits

MAX_STEPS = 10_000_000


def table(name: str, shape: Index, cells: Mapping[Index, int], default: int = 0) -> Given:
    return Given("parameter", name, shape, "int", tuple(cell for cell in cells.items() if cell[1] != default), default)


def machine_tables(machine: Machine) -> dict[str, Given]:
    """The values of States, Symbols, write, move and follow that make `AnyMachine` this one."""
    rules, shape = machine.numbered, (len(machine.states) + 1, len(machine.symbols))
    tables = [table("States", (), {}, shape[0]), table("Symbols", (), {}, shape[1])]
    for part, name in enumerate(("write", "move", "follow")):
        tables.append(table(name, shape, {at: rule[part] + (name == "move") for at, rule in rules.items()}))
    return {table.name: table for table in tables}


@dataclass(frozen=True)
class Ending:
    """Where a run got to. `halts` is None if the steps ran out, and `tape` has no blank at either end."""

    halts: bool | None
    state: str
    steps: int
    nonblank: int
    tape: str


def ending(machine: Machine, halts: bool, state: str, steps: int, cells: Sequence[int]) -> Ending:
    tape = "".join(map(machine.symbols.__getitem__, cells)).strip(machine.blank)
    return Ending(halts or None, state, steps, len(tape) - tape.count(machine.blank), tape)


def run_machine(machine: Machine, word: str | None = None, max_steps: int = MAX_STEPS) -> Ending:
    """On a tape that is infinite both ways. By default the word is the one that the machine's file offers."""
    cells, head = machine.tape(word)
    machine = machine.over(cells)
    # A state is its row of rules, which saves a look-up in each step.
    rows: list[list[Any]] = [[None] * len(machine.symbols) for _ in machine.states]
    for (state, symbol), (written, move, target) in machine.numbered.items():
        rows[state - 1][symbol] = written, move, rows[target - 1]
    symbols = {name: n for n, name in enumerate(machine.symbols)}
    tape, row, steps = [symbols[cell] for cell in cells], rows[0], 0
    while steps < max_steps and row[tape[head]]:
        # No end of the tape can be reached in `room` steps, so they need no test for it.
        if (room := min(head, len(tape) - 1 - head)) <= len(tape) // 16:
            if len(tape) > limits.TAPE_CELLS:
                raise Undecided(f"after {steps:,} steps the tape is past the limit of {limits.TAPE_CELLS:,} cells")
            margin = [0] * (8 + len(tape) // 4)
            tape, head = ([*margin, *tape], head + len(margin)) if room == head else ([*tape, *margin], head)
            continue
        stretch = min(room, max_steps - steps)
        for made in range(stretch):
            if (rule := row[tape[head]]) is None:
                stretch = made
                break
            tape[head], move, row = rule
            head += move
        steps += stretch
    name = next(name for name, other in zip(machine.states, rows, strict=True) if other is row)
    return ending(machine, row[tape[head]] is None, name, steps, tape)
