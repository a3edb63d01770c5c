"""The address space by networkx: the first method of each count. It shares nothing with `small_nets`, the second.

The graphs here are built and searched afresh, so that a fault in the library's pruning cannot cancel out.
A node is (level, index), where level l holds the inputs of layer l.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from verify import Malformed
from verify.codes import PrefixCode, pruned_nets
from verify.looped import Affine, Net, format_net

if TYPE_CHECKING:
    import networkx

Graph: TypeAlias = "networkx.DiGraph[tuple[int, int]]"
BIAS, READER, CHANNELS = (-1, 0), (-2, 0), [(0, 0), (0, 1), (0, 2)]
WIDTH = 10**6


def graph(net: Net) -> Graph:
    import networkx

    found: Graph = networkx.DiGraph()
    found.add_nodes_from([BIAS, *CHANNELS])
    for level, layer in enumerate(net.layers):
        after = (level + 1) % len(net.layers)
        found.add_edges_from((BIAS, (after, j), {"weight": value}) for j, value in layer.bias)
        found.add_edges_from(((level, i), (after, j), {"weight": value}) for j, i, value in layer.weights)
    return found


def wide_net(of: Graph, depth: int) -> Net:
    def layer(level: int) -> Affine:
        into = [(a, b[1], data["weight"]) for a, b, data in of.edges(data=True) if b[0] == (level + 1) % depth]
        weights = tuple((j, a[1], value) for a, j, value in into if a != BIAS)
        return Affine(WIDTH, WIDTH, weights, tuple((j, value) for a, j, value in into if a == BIAS))

    return Net(tuple(map(layer, range(depth))))


def unpruned(net: Net) -> Net:
    """The net with labels near 10^6, and with dead units in every layer but an empty first one."""
    import networkx

    depth, plain = len(net.layers), graph(net)
    spread = networkx.relabel_nodes(
        plain, {u: (u[0], WIDTH - 3 - 7 * u[1]) for u in plain if u not in (BIAS, *CHANNELS)}
    )
    units = list(spread)
    for level, layer in enumerate(net.layers):
        if level or depth == 1 or layer.bias or layer.weights:
            after = (level + 1) % depth
            unfed, unheard = (level, WIDTH - 1), (after, WIDTH - 2)
            spread.add_edges_from([(unfed, unit) for unit in units if unit[0] == after], weight=1)
            spread.add_edges_from([(unit, unheard) for unit in units if unit[0] in (level, BIAS[0])], weight=-1)
    return wide_net(spread, depth)


def live_part(net: Net) -> Graph:
    """The edges from a unit that the bias reaches to one that reaches a channel."""
    import networkx

    whole = graph(net)
    whole.add_edges_from((channel, READER) for channel in CHANNELS)
    live = networkx.descendants(whole, BIAS) & networkx.ancestors(whole, READER)
    part: Graph = networkx.DiGraph()
    part.add_nodes_from(CHANNELS)
    part.add_edges_from((a, b) for a, b in whole.edges if b in live and (a == BIAS or a in live))
    return part


def sizes(net: Net, code: PrefixCode) -> tuple[int, int, int]:
    """The non-zeros, units and layers of the live part. Raises `Malformed` unless the encoder writes just those."""
    part = live_part(net)
    W, per_level = part.number_of_edges(), Counter(level for level, _ in part if level != BIAS[0])
    widths, fields = [per_level[level] for level in sorted(per_level)], code.widths(W)
    written = code.decode(code.encode(net))
    if (declared := [layer.inputs for layer in written.layers]) != widths or written.nonzeros != W:
        raise Malformed(f"{written.nonzeros} non-zeros in widths {declared} are written, and {W} in {widths} are live")
    if dict(graph(written).in_degree(CHANNELS)) != dict(part.in_degree(CHANNELS)):
        raise Malformed("a channel has moved")
    if 2 * W + 3 >= 2**fields.unit or max(W, len(widths)) > 2**fields.layer:
        raise Malformed(f"fields of {fields.unit} and {fields.layer} bits cannot address 2W + 3 units and W layers")
    return W, sum(widths), len(widths)


def survey(most_nonzeros: int, most_layers: int) -> object:
    """How many nets have each size once pruned, or else the first that the encoder gets wrong."""
    found, code = Counter[tuple[int, int, int]](), PrefixCode()
    for W in range(most_nonzeros + 1):
        for net in (unpruned(net) for L in range(1, most_layers + 1) for net in pruned_nets(W, L)):
            try:
                found[sizes(net, code)] += 1
            except (Malformed, OverflowError) as fault:
                return f"{fault}, for {format_net(net)}"
    return dict(found)


def chains(nonzeros: int) -> Iterator[Net]:
    """One path from the bias to the halt channel, first all in one layer, and then with a layer for each step."""
    import networkx

    for depth, between in (
        (1, [(0, step + 2) for step in range(1, nonzeros)]),
        (nonzeros, [(step, 0) for step in range(1, nonzeros)]),
    ):
        path: Graph = networkx.DiGraph()
        networkx.add_path(path, [BIAS, *between, CHANNELS[0]], weight=1)
        yield wide_net(path, depth)


def extremes(nonzeros: int) -> object:
    try:
        return [sizes(net, PrefixCode()) for net in chains(nonzeros)]
    except (Malformed, OverflowError) as fault:
        return str(fault)
