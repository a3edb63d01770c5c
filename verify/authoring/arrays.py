"""NumPy arrays and torch tensors as weights, each number at its exact stored value. Neither library is imported."""

import hashlib
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import compress, islice
from math import prod
from typing import Any, Protocol, TypeAlias

from ..kernel.errors import Malformed
from ..kernel.language.functions import Given, Index
from ..kernel.language.matrices import POSITION, Block, Matrix, Part, column_indices, row_indices
from ..kernel.language.terms import Number, Rational, Term, add, simplest
from ..support import limits

Group: TypeAlias = tuple[tuple[Term, ...], Index]  # the indices of a block, and their sizes


class Array(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...

    def tolist(self) -> Any: ...


def shape_of(array: Array, what: str) -> Index:
    if not (hasattr(array, "shape") and hasattr(array, "tolist")):
        raise Malformed(f"{what} must be a NumPy array or a torch tensor, not a {type(array).__name__}")
    return tuple(map(int, array.shape))


def nonzeros(array: Array, what: str) -> dict[Index, Rational]:
    shape = shape_of(array, what)
    if prod(shape) > limits.MODEL_BYTES // 8:
        raise Malformed(f"{what} has more than the limit of {limits.MODEL_BYTES // 8:,} entries")
    nested = array.tolist()
    if sum(1 for _ in islice(entries(nested, len(shape)), limits.MODEL_WEIGHTS + 1)) > limits.MODEL_WEIGHTS:
        raise Malformed(f"{what} has more than the limit of {limits.MODEL_WEIGHTS:,} weights that are not zero")
    exact, found = cache(lambda number: simplest(Fraction(*number.as_integer_ratio()))), {}
    for index, value in entries(nested, len(shape)):
        try:
            found[index] = exact(value)
        except (AttributeError, OverflowError, TypeError, ValueError):
            raise Malformed(
                f"{what} holds {value!r:.40} at {list(index)}, and weights must be finite real numbers"
            ) from None
    return found


def entries(nested: Any, depth: int, prefix: Index = ()) -> Iterator[tuple[Index, Any]]:
    if depth > 1:
        for i, inner in enumerate(nested):
            yield from entries(inner, depth - 1, (*prefix, i))
    elif depth:
        yield from (((*prefix, i), value) for i, value in compress(enumerate(nested), [v != 0 for v in nested]))
    elif nested != 0:
        yield prefix, nested


def table(name: str | None, shape: Index, cells: Mapping[Index, Rational]) -> Given:
    """Without a name it gets one from its contents, so that different tables never share one."""
    listed = tuple(sorted(cells.items()))
    name = name or "w_" + hashlib.sha256(repr((shape, listed)).encode()).hexdigest()[:12]
    return Given("parameter", name, shape, "real", listed)


def sizes(block: Block | None) -> Index:
    shape = block.shape if block else ()
    known = tuple(int(size.value) for size in shape if isinstance(size, Number))
    if block and len(known) < len(shape):
        raise Malformed(f"an array has a fixed shape, so the size of the block {block.name} must be a number")
    return known


def cell(array: Array, name: str | None, groups: list[Group], what: str) -> Term:
    """The entry at some groups of indices with their sizes. Each group is as many axes, or is flattened into one."""
    shape = shape_of(array, what)
    separate, flat = tuple(n for _, size in groups for n in size), tuple(prod(size) for _, size in groups)
    if shape not in (separate, flat):
        advice = " (vectors are rows: transpose it)" * (shape[::-1] == flat)
        raise Malformed(f"{what} has the shape {shape}, but its blocks need {flat}{advice}")
    given = table(name, shape, nonzeros(array, what))
    if shape == separate:
        return given(*(i for index, _ in groups for i in index))
    return given(*(add(*(i * prod(size[n + 1 :]) for n, i in enumerate(index))) for index, size in groups))


def from_array(array: Array, source: Block | None, target: Block, *, name: str | None = None) -> Matrix:
    """The weights from one block to another, one row for each coordinate of `source`. With no source, a bias."""
    rows: list[Group] = [(row_indices(source), sizes(source))] if source else []
    groups = [*rows, (column_indices(target), sizes(target))]
    return Matrix((Part(source, target, cell(array, name, groups, f"the array {name or f'into {target.name}'}")),))


def position_table(array: Array, target: Block, *, name: str | None = None) -> Matrix:
    """A position term, from an array with one row for each position."""
    what = f"the array {name or 'of positions'}"
    rows: Group = (POSITION,), shape_of(array, what)[:1] or (1,)
    return Matrix((Part(None, target, cell(array, name, [rows, (column_indices(target), sizes(target))], what)),))
