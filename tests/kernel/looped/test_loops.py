"""Looped nets: the logic's definitions agree with the concrete run, and each guard and goal has its case."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest

from tests.common import check, point, settle
from tests.kernel.points import LOGIT, NOUGHT, N, failing_goal, i, replay
from tests.looped.dense import dense_states, random_document
from verify import Input, Length, Malformed, Matrix, Size, Token, all_of, block, blocks, eq, holds, known, sqrt
from verify.kernel import codec
from verify.kernel.arithmetic.reals import rational
from verify.kernel.certificates import Witness
from verify.kernel.errors import Rejected, Undecided
from verify.kernel.language.matrices import POSITION
from verify.kernel.language.terms import ONE, TRUE, ZERO, Var, term
from verify.kernel.limits import Work
from verify.kernel.looped.loops import Loop, LoopedNet
from verify.kernel.looped.statements import COLUMN, ROW, Held, Parameters, Prints, Tally
from verify.kernel.proof.theory import Theory
from verify.looped import concrete, count, invariant, loop, looped_net, misfits, nonzeros, prints, state, state_is

CHANNELS = halt, emit, bit = blocks("halt emit bit")


def symbolic(document):
    layers = document["layers"]
    spaces = [block(f"x{number}", layer["inputs"]) for number, layer in enumerate(layers)]
    matrices = []
    for number, layer in enumerate(layers):
        source, target = spaces[number], spaces[(number + 1) % len(layers)]
        matrix = source.to(target, 0)
        for j, k, value in layer["weights"]:
            matrix += Fraction(value) * source.to(target, lambda *ends, k=k, j=j: eq(ends, (k, j)))
        for j, value in layer["bias"]:
            matrix += Fraction(value) * target.fill(lambda at, j=j: at == j)
        matrices.append(matrix)
    return looped_net(spaces[:1], *matrices, clip=document["clip"] and Fraction(document["clip"]))


def by_definitions(value):
    """The value of a term by the definitions that proofs are about, with no concrete net."""
    statement = codec.reread(holds(value == 0))
    return lambda term: rational(Theory(statement.obligations, Work()).evaluator.value(term))


def test_the_definitions_agree_with_dense_lists():
    draw = random.Random(3)
    for document in (random_document(draw) for _ in range(25)):
        net = symbolic(document)
        x, last = state(loop(net), net.state[0]), list(dense_states(document, 3))[-1]
        values = [Fraction(entry[-1]) for layer in document["layers"] for entry in layer["weights"] + layer["bias"]]
        mix = sum(x(3, j) * 1000**j for j in range(len(last)))
        terms = [mix, nonzeros(net), misfits(net)]
        wanted = [sum(v * 1000**j for j, v in enumerate(last)), len(values), sum(abs(v) != 1 for v in values)]
        assert list(map(by_definitions(sum(terms)), terms)) == wanted
        assert concrete(net).nonzeros == len(values)
        with pytest.raises(Rejected, match="finds nothing wrong"):
            check(holds(eq(tuple(terms), tuple(wanted))), Witness(()))


# It emits 0, 1 and halts at iteration 3.
two_bits = looped_net(CHANNELS, emit.fill(1) + emit.to(bit, 1) + bit.to(halt, 1))


@pytest.mark.parametrize(
    ("rows", "columns", "wanted", "steps", "verdict"),
    [
        (1, 2, lambda i, j: j == 1, 3, "proved"),
        (2, 1, lambda i, j: i == 1, 3, "proved"),
        (1, 2, lambda i, j: j == 0, 3, "refuted"),
        (1, 2, lambda i, j: j == 1, 4, "refuted"),
        (1, 1, lambda i, j: j == 1, 2, "refuted"),
        (1, 1, lambda i, j: j == 1, 3, "refuted"),
        (1, 3, lambda i, j: j >= 1, 3, "refuted"),
        (0, 0, lambda i, j: j == 1, 0, "refuted"),
    ],
)
def test_the_goals_and_the_replay_of_prints_agree(rows, columns, wanted, steps, verdict):
    statement = codec.reread(prints(loop(two_bits), rows, columns, wanted, steps=steps))
    theory, cases = (
        Theory(statement.obligations, Work()),
        [(t, i, j) for t in range(5) for i in range(3) for j in range(3)],
    )
    points = [dict(zip(("t int", "i int", "j int"), case, strict=True)) for case in cases]
    goals_hold = all(theory.evaluator.holds(goal, values) for goal in theory.goals.values() for values in points)
    assert goals_hold == (verdict == "proved")
    if goals_hold:
        with pytest.raises(Rejected, match="finds nothing wrong"):
            check(statement, Witness(()))
    else:
        assert check(statement, Witness(())).verdict == "refuted"


def test_an_invariant_of_a_deep_dyadic_net():
    n, t = Size("n"), Length("time", min=0)
    x, y, z = blocks("x y z", n)
    half = Fraction(1, 2)
    net = looped_net([*CHANNELS, x], x.to(y, eq) + y.fill(half), 2 * y.to(z, eq), half * z.to(x, eq))
    statement = holds(state_is(loop(net), t, x.fill(t / 2)) & (misfits(net, delta=half, bound=2) == 0))

    def hints(p):
        invariant(p, loop(net), lambda t: x.fill(t / 2))
        count(p)

    assert settle(statement, hints).verdict == "proved"


def test_weights_that_cancel_are_not_counted():
    x = block("x", Size("n"))
    net = looped_net([*CHANNELS, x], x.to(x, 1) - x.to(x, lambda i, j: i != j))
    assert settle(holds(nonzeros(net) == x.shape[0]), count).verdict == "proved"


def test_a_start_may_be_an_input():
    a = Input("a")
    statement = holds(state(loop(two_bits, bit.fill(a)), halt)(1) <= 5)
    assert check(statement, Witness(point(statement, a=6))).verdict == "refuted"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: looped_net(CHANNELS), "at least one layer"),
        (lambda: looped_net([halt, halt, bit], Matrix()), "each block once"),
        (lambda: looped_net(CHANNELS, block("x").fill(1)), "not in the state"),
        (lambda: looped_net(CHANNELS, block("x").fill(1), bit.to(halt, 1)), "layer 2 reads the block bit"),
        (lambda: looped_net(CHANNELS, bit.fill(Input("a"))), "depends on the input a"),
        (lambda: looped_net(CHANNELS, Matrix(), clip=Input("a")), "the clip depends on the input a"),
        (lambda: looped_net(CHANNELS, bit.fill(nonzeros(two_bits))), "depends on an activation"),
        (lambda: loop(two_bits, bit.fill(nonzeros(two_bits))), "may not depend on an activation"),
        (lambda: state(loop(two_bits), block("x")), "no block x"),
        (lambda: prints(loop(looped_net([block("x", 3)], Matrix())), 1, 1, eq, steps=1), "three blocks"),
        (lambda: settle(holds(nonzeros(two_bits) == misfits([bit.fill(2)]))), "named net"),
        (lambda: concrete(looped_net([block("x", 10**9)], Matrix())), "limit of 10,000,000"),
        (lambda: concrete(looped_net([block("x", Size("n"))], Matrix())), "depends on n"),
        (lambda: concrete(looped_net([block("x", Size("n", min=3))], Matrix()), n=2), "the range of n"),
        (lambda: concrete(two_bits, n=2), "does not depend on n"),
    ],
)
def test_what_is_refused(build, message):
    with pytest.raises(Malformed, match=message):
        build()


@pytest.mark.parametrize(
    "value",
    [
        state(loop(two_bits), halt)(-1),
        state(loop(looped_net(CHANNELS, Matrix(), clip=-1)), halt)(1),
        state(loop(looped_net([halt], Matrix())), halt)(1),
        nonzeros([bit.fill(known("table", [1])(1))]),
    ],
)
def test_what_has_no_meaning_is_neither_proved_nor_refuted(value):
    theory = Theory(codec.reread(holds(value == value)).obligations, Work())
    assert not theory.evaluator.holds(theory.goals["well defined"])
    with pytest.raises(Malformed):
        check(holds(value != value), Witness(()))


def test_an_irrational_weight_is_not_run():
    with pytest.raises(Undecided, match="rational numbers"):
        concrete(looped_net(CHANNELS, bit.fill(sqrt(2))))


@pytest.mark.parametrize(
    "statement",
    [
        holds(state(loop(looped_net(CHANNELS, 2 * bit.to(bit, 1) + bit.fill(1))), bit)(10**6) == 0),
        prints(loop(two_bits), 4000, 4000, eq, steps=3),
    ],
    ids=["long states", "a long string"],
)
def test_a_replay_that_would_fill_the_memory_is_stopped(statement):
    with pytest.raises(Undecided, match="more than the limit"):
        check(statement, Witness(()))


tick = block("tick")
pair = block("pair", 2)
STATE = [halt, emit, bit, tick]
TICK = tick.to(tick, 1) + tick.fill(1)


def printer(last=3, emits=1, slope=1, offset=0):
    """At iteration t the channels hold t - last + 1, `emits`, and slope (t - 1) + offset."""
    channels = tick.to(halt, 1) + halt.fill(2 - last) + emit.fill(emits) + tick.to(bit, slope) + bit.fill(offset)
    return Loop(LoopedNet(STATE, [TICK + channels]), Matrix())


def printing(loop, rows=1, columns=2, wanted=COLUMN == 1, steps=3):
    return Prints(loop, term(rows), term(columns), wanted, term(steps))


LOOP = printer()
TRUTH = {  # whether the statement is true
    "as it is": (printing(LOOP), True),
    "in a column": (printing(LOOP, 2, 1, ROW == 1), True),
    "at once": (printing(printer(last=1), 0, 0, steps=1), True),
    "in silence": (printing(printer(emits=0), 0, 0), True),
    "faintly": (printing(printer(emits=Fraction(1, 2), slope=Fraction(1, 2))), True),
    "halting faintly": (printing(printer(last=Fraction(7, 2))), True),
    "a halt that is late": (printing(printer(last=4)), False),
    "a halt that is early": (printing(printer(last=2)), False),
    "a halt that is faint and early": (printing(printer(last=Fraction(5, 2))), False),
    "a halt at once, and again": (printing(printer(last=1), 1, 1, ~TRUE, steps=2), False),
    "a halt at the start": (printing(replace(printer(emits=0), start=halt.fill(1)), 0, 0, steps=0), False),
    "too few bits": (printing(LOOP, columns=3), False),
    "too many bits": (printing(LOOP, columns=1), False),
    "no bit at all": (printing(printer(emits=0)), False),
    "the first bit wrong": (printing(LOOP, wanted=TRUE), False),
    "the last bit wrong": (printing(LOOP, wanted=~TRUE), False),
    "a faint bit wrong": (printing(printer(emits=Fraction(1, 2), slope=Fraction(1, 2)), wanted=~TRUE), False),
    "the second row wrong": (printing(LOOP, 2, 1, ~TRUE), False),
}


@pytest.mark.parametrize("name", TRUTH)
def test_the_goals_and_the_replay_agree(name):
    statement, true = TRUTH[name]
    assert (replay(statement) is None, failing_goal(statement) is None) == (true, true)


def clipped(clip):
    return holds(0 * Held(Loop(replace(LOOP.net, clip=clip), Matrix()), tick)(0) == 0)


PAIR = Loop(LoopedNet([halt, pair], [pair.fill(1)]), Matrix())
MEANING = {  # a statement, a value of N at which it is true, and one at which it has no meaning
    "a clip": (clipped(1 + NOUGHT), 1, 2),
    "a clip of zero": (clipped(N), 1, 0),
    "too few channels": (
        holds(Held(Loop(LoopedNet([halt, block("b", N)], [halt.fill(0)]), Matrix()), halt)(0) == 0),
        2,
        1,
    ),
    "a time": (holds(0 * Held(LOOP, tick)(N) == 0), 0, -1),
    "an index": (holds(0 * Held(PAIR, pair)(0, N) == 0), 1, 2),
    "the rows": (printing(LOOP, rows=1 + NOUGHT), 1, 2),
    "negative rows": (printing(printer(emits=0), N, 0), 0, -1),
    "a bit": (printing(LOOP, wanted=COLUMN + NOUGHT == 1), 1, 2),
}


@pytest.mark.parametrize("name", MEANING)
def test_a_loop_must_have_a_meaning(name):
    statement, good, bad = MEANING[name]
    assert failing_goal(statement, N=good) is None and replay(statement, N=good) is None
    assert failing_goal(statement, N=bad) == "well defined"
    with pytest.raises(Malformed):
        replay(statement, N=bad)


PEEK = Token("a", below=2)
ILL_FORMED = {
    "no layer": (lambda: LoopedNet(STATE, []), "at least one layer"),
    "a block twice": (lambda: LoopedNet([*STATE, bit], [TICK]), "each block once"),
    "a layer that peeks": (lambda: LoopedNet(STATE, [TICK * PEEK]), "layer 1 depends on the input"),
    "a clip that peeks": (lambda: LoopedNet(STATE, [TICK], PEEK), "depends on the input"),
    "a read outside the state": (lambda: LoopedNet(STATE, [pair.to(bit, 1)]), "reads the block"),
    "a write outside the state": (lambda: LoopedNet(STATE, [bit.to(pair, 1)]), "not in the state"),
    "a loop's name": (lambda: replace(LOOP, name="a b"), "not a name"),
    "a matrix as a start": (lambda: replace(LOOP, start=TICK), "reads the block"),
    "a start outside the state": (lambda: replace(LOOP, start=pair.fill(1)), "not in the state"),
    "a position in a start": (lambda: replace(LOOP, start=bit.fill(POSITION)), "not bound"),
    "an activation in a start": (lambda: replace(LOOP, start=bit.fill(LOGIT(0, 0))), "depend on an activation"),
    "a block that is not held": (lambda: Held(LOOP, pair), "has no block"),
    "the parameters' name": (lambda: Parameters("a b", ()), "not a name"),
    "parameters that peek": (lambda: Parameters("net", (TICK * PEEK,)), "depends on the input"),
    "a free variable in a bit": (lambda: printing(LOOP, wanted=Var("free") == 0), "not bound"),
    "a free variable in the steps": (lambda: printing(LOOP, steps=i), "not bound"),
    "channels that are not single": (lambda: Prints(PAIR, ZERO, ZERO, TRUE, ONE), "three blocks"),
}


@pytest.mark.parametrize("name", ILL_FORMED)
def test_ill_formed(name):
    make, reason = ILL_FORMED[name]
    with pytest.raises(Malformed, match=reason):
        make()


@pytest.mark.parametrize("clip", [None, 2])
def test_the_definitions_give_the_states(clip):
    def limited(value):
        return value if clip is None else max(-clip, min(clip, value))

    layers = [
        tick.to(pair, lambda j: 1 - 2 * j),
        pair.to(tick, lambda i: 3 * i - 2) + tick.fill(1),
    ]
    for start, time in product((-3, 1, 3), range(3)):
        loop = Loop(LoopedNet(STATE, layers, clip and term(clip)), tick.fill(start) + bit.fill(5))
        x = start
        for _ in range(time):
            x = limited(1 - 2 * limited(max(x, 0)) + limited(max(-x, 0)))
        statement = holds(all_of(Held(loop, tick)(time) == x, Held(loop, bit)(time) == (0 if time else 5)))
        assert replay(statement) is None and failing_goal(statement) is None


def test_a_tally_leaves_out_zero_and_what_it_is_told_to():
    weights = Parameters("net", (pair.to(pair, lambda i, j: i + j) + bit.fill(3), TICK))
    statement = holds((Tally(weights)() == 6) & (Tally(weights, (1,))() == 2))
    assert replay(statement) is None and failing_goal(statement) is None


def test_the_rows_are_counted_in_integers():
    with pytest.raises(Malformed, match="needs an integer"):
        Theory(codec.reread(printing(LOOP, rows=N / 2)).obligations, Work())


def test_the_words_have_every_layer_the_clip_and_the_start():
    loop = Loop(LoopedNet(STATE, [bit.to(tick, 2), tick.to(bit, 3)], term(9)), bit.fill(5))
    assert [line.strip() for line in loop.in_words()[1:]] == [
        "state: halt, emit, bit, tick; exact activations, clipped at 9",
        *("layer 1, then ReLU", "bit -> tick: 2", "layer 2", "tick -> bit: 3"),
        *("start: zero in every block, except", "bit: 5"),
    ]
    assert LOOP.net.arithmetic() == "exact, unbounded activations" and LOOP.in_words()[-1] == "  start: zero"
    assert Tally(Parameters("net", (bit.fill(5),))).network()[1:] == ["  matrix 1", "    bit: 5"]
