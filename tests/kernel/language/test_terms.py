"""A value is exact, a symbol is no Python value, and a block is spelt one way."""

from fractions import Fraction

import pytest

from tests.kernel.copier import N, a, copier, tok, vocab
from verify import (
    Layer,
    at,
    block,
    eq,
    equals,
    run,
)
from verify.kernel import codec
from verify.kernel.errors import Malformed
from verify.kernel.language.functions import Given
from verify.kernel.language.terms import Number, formula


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


def test_a_truth_value_of_python_is_no_formula():
    with pytest.raises(Malformed, match="expected a test"):
        formula(True)
