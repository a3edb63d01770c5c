"""The lookup transformer of Lemma 5.3, block by block as Appendix B prints it.

For any K and any f: [K] x [K] -> [K], one causal layer with two heads decodes f(a, b) after the tokens a, b.
The paper counts tokens and positions from 1, and we count from 0: its pair (i - 1)K + j is our index (i, j).
"""

from fractions import Fraction

from verify import (
    FLOAT8_E4M3,
    Block,
    E,
    Entry,
    Head,
    Layer,
    Matrix,
    RealTable,
    Size,
    Statement,
    Table,
    Term,
    Token,
    Transformer,
    Value,
    at,
    block,
    blocks,
    claim,
    construction,
    decodes,
    eq,
    equals,
    ne,
    run,
    sqrt,
    when,
)

from . import PAPER

K = Size("K", min=1)
f = Table("f", (K, K), below=K)
a, b = Token("a", below=K), Token("b", below=K)

# The residual stream is (tok; prev; own; pair). The paper calls the second head "self", and (prev; own) "feat".
vocab, tok, prev, own = blocks("vocab tok prev own", K)
pair, unit = blocks("pair unit", K, K)

# Step 1: the embedding of a is (e_a; 0; 0).
embed = vocab.to(tok, eq)


# Step 2: W_Q is sqrt(K) (J - I) for prev and sqrt(K) I for self; W_K = W_V = I; W_O copies each head to its block.
def head(query: Entry, out: Block) -> Head:
    h = block("h", K)
    return Head(q=sqrt(K) * tok.to(h, query), k=tok.to(h, eq), v=tok.to(h, eq), o=h.to(out, eq))


heads = [head(ne, prev), head(eq, own)]

# Step 3: W_1 = W_A W_B, and W_2 copies the hidden units to the pair block.
unmix = E / (E - 1) * (prev.to(prev, eq) + own.to(own, eq)) - 1 / (E - 1) * (prev.to(own, eq) + own.to(prev, eq))  # W_A
both = prev.to(unit, lambda i, ij: i == ij[0]) + own.to(unit, lambda j, ij: j == ij[1])  # W_B
copy = unit.to(pair, eq)  # W_2

# Step 4: W sends the pair (i, j) to the logit f(i, j).
unembed = pair.to(vocab, lambda ij, k: f(*ij) == k)


@construction("lookup", spec="f[x[0]][x[i]]", max_len=2)
def lookup(bias: Entry = -1) -> Transformer:
    """Appendix B's transformer. `bias` is b_1."""
    layer = Layer(heads=heads, up=unmix @ both + unit.fill(bias), down=copy)
    return Transformer(embed=embed, layers=[layer], unembed=unembed, causal=True)


def one_hot(on: Block, index: Term | tuple[Term, ...]) -> Matrix:
    return on.fill(lambda j: eq(j, index))


def mixture(on: Block, heavy: Term, light: Term) -> Matrix:
    """A head's output, by the paper's two cases."""
    return on.fill(
        lambda j: when(a != b, E / (E + 1) * (j == heavy) + 1 / (E + 1) * (j == light), (j == a) / 2 + (j == b) / 2)
    )


attended = one_hot(tok, b) + mixture(prev, a, b) + mixture(own, b, a)  # Z(2, :)


@claim(
    "lookup/head-outputs",
    title="the heads give the displayed outputs",
    source=f"{PAPER}, App. B, step 2",
    origin="printed",
)
def head_outputs(bias: Value = -1) -> Statement:
    """After attention the last row is (e_b; o_prev; o_self; 0), with the displayed head outputs, a = b included."""
    return equals(run(lookup(bias), a, b), at("layer 1 attention", attended))


@claim(
    "lookup/recovers-tokens",
    title="the projection recovers both tokens",
    source=f"{PAPER}, App. B, step 3",
    origin="printed",
)
def recovers_tokens(bias: Value = -1) -> Statement:
    """The last row of Z W_A is (0; e_a; e_b; 0), a = b included."""
    return equals(run(lookup(bias), a, b), at("layer 1 attention", one_hot(prev, a) + one_hot(own, b), through=unmix))


@claim(
    "lookup/pair-indicator",
    title="the hidden units are one-hot at the pair (a, b)",
    source=f"{PAPER}, App. B, step 3",
    origin="printed",
)
def pair_indicator(bias: Value = -1) -> Statement:
    """The hidden units are one-hot at the pair (a, b), and the layer writes them to the pair block."""
    hidden, output = one_hot(unit, (a, b)), attended + one_hot(pair, (a, b))
    return equals(run(lookup(bias), a, b), at("layer 1 hidden", hidden), at("layer 1", output))


@claim("lookup/one-hot", title="the logits are one-hot at f(a, b)", source=f"{PAPER}, App. B, step 4", origin="printed")
def one_hot_logits(bias: Value = -1) -> Statement:
    """The last row of logits is one-hot at f(a, b)."""
    return equals(run(lookup(bias), a, b), at("logits", one_hot(vocab, f(a, b))))


@claim(
    "lookup/computes-f",
    title="the transformer gives f(a, b), for every K and f",
    source=f"{PAPER}, section 5.1, Lemma 5.3",
    origin="printed",
)
def computes_f(bias: Value = -1) -> Statement:
    """Greedy decoding after (a, b) gives f(a, b), with no tie."""
    return decodes(run(lookup(bias), a, b), f(a, b))


@claim(
    "lookup/single-token",
    title="the one-token input (a) gives f(a, a)",
    source=f"{PAPER}, App. B, on a word that it does not consider",
)
def single_token(bias: Value = -1) -> Statement:
    """The one-token input (a) gives f(a, a)."""
    return decodes(run(lookup(bias), a), f(a, a))


@claim(
    "lookup/error-margin",
    title="errors below 1/(2K - 1) keep the answer",
    source=f"{PAPER}, section 5.1, footnote 5",
    origin="reconstructed",
)
def error_margin(bias: Value = -1) -> Statement:
    """Precision that depends only on K is enough: an error below 1/(2K - 1) in each pre-activation keeps the answer."""
    error = RealTable("error", (K, K), above=-1 / (2 * K - 1), below=1 / (2 * K - 1))
    return decodes(run(lookup(lambda ij: bias + error(*ij)), a, b), f(a, b))


@claim(
    "lookup/bias-one-half",
    title="the transformer gives f(a, b) with a bias of -1/2",
    source=f"{PAPER}, App. B, broken on purpose",
    expected="refuted",
    kind="variant",
    repaired_by=["lookup/computes-f"],
)
def bias_one_half(bias: Value = Fraction(-1, 2)) -> Statement:
    """Ours, broken on purpose: with b_1 = -1/2 in place of the paper's -1, decoding fails, first at K = 3."""
    return decodes(run(lookup(bias), a, b), f(a, b))


@claim(
    "lookup/float8",
    title="the transformer gives f(a, b) in 8-bit floats",
    source=f"{PAPER}, section 5.1, footnote 5",
    expected="refuted",
    kind="variant",
    repaired_by=["lookup/error-margin"],
)
def float8(bias: Value = -1) -> Statement:
    """As footnote 5 allows, the precision needed depends on K: in e4m3, under the scheme in the scope, a = b ties at
    K = 9. The size depends on the scheme, and lookup/error-margin says how much precision is enough."""
    return decodes(run(lookup(bias), a, b, rounding=FLOAT8_E4M3), f(a, b))
