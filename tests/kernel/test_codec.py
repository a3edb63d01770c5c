"""Bytes become nodes only if each row fits its kind, and nothing else passes for a term."""

import json
from dataclasses import FrozenInstanceError
from fractions import Fraction

import pytest

from tests.common import check
from tests.kernel.copier import FALSE, by_using
from verify import (
    Statement,
    holds,
)
from verify.kernel import certificates, codec, limits
from verify.kernel.certificates import Certificate
from verify.kernel.errors import Malformed, Undecided
from verify.kernel.language.functions import Defined
from verify.kernel.language.nodes import Node, frozen
from verify.kernel.language.terms import ONE, Add, Number, Symbol
from verify.kernel.proof.rules import Use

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


class TestOnlyTermsAreTerms:
    c = Symbol(("proof", "c"), (), "int")

    def rows(self):
        harmless = Defined(self.c, (), Add((ONE, ONE)))
        proof = by_using(Use(self.c, ()), definitions=((harmless,),))
        return json.loads(certificates.dumps(Certificate("test", holds(FALSE), proof)))

    @pytest.mark.parametrize("smuggled", [{"Add": [0, 1]}, [["Number", "1"]], "c() + 1", [True], [1.0], [-1], [999]])
    def test_json_in_place_of_a_term(self, smuggled):
        document = self.rows()
        next(row for row in document["nodes"] if row[0] == "Add")[1] = smuggled
        with pytest.raises(Malformed, match=r"node \d+: expected"):
            certificates.loads(json.dumps(document).encode())

    def test_an_iterator_in_place_of_a_term(self):
        with pytest.raises(Malformed, match="found a list_iterator"):
            codec.reread(Add(iter([ONE, self.c()])))

    def test_a_number_in_place_of_a_term(self):
        with pytest.raises(Malformed, match="expected Term"):
            codec.reread(Add((ONE, 0)))

    def test_the_definition_that_they_would_have_hidden(self):
        looping = Defined(self.c, (), self.c() + 1)
        with pytest.raises(Malformed, match="may not terminate"):
            check(holds(FALSE), by_using(Use(self.c, ()), definitions=((looping,),)))

    def test_a_kind_of_statement_from_outside_the_kernel(self):
        @frozen
        class Holds(Statement):
            where: tuple = ()

        with pytest.raises(Malformed, match="not one of the kernel's classes"):
            codec.reread(Holds())
