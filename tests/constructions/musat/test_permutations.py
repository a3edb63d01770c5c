"""The binary-output net, and the Lehmer code."""

import math
import random
from dataclasses import replace
from itertools import permutations

import pytest

from constructions.musat import binary, lehmer
from tests.constructions.musat.faults import fault, verdict_at, without
from tests.looped.dense import dense_run
from verify import Malformed
from verify.codes import LehmerCode
from verify.formats.nets import net_to_json
from verify.kernel.codec import reread
from verify.looped import Trace, concrete, run


@pytest.mark.parametrize(("N", "size"), [(4, 59), (8, 102), (16, 181), (64, 633), (256, 2397), (1024, 9385)])
def test_the_binary_net_prints_and_has_the_listed_size(N, size):
    pi, width = random.Random(N).sample(range(N), N), N.bit_length() - 1
    net, wanted = concrete(binary.permutation_binary(pi)), ("".join(f"{x:0{width}b}" for x in pi), N * width + 3)
    assert (run(net, 20_000), net.nonzeros) == (Trace(*wanted), size)
    assert N > 16 or dense_run(net_to_json(net), 100) == wanted


@pytest.mark.parametrize("N", [1, 2, 6])
def test_the_binary_net_needs_a_power_of_two(N):
    with pytest.raises(Malformed, match="power of two"):
        binary.permutation_binary(list(range(N)))


def test_the_refutation_needs_a_net_that_works_and_a_large_N():
    statement = reread(binary.binary_needs.build())
    values = {**binary.settings([2, 0, 3, 1]), "c": 9, "image": 2, "place": 1}
    assert verdict_at(statement, **values) is None
    assert verdict_at(without(statement, "low", "digits"), **values) == "proved"
    assert verdict_at(replace(statement, where=()), **values | {"c": 1}) == "proved"


def test_the_rank_is_the_place_in_dictionary_order():
    assert [lehmer.rank_of(images) for images in permutations(range(5))] == list(range(120))


def test_a_map_that_is_not_injective_has_no_lehmer_code():
    statement = replace(lehmer.lehmer.build(), where=())
    assert verdict_at(statement, N=2, pi=[1, 1], sigma=[0, 1], place=0) == "refuted"  # its rank is too large
    assert verdict_at(statement, N=2, pi=[0, 0], sigma=[0, 1], place=1) == "refuted"  # it shares a rank


class Wasteful(LehmerCode):
    def __init__(self, size):
        self.size, self.width = size, math.factorial(size).bit_length()


class Backwards(LehmerCode):
    """A sound code of the same length, but not the one that the theorem is about."""

    def encode(self, permutation):
        return super().encode(permutation[::-1])

    def decode(self, text):
        return super().decode(text)[::-1]


@pytest.mark.parametrize(("code", "message"), [(Wasteful, "(0,) has the code 0"), (Backwards, "(0, 1) has the code 1")])
def test_another_encoder_fails_the_claim(monkeypatch, code, message):
    monkeypatch.setattr(lehmer, "LehmerCode", code)
    assert message in fault(lehmer.lehmer_runs)
