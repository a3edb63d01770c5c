"""Faults that users of other verifiers met on ReLU nets and real boxes, each with the right answer."""

import json
from fractions import Fraction

import pytest

from tests.users import verify

__all__ = ["verify"]

CLAIM = """
wire, unit, out = blocks("wire unit out")
x = Input("x", {bounds})
(y,) = outputs(relu_net(wire, wire.to(unit, {up}), unit.to(out, {down})), x)

@claim("mine/relu")
def relu_claim():
    return holds({test})
"""


@pytest.fixture
def prove(verify):
    def call(test, bounds, up=1, down=1):
        return verify("prove", "mine.py", "--json", source=CLAIM.format(test=test, bounds=bounds, up=up, down=down))

    return call


def refuted_at(done):
    (result,) = json.loads(done.out)["claims"]
    assert (done.code, result["verdict"]) == (1, "refuted")
    return Fraction(result["witness"]["inputs"]["x"])


def proved_on(done):
    (result,) = done.data["claims"]
    assert result["verdict"] == "proved"
    return result["scope"]


@pytest.mark.parametrize("bounds", ["min=Fraction(3, 2), max=Fraction(1, 2)", "above=1, max=1", "min=1, below=1"])
@pytest.mark.parametrize("test", ["y >= 0", "y < 0"])
def test_an_empty_domain_is_bad_input(prove, test, bounds):
    assert prove(test, bounds).refused("mine.py", "domain is empty")


def test_a_strict_bound_fails_at_a_closed_end(prove):
    assert refuted_at(prove("y > 0", "min=0, max=1")) == 0


def test_a_strict_bound_holds_up_to_an_open_end(prove):
    assert "(0, 1]" in proved_on(prove("y > 0", "above=0, max=1"))


def test_no_witness_is_given_that_violates_nothing(prove):
    assert "[-1, 1]" in proved_on(prove("y < 1 + Fraction(1, 10**6)", "min=-1, max=1"))


def test_a_tiny_weight_is_not_dropped(prove):
    done = prove("y < Fraction(1, 2)", "min=0, max=1", up="Fraction(1, 2**17)", down=2**17)
    assert Fraction(1, 2) <= refuted_at(done) <= 1


def test_a_domain_of_one_point_is_not_empty(prove):
    assert refuted_at(prove("y <= 1", "min=2, max=2")) == 2


def test_a_failure_at_one_point_inside_an_open_box_is_found(prove):
    assert refuted_at(prove("y != Fraction(1, 10**9 + 7)", "above=0, below=1")) == Fraction(1, 10**9 + 7)
