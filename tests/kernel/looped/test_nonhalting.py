"""Reasons for not halting, and their pieces against plain arithmetic."""

import copy
from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from tests.census.plain import net, random_layers, simulate
from verify.kernel.errors import Malformed, Rejected, Undecided
from verify.kernel.limits import Work
from verify.kernel.looped.nets import Affine, Net
from verify.kernel.looped.nonhalting import Box, Boxes, Cone, Cycle, NeverHalts, Rays, halting_part, inside
from verify.search.looped.nonhalting import decide

COUNT = {"bias": 1, 3: 1}  # unit 3 is t after iteration t
FLIP = net({0: {3: -1}, 3: {"bias": 1, 3: -1}})  # unit 3 is 1, 0, 1, 0, ...
FALL = net({0: {3: -1}, 3: COUNT})
RACE = net({0: {3: 1, 4: -1}, 3: COUNT, 4: {"bias": 1, 4: 1}})  # no box shows that the two stay level
LATE = net({0: {3: 1, "bias": -5}, 3: COUNT})  # halts at 7
HINGE = net({3: {3: 1}, 4: {3: 1, "bias": -5}}, {0: {4: 1}, 3: COUNT})  # the same, through a ReLU
BRAKE = replace(RACE, clip=9)
SAG = net({0: {3: 1, 4: -1}, 3: {"bias": -1, 3: 1}, 4: {"bias": -1, 4: 1}}, clip=9)
DRIFT = [[1, 1], [0, 1]]
DOWN = {0: (None, 0), 3: (1, None)}


@pytest.mark.parametrize(
    ("subject", "reason"),
    [
        (FLIP, Cycle(1, 2)),
        (FLIP, Cycle(4, 6)),
        (FLIP, Box(1, 1, {0: (-1, 0), 3: (0, 1)})),
        (FLIP, Box(1, 2, {3: (1, 1)})),
        (FLIP, Cone(1, 2, [], [[1]])),
        (FALL, Box(1, 1, DOWN)),
        (RACE, Cone(1, 1, [(0, {3: 1, 4: 1})], DRIFT)),
        (BRAKE, Cone(12, 1, [], [[1]])),
        (SAG, Cone(12, 1, [], [[1]])),
        (net({0: {3: 1, "bias": -9}, 3: COUNT}, clip=9), Box(1, 1, {0: (None, 0), 3: (None, 9)})),
        (net({3: {3: -1}, 4: {3: 1}}, {0: {3: 1}, 3: {"bias": 1, 4: 1}}), Cone(1, 1, [(0, {3: 1})], DRIFT)),
    ],
)
def test_accepts(subject, reason):
    assert simulate(subject, 100) is None
    reason.check(subject, Work())


@pytest.mark.parametrize(
    ("subject", "reason", "why"),
    [
        (FLIP, Cycle(1, 3), "does not come back"),
        (LATE, Cycle(7, 1), "halts at iteration 7"),
        (LATE, Cycle(9, 1), "halts at iteration 7"),
        (net({0: {3: -1, "bias": 1, 4: -1}, 3: {"bias": 1, 3: -1}}), Cycle(2, 2), "halts at iteration 1"),
        (net({0: {3: 1}, 3: {"bias": 1, 3: -1}}), Cycle(1, 2), "halts within the period"),
        (net({0: {3: 1}, 3: {"bias": 1, 3: -1}}), Box(1, 2, {3: (1, 1)}), "may be positive"),
        (net({0: {3: 1}, 3: {"bias": 1, 3: -1}}), Cone(1, 2, [], [[1]]), "positive on a ray"),
        (FALL, Box(1, 1, {0: (None, 0), 3: (2, None)}), "not in the box"),
        (FALL, Box(1, 1, {0: (None, 0), 3: (0, 0)}), "not in the box"),
        (FALL, Box(1, 1, {0: (None, 0)}), "not in the box"),
        (FALL, Box(1, 1, {3: (1, None)}), "does not lead back"),
        (FALL, Box(1, 1, {0: (-99, 0), 3: (1, None)}), "does not lead back"),
        (FALL, Box(1, 1, {0: (None, 0), 3: (1, 99)}), "does not lead back"),
        (FALL, Box(1, 1, {0: (None, 0), 3: (None, None)}), "may be positive"),
        (LATE, Box(1, 1, DOWN), "may be positive"),
        (HINGE, Box(1, 1, DOWN), "may be positive"),
        (LATE, Cone(2, 1, [(0, {0: 1, 3: 1})], DRIFT), "positive on a ray"),
        (HINGE, Cone(1, 1, [(0, {3: 1})], DRIFT), "unit 4 of layer 1 is not linear"),
        (BRAKE, Cone(1, 1, [(0, {3: 1, 4: 1})], DRIFT), "unit 3 of layer 1 is not linear"),
        (SAG, Cone(1, 1, [(0, {3: -1, 4: -1})], DRIFT), "unit 3 of layer 1 is not linear"),
        (RACE, Cone(1, 1, [(0, {3: -1, 4: -1})], [[1, -1], [0, 1]]), "negative"),
        (RACE, Cone(1, 1, [(0, {3: 1, 4: 1})], [[1, 2], [0, 1]]), "image of ray 0"),
        (RACE, Cone(1, 1, [(0, {3: 1, 4: 1})], [[1, 1], [0, 2]]), "image of ray 1"),
        (RACE, Cone(1, 1, [], [[2]]), "image of ray 0"),  # the state doubles from 1 to 2, but the constant must not
    ],
)
def test_rejects(subject, reason, why):
    with pytest.raises(Rejected, match=why):
        reason.check(subject, Work())


