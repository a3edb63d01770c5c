"""A statement that is not what its Python says is bad input, in every command that gives a verdict."""

import pytest

HEADER = """
source, out, x = block("source", 2), block("out"), Input("x", min=0, max=1)
n, K, PAD = Length("n"), Size("K"), 0
w = Tokens("w", n, below=2)
def silent(entry):
    return holds(outputs(relu_net(source, source.to(out, entry)), x, x)[0] == 0)
"""
MISTAKES = {
    "a set": ("silent(lambda i: 1 if i in {0, 1} else 0)", "looked up"),
    "is": ("silent(lambda i: 1 if i is PAD else 0)", "the lambda at mine.py"),
    "an unknown in a dict": ("silent({1: 5}.get(K, 0))", "looked up"),
    "a bound": ("holds(Input('y', min=0, max=1 / x) >= 0)", "no meaning"),
    "an assumption": ("holds(w(0) <= 1, where=[given(w(3) == 1)])", "no meaning"),
}


def source(statement):
    return f"{HEADER}@claim('t/c')\ndef c():\n    return {statement}\n"


@pytest.mark.parametrize(("statement", "cause"), MISTAKES.values(), ids=MISTAKES)
def test_it_is_refused_though_a_stored_proof_fits(statement, cause, verify):
    assert verify("prove", "mine.py", "--jobs", 1, source=source("silent(0)")).code == 0
    for command in (["prove"], ["all"], ["all", "--quick"], ["counterexample", "t/c"]):
        assert verify(*command, "mine.py", source=source(statement)).refused("mine.py:", cause)


def test_the_top_of_a_file_is_watched_too(verify):
    done = verify("prove", "mine.py", source=f"{source('silent(WEIGHT)')}WEIGHT = 5 if K in {{1, 2}} else 0\n")
    assert done.refused("mine.py:", "looked up")
