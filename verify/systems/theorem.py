"""The simulation theorem: the rules that a Lag table must meet, and the statement that follows from them.

The string is `# c1 .. cm #`. A cell has a phase, a symbol, and a state or 0. The window sweeps over the string once in
each pass, and gives every cell the other phase. A pass of phase 0 makes a move to the left or a stay, and one of phase
1 a move right. Tokens below `States` halt: q says that the machine halts in state q, and 0 that it left the tape.
"""

from ..authoring.writing import Table, forall, given, unknown
from ..kernel.language.functions import Forall, Unknown, define
from ..kernel.language.matrices import POSITION
from ..kernel.language.terms import Formula, Function, Term, Value, Var, all_of, implies, term, when, within
from ..kernel.machines.simulation import WIDTH, Code, Program, Simulates
from ..kernel.networks.transformers import Transformer
from .managers import Manager, appending, control_tokens
from .stating import States, Symbols, decoded, follow, move, n, start, tape, write

MARK, EMPTY = States, States + 1


def halts(q: Term, a: Term) -> Formula:
    return (q != 0) & (follow(q, a) == 0)


def acts(d: Term, q: Term, a: Term) -> Formula:
    """The cell has the head, and this pass makes its move."""
    return all_of(q != 0, follow(q, a) != 0, d == (move(q, a) == 2))


def handed(d: Term, q: Term, a: Term) -> Term:
    """The state that the cell passes to its neighbour, or 0."""
    return when(acts(d, q, a) & (move(q, a) != 1), follow(q, a), 0)


def cell_table(K: Term) -> Unknown:
    return unknown("parameter", "cell", (2, Symbols, States), "int", States + 2, None, None, K)


def lag_rules(cell: Function, first: Function, second: Function | None) -> tuple[Forall, ...]:
    """What the table must give on each window that can occur. With a second output, the tape grows."""

    def rule(window: tuple[Value, Value], one: Value, two: Value = EMPTY) -> Formula:
        return (first(*window) == one) & (second(*window) == two) if second is not None else first(*window) == one

    def after(d: Term, a: Term, q: Term) -> Term:
        rewritten = cell(1 - d, write(q, a), when(move(q, a) == 1, follow(q, a), 0))
        return when(acts(d, q, a), rewritten, cell(1 - d, a, q))

    def head_first(d: Term, a: Term, q: Term, b: Term) -> Formula:
        output = when(d == 0, after(d, a, q), cell(0, b, handed(d, q, a)))
        return implies(~halts(q, a), rule((cell(d, a, q), cell(d, b, 0)), output))

    def head_second(d: Term, a: Term, q: Term, b: Term) -> Formula:
        output = when(d == 0, cell(1, b, handed(d, q, a)), after(d, a, q))
        return rule((cell(d, b, 0), cell(d, a, q)), when(halts(q, a), q, output))

    def left_end(d: Term, a: Term, q: Term) -> Formula:
        leaves = (d == 0) & (handed(d, q, a) != 0)
        output = when(d == 1, after(d, a, q), MARK if second is not None else when(leaves, 0, MARK))
        new = when(leaves, cell(1, 0, follow(q, a)), EMPTY)
        return rule((MARK, cell(d, a, q)), when(halts(q, a), q, output), new)

    def right_end(d: Term, a: Term, q: Term) -> Formula:
        leaves = (d == 1) & (handed(d, q, a) != 0)
        beyond = cell(0, 0, follow(q, a)) if second is not None else term(0)
        output = when(d == 0, after(d, a, q), when(leaves, beyond, MARK))
        return implies(~halts(q, a), rule((cell(d, a, q), MARK), output, when(leaves, MARK, EMPTY)))

    cells = 2, Symbols, States
    pairs = (forall((*cells, Symbols), test) for test in (head_first, head_second))
    return *pairs, forall(cells, left_end), forall(cells, right_end), given(rule((MARK, MARK), MARK))


def lag_manager(K: Value, states: Value, grows: bool) -> Manager:
    """The appending manager, or for a tape that grows the one with the control tokens K and K + 1."""

    def halting(token: Term) -> Formula:
        return token < states

    return control_tokens((K, term(K) + 1), halting, empty=term(states) + 1) if grows else appending(2, halting)


def simulation(net: Transformer, first: Unknown, second: Unknown | None = None) -> Simulates:
    """For any machine, and any table that meets the Lag rules for it, the transformer simulates the machine.

    With one table, the net must decode `first(a, b)` after (a, b); the manager is the appending one, and the tape is
    bounded. With two, it must decode them after (K, a, b) and (K + 1, a, b), and the tape is infinite.
    """
    K, grows = first.shape[0], second is not None
    cell, symbol_of, state_of = (
        cell_table(K),
        Table("symbol_of", [K], below=Symbols),
        Table("state_of", [K], below=States),
    )
    manager = lag_manager(K, States, grows).process(
        decoded(net, 3, lambda c, a, b: (c >= K) & (a < K) & (b < K)) if grows else decoded(net, 2)
    )

    def reads_back(d: Term, a: Term, q: Term) -> Formula:
        return (symbol_of(cell(d, a, q)) == a) & (state_of(cell(d, a, q)) == q)

    where = *lag_rules(cell, first, second), forall(cell.shape, reads_back), given(States + 2 <= K)
    a, q = Var("a"), Var("q")
    opening = define(("statement", "opening"), (a, q), cell(0, a, q), within((a, q), (Symbols, States)), "int")
    code, program = Code(MARK, opening, symbol_of, state_of), Program(write, move, follow, not grows)
    return Simulates(manager, program, code, n, tape(POSITION), start, 2 * WIDTH + 3, where)
