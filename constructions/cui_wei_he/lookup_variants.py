"""Two more transformers for Lemma 5.3. Both are ours, and share Appendix B's embedding, pair block and output."""

from verify import (
    Block,
    Entry,
    Head,
    Layer,
    Statement,
    Transformer,
    block,
    claim,
    construction,
    decodes,
    eq,
    ne,
    run,
    sqrt,
)

from . import PAPER
from .lookup import K, a, b, both, copy, embed, f, own, pair, prev, tok, unembed, unit, unmix


@construction("lookup-appendix-a")
def within_appendix_a() -> Transformer:
    """Appendix B with no output projection: the heads' outputs, side by side, are as wide as the residual stream."""

    def idle(on: Block) -> Head:
        return Head(q=tok.to(on, 0), k=tok.to(on, 0), v=tok.to(on, 0))

    def head(query: Entry, on: Block) -> Head:
        return Head(q=sqrt(K) * tok.to(on, query), k=tok.to(on, eq), v=tok.to(on, eq))

    heads = [idle(tok), head(ne, prev), head(eq, own), idle(pair)]
    layer = Layer(heads=heads, up=unmix @ both + unit.fill(-1), down=copy)
    return Transformer(embed=embed, layers=[layer], unembed=unembed, causal=True)


@construction("lookup-one-head")
def one_uniform_head() -> Transformer:
    """One head that averages the tokens. Twice the average, less the last token, is the first token."""
    h, avg = block("h", K), block("avg", K)
    average = Head(q=tok.to(h, 0), k=tok.to(h, 0), v=tok.to(h, eq), o=h.to(avg, eq))
    up = (
        avg.to(unit, lambda i, ij: 2 * (i == ij[0]))
        + tok.to(unit, lambda i, ij: (i == ij[1]) - (i == ij[0]))
        + unit.fill(-1)
    )
    return Transformer(embed=embed, layers=[Layer(heads=[average], up=up, down=copy)], unembed=unembed, causal=True)


@claim(
    "lookup/no-output-projection",
    title="four heads give f(a, b) with no output projection",
    source=f"{PAPER}, App. B and App. A",
)
def no_output_projection() -> Statement:
    """App. B uses the standard output projection, which App. A omits; four heads of sizes K, K, K and K^2, the first
    and last with zero values, do the same within App. A."""
    return decodes(run(within_appendix_a(), a, b), f(a, b))


@claim(
    "lookup/one-head",
    title="one uniform head is enough for f(a, b)",
    source=f"{PAPER}, section 5.1, Lemma 5.3, by another construction",
)
def one_head() -> Statement:
    """One uniform head suffices, with rational weights: unit(i, j) = relu(2 avg_i - tok_i + tok_j - 1)."""
    return decodes(run(one_uniform_head(), a, b), f(a, b))
