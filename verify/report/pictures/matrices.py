"""A matrix as a picture: its entries if it is small, and else their signs, block by block."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from math import prod
from string import ascii_uppercase
from typing import NamedTuple, TypeAlias

from ...kernel.arithmetic.reals import sign
from ...kernel.errors import Refusal
from ...kernel.language.terms import EXP, Term, substitute
from ...kernel.limits import Work
from ...wording.formulas import Printer
from ..entries import EULER, Partial, Symbolic
from ..sheets import Axis, Sheet
from .drawing import Drawing, text_width

Box: TypeAlias = tuple[float, float, float, float]
ENTRY_WIDTH, ENTRY_HEIGHT, ENTRY_LETTERS = 29, 19, 4  # a longer entry is a letter, which the key explains
MOST_ROWS, MOST_COLUMNS = 48, 30  # of a matrix whose entries are shown
CELL, SMALLEST_BLOCK, MOST_CELLS = 6, 14, 12  # a larger block has several coordinates in each cell
LISTED_VALUES, LONGEST_VALUE = 12, 80
BIAS, OTHER = "(bias)", "?"
SIGNS = {"plus": "positive", "minus": "negative", "open": "depends on an unknown", "mixed": "both, in one cell"}


class Entry(NamedTuple):
    text: str
    style: str


@dataclass(frozen=True)
class Side:
    blocks: Sequence[tuple[str, int]]  # each with its number of coordinates
    labels: Sequence[str]


@dataclass(frozen=True)
class Grid:
    """A sheet as plain data, with the bias as its last row."""

    name: str
    rows: Side
    columns: Side
    cells: Mapping[tuple[int, int], Entry]

    @property
    def small(self) -> bool:
        return len(self.rows.labels) <= MOST_ROWS and len(self.columns.labels) <= MOST_COLUMNS

    @property
    def labelled(self) -> dict[tuple[str, str], str]:
        return {(self.rows.labels[i], self.columns.labels[j]): entry.text for (i, j), entry in self.cells.items()}


@dataclass(frozen=True)
class Picture:
    name: str
    drawing: Drawing
    key: Sequence[str]  # what its letters stand for, or which values it has


def style_of(entry: Term) -> str:
    with suppress(Refusal):
        value = Partial({}, Work()).value(substitute(entry, [EULER], [EXP(1)]))
        if not isinstance(value, Symbolic):
            return "plus" if sign(value) > 0 else "minus"
    return "open"


def grid(sheet: Sheet, show: Printer) -> Grid:
    def side(axis: Axis, bias: bool) -> Side:
        blocks = [(block.name, prod(shape)) for block, shape in axis.blocks]
        return Side(blocks + [(BIAS, 1)] * bias, axis.labels + [BIAS] * bias)

    entry = cache(lambda term: Entry(show(term).text, style_of(term)))
    rows = enumerate([*sheet.entries, sheet.bias or {}])
    cells = {(i, j): entry(term) for i, row in rows for j, term in row.items()}
    return Grid(sheet.name, side(sheet.rows, sheet.bias is not None), side(sheet.columns, False), cells)


def differences(ours: Grid, theirs: Grid) -> set[tuple[str, str]]:
    """The places in our matrix where the other has another entry."""
    mine, other, rows, columns = ours.labelled, theirs.labelled, set(ours.rows.labels), set(ours.columns.labels)
    return {at for at in mine | other if mine.get(at) != other.get(at) and at[0] in rows and at[1] in columns}


def picture(matrix: Grid, marked: Collection[tuple[str, str]] = ()) -> Picture:
    return with_entries(matrix, marked) if matrix.small else by_signs(matrix)


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]} ..."


def with_entries(matrix: Grid, marked: Collection[tuple[str, str]]) -> Picture:
    long = dict.fromkeys(entry.text for entry in matrix.cells.values() if len(entry.text) > ENTRY_LETTERS)
    names = {name for entry in set(matrix.cells.values()) for name in re.findall(r"\w+", entry.text)}
    letters = dict(zip(long, (letter for letter in ascii_uppercase if letter not in names), strict=False))
    left, top = text_width(*matrix.rows.labels) + 8, text_width(*matrix.columns.labels) + 8
    width, height = ENTRY_WIDTH * len(matrix.columns.labels), ENTRY_HEIGHT * len(matrix.rows.labels)
    drawing = Drawing(left + width + 2, top + height + 2)

    def box(i: int, j: int, rows: int = 1, columns: int = 1) -> Box:
        return left + ENTRY_WIDTH * j, top + ENTRY_HEIGHT * i, ENTRY_WIDTH * columns, ENTRY_HEIGHT * rows

    for style, meaning in SIGNS.items():
        drawing.boxes(f"{style} tint", boxes := [box(*at) for at, x in matrix.cells.items() if x.style == style])
        drawing.legend |= {f"{style} tint": meaning} if boxes else {}
    spans = starts(matrix.rows), starts(matrix.columns)
    drawing.boxes("frame", [box(i, j, rows, columns) for i, rows in spans[0] for j, columns in spans[1]])
    for (i, j), entry in matrix.cells.items():
        x, y, _, _ = box(i, j)
        text = letters.get(entry.text, OTHER) if entry.text in long else entry.text
        drawing.label(
            x + ENTRY_WIDTH / 2, y + ENTRY_HEIGHT / 2, text, "middle entry" + " letter" * (entry.text in long)
        )
    drawing.boxes(
        "marked", [box(matrix.rows.labels.index(i), matrix.columns.labels.index(j)) for i, j in sorted(marked)]
    )
    for i, label in enumerate(matrix.rows.labels):
        drawing.label(left - 5, top + ENTRY_HEIGHT * (i + 0.5), label, "end")
    for j, label in enumerate(matrix.columns.labels):
        drawing.label(left + ENTRY_WIDTH * (j + 0.5), top - 5, label, turned=True)
    key = [f"{letter} = {shortened(text)}" for text, letter in letters.items()]
    return Picture(matrix.name, drawing, key + [f"{OTHER} is another entry"] * (len(long) > len(letters)))


def starts(side: Side) -> list[tuple[int, int]]:
    """The first coordinate and the size of each block."""
    sizes = [size for _, size in side.blocks]
    return list(zip(accumulate(sizes, initial=0), sizes, strict=False))


class Band(NamedTuple):
    """Where a block lies along an axis of the picture."""

    name: str
    start: float
    length: float
    cells: list[tuple[float, float]]  # the start and length of each coordinate's cell


def bands(side: Side, start: float) -> list[Band]:
    found = []
    for name, size in side.blocks:
        cells = min(size, MOST_CELLS)
        length = max(SMALLEST_BLOCK, CELL * cells)
        places = [(start + n * cells // size * length / cells, length / cells) for n in range(size)]
        found.append(Band(name, start, length, places))
        start += length
    return found


def by_signs(matrix: Grid) -> Picture:
    left, top = (text_width(*(name for name, _ in side.blocks)) + 8 for side in (matrix.rows, matrix.columns))
    rows, columns = bands(matrix.rows, top), bands(matrix.columns, left)
    ys, xs = ([cell for band in side for cell in band.cells] for side in (rows, columns))
    styles = dict[Box, str]()
    for (i, j), entry in matrix.cells.items():
        box = xs[j][0], ys[i][0], xs[j][1], ys[i][1]
        styles[box] = entry.style if styles.get(box, entry.style) == entry.style else "mixed"
    drawing = Drawing(left + sum(band.length for band in columns) + 1, top + sum(band.length for band in rows) + 1)
    for style, meaning in SIGNS.items():
        drawing.boxes(style, boxes := [box for box, its in styles.items() if its == style])
        drawing.legend |= {f"{style} tint": meaning} if boxes else {}
    drawing.boxes("frame", [(x.start, y.start, x.length, y.length) for x in columns for y in rows])
    for band in rows:
        drawing.label(left - 5, band.start + band.length / 2, band.name, "end")
    for band in columns:
        drawing.label(band.start + band.length / 2, top - 5, band.name, turned=True)
    counts = Counter(entry.text for entry in matrix.cells.values())
    key = [
        f"{shortened(text)} ({count:,} times)" if count > 1 else shortened(text)
        for text, count in counts.most_common(LISTED_VALUES)
    ]
    more = [f"and {len(counts) - LISTED_VALUES:,} other values"] * (len(counts) > LISTED_VALUES)
    size = f"{len(matrix.rows.labels):,} x {len(matrix.columns.labels):,}, by sign. Its non-zeros:"
    return Picture(matrix.name, drawing, [size, *key, *more])
