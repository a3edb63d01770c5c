"""A statement in words must mean what was proved, so the printed text is read back with Python's own parser."""

import ast
import operator
import random
from fractions import Fraction

import pytest

from tests.kernel.formulas import INTEGERS, REALS, ROUNDS, meaning, random_formula
from verify import E, Input, Length, Parameter, Size, Table, holds, sqrt
from verify.kernel import words
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.language.terms import Add, Var
from verify.kernel.limits import Work
from verify.support import numerals

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.LtE: operator.le,
    ast.Lt: operator.lt,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def read(node, values):
    match node:
        case ast.Constant(value):
            return Fraction(value)
        case ast.Name("true"):
            return True
        case ast.Name(name):
            return values[name]
        case ast.List([test]):
            return int(read(test, values))
        case ast.IfExp(test, yes, no):
            return read(yes if read(test, values) else no, values)
        case ast.UnaryOp(op, operand):
            return not read(operand, values) if isinstance(op, ast.Not) else -read(operand, values)
        case ast.BoolOp(ast.And(), parts):
            return all(read(part, values) for part in parts)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return OPERATORS[type(op)](Fraction(read(left, values)), read(right, values))
        case ast.Call(ast.Name("implies"), [premise, conclusion]):
            return not read(premise, values) or read(conclusion, values)
    raise ValueError(ast.dump(node))


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_the_printed_formula_means_the_same(seed):
    chance = random.Random(seed)
    for _ in range(200):
        formula = random_formula(chance, INTEGERS + REALS, 3)
        printed = ast.parse(words.show(formula), mode="eval").body
        for _ in range(4):
            values = {"i": chance.randint(-2, 2), "j": chance.randint(-2, 2), "x": Fraction(chance.randint(-4, 4), 2)}
            assert read(printed, values) == meaning(formula, values), words.show(formula)


def test_the_scope_gives_every_bound():
    size = Size("K", min=2)
    c, x, n = Parameter("c", above=0), Input("x", min=0, below=1), Length("n", min=3, max=size)
    scope = holds(c + x + n + Table("f", (size, 2), below=5)(0, 0) >= 0).scope
    for part in (
        "K >= 2",
        "real c > 0",
        "f: [K] x [2] -> [5]",
        "x in the reals in [0, 1)",
        "n in the integers in [3, K]",
    ):
        assert part in scope
    assert "arithmetic lemma" in scope


def test_numbers_are_printed_exactly():
    value = Evaluator({}, Work()).value
    assert numerals.number(value(sqrt(8) / 6)) == "1/3*sqrt(2)"
    assert numerals.number(value(E / (E + 1) + 1 / (E + 1))) == "1"
    assert numerals.number(value(E / (E + 1))) == "e/(e + 1)"


def test_a_term_that_doubles_is_cut_short():
    term = Var("x")
    for _ in range(60):
        term = Add((term, term))
    assert "<too long to print>" in words.show(term)
