"""App. C's address space, counted twice: by networkx in `graph_nets`, and by brute force in `small_nets`."""

from verify import Computed, claim
from verify.codes import address_space, prune, recount
from verify.looped import Net

from .. import PAPER
from ..shipped import shipped_nets
from . import graph_nets, small_nets

MOST_NONZEROS, MOST_LAYERS = 3, 3
# How many of those nets have this many live non-zeros, units (the three channels included) and layers.
LIVE_SIZES = {
    (0, 3, 1): 3,
    (1, 3, 1): 18,
    (2, 3, 1): 72,
    (2, 4, 1): 12,
    (2, 4, 2): 24,
    (3, 3, 1): 384,
    (3, 4, 1): 288,
    (3, 4, 2): 288,
    (3, 5, 1): 24,
    (3, 5, 2): 24,
    (3, 5, 3): 24,
}
EXTREMAL = range(1, 6)
SIZES = [(W, L) for L in (1, 2) for W in range(1, 5)]
CLASSES = [6, 60, 680, 8014, 6, 24, 224, 1822]


def recount_shipped() -> str | None:
    return next((f"{name}: {fault}" for name, net in shipped_nets().items() if (fault := recount(net))), None)


@claim(
    "count/address-space",
    title="the encoder writes the live part, within its fields",
    source=f"{PAPER}, App. C, step 2",
    origin="reconstructed",
    expected="computed",
    opinions={"networkx": recount_shipped},
)
def fits() -> Computed:
    """Start from a net with dead units, labels near 10^6 and empty layers. The non-zeros, widths, depth and largest
    index that the encoder writes are those of the net's live part, and they fit the fields. The result counts the
    nets by their live non-zeros, units and layers."""
    return Computed(
        f"one unpruned net for each class of pruned ternary nets with up to {MOST_NONZEROS} non-zeros and"
        f" {MOST_LAYERS} layers; each method lists the classes, adds dead units and finds the live part in its own way",
        LIVE_SIZES,
        {
            "networkx": lambda: graph_nets.survey(MOST_NONZEROS, MOST_LAYERS),
            "brute force": lambda: small_nets.survey(MOST_NONZEROS, MOST_LAYERS),
        },
    )


def widest() -> Net:
    """A pruned net with 5 non-zeros and 7 units."""
    return prune(next(graph_nets.chains(5)))


def deepest() -> Net:
    """A pruned net with 5 non-zeros and 5 layers."""
    return prune(list(graph_nets.chains(5))[-1])


@claim(
    "count/extremal",
    title="pruned nets do reach W + 2 units, and W layers",
    source=f"{PAPER}, App. C, step 2",
    expected="computed",
    figures=[widest, deepest],
)
def extremal() -> Computed:
    """Ours: both bounds of count/units are met. A single path from the bias to a channel survives pruning whole, with
    W + 2 units if it lies in one layer, and with W layers if each step has its own. The result gives the non-zeros,
    units and layers of the two nets at each W."""
    return Computed(
        f"two nets for each W from {EXTREMAL[0]} to {EXTREMAL[-1]}",
        [[(W, W + 2, 1), (W, W + 2, W)] for W in EXTREMAL],
        {
            "networkx": lambda: list(map(graph_nets.extremes, EXTREMAL)),
            "brute force": lambda: list(map(small_nets.extremes, EXTREMAL)),
        },
    )


@claim(
    "count/classes",
    title="the pruned nets, counted, are fewer than the codes",
    source=f"{PAPER}, App. C and App. H",
    expected="computed",
)
def classes() -> Computed:
    """Up to isomorphism the pruned nets with W = 1 to 4 number 6, 60, 680 and 8,014 with one layer, and 6, 24, 224
    and 1,822 with two. That is at most the addressable nets, and for L <= W at most 2^code_bits."""

    def counted(W: int, L: int) -> object:
        space = address_space(W, L)
        most = min(space.addressable, 2**space.code_bits) if L <= W else space.addressable
        return space.classes if space.classes is not None and space.classes <= most else space

    return Computed(
        "every class of pruned ternary nets with W = 1 to 4 non-zeros and L = 1 or 2 layers",
        CLASSES,
        {
            "networkx": lambda: [counted(*size) for size in SIZES],
            "brute force": lambda: [len(small_nets.classes(*size)) for size in SIZES],
        },
    )
