"""Exact numbers and intervals against mpmath, at their edges too, and floating-point rounding against ml_dtypes."""

import random
from decimal import Decimal
from fractions import Fraction
from itertools import combinations_with_replacement, pairwise, product

import ml_dtypes
import mpmath
import numpy
import pytest

from tests.kernel.formulas import ROUNDS
from verify import FLOAT8_E4M3, E, exp, relu, sqrt
from verify.kernel import limits
from verify.kernel.arithmetic import surds
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.intervals import LARGEST_EXPONENT, Outward
from verify.kernel.arithmetic.reals import Enclosed, Reals, compare, rational, sign
from verify.kernel.arithmetic.rounding import FloatFormat
from verify.kernel.errors import Malformed, Undecided
from verify.kernel.exhaustive.boxes import Boxes
from verify.kernel.language.terms import term
from verify.kernel.limits import Work
from verify.kernel.networks.instances import Instance

MP = mpmath.mp.clone()
MP.dps = 200


def precise(number):
    number = Fraction(number)
    return MP.mpf(number.numerator) / number.denominator


def random_number(chance, reals, depth):
    """The same number as one of ours and as one of mpmath's."""
    if depth == 0:
        number = Fraction(chance.randint(-6, 6), chance.choice([1, 1, 2, 3]))
        return reals.of(number), precise(number)
    (a, x), (b, y) = (random_number(chance, reals, chance.randrange(depth)) for _ in range(2))
    kind = chance.choice(["add", "add", "multiply", "multiply", "inverse", "exp", "sqrt", "relu"])
    if kind == "inverse" and abs(x) > 1e-30:
        return reals.inverse(a), 1 / x
    if kind == "exp" and abs(x) < 20:
        return reals.exp(a), MP.exp(x)
    if kind == "sqrt" and x > 1e-30:
        return reals.sqrt(a), MP.sqrt(x)
    if kind == "relu":
        return reals.relu(a), max(x, 0)
    return (a * b, x * y) if kind == "multiply" else (a + b, x + y)


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_numbers_agree_with_mpmath(seed):
    chance, reals = random.Random(seed), Reals(Work(10**12))
    for _ in range(150):
        ours, theirs = random_number(chance, reals, 7)
        low, high = map(precise, reals.bounds(ours))
        slack = (1 + abs(theirs)) * MP.mpf(10) ** -150
        assert low - slack <= theirs <= high + slack
        assert high - low <= (1 + abs(theirs)) * 1e-40
        if abs(theirs) > 1e-40:
            assert sign(ours) == MP.sign(theirs)
        elif not isinstance(ours, Enclosed):
            assert ours == 0 or abs(theirs) > 1e-150


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_each_interval_operation_rounds_outwards(seed):
    """With three digits, an end that is rounded the wrong way shows at once."""
    chance, outward = random.Random(seed), Outward(3)
    for _ in range(500):
        ends = [sorted(Fraction(chance.randint(-999, 999), 97) for _ in range(2)) for _ in range(2)]
        a, b = ((outward.of(low)[0], outward.of(high)[1]) for low, high in ends)
        x, y = (chance.choice([*pair, *map(Fraction, interval)]) for pair, interval in zip(ends, (a, b), strict=True))
        results = [(a, x), (outward.add(a, b), x + y), (outward.multiply(a, b), x * y)]
        results += [(outward.inverse(a), 1 / x)] if a[0] * a[1] > 0 else []
        assert all(Fraction(low) <= value <= Fraction(high) for (low, high), value in results)
        assert precise(outward.exp(a)[0]) <= MP.exp(precise(x)) <= precise(outward.exp(a)[1])
        if a[0] >= 0:
            assert Fraction(outward.sqrt(a)[0]) ** 2 <= x <= Fraction(outward.sqrt(a)[1]) ** 2
        else:
            with pytest.raises(Undecided):
                outward.sqrt(a)
        if a[0] <= 0 <= a[1]:
            with pytest.raises(Undecided):
                outward.inverse(a)


