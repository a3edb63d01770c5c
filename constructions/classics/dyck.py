"""Dyck-1, the balanced words of brackets: the case k = 1 of Shuffle-Dyck in Bhattamishra, Ahuja and Goyal 2020.

Their layer has no residual connection. Ours has, so each step writes a block of its own.
"""

from verify import (
    Head,
    Layer,
    Length,
    Statement,
    Tokens,
    Transformer,
    activation,
    block,
    blocks,
    claim,
    construction,
    eq,
    from_rows,
    holds,
    implies,
    run_word,
    total,
    when,
)

OPEN = 0
n = Length("n")
w = Tokens("w", n, below=2)
vocab, tok, mean, unit, out = blocks("vocab tok mean unit out", 2)
h = block("h")


@construction("dyck")
def dyck() -> Transformer:
    """Uniform causal attention gives (d/i, -d/i), where d is the depth after i brackets. The output is its ReLU."""
    average = Head(q=tok.to(h, 0), k=tok.to(h, 0), v=tok.to(mean, eq))
    layer = Layer(heads=[average], up=mean.to(unit, eq), down=unit.to(out, eq))
    embed = from_rows([[1, -1], [-1, 1]], vocab, tok)
    return Transformer(embed=embed, layers=[layer], unembed=out.to(out, eq), causal=True)


depth = total("depth", lambda i: when(w(i) == OPEN, 1, -1), up_to=n)
dips = total("dips", lambda i: depth(i + 1) < 0, up_to=n)


@claim(
    "dyck/accepts",
    title="the outputs are zero just on balanced words",
    source="Bhattamishra, Ahuja and Goyal, EMNLP 2020, Shuffle-Dyck",
    origin="reconstructed",
)
def accepts() -> Statement:
    """The second output is exactly zero at every position, and the first at the last position, just when the word is
    balanced: its depth never dips below zero, and ends at zero."""
    z = activation(run_word(dyck(), n, w), "logits", out)
    alarms = total("alarms", lambda i: z(i, 1) != 0, up_to=n)
    silent, balanced = (alarms(n) == 0) & (z(n - 1, 0) == 0), (dips(n) == 0) & (depth(n) == 0)
    return holds(implies(silent, balanced) & implies(balanced, silent))
