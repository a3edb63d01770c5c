"""The pictures of the HTML report: a matrix by its blocks, and the figures that claims give."""

from collections import defaultdict
from itertools import count, groupby
from math import floor, log10

from ...figures import Figure, Plot, SpaceTime
from ...kernel.errors import Malformed
from ...kernel.looped.nets import Net
from .drawing import Drawing, text_width
from .graphs import parameter_graph

COLOURS = 8
MOST_SQUARES = 200_000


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
