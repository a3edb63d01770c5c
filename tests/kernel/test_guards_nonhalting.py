"""The pieces of a reason for not halting, each against plain arithmetic."""

from itertools import product

import pytest

from verify.kernel.errors import Rejected
from verify.kernel.limits import Work
from verify.kernel.looped.nets import Affine, Net
from verify.kernel.looped.nonhalting import Boxes, Rays, halting_part, inside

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
