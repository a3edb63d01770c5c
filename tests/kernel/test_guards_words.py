"""Printed domains, tables, weights and numbers that mutation found untested."""

from fractions import Fraction

import pytest

from tests.kernel.points import N, i, natural, tok, vocab, x
from verify import E, block, exp, known, sqrt
from verify.kernel import words
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.language.functions import Forall, Given, Unknown
from verify.kernel.language.terms import INV, Add, If, Multiply, Number, term
from verify.kernel.limits import Work
from verify.support import numerals


@pytest.mark.parametrize(
    ("sort", "shape", "low", "low_open", "high", "high_open", "wanted"),
    [
        ("int", (), 0, False, 3, True, "u in [3]"),
        ("real", (), 0, False, 3, True, "u in the reals in [0, 3)"),
        ("int", (), 0, True, 3, True, "u in the integers in (0, 3)"),
        ("int", (), 0, False, 3, False, "u in the integers in [0, 3]"),
        ("int", (), 0, False, None, True, "u >= 0"),
        ("real", (), 0, True, None, False, "real u > 0"),
        ("int", (2,), 1, False, None, False, "u: [2] -> the integers in [1, inf)"),
        ("real", (), None, False, 3, False, "u in the reals in (-inf, 3]"),
        ("int", (), None, False, None, False, "u in the integers"),
    ],
)
def test_a_domain(sort, shape, low, low_open, high, high_open, wanted):
    low, high = (None if bound is None else term(bound) for bound in (low, high))
    assert words.domain(Unknown("input", "u", tuple(map(term, shape)), sort, low, low_open, high, high_open)) == wanted


@pytest.mark.parametrize(
    ("expr", "wanted"),
    [
        (Add(()), "0"),
        (Multiply((Number(-1),)), "-1"),
        (Multiply((Number(-1), Number(-2), x)), "-(-2 * x)"),
        (Multiply((Number(-1), i, x)), "-i * x"),
        (Multiply((INV(x), i)), "1 / x * i"),
        (INV(-2), "1 / (-2)"),
        (INV(0), "1 / 0"),
        (INV(Multiply((i, x))), "1 / (i * x)"),
        (If(i == 0, x, i), "x if i == 0 else i"),
        (N + natural(i), "N + natural(i)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_term(expr, wanted):
    assert words.show(expr) == wanted


def test_a_quantifier_is_printed_with_its_range():
    assert words.quantified(Forall((i,), (term(3),), i <= 2)) == "i <= 2 for all i in [3]"
    assert words.quantified(Forall((), (), N <= 2)) == "N <= 2"


def test_a_table_says_how_many_cells_it_leaves_out():
    assert words.meaning(Given("parameter", "K", (), "int", (), 7)) == "K = 7"
    assert words.meaning(natural) == "natural(n) = n"
    assert words.meaning(known("t", [*range(1, 65), 0, 0])).endswith("; 63: 64; else 0")
    assert words.meaning(known("t", [*range(1, 66), 0, 0])).endswith("; 63: 64; 1 more cells; else 0")


def test_weights_show_each_factor_and_index():
    grid = block("grid", 2, 2)
    assert words.weights(vocab.to(grid, 2) @ grid.to(tok, 3) + tok.fill(4), "") == [
        "the product of",
        "  vocab[i] -> grid[j, j2]: 2",
        "and",
        "  grid[i, i2] -> tok[j]: 3",
        "tok[j]: 4",
    ]


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (term(Fraction(-1, 3)), "-1/3"),
        (1 - sqrt(2), "-sqrt(2) + 1"),
        (2 * E - 3, "2*e - 3"),
        (exp(sqrt(2)), "exp(sqrt(2))"),
        ((E + 2) / (E + 1), "(e + 2)/(e + 1)"),
        (1 / (E + 1) / (E + 1), "1/(e + 1)/(e + 1)"),
        (exp(E), "about 15.1542622415"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_number(value, wanted):
    assert numerals.number(Evaluator({}, Work()).value(value)) == wanted
