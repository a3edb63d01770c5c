"""The second opinions can disagree: each is shown a proof of something false, as if the kernel had let it through."""

from dataclasses import replace
from fractions import Fraction

from constructions.cui_wei_he import lookup
from tests.common import stored
from verify import Input, holds
from verify.kernel import codec
from verify.kernel.certificates import Proof
from verify.kernel.language.terms import ZERO
from verify.kernel.proof.theory import Lemma
from verify.runner.opinions import second_opinions


def opinions(certificate, **changes):
    return {name: ask() for name, ask in second_opinions(codec.reread(replace(certificate, **changes))).items()}


def test_both_object_to_the_proof_for_other_weights():
    certificate = stored("lookup/one-head")
    run = certificate.statement.run
    mutant = replace(certificate.statement, run=replace(run, net=replace(run.net, embed=-run.net.embed)))
    said = opinions(certificate, statement=mutant)
    assert "embedding" in said["z3"] and "does not follow" in said["z3"]
    assert "finds the opposite" in said["sympy"]


def test_sympy_objects_to_a_false_equation():
    certificate = replace(stored("lookup/one-hot"), statement=lookup.one_hot_logits.build(Fraction(-3, 2)))
    assert "finds the opposite" in second_opinions(codec.reread(certificate))["sympy"]()


def test_sympy_objects_to_a_witness_that_does_not_fail():
    certificate = stored("lookup/bias-one-half")
    assert opinions(certificate) == {"z3": False, "sympy": None}
    assert "finds the opposite" in opinions(certificate, statement=lookup.computes_f.build())["sympy"]


def test_both_object_to_a_false_formula():
    evidence = Proof((), (), (Lemma("the claim", None, ZERO, ()),))
    said = opinions(stored("lookup/bias-one-half"), statement=holds(Input("x") >= 0), evidence=evidence)
    assert all(isinstance(answer, str) for answer in said.values())
