"""Random statements, true and false: the search and the kernel together agree with brute force and with z3."""

import random
from itertools import product

import pytest
import z3

from tests.common import check, settle
from tests.kernel.formulas import ROUNDS, meaning, random_formula
from verify import Length, Size, Table, Token, holds, implies, recursive, when
from verify.kernel import codec
from verify.kernel.errors import Rejected, Undecided
from verify.kernel.language.terms import Var
from verify.search.solve import solve
from verify.search.solver.boolean import Refutation
from verify.search.solver.direct import Translator

RANGE = range(-2, 3)
LEAVES = [Length(name, min=RANGE[0], max=RANGE[-1]) for name in "ab"]


def is_true(formula):
    return all(meaning(formula, {"a": a, "b": b}) for a, b in product(RANGE, repeat=2))


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_verdicts_agree_with_brute_force_and_z3(seed):
    chance, proofs, false = random.Random(seed), [], []
    for _ in range(25):
        formula = implies(*(random_formula(chance, LEAVES, 2, linear=True) for _ in range(3)))
        solver, translate = z3.Solver(), Translator().translate
        solver.add(z3.Not(translate(formula)), *(translate((x >= RANGE[0]) & (x <= RANGE[-1])) for x in LEAVES))
        assert (solver.check() == z3.unsat) == is_true(formula)
        statement = codec.reread(holds(formula & (sum(LEAVES) <= 99)))
        try:
            evidence, _ = solve(statement)
        except Undecided:
            assert is_true(formula)  # on so small a domain, a counterexample is always found
            continue
        assert (check(statement, evidence).verdict == "proved") == is_true(formula)
        (proofs if is_true(formula) else false).append(evidence if is_true(formula) else statement)
    assert len(proofs) >= 5 and len(false) >= 2
    for statement, proof in product(false, proofs):
        with pytest.raises(Rejected):
            check(statement, proof)


@pytest.mark.parametrize("seed", range(20))
def test_clause_learning_gives_a_core_that_is_unsatisfiable(seed):
    chance, variables = random.Random(seed), range(1, 10)
    clauses = [{v * chance.choice([1, -1]) for v in chance.sample(variables, 3)} for _ in range(45)]
    refutation = Refutation(clauses, lambda assignment: [-literal for literal in assignment])
    core = [refutation.clauses[n] for n in refutation.core() if n not in refutation.parents]
    for signs in product([1, -1], repeat=9):
        true = {sign * v for sign, v in zip(signs, variables, strict=True)}
        assert not all(true.intersection(clause) for clause in core)


def test_z3_finds_a_table_that_no_simple_point_is():
    size = Size("K")
    f, a = Table("f", (size,), below=size), Token("a", below=size)
    statement = codec.reread(holds(~((f(f(f(a))) == a) & (f(a) != a) & (f(a) > f(f(a))) & (a == 0))))
    witness, found = solve(statement)
    assert found.smallest and witness.values[0].default == 3 and check(statement, witness).verdict == "refuted"


def test_a_failed_search_names_its_lemma_and_a_hint_gets_past_it():
    n, k = Length("n", min=0), Var("k")
    power = recursive("power", lambda power, k: when(k <= 0, 1, power(k - 1) * (k + 1)))
    with pytest.raises(Undecided, match=r'no proof of "the claim".*no counterexample either'):
        settle(holds(power(n) >= 1))

    def hints(prover):
        prover.prove("positive", power(k) >= 1, unfold=[power(k)], measure=k, induct=[{k: k - 1}], about=power(k))
        prover.prove("the claim")

    assert settle(holds(power(n) >= 1), hints).verdict == "proved"
