"""Intervals round outwards and exact numbers keep their value, at the edges that mutation found untested."""

import random
from decimal import Decimal
from fractions import Fraction
from itertools import combinations_with_replacement, product

import mpmath
import pytest

from tests.kernel.formulas import ROUNDS
from verify.kernel import limits
from verify.kernel.arithmetic import surds
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.intervals import LARGEST_EXPONENT, Outward
from verify.kernel.arithmetic.reals import Reals, compare, rational, sign
from verify.kernel.arithmetic.rounding import FloatFormat
from verify.kernel.errors import Malformed, Undecided
from verify.kernel.exhaustive.boxes import Boxes
from verify.kernel.limits import Work
from verify.kernel.networks.instances import Instance

mp = mpmath.mp.clone()
mp.dps = 200
ENDS = ["-7.77", "-1", "-0.123", "0", "0.123", "1", "2", "7.77"]
INTERVALS = [(Decimal(low), Decimal(high)) for low, high in combinations_with_replacement(ENDS, 2)]


def precise(value):
    return mp.mpf(Fraction(value).numerator) / Fraction(value).denominator


def holds(interval, value):
    return precise(interval[0]) - mp.mpf(10) ** -150 <= value <= precise(interval[1]) + mp.mpf(10) ** -150


def test_intervals_hold_the_images_of_their_ends():
    outward = Outward(2)
    for a, b in product(INTERVALS, INTERVALS[::5]):
        for x, y in product(map(Fraction, a), map(Fraction, b)):
            assert outward.add(a, b)[0] <= x + y <= outward.add(a, b)[1]
            assert outward.multiply(a, b)[0] <= x * y <= outward.multiply(a, b)[1]
    for a in INTERVALS:
        for ours, theirs, defined in (
            (outward.exp, mp.exp, True),
            (outward.sqrt, mp.sqrt, a[0] >= 0),
            (outward.inverse, lambda x: 1 / x, a[0] > 0 or a[1] < 0),
        ):
            if defined:
                assert all(holds(ours(a), theirs(precise(x))) for x in a)
            else:
                with pytest.raises(Undecided):
                    ours(a)


def test_exp_far_from_zero():
    far, outward = Decimal(2 * LARGEST_EXPONENT), Outward(5)
    low, high = outward.exp((-far, -far))
    assert low == 0 < high < Decimal("1e-999")
    with pytest.raises(Undecided, match="limit"):
        outward.exp((far, far))


@pytest.mark.parametrize("interval", INTERVALS, ids=lambda interval: " ".join(map(str, interval)))
def test_the_sign_and_the_relu_of_an_interval(interval):
    reals, (low, high) = Reals(Work()), interval
    number = reals.enclosed(interval)
    if low > 0 or high < 0 or low == high:
        assert sign(number) == (low > 0) - (high < 0)
    else:
        with pytest.raises(Undecided, match="apart from zero"):
            sign(number)
    assert reals.bounds(reals.relu(number)) == (max(low, 0), max(high, 0))


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_quotients_of_sums_keep_their_value(seed):
    chance, reals = random.Random(seed), Reals(Work())

    def sums():
        ours, theirs = 0, 0
        for _ in range(chance.randint(1, 2)):
            c, r = chance.choice([-2, -1, 1, Fraction(1, 2), 3]), chance.choice([1, 1, 2, 6, 12, Fraction(3, 8)])
            q, s = chance.choice([0, 0, 1, -1, Fraction(1, 2)]), chance.choice([1, 1, 2])
            ours += reals.of(c) * reals.sqrt(reals.of(r)) * reals.exp(reals.of(q) * reals.sqrt(s))
            theirs += precise(c) * mp.sqrt(precise(r)) * mp.exp(precise(q) * mp.sqrt(s))
        return (ours, theirs) if ours else (1, precise(1))

    for _ in range(4):
        (a, x), (b, y), (c, z) = sums(), sums(), sums()
        over = reals.inverse(b)
        for ours, theirs in (
            (a * over + c, x / y + z),
            (a * b * (over * over), x / y),
            (reals.inverse(a * over) + c * reals.inverse(a), y / x + z / x),
            (reals.exp(over * reals.inverse(999)), mp.exp(1 / y / 999)),
            (reals.exp(a), mp.exp(x)),
            (reals.sqrt(reals.relu(a * over)), mp.sqrt(max(x / y, 0))),
        ):
            assert holds(reals.bounds(ours), theirs) and sign(ours) == mp.sign(theirs)


