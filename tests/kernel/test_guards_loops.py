"""Guards and goals of looped nets that mutation found untested."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest

from tests.kernel.points import LOGIT, NOUGHT, N, failing_goal, i, replay
from verify import Token, all_of, block, holds
from verify.kernel import codec
from verify.kernel.errors import Malformed
from verify.kernel.language.matrices import POSITION, Matrix
from verify.kernel.language.terms import ONE, TRUE, ZERO, Var, term
from verify.kernel.limits import Work
from verify.kernel.looped.loops import Loop, LoopedNet
from verify.kernel.looped.statements import COLUMN, ROW, Held, Parameters, Prints, Tally
from verify.kernel.proof.theory import Theory

halt, emit, bit, count = map(block, ["halt", "emit", "bit", "count"])
pair = block("pair", 2)
STATE = [halt, emit, bit, count]
TICK = count.to(count, 1) + count.fill(1)


def printer(last=3, emits=1, slope=1, offset=0):
    """At iteration t the channels hold t - last + 1, `emits`, and slope (t - 1) + offset."""
    channels = count.to(halt, 1) + halt.fill(2 - last) + emit.fill(emits) + count.to(bit, slope) + bit.fill(offset)
    return Loop(LoopedNet(STATE, [TICK + channels]), Matrix())


def prints(loop, rows=1, columns=2, wanted=COLUMN == 1, steps=3):
    return Prints(loop, term(rows), term(columns), wanted, term(steps))


LOOP = printer()
TRUTH = {  # whether the statement is true
    "as it is": (prints(LOOP), True),
    "in a column": (prints(LOOP, 2, 1, ROW == 1), True),
    "at once": (prints(printer(last=1), 0, 0, steps=1), True),
    "in silence": (prints(printer(emits=0), 0, 0), True),
    "faintly": (prints(printer(emits=Fraction(1, 2), slope=Fraction(1, 2))), True),
    "halting faintly": (prints(printer(last=Fraction(7, 2))), True),
    "a halt that is late": (prints(printer(last=4)), False),
    "a halt that is early": (prints(printer(last=2)), False),
    "a halt that is faint and early": (prints(printer(last=Fraction(5, 2))), False),
    "a halt at once, and again": (prints(printer(last=1), 1, 1, ~TRUE, steps=2), False),
    "a halt at the start": (prints(replace(printer(emits=0), start=halt.fill(1)), 0, 0, steps=0), False),
    "too few bits": (prints(LOOP, columns=3), False),
    "too many bits": (prints(LOOP, columns=1), False),
    "no bit at all": (prints(printer(emits=0)), False),
    "the first bit wrong": (prints(LOOP, wanted=TRUE), False),
    "the last bit wrong": (prints(LOOP, wanted=~TRUE), False),
    "a faint bit wrong": (prints(printer(emits=Fraction(1, 2), slope=Fraction(1, 2)), wanted=~TRUE), False),
    "the second row wrong": (prints(LOOP, 2, 1, ~TRUE), False),
}


@pytest.mark.parametrize("name", TRUTH)
def test_the_goals_and_the_replay_agree(name):
    statement, true = TRUTH[name]
    assert (replay(statement) is None, failing_goal(statement) is None) == (true, true)


def clipped(clip):
    return holds(0 * Held(Loop(replace(LOOP.net, clip=clip), Matrix()), count)(0) == 0)


PAIR = Loop(LoopedNet([halt, pair], [pair.fill(1)]), Matrix())
MEANING = {  # a statement, a value of N at which it is true, and one at which it has no meaning
    "a clip": (clipped(1 + NOUGHT), 1, 2),
    "a clip of zero": (clipped(N), 1, 0),
    "too few channels": (
        holds(Held(Loop(LoopedNet([halt, block("b", N)], [halt.fill(0)]), Matrix()), halt)(0) == 0),
        2,
        1,
    ),
    "a time": (holds(0 * Held(LOOP, count)(N) == 0), 0, -1),
    "an index": (holds(0 * Held(PAIR, pair)(0, N) == 0), 1, 2),
    "the rows": (prints(LOOP, rows=1 + NOUGHT), 1, 2),
    "negative rows": (prints(printer(emits=0), N, 0), 0, -1),
    "a bit": (prints(LOOP, wanted=COLUMN + NOUGHT == 1), 1, 2),
}


@pytest.mark.parametrize("name", MEANING)
def test_what_has_no_meaning_is_neither_proved_nor_refuted(name):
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
    "a free variable in a bit": (lambda: prints(LOOP, wanted=Var("free") == 0), "not bound"),
    "a free variable in the steps": (lambda: prints(LOOP, steps=i), "not bound"),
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

    layers = [count.to(pair, lambda j: 1 - 2 * j), pair.to(count, lambda i: 3 * i - 2) + count.fill(1)]
    for start, time in product((-3, 1, 3), range(3)):
        loop = Loop(LoopedNet(STATE, layers, clip and term(clip)), count.fill(start) + bit.fill(5))
        x = start
        for _ in range(time):
            x = limited(1 - 2 * limited(max(x, 0)) + limited(max(-x, 0)))
        statement = holds(all_of(Held(loop, count)(time) == x, Held(loop, bit)(time) == (0 if time else 5)))
        assert replay(statement) is None and failing_goal(statement) is None


def test_a_tally_leaves_out_zero_and_what_it_is_told_to():
    weights = Parameters("net", (pair.to(pair, lambda i, j: i + j) + bit.fill(3), TICK))
    statement = holds((Tally(weights)() == 6) & (Tally(weights, (1,))() == 2))
    assert replay(statement) is None and failing_goal(statement) is None


def test_the_rows_are_counted_in_integers():
    with pytest.raises(Malformed, match="needs an integer"):
        Theory(codec.reread(prints(LOOP, rows=N / 2)).obligations, Work())


def test_the_words_have_every_layer_the_clip_and_the_start():
    loop = Loop(LoopedNet(STATE, [bit.to(count, 2), count.to(bit, 3)], term(9)), bit.fill(5))
    assert [line.strip() for line in loop.in_words()[1:]] == [
        "state: halt, emit, bit, count; exact activations, clipped at 9",
        *("layer 1, then ReLU", "bit -> count: 2", "layer 2", "count -> bit: 3"),
        *("start: zero in every block, except", "bit: 5"),
    ]
    assert LOOP.net.arithmetic() == "exact, unbounded activations" and LOOP.in_words()[-1] == "  start: zero"
    assert Tally(Parameters("net", (bit.fill(5),))).network()[1:] == ["  matrix 1", "    bit: 5"]
