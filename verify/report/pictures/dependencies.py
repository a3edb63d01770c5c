"""The graph of what rests on what, in columns: each claim stands to the left of those that it rests on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, TypeAlias

from ...runner.results import Result
from .drawing import Drawing, text_width

if TYPE_CHECKING:
    from networkx import DiGraph

Spot: TypeAlias = tuple[str, int]  # a claim and a column. Before its own column, it is a lane for the edges to it
ROW, LANE, GAP, SWEEPS = 38, 12, 44, 8
ABSENT = "not shown"  # it was checked, but --only leaves it out of the report


def dependencies(results: Sequence[Result]) -> list[Drawing]:
    """One drawing for each connected part. An edge that others imply is left out."""
    import networkx

    graph: DiGraph[str] = networkx.DiGraph([(result.id, other) for result in results for other in result.assumes])
    graph, verdicts = networkx.transitive_reduction(graph), {result.id: result.outcome.verdict for result in results}
    drawings = []
    for part in networkx.weakly_connected_components(graph):
        generations = networkx.topological_generations(graph.subgraph(part))
        column = {name: number for number, names in enumerate(generations) for name in sorted(names)}
        lanes: DiGraph[Spot] = networkx.DiGraph()
        for name, at in column.items():
            for other in graph.successors(name):
                networkx.add_path(lanes, [(name, at), *((other, n) for n in range(at + 1, column[other] + 1))])
        drawings.append(drawn(lanes, column, verdicts))
    return drawings


def heights(lanes: DiGraph[Spot], column: dict[str, int]) -> tuple[dict[Spot, float], float]:
    """Each column is sorted by the mean height of its neighbours, a few times over, which removes most crossings."""
    columns = [[spot for spot in lanes if spot[1] == n] for n in range(max(column.values()) + 1)]
    room = {spot: ROW if column[spot[0]] == spot[1] else LANE for spot in lanes}
    tallest, y = max(sum(map(room.__getitem__, spots)) for spots in columns), dict[Spot, float]()
    for sweep in range(SWEEPS + 1):
        neighbours = lanes.pred if sweep % 2 == 0 else lanes.succ
        for spots in columns if sweep % 2 == 0 else columns[::-1]:
            spots.sort(key=lambda spot: fmean([y[other] for other in neighbours[spot]] or [y.get(spot, 0)]))
            slack, top = (tallest - sum(map(room.__getitem__, spots))) / len(spots), 0.0
            for spot in spots:
                y[spot], top = top + (room[spot] + slack) / 2, top + room[spot] + slack
    return y, tallest


def drawn(lanes: DiGraph[Spot], column: dict[str, int], verdicts: Mapping[str, str]) -> Drawing:
    y, height = heights(lanes, column)
    widths = [
        16 + text_width(ABSENT, *(name for name in column if column[name] == n))
        for n in range(max(column.values()) + 1)
    ]
    x = [1 + sum(widths[:n]) + GAP * n for n in range(len(widths))]
    drawing = Drawing(x[-1] + widths[-1] + 1, height)
    for spot, other in lanes.edges:
        name, n = other
        through = [(x[n] + widths[n], y[other])] * (column[name] != n)
        drawing.curve("wire", (x[n] - GAP, y[spot]), (x[n], y[other]), *through)
    for name, n in column.items():
        verdict, link = verdicts.get(name, "absent"), f"claim-{name}" * (name in verdicts)
        drawing.add("rect", f"node {verdict}", x=x[n], y=y[name, n] - 16, width=widths[n], height=32, rx=4)
        drawing.label(x[n] + 8, y[name, n] - 7, name, link=link)
        drawing.label(x[n] + 8, y[name, n] + 7, verdicts.get(name, ABSENT), f"verdict {verdict}")
    return drawing
