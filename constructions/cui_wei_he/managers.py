"""Table 2 in one model: the same weights are an automaton, a linear-space machine or a Turing machine, by manager."""

from collections.abc import Iterator
from functools import partial

from verify import Length, Procedure, Tested, Tokens, claim, holds, known
from verify.systems import (
    Automaton,
    Lag,
    Machine,
    System,
    appending,
    automaton,
    control_tokens,
    decoded,
    memory,
    parse_machine,
    run_machine,
    summarising,
    tool_calling,
    watch,
)

from . import PAPER
from .control import K, any_triple, g
from .memory import instructions
from .two_token import BB4

BB2 = "1RB1LB_1LA1RZ"
FIRST, SECOND, SUMMARY, EVEN, ODD = range(22, 27)  # after the 22 tokens of BB(2)'s Lag systems
TOKENS = range(27)


def interpret(machine: Machine, string: list[int], answer: int) -> list[int] | int:
    """A tool that ignores the model. It takes one step on (state, head, *tape), and at the end counts the ones."""
    state, head, *tape = string
    if (rule := machine.rule(machine.states[state], str(tape[head]))) is None:
        return sum(tape)
    tape = [0, *tape[:head], int(rule.write or 0), *tape[head + 1 :], 0]
    return [machine.states.index(rule.state), head + 1 + rule.move, *tape]


def failures() -> Iterator[str]:
    machine = parse_machine(BB2)
    bounded, growing, parts = Lag(machine, grows=False), Lag(machine), instructions(machine)
    empty, direct = growing.tokens["empty"], run_machine(machine)

    def answer(x: int, y: int, z: int) -> int:
        """One map of three tokens. Its first token tells which manager is asking."""
        if x in (FIRST, SECOND):
            return (*growing.rules.get((y, z), (0,)), empty)[x - FIRST]
        if x in (SUMMARY, EVEN, ODD):
            return (EVEN if y == z else ODD) if x == SUMMARY else int(x == ODD)
        return int(parts["f"][x][y]) if x < growing.states and y < 2 else bounded.rules.get((x, y), (0,))[0]

    values = {"K": len(TOKENS), "g": [[[answer(x, y, z) for z in TOKENS] for y in TOKENS] for x in TOKENS]}
    weights = System(any_triple(), appending(3, lambda token: token < bounded.states), values=values)
    under = weights.under

    parity = automaton(under(summarising(3, SUMMARY, [0, 1], pad=0)), {"0": EVEN, "1": ODD}, accepting=[1])
    if parity != Automaton("01", ((0, 1), (1, 0)), frozenset([1])):
        yield f"summarising does not give the automaton for parity, but {parity}"
    if bounded.run(weights, "0000", head=2) != direct or bounded.run(weights, "0").state in machine.states:
        yield "appending does not run BB(2) on four cells, or runs it on one"
    two_tokens = under(control_tokens((FIRST, SECOND), lambda token: token < growing.states, empty=empty))
    if growing.run(two_tokens, "0") != direct:
        yield "the control tokens do not run BB(2) from one cell"
    addressed = memory(*(known(name, parts[name]) for name in ("write_of", "move_of", "follow_of")), window=3)
    if "".join(map(str, (ran := under(addressed).run([0], state=1)).string)) != direct.tape or ran.steps != 7:
        yield f"read/write memory does not run BB(2), but leaves {ran.string}"
    called = under(tool_calling(3, partial(interpret, parse_machine(BB4)))).run([0, 0, 0])
    if (called.steps - 1, called.result) != (107, 13):
        yield f"with a tool, BB(4) ends after {called.steps - 1} steps with {called.result} ones"


def by_sympy() -> str | None:
    """The same matrices over a few tokens, since 27 give 19,683 hidden units: under a manager, they are their table."""
    from verify.testing import sympy_disagrees

    n, t = Length("n", min=3), Length("t", min=0, max=3)
    manager, word = appending(3, []), Tokens("word", n, below=K)
    ours, table = watch(manager, decoded(any_triple(), 3), n, word), watch(manager, g, n, word, name="table")
    return sympy_disagrees(holds(ours.answer(t) == table.answer(t)))


@claim(
    "managers/same-model",
    title="one model has the power of each manager in turn",
    source=f"{PAPER}, section 5.1, Table 2 and section 3.2",
    expected="tested",
    opinions={"sympy": by_sympy},
)
def same_model() -> Procedure:
    """One transformer, that of control/any-triple-two-layers with one table, is a two-state automaton when it
    summarises, runs a machine on a bounded tape when it appends, and on an infinite one with control tokens or memory.
    With a tool that interprets machines it runs any, whatever it answers."""
    scope = "one transformer over 27 tokens, in exact arithmetic, under five managers: parity, BB(2) and BB(4)"
    return Tested(scope, lambda: next(failures(), None))
