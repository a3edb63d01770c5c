from itertools import islice

import pytest

from constructions.musat import clipped
from tests.constructions.musat.faults import fault
from tests.looped.dense import dense_run
from verify.formats.nets import net_to_json
from verify.kernel.looped import nets


def test_halting_times_by_dense_lists():
    for net in islice(clipped.small_nets(), 0, None, 25):
        assert clipped.ending(net, 1000) == (dense_run(net_to_json(net), 60)[1] or "it repeats")
    for net, time in clipped.counters():
        assert time > 130 or dense_run(net_to_json(net), 130) == ("", time)


@pytest.mark.parametrize(("digits", "c"), [(1, 1), (5, 1), (3, 3)])
def test_a_counter_meets_the_bound(digits, c):
    net = clipped.odometer(digits, c)
    assert clipped.ending(net, 1000) == clipped.most_iterations(net) == (2 * c + 1) ** digits


def test_a_shift_register_is_ternary_and_small():
    net = clipped.shift_register(7)
    assert {entry[-1] for layer in net.layers for entry in (*layer.weights, *layer.bias)} == {-1, 1}
    assert net.nonzeros == 3 * 7 + 6


def test_a_clip_that_lets_more_through_fails_the_claim(monkeypatch):
    clamp = nets.clamp
    monkeypatch.setattr(nets, "clamp", lambda value, clip, rectify: clamp(value, 4 * clip, rectify))
    assert "has neither halted by iteration" in fault(clipped.finite_state)


def test_a_bound_that_is_too_low_by_one_fails_the_claim_at_a_counter(monkeypatch):
    bound = clipped.most_iterations
    monkeypatch.setattr(clipped, "small_nets", list)
    monkeypatch.setattr(clipped, "most_iterations", lambda net: bound(net) - 1)
    assert "has neither halted by iteration 2" in fault(clipped.finite_state)
