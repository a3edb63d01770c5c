import random
from fractions import Fraction
from itertools import islice

import pytest

from tests.looped.dense import dense_run, dense_states, random_document
from verify.formats.nets import net_from_json
from verify.kernel.errors import Malformed, Undecided
from verify.kernel.limits import Work
from verify.kernel.looped.nets import Affine, Net, Trace, run, states


def test_both_back_ends_agree_with_dense_lists():
    draw, outputs = random.Random(1), set()
    for _ in range(300):
        net, current = net_from_json(document := random_document(draw)), {}
        for changed, dense in zip(states(net, Work()), dense_states(document, 10), strict=False):
            current = net.after(current)
            assert current == {unit: value for unit, value in enumerate(dense) if value}
            assert [changed.get(unit, 0) for unit in range(len(dense))] == dense
        assert run(net, 10) == Trace(*dense_run(document, 10))
        outputs.add(run(net, 10).output)
    assert len(outputs) > 10


def test_halting_comes_before_emitting_and_steps_count_from_one():
    net = Net((Affine(3, 3, (), ((0, 1), (1, 1), (2, 1))),))
    assert (run(net, 1), run(net, 0)) == (Trace("", 1), Trace("", None))


def test_activations_of_any_size_stay_exact():
    net = Net((Affine(4, 4, ((3, 3, 10**30), (2, 2, Fraction(1, 3))), ((3, 1), (2, 1))),))
    *_, state = islice(states(net, Work()), 1000)
    assert state == {3: (10**30_000 - 1) // (10**30 - 1), 2: Fraction(3**1000 - 1, 2 * 3**999)}


def test_units_at_rest_cost_nothing():
    def work(resting):
        bias = tuple((unit, 1) for unit in range(1, 4 + resting))
        net = Net((Affine(4 + resting, 4 + resting, ((3, 3, 1),), bias),))
        history = states(net, spent := Work())
        list(islice(history, 5))
        before = spent.spent
        list(islice(history, 100))
        return spent.spent - before

    assert work(1000) == work(0) > 0


def test_long_numbers_count_as_work():
    def growing(weight):
        return Net((Affine(4, 4, ((3, 3, weight),), ((3, 1),)),))

    assert run(growing(1), 1000, Work(100_000)).steps is None
    with pytest.raises(Undecided, match="limit of 100,000 steps"):
        run(growing(10**300), 1000, Work(100_000))


def test_a_zero_is_not_a_parameter():
    with pytest.raises(Malformed, match=r"weights\[0\]: only non-zero"):
        Affine(3, 3, ((0, 0, 0),))
