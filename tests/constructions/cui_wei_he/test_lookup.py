import random
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import count, product

import ml_dtypes
import numpy
import pytest
import sympy

from constructions.cui_wei_he import control, lookup, lookup_variants, positions
from tests.common import check, claims_in, command, point, settle, stored
from tests.constructions.cui_wei_he import appendix_b
from verify import RealTable, decodes, run
from verify.kernel import codec
from verify.kernel.arithmetic.reals import Exact
from verify.kernel.certificates import Witness, world_at
from verify.kernel.errors import Rejected
from verify.kernel.language.matrices import Part
from verify.kernel.language.nodes import Node, walk
from verify.kernel.limits import Work
from verify.search.counterexamples.smallest import Hunt


def as_sympy(value):
    def total(terms):
        return sum(c * sympy.sqrt(r) * sympy.exp(sum(k * sympy.sqrt(s) for s, k in q)) for (q, r), c in terms)

    if not isinstance(value, Exact):
        return sympy.Integer(value)
    return total(value.top) / sympy.prod(total(factor) ** power for factor, power in value.bottom)


@pytest.mark.parametrize("K", range(1, 7))
def test_the_matrices_are_those_of_an_independent_transcription(K):
    chance = random.Random(K)
    f = [[chance.randrange(K) for _ in range(K)] for _ in range(K)]
    statement = codec.reread(lookup.computes_f.build())
    net, instance = statement.run.net, world_at(statement, point(statement, K=K, f=f, a=0, b=0), Work()).instance()
    (layer,), stream = net.layers, net.stream
    first, second = layer.heads
    product_ = layer.up.terms[0]

    def flat(matrix, sources, targets):
        rows = instance.flatten(matrix, sources, targets)
        width = sum(len(instance.coordinates(block)) for block in targets)
        return sympy.Matrix([[as_sympy(row.get(column, 0)) for column in range(width)] for row in rows])

    theirs, h, units = appendix_b.matrices(K, lambda i, j: f[i - 1][j - 1] + 1), first.q.targets, layer.up.targets
    ours = [
        ("embedding", flat(net.embed, [net.vocabulary], stream)),
        ("W_Q prev", flat(first.q, stream, h)),
        ("W_Q self", flat(second.q, stream, h)),
        *(("W_K", flat(head.k, stream, h)) for head in layer.heads),
        *(("W_V", flat(head.v, stream, h)) for head in layer.heads),
        ("W_O", sympy.Matrix.vstack(*(flat(head.o, h, stream) for head in layer.heads))),
        ("W_A", flat(product_.left, stream, stream)),
        ("W_B", flat(product_.right, stream, units)),
        ("W_1", flat(layer.up, stream, units)),
        ("b_1", flat(layer.up, [None], units)),
        ("W_2", flat(layer.down, units, stream)),
        ("b_2", flat(layer.down, [None], stream)),
        ("W", flat(net.unembed, stream, net.unembed.targets)),
    ]
    assert {name for name, _ in ours} == set(theirs) and net.causal and not net.position.terms
    assert [name for name, matrix in net.matrices.items() if None in matrix.sources] == ["layer 1 up"]
    for name, matrix in ours:
        assert matrix.shape == theirs[name].shape, name
        assert {sympy.cancel(gap) for gap in set(matrix - theirs[name])} == {0}, name


def swapped(node, old, new):
    """The node with one of the nodes inside it replaced."""
    if node is old:
        return new
    if isinstance(node, tuple | list):
        return tuple(swapped(item, old, new) for item in node)
    if isinstance(node, Node) and any(inner is old for inner in walk(node)):
        return type(node)(*swapped(node.contents(), old, new))
    return node


def blocks_of(net):
    """Each block of each matrix, with the words that the lemmas about that matrix have in their names."""
    places = {"embed": "embedding", "q": "query", "k": "key", "v": "value", "o": "output", "up": "pre-activation"}
    places |= {"down": "feed-forward", "unembed": "logits"}
    for name, matrix in net.matrices.items():
        *start, last = name.split()
        for number, part in enumerate(matrix.parts):
            yield pytest.param(part, " ".join([*start[2:], places[last]]), id=f"{name} {number}")


COMPUTES_F = lookup.computes_f.build()
certificate = cache(stored)


@pytest.mark.parametrize("factor", [0, 2, -1])
@pytest.mark.parametrize(("part", "place"), list(blocks_of(COMPUTES_F.run.net)))
def test_the_stored_proof_fits_no_other_weights(part, place, factor):
    """Even if the test for a stale certificate is skipped, the kernel stops at a lemma about the changed matrix."""
    mutant, genuine = (
        swapped(COMPUTES_F, part, Part(part.source, part.target, factor * part.entry)),
        certificate("lookup/computes-f"),
    )
    assert codec.encode(mutant) != codec.encode(genuine.statement) == codec.encode(COMPUTES_F)
    with pytest.raises(Rejected, match=f"lemma '[^']*{place}"):
        check(mutant, genuine.evidence)


def first_failure(t):
    """With b_1 = -t for 0 <= t < 1, the answer is right for every f exactly when 2 - t > 2(K - 1)(1 - t)."""
    return next(K for K in count(2) if 2 - t <= 2 * (K - 1) * (1 - t))


