"""A user's own function as a CSV file: a header row, and then one row for each case, with the value last."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile, product
from pathlib import Path
from string import ascii_lowercase
from typing import TypeAlias

from ..kernel import limits
from ..kernel.errors import Malformed
from ..support.settings import exact_number

Row: TypeAlias = tuple[int, Sequence[str]]  # a line number, and the cells
SEPARATORS = ",;\t|"


def read_rows(path: Path, function: str, arity: int) -> list[Row]:
    """The rows below the header, each with `arity` arguments and a value. Titles and empty rows are passed over."""
    with path.open("rb") as file:
        data = file.read(limits.TABLE_BYTES + 1)
    if len(data) > limits.TABLE_BYTES:
        raise Malformed(f"it is larger than the limit of {limits.TABLE_BYTES:,} bytes")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Malformed(f"byte {error.start} is not UTF-8 text; save the table as CSV UTF-8") from error
    width, names = arity + 1, list(ascii_lowercase[:arity])
    rows = list(dropwhile(lambda row: sum(map(bool, row[1])) < width, split(text, separator(text, width))))
    if len(rows) < 2:
        raise Malformed(f"expected a header row, and then rows with {width} columns: {', '.join(names)} and the value")
    (_, header), *body = rows
    columns, ignored = columns_of(header, function, names)
    if len(columns) < width:
        raise Malformed(f"line {rows[0][0]}: the header has {len(columns)} titles, not {width}: close its brackets")
    for line, cells in body:
        if (filled := [n for n, cell in enumerate(cells) if cell and n not in ignored]) != sorted(columns):
            where = ", but not under the header's columns" * (len(filled) == width)
            raise Malformed(f"line {line}: expected {width} cells, found {len(filled)}{where}")
    body = [(line, [cells[n] for n in columns]) for line, cells in body]
    with suppress(Malformed):  # in a table of numbers, 1.0 and 1 are the same token; 01 is another
        spelt = {cell: exact_number(cell) for _, cells in body for cell in cells}
        whole = {cell: str(number) for cell, number in spelt.items() if isinstance(number, int) and not cell.isdigit()}
        body = [(line, [whole.get(cell, cell) for cell in cells]) for line, cells in body]
    return body


def columns_of(header: Sequence[str], function: str, arguments: Sequence[str]) -> tuple[list[int], set[int]]:
    """The columns of the arguments and the value, and those to pass over. Only a header in our names can say."""
    titles: list[str] = []
    for cell in header:  # f(a,b) is often typed without quotes
        titles += [titles.pop() + cell if titles and titles[-1].count("(") > titles[-1].count(")") else cell]
    place = {title.partition("(")[0].strip().casefold(): n for n, title in enumerate(titles) if title}
    named = [n for n, title in enumerate(titles) if title]
    if len(place) == len(named) and place.keys() >= set(arguments):
        columns = list(map(place.pop, arguments))
        if len(place) == 1 or function.casefold() in place:
            value = place.pop(function.casefold() if len(place) > 1 else next(iter(place)))
            return [*columns, value], set(place.values())
    return named[: len(arguments) + 1], set()


def split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return [(reader.line_num, cells) for row in reader if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise Malformed(f"line {reader.line_num}: {error}") from error


def separator(text: str, width: int) -> str:
    """The one that gives the most rows of the right width. The names of tokens may contain the others."""

    def fit(candidate: str) -> tuple[int, int]:
        with suppress(Malformed):
            widths = [sum(map(bool, cells)) for _, cells in split(text[: 2**16], candidate)]
            return widths.count(width), sum(widths)
        return 0, 0

    return max(SEPARATORS, key=fit)


def first_appearance(rows: Sequence[Row], column: int) -> list[str]:
    return list(dict.fromkeys(cells[column] for _, cells in rows))


def numbered(rows: Sequence[Row], tokens: Sequence[Sequence[str]]) -> dict[tuple[int, ...], Row]:
    """The row for each case, by the ids of its arguments, given the tokens of each. Every case must have one row."""
    ids, found = [{name: n for n, name in enumerate(names)} for names in tokens], dict[tuple[int, ...], Row]()

    def case(index: Sequence[int]) -> str:
        names = (names[i] for names, i in zip(tokens, index, strict=True))
        spelt = ", ".join(name[:80] if name.isprintable() else repr(name[:80]) for name in names)
        return f"the {'pair' if len(tokens) == 2 else 'case'} ({spelt})"

    for line, cells in rows:
        index = tuple(token_id(known, cell, line) for known, cell in zip(ids, cells, strict=False))
        if (first := found.setdefault(index, (line, cells))[0]) != line:
            raise Malformed(f"line {line}: {case(index)} is repeated; it is first on line {first}")
    for index in product(*(range(len(names)) for names in tokens)):
        if index not in found:
            lines = [line for (i, *_), (line, _) in found.items() if i == index[0]]
            alone = f"; only line {lines[0]} starts with that token" if len(lines) == 1 else ""
            raise Malformed(f"{case(index)} is missing from the rows below the header{alone}")
    return found


def token_id(ids: dict[str, int], name: str, line: int) -> int:
    if name not in ids:
        raise Malformed(f"line {line}: {name[:80]!r} is not a token: it has no rows of its own in the first column")
    return ids[name]
