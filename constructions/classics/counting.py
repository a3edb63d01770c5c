"""Counting as Tracr compiles it (Lindner et al. 2023; `selector_width` and `numerical_mlp` in google-deepmind/tracr).

A head that attends evenly to BOS and to c tokens reads the share 1/(c + 1) off BOS. Steps of slope L, at the midpoints
between neighbouring shares, turn that into a one-hot count. Tracr's slope is 100 by default. We write its constant
direction as biases, and leave out the unit that tidies the BOS position.
"""

from fractions import Fraction
from string import ascii_lowercase

from verify import (
    Head,
    Layer,
    Length,
    Malformed,
    Parameter,
    Procedure,
    Size,
    Statement,
    Token,
    Transformer,
    Value,
    activation,
    block,
    blocks,
    claim,
    construction,
    decodes,
    eq,
    holds,
    implies,
    known,
    lemmas,
    run,
    run_word,
    sqrt,
)
from verify.models import Model, computes, model

SOURCE = "Tracr's selector width (Lindner et al. 2023)"
BOS, COLDNESS = 0, 100


def midpoint(i: Value) -> Value:
    """Halfway between the shares of the counts i and i + 1."""
    return (Fraction(1) / (i + 1) + Fraction(1) / (i + 2)) / 2


def counter(tokens: Value, most: Value, slope: Value, *, same_token: bool) -> Transformer:
    """Counts up to `most` the tokens that equal the one at hand, or else all of them."""
    vocab, tok, key = blocks("vocab tok key", tokens + 1)
    share, (upper, lower), count = block("share"), blocks("upper lower", most), block("count", most + 1)

    query = tok.to(key, lambda i, j: COLDNESS * sqrt(tokens + 1) * ((j == i) | (j == BOS)) if same_token else 0)
    head = Head(q=query, k=tok.to(key, eq), v=tok.to(share, lambda i: i == BOS))

    # upper(i) - lower(i) = clip(L (share - midpoint(i)) + 1, 0, 1), which is meant to say that the count is at most i.
    up = share.to(upper, slope) + upper.fill(lambda i: 1 - slope * midpoint(i))
    up += share.to(lower, slope) - lower.fill(lambda i: slope * midpoint(i))

    def difference(i: Value, j: Value) -> Value:
        return eq(j, i) - eq(j, i + 1)

    down = upper.to(count, difference) - lower.to(count, difference) + count.fill(lambda j: j == most)
    layer = Layer(heads=[head], up=up, down=down)
    return Transformer(embed=vocab.to(tok, eq), layers=[layer], unembed=count.to(count, eq), causal=False)


n, L = Size("n"), Parameter("L")
k = Length("k", min=0, max=n)  # the length of the word, without BOS
steep_enough = L > n * (n + 1)

# The narrowest gap between two shares is 1/n - 1/(n + 1), and a step must fit in it.
gaps = lemmas(implies(steep_enough, k >= 1, L / k - L / (k + 1) > 1), implies(~steep_enough, L / n - L / (n + 1) <= 1))


@claim(
    "length/slope",
    title="the decoder counts to n just when L > n(n + 1)",
    source=SOURCE,
    origin="reconstructed",
    hints=gaps,
)
def slope_needed() -> Statement:
    """A decoder for the counts 0 to n gives the length of every word of up to n tokens exactly when L > n(n + 1): then
    the right count leads at every position, and otherwise n - 1 ties with it or beats it at length n."""
    net = counter(1, n, L, same_token=False)
    logit = activation(run_word(net, k + 1, lambda i: i != BOS), "logits", *net.unembed.targets)
    position, rival = Token("position", below=k + 1), Token("rival", below=n + 1)
    right = implies(steep_enough, rival != k, logit(position, rival) < logit(position, k))
    wrong = implies(~steep_enough, k == n, logit(position, n - 1) >= logit(position, n))
    return holds(right & wrong)


@construction("histogram")
def histogram(tokens: int = 8, length: int = 10, slope: Value = 1000) -> Model:
    """At each position, how often its token occurs in a word of up to `length` letters, out of `tokens` kinds."""
    if not isinstance(tokens, int) or not 1 <= tokens <= len(ascii_lowercase):
        raise Malformed(f"tokens must be an integer from 1 to {len(ascii_lowercase)}, not {tokens}")
    if not isinstance(length, int) or length < 1:
        raise Malformed(f"length must be a positive integer, not {length}")
    net = counter(tokens, length, slope, same_token=True)
    return model(net, max_len=length, tokens=["BOS", *ascii_lowercase[:tokens]], bos="BOS", spec="x.count(x[i])")


def by_sympy(slope: int, counts: dict[str, list[int]]) -> str | None:
    """sympy runs the matrices on these words, and must get these counts."""
    from verify.testing import sympy_disagrees

    net = counter(8, 10, slope, same_token=True)
    for word, wanted in counts.items():
        p, tokens = Token("p", below=len(word)), [1 + ascii_lowercase.index(letter) for letter in word]
        if found := sympy_disagrees(decodes(run(net, BOS, *tokens), known("counts", wanted)(p), position=p + 1)):
            return f"on {word}, {found}"
    return None


@claim(
    "histogram/slope-1000",
    title="slope 1000 counts each letter of up to 10",
    source=SOURCE,
    origin="reconstructed",
    opinions={"sympy": lambda: by_sympy(1000, {"aha": [2, 1, 2], "a" * 10: [10] * 10})},
)
def steep(tokens: int = 8, length: int = 10, slope: Value = 1000) -> Procedure:
    """With steps of slope 1000, every position of every word of up to 10 letters gets the count of its own letter."""
    return computes(histogram(tokens, length, slope))


@claim(
    "histogram/slope-100",
    title="slope 100 counts each letter of up to 10",
    source=SOURCE,
    origin="reconstructed",
    expected="refuted",
    kind="variant",
    repaired_by=["histogram/slope-1000"],
    opinions={"sympy": lambda: by_sympy(100, {"a" * 9: [9] * 9, "a" * 10: [9] * 10})},
)
def shallow(tokens: int = 8, length: int = 10, slope: Value = 100) -> Procedure:
    """With steps of slope 100, ten equal letters are counted as nine, since 100 < 10 * 11. Shorter words are right,
    and histogram/slope-1000 is the repair."""
    return computes(histogram(tokens, length, slope))
