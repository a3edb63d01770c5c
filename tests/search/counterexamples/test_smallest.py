"""Which counterexample is found, and how it is written."""

from fractions import Fraction

from verify import Input, Length, Parameter, Size, exp, holds
from verify.kernel import codec
from verify.search.counterexamples.smallest import Hunt


def found(test):
    hunt = Hunt(codec.reread(holds(test)))
    counterexample = hunt.smallest(None, lambda _: None)
    return {value.name: value.default for value in counterexample.point} if counterexample else hunt.cleared


def test_reals_are_as_plain_as_will_do():
    x, c = Input("x"), Parameter("c")
    assert found((x <= Fraction(123456, 10007)) | (x >= 14)) == {"x": 13}
    assert found((x <= Fraction(3, 7)) | (x >= Fraction(4, 7))) == {"x": Fraction(1, 2)}
    assert found(exp(c) < 100) == {"c": 5}


def test_a_size_far_from_the_least_is_tried():
    V, n = Size("V"), Length("n")
    assert found((V == 1) | (n < 200)) == {"V": 2, "n": 200}


def test_the_order_of_the_sizes_is_told():
    assert "sizes by V + n, which reach V + n = " in found(Size("V") + Length("n") >= 2)
