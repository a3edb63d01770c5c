"""App. C's address space, counted: networkx and a brute-force enumeration each go through the small pruned nets."""

from collections.abc import Iterable

from verify import Computed, claim
from verify.codes import PrefixCode, address_space, parameter_graph, prune, pruned_nets, recount

from .. import PAPER
from ..shipped import shipped_nets
from .small_nets import BIAS, CHANNELS, Edges, as_edges, canonical, pruned_shapes, signed

SIZES = [(W, L) for L in (1, 2) for W in range(1, 5)]
CLASSES = [6, 60, 680, 8014, 6, 24, 224, 1822]
SCOPE = "every class of pruned ternary nets with W = 1 to 4 non-zeros and L = 1 or 2 layers"


def classes_by_brute_force(nonzeros: int, layers: int) -> set[Edges]:
    return set(map(canonical, signed(shape for _, shape in pruned_shapes(nonzeros, layers))))


def misfits(counts: Iterable[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Those (non-zeros, units, layers) that break App. C's bounds, or that the fields of the code cannot address."""
    code = PrefixCode()
    return [
        (W, units, layers)
        for W, units, layers in sorted(set(counts))
        if units > 2 * W + 3 or layers > W or units >= 2 ** code.widths(W).unit or layers > 2 ** code.widths(W).layer
    ]


def recount_shipped() -> str | None:
    return next((f"{name}: {fault}" for name, net in shipped_nets().items() if (fault := recount(net))), None)


@claim(
    "count/address-space",
    title="a pruned net's indices fit the fields of its code",
    source=f"{PAPER}, App. C, step 2",
    origin="reconstructed",
    expected="computed",
    opinions={"networkx": recount_shipped},
)
def fits() -> Computed:
    """A pruned net with W >= 1 non-zeros has at most 2W + 3 units, and at most W layers once the empty leading ones
    are dropped, so each tuple fits its fields."""
    shipped = [prune(net) for net in shipped_nets().values()]

    def by_networkx() -> object:
        nets = [net for size in SIZES for net in pruned_nets(*size)]
        counts = (
            (graph.number_of_edges(), graph.number_of_nodes() - 1, len({level for _, (level, _) in graph.edges}))
            for graph in map(parameter_graph, nets + shipped)
        )
        return {"classes": len(nets), "misfits": misfits(counts)}

    def by_brute_force() -> object:
        nets = [edges for size in SIZES for edges in classes_by_brute_force(*size)]
        counts = (
            (len(edges), len(CHANNELS.union(*(e[:2] for e in edges)) - {BIAS}), len({e[1][0] for e in edges}))
            for edges in nets + list(map(as_edges, shipped))
        )
        return {"classes": len(nets), "misfits": misfits(counts)}

    methods = {"networkx": by_networkx, "brute force": by_brute_force}
    return Computed(f"{SCOPE}, and the {len(shipped)} shipped nets", {"classes": sum(CLASSES), "misfits": []}, methods)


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

    def by_networkx() -> object:
        return [counted(*size) for size in SIZES]

    def by_brute_force() -> object:
        return [len(classes_by_brute_force(*size)) for size in SIZES]

    return Computed(SCOPE, CLASSES, {"networkx": by_networkx, "brute force": by_brute_force})
