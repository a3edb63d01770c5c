"""Two outputs per step: the transformer that Appendix C assumes, and which it says extends Lemma 5.3.

The paper omits its proof, and Appendix B's own weights do not carry over to three tokens, so these are ours.
"""

from collections.abc import Callable
from fractions import Fraction

from verify import (
    Block,
    Head,
    Layer,
    Matrix,
    Size,
    Statement,
    Table,
    Term,
    Token,
    Transformer,
    Value,
    block,
    blocks,
    claim,
    construction,
    decodes,
    eq,
    run,
    when,
)

from . import PAPER

K = Size("K", min=1)
f1, f2 = Table("f1", (K, K), below=K), Table("f2", (K, K), below=K)
a, b, c = (Token(name, below=K) for name in "abc")


def average(*copies: tuple[Block, Block]) -> Head:
    """Uniform attention, which writes the mean of each first block, over the positions so far, to the second."""
    source, nothing = copies[0][0], block("nothing")
    values = sum((old.to(new, eq) for old, new in copies), Matrix())
    return Head(q=source.to(nothing, 0), k=source.to(nothing, 0), v=values)


@construction("two-outputs")
def two_outputs(K: Term = K, f1: Callable[..., Value] = f1, f2: Callable[..., Value] = f2) -> Transformer:
    """One uniform head for the window (control, a, b). The control tokens <1> and <2> are K and K + 1."""
    vocab, (tok, avg, out) = block("vocab", K + 2), blocks("tok avg out", K)
    control, control_avg = blocks("control control_avg", 2)
    unit, triple = blocks("unit triple", 2, K, K)
    # unit(c, i, j) = relu(3 avg_c + 3 avg_i - tok_i + tok_j - 2), where 3 avg - tok is one-hot at a.
    up = (
        control_avg.to(unit, lambda c, cij: 3 * (c == cij[0]))
        + avg.to(unit, lambda i, cij: 3 * (i == cij[1]))
        + tok.to(unit, lambda i, cij: (i == cij[2]) - (i == cij[1]))
        + unit.fill(-2)
    )
    return Transformer(
        embed=vocab.to(tok, eq) + vocab.to(control, lambda token, c: token == K + c),
        layers=[Layer(heads=[average((tok, avg), (control, control_avg))], up=up, down=unit.to(triple, eq))],
        unembed=triple.to(out, lambda cij, k: when(cij[0] == 0, f1(*cij[1:]), f2(*cij[1:])) == k),
        causal=True,
    )


g = Table("g", (K, K, K), below=K)


@construction("any-triple")
def any_triple() -> Transformer:
    """Two causal uniform layers: o1 is the average of tok, and o2 the average of o1."""
    vocab, tok, o1, o2 = blocks("vocab tok o1 o2", K)
    unit, triple = blocks("unit triple", K, K, K)

    def to_unit(place: int, from_o2: Value, from_o1: Value, from_tok: Value) -> Matrix:
        weights = ((o2, from_o2), (o1, from_o1), (tok, from_tok))
        return sum((w * source.to(unit, lambda i, ijk: i == ijk[place]) for source, w in weights), Matrix())

    first = to_unit(0, 3, Fraction(-5, 2), Fraction(1, 2))
    second = to_unit(1, -3, Fraction(11, 2), Fraction(-3, 2))
    third = tok.to(unit, lambda i, ijk: i == ijk[2])
    layers = [
        Layer(heads=[average((tok, o1))]),
        Layer(heads=[average((o1, o2))], up=first + second + third + unit.fill(-2), down=unit.to(triple, eq)),
    ]
    unembed = triple.to(vocab, lambda ijk, k: g(*ijk) == k)
    return Transformer(embed=vocab.to(tok, eq), layers=layers, unembed=unembed, causal=True)


@claim(
    "control/two-outputs",
    title="a control token chooses between two maps of pairs",
    source=f"{PAPER}, App. C",
    origin="reconstructed",
)
def controlled() -> Statement:
    """App. C's assumption, whose proof the paper omits: (<1>, a, b) gives f1(a, b) and (<2>, a, b) gives f2(a, b).
    One uniform head does it."""
    which = Token("which", below=2)
    return decodes(run(two_outputs(), K + which, a, b), when(which == 0, f1(a, b), f2(a, b)))


@claim(
    "control/any-triple-two-layers",
    title="two layers compute any map of three tokens",
    source=f"{PAPER}, App. C, taken further",
)
def two_layers() -> Statement:
    """Ours: two causal uniform layers with no positional encoding compute any map of three tokens."""
    return decodes(run(any_triple(), a, b, c), g(a, b, c))
