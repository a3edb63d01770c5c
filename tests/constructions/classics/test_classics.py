"""The classics against dense NumPy transcriptions with flat indices, and each with a broken variant."""

from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, product

import numpy as np
import pytest

from constructions.classics import counting, dyck, first, parity, relu
from tests.common import check, point, stored
from verify import from_rows, relu_net
from verify.kernel import codec
from verify.kernel.certificates import world_at
from verify.kernel.errors import Rejected
from verify.kernel.limits import Work
from verify.search.counterexamples.smallest import Hunt

WORDS = [list(word) for length in range(1, 6) for word in product((0, 1), repeat=length)]


def read(claim, arguments, **values):
    """The claim's activation at these arguments, by the kernel's exact arithmetic."""
    statement = codec.reread(claim.build())
    world = world_at(statement, point(statement, **values), Work())
    return [float(world.reals.bounds(world.value(statement.activations[0](*at)))[0]) for at in arguments]


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum()


@pytest.mark.parametrize("word", WORDS[::3])
def test_first_agrees_with_numpy(word):
    x = np.eye(3, 6)[[2, *word]]
    x[1, 3] = 1
    x[:, 4] = np.maximum(x @ [0, 1, 0, 1, 0, 0] - 1, 0)
    logit = softmax(1.5 * x[0, 2] * x[:, 3]) @ x @ [0, 0, 0, -0.5, 1, 0]
    assert read(first.accepts, [(0,)], c=Fraction(3, 2), n=len(x), w=word) == pytest.approx([logit])
    assert (logit > 0) == (word[0] == 1)


@pytest.mark.parametrize("word", WORDS[::3])
def test_parity_agrees_with_numpy(word):
    x, i = np.eye(3, 9)[[2, *word]], np.arange(len(word) + 1)
    x[:, 3], x[:, 4], x[:, 5:7] = i / len(i), np.cos(i * np.pi), x[:, 1:3].mean(axis=0)
    up = np.array([[0, 0, 0, -1, 0, 1, step, 0, 0] for step in (-1, 0, 1)])
    x[:, 7] = np.maximum(x @ up.T, 0) @ [1, -2, 1]
    logit = (softmax(-1.5 * x[:, 4]) - softmax(1.5 * x[:, 4])) @ x[:, 7]
    assert read(parity.accepts, [(0,)], c=Fraction(3, 2), n=len(x), w=word) == pytest.approx([logit])
    assert (logit > 0) == (sum(word) % 2 == 1)


@pytest.mark.parametrize("word", WORDS[::3])
def test_dyck_agrees_with_a_running_depth(word):
    means = [depth / i for i, depth in enumerate(accumulate(1 - 2 * token for token in word), 1)]
    found = read(dyck.accepts, product(range(len(word)), (0, 1)), n=len(word), w=word)
    assert found == pytest.approx([max(side * mean, 0) for mean in means for side in (1, -1)])


@pytest.mark.parametrize(("slope", "right"), [(109, False), (110, False), (111, True), (-5, False)])
def test_the_decoder_agrees_with_numpy_on_both_sides_of_its_bound(slope, right):
    shares = 1 / np.arange(1, 12)
    steps = np.clip(slope * (shares[10] - (shares[:-1] + shares[1:]) / 2) + 1, 0, 1)
    logits = np.diff([0, *steps, 1])
    found = read(counting.slope_needed, [(3, j) for j in range(11)], n=10, L=slope, k=10, position=0, rival=0)
    assert found == pytest.approx(logits)
    assert (found[10] > max(found[:10])) == right


def test_the_histogram_first_fails_where_the_slope_theorem_says():
    outcome = counting.shallow.build(tokens=2, length=5, slope=19).settle(True)
    assert (outcome.verdict, len(outcome.witness["input"]), outcome.witness["got"]) == ("refuted", 4, 3)
    assert counting.steep.build(tokens=2, length=4, slope=21).settle(True).verdict == "proved"


def with_layer(net, number, **changes):
    return replace(net, layers=[replace(x, **changes) if n == number else x for n, x in enumerate(net.layers)])


def counterexample(claim, **settings):
    """The smallest one, which the kernel accepts; the claim's stored proof is rejected for the broken net."""
    statement = codec.reread(claim.build(**settings))
    with pytest.raises(Rejected, match="lemma"):
        check(statement, stored(claim.id).evidence)
    found = Hunt(statement).smallest(None, lambda _: None).point
    assert statement.replay(world_at(statement, found, Work()))
    return {x.name: [x.table.get((i,), x.default) for i in range(*x.shape)] if x.shape else x.default for x in found}


def test_first_needs_its_bias(monkeypatch):
    net = first.first()
    monkeypatch.setattr(first, "first", lambda: with_layer(net, 0, up=net.layers[0].up + first.unit.fill(1)))
    assert counterexample(first.accepts)["n"] == 2


def test_parity_needs_both_heads(monkeypatch):
    net = parity.parity()
    monkeypatch.setattr(parity, "parity", lambda: with_layer(net, 1, heads=net.layers[1].heads[:1]))
    found = counterexample(parity.accepts)
    assert (found["n"], found["w"]) == (2, [0])


def test_dyck_needs_its_mask(monkeypatch):
    net = replace(dyck.dyck(), causal=False)
    monkeypatch.setattr(dyck, "dyck", lambda: net)
    assert counterexample(dyck.accepts)["w"] == [1, 0]


def test_the_steps_must_be_at_the_midpoints(monkeypatch):
    monkeypatch.setattr(counting, "midpoint", lambda i: Fraction(1) / (i + 2))
    assert counterexample(counting.slope_needed)["n"] == 1


def test_the_conditional_needs_its_bound():
    found = counterexample(relu.computes_conditional, bound=2)
    assert found["no" if found["p"] else "yes"] > 1


def test_min_needs_the_negative_part(monkeypatch):
    net = relu_net(relu.pair, relu.min_net().layers[0], from_rows([[1], [0], [-1]], relu.hidden, relu.out))
    monkeypatch.setattr(relu, "min_net", lambda: net)
    assert counterexample(relu.computes_min)["x"] < 0


def test_sorting_needs_the_last_comparator(monkeypatch):
    monkeypatch.setattr(relu, "ROUNDS", relu.ROUNDS[:2])
    a, b, c, d = map(counterexample(relu.sorts).get, "abcd")
    assert max(min(a, b), min(c, d)) < min(max(a, b), max(c, d))
