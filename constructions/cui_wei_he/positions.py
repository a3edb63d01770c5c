"""What no choice of weights can do. The paper claims neither of the statements that are refuted here.

Each is refuted by a proof that two words give the same logits, in a transformer whose widths and weights are all
unknown. Its depth and its number of heads are fixed, and the scope says so.
"""

from collections.abc import Mapping
from functools import partial

from verify import (
    Block,
    Head,
    Layer,
    Matrix,
    RealTable,
    Size,
    Statement,
    Table,
    Token,
    Transformer,
    activation,
    block,
    blocks,
    claim,
    decodes,
    eq,
    exists,
    positional,
    run,
    when,
)

from ..hinting import Prover
from . import PAPER
from .control import average

HEADS = 2
K, D, H, M = Size("K", min=2), Size("D"), Size("H"), Size("M")
vocab, stream, inner, hidden = block("vocab", K), block("stream", D), block("inner", H), block("hidden", M)


def any_transformer(depth: int, positions: int) -> Transformer:
    """A causal transformer with unknown weights and biases, and a learned encoding of this many positions."""

    def unknown(name: str, source: Block, target: Block, count: int) -> list[Matrix]:
        """This many matrices from one table, in which the row after the source's last is the bias."""
        (rows,), (columns,) = source.shape, target.shape
        table = RealTable(name, (count, rows + 1, columns))
        return [source.to(target, partial(table, n)) + target.fill(partial(table, n, rows)) for n in range(count)]

    q, k, v = (unknown(name, stream, inner, depth * HEADS) for name in ("Wq", "Wk", "Wv"))
    heads = list(map(Head, q, k, v, unknown("Wo", inner, stream, depth * HEADS)))
    up, down = unknown("Wup", stream, hidden, depth), unknown("Wdown", hidden, stream, depth)
    encoding = RealTable("encoding", (positions, D))
    return Transformer(
        embed=vocab.to(stream, RealTable("embedding", (K, D))),
        position=positional(lambda p, n: stream.fill(partial(encoding, p))) if positions else Matrix(),
        layers=[Layer(heads[n * HEADS : (n + 1) * HEADS], up[n], down[n]) for n in range(depth)],
        unembed=unknown("Wout", stream, vocab, 1)[0],
        causal=True,
    )


def same_activations(prover: Prover, read: int, moved: Mapping[int, int]) -> None:
    """The runs `first` and `second` agree at the position `read`, where the tokens that it sees are only `moved`."""
    for (ours,) in prover.statement.obligations.definitions:
        space, word, *site = ours.symbol.path
        names = [param.name for param in ours.params]
        is_sum, over_positions = names[-1:] == ["i"], names[-1:] == ["u"] and site[1] in ("mix", "the weights")
        if (space, word) != ("model", "first") or over_positions:  # sums over the few positions are just unfolded
            continue
        theirs = prover.function(" ".join(["second", *site]))
        if "u" in names:
            cases = [({"p": read, "u": old}, {"p": read, "u": new}) for old, new in moved.items()]
        elif site[0].endswith(("token", "embedding", "key", "value")):
            cases = [({"p": old}, {"p": new}) for old, new in moved.items()]
        else:
            cases = [({"p": read}, {"p": read})]
        for number, places in enumerate(cases):
            left, right = (
                function.symbol(*(at.get(param.name, param) for param in ours.params))
                for function, at in zip((ours, theirs), places, strict=True)
            )
            name, count = f"{' '.join(site)} is the same, case {number}", ours.params[-1]
            inductive = {"measure": count, "induct": [{count: count - 1}]} if is_sum else {}
            prover.prove(name, left == right, unfold=[left, right], hide=[ours, theirs], **inductive)  # type: ignore[arg-type]
            prover.file(name, left)
            prover.file(name, right)
    for goal in prover.goals:
        prover.prove(goal)


@claim(
    "control/any-triple-one-layer",
    title="one layer can tell (0, 1, 0) from (1, 0, 0)",
    source=f"{PAPER}, App. C, taken further",
    expected="refuted",
    kind="variant",
    repaired_by=["control/any-triple-two-layers"],
    hints=partial(same_activations, read=2, moved={0: 1, 1: 0, 2: 2}),
)
def one_layer() -> Statement:
    """Ours: one layer with no positional encoding cannot tell (0, 1, 0) from (1, 0, 0), whatever its weights, so it
    cannot compute every map of three tokens. App. C needs less, and two layers can: see the other control claims."""
    net, j = any_transformer(depth=1, positions=0), Token("j", below=K)
    first = activation(run(net, 0, 1, 0, name="first"), "logits", vocab)
    second = activation(run(net, 1, 0, 0, name="second"), "logits", vocab)
    return exists(first(2, j) != second(2, j))


@claim(
    "positions/any-pair",
    title="two output positions realise every map of pairs",
    source=f"{PAPER}, section 5.1, a question that it leaves open",
    origin="reconstructed",
    expected="refuted",
    kind="answer",
    repaired_by=["positions/causal-pairs"],
    hints=partial(same_activations, read=0, moved={0: 0}),
)
def any_pair() -> Statement:
    """The paper asks, without claiming it, whether two output positions can realise every map of pairs. Under the
    causal mask they cannot: f1(a, b) = b is out of reach, whatever the weights. See positions/causal-pairs."""
    net = any_transformer(depth=2, positions=2)
    first = activation(run(net, 0, 0, name="first"), "logits", vocab)
    second = activation(run(net, 0, 1, name="second"), "logits", vocab)
    return exists((first(0, 0) > first(0, 1)) & (second(0, 1) > second(0, 0)))


@claim(
    "positions/causal-pairs",
    title="two positions realise every causal map of pairs",
    source=f"{PAPER}, section 5.1, as far as it can be done",
)
def causal_pairs() -> Statement:
    """With a positional encoding, two output positions realise every map of pairs whose first output reads only the
    first token: at K = 2, 64 of the 256 maps."""
    size = Size("K")
    f1, f2 = Table("f1", (size,), below=size), Table("f2", (size, size), below=size)
    tokens, tok, avg = blocks("vocab tok avg", size)
    place, (unit, triple) = block("place", 2), blocks("unit triple", 2, size, size)
    up = (
        place.to(unit, lambda p, pij: p == pij[0])
        + avg.to(unit, lambda i, pij: 2 * (i == pij[1]))
        + tok.to(unit, lambda i, pij: (i == pij[2]) - (i == pij[1]))
        + unit.fill(-2)
    )
    net = Transformer(
        embed=tokens.to(tok, eq),
        position=positional(lambda p, n: place.fill(partial(eq, p))),
        layers=[Layer(heads=[average((tok, avg))], up=up, down=unit.to(triple, eq))],
        unembed=triple.to(tokens, lambda pij, k: when(pij[0] == 0, f1(pij[1]), f2(*pij[1:])) == k),
        causal=True,
    )
    a, b, p = Token("a", below=size), Token("b", below=size), Token("position", below=2)
    return decodes(run(net, a, b), when(p == 0, f1(a), f2(a, b)), position=p)
