"""Ways in which a proof checker of this design has been, or could be, made to accept something false or empty."""

import json
from dataclasses import replace
from fractions import Fraction

import pytest

from tests.common import check, point, settle, stored
from verify import (
    Head,
    Input,
    Layer,
    Length,
    Matrix,
    Size,
    Statement,
    Table,
    Token,
    Transformer,
    activation,
    at,
    block,
    blocks,
    decodes,
    eq,
    equals,
    exists,
    forall,
    given,
    holds,
    known,
    positional,
    recursive,
    run,
    sqrt,
    when,
)
from verify.kernel import certificates, codec
from verify.kernel.certificates import Certificate, Proof, Witness
from verify.kernel.errors import Malformed, Rejected
from verify.kernel.language.functions import Defined, Given, define
from verify.kernel.language.nodes import frozen
from verify.kernel.language.terms import ONE, TRUE, ZERO, Add, Number, Symbol, Var
from verify.kernel.proof.rules import Use
from verify.kernel.proof.theory import Lemma
from verify.search.prover.prover import Prover
from verify.search.solver.problem import NoProof

N = Size("N")
a, b = Token("a", below=N), Token("b", below=N)
vocab, tok = blocks("vocab tok", N)
FALSE = ONE <= 0


def copier(weight=1, unembed=None):
    """Gives back the token that it reads."""
    return Transformer(embed=vocab.to(tok, eq), layers=[], unembed=unembed or weight * tok.to(vocab, eq), causal=True)


def prover_for(statement):
    return Prover(codec.reread(statement))


def by_using(*steps, example=(), definitions=()):
    goals = [Lemma(name, None, ZERO, steps) for name in ("well defined", "the claim")]
    return Proof(example, definitions, tuple(goals))


def test_the_copier_is_right():
    assert settle(decodes(run(copier(), a, b), b)).verdict == "proved"


class TestOnlyTermsAreTerms:
    c = Symbol(("proof", "c"), (), "int")

    def rows(self):
        harmless = Defined(self.c, (), Add((ONE, ONE)))
        proof = by_using(Use(self.c, ()), definitions=((harmless,),))
        return json.loads(certificates.dumps(Certificate("test", holds(FALSE), proof)))

    @pytest.mark.parametrize("smuggled", [{"Add": [0, 1]}, [["Number", "1"]], "c() + 1", [True], [1.0], [-1], [999]])
    def test_json_in_place_of_a_term(self, smuggled):
        document = self.rows()
        next(row for row in document["nodes"] if row[0] == "Add")[1] = smuggled
        with pytest.raises(Malformed, match=r"node \d+: expected"):
            certificates.loads(json.dumps(document).encode())

    def test_an_iterator_in_place_of_a_term(self):
        with pytest.raises(Malformed, match="found a list_iterator"):
            codec.reread(Add(iter([ONE, self.c()])))

    def test_a_number_in_place_of_a_term(self):
        with pytest.raises(Malformed, match="expected Term"):
            codec.reread(Add((ONE, 0)))

    def test_the_definition_that_they_would_have_hidden(self):
        looping = Defined(self.c, (), self.c() + 1)
        with pytest.raises(Malformed, match="may not terminate"):
            check(holds(FALSE), by_using(Use(self.c, ()), definitions=((looping,),)))

    def test_a_kind_of_statement_from_outside_the_kernel(self):
        @frozen
        class Holds(Statement):
            where: tuple = ()

        with pytest.raises(Malformed, match="not one of the kernel's classes"):
            codec.reread(Holds())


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


class TestNames:
    def test_a_table_named_like_a_generated_function_is_another_function(self):
        token = Table("token", (2,), below=N)
        assert settle(decodes(run(copier(), a, b), token(1))).verdict == "refuted"

    def test_a_statement_cannot_define_or_call_a_generated_function(self):
        generated = Symbol(("model", "net", "token"), ("int",), "int")
        with pytest.raises(Malformed, match="outside its own name space"):
            settle(decodes(run(copier(), a, b), Defined(generated, (Var("p"),), ZERO)(1)))
        with pytest.raises(Malformed, match="without its definition"):
            settle(decodes(run(copier(), a, b), generated(1)))

    def test_a_statement_cannot_leave_a_function_for_the_proof_to_choose(self):
        chosen = define(("proof", "c"), [], ZERO, sort="int")
        with pytest.raises(Malformed, match="without its definition"):
            check(holds(chosen.symbol() == 0), by_using(Use(chosen.symbol, ()), definitions=((chosen,),)))

    @pytest.mark.parametrize("twin", [Size("N", min=5), Length("N"), known("N", [1])(0)])
    def test_two_things_cannot_share_a_name(self, twin):
        with pytest.raises(Malformed, match="two different things are named N"):
            settle(holds(N + twin >= 0))

    def test_two_blocks_cannot_share_a_name(self):
        with pytest.raises(Malformed, match="two different things are named tok"):
            settle(decodes(run(copier(unembed=block("tok", N + 1).to(vocab, eq)), a), a))

    def test_two_runs_cannot_share_a_name(self):
        first, second = activation(run(copier(), a), "logits", vocab), activation(run(copier(), b), "embedding", tok)
        with pytest.raises(Malformed, match="two different things are named net"):
            settle(holds(first(0, a) == second(0, a)))

    @pytest.mark.parametrize("name", ["K >= 1, every f", "", "a\nPROVED", "2"])
    def test_a_name_cannot_pass_for_part_of_the_statement(self, name):
        with pytest.raises(Malformed, match="is not a name"):
            Size(name)

    def test_a_table_cannot_pass_for_a_builtin(self):
        with pytest.raises(Malformed, match="taken by a built-in"):
            settle(holds(known("exp", [0])(0) == 0))


