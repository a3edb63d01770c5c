"""Scores too large for an exponential still give a verdict."""

from verify import Head, Layer, Transformer, blocks, eq, positional
from verify.models import computes, model


def test_a_wrong_model_with_huge_scores_is_refuted():
    (vocab, tok, got), (h, place) = blocks("vocab tok got", 2), blocks("h place")
    latest = Head(q=h.fill(10**13), k=place.to(h, 1), v=tok.to(got, eq))
    net = Transformer(
        vocab.to(tok, eq), [Layer([latest])], got.to(vocab, eq), True, positional(lambda i, _: place.fill(i))
    )
    outcomes = [computes(model(net, max_len=3, tokens=[0, 1], spec=spec)).settle(True) for spec in ("x[0]", "x[i]")]
    assert [outcome.verdict for outcome in outcomes] == ["refuted", "proved"]
