"""The isomorphism classes of pruned ternary nets.

An isomorphism fixes the bias and each channel, and keeps levels and signs. Empty leading layers are kept.
networkx tells the unsigned shapes apart, and its automorphisms of each shape tell the signs apart.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import TypeAlias

from ..kernel.looped.nets import Net
from .parameters import BIAS, CHANNELS, Graph, Unit, graph_of, live_units, net_of

Shape: TypeAlias = tuple[tuple[Unit, Unit], ...]


def candidates(nonzeros: int, layers: int) -> Iterator[Shape]:
    """Every pruned shape that is labelled by first use, among others that the bias also reaches all of."""
    # From an earlier level, a channel is more edges away than there are.
    near = [0, *range(max(1, layers - nonzeros + 1), layers)]

    def grow(shape: Shape, queue: tuple[Unit, ...], at: int) -> Iterator[Shape]:
        """The units in the queue take their turns as sources. It is the turn of the one at `at`."""
        source = queue[at]
        last = shape[-1][1] if shape and shape[-1][0] == source else BIAS
        unheard = last == BIAS and source not in CHANNELS
        if len(shape) == nonzeros:
            yield shape
        elif sum(unit not in CHANNELS for unit in queue[at + 1 :]) + unheard <= nonzeros - len(shape):
            for level in near if source == BIAS else [(source[0] + 1) % layers]:
                used = {unit for unit in (*CHANNELS, *queue) if unit[0] == level}
                for target in sorted({*used, (level, len(used))}):
                    if target > last:
                        yield from grow((*shape, (source, target)), queue + (target,) * (target not in queue), at)
            if not unheard and at + 1 < len(queue):
                yield from grow(shape, queue, at + 1)

    return (shape for shape in grow((), (BIAS,), 0) if {b for _, b in shape} <= {*CHANNELS, *(a for a, _ in shape)})


def isomorphisms(first: Graph, second: Graph) -> Iterator[dict[Unit, Unit]]:
    from networkx.algorithms.isomorphism import DiGraphMatcher

    matcher = DiGraphMatcher(first, second, node_match=lambda a, b: a["kind"] == b["kind"])
    found: Iterator[dict[Unit, Unit]] = matcher.isomorphisms_iter()
    return found


def shapes(nonzeros: int, layers: int) -> Iterator[Graph]:
    """One graph of each class, signs apart."""
    alike: defaultdict[object, list[Graph]] = defaultdict(list)
    for shape in candidates(nonzeros, layers):
        graph = graph_of((source, target, 1) for source, target in shape)
        if set(live_units(graph)) != {target for _, target in shape}:
            continue
        for unit, data in graph.nodes.items():
            data["kind"] = unit if unit in CHANNELS else unit[:1]
        marks = {u: (data["kind"], len(graph.pred[u]), len(graph.succ[u])) for u, data in graph.nodes.items()}
        rivals = alike[tuple(sorted((marks[source], marks[target]) for source, target in shape))]
        if not any(any(isomorphisms(graph, rival)) for rival in rivals):
            rivals.append(graph)
            yield graph


def signings(graph: Graph) -> Iterator[tuple[int, ...]]:
    """Signs for the edges, in their order: the least of each set that the automorphisms take to one another."""
    places = {edge: place for place, edge in enumerate(graph.edges)}
    moves = [[places[to[source], to[target]] for source, target in places] for to in isomorphisms(graph, graph)]
    for signs in product((1, -1), repeat=len(places)):
        if len(moves) == 1 or all(signs <= tuple(signs[place] for place in move) for move in moves):
            yield signs


def count_classes(nonzeros: int, layers: int) -> int:
    return sum(1 for graph in shapes(nonzeros, layers) for _ in signings(graph))


def representatives(nonzeros: int, layers: int) -> Iterator[Net]:
    for graph in shapes(nonzeros, layers):
        for signs in signings(graph):
            yield net_of(((a, b, sign) for (a, b), sign in zip(graph.edges, signs, strict=True)), layers)
