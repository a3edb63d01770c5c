from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from tests.census.plain import net, random_layers, simulate
from verify.kernel.errors import Rejected
from verify.kernel.looped.nonhalting import Cycle
from verify.looped import Trace
from verify.search.looped import nonhalting
from verify.search.looped.nonhalting import decide

HALF = Fraction(1, 2)


def grows(unit, rate, bias=1):
    return {unit: {unit: rate, "bias": bias}}


def ring(size):
    """A single 1 goes round the units from 10 on."""
    return {9: {"bias": 1}, 10: {"bias": 1, 9: -1, 9 + size: 1}} | {10 + k: {9 + k: 1} for k in range(1, size)}


def rectified(layer, clip=None):
    """The same layer, reading each unit as relu(x) - relu(-x)."""
    units = {source for row in layer.values() for source in row} - {"bias"}
    first = {2 * u + k: {u: 1 - 2 * k} for u in units for k in (0, 1)}
    second = {
        target: {2 * u + k: row[u] * (1 - 2 * k) for u in units & row.keys() for k in (0, 1)}
        | ({"bias": row["bias"]} if "bias" in row else {})
        for target, row in layer.items()
    }
    return net(first, second, clip=clip)


BEHIND = {0: {3: 1, 4: -1}}  # halts if unit 3 ever passes unit 4
FIBONACCI = {3: {3: 1, 5: 1, "bias": 1}, 5: {3: 1}}
NEVER = {
    "a long cycle": {0: {10: 1, 11: 1, "bias": -1}} | ring(97),
    "level drift": BEHIND | grows(3, 1) | grows(4, 1),
    "drift by thirds": BEHIND | grows(3, 1, Fraction(1, 3)) | grows(4, 1, HALF),
    "drift round a long cycle": BEHIND | ring(37) | {3: {3: 1, 12: 1}, 4: {4: 1, 11: 1}},
    "square against line": {0: {3: 1, 4: -1, "bias": -9}, 4: {4: 1, 3: 1}} | grows(3, 1),
    "doubling against tripling": BEHIND | grows(3, 2) | grows(4, 3),
    "close rates": BEHIND | grows(3, Fraction(11, 10)) | grows(4, Fraction(6, 5)),
    "alternating growth": BEHIND | grows(3, -2) | grows(4, 2),
    "Fibonacci against doubling": BEHIND | FIBONACCI | grows(4, 2),
    "Fibonacci against a line": {0: {4: 1, 3: -1}} | FIBONACCI | grows(4, 1),
    "a turning spiral": BEHIND | {3: {5: -2, "bias": 1}, 5: {3: 2}} | grows(4, 2),
    "creeping up to the threshold": {0: {3: 1, "bias": -2}} | grows(3, HALF),
    "a dying spiral": {0: {3: 1, "bias": -9}, 3: {3: Fraction(1, 3), 4: -HALF, "bias": 1}, 4: {3: HALF, 4: HALF / 2}},
    "chaos elsewhere": {0: {5: -1}, 1: {1: 1, 2: -2, "bias": 1}, 2: {1: 1}, 5: {5: -1, "bias": 1}},
}


@pytest.mark.parametrize("name", NEVER)
@pytest.mark.parametrize("build", [net, rectified])
def test_proves(name, build):
    subject = build(NEVER[name])
    assert simulate(subject, 120) is None
    assert not isinstance(decide(subject, 2000), Trace)


def test_a_large_clip_does_not_hide_a_drift():
    assert decide(net({0: {3: -1}} | grows(3, 1), clip=10**12), 100).kind == "box"


@pytest.mark.parametrize(
    "layer",
    [
        {0: {3: 1, "bias": -700}} | grows(3, 1),
        {0: {3: 1, 4: -1, "bias": -(10**200)}} | grows(3, 3) | grows(4, 2),
        {0: {3: 1, "bias": -2 + HALF**600}} | grows(3, HALF),
    ],
)
@pytest.mark.parametrize("build", [net, rectified])
def test_a_late_halt_is_undecided_until_it_is_reached(layer, build):
    output, steps = simulate(build(layer), 1000)
    assert decide(build(layer), steps - 1) == Trace(output, None)
    assert decide(build(layer), steps) == Trace(output, steps)


def test_random_nets_agree_with_a_plain_simulator():
    random, kinds = Random(1), Counter()
    for _ in range(400):
        subject = net(*random_layers(random), clip=random.choice([None, None, None, 4, HALF]))
        result, halted = decide(subject, 60), simulate(subject, 60)
        if isinstance(result, Trace):
            assert result == Trace(*halted) if halted else result.steps is None
        else:
            assert halted is None
            kinds[result.kind] += 1
    assert kinds.keys() == {"cycle", "box", "cone"}


def test_the_kernel_has_the_last_word(monkeypatch):
    monkeypatch.setattr(nonhalting.Attempt, "reason", lambda attempt: Cycle(1, 1))
    with pytest.raises(Rejected, match="does not come back"):
        decide(net({0: {3: 1, "bias": -700}} | grows(3, 1)), 100)
