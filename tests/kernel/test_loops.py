"""The logic's definitions and the concrete run are two readings of one net, and must agree."""

import random
from fractions import Fraction

import pytest

from tests.common import check, point, settle
from tests.looped.dense import dense_states, random_document
from verify import Input, Length, Malformed, Matrix, Size, block, blocks, eq, holds, known, sqrt
from verify.kernel import codec
from verify.kernel.arithmetic.reals import rational
from verify.kernel.certificates import Witness
from verify.kernel.errors import Rejected, Undecided
from verify.kernel.limits import Work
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
        for j, i, value in layer["weights"]:
            matrix += Fraction(value) * source.to(target, lambda *ends, i=i, j=j: eq(ends, (i, j)))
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
