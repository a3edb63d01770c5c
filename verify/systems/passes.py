"""The first half of the simulation theorem's proof: what the table gives on each window of a pass.

A pass is named by the machine's step s and its phase d. The first pass at s has the phase `phase(s)`; if the machine's
move goes the other way, a second follows. The window of its j-th call ends on the tape's cell `left(s) + j`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..kernel.language.terms import (
    Formula,
    Function,
    Symbol,
    Term,
    Value,
    Var,
    all_of,
    implies,
    integers,
    term,
    when,
    within,
)
from ..kernel.machines.processes import function_of
from .stating import States, Symbols, follow, move, write
from .theorem import EMPTY, MARK

if TYPE_CHECKING:
    from ..search.prover.prover import Prover


def of_machine(names: str) -> list[Symbol]:
    return [function_of("machine", name) for name in names.split()]


def auxiliary(names: str, arguments: int) -> list[Symbol]:
    return [Symbol(("proof", name), integers(arguments), "int") for name in names.split()]


s, d, j, x = map(Var, "sdjx")
left, right, head, state, tape, symbol = of_machine("low high head state cell symbol")
there, next_state, alive, halts, verdict = of_machine("there follow running stops result")
way, phase, clock, final, end = auxiliary("way phase clock final end", 1)
moves, begin, last, held, adds_left, adds_right = auxiliary("moves begin last held adds_left adds_right", 2)
row, fresh = auxiliary("row fresh", 3)
LIVE = (s >= 0) & (alive(s) == 1)
ON_TAPE = (left(s) <= x) & (x < right(s))


def width(s: Term) -> Term:
    return right(s) - left(s)


def lemma(prover: Prover, name: str, claim: Formula | None = None, show: Iterable[Function] = (), **hints: Any) -> None:
    """Only the functions in `show` bring in their facts, which keeps each proof short."""
    hidden = prover.theory.functions.keys() - {function.symbol for function in show}
    prover.prove(name, claim, hide=hidden, **hints)


class Passes:
    def __init__(self, prover: Prover, tables: list[Function]) -> None:
        self.prover, self.tables, self.grows = prover, tables, len(tables) == 2
        self.K, self.cell = prover.function("K")(), prover.function("cell")
        self.adding = [adds_left, adds_right] * self.grows

    def adds(self, d: Value) -> tuple[Term, Term]:
        """Whether the pass adds a cell at the left end, and at the right."""
        return (adds_left(s, d), adds_right(s, d)) if self.grows else (term(0), term(0))

    def define(self) -> None:
        define = self.prover.define
        define("way", [s], there(s) > head(s))
        define("phase", [s], when(s <= 0, 0, 1 - way(s - 1)))
        define("moves", [s, d], (next_state(s) != 0) & (d == way(s)))
        calls = when(way(s - 1) == phase(s - 1), width(s - 1) + 2 - way(s - 1), 2 * width(s - 1) + 3)
        define("clock", [s], when(s <= 0, 0, clock(s - 1) + calls))
        define("begin", [s, d], clock(s) + when(d == phase(s), 0, width(s) + 1 + d))
        # The call at which the system stops, or else one past the last of the pass.
        whole = width(s) + 2 - d
        if not self.grows:
            whole = when((moves(s, d) == 1) & (halts(s) == 1), when(d == 1, width(s), 0), whole)
        define("last", [s, d], when(next_state(s) == 0, head(s) - left(s), whole))
        define("final", [s], when(next_state(s) == 0, phase(s), way(s)))
        define("end", [s], begin(s, final(s)) + last(s, final(s)))
        # The token for the cell x before the pass, and after it.
        define("held", [s, x], when(x == head(s), state(s), 0))
        define("row", [s, d, x], when(ON_TAPE, self.cell(d, tape(s, x), held(s, x)), MARK))
        define("fresh", [s, d, x], row(s + moves(s, d), 1 - d, x))
        if self.grows:
            define("adds_left", [s, d], (moves(s, d) == 1) & (there(s) < left(s)))
            define("adds_right", [s, d], (moves(s, d) == 1) & (there(s) >= right(s)))

    def prove_rows(self) -> None:
        prover, cell = self.prover, self.cell

        def is_token(value: Term) -> Formula:
            return implies(s >= 0, within([d], [2]), all_of(value >= MARK, value != EMPTY, value < self.K))

        use = ["ranges", ("domain of cell", {"i": d, "i2": tape(s, x), "i3": held(s, x)}), "assumption 7"]
        lemma(prover, "old tokens", is_token(row(s, d, x)), [row, held], use=use)
        use = [("old tokens", {"s": s + moves(s, d), "d": 1 - d})]
        lemma(prover, "fresh tokens", is_token(fresh(s, d, x)), [fresh, moves], use=use)
        lemma(prover, "an idle pass", implies(moves(s, d) != 1, fresh(s, d, x) == row(s, 1 - d, x)), [fresh, moves])
        written = when(x == head(s), write(state(s), symbol(s)), tape(s, x))
        beyond = when(x == there(s), cell(1 - d, 0, next_state(s)), MARK) if self.grows else MARK
        changed = when(ON_TAPE, cell(1 - d, written, when(x == there(s), next_state(s), 0)), beyond)
        lemma(
            prover,
            "a moving pass",
            implies(LIVE, moves(s, d) == 1, fresh(s, d, x) == changed),
            [fresh, row, held],
            use=["a step", "the head"],
            unfold=[*(f(s + 1) for f in (left, right, head, state)), tape(s + 1, x), tape(s, x), left(s), right(s)],
        )
        lemma(prover, "old ends", implies(~ON_TAPE, row(s, d, x) == MARK), [row])
        at_left, at_right = self.adds(d)
        outside = (x < left(s) - at_left) | (x >= right(s) + at_right)
        use = ["an idle pass", "a moving pass", "a step", "the head"]
        lemma(prover, "fresh ends", implies(LIVE, outside, fresh(s, d, x) == MARK), [*self.adding, row], use=use)
        bounded = within([at_left, at_right, last(s, d)], [2 - d, 1 + d, width(s) + 3 - d])
        show = [*self.adding, last, moves, way]
        lemma(prover, "the length of a pass", implies(LIVE, within([d], [2]), bounded), show, use=["the head"])

    def outputs(self, d: Value) -> Formula:
        """The j-th call gives the fresh tokens that are due, or at the end the machine's result."""
        y = left(s) + j
        first, *second = (table(row(s, d, y - 1), row(s, d, y)) for table in self.tables)
        goes, stops = first == fresh(s, d, y - 1 + d), first == verdict(s)
        if second:
            at_left, at_right = (adds_left(s, d) == 1) & (j == 0), (adds_right(s, d) == 1) & (j == width(s))
            goes = first == when(at_left, MARK, fresh(s, d, y - 1 + d))
            goes &= second[0] == when(at_left, fresh(s, d, y - 1), when(at_right, MARK, EMPTY))
        return implies(j == last(s, d), stops) & implies(j < last(s, d), goes)

    def prove_outputs(self) -> None:
        """One case for each phase and each of the Lag rules, which are the first five assumptions."""
        y, inner, cases = left(s) + j, (j > 0) & (j < width(s)), []
        show = [row, held, last, moves, way, halts, verdict, *self.adding]
        for side in (0, 1):
            first = {"d": side, "a": tape(s, y - 1), "q": held(s, y - 1), "b": tape(s, y)}
            second = {"d": side, "a": tape(s, y), "q": held(s, y), "b": tape(s, y - 1)}
            windows = (
                ("head first", inner & (head(s) == y - 1), first),
                ("head second", inner & (head(s) != y - 1), second),
                ("left end", j == 0, second),
                ("right end", j == width(s), first),
                ("seam", j == width(s) + 1, first),
            )
            for rule, (name, where, cells) in enumerate(windows[: 5 - side], 1):
                cases.append(f"phase {side}, {name}")
                use = [(f"assumption {rule}", cells), "a step", "the head"]
                use += [("ranges", {"x": at}) for at in (y - 1, y)]
                use += [(fact, {"d": side, "x": y - 1 + side}) for fact in ("an idle pass", "a moving pass")]
                lemma(self.prover, cases[-1], implies(LIVE, where, self.outputs(side)), show, use=use)
        lemma(self.prover, "outputs", implies(LIVE, within([d, j], [2, width(s) + 2 - d]), self.outputs(d)), use=cases)


