"""Lemma 6 as one theorem: prune any ternary net, write its code on a tape, read a net back, and run the two."""

from verify import Formula, Statement, Token, all_of, claim, holds
from verify.codes import floor_log2

from ...hinting import Prover
from .. import PAPER
from .bits import CODE_IS_TESTED, Decoding, Encoding
from .hints.reduction import reduction_hints
from .hints.runs import Run, matrices_compute_the_sums
from .live import PRUNE_IS_TESTED, Pruning
from .tuples import CHANNELS, DEPTHS, any_net, c, t


class Reduction:
    """A net of at most this depth, its pruning, the code of the pruned net, and the net that a decoder reads."""

    def __init__(self, depths: int | None) -> None:
        self.net = net = any_net(depths)
        self.pruning = pruning = Pruning(net)
        self.no_gaps = pruning.labels_below(lambda level: pruning.kept_units(level, net.width))
        self.where = [*pruning.assumptions, pruning.is_read, self.no_gaps]
        self.code = Encoding(pruning.pruned(2 * pruning.count + CHANNELS))
        self.decoding = Decoding(*self.code.on_a_tape())
        self.decoded = self.decoding.tuples

    def theorem(self, same_channels: Formula) -> Statement:
        W, length = self.net.count, self.code.length
        short = length <= 3 * W * floor_log2(W) + 11 * W
        depth = (self.decoded.depth >= 1) & (self.decoded.depth <= self.net.depth)
        return holds(all_of(short, self.decoding.bits_read == length, depth, same_channels), where=self.where)


RUN_IS_TESTED = (
    "the numbers are the unbounded activations of a net; that the recursion is its run is proved up to"
    f" {DEPTHS} layers, and tested beyond"
)
shallow, deep = Reduction(DEPTHS), Reduction(None)
sums = deep.net.sums(), deep.decoded.sums()


@claim(
    "sandwich/lower-for-code",
    title="a code of O(W log W) bits prints what a net prints",
    source=f"{PAPER}, section 4.1, Lemma 6 and App. C",
    origin="reconstructed",
    hints=lambda p: reduction_hints(p, shallow),
    caveat=f"nets of 1 to {DEPTHS} layers; {PRUNE_IS_TESTED}; {CODE_IS_TESTED}",
    reuses=["code/prune-keeps-output", "code/round-trip", "count/units"],
)
def lower_for_code() -> Statement:
    """Every ternary looped net with W >= 1 non-zeros and 1 to 3 layers, of any width and with unbounded integer
    activations, has a code of at most 3 W log2 W + 11 W bits. A decoder that sees only a tape which starts with the
    code stops where the code ends, and the net that it reads has the same halt, emit and bit channels (units 0 to 2 of
    the state) at every iteration t, so it prints the same. Level l holds the units that layer l reads, and level 0 is
    the state. Non-zero k is 1 - 2 sign(k), in layer(k), from source(k) to the unit target(k); source 0 is the bias, and
    i + 1 is unit i. The code lists the first V non-zeros, with each unit renamed by `label`. The assumptions say that
    those are a live part of the net and that `label` is a relabelling. One step is on paper, that every net meets them:
    let `fed` mark the units that the bias reaches, list first the non-zeros on a walk from the bias to a channel, and
    let `label` number the units that those touch, from 0 in each level and the channels first."""
    return shallow.theorem(shallow.decoded.state()(t, c) == shallow.net.state()(t, c))


@claim(
    "sandwich/lower-at-any-depth",
    title="the same at any depth, with the run as a recursion",
    source=f"{PAPER}, section 4.1, Lemma 6 and App. C",
    origin="reconstructed",
    assumes=["code/sums-are-the-run"],
    hints=lambda p: reduction_hints(p, deep, sums),
    caveat=f"{RUN_IS_TESTED}; {PRUNE_IS_TESTED}; {CODE_IS_TESTED}",
    reuses="sandwich/lower-for-code",
)
def lower_at_any_depth() -> Statement:
    """sandwich/lower-for-code holds for any number of layers, with unbounded integer activations. A looped net of
    matrices has a fixed depth, so here a run is Definition 1 written as a recursion over the tuples:
    code/sums-are-the-run proves that the two agree up to 3 layers, and a test compares them on deeper nets."""
    return deep.theorem(deep.decoded.state_by(sums[1], t, c) == deep.net.state_by(sums[0], t, c))


shallow_sums, unit = shallow.net.sums(), Token("u", below=shallow.net.width)


def run_hints(p: Prover) -> None:
    runs = matrices_compute_the_sums(p, Run(p, shallow.net, shallow_sums))
    p.prove("the claim", use=[(runs, {"time": t, "j": unit})], hide=[p.function("net_state")])


@claim(
    "code/sums-are-the-run",
    title="the recursion over tuples is the looped net's run",
    source=f"{PAPER}, App. C, step 1",
    hints=run_hints,
)
def sums_are_the_run() -> Statement:
    """Ours: at 1 to 3 layers and any width, the state of the looped net whose matrices hold a list of tuples is, at
    every iteration, the one that the recursion over those tuples gives."""
    return holds(shallow.net.state()(t, unit) == shallow.net.state_by(shallow_sums, t, unit))
