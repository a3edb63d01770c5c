"""Processes, greedy decoding and Turing machines: their runs, their guards and their goals."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest

from constructions.cui_wei_he.lookup import lookup
from tests.common import check, point, settle
from tests.kernel.points import COPIER, LOGIT, NOUGHT, N, failing_goal, replay, tok
from verify import Length, Malformed, Size, Table, Token, Tokens, all_of, block, holds, known, recursive, when
from verify.kernel import codec
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.certificates import Witness, world_at
from verify.kernel.errors import Undecided
from verify.kernel.language.functions import Given, define
from verify.kernel.language.matrices import POSITION
from verify.kernel.language.nodes import walk
from verify.kernel.language.terms import ONE, TRUE, ZERO, Var, term
from verify.kernel.limits import Work
from verify.kernel.machines.decoding import NO_TOKEN, Greedy, leader
from verify.kernel.machines.processes import HIGH, LOW, Execution, Let, Process, Read, Watched, Write, whole
from verify.kernel.machines.simulation import WIDTH, Code, Program, Simulates
from verify.kernel.statements.runs import word_of
from verify.kernel.statements.statement import called_functions
from verify.kernel.statements.worlds import World
from verify.systems import (
    AnyAnswers,
    Watch,
    appending,
    control_tokens,
    decoded,
    memory,
    restricted,
    summarising,
    tool_calling,
    watch,
)

n = Length("n", min=0)
word = Tokens("word", n, below=4)


def random_table(name, indices, chance):
    def nested(depth):
        return [nested(depth - 1) for _ in range(4)] if depth else chance.randrange(4)

    return known(name, nested(indices))


def both_meanings(statement, values):
    """Each activation's value by running, and by the definitions that a proof sees."""
    statement = codec.reread(statement)
    world = world_at(statement, point(statement, **values), Work())
    definitions = {f.symbol: f for group in statement.obligations.definitions for f in group}
    return world, Evaluator({**world.functions, **definitions}, Work())


MANAGERS = [
    (summarising(3, 3, [0]), [3]),
    (summarising(4, 3, [0], pad=2), [4]),
    (summarising(6, 3, [0], budget=3, pad=1), [6]),
    (appending(2, [0], empty=1, pad=2), [2]),
    (restricted(2, 3, [0], empty=1), [2, 2, 2]),
    (control_tokens([2, 3], [0], empty=1, pad=0), [3]),
    (memory(lambda token: token, lambda token: (token > 1) + (token > 2), lambda token: token), [2]),
]


