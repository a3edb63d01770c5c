"""The second opinions can disagree: each is shown a proof of something false, as if the kernel had let it through."""

import math
from dataclasses import replace
from fractions import Fraction

import pytest
import z3

from constructions.classics import counting
from constructions.cui_wei_he import lookup
from tests.common import ROOT, stored
from tests.runner.required_opinions import faults
from verify import Head, Input, Layer, Length, Size, block, blocks, eq, holds, implies, minimum, positional, when
from verify.kernel import codec
from verify.kernel.certificates import Certificate, Proof
from verify.kernel.errors import Malformed
from verify.kernel.language.matrices import Part
from verify.kernel.language.nodes import Node, walk
from verify.kernel.language.terms import ZERO, term
from verify.kernel.looped import nets
from verify.kernel.proof.theory import Lemma
from verify.looped import LoopedTransformer, concrete, loop, looped_net, misfits, nonzeros, prints, state, transformer
from verify.runner.opinions import second_opinions
from verify.runner.opinions.lemmas import Decider
from verify.runner.opinions.restatements import AsReals
from verify.testing import sympy_disagrees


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


def reweighted(statement, source, target, change=lambda entry: entry + 1):
    """The statement with other weights from one block to another, or with another bias if the source is None."""
    done, changed = {}, []

    def rebuilt(part):
        if isinstance(part, tuple):
            return tuple(map(rebuilt, part))
        return done[id(part)] if isinstance(part, Node) else part

    for node in walk(statement):
        new = type(node)(*rebuilt(tuple(node.contents())))
        if isinstance(new, Part) and (new.source and new.source.name, new.target.name) == (source, target):
            changed.append(new := replace(new, entry=change(new.entry)))
        done[id(node)] = new
    assert changed
    return done[id(statement)]


def sympy_says(certificate, **changes):
    return second_opinions(codec.reread(replace(certificate, **changes)))["sympy"]()


wire = blocks("halt emit bit")
count, n, t = block("count"), Size("n"), Length("t", min=0)
COUNTER = looped_net(
    [*wire, count],
    count.to(count, 1) + count.fill(1) + count.to(wire[0], 1) + wire[0].fill(1 - n) + wire[1].fill(1),
)
CLIPPED = looped_net([*wire, count], count.to(count, 1) + count.fill(-1), clip=3)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (holds(state(loop(COUNTER), count)(t) == t), holds(state(loop(COUNTER), count)(t) == minimum(t, 5))),
        (holds(state(loop(CLIPPED), count)(t) == -minimum(t, 3)), holds(state(loop(CLIPPED), count)(t) == -t)),
        (holds(nonzeros(COUNTER) == 4 + (n != 1)), holds(nonzeros(COUNTER) == 5)),
        (holds(misfits(COUNTER) == (n > 2)), holds(misfits(COUNTER) == 0)),
        (prints(loop(COUNTER), 1, n, lambda i, j: j < 0, steps=n + 1), prints(loop(COUNTER), 1, n, eq, steps=n + 1)),
        (
            prints(loop(COUNTER), n, 1, lambda i, j: j < 0, steps=n + 1),
            prints(loop(COUNTER), n, 1, lambda i, j: j < 0, steps=n + 2),
        ),
    ],
    ids=["state", "clip", "non-zeros", "alphabet", "bits", "halting"],
)
def test_sympy_tells_true_from_false_about_a_looped_net(true, false):
    assert sympy_says(Certificate("test", true, Proof((), (), ()))) is None
    assert "finds the opposite" in sympy_says(Certificate("test", false, Proof((), (), ())))


@pytest.mark.parametrize("claim", ["append/any-machine", "append/copy", "two-token/any-system", "memory/u15-2"])
def test_sympy_objects_to_other_weights_under_a_manager(claim):
    certificate = stored(claim)
    mutant = reweighted(certificate.statement, "vocab", "tok", lambda entry: 0 * entry)
    assert "finds the opposite" in sympy_says(certificate, statement=mutant)


def test_sympy_objects_to_a_simulation_that_is_too_slow():
    certificate = stored("append/any-machine")
    assert "finds the opposite" in sympy_says(certificate, statement=replace(certificate.statement, pace=term(2)))


def test_sympy_objects_to_a_table_that_breaks_the_lag_rules():
    certificate = stored("append/palindrome")
    values = [replace(x, cells=x.cells[1:]) if x.name == "f" else x for x in certificate.statement.values]
    said = sympy_says(certificate, statement=replace(certificate.statement, values=tuple(values)))
    assert "break assumption" in said