@pytest.mark.parametrize(
    "reason",
    [
        Cycle(1, 0),
        Cycle(0, 1),
        Box(1, -1, DOWN),
        Box(1, 1, {0: (float("nan"), 0), 3: (1, None)}),
        Cone(1, 1, [(0, {3: 1.0})], DRIFT),
        Cone(1, 1, [(0, {3: 1})], [[1, 1.0], [0, 1]]),
        Cone(1, 1, [(0, {3: 1})], [[1, 1]]),
        Cone(1, 1, [(0, {3: 1})], [[1], [1]]),
    ],
)
def test_refuses_what_is_not_a_reason(reason):
    with pytest.raises(Malformed):
        reason.check(LATE, Work())


@pytest.mark.parametrize(
    "reason", [Cycle(10**12, 1), Cycle(1, 10**12), Box(1, 10**12, DOWN), Cone(1, 10**12, [], [[1]])]
)
def test_a_small_reason_cannot_run_for_ever(reason):
    with pytest.raises(Undecided):
        reason.check(FALL, Work(1000))


def test_the_halting_part_follows_paths_through_the_layers():
    part = halting_part(net({0: {1: 1}, 3: {4: 1}, 4: {"bias": 1}}, {0: {3: 1}, 1: {0: 1}, 4: {4: Fraction(1, 2)}}))
    assert [(layer.weights, layer.bias) for layer in part.layers] == [
        (((3, 4, 1),), ((4, 1),)),
        (((0, 3, 1), (4, 4, Fraction(1, 2))), ()),
    ]


def test_no_reason_is_accepted_for_a_neighbouring_net_that_halts():
    random, refused = Random(7), 0
    for _ in range(500):
        layers, clip = random_layers(random), random.choice([None, None, 5])
        if isinstance(reason := decide(net(*layers, clip=clip), 32), NeverHalts):
            for _ in range(8):
                changed = copy.deepcopy(layers)
                row = random.choice(changed).setdefault(random.randrange(4), {})
                row[random.choice([0, 1, 2, 3, "bias"])] = random.choice([1, -1, Fraction(1, 9)])
                if (halted := simulate(net(*changed, clip=clip), 20)) and halted[1] > 1:
                    refused += 1
                    with pytest.raises(Rejected):
                        replace(reason, start=min(reason.start, halted[1] - 1)).check(net(*changed, clip=clip), Work())
    assert refused > 100


RANGES = [(None, None), (None, -1), (-2, 0), (0, 0), (1, 3), (2, None)]


def points(bounds):
    return [x for x in range(-9, 10) if (bounds[0] is None or bounds[0] <= x) and (bounds[1] is None or x <= bounds[1])]


def test_the_halting_part_follows_the_layers_backwards():
    layers = [Affine(4, 4, ((target, source, 1),), ((source, 1), (target, 1))) for target, source in ((2, 3), (1, 2))]
    part = halting_part(Net((*layers, Affine(4, 4, ((0, 1, 1), (2, 2, 1))))))
    assert [layer.weights for layer in part.layers] == [((2, 3, 1),), ((1, 2, 1),), ((0, 1, 1),)]
    assert [layer.bias for layer in part.layers] == [((2, 1),), ((1, 1),), ()]


def test_a_unit_that_a_box_leaves_out_is_zero():
    for inner, outer in product([*RANGES, None], repeat=2):
        wanted = set(points(inner or (0, 0))) <= set(points(outer or (0, 0)))
        assert inside({3: inner} if inner else {}, {3: outer} if outer else {}) == wanted


@pytest.mark.parametrize("bias", [(), ((0, -1),)])
def test_the_image_of_a_box_holds_the_images_of_its_points(bias):
    for a, b, v, w in product(RANGES, RANGES, (1, -2), (1, -2)):
        low, high = Boxes(Work()).linear(0, {0: a, 1: b}, Affine(2, 1, ((0, 0, v), (0, 1, w)), bias))[0]
        images = [v * x + w * y - len(bias) for x in points(a) for y in points(b)]
        assert (low is None or low <= min(images)) and (high is None or max(images) <= high)


@pytest.mark.parametrize(("clip", "rectify"), [(None, True), (2, True), (2, False)])
def test_rays_are_clamped_only_if_one_linear_piece_serves_all(clip, rectify):
    def clamped(w, x):
        x = x if clip is None else max(-clip * w, min(x, clip * w))
        return max(x, 0) if rectify else x

    for w, x, y in product((0, 1, 3), range(-7, 8), range(-7, 8)):
        rays = [(1, {3: x} if x else {}), (w, {3: y} if y else {})]
        mixtures = [(1, 1), (1, 99), (99, 1)]
        if all(clamped(s + t * w, s * x + t * y) == s * clamped(1, x) + t * clamped(w, y) for s, t in mixtures):
            images = Rays(Work()).clamp(0, rays, clip, rectify)
            assert [(scale, ray.get(3, 0)) for scale, ray in images] == [(1, clamped(1, x)), (w, clamped(w, y))]
        else:
            with pytest.raises(Rejected, match="not linear"):
                Rays(Work()).clamp(0, rays, clip, rectify)
