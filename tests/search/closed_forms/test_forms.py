"""Closed forms of whole networks, and the hints that steer them."""

import pytest

from tests.common import settle
from verify import (
    Head,
    Layer,
    Length,
    Malformed,
    Parameter,
    Token,
    Tokens,
    Transformer,
    activation,
    blocks,
    eq,
    holds,
    lemma,
    lemmas,
    positional,
    recursive,
    run_word,
    total,
    when,
)
from verify.kernel import codec
from verify.kernel.errors import Undecided
from verify.kernel.language.terms import Var
from verify.search.prover.prover import Prover

n = Length("n")
w, p = Tokens("w", n, below=2), Token("p", below=n)
vocab, tok = blocks("vocab tok", 2)
h, place, mean = blocks("h place mean")


def averaged(value, causal):
    head = Head(q=tok.to(h, 0), k=tok.to(h, 0), v=value)
    position = positional(lambda i, _: place.fill(i))
    net = Transformer(vocab.to(tok, eq), [Layer(heads=[head])], mean.to(mean, 1), causal, position)
    return activation(run_word(net, n, w), "logits", mean)(p)


def test_a_causal_mean_of_the_positions():
    assert settle(holds(averaged(place.to(mean, 1), causal=True) == p / 2)).verdict == "proved"
    assert settle(holds(averaged(place.to(mean, 1), causal=False) == p / 2)).verdict == "refuted"


def test_a_causal_mean_of_the_tokens():
    ones = total("ones", lambda i: w(i), up_to=n)
    assert settle(holds(averaged(tok.to(mean, lambda i: i), True) == ones(p + 1) / (p + 1))).verdict == "proved"


def test_a_function_with_a_hinted_lemma_is_not_inlined():
    power = recursive("power", lambda itself, i: when(i <= 0, 1, 2 * itself(i - 1)))
    statement, i = codec.reread(holds(power(3) >= 1)), Var("i")
    plain, hinted = Prover(statement), Prover(statement)
    hinted.prove("positive", power(i) >= 1, unfold=[power(i)], measure=i, induct=[{i: i - 1}], about=power(i))
    assert plain.forms.evaluate(power(3), {}, frozenset()).value == 8
    assert not hinted.forms.evaluate(power(3), {}, frozenset()).value.is_number


def test_a_lemma_by_induction_is_used_wherever_it_fits():
    power = recursive("power", lambda itself, i: when(i <= 0, 1, 2 * itself(i - 1)))
    size = Length("size", max=10**9)
    statement = holds(power(size + 1) > size)
    with pytest.raises(Undecided, match='no proof of "the claim"'):
        settle(statement)
    assert settle(statement, lemmas(lemma(lambda i: power(i) > i, induction="i"))).verdict == "proved"


def test_a_false_lemma_is_named_and_proves_nothing():
    size, power = Length("size"), recursive("power", lambda itself, i: when(i <= 0, 1, 2 * itself(i - 1)))
    with pytest.raises(Undecided, match='no proof of "2 <= size"'):
        settle(holds(power(size) > size), lemmas(size >= 2))
    assert settle(holds(size >= 1), lemmas(size >= 2)).verdict == "proved"
    assert settle(holds(size >= 2), lemmas(size >= 2)).verdict == "refuted"


def test_a_lemma_about_an_unknown_that_was_set_is_passed_over():
    assert settle(holds(n >= 1), lemmas(Parameter("gone") * 0 == 0)).verdict == "proved"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: lemma(lambda i: w(i) >= 0, induction="j"), "no argument named 'j'"),
        (lambda: lemma(n >= 1), "takes a function of its integers"),
        (lambda: lemmas("n >= 1"), "expected a test"),
        (lambda: settle(holds(n >= 1), lemmas(total("other", lambda i: i)(n) >= 0)), "mentions other"),
        (lambda: total("empty", lambda: 1), "must take the index"),
    ],
)
def test_a_mistake_in_a_hint_is_named(build, message):
    with pytest.raises(Malformed, match=message):
        build()
