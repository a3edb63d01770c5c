"""Ours: integer weights become ternary by copying units. A weight w is a 1 from each of w copies of its source."""

from collections.abc import Callable
from dataclasses import dataclass

from verify import Block, Formula, Matrix, Term, Value, all_of, block
from verify.looped import LoopedNet


@dataclass(frozen=True)
class Units:
    """A row of `size` units, or a single one, each repeated `copies` times. The copy is the block's last index."""

    block: Block
    is_row: bool

    def split(self, index: Term | tuple[Term, ...]) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
        """The place in the row and the number of the copy, each if there is one."""
        index = index if isinstance(index, tuple) else (index,)
        return index[: self.is_row], index[self.is_row :]

    def to(self, target: "Units", weight: Value = 1, test: Callable[..., Formula] = lambda *_: all_of()) -> Matrix:
        """A positive weight between the units whose places pass the test. It must not exceed the number of copies."""

        def entry(*ends: Term | tuple[Term, ...]) -> Formula:
            source, copy = self.split(ends[0] if self.block.shape else ())
            place, _ = target.split(ends[-1] if target.block.shape else ())
            return all_of(test(*source, *place), *(number < weight for number in copy))

        return self.block.to(target.block, entry)

    def fill(self, value: Value | Callable[[Term], Value]) -> Matrix:
        """A vector that is the same on every copy."""
        return self.block.fill((lambda index: value(*self.split(index)[0])) if callable(value) else value)


def units(name: str, size: Value | None = None, *, copies: Value | None = None) -> Units:
    return Units(block(name, *(n for n in (size, copies) if n is not None)), size is not None)


def vector(net: LoopedNet, **values: Value | Callable[[Term], Value]) -> Matrix:
    """A vector on the net's blocks, by name, that is the same on every copy. A row takes a function of the place."""
    named = {block.name: block for space in net.spaces for block in space}
    return sum((Units(named[name], callable(value)).fill(value) for name, value in values.items()), Matrix())
