"""The parameter graph of a looped net: a node for the bias and for each unit, and an edge for each non-zero.

A unit is (level, index). Level l holds the inputs of layer l, so level 0 is the state and the last layer leads back to
it. The three channels are always nodes, even with no edge: their indices are what gives them their meaning.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from ..kernel.language.terms import Rational
from ..kernel.looped import nets
from ..kernel.looped.nets import Affine, Net

if TYPE_CHECKING:
    import networkx

Unit: TypeAlias = tuple[int, int]
Edge: TypeAlias = tuple[Unit, Unit, Rational]  # source, target, value
Graph: TypeAlias = "networkx.DiGraph[Unit]"
BIAS: Unit = (-1, 0)
CHANNELS: tuple[Unit, ...] = tuple((0, channel) for channel in nets.CHANNELS)


def edges_of(net: Net) -> Iterator[Edge]:
    for level, layer in enumerate(net.layers):
        following = (level + 1) % len(net.layers)
        for target, value in layer.bias:
            yield BIAS, (following, target), value
        for target, source, value in layer.weights:
            yield (level, source), (following, target), value


def net_of(edges: Iterable[Edge], layers: int, clip: Rational | None = None) -> Net:
    """The narrowest net with these edges, each layer's in the order of their sources and then their targets."""
    sizes = [len(CHANNELS)] + [0] * (layers - 1)
    weights: list[list[tuple[int, int, Rational]]] = [[] for _ in sizes]
    biases: list[list[tuple[int, Rational]]] = [[] for _ in sizes]
    for (start, source), (level, target), value in sorted(edges):
        sizes[level] = max(sizes[level], target + 1)
        if (start, source) == BIAS:
            biases[level - 1].append((target, value))
        else:
            sizes[start] = max(sizes[start], source + 1)
            weights[start].append((target, source, value))
    return Net(tuple(map(Affine, sizes, sizes[1:] + sizes[:1], map(tuple, weights), map(tuple, biases))), clip)


def graph_of(edges: Iterable[Edge]) -> Graph:
    import networkx

    graph: Graph = networkx.DiGraph()
    graph.add_nodes_from((BIAS, *CHANNELS))
    graph.add_edges_from((source, target, {"value": value}) for source, target, value in edges)
    return graph


def parameter_graph(net: Net) -> Graph:
    """The net as a networkx graph. Its nodes are (level, index), the bias is (-1, 0), and each edge has a `value`."""
    return graph_of(edges_of(net))


def live_units(graph: Graph) -> list[Unit]:
    """The units on a walk from the bias to a channel, in order of first use by a breadth-first search from the bias."""
    from networkx import generic_bfs_edges

    # Backwards from all three channels at once, with the bias as their common root.
    backwards = generic_bfs_edges(
        graph, BIAS, lambda unit: iter(CHANNELS) if unit == BIAS else graph.predecessors(unit)
    )
    forwards = generic_bfs_edges(graph, BIAS, lambda unit: iter(sorted(graph.successors(unit))))
    heard = {unit for _, unit in backwards}
    return [unit for _, unit in forwards if unit in heard]


def relabelling(edges: Iterable[Edge], layers: int) -> tuple[dict[Unit, Unit], int]:
    """The new name of each live unit, by first use in its level, and the number of layers that are left."""
    units = live_units(graph_of(edges))
    # A live edge goes on through every later layer to a channel, so the layers that are left empty come first.
    empty = min(((level - 1) % layers for level, _ in units), default=layers - 1)
    sizes = [len(CHANNELS)] + [0] * (layers - 1)
    names = {BIAS: BIAS}
    for unit in units:
        if unit in CHANNELS:
            names[unit] = unit
        else:
            level = unit[0] and unit[0] - empty
            names[unit] = level, sizes[level]
            sizes[level] += 1
    return names, layers - empty


def pruned_edges(net: Net) -> tuple[list[Edge], int]:
    """The edges of the pruned net, and its number of layers."""
    edges = list(edges_of(net))
    names, layers = relabelling(edges, len(net.layers))
    return [(names[a], names[b], value) for a, b, value in edges if a in names and b in names], layers


def prune(net: Net) -> Net:
    """The part of the net that can affect a channel, relabelled by first use, without its empty leading layers.

    A unit that the bias does not reach stays zero, so the channels take the same values at every iteration.
    Pruning a pruned net changes nothing.
    """
    return net_of(*pruned_edges(net), net.clip)
