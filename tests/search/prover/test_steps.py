"""The steps of `lemmas(...)`, and what an unknown tells the author."""

import pytest

from tests.common import check, settle
from verify import (
    Head,
    Layer,
    Length,
    Malformed,
    Size,
    Token,
    Tokens,
    Transformer,
    activation,
    attends,
    block,
    blocks,
    holds,
    lemma,
    lemmas,
    positional,
    recursive,
    run_word,
    when,
)
from verify.kernel import codec
from verify.search.prover.prover import Prover
from verify.search.prover.stuck import explain
from verify.search.solve import solve
from verify.search.solver.problem import NoProof
from verify.support.settings import settled

n = Length("n", min=2)
w, p = Tokens("w", n, below=2), Token("p", below=n)
power = recursive("power", lambda power, i: when(i <= 0, 1, 2 * power(i - 1)))
vocab, (bit, place, h, first, mixed) = block("vocab", 2), blocks("bit place h first mixed")


def run(*layers, out):
    return run_word(
        Transformer(vocab.to(bit, lambda t: t), layers, out.to(out, 1), True, positional(lambda i, _: place.fill(i))),
        n,
        w,
    )


def test_a_lemma_about_an_inner_activation_reaches_the_output():
    word = run(Layer(up=place.to(h, 1), down=h.to(first, 1)), out=first)
    prover = Prover(codec.reread(holds(activation(word, "logits", first)(p) >= 0)))
    hidden = activation(word, "layer 1 hidden", h)
    lemmas(lemma(lambda i: hidden(i) == i), lemma(lambda i: hidden(i) == i + 1))(prover)
    assert [failure.lemma.endswith("== i + 1") for failure in prover.failed_hints] == [True]
    assert prover.function(hidden).symbol in prover.forms.stated


def test_a_hint_is_read_under_a_setting():
    size = Size("size")
    statement, _ = settled(lambda: holds(power(n + size) > n + size), settings := {"size": "5"})
    hints = lemmas(lemma(lambda i: power(i) > i + size - size, induction="i"))
    assert check(statement, solve(statement, hints, settings=settings)[0]).verdict == "proved"


def test_a_head_that_is_not_there_is_named():
    with pytest.raises(Malformed, match="names the head 'layer 3 head 1'; the claim's heads are: none"):
        settle(holds(n >= 2), lemmas(attends("layer 3 head 1", lambda p: p)))


def test_an_unknown_names_the_site_and_what_came_before():
    selects = Layer([Head(q=h.fill(3), k=place.to(h, -1), v=bit.to(first, 1))])
    blurs = Layer([Head(q=h.fill(1), k=bit.to(h, 1), v=first.to(mixed, 1))])
    prover = Prover(codec.reread(holds(activation(run(selects, blurs, out=mixed), "logits", mixed)(p) < 0)))
    with pytest.raises(NoProof) as failure:
        prover.unaided.prove("the claim", None, is_hopeless=lambda: True)
    text = explain(prover.unaided, failure.value)
    assert 'could not tell which position "layer 2 head 1" attends to' in text
    assert '"layer 1 head 1" attends to 0, with at most 0.05' in text
    assert 'attends("layer 2 head 1", lambda p: ...)' in text
