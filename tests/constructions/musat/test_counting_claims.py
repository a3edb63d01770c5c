"""The claims about codes, counts, norms and priors: each one fails when what it is about is broken."""

from fractions import Fraction
from itertools import product

import mpmath
import pytest

from constructions.musat import lehmer, norms, priors
from constructions.musat.codes import lengths, pruning
from tests.common import check, point, stored
from verify import exists, exp, given, holds, recursive, when
from verify.codes import (
    body_bits,
    code_bits,
    factorial,
    floor_log2,
    lehmer_bits,
    power,
    value_bits,
)
from verify.kernel import codec
from verify.kernel.arithmetic.reals import rational
from verify.kernel.certificates import Witness, world_at
from verify.kernel.errors import Rejected
from verify.kernel.limits import Work
from verify.looped import concrete, run

W, m, N = lengths.W, lengths.m, lehmer.N

# A gamma code without its leading zeros, which is not prefix-free.
short_sum = recursive(
    "kraft_sum",
    lambda f, n: when(n <= 0, 0, f(n - 1) + power(body_bits(n - 1, m)) / power(code_bits(n - 1, m) - floor_log2(n))),
    sort="real",
)
TOO_STRONG = {  # a false variant of each claim, and a point at which it fails
    "code/length": (holds(code_bits(W, m) <= 3 * W * floor_log2(W) + (9 + value_bits(m)) * W), {"W": 3, "m": 1}),
    "code/kraft": (holds(short_sum(W) <= 1), {"W": 4, "m": 1}),
    "permutation/counting": (holds(N * floor_log2(N) <= lehmer_bits(N)), {"N": 4}),
}


def value_at(term, statement, **values):
    return rational(world_at(statement, point(statement, **values), Work()).value(term))


@pytest.mark.parametrize("name", TOO_STRONG)
def test_a_stronger_lemma_is_refuted(name):
    statement, values = TOO_STRONG[name]
    assert check(statement, Witness(point(statement, **values))).verdict == "refuted"


@pytest.mark.parametrize(("name", "lemma"), [("code/length", "the claim"), ("code/kraft", "one more")])
def test_the_stored_proof_of_a_stronger_lemma_breaks_where_it_differs(name, lemma):
    with pytest.raises(Rejected, match=f"lemma '{lemma}'"):
        check(TOO_STRONG[name][0], stored(name).evidence)


def test_the_prior_does_not_diverge_by_that_proof_if_a_net_costs_n_squared():
    decay, total, size = priors.decay, priors.total, priors.N
    large = given((size >= total) & (size >= exp(22 * decay + 2)))
    statement = exists(factorial(size) * exp(-decay * size * size) <= total, where=[large])
    with pytest.raises(Rejected, match="lemma 'the claim'"):
        check(statement, stored("prior/normalises").evidence)


@pytest.mark.parametrize("decay", ["0", "0.01", "0.7", "5"])
def test_the_permutation_nets_outweigh_their_size_by_stirling(decay):
    with mpmath.workdps(100):
        size = mpmath.ceil(mpmath.exp(22 * mpmath.mpf(decay) + 2))
        assert mpmath.loggamma(size + 1) - mpmath.mpf(decay) * (13 * size + 9) > mpmath.log(size)


def test_the_kraft_sum_is_that_of_the_gamma_code():
    found = [value_at(lengths.kraft_sum(W), lengths.kraft.build(), W=size, m=1) for size in (1, 2, 3, 4)]
    assert found == [Fraction(1, 2), Fraction(5, 8), Fraction(3, 4), Fraction(25, 32)]


def test_the_norm_and_the_count_are_what_their_names_say():
    delta, statement = Fraction(1, 4), norms.collapse.build()
    for levels, p in product([(0, 3, 6, 4), (3, 3), (1,)], (1, 2, 3)):
        theta = [delta * (level - 3) for level in levels]
        values = {"n": len(levels), "m": 3, "p": p, "delta": delta, "M": 1, "level": list(levels)}
        assert value_at(norms.norm(norms.n), statement, **values) == sum(abs(x) ** p for x in theta)
        assert value_at(norms.nonzeros(norms.n), statement, **values) == sum(map(bool, theta))


@pytest.mark.parametrize(
    ("claim", "before", "after"),
    [(pruning.drop_unused_channel, ("", 2), ("0", 2)), (pruning.drop_empty_layer, ("", 1), ("", None))],
)
def test_the_refuted_readings_change_the_runs(claim, before, after):
    nets = {held.loop.name: concrete(held.loop.net) for held in codec.reread(claim.build()).activations}
    assert {name: (run(net, 50).output, run(net, 50).steps) for name, net in nets.items()} == {
        "before": before,
        "after": after,
    }
