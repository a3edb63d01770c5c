"""PARITY, the bit strings with an odd number of 1s, after Chiang and Cholak 2022 and `parity_exact.py` in ndnlp/parity.

Their first nine coordinates are our blocks tok (three), place, sign, mean (two), hit and logit. We make each head only
as wide as it needs to be, so that c is the attention score itself. CLS stands at position 0; their code puts it last.
"""

from verify import (
    Head,
    Layer,
    Length,
    Parameter,
    Statement,
    Tokens,
    Transformer,
    activation,
    alternating,
    block,
    blocks,
    claim,
    construction,
    eq,
    from_rows,
    holds,
    positional,
    run_word,
    total,
    when,
)

CLS = 2
c = Parameter("c", above=0)
n = Length("n", min=2)  # CLS and then n - 1 bits
w = Tokens("w", n - 1, below=2)
ones = total("ones", lambda i: w(i) == 1, up_to=n - 1)

vocab, tok, unit = blocks("vocab tok unit", 3)
place, sign, hit, logit, h = blocks("place sign hit logit h")
mean = block("mean", 2)

# Layer 1: uniform attention gives (k/n, 1/n), where k is the number of 1s. Position i then takes the second difference
# of relu((k - i)/n), which is 1/n if i = k and 0 elsewhere.
average = Head(q=tok.to(h, 0), k=tok.to(h, 0), v=from_rows([[0, 0], [1, 0], [0, 1]], tok, mean))
up = from_rows([[1, 1, 1], [-1, 0, 1]], mean, unit) + place.to(unit, -1)
down = from_rows([[1], [-2], [1]], unit, hit)


# Layer 2: from CLS, one head favours the odd positions and one the even. The logit is the first less the second.
def favouring(side: int) -> Head:
    return Head(q=tok.to(h, lambda i: c * (i == CLS)), k=sign.to(h, side), v=hit.to(h, 1), o=h.to(logit, -side))


@construction("parity")
def parity() -> Transformer:
    """Two layers, with the position terms i/n and (-1)^i."""
    return Transformer(
        embed=vocab.to(tok, eq),
        position=positional(lambda i, length: place.fill(i / length) + sign.fill(alternating(i))),
        layers=[Layer(heads=[average], up=up, down=down), Layer(heads=[favouring(-1), favouring(1)])],
        unembed=logit.to(logit, 1),
        causal=False,
    )


@claim(
    "parity/accepts",
    title="the logit is positive just when the 1s are odd",
    source="Chiang and Cholak, ACL 2022, PARITY",
    origin="reconstructed",
)
def accepts() -> Statement:
    """At CLS the logit is positive if the number of 1s is odd and negative if it is even, on every word that is not
    empty."""
    word = run_word(parity(), n, lambda i: when(i == 0, CLS, w(i - 1)))
    s = activation(word, "logits", logit)(0)
    return holds(when(alternating(ones(n - 1)) == -1, s, -s) > 0)
