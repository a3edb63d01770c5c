"""The rules against brute force, and a case for each of their guards that mutation found untested."""

import random
from fractions import Fraction
from itertools import product

import pytest

from tests.kernel.formulas import ROUNDS
from verify.kernel import limits
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.errors import Malformed, Rejected, Undecided
from verify.kernel.language.functions import Defined, Forall, Given, define
from verify.kernel.language.terms import (
    ONE,
    TRUE,
    ZERO,
    Add,
    Multiply,
    Number,
    Symbol,
    Term,
    Var,
    term,
    variables,
    when,
)
from verify.kernel.limits import Work
from verify.kernel.proof.literals import Normaliser
from verify.kernel.proof.rules import Derivation, Farkas, Step
from verify.kernel.proof.theory import AXIOMS, Computation, Obligations, Theory

n, k, x = Var("n"), Var("k"), Var("x", "real")


def derivation(claim=x <= 0, measure=ZERO):
    return Derivation((), {}, claim, measure, Work())


def theory(*declared):
    return Theory(Obligations(declared, [], {}, {}), Work())


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_propagation_keeps_every_model(seed):
    chance, atoms, accepted = random.Random(seed), range(10, 16), 0

    def clause(*lengths):
        return [chance.choice([atom, -atom]) for atom in chance.sample(atoms, chance.choice(lengths))]

    for _ in range(40):
        proof, models = derivation(), [set(model) for model in product(*((atom, -atom) for atom in atoms))]
        while models:
            proof.assume(given := clause(1, 2, 2, 2, 3, 3, 3, 3, 4, 4))
            models = [model for model in models if model.intersection(given)]
            assert not (models and proof.contradictory)
            assert not any(model & proof.false for model in models)
            try:
                derived = proof.propagate(clause(0, 1, 2, 3))
            except Rejected:
                continue
            accepted += 1
            assert all(model.intersection(derived) for model in models)
    assert accepted > 40


@pytest.mark.parametrize("name", AXIOMS)
def test_the_axioms_are_true_and_use_nothing_unspecified(name):
    evaluator, keys = Evaluator({}, Work()), [var.key for var in variables(AXIOMS[name])]
    for values in product([-2, -1, Fraction(-1, 2), 0, Fraction(1, 3), 1, 2, 4], repeat=len(keys)):
        assert evaluator.holds(AXIOMS[name], dict(zip(keys, map(evaluator.reals.of, values), strict=True)))


def test_a_step_of_no_known_kind_is_rejected():
    with pytest.raises(Rejected, match="not a rule"):
        derivation().apply(Step())


def test_the_induction_hypothesis_holds_from_zero_to_below_the_measure():
    for value, usable in ((-1, False), (0, True), (2, True), (3, False)):
        proof = derivation((n != 3) | (x <= 0), n)
        if value < 3:
            proof.apply(Farkas((n < 3, n > value), (1, 1)))
        _, negative, not_smaller = proof.induct(proof.polynomials([term(value), x]))
        assert ({negative, not_smaller} <= proof.false) == usable


def test_only_integers_of_integers_are_integers():
    normaliser = Normaliser((), Work())
    for value, whole in ((when(x <= 0, n, k), True), (when(x <= 0, n, x), False), (when(x <= 0, x, n), False)):
        assert normaliser.is_integer(normaliser.polynomial(value, {})) == whole
    assert not any(normaliser.is_integer(normaliser.polynomial(value, {})) for value in (n * x, n + x, n + k / 2))


def test_a_term_of_no_known_kind_is_refused():
    for reader in (Normaliser((), Work()).polynomial, Normaliser((), Work()).literal, Evaluator({}, Work()).value):
        with pytest.raises(Malformed, match="expected a"):
            reader(Term(), {})


@pytest.mark.parametrize(
    ("factors", "reason"), [([x] * (limits.DEGREE + 1), "degree"), ([Add((Number(2**9000),))] * 8, "bits")]
)
def test_a_product_is_limited(factors, reason):
    with pytest.raises(Undecided, match=reason):
        Normaliser((), Work()).polynomial(Multiply(tuple(factors)), {})


g, h = (Symbol(("proof", name), ("int",), "real") for name in "gh")
pair = Symbol(("proof", "pair"), ("int", "int"), "real")
c, real = Symbol(("proof", "c"), (), "real"), Symbol(("proof", "r"), ("real",), "real")


@pytest.mark.parametrize(
    "group",
    [
        [Defined(g, (n,), when(n <= 0, 0, g(n + Number(0) * n)))],
        [Defined(g, (n,), when(n <= -1, 0, g(n - 1)))],
        [Defined(g, (n,), when(n <= 0, 0, g(Add((n, Number(-1), ONE)))))],
        [Defined(g, (n,), when(n <= 0, 0, 1 + when(g(n) <= 0, 0, 1)))],
        [Defined(pair, (n, k), when(k <= 0, 0, pair(k, k - 1)))],
        [Defined(pair, (n, k), when(k <= 0, 0, pair(k - 1, k + 1)))],
        [Defined(real, (x,), when(x <= 0, 0, real(x - 1)))],
        [Defined(g, (n,), when(n <= 0, 0, h(n))), Defined(h, (n,), when(n <= 0, 0, g(n) + 1))],
        [Defined(g, (n,), when(n <= 0, 0, h(n - 1))), Defined(h, (n,), c()), Defined(c, (), g(5) + 1)],
        [Defined(c, (), ZERO), Defined(g, (n,), c())],
        [Defined(g, (n,), ZERO), Defined(c, (), g(5))],
    ],
)
def test_calls_that_do_not_plainly_fall(group):
    with pytest.raises(Malformed, match="may not terminate"):
        theory().extend(group)


def test_every_member_of_a_group_is_in_the_name_space_of_the_proof():
    with pytest.raises(Rejected, match="own name space"):
        theory().extend([Defined(c, (), ZERO), define(("model", "d"), [], ZERO)])


def test_a_computation_covers_its_first_case_and_reads_only_whole_cells():
    table = Given("parameter", "t", (2,), "int", (((0,), 1),))
    for claim, reason in (
        (Forall((n,), (term(2),), table(n) == 0), "false at {'n': 0}"),
        (Forall((n,), (ONE,), ONE <= n), "false at {'n': 0}"),
        (Forall((), (), ~TRUE), "false at {}"),
        (Forall((), (), table(-1) == 0), "has no cell"),
        (Forall((n,), (term(Fraction(1, 2)),), TRUE), "not an integer"),
    ):
        with pytest.raises(Rejected, match=reason):
            theory(table).accept(Computation("lemma", claim))


def test_a_computation_pays_for_each_case_and_limits_its_numbers():
    with pytest.raises(Undecided, match="steps"):
        Evaluator({}, Work(50)).value(Add((ONE,) * 100))
    with pytest.raises(Undecided, match="steps"):
        Evaluator({}, Work(5000)).exception(Forall((n,), (term(100),), Add((n,) * 100) >= 0))
    with pytest.raises(Undecided, match="bits"):
        Evaluator({}, Work()).value(Multiply((Number(2**9000),) * 8))


def test_a_sum_of_fractions_is_limited():
    with pytest.raises(Undecided, match="bits"):
        Normaliser((), Work()).polynomial(Add(tuple(Number(Fraction(1, p**9000)) for p in (3, 5, 7, 11))), {})
