"""A drawing of a net as an SVG file of its own, with its caption and its legend inside the picture."""

from collections.abc import Sequence
from math import ceil

from .drawing import Drawing, text_width

MARGIN, LINE = 10, 18


def svg_file(drawing: Drawing, caption: Sequence[str]) -> bytes:
    import jinja2

    notes, x = Drawing(0, 0), 0.0
    for row, line in enumerate(caption):
        notes.label(0, LINE * (row + 0.5), line)
    for style, meaning in drawing.legend.items():
        notes.boxes(style, [(x, LINE * len(caption) + 4, 10, 10)])
        notes.label(x + 15, LINE * (len(caption) + 0.5), meaning)
        x += 35 + text_width(meaning)
    top = MARGIN + LINE * (len(caption) + 1.5)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("verify.report"), autoescape=True, trim_blocks=True, keep_trailing_newline=True
    )
    text = environment.get_template("net.svg").render(
        width=ceil(2 * MARGIN + max(drawing.width, x, text_width(*caption))),
        height=ceil(top + drawing.height + MARGIN),
        title=caption[0],
        parts=[(MARGIN, MARGIN, notes), (MARGIN, top, drawing)],
    )
    return text.encode()