def prove_machine(prover: Prover) -> None:
    """What holds of any run of the theorem's machine."""
    before, now = {"i": state(s - 1), "i2": symbol(s - 1)}, {"i": state(s), "i2": symbol(s)}
    lemma(
        prover,
        "ranges",
        implies(s >= 0, within([state(s), tape(s, x)], [States, Symbols])),
        [symbol, next_state, *map(prover.function, ("tape", "Symbols", "States"))],
        use=[("domain of write", before), ("domain of follow", before)],
        unfold=[state(s), tape(s, x)],
        measure=s,
        induct=[{"s": s - 1}, {"s": s - 1, "x": head(s - 1)}],
    )
    step = all_of(
        symbol(s) == tape(s, head(s)),
        within([state(s), symbol(s), next_state(s), move(state(s), symbol(s))], [States, Symbols, States, 3]),
        next_state(s) == follow(state(s), symbol(s)),
        there(s) == head(s) + move(state(s), symbol(s)) - 1,
    )
    use = [("ranges", {"x": head(s)}), ("domain of move", now), ("domain of follow", now)]
    lemma(prover, "a step", implies(s >= 0, step), [symbol, next_state, there], use=use)
    lemma(
        prover,
        "the head",
        implies(LIVE, all_of(left(s) <= head(s), head(s) < right(s), state(s) >= 1)),
        [halts],
        use=[("a step", {"s": s - 1}), "domain of start"],
        unfold=[left(s), right(s), head(s), state(s), alive(s)],
        measure=s,
        induct=[{"s": s - 1}],
    )