@pytest.mark.parametrize(
    "zero",
    [
        E / (E - 1) - 1 / (E - 1) - 1,
        exp(Fraction(1, 2)) ** 2 - E,
        sqrt(6) * sqrt(10) - 2 * sqrt(15),
        1 / (1 + sqrt(2)) - (sqrt(2) - 1),
        (E * E - 1) / (E + 1) - (E - 1),
        exp(sqrt(2)) * exp(-sqrt(8)) * exp(sqrt(2)) - 1,
        1 / (2 * E + 2) + 1 / (-2 - 2 * E),
        relu(1 - E),
    ],
)
def test_identities_are_exact(zero):
    assert Evaluator({}, Work()).value(zero) == 0


def test_a_tiny_lead_is_still_a_lead():
    holds = Evaluator({}, Work()).holds
    assert holds(1 + exp(-100_000) - 1 > 0)
    assert holds(exp(Fraction(1, 10**100)) > 1 + Fraction(1, 10**100))


def test_the_bounds_of_a_tiny_number_move_outwards():
    evaluator, tiny = Evaluator({}, Work()), Fraction(1, 10**4000)
    assert evaluator.reals.bounds(evaluator.value(exp(-100_000))) == (0, tiny)
    assert evaluator.reals.bounds(evaluator.value(-exp(-100_000))) == (-tiny, 0)


def test_a_sign_that_cannot_be_found_is_undecided():
    with pytest.raises(Undecided, match="cannot be told apart"):
        Evaluator({}, Work()).holds(exp(E) * exp(-E) <= 1)


@pytest.mark.parametrize("undefined", [1 / (sqrt(4) - 2), sqrt(1 - E), 1 / term(0)])
def test_undefined_numbers_are_refused(undefined):
    with pytest.raises(Malformed):
        Evaluator({}, Work()).value(undefined)


def test_e4m3_rounds_as_ml_dtypes_does():
    every = numpy.arange(256, dtype=numpy.uint8).view(ml_dtypes.float8_e4m3fn).astype(numpy.float64)
    numbers, reals = sorted({Fraction(x) for x in every[numpy.isfinite(every)]}), Reals(Work())
    for low, high in pairwise(numbers):
        for part in (0, 3, 4, 5):
            value = low + (high - low) * Fraction(part, 8)
            wanted = Fraction(float(numpy.float32(value).astype(ml_dtypes.float8_e4m3fn)))
            assert reals.round(reals.of(value), FLOAT8_E4M3.nearest) == wanted
    with pytest.raises(Undecided, match="overflows"):
        FLOAT8_E4M3.nearest(465)


mp = mpmath.mp.clone()
mp.dps = 200
ENDS = ["-7.77", "-1", "-0.123", "0", "0.123", "1", "2", "7.77"]
INTERVALS = [(Decimal(low), Decimal(high)) for low, high in combinations_with_replacement(ENDS, 2)]


def as_mp(value):
    return mp.mpf(Fraction(value).numerator) / Fraction(value).denominator


def holds(interval, value):
    return as_mp(interval[0]) - mp.mpf(10) ** -150 <= value <= as_mp(interval[1]) + mp.mpf(10) ** -150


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
                assert all(holds(ours(a), theirs(as_mp(x))) for x in a)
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
            theirs += as_mp(c) * mp.sqrt(as_mp(r)) * mp.exp(as_mp(q) * mp.sqrt(s))
        return (ours, theirs) if ours else (1, as_mp(1))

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


def test_the_order_of_exact_numbers_is_that_of_fractions():
    reals, values = Reals(Work()), [-1, Fraction(-1, 2), 0, Fraction(1, 2), 1]
    for a in values:
        for b in values:
            p, q = reals.of(a), reals.of(b)
            assert (p < q, p <= q, p >= q, p > q, compare(p, q)) == (a < b, a <= b, a >= b, a > b, (a > b) - (a < b))


@pytest.mark.parametrize(("tie", "even"), [(Fraction(5, 2), 2), (Fraction(7, 2), 4)])
def test_a_tie_that_its_bounds_do_not_show_is_rounded_to_even(tie, even):
    reals = Reals(Work())
    reals.bounds = lambda _: (tie - Fraction(1, 9), tie + Fraction(1, 9))
    assert reals.round(reals.of(tie), round) == even