def test_the_sizes_at_which_a_bias_first_fails():
    assert [first_failure(Fraction(t)) for t in ("1/2", "9/10", "60/61")] == [3, 7, 32]


@pytest.mark.parametrize(("bias", "size"), [("-1/2", 3), ("-0.9", 7), ("-60/61", 32), ("1/3", 2), ("-2", 2)])
def test_the_smallest_counterexample(bias, size):
    done = command("counterexample", "lookup/computes-f", "--set", f"bias={bias}", "--json")
    result = claims_in(done)["lookup/computes-f"]
    witness = result["witness"]
    assert (done.returncode, result["verdict"], witness["parameters"]["K"], result["smallest"]) == (
        0,
        "refuted",
        size,
        True,
    )
    f, (a, b), logits = witness["parameters"]["f"], witness["input"], [0] * size
    for i, j in product(range(size), repeat=2):
        logits[f[i][j]] += max(0, (i == a) + (j == b) + Fraction(bias))
    assert witness["position"] == 1 and witness["expected"] == f[a][b] != witness["got"]
    assert logits[witness["got"]] >= logits[f[a][b]] and witness["logits"] == list(map(str, logits))


def test_a_bias_of_minus_three_halves_has_no_counterexample_and_is_not_one_hot():
    done = command("counterexample", "lookup/computes-f", "--set", "bias=-3/2")
    assert done.returncode == 1 and done.stdout.startswith("PROVED") and "every K >= 1" in done.stdout
    assert "wanted 1, got 1/2" in settle(lookup.one_hot_logits.build(Fraction(-3, 2))).finding.text


def test_the_error_margin_is_tight():
    """With the bounds closed, the errors can be placed so that the logits tie."""
    limit = 1 / (2 * lookup.K - 1)
    error = RealTable("error", (lookup.K, lookup.K), min=-limit, max=limit)
    statement = decodes(run(lookup.lookup(lambda ij: error(*ij) - 1), lookup.a, lookup.b), lookup.f(lookup.a, lookup.b))
    found = Hunt(codec.reread(statement)).smallest(None, lambda _: None)
    assert found.point[0].default == 2 and check(statement, Witness(found.point)).finding.details["tie"]


def worst_lead_in_float8(K):
    """The least lead of the right logit over any input and any f, with ml_dtypes doing the rounding."""

    def e4m3(x):
        return numpy.asarray(x, dtype=numpy.float64).astype(ml_dtypes.float8_e4m3fn).astype(numpy.float64)

    w = {name: e4m3(numpy.array(m, dtype=float)) for name, m in appendix_b.matrices(K, lambda i, j: 1).items()}
    leads = []
    for a, b in [(0, 0), (0, 1)]:  # every other input is one of these with the tokens renamed
        x, heads = w["embedding"][[a, b]], []
        for query in ("W_Q prev", "W_Q self"):
            weights = numpy.exp(e4m3(x[1] @ w[query]) @ e4m3(x @ w["W_K"]).T / numpy.sqrt(K))
            heads.append(e4m3(weights / weights.sum() @ e4m3(x @ w["W_V"])))
        hidden = e4m3(numpy.maximum(e4m3(x[1] + numpy.concatenate(heads) @ w["W_O"]) @ w["W_1"] + w["b_1"][0], 0))
        leads.append(e4m3(hidden[a * K + b]) - e4m3(hidden.sum() - hidden[a * K + b]))
    return min(leads)


def test_float8_first_ties_at_nine_and_is_wrong_at_ten():
    assert [numpy.sign(worst_lead_in_float8(K)) for K in range(2, 11)] == [1] * 7 + [0, -1]
    nine = certificate("lookup/float8")
    assert nine.evidence.values[0].default == 9 and check(nine.statement, nine.evidence).finding.details["tie"]
    f = [[int(i + j > 0) for j in range(10)] for i in range(10)]
    assert not check(nine.statement, Witness(point(nine.statement, K=10, f=f, a=0, b=0))).finding.details["tie"]


def test_the_variant_within_appendix_a_has_no_projection_and_fills_the_stream():
    net = lookup_variants.within_appendix_a()
    (layer,) = net.layers
    assert all(head.o is None and head.q.targets == head.v.targets for head in layer.heads)
    assert tuple(block for head in layer.heads for block in head.v.targets) == net.stream


@pytest.mark.parametrize(
    "claim",
    [
        lookup.single_token,
        lookup.pair_indicator,
        lookup_variants.no_output_projection,
        lookup_variants.one_head,
        control.controlled,
        control.two_layers,
        positions.causal_pairs,
    ],
    ids=lambda claim: claim.id,
)
def test_each_construction_is_refuted_without_its_bias(claim):
    statement = claim.build()
    (bias,) = (part for part in statement.run.net.layers[-1].up.parts if part.source is None)
    assert settle(swapped(statement, bias, Part(None, bias.target, 0 * bias.entry))).verdict == "refuted"


def test_the_impossibility_proofs_need_their_hypotheses():
    """Without the causal mask, the first position does see the second token, and the proof stops at attention."""
    statement = positions.any_pair.build()
    net = statement.activations[0].run.net
    with pytest.raises(Rejected, match="layer 1 head 1 inner is the same"):
        check(swapped(statement, net, replace(net, causal=False)), certificate("positions/any-pair").evidence)
