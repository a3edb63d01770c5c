"""A looped net by its blocks: a column for each layer, and a wire wherever weights lead from one block to another."""

from collections.abc import Iterator

from ...kernel.language.matrices import Block, Matrix, Part
from ...kernel.looped.loops import LoopedNet
from ...wording.formulas import Printer
from .drawing import Drawing, text_width

ROW, BOX, GAP, TOP = 24, 18, 110, 26


def joins(matrix: Matrix) -> Iterator[tuple[Block | None, Block]]:
    for term in matrix.terms:
        if isinstance(term, Part):
            yield term.source, term.target
        else:
            right = list(joins(term.right))
            yield from ((source, end) for source, middle in joins(term.left) for start, end in right if start == middle)


def block_diagram(net: LoopedNet, show: Printer) -> Drawing:
    columns = [{b: f"{b.name} {show.ranges(b.shape).text}".strip() for b in space} for space in net.spaces]
    titles = ["state", *["after ReLU"] * (len(columns) - 2), "next state"]
    widths = [text_width(title, *labels.values()) + 14 for title, labels in zip(titles, columns, strict=True)]
    x, height = [1 + sum(widths[:n]) + GAP * n for n in range(len(columns))], ROW * max(map(len, columns))
    y = [{block: TOP + height * (n + 0.5) / len(labels) for n, block in enumerate(labels)} for labels in columns]
    drawing, biased = Drawing(x[-1] + widths[-1] + 1, TOP + height), set[tuple[int, Block]]()
    for n, layer in enumerate(net.layers):
        for source, target in dict.fromkeys(joins(layer)):
            if source is None:
                biased.add((n + 1, target))
            else:
                drawing.curve("wire", (x[n] + widths[n], y[n][source]), (x[n + 1], y[n + 1][target]))
    for n, labels in enumerate(columns):
        drawing.label(x[n] + widths[n] / 2, 9, titles[n], "middle")
        for block, label in labels.items():
            style = "block" + " biased" * ((n, block) in biased)
            drawing.add("rect", style, x=x[n], y=y[n][block] - BOX / 2, width=widths[n], height=BOX, rx=3)
            drawing.label(x[n] + 7, y[n][block], label)
    drawing.legend = {"block": "a block, with the range of each index"} | (
        {"block biased": "with a bias"} if biased else {}
    )
    return drawing
