"""The address space of one net, counted by networkx's own reachability and not by the pruning that the encoder uses."""

from dataclasses import dataclass

from ..graphs.parameters import BIAS, CHANNELS, Unit, parameter_graph
from ..kernel.looped.nets import Net
from .prefix import PrefixCode, check_holds

READER: Unit = (-2, 0)  # a node that every channel leads to


@dataclass(frozen=True)
class Audit:
    """The sizes that a net declares, those that are left after pruning, and the bits of two codes for it."""

    nonzeros: int
    units: int
    layers: int
    live_nonzeros: int
    live_units: int  # with the three channels, used or not, and without the bias
    live_layers: int
    code_bits: int
    dense_bits: int  # for a code that gives every weight and bias of the declared shape, zero or not


def audit(net: Net, code: PrefixCode) -> tuple[Audit, set[Unit]]:
    """The counts, and the nodes on a walk from the bias to a channel. An edge is live if both of its ends are."""
    import networkx

    check_holds(code, net)
    graph = parameter_graph(net)
    nonzeros = graph.number_of_edges()
    graph.add_edges_from((channel, READER) for channel in CHANNELS)
    units = networkx.descendants(graph, BIAS) & networkx.ancestors(graph, READER)
    live = units | {BIAS}
    edges = sum(source in live for unit in units for source in graph.predecessors(unit))
    kept = units.union(CHANNELS)
    counts = Audit(
        nonzeros,
        sum(layer.inputs for layer in net.layers),
        len(net.layers),
        edges,
        len(kept),
        len({level for level, _ in kept}),
        code.widths(edges).total,
        slots(net) * dense_value_bits(code),
    )
    return counts, live


def slots(net: Net) -> int:
    return sum((layer.inputs + 1) * layer.outputs for layer in net.layers)


def dense_value_bits(code: PrefixCode) -> int:
    """For one of the 2m + 1 values, zero among them."""
    return (2 * code.magnitudes).bit_length()
