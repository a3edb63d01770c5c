"""Exact numbers and intervals against mpmath, and floating-point rounding against ml_dtypes."""

import random
from fractions import Fraction
from itertools import pairwise

import ml_dtypes
import mpmath
import numpy
import pytest

from tests.kernel.formulas import ROUNDS
from verify import FLOAT8_E4M3, E, exp, relu, sqrt
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.intervals import Outward
from verify.kernel.arithmetic.reals import Enclosed, Reals, sign
from verify.kernel.errors import Malformed, Undecided
from verify.kernel.language.terms import term
from verify.kernel.limits import Work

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
