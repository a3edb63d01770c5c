"""Each way in which a row can fail to fit its kind."""

from dataclasses import FrozenInstanceError
from fractions import Fraction

import pytest

from verify.kernel import certificates, codec, limits
from verify.kernel.errors import Malformed, Undecided
from verify.kernel.language.nodes import Node, frozen
from verify.kernel.language.terms import ONE, Number

GIVEN = ["Given", "parameter", "t", ["2"], "int"]
UNFIT = {
    "a row that is an object": ({"0": "Number"}, "expected a list"),
    "a row that is text": ("Number", "expected a list"),
    "an empty row": ([], "expected a list"),
    "a missing field": (["Number"], "has 1 fields, not 0"),
    "a missing field before the defaults": (GIVEN, "has 6 fields, not 4"),
    "a sort that is not one": (["Var", "x", "natural"], "expected int or real"),
    "a reference to itself": (["Not", 1], "found a reference to node 1"),
    "a fraction for an integer": (["FloatFormat", "7/2", "0", "9"], "expected int"),
    "a pair of three": ([*GIVEN, [[["0"], "1", "1"]]], "a list of 2"),
    "a kind that only inherits its fields": (["Activation"], "no kind of node"),
    "a kind from outside the kernel": (["Intruder"], "no kind of node"),
}


@frozen
class Intruder(Node):
    pass


@pytest.mark.parametrize("name", UNFIT)
def test_unfit(name):
    row, reason = UNFIT[name]
    with pytest.raises(Malformed, match=reason):
        codec.decode([["Number", "1"], row], Node)


def test_a_reference_is_never_read_as_a_number():
    with pytest.raises(Malformed, match="expected int or Fraction"):
        codec.decode([["Number", 5]], Node)


def test_the_nodes_are_a_list_and_defaults_may_be_left_off():
    with pytest.raises(Malformed, match="a list of nodes"):
        codec.decode(7, Node)
    assert codec.decode([["Var", "x"]], Node).sort == "int"


@pytest.mark.parametrize("value", [10**limits.DIGITS, Fraction(1, 10**limits.DIGITS)], ids=["large", "small"])
def test_a_number_too_long_to_read_is_not_written(value):
    with pytest.raises(Malformed, match="digits"):
        codec.encode(Number(value))


def test_a_node_cannot_be_changed_and_is_equal_only_to_itself():
    @frozen
    class Holder(Node):
        value: Node

    with pytest.raises(FrozenInstanceError):
        Holder(ONE).value = None
    assert Holder(None) != Holder(None)


def test_a_number_too_long_to_print_is_undecided_and_another_error_is_ours():
    with pytest.raises(Undecided, match="too long"), certificates.bounded():
        str(10**9999)
    with pytest.raises(ValueError, match="invalid literal"), certificates.bounded():
        int("x")


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(Malformed, match="cannot be read"):
        certificates.load(tmp_path / "absent.json")
