"""What a counterexample says."""

from fractions import Fraction

import pytest

from constructions.cui_wei_he import lookup
from tests.common import point, stored
from verify import (
    Input,
    Layer,
    Size,
    Token,
    Transformer,
    activation,
    apply,
    at,
    block,
    blocks,
    decodes,
    eq,
    equals,
    holds,
    implies,
    relu_net,
    run,
)
from verify.kernel import codec
from verify.kernel.certificates import Certificate, Witness
from verify.runner.judging import judge
from verify.wording.counterexamples import Clues

vocab, stream, unit = blocks("vocab stream unit", 2)
a = Token("a", below=2)
SWAPS = Transformer(
    vocab.to(stream, eq),
    [Layer(up=stream.to(unit, lambda i, j: 2 * (i != j)), down=unit.to(stream, eq))],
    stream.to(vocab, eq),
    True,
)


def refute(statement, clues=None, **values):
    statement = codec.reread(statement)
    outcome = judge(Certificate("test", statement, Witness(point(statement, **values))), clues or Clues())
    assert outcome.verdict == "refuted"
    return outcome


def test_tokens_have_the_users_names_and_the_json_keeps_their_ids():
    outcome = refute(decodes(run(SWAPS, 1, a), a), Clues(["yes", "no"]), a=0)
    assert outcome.detail == "a = 0: input ['no', 'yes'], position 1: wanted 'yes', got 'no' (logit 2 against 1)"
    assert (outcome.witness["input"], outcome.witness["expected"], outcome.witness["got"]) == ([1, 0], 0, 1)
    assert "word = '000#00'" in judge(stored("summarise/copy"), Clues("01#")).detail


def test_of_several_wrong_sites_the_first_is_named():
    wanted = [at("logits", vocab.fill(lambda j: j == a)), at("layer 1 hidden", unit.fill(0))]
    outcome = refute(equals(run(SWAPS, a), *wanted), a=0)
    assert outcome.detail.endswith("at layer 1 hidden unit[1], wanted 0, got 2")
    assert outcome.witness["site"] == "layer 1 hidden"


def test_a_formula_names_the_part_that_fails_first():
    x, (one, hidden, out) = Input("x"), map(block, ("one", "hidden", "out"))
    applied = apply(relu_net(one, one.to(hidden, 2), hidden.to(out, 1)), one.fill(x))
    inner, outer = activation(applied, "layer 1", hidden)(), activation(applied, "output", out)()
    outcome = refute(holds(implies(x >= 0, (x <= 9) & (outer <= x) & (inner <= x))), x=3)
    assert outcome.detail == "x = 3: wanted net.layer_1.hidden <= x, but net.layer_1.hidden is 6 and x is 3"
    assert outcome.witness["site"] == "layer 1"
    assert refute(holds((n := Size("n")) * n < 9), n=4).detail == "n = 4: wanted n^2 < 9, but n^2 is 16"


def test_a_changed_weight_is_traced_to_the_first_site_that_it_changes():
    broken, values = (
        lookup.computes_f.build(Fraction(-1, 2)),
        {"K": 3, "f": [[0, 1, 1], [1] * 3, [1] * 3], "a": 0, "b": 0},
    )
    outcome = refute(broken, Clues(unchanged=codec.reread(lookup.computes_f.build())), **values)
    assert outcome.detail.endswith("site 'layer 1 hidden': at position 1, unit[0, 0] is 3/2 in place of 1")
    assert "site" not in refute(broken, Clues(unchanged=decodes(run(SWAPS, a), a)), **values).witness


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ("permutation/no-halt-delay", "bit 1 is missing"),
        ("permutation/no-start-pulse", "bit 1 is the first that is wrong"),
        ("code/drop-empty-layer", "but before.halt(1) is 1 and after.halt(1) is 0"),
        ("loader/without-residual", "at net.region(time, index), wanted -1, got 0"),
    ],
)
def test_shipped_refutations(claim, words):
    assert words in judge(stored(claim)).detail
