"""A proof must reach every goal, and a witness must lie in the domain and fail there."""

from dataclasses import replace

import pytest

from tests.common import check, point, settle, stored
from tests.kernel.copier import FALSE, N, a, b, copier
from verify import (
    Input,
    Table,
    decodes,
    exists,
    holds,
    known,
    run,
)
from verify.kernel.certificates import Proof, Witness
from verify.kernel.errors import Rejected
from verify.kernel.language.terms import TRUE, ZERO
from verify.kernel.proof.theory import Lemma


def test_the_copier_is_right():
    assert settle(decodes(run(copier(), a, b), b)).verdict == "proved"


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
