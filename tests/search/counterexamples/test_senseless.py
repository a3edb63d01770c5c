"""Bounds and assumptions with no meaning, and equations that compare nothing, are bad input."""

import pytest

from verify import (
    Input,
    Length,
    Malformed,
    Size,
    Table,
    Tokens,
    Transformer,
    at,
    block,
    blocks,
    eq,
    equals,
    forall,
    given,
    holds,
    implies,
    known,
    run,
    sqrt,
    total,
)
from verify.kernel.codec import reread
from verify.search.counterexamples.senseless import check_sense

n, K, x = Length("n"), Size("K", min=0), Input("x", min=0, max=1)
w = Tokens("w", n, below=2)
ones = total("ones", lambda i: w(i), up_to=n)
vocab, tok = blocks("vocab tok", 2)
net = Transformer(vocab.to(tok, eq), [], tok.to(vocab, eq), causal=True)


def assuming(*where):
    return holds(w(0) + x >= 0, where=where)


def comparing(size):
    part = block("part", size)
    return equals(run(net, 0), at("embedding", part.fill(1), through=tok.to(part, 1)))


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (holds(Input("y", min=0, max=1 / x) >= 0), "the domain of y has no meaning at x = 0.*division by zero"),
        (holds(Size("M", min=1 / K) >= 0), "the domain of M has no meaning at K = 0"),
        (holds(Size("M", max=known("L", [1, 2])(K)) >= 0), "L has no cell"),
        (holds(Table("T", [K / K], below=2)(0) >= 0), "the domain of T has no meaning at K = 0"),
        (assuming(given(1 / (3 * x - 1) > 0)), "assumption 1 has no meaning at .*x = 1/3"),
        (assuming(given(x >= 0), given(sqrt(x - 1) >= 0)), "assumption 2 .*negative"),
        (assuming(given(w(3) == 1)), "at n = 1.*w has no cell"),
        (assuming(given(implies(n > 50, w(60) == 1))), "w has no cell"),
        (assuming(forall([n], lambda i: w(i) <= w(i + 1))), "w has no cell"),
        (assuming(given(1 / ones(n) <= 1)), "division by zero"),
        (comparing(0), "no coordinate"),
        (comparing(Size("Z", min=0, max=0)), "no coordinate"),
        (comparing(K - K), "no coordinate"),
    ],
)
def test_it_is_refused(statement, cause):
    with pytest.raises(Malformed, match=cause):
        check_sense(reread(statement))


@pytest.mark.parametrize(
    "statement",
    [
        holds(Input("y", min=0, max=1 / x) >= 0, where=[given(x > 0)]),
        assuming(given(w(3) == 1), given(n > 3)),
        assuming(forall([n - 1], lambda i: w(i) <= w(i + 1))),
        assuming(given(w(0) == 1), given(1 / ones(n) <= 1)),
        comparing(K),
        comparing(K * (K > 40)),
    ],
)
def test_a_guard_anywhere_makes_it_harmless(statement):
    assert check_sense(reread(statement)) is None
