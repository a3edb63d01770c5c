"""A hint can name a function or a goal by a value, and gets what the released names give."""

import pytest

from tests.common import settle
from verify import Layer, Malformed, Size, Token, Transformer, activation, block, blocks, decodes, eq, holds, run
from verify.hints import Axiom, Goal, Prover
from verify.kernel import codec
from verify.looped import loop, looped_net, state

N = Size("N")
a = Token("a", below=N)
vocab, late = blocks("vocab late", N)
layer = Layer(up=vocab.to(vocab, eq), down=vocab.to(late, eq))
copying = run(Transformer(vocab.to(vocab, eq), [layer], late.to(vocab, eq), causal=True), a)


def test_an_activation_leads_to_the_function_that_it_reads():
    prover = Prover(codec.reread(decodes(copying, a)))
    assert prover.function(activation(copying, "logits", vocab)) is prover.function("net logits vocab")
    assert prover.function(activation(copying, "layer 1", vocab)) is prover.function("net embedding vocab")
    assert prover.function(N.function) is prover.function("N")
    with pytest.raises(Malformed, match="nothing has written that block"):
        prover.function(activation(copying, "embedding", late))
    with pytest.raises(Malformed, match="the statement does not have"):
        prover.function(activation(run(copying.net, a, name="other"), "logits", vocab))


def test_the_sites_of_a_loop():
    halt, emit, bit = map(block, ["halt", "emit", "bit"])
    counting = loop(looped_net([halt, emit, bit], bit.to(bit, 1) + bit.fill(1)))
    prover = Prover(codec.reread(holds(state(counting, bit)(2) == 2)))
    assert prover.function(state(counting, bit)) is prover.function("net state bit")
    assert prover.function(counting.function("layer 1", bit)) is prover.function("net layer 1 bit")


def test_goals_and_axioms_are_their_names():
    def hints(prover):
        prover.prove(Goal.CLAIM, use=[(Axiom.TIMES_POSITIVE, {"x": N, "y": N})])
        assert "the claim" in prover.theory.proved_goals

    assert settle(holds(N * N > 0), hints).verdict == "proved"