def test_sympy_is_not_listed_for_matrices_that_it_never_ran():
    never = holds(implies(t > 10**6, state(loop(COUNTER), count)(t) == t))
    assert sympy_says(Certificate("test", never, Proof((), (), ()))) is False


def test_z3_decides_shared_lemmas_once_a_run_and_only_the_very_same(tmp_path, monkeypatch):
    asked, decide = [], Decider.decide
    monkeypatch.setattr(Decider, "decide", lambda *args: asked.append(args) or decide(*args))
    general, instance = stored("append/any-machine"), stored("append/copy")
    assert second_opinions(instance, tmp_path)["z3"]() is None
    assert len(asked) > 50
    asked.clear()
    assert second_opinions(general, tmp_path)["z3"]() is None and not asked
    mutant = codec.reread(replace(instance, statement=reweighted(instance.statement, None, "unit")))
    assert "does not follow" in second_opinions(mutant, tmp_path)["z3"]()


def test_a_missing_opinion_fails_ci():
    def said(claim, *checkers):
        result = {"id": claim, "verdict": "proved", "expected": "proved", "checked_by": checkers}
        return list(faults([result], ROOT / "proofs"))

    assert said("relu/max", "kernel", "z3", "sympy") == said("summarise/progress", "kernel", "z3") == []
    assert said("relu/max", "kernel") == ["relu/max is not checked by z3", "relu/max is not checked by sympy"]
    assert len(said("histogram/slope-1000", "kernel")) == 1


def test_sympy_objects_to_a_count_that_the_matrices_do_not_give():
    assert "finds the opposite" in counting.by_sympy(100, {"a" * 10: [10] * 10})


@pytest.mark.parametrize("gap", [1, 2])
def test_z3_knows_a_product_of_integers_among_reals(gap):
    k, c, x = Length("k"), Length("c"), Input("x")
    cases = implies(x <= k * c, t > k * c, x <= t - gap)
    certificate = Certificate("test", holds(cases), Proof((), (), (Lemma("the claim", None, ZERO, ()),)))
    assert (second_opinions(codec.reread(certificate))["z3"]() is None) == (gap == 1)


@pytest.mark.parametrize(
    ("claim", "follows"),
    [
        (lambda k, x: implies(k > t, k >= t + 1), True),
        (lambda k, x: implies(when(x > 0, k, 1) != t, x > 0, (k >= t + 1) | (k + 1 <= t)), True),
        (lambda k, x: implies(k > t, k >= t + 2), False),
        (lambda k, x: implies(x > t, x >= t + 1), False),
        (lambda k, x: implies(k / 2 > t, k / 2 >= t + 1), False),
        (lambda k, x: implies(when(k > 0, x, 1) > t, when(k > 0, x, 1) >= t + 1), False),
    ],
)
def test_integers_as_reals_keep_their_gaps_and_reals_get_none(claim, follows):
    negation = (reals := AsReals()).translate(~claim(Length("k"), Input("x")))
    assert z3.SimpleSolver().check(negation, *reals.gaps) == (z3.unsat if follows else z3.sat)


def test_sympy_sees_a_fault_in_our_own_run_of_a_net(monkeypatch):
    net = concrete(CLIPPED)
    assert sympy_disagrees(net) is None
    monkeypatch.setattr(nets, "clamp", lambda value, clip, rectify: value)
    assert sympy_disagrees(net) == "it has another state after iteration 4"


def test_sympy_sees_a_fault_in_our_own_run_of_a_looped_transformer(monkeypatch):
    (key, mean), position = blocks("key mean"), positional(lambda p, _: count.fill(p))
    layer = Layer([Head(count.to(key, 1), count.to(key, 1), count.to(mean, Fraction(1, 2)))])
    net = LoopedTransformer([*wire, count, mean], layer, rows=3, causal=True, clip=5, position=position)
    assert sympy_disagrees(net, 4) is None
    monkeypatch.setattr(transformer, "round", math.floor, raising=False)
    assert "another state" in sympy_disagrees(net, 4)


def test_sympy_tries_a_statement_with_no_proof():
    held = state(loop(COUNTER), count)(t)
    assert sympy_disagrees(holds(held == t)) is None
    assert "finds the opposite" in sympy_disagrees(holds(held <= 2))
    assert "no point" in sympy_disagrees(holds(implies(t > 10**6, held == t)))
    with pytest.raises(Malformed, match="expected a concrete net"):
        sympy_disagrees(COUNTER)
