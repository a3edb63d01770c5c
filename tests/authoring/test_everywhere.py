"""`state_is` is about every coordinate, wherever it is allowed to stand."""

import pytest

from tests.common import settle
from verify import Length, Malformed, Size, block, blocks, exists, given, holds, implies, total, when
from verify.looped import loop, looped_net, state_is

halt, emit, bit = blocks("halt emit bit")
v, t = block("v", 2), Length("t", max=1)
V = loop(looped_net([halt, emit, bit, v], v.fill(lambda j: j)))  # v is (0, 1)


def v_is(entry, time=t):
    return state_is(V, time, v.fill(entry), blocks=[v])


@pytest.mark.parametrize(
    "statement",
    [
        lambda: exists(v_is(7)),
        lambda: holds(v_is(0) | v_is(1)),
        lambda: holds(~v_is(0)),
        lambda: holds(implies(v_is(0), t == 5)),
        lambda: holds(when(v_is(0), 1, 0) == 0),
        lambda: holds(v_is(0) + v_is(1) >= 1),
        lambda: holds(total("times", lambda s: v_is(0, s))(2) >= 1),
        lambda: holds(t == 5, where=[given(v_is(0))]),
    ],
)
def test_it_is_refused_where_its_coordinate_would_leak(statement):
    with pytest.raises(Malformed, match="only be a conclusion"):
        statement()


def test_its_coordinate_does_not_capture_an_input():
    with pytest.raises(Malformed, match="needs the name index"):
        holds(v_is(0, Length("index", min=0)))


@pytest.mark.parametrize(
    ("test", "verdict"),
    [
        (v_is(lambda j: j, 1), "proved"),
        (v_is(0, 1), "refuted"),
        (v_is(0, 0) & implies(t >= 1, v_is(lambda j: j, 1)), "proved"),
        ((t >= 2) | v_is(1, 1), "refuted"),
        (~state_is(V, 1, halt.fill(1), blocks=[halt]), "proved"),
    ],
)
def test_as_a_conclusion_it_means_what_it_says(test, verdict):
    assert settle(holds(test)).verdict == verdict


@pytest.mark.parametrize("compared", [[], [block("none", 0)]])
def test_it_must_compare_something(compared):
    run = loop(looped_net([halt, emit, bit, block("none", 0), block("some", Size("K"))], halt.fill(1)))
    with pytest.raises(Malformed, match="no coordinate"):
        state_is(run, t, block("none", 0).fill(1), blocks=compared)
