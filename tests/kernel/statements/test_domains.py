"""No statement is true for want of a point, of a meaning, or of weights that are fixed before the input."""

from dataclasses import replace
from fractions import Fraction

import pytest

from tests.common import check, point, settle
from tests.kernel.copier import N, a, b, by_using, copier, prover_for, tok, vocab
from verify import (
    Input,
    Layer,
    Length,
    Size,
    Table,
    Token,
    activation,
    at,
    block,
    decodes,
    eq,
    equals,
    forall,
    given,
    holds,
    positional,
    recursive,
    run,
    sqrt,
    when,
)
from verify.kernel.errors import Malformed, Rejected
from verify.kernel.language.functions import Given
from verify.kernel.language.terms import Var
from verify.kernel.proof.rules import Use
from verify.search.solver.problem import NoProof


class TestEmptyDomains:
    @pytest.mark.parametrize(
        "statement",
        [
            holds(Input("x", min=Fraction(3, 2), max=Fraction(1, 2)) > 5),
            holds(Input("x", above=1, max=1) > 5),
            holds(Token("a", below=0) > 5),
            holds(Table("f", (N,), below=0)(0) > 5),
            holds(N > 5, where=[given(N < 0)]),
            holds(N > 5, where=[forall([N], lambda i: i < 0)]),
        ],
    )
    def test_are_bad_input(self, statement):
        with pytest.raises(Malformed, match="domain is empty"):
            settle(statement)

    def test_a_proof_from_a_contradiction_needs_an_example_that_it_cannot_have(self):
        statement = holds(N > 5, where=[given(N < 1)])
        proof = by_using(Use("domain of N", ()), Use("assumption 1", ()))
        for value, broken in ((0, "domain of N"), (1, "assumption 1")):
            with pytest.raises(Rejected, match=f"domain has a point: the values break '{broken}'"):
                check(statement, replace(proof, example=point(statement, N=value)))
        with pytest.raises(Rejected, match="expected one value for each of: N"):
            check(statement, proof)

    def test_an_assumption_may_not_mention_an_activation(self):
        logit = activation(run(copier(0), a), "logits", vocab)
        with pytest.raises(Malformed, match="may not depend on an activation"):
            settle(holds(logit(0, a) == 1, where=[given(logit(0, a) == 1)]))
        with pytest.raises(Malformed, match="may not depend on an activation"):
            settle(holds(Input("x", min=1, max=logit(0, a)) <= logit(0, a)))


class TestWeightsAreFixed:
    @pytest.mark.parametrize("which", ["up", "down"])
    def test_a_feed_forward_weight_may_not_read_the_input(self, which):
        weights = {"up": tok.to(tok, eq), "down": tok.to(tok, eq), which: tok.to(tok, a)}
        with pytest.raises(Malformed, match=f"'layer 1 {which}' depends on the input a"):
            replace(copier(), layers=[Layer(**weights)])

    @pytest.mark.parametrize(
        "peek",
        [
            a,
            Size("M", min=a, max=a),
            Table("t", (a + 1,), below=N)(0),
            recursive("peek", lambda peek, n: a + n)(0),
            Given("input", "secret", (), "int", ())(),
        ],
    )
    def test_a_weight_may_not_read_the_input(self, peek):
        with pytest.raises(Malformed, match="'unembed' depends on the input"):
            copier(unembed=tok.to(vocab, lambda i, j: j == peek))

    def test_nor_may_a_size_or_a_position_term(self):
        with pytest.raises(Malformed, match="depends on the input n"):
            copier(unembed=tok.to(block("out", Length("n")), eq))
        with pytest.raises(Malformed, match="'position' depends on the input a"):
            replace(copier(), position=positional(lambda p, n: tok.fill(a)))

    def test_nor_by_a_bare_symbol(self):
        net = copier(unembed=tok.to(vocab, lambda i, j: j == a.function.symbol()))
        with pytest.raises(Malformed, match="a is used without its definition"):
            settle(decodes(run(net, b), a))

    def test_nor_through_another_network(self):
        with pytest.raises(Malformed, match="depends on an activation"):
            copier(activation(run(copier(), 0, name="other"), "logits", vocab)(0, 0))

    def test_only_a_position_term_may_read_the_position(self):
        with pytest.raises(Malformed, match="mentions the variable p"):
            copier(Var("p"))


class TestMeaning:
    @pytest.mark.parametrize(
        ("statement", "reason"),
        [
            (decodes(run(copier(1 + 0 * (1 / (N - 1))), a), a), "division by zero"),
            (decodes(run(copier(1 + 0 * sqrt(-N)), a), a), "root of a negative"),
            (decodes(run(copier(1 + 0 * Table("t", (N,), below=2)(N)), a), a), "has no cell"),
            (decodes(run(copier(), a, b), b, position=99), "has no position 99"),
            (decodes(run(copier(), a, b), b, position=-1), "has no position -1"),
            (equals(run(copier(), N), at("logits", vocab.fill(0))), "has no index"),
            (holds(activation(run(copier(), a), "logits", vocab)(0, N) >= 0), "has no index"),
            (holds(activation(run(copier(), a), "logits", vocab)(7, 0) >= 0), "has no position 7"),
        ],
    )
    def test_what_has_no_meaning_is_not_proved(self, statement, reason):
        prover = prover_for(statement)
        with pytest.raises(NoProof):
            prover.prove("well defined")
        with pytest.raises(Malformed, match=reason):
            settle(statement)

    def test_a_guard_gives_it_a_meaning(self):
        assert settle(decodes(run(copier(when(N == 1, 1, 1 + 0 * (1 / (N - 1)))), a), a)).verdict == "proved"

    @pytest.mark.parametrize("size", [N / 2, sqrt(N)])
    def test_a_size_is_an_integer(self, size):
        with pytest.raises(Malformed, match="needs an integer"):
            prover_for(decodes(run(copier(unembed=tok.to(block("out", size), eq)), a), 0))

    def test_a_size_is_not_negative(self):
        spare = block("spare", N - 2)
        net = replace(copier(), embed=vocab.to(tok, eq) + vocab.to(spare, 1))
        with pytest.raises(NoProof):
            prover_for(decodes(run(net, a), a)).prove("well defined")
