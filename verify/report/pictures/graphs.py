"""A concrete looped net as its parameter graph, or, if that would be too large to read, as bars for its layers."""

from collections import Counter
from collections.abc import Container
from itertools import groupby

from ...graphs.parameters import BIAS, CHANNELS, Unit, edges_of
from ...kernel.errors import Malformed
from ...kernel.looped.nets import Net
from .drawing import Drawing, text_width

MOST_EDGES, MOST_LAYERS, MOST_BARS = 2000, 200, 40
SIGNS = {"plus": "positive weight", "minus": "negative weight"}


def too_large(net: Net) -> str | None:
    """Why the parameter graph could not be read, if it could not."""
    if net.nonzeros > MOST_EDGES:
        return f"a parameter graph is drawn with at most {MOST_EDGES:,} edges, not {net.nonzeros:,}"
    return f"the net has more than {MOST_LAYERS} layers" if len(net.layers) > MOST_LAYERS else None


def parameter_graph(net: Net, live: Container[Unit] | None = None) -> Drawing:
    """The state is drawn twice, before the first layer and after the last, and so is the bias, beside each layer.

    Given the `live` nodes, it greys out the rest. A unit that no parameter touches is left out, unless it is a channel.
    """
    if net.nonzeros > MOST_EDGES:
        raise Malformed(too_large(net))
    depth = len(net.layers)

    def is_dead(*units: Unit) -> bool:
        return live is not None and not all(unit in live for unit in units)

    edges = [
        (
            "dead" if is_dead(source, (level, unit)) else "plus" if value > 0 else "minus",
            ((level - 1) % depth, -1) if source == BIAS else source,
            (level or depth, unit),
        )
        for source, (level, unit), value in edges_of(net)
    ]
    nodes = {node for _, *ends in edges for node in ends} | {(at, unit) for at in (0, depth) for _, unit in CHANNELS}
    levels = {level: [unit for _, unit in found] for level, found in groupby(sorted(nodes), lambda node: node[0])}
    step, tallest = 200, max(map(len, levels.values()))
    margin = 16 + text_width("bias", str(levels[0][-1]), str(levels[depth][-1]))
    drawing = Drawing(2 * margin + step * depth, 30 + 16 * tallest, legend=dict(SIGNS))
    place = {
        (level, unit): (margin + step * level, 26 + 16 * tallest * (n + 0.5) / len(units))
        for level, units in levels.items()
        for n, unit in enumerate(units)
    }
    for style, source, target in sorted(edges):  # the dead ones first, and so beneath the others
        drawing.line(f"{style} edge", place[source], place[target])
    for (level, unit), (x, y) in place.items():
        name = {-1: "bias"} | (dict(enumerate(("halt", "emit", "bit"))) if level in (0, depth) else {})
        style = "unit pinned" if unit in name else "unit dead" if is_dead((level % depth, unit)) else "unit"
        drawing.add("circle", style, cx=x, cy=y, r=4)
        if unit in name or level in (0, depth):
            before = level < depth
            drawing.label(x - 8 if before else x + 8, y, name.get(unit, str(unit)), "end" if before else "start")
    for level in range(depth + 1):
        title = "state" if level == 0 else "next state" if level == depth else "ReLU"
        drawing.label(margin + step * level, 9, title, "middle")
    if any(style == "dead" for style, _, _ in edges):
        drawing.legend["dead"] = "pruned away"
    return drawing


def layer_bars(net: Net, live: Container[Unit]) -> Drawing:
    """The live and dead non-zeros of each layer. In a deep net, one bar stands for several layers in a row."""
    depth = len(net.layers)
    each = -(-depth // MOST_BARS)
    counts = Counter(
        ((target[0] - 1) % depth // each, source in live and target in live) for source, target, _ in edges_of(net)
    )
    spans = [(first, min(first + each, depth) - 1) for first in range(0, depth, each)]
    names = [f"layers[{first}]" if first == last else f"layers[{first}] to [{last}]" for first, last in spans]
    bars = [(counts[row, True], counts[row, True] + counts[row, False]) for row in range(len(spans))]
    notes = [f"{kept:,} of {whole:,}" for kept, whole in bars]
    left, length = 12 + text_width(*names), 360
    scale = length / max(1, *(whole for _, whole in bars))
    drawing = Drawing(left + length + 12 + text_width(*notes), 6 + 18 * len(bars))
    for row, (name, (kept, whole), note) in enumerate(zip(names, bars, notes, strict=True)):
        y = 6 + 18 * row
        drawing.label(left - 6, y + 6, name, "end")
        drawing.boxes("dead", [(left, y, scale * whole, 12)])
        drawing.boxes("plus", [(left, y, scale * kept, 12)])
        drawing.label(left + scale * whole + 6, y + 6, note)
    drawing.legend = {"plus": "live non-zeros", "dead": "pruned away"}
    return drawing