def test_roots_are_square_free_so_that_equal_numbers_are_seen_to_be():
    reals = Reals(Work())
    for inside, outside in product([1, 2, 3, 6], [2, 3, 4, 7, 10]):
        assert compare(reals.sqrt(inside * outside**2), outside * reals.sqrt(inside)) == 0
    assert reals.sqrt(10**40) == 10**20 and reals.sqrt(0) == 0
    assert rational(reals.inverse(1 + reals.sqrt(2))) is None and rational(reals.sqrt(2)) is None
    assert holds(reals.bounds(reals.sqrt(2 * 10**40)), mp.sqrt(2 * 10**40))
    with pytest.raises(Malformed, match="negative"):
        reals.sqrt(-1)


@pytest.mark.parametrize("side", [1, -1])
def test_a_sign_is_found_or_left_open_and_never_guessed(side, monkeypatch):
    reals = Reals(Work())
    for small in (Fraction(1, 10**digits) for digits in (28, 29, 30, 31, 50, 59, 60)):
        assert compare(reals.exp(reals.of(side * small)), 1) == side
        assert compare(side * reals.exp(reals.of(small)), side) == side
    assert compare(reals.of(Fraction(side, 2)), 0) == side and surds.sign(frozenset(), Work()) == 0
    monkeypatch.setattr(limits, "PRECISION", 100)
    with pytest.raises(Undecided, match="still open"):
        compare(side * reals.exp(reals.of(Fraction(1, 10**200))), side)


def test_long_fractions_are_limited():
    long = Reals(Work()).of(Fraction(1, 3**15_000))
    with pytest.raises(Undecided, match="limit"):
        long * long * long


def test_rounding_against_a_list_of_every_float():
    small = FloatFormat(2, -1, 7)
    floats = sorted({Fraction(m, 8) * 2**e for m in range(8) for e in range(4)})
    for value in (Fraction(n, 48) for n in range(7 * 48 + 1)):
        nearest = min(floats, key=lambda f: (abs(f - value), floats.index(f) % 2))
        assert (small.nearest(value), small.nearest(-value)) == (nearest, -nearest)
    with pytest.raises(Undecided, match="overflows"):
        small.nearest(-8)


@pytest.mark.parametrize("ends", [(0, 0), (1, 1), (-300, 0), (0, 300), (-9000, -8000)])
def test_exp_in_fixed_point_holds_both_ends(ends):
    boxes = Boxes(Instance(Evaluator({}, Work())), 8, lambda _: None)
    least, most = boxes.exp(*ends)
    assert all(least <= 256 * mp.exp(mp.mpf(end) / 256) <= most for end in ends)


@pytest.mark.parametrize("fields", [(0, -1, 7), (129, -1, 7), (2, 1, 7), (2, -2049, 7), (2, -1, 0)])
def test_a_format_out_of_range(fields):
    with pytest.raises(Malformed, match="floating-point format"):
        FloatFormat(*fields)


@pytest.mark.parametrize("side", [1, -1])
def test_a_number_near_halfway_is_not_rounded_by_guess(side):
    reals = Reals(Work())
    near = reals.of(Fraction(9, 8)) * reals.exp(reals.of(Fraction(side, 10**100)))
    with pytest.raises(Undecided, match="too close to halfway"):
        reals.round(near, FloatFormat(2, -1, 7).nearest)
