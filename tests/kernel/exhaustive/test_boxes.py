"""Each operation against exact rationals, at so few bits that rounding the wrong way would show."""

import itertools
import random
from fractions import Fraction

import pytest

from tests.small_models import mp
from verify import block, known
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.intervals import times
from verify.kernel.exhaustive.boxes import TOTAL, Boxes, TooWide, ends
from verify.kernel.limits import Work
from verify.kernel.networks.instances import Instance

BITS, ONE, SIZE = 4, 16, 3
SEEDS = range(40)


def arithmetic(*tables):
    return Boxes(Instance(Evaluator({table.symbol: table for table in tables}, Work())), BITS, lambda _: None)


def interval(rng, least=-40):
    return tuple(sorted(rng.randint(least, 40) for _ in range(2)))


def draw(rng):
    return frozenset((c, *interval(rng)) for c in range(SIZE) if rng.random() < 0.8)


def corners(box):
    sides = [ends(box).get(c, (0, 0)) for c in range(SIZE)]
    return [[Fraction(end, ONE) for end in corner] for corner in itertools.product(*sides)]


def check(found, values, slack=1):
    """The interval holds all the values, and is less than `slack` units wider at each end."""
    low, high = found
    assert 0 <= min(values) * ONE - low < slack
    assert 0 <= high - max(values) * ONE < slack


def test_products_of_intervals_are_exact():
    intervals = list(itertools.combinations_with_replacement(range(-3, 4), 2))
    for a, b in itertools.product(intervals, repeat=2):
        products = [x * y for x in a for y in b]
        assert times(*a, *b) == (min(products), max(products))


@pytest.mark.parametrize("seed", SEEDS)
def test_sums_hulls_and_scores(seed):
    rng, boxes = random.Random(seed), arithmetic()
    a, b, scale = draw(rng), draw(rng), interval(rng, 1)
    pairs = list(itertools.product(corners(a), corners(b)))
    for c in range(SIZE):
        check(ends(boxes.add(a, b)).get(c, (0, 0)), [x[c] + y[c] for x, y in pairs])
        check(ends(boxes.hull(a, b)).get(c, (0, 0)), [x[c] for x in corners(a) + corners(b)])
    dots = [sum(p * q for p, q in zip(x, y, strict=True)) for x, y in pairs]
    check(boxes.score(scale, a, b), [Fraction(s, ONE) * dot for s in scale for dot in dots])


@pytest.mark.parametrize("denominator", [ONE, 7])
@pytest.mark.parametrize("seed", SEEDS)
def test_matrices(seed, denominator):
    rng = random.Random(seed)
    *rows, bias = [[Fraction(rng.randint(-20, 20), denominator) for _ in range(SIZE)] for _ in range(SIZE + 1)]
    tables, x, box = (known("w", rows), known("b", bias)), block("x", SIZE), draw(rng)
    boxes, matrix, slack = arithmetic(*tables), x.to(x, tables[0]) + x.fill(tables[1]), 1 if denominator == ONE else 10
    boxes.instance.place(x)
    for j in range(SIZE):
        images = [sum(value * row[j] for value, row in zip(point, rows, strict=True)) for point in corners(box)]
        check(ends(boxes.linear(matrix, box)).get(j, (0, 0)), images, slack)
        active = ends(boxes.rectify(matrix, frozenset({j}), box))
        check(active.pop(j, (0, 0)), [max(0, image + bias[j]) for image in images], slack)
        assert not active


@pytest.mark.parametrize("seed", SEEDS)
def test_softmax_terms_and_means(seed):
    rng, boxes = random.Random(seed), arithmetic()
    box, score, total = draw(rng), interval(rng, -90), interval(rng, 1)
    weights = [Fraction(int(mp.exp(mp.mpf(s) / ONE) * 2**300), 2**300) for s in score]
    term, mean = ends(boxes.weighted(score, box)), ends(boxes.mean(box | {(TOTAL, *total)}))
    check(term[TOTAL], weights, 8)
    for c in range(SIZE):
        check(term.get(c, (0, 0)), [weight * x[c] for weight in weights for x in corners(box)], 20)
        check(mean.get(c, (0, 0)), [x[c] * ONE / z for z in total for x in corners(box)])


def test_what_has_no_enclosure_is_refused():
    with pytest.raises(TooWide):
        arithmetic().mean(frozenset({(TOTAL, 0, 5), (0, 1, 1)}))
    with pytest.raises(TooWide, match="scores differ"):
        arithmetic().exp(0, 10**9)


def test_an_exponent_with_more_digits_than_are_kept_is_rounded_outwards():
    low, high = arithmetic().exp(100 * ONE + 1, 100 * ONE + 1)
    assert low <= mp.exp(100 + mp.mpf(1) / ONE) * ONE <= high