class TestStrictness:
    @pytest.mark.parametrize("inexact", [0.5, 1.0, True, "1", None, float("nan")])
    def test_a_weight_is_exact(self, inexact):
        with pytest.raises(Malformed, match="not an exact number"):
            tok.to(vocab, lambda i, j: inexact)

    def test_an_inexact_number_does_not_pass_the_door(self):
        with pytest.raises(Malformed, match="found a float"):
            codec.reread(Number(0.5))

    def test_half_is_not_an_integer(self):
        with pytest.raises(Malformed, match="must hold integers"):
            Given("input", "a", (), "int", (), Fraction(1, 2))

    def test_python_cannot_branch_on_a_symbol(self):
        with pytest.raises(Malformed, match="no truth value"):
            tok.to(vocab, lambda i, j: 1 if i == j else 0)

    def test_a_misspelt_block_is_refused(self):
        with pytest.raises(Malformed, match="reads the block tock, but is given only: tok"):
            copier(unembed=block("tock", N).to(vocab, eq))
        with pytest.raises(Malformed, match="reads the block tock"):
            Layer(up=tok.to(vocab, eq), down=block("tock", N).to(tok, eq))
        with pytest.raises(Malformed, match="has no block tock"):
            equals(run(copier(), a), at("embedding", block("tock", N).fill(0)))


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


class TestEvidence:
    def test_every_goal_must_be_proved(self):
        certificate = stored("lookup/one-head")
        for goal in certificate.statement.obligations.goals:
            lemmas = tuple(lemma for lemma in certificate.evidence.lemmas if lemma.name != goal)
            with pytest.raises(Rejected, match=f"the goal '{goal}' is not proved"):
                check(certificate.statement, replace(certificate.evidence, lemmas=lemmas))

    def test_a_lemma_cannot_put_its_own_claim_under_a_goals_name(self):
        lemmas = tuple(Lemma(name, TRUE, ZERO, ()) for name in ("well defined", "the claim"))
        with pytest.raises(Rejected, match="is not proved"):
            check(holds(FALSE), Proof((), (), lemmas))

    def test_a_witness_must_be_in_the_domain(self):
        statement = holds(Table("f", (N,), below=2)(0) + Input("x", above=0) > 0)
        for values, reason in (
            ({"N": 1, "f": [0], "x": 0}, "domain of x"),
            ({"N": 1, "f": [-1], "x": 1}, "domain of f"),
            ({"N": 2, "f": [0], "x": 1}, "must have the shape"),
            ({"N": 1, "f": [0], "x": 1}, "finds nothing wrong"),
        ):
            with pytest.raises(Rejected, match=reason):
                check(statement, Witness(point(statement, **values)))

    def test_a_witness_cannot_replace_a_given_table(self):
        table = known("t", [1])
        with pytest.raises(Rejected, match="expected one value for each of: nothing"):
            check(holds(table(0) == 1), Witness((known("t", [2]),)))

    def test_a_tie_is_a_failure(self):
        judgement = settle(decodes(run(copier(0), a), a))
        assert judgement.verdict == "refuted" and judgement.finding.details["tie"]

    def test_an_answer_that_is_not_an_output_is_a_failure(self):
        assert "not an output" in settle(decodes(run(copier(), a), N)).finding.text

    def test_the_verdicts_on_existence_are_the_other_way_round(self):
        assert settle(exists(N > 2)).verdict == "proved"
        assert settle(exists(N < 1)).verdict == "refuted"


class TestWordsSayWhatWasChecked:
    @pytest.mark.parametrize(
        "make",
        [
            lambda: recursive("g", lambda g, x: Token("x", below=9)),
            lambda: forall([1], lambda x: Token("x", below=9) == 0),
            lambda: tok.to(vocab, Size("j")),
            lambda: replace(copier(), position=tok.fill(Size("n"))),
            lambda: run(copier(), Token("p", below=N)),
        ],
    )
    def test_an_unknown_cannot_pass_for_an_index(self, make):
        with pytest.raises(Malformed, match="names both an index and another value"):
            make()

    def test_an_unknown_may_have_the_name_of_an_index_that_is_never_printed(self):
        size = Size("k")
        wide, narrow = blocks("wide narrow", size)
        net = Transformer(wide.to(narrow, eq), [], narrow.to(narrow, eq) @ narrow.to(wide, eq), causal=True)
        assert settle(decodes(run(net, Token("a", below=size)), Token("a", below=size))).verdict == "proved"

    def test_existence_is_not_printed_as_universality(self):
        assert exists(N == 3).scope.startswith("whether some point exists")

    def test_an_empty_output_projection_cannot_pass_for_none(self):
        with pytest.raises(Malformed, match="has no weights"):
            Head(tok.to(tok, 0), tok.to(tok, 0), tok.to(tok, eq), o=Matrix())

    def test_every_network_is_printed(self):
        other = activation(run(copier(77), a, name="other"), "logits", vocab)
        words = "\n".join(codec.reread(decodes(run(copier(), a), other(0, a) > 0)).in_words())
        assert "other is this softmax transformer" in words and "77 * [i == j]" in words
        assert words.count("net is this softmax transformer") == 1

    @pytest.mark.parametrize("name", ["\rPROVED", "\x1b[2K", "\ud800"])
    def test_a_symbol_cannot_write_to_the_terminal(self, name):
        with pytest.raises(Malformed, match="printable"):
            Symbol(("proof", name), (), "int")