@pytest.mark.parametrize(("manager", "arities"), MANAGERS)
@pytest.mark.parametrize("seed", range(3))
def test_the_definitions_describe_the_run(manager, arities, seed):
    chance = random.Random(seed)
    system = watch(manager, [random_table(f"m{k}", arity, chance) for k, arity in enumerate(arities)], n, word)
    names = [var.name for var in system.execution.process.variables] + ["running", "stops", "result"]
    calls = [getattr(system, name)(t) for t in range(9) for name in names]
    calls += [system.cell(t, address) for t in range(9) for address in range(-4, 16)]
    values = {"n": 3 * seed, "word": [chance.randrange(4) for _ in range(3 * seed)]}
    statement = holds(sum(calls[:: len(calls) // 50]) + sum(getattr(system, name)(0) for name in names) >= 0)
    running, logic = both_meanings(statement, values if seed else {"n": 1, "word": [2]})
    assert [running.value(call) for call in calls] == [logic.value(call) for call in calls]


@pytest.mark.parametrize(("bias", "expected"), [(-1, [1, 0, 1, 1]), (-2, [-1, -1, -1, -1])])
def test_greedy_decoding_has_one_meaning_and_a_tie_is_no_token(bias, expected):
    model = decoded(lookup(bias), 2)
    for evaluator in both_meanings(holds(model(0, 0) >= 0), {"K": 2, "f": [[1, 0], [1, 1]]}):
        assert [evaluator.value(model(a, b)) for a in range(2) for b in range(2)] == expected


def test_a_false_claim_about_a_manager_is_refuted():
    """With two outputs the string can grow."""
    answers = AnyAnswers(Table("answers", [Size("T")], below=4))
    system = watch(restricted(1, 2, [0]), [answers, answers], n, word)
    assert settle(holds(system.length(1) <= n)).verdict == "refuted"


def test_a_manager_or_model_may_not_read_the_input():
    with pytest.raises(Malformed, match="depends on the input"):
        watch(appending(1, [0]), word, n, word)
    with pytest.raises(Malformed, match="depends on the input a"):
        watch(appending(1, [Token("a", below=2)]), known("m", [0]), n, word)


def test_nothing_is_stated_about_a_tool():
    with pytest.raises(Malformed, match="nothing can be proved"):
        watch(tool_calling(1, lambda string, answer: 0), known("m", [0]), n, word)


def test_two_runs_may_not_share_a_name():
    first, second = (watch(appending(1, [halt]), known("m", [0]), n, word) for halt in (0, 1))
    with pytest.raises(Malformed, match="two different things"):
        settle(holds(first.stops(0) == second.result(0) + 1))


def test_a_register_that_grows_too_large_is_refused():
    x = Var("x")
    doubling = Process("manager", (), TRUE, ZERO, (), (*ENDS, Let(x, 2**1000 * x + 1)), ZERO)
    run = Watch(Execution(doubling, ZERO, ZERO))
    with pytest.raises(Undecided, match="bits"):
        check(holds(run.x(100) == 0), Witness(()))


x, y, ENDS = Var("x"), Var("y"), (Let(LOW, LOW), Let(HIGH, HIGH))


@pytest.mark.parametrize(
    ("values", "writes", "registers", "message"),
    [
        ((Let(x, y), Let(y, ZERO)), (), ENDS, "not bound"),
        ((Let(x, x),), (), ENDS, "not bound"),
        ((), (Write(TRUE, Var("p"), ZERO),), ENDS, "not bound"),
        ((Let(LOW, ZERO),), (), ENDS, "bound twice"),
        ((Let(Var("running"), ZERO),), (), ENDS, "bound twice"),
        ((Let(Var("x", "real"), ZERO),), (), ENDS, "must be integers"),
        ((), (), ENDS[:1], "low and high"),
        ((), (), (*ENDS, Read(x, LOW)), "reads a cell"),
    ],
)
def test_ill_formed_processes(values, writes, registers, message):
    with pytest.raises(Malformed, match=message):
        Process("manager", values, TRUE, ZERO, writes, registers, ZERO)


r, seen, free, w = Var("r"), Var("seen"), Var("free"), Var("w")
COUNTER = Process(
    "counter",
    (Read(seen, r),),
    r >= 9,
    seen,
    (Write(r == 1, ZERO, term(7)), Write(TRUE, HIGH, term(8))),
    (Let(LOW, LOW), Let(HIGH, HIGH), Let(r, r + 1)),
    ZERO,
)
RUNNING = Execution(COUNTER, term(2), POSITION + 3)


def first(execution):
    return holds(0 * Watched(execution, "r")(0) == 0)


def test_a_write_needs_its_test_and_a_place_in_the_string():
    cell, later = Watched(RUNNING, "cell"), Watched(replace(RUNNING, start=(Let(r, term(5)),), name="later"), "r")
    statement = holds(all_of(cell(1, 0) == 3, cell(2, 0) == 7, cell(2, 1) == 4, cell(2, 2) == 0, later(1) == 6))
    assert replay(statement) is None and failing_goal(statement) is None


MEANING = {  # a statement, a value of N at which it is true, and one at which it has no meaning
    "a token": (first(replace(RUNNING, token=NOUGHT)), 1, 2),
    "a start": (first(replace(RUNNING, start=(Let(r, NOUGHT),))), 1, 2),
    "a length": (first(replace(RUNNING, length=N)), 0, -1),
    "the first step": (first(replace(RUNNING, process=replace(COUNTER, result=0 / (r + N)))), 1, 0),
    "a step before the first": (holds(0 * Watched(RUNNING, "r")(N) == 0), 0, -1),
    "a window": (holds(0 * Greedy(COPIER, 1, w == 0)(N) == 0), 0, 1),
    "a token of a window": (holds(0 * Greedy(COPIER, 1)(N) == 0), 1, 2),
    "no output": (holds(Greedy(replace(COPIER, unembed=tok.to(block("out", N), 0)), 1)(0) == 0), 1, 0),
}


@pytest.mark.parametrize("name", MEANING)
def test_the_goals_ask_for_a_meaning(name):
    statement, good, bad = MEANING[name]
    assert failing_goal(statement, N=good) is None
    assert failing_goal(statement, N=bad) == "well defined"


@pytest.mark.parametrize("name", ["a length", "a step before the first", "a window"])
def test_the_replay_asks_for_it_too(name):
    statement, _, bad = MEANING[name]
    with pytest.raises(Malformed, match=r"negative|no step|outside its domain"):
        replay(statement, N=bad)


ILL_FORMED = {
    "a process's name": (lambda: replace(COUNTER, name="a b"), "not a name"),
    "a blank that varies": (lambda: replace(COUNTER, blank=r), "not bound"),
    "a process that peeks": (lambda: replace(COUNTER, result=Given("input", "a", (), "int", ())()), "on the input"),
    "an execution's name": (lambda: replace(RUNNING, name="a b"), "not a name"),
    "a free variable in a word": (lambda: replace(RUNNING, token=free), "not bound"),
    "a free variable in a length": (lambda: replace(RUNNING, length=free), "not bound"),
    "a start that moves the string": (lambda: replace(RUNNING, start=(Let(LOW, ONE),)), "bound twice"),
    "a start that sets a value": (lambda: replace(RUNNING, start=(Let(seen, ONE),)), "not one of its registers"),
    "a variable that is not there": (lambda: Watched(RUNNING, "free"), "has no 'free'"),
    "half a token": (lambda: whole(Fraction(1, 2)), "not an integer"),
    "a decoder's name": (lambda: Greedy(COPIER, 1, name="a b"), "not a name"),
    "an empty window": (lambda: Greedy(COPIER, 0), "a window must have"),
    "a free variable in a window": (lambda: Greedy(COPIER, 1, free >= 0), "not bound"),
    "a window that reads an activation": (lambda: Greedy(COPIER, 1, LOGIT(0, 0) >= 0), "may not depend"),
}


@pytest.mark.parametrize("name", ILL_FORMED)
def test_ill_formed(name):
    make, reason = ILL_FORMED[name]
    with pytest.raises(Malformed, match=reason):
        make()


def test_a_register_is_limited():
    with pytest.raises(Undecided, match="limit"):
        whole(2**99_999)


def test_the_words_have_the_whole_step():
    assert COUNTER.in_words()[1:] == [
        "  seen = cell[r]",
        "  it stops unless r < 9; its result is seen; then, all at once:",
        "  cell[0] := 7, if r == 1",
        "  cell[high] := 8",
        "  low := low",
        "  high := high",
        "  r := r + 1",
    ]


@pytest.mark.parametrize(("logits", "token"), [((2, 1, 1), 0), ((1, 1, 2), 2), ((1, 2, 2), -1), ((2, 1, 2), -1)])
def test_only_a_strict_leader_is_decoded(logits, token):
    unembed = block("out", 3).fill(lambda j: sum((j == n) * logit for n, logit in enumerate(logits)))
    statement = holds(Greedy(replace(COPIER, unembed=unembed), 1)(0) == token)
    assert replay(statement) is None and failing_goal(statement) is None
    assert leader([]) == NO_TOKEN


def program(move=2, bounded=False):
    """Writes 1 and moves, and halts in state 1 on reading a 2."""
    follow = recursive("follow", lambda _, q, s: when(s == 2, 0, 1))
    return Program(
        recursive("write", lambda _, q, s: ONE), recursive("move", lambda _, q, s: term(move)), follow, bounded
    )


@pytest.mark.parametrize(
    ("move", "bounded", "tape", "string", "result"),
    [
        (2, False, [0], [1, 0], None),
        (0, False, [0], [0, 1], None),
        (2, False, [0, 0], [1, 0], None),
        (1, False, [0], [1], None),
        (1, True, [0], [1], None),
        (2, True, [0, 0], [1, 0], None),
        (2, True, [0], None, 0),
        (0, True, [0], None, 0),
        (1, True, [2], None, 1),
        (2, False, [2], None, 1),
    ],
)
def test_one_step_of_a_turing_machine(move, bounded, tape, string, result):
    execution = program(move, bounded).on(term(len(tape)), word_of(tape), ZERO)
    now = execution.begin(World(called_functions(walk(execution)), (), Work()))
    assert now.look() == result
    if result is None:
        now.advance()
        assert now.string() == string


state_of = recursive("state_of", lambda _, c: when(c >= 10, 1, 0), domain=lambda c: c <= 12)
symbol_of = recursive("symbol_of", lambda _, c: when(c >= 10, c - 10, c), domain=lambda c: c >= 0)
CODE = Code(term(-1), recursive("coded", lambda _, s, q: s + 10 * q), symbol_of, state_of)
ahead = Var("ahead")


def simulation(left=1, arrives=10, stop=seen == 12, result=1, grow=0, pace=1, head=0, symbols=(0, 2)):
    """By default the manager does just what the machine does: one step right, and then it halts."""
    writes = Write(TRUE, r + 1, term(left)), Write(TRUE, r + 2, ahead + arrives)
    registers = Let(LOW, LOW), Let(HIGH, HIGH + grow), Let(r, r + 1)
    manager = Process("manager", (Read(seen, r + 1), Read(ahead, r + 2)), stop, term(result), writes, registers, ZERO)
    return Simulates(manager, program(), CODE, term(2), word_of(symbols), term(head), term(pace))


def clocks(clock, end):
    return [define(("proof", name), [r], term(body), sort="int") for name, body in (("clock", clock), ("end", end))]


SHOWS, PACE, ENDS_ALIKE = "it shows each configuration", "it keeps pace", "it ends as the machine does"
SIMULATIONS = {  # a statement, the proof's two clocks, the goal that fails, and whether the statement is false
    "faithful": (simulation(), r, r, None, False),
    "slow to end": (simulation(stop=r == 2), r, r + 1, None, False),
    "a wrong symbol": (simulation(left=0), r, r, SHOWS, True),
    "a wrong last cell": (simulation(arrives=9, stop=r == 1), r, r, SHOWS, True),
    "no head": (simulation(arrives=0, stop=r == 1), r, r, SHOWS, True),
    "a longer string": (simulation(grow=1), r, r, SHOWS, True),
    "stopped already": (simulation(stop=TRUE), r, r, SHOWS, True),
    "a wrong first configuration": (simulation(), when(r == 0, 1, r), r, SHOWS, False),
    "too slow": (simulation(pace=0), r, r, PACE, True),
    "a wrong result": (simulation(result=2), r, r, ENDS_ALIKE, True),
    "no end": (simulation(stop=~TRUE), r, r, ENDS_ALIKE, True),
    "a late end": (simulation(stop=r == 3), r, r + 2, ENDS_ALIKE, True),
    "an end after the end": (simulation(stop=r >= 1, result=r - 1), r, r + 1, ENDS_ALIKE, True),
    "a head off the tape": (simulation(head=2), r, r, "well defined", True),
    "a pace with no meaning": (simulation(pace=1 + 0 / (WIDTH - 2)), r, r, "well defined", None),
}


@pytest.mark.parametrize("name", SIMULATIONS)
def test_each_way_of_failing_to_simulate(name):
    statement, clock, end, goal, false = SIMULATIONS[name]
    assert failing_goal(statement, clocks(clock, end)) == goal
    assert false is None or (replay(statement) is not None) == false


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"code": replace(CODE, mark=Given("input", "a", (), "int", ())())}, "on the input"),
        ({"code": replace(CODE, mark=free)}, "not bound"),
        ({"pace": free}, "not bound"),
    ],
)
def test_an_ill_formed_simulation(change, reason):
    with pytest.raises(Malformed, match=reason):
        replace(simulation(), **change)


@pytest.mark.parametrize(
    ("clock", "goal"), [(r, None), (0, PACE), (r + 1, PACE), (2 * r, PACE), (r - (r >= 1), PACE)], ids=range(5)
)
def test_a_machine_that_stands_still_needs_a_clock_that_starts_at_once_and_moves(clock, goal):
    idle = Process("manager", (), ~TRUE, ZERO, (), (Let(LOW, LOW), Let(HIGH, HIGH)), ZERO)
    statement = Simulates(idle, program(move=1), CODE, ONE, ONE, ZERO, ONE)
    assert failing_goal(statement, clocks(clock, r)) == goal and replay(statement) is None


def test_a_machine_that_runs_off_to_the_left():
    writes = Write(TRUE, LOW, term(10)), Write(TRUE, LOW + 1, ONE)
    manager = Process("manager", (), ~TRUE, ZERO, writes, (Let(LOW, LOW - 1), Let(HIGH, HIGH)), ZERO)
    statement = Simulates(manager, program(move=0), CODE, ONE, ZERO, ZERO, ONE)
    assert replay(statement) is None and "one infinite tape" in statement.scope
    assert "one bounded tape" in replace(statement, program=program(bounded=True)).scope
