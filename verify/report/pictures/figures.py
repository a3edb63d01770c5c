"""The pictures of the HTML report: a matrix by its blocks, and the figures that claims give."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count, groupby
from math import floor, log10

from ...figures import Figure, Plot, SpaceTime
from ...graphs.parameters import BIAS, CHANNELS, edges_of
from ...kernel.errors import Malformed
from ...kernel.looped.nets import Net
from .drawing import Drawing, text_width

COLOURS = 8
MOST_EDGES, MOST_SQUARES = 2000, 200_000


def draw(figure: Figure) -> Drawing:
    match figure:
        case Plot():
            return plot(figure)
        case SpaceTime():
            return space_time(figure)
        case Net():
            return parameter_graph(figure)
    raise Malformed(f"a figure must be a Plot, a SpaceTime or a concrete looped net, not {type(figure).__name__}")


def ticks(largest: float) -> list[float]:
    """Round numbers from zero to at least the largest."""
    unit = 10.0 ** floor(log10(largest := max(largest, 1e-300) if largest else 1) - 1)
    step = next(unit * n for n in (1, 2, 5, 10, 20, 50) if 6 * unit * n >= largest)
    return [step * n for n in range(next(n for n in count(1) if step * n >= largest) + 1)]


def plot(figure: Plot) -> Drawing:
    lines = {name: [(float(x), float(y)) for x, y in points] for name, points in figure.lines.items() if points}
    across, up = (ticks(max(point[axis] for points in lines.values() for point in points)) for axis in (0, 1))
    left, top, width, height = 30 + text_width(*(f"{y:,g}" for y in up)), 10, 400, 240
    drawing = Drawing(left + width + 24, top + height + 44)

    def place(x: float, y: float) -> tuple[float, float]:
        return left + width * x / across[-1], top + height * (1 - y / up[-1])

    for x in across:
        drawing.line("frame", place(x, 0), place(x, up[-1]))
        drawing.label(place(x, 0)[0], top + height + 12, f"{x:,g}", "middle")
    for y in up:
        drawing.line("frame", place(0, y), place(across[-1], y))
        drawing.label(left - 6, place(0, y)[1], f"{y:,g}", "end")
    drawing.label(left + width / 2, top + height + 33, figure.x_label, "middle")
    drawing.label(9, top + height / 2, figure.y_label, "middle", turned=True)
    for number, (name, points) in enumerate(lines.items()):
        drawing.legend[style := colour(number)] = name
        drawing.line(f"{style} stroke", *(place(*point) for point in points))
        drawing.boxes(style, [(x - 2.5, y - 2.5, 5, 5) for x, y in (place(*point) for point in points)])
    return drawing


def colour(number: int) -> str:
    if number >= COLOURS:
        raise Malformed(f"a figure has at most {COLOURS} colours")
    return f"colour{number}"


def space_time(figure: SpaceTime) -> Drawing:
    """Time runs to the right, since a run is far longer than it is wide."""
    times, places = len(figure.rows), max(map(len, figure.rows))
    if times * places > MOST_SQUARES:
        raise Malformed(f"a picture in space and time has at most {MOST_SQUARES:,} cells")
    side, left = min(12, 900 / max(times, places)), 18
    drawing, boxes = Drawing(left + max(times * side, 60), max(places * side, 40) + 22), defaultdict(list)
    for time, row in enumerate(figure.rows):
        for label, run in groupby(enumerate(row), lambda cell: cell[1]):
            cells = [place for place, _ in run]
            boxes[label].append((left + time * side, cells[0] * side, side, len(cells) * side))
    for number, label in enumerate(sorted(str(label) for label in boxes if label is not None)):
        drawing.legend[colour(number)] = label
    for style, label in drawing.legend.items():
        drawing.boxes(
            style, [box for its, found in boxes.items() if its is not None and str(its) == label for box in found]
        )
    drawing.label(7, 0, "\N{LEFTWARDS ARROW} place", "end", turned=True)
    drawing.label(left, drawing.height - 9, "time \N{RIGHTWARDS ARROW}")
    return drawing


def parameter_graph(net: Net) -> Drawing:
    """The state is drawn twice, before the first layer and after the last, and so is the bias, beside each layer."""
    if net.nonzeros > MOST_EDGES:
        raise Malformed(f"a parameter graph is drawn with at most {MOST_EDGES:,} edges, not {net.nonzeros:,}")
    depth = len(net.layers)
    edges = [
        ((((level - 1) % depth, -1) if source == BIAS else source), (level or depth, unit), value)
        for source, (level, unit), value in edges_of(net)
    ]
    nodes = {node for edge in edges for node in edge[:2]} | {
        (level, unit) for level in (0, depth) for _, unit in CHANNELS
    }
    levels = [sorted(unit for at, unit in nodes if at == level) for level in range(depth + 1)]
    step, margin, tallest = 200, 44, max(map(len, levels))
    drawing = Drawing(2 * margin + step * depth, 30 + 16 * tallest)
    place: Mapping[tuple[int, int], tuple[float, float]] = {
        (level, unit): (margin + step * level, 26 + 16 * tallest * (n + 0.5) / len(units))
        for level, units in enumerate(levels)
        for n, unit in enumerate(units)
    }
    for source, target, value in edges:
        drawing.line(f"{'plus' if value > 0 else 'minus'} edge", place[source], place[target])
    for (level, unit), (x, y) in place.items():
        name = {-1: "bias"} | (dict(enumerate(("halt", "emit", "bit"))) if level in (0, depth) else {})
        drawing.add("circle", "unit pinned" if unit in name else "unit", cx=x, cy=y, r=4)
        if unit in name or level in (0, depth):
            before = level < depth
            drawing.label(x - 8 if before else x + 8, y, name.get(unit, str(unit)), "end" if before else "start")
    for level in range(depth + 1):
        title = "state" if level == 0 else "next state" if level == depth else "ReLU"
        drawing.label(margin + step * level, 9, title, "middle")
    drawing.legend = {"plus": "positive weight", "minus": "negative weight"}
    return drawing
