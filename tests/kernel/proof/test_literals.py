"""Normal forms keep the meaning of a formula, and every clause or bound that they record is true."""

import random
from fractions import Fraction
from math import prod

import pytest

from tests.kernel.formulas import INTEGERS, REALS, ROUNDS, meaning, random_formula, random_term
from verify.kernel import words
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.reals import rational
from verify.kernel.language.terms import substitute
from verify.kernel.limits import Work
from verify.kernel.proof.literals import Normaliser


class Recording(Normaliser):
    def __init__(self):
        super().__init__((), Work())
        self.clauses = []

    def assume(self, literals):
        self.clauses.append(list(literals))


class Reading:
    """What each number means at one point, from its key alone."""

    def __init__(self, normaliser, values):
        self.meanings = {}
        for key, number in normaliser.numbers.items():
            match key:
                case "var", name, _:
                    self.meanings[number] = values[name]
                case "if", test, yes, no:
                    self.meanings[number] = self.value(yes if self.truth(test) else no)
                case "and", parts:
                    self.meanings[number] = all(map(self.truth, parts))
                case "bound", polynomial, strict:
                    self.meanings[number] = self.meets(polynomial, strict)

    def value(self, polynomial):
        return sum(c * prod(self.meanings[atom] for atom in monomial) for monomial, c in dict(polynomial).items())

    def meets(self, polynomial, strict):
        return self.value(polynomial) < 0 if strict else self.value(polynomial) <= 0

    def truth(self, literal):
        return self.meanings[abs(literal)] == (literal > 0)


def random_point(chance):
    return {"i": chance.randint(-3, 3), "j": chance.randint(-3, 3), "x": Fraction(chance.randint(-12, 12), 6)}


@pytest.mark.parametrize("seed", range(8 * ROUNDS))
def test_normal_forms_keep_the_meaning(seed):
    chance = random.Random(seed)
    for _ in range(100):
        normaliser, formula = Recording(), random_formula(chance, INTEGERS + REALS * (seed % 2), 3)
        literal = normaliser.literal(formula, {})
        for _ in range(8):
            reading = Reading(normaliser, values := random_point(chance))
            assert reading.truth(literal) == meaning(formula, values), words.show(formula)
            assert all(any(map(reading.truth, clause)) for clause in normaliser.clauses)
            assert all(reading.meets(*bound) == reading.truth(number) for number, bound in normaliser.bounds.items())
            assert all(Fraction(reading.meanings[atom]).denominator == 1 for atom in normaliser.integers)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_evaluation_and_substitution_keep_the_meaning(seed):
    chance, leaves = random.Random(seed), INTEGERS + REALS
    for _ in range(150):
        term, values, evaluator = random_term(chance, leaves, 3), random_point(chance), Evaluator({}, Work())
        known = {var.key: evaluator.reals.of(values[var.name]) for var in leaves}
        assert rational(evaluator.value(term, known)) == meaning(term, values)
        swapped = substitute(term, INTEGERS, INTEGERS[::-1])
        assert meaning(swapped, values) == meaning(term, {**values, "i": values["j"], "j": values["i"]})
