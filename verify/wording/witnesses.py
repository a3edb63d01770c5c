"""The values of a witness, in words and as plain data."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from ..kernel.language.functions import Given, Index
from .counterexamples import Explanation, spelt

LARGEST_LISTED = 100_000  # cells of a table that a witness spells out as nested lists
LONGEST_WORD = 200  # tokens that are given by name


def cells_in(table: Given) -> int:
    """A row with no cells still takes room."""
    return prod(max(1, size) for size in table.shape)


def nested(table: Given, prefix: Index = ()) -> Any:
    if len(prefix) < len(table.shape):
        return [nested(table, (*prefix, i)) for i in range(table.shape[len(prefix)])]
    value = table.table.get(prefix, table.default)
    return value if isinstance(value, int) else str(value)


def plain(table: Given) -> Any:
    if cells_in(table) <= LARGEST_LISTED:
        return nested(table)
    cells = [[list(index), nested(table, index)] for index in table.table]
    return {"shape": list(table.shape), "cells": cells, "elsewhere": str(table.default)}


def witness(values: Sequence[Given], finding: Explanation) -> dict[str, Any]:
    parameters = {value.name: plain(value) for value in values if value.role == "parameter"}
    inputs = {value.name: plain(value) for value in values if value.role == "input"}
    words = [value for value in inputs.values() if isinstance(value, list)]
    unplaced = {
        "input": words[0] if len(words) == 1 else list(inputs.values()),
        "position": None,
        "expected": None,
        "got": None,
    }
    return {"parameters": parameters, "inputs": inputs, **unplaced, **finding.details}


def value_in_words(table: Given, tokens: Sequence[str] = ()) -> str:
    is_word = table.role == "input" and table.sort == "int" and len(table.shape) == 1
    if tokens and is_word and cells_in(table) <= LONGEST_WORD:
        return f"{table.name} = {spelt(nested(table), tokens)}"
    if cells_in(table) <= 16:
        return f"{table.name} = {nested(table)}".replace("'", "")
    exceptions = [index for index in table.table if table.table[index] != table.default]
    if len(exceptions) > 4:
        ranges = (range(min(size, 12)) for size in table.shape)
        start = [str(nested(table, index)) for index, _ in zip(product(*ranges), range(12), strict=False)]
        return f"{table.name} = {', '.join(start)}, ... (--json has all of it)"
    cells = [f"{table.name}({', '.join(map(str, index))}) = {table.table[index]}" for index in exceptions]
    return (
        f"{', '.join(cells)} and {table.default} elsewhere" if cells else f"{table.name} = {table.default} everywhere"
    )


def replay_in_words(values: Sequence[Given], finding: Explanation, tokens: Sequence[str] = ()) -> str:
    point = ", ".join(value_in_words(value, tokens) for value in values)
    return f"{point}: {finding.text}" if point else finding.text
