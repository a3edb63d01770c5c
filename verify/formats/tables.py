"""A user's own function as a CSV file: a header row, and then one row for each case, with the value last."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile, product
from pathlib import Path
from string import ascii_lowercase
from typing import TypeAlias

from ..kernel.errors import Malformed
from ..support import limits
from ..support.settings import exact_number

Row: TypeAlias = tuple[int, Sequence[str]]  # a line number, and the cells
SEPARATORS = ",;\t|"
TITLE_ROWS = 10  # that may stand above the header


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
    (line, header), *body = rows[header_row(rows, function, names) :]
    header = ["" if re.fullmatch(r"Unnamed: [0-9.]+", title) else title for title in header]
    columns, ignored = (named := named_columns(header, function, names)) or (titled_columns(header)[:width], set())
    if len(columns) < width:
        raise Malformed(f"line {line}: the header has {len(columns)} titles, not {width}: close its brackets")
    ignored |= {n for n in range(min(columns)) if not header[n] and (named or numbers_rows(body, n))}
    wanted = sorted(columns)
    for line, cells in body:
        if (filled := [n for n, cell in enumerate(cells) if cell and n not in ignored]) != wanted:
            odd = min(set(filled) ^ set(wanted))
            why = "is empty" if odd in wanted else f"is not under one of the header's first {width} titles"
            raise Malformed(f"line {line}: expected {width} cells, found {len(filled)}: column {odd + 1} {why}")
    body = [(line, [cells[n] for n in columns]) for line, cells in body]
    with suppress(Malformed):  # in a table of numbers, 1.0 and 1 are the same token; 01 is another
        spelt = {cell: exact_number(cell) for cell in {cell for _, cells in body for cell in cells}}
        whole = {cell: str(number) for cell, number in spelt.items() if isinstance(number, int) and not cell.isdigit()}
        body = [(line, [whole.get(cell, cell) for cell in cells]) for line, cells in body]
    return body


def header_row(rows: Sequence[Row], function: str, arguments: Sequence[str]) -> int:
    """The first row, unless it is a title: that is so if a row soon after it cannot be a case, and can be a header."""
    uses = Counter(cell for _, cells in rows for cell in cells)
    found, starts = 0, set()
    for number, (_, cells) in enumerate(rows[: min(TITLE_ROWS + 1, len(rows) - 1)]):
        titles = [cell for cell in cells if cell]
        words = [title for title in titles if uses[title] == 1 and any(map(str.isalpha, title))]
        if named_columns(cells, function, arguments) and function.casefold() in map(column_name, words):
            return number
        if len(titles) > len(arguments) > 1 and words == titles:  # the cases of two arguments repeat their tokens
            found = number
        if titles[0] in starts:
            break
        starts.add(titles[0])
    return found


def numbers_rows(body: Sequence[Row], column: int) -> bool:
    """As the index that pandas and R write, with no title."""
    return len({cells[column] for _, cells in body if column < len(cells) and cells[column].isdigit()}) == len(body)


def titles_in(header: Sequence[str]) -> list[str]:
    titles: list[str] = []
    for cell in header:  # f(a,b) is often typed without quotes
        titles += [titles.pop() + cell if titles and titles[-1].count("(") > titles[-1].count(")") else cell]
    return titles


def titled_columns(header: Sequence[str]) -> list[int]:
    return [n for n, title in enumerate(titles_in(header)) if title]


def column_name(title: str) -> str:
    return title.partition("(")[0].strip().casefold()


def named_columns(header: Sequence[str], function: str, arguments: Sequence[str]) -> tuple[list[int], set[int]] | None:
    """The columns of the arguments and the value, and those to pass over, if the header is in our names."""
    place = {column_name(title): n for n, title in enumerate(titles_in(header)) if title}
    if len(place) == len(titled_columns(header)) and place.keys() >= set(arguments):
        columns = list(map(place.pop, arguments))
        if len(place) == 1 or function.casefold() in place:
            value = place.pop(function.casefold() if len(place) > 1 else next(iter(place)))
            return [*columns, value], set(place.values())
    return None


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
