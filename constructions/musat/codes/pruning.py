"""App. C's step 2, "prune and relabel": ours keeps the output, and two other ways to read it do not."""

from verify import (
    Block,
    Formula,
    Length,
    Matrix,
    RealTable,
    Size,
    Statement,
    all_of,
    block,
    blocks,
    claim,
    holds,
    implies,
)
from verify.looped import Loop, loop, looped_net, state

from ...hinting import Prover
from .. import PAPER
from . import tuples
from .hints.pruning import pruning_hints
from .live import PRUNE_IS_TESTED, Pruning

SOURCE = f"{PAPER}, App. C, step 2"
halt, emit, bit = CHANNELS = blocks("halt emit bit")
t = Length("t", min=1)

net = tuples.any_net(tuples.DEPTHS)
pruning = Pruning(net)
pruned = pruning.pruned(Size("pruned_width", min=len(CHANNELS)))
labels_fit = pruning.labels_below(lambda _: pruned.width)


@claim(
    "code/prune-keeps-output",
    title="pruning and relabelling keep the output",
    source=f"{SOURCE}, for Lemma 6",
    origin="reconstructed",
    hints=lambda p: pruning_hints(p, pruning, labels_fit, pruned),
    caveat=f"nets of 1 to {tuples.DEPTHS} layers; {PRUNE_IS_TESTED}",
)
def prune_keeps_output() -> Statement:
    """In a ternary net of 1 to 3 layers and any width, keep the first V tuples, where each of the others reads a unit
    that the bias does not reach, or writes one that is not kept. Drop the layers before the first that is used, and
    relabel the kept units by any injective map that fixes the channels. The three channels are then the same at every
    iteration, and so are the output and the halting time. The tuples are as in sandwich/lower-for-code."""
    same = pruned.state()(tuples.t, tuples.c) == net.state()(tuples.t, tuples.c)
    return holds(same, where=[*pruning.assumptions, labels_fit])


def halts(run: Loop, time: int) -> Formula:
    return state(run, halt)(time) > 0


def emits(run: Loop, time: int) -> Formula:
    return state(run, emit)(time) > 0


@claim(
    "code/drop-unused-channel",
    title="removing any untouched unit keeps the output",
    source=SOURCE,
    origin="reconstructed",
    expected="refuted",
    kind="reading",
    repaired_by=["code/prune-keeps-output"],
)
def drop_unused_channel() -> Statement:
    """Read as removing any unit that no parameter touches, pruning changes the output. The net bit' = 1, halt' = bit
    prints nothing; without its unused emit channel, bit moves into that place and the net prints 0. The repair is
    that pruning keeps the three channels: code/prune-keeps-output."""
    before = loop(looped_net(CHANNELS, bit.fill(1) + bit.to(halt, 1)), name="before")
    after = loop(looped_net(CHANNELS, emit.fill(1) + emit.to(halt, 1)), name="after")
    both_halt_at_2 = all_of(*(~halts(run, 1) & halts(run, 2) for run in (before, after)))
    return holds(implies(both_halt_at_2, emits(before, 1) == emits(after, 1)))


@claim(
    "code/drop-empty-layer",
    title="deleting any empty layer keeps the behaviour",
    source=SOURCE,
    origin="reconstructed",
    expected="refuted",
    kind="reading",
    repaired_by=["code/prune-keeps-output"],
)
def drop_empty_layer() -> Statement:
    """Read as deleting any empty layer, collapsing can change behaviour. With u = 1, an empty layer to v, and
    halt' = 1 - v, the net halts at once; without that layer it does not. But such a net prints only the empty string
    (code/empty-layer-is-silent proves that for three layers), so Lemma 6 is unaffected. The repair is to drop the
    layers before it too: code/prune-keeps-output."""
    u, v = block("u"), block("v")
    before = loop(looped_net(CHANNELS, u.fill(1), u.to(v, 0), halt.fill(1) - v.to(halt, 1)), name="before")
    after = loop(looped_net(CHANNELS, u.fill(1), halt.fill(1) - u.to(halt, 1)), name="after")
    return holds(halts(before, 1) == halts(after, 1))


def silence_hints(p: Prover) -> None:
    held = p.function("net state halt")
    p.derive(p.function("net layer 3 halt")(t - 1))
    p.prove("the claim", unfold=[held(t), held(1)])


@claim(
    "code/empty-layer-is-silent", title="a net with an empty layer prints nothing", source=SOURCE, hints=silence_hints
)
def empty_layer_is_silent() -> Statement:
    """Ours: with an empty layer the halt channel never changes after iteration 1, so the net halts before it emits a
    bit, or never. This is for the middle one of three layers, at any widths and weights."""
    rest, u, v = (block(name, Size(f"{name}_units", min=0)) for name in ("rest", "u", "v"))
    coordinates = [*CHANNELS, rest]

    def any_layer(sources: list[Block], targets: list[Block]) -> Matrix:
        biases = [b.fill(RealTable(f"bias_{b.name}", b.shape)) for b in targets]
        weights = [a.to(b, RealTable(f"{a.name}_to_{b.name}", a.shape + b.shape)) for a in sources for b in targets]
        return sum(biases + weights, Matrix())

    run = loop(looped_net(coordinates, any_layer(coordinates, [u]), u.to(v, 0), any_layer([v], coordinates)))
    return holds(state(run, halt)(t) == state(run, halt)(1))
