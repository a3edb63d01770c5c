import random

import pytest

from constructions.cui_wei_he.lookup import lookup
from tests.common import check, point, settle
from verify import Length, Malformed, Size, Table, Token, Tokens, holds, known
from verify.kernel import codec
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.certificates import Witness, world_at
from verify.kernel.errors import Undecided
from verify.kernel.language.terms import TRUE, ZERO, Var
from verify.kernel.limits import Work
from verify.kernel.machines.processes import HIGH, LOW, Execution, Let, Process, Read, Write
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
