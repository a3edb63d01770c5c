"""Refusals and corners of the spec language that mutation found untested."""

import pytest

from tests.kernel.test_meanings import compare
from verify import Malformed
from verify.kernel.exhaustive.diagrams import Forest
from verify.kernel.exhaustive.meanings import Meaning
from verify.kernel.exhaustive.specs import Spec, decimal
from verify.kernel.limits import Work


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "must be text"),
        ("sorted({t for t in x})", "a set here"),
        ("max((t for t in x), [1])", "a generator"),
        ("max(1, y)", "the name y"),
        ("{y: 1 for t in x}", "the name y"),
        ("{1: y for t in x}", "the name y"),
        ("[y for t in x]", "the name y"),
        ("[1 for t in x if y]", "the name y"),
        ("[1 async for t in x]", "this loop variable"),
    ],
)
def test_every_part_of_a_spec_is_checked(text, reason):
    with pytest.raises(Malformed, match=reason):
        Spec(text, {"x"}, "the spec")


@pytest.mark.parametrize("text", ["nan", "inf", "one"])
def test_a_decimal_is_finite(text):
    with pytest.raises(Malformed, match="not a finite number"):
        decimal(text)


@pytest.mark.parametrize(
    "text",
    [
        "[t + u for [t, u] in [x[:2]]]",
        "([t for t in x if t] + [7])[0]",
        "[t for t in {1: 7, 0: 8}]",
        "((1,) if x[0] else [1]) + [x[1]]",
        "([1] if x[0] else (1,)) + [x[1]]",
        "any(1 // t for t in x)",
        "1 // x[0] in (t for t in x if t)",
        "[t for t in x if t] == [1]",
        "[1] == [t for t in x if t]",
        "[t for t in x if t][0]",
        "sorted(['abc'[t] for t in x if t])",
        "[max(t for t in x if t > 1)]",
    ],
)
def test_a_spec_means_what_it_does_in_python(text):
    assert compare(text, (0, 1, 2), Meaning(Forest(Work())))
