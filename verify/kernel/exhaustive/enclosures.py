"""The back end for all words of one length at once: decision diagrams whose leaves are boxes.

A vector is held for each position, and for each token there, as some diagrams, its addends. There is one invariant: on
every word with that token at that position, the sum of the addends' boxes contains the true vector. The sum is formed
as late as possible, and only from the coordinates that a matrix reads, since it multiplies the sizes of the diagrams.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import TypeAlias

from ..language.matrices import Matrix
from ..networks.graph import Add, Affine, Attend, Backend, Embed, Map, Results
from ..networks.instances import BIAS, Instance
from .boxes import ORIGIN, Box, Boxes, Columns
from .diagrams import Diagram, Forest, Merge
from .softmax import Softmax, offers

Addends: TypeAlias = tuple[Diagram[Box], ...]
Stream: TypeAlias = Callable[[int], list[Addends]]  # at a position, once it is needed: for each choice of token there


class Enclosures:
    """Operations on one vector. Each is remembered, since the same diagrams recur at many positions and lengths."""

    def __init__(self, instance: Instance, forest: Forest, precision: int, resolution: int) -> None:
        self.instance, self.forest, self.boxes = instance, forest, Boxes(instance, precision, forest.hold)
        self.zero, self.cell = forest.constant(ORIGIN), forest.bound(self.boxes.cell, resolution)
        self.add, self.hull = cache(self.boxes.add), cache(self.boxes.hull)
        self.support, self.read, self.units = cache(self._support), cache(self._read), cache(self._units)
        self.affine, self.rectify = cache(self._affine), cache(self._rectify)
        self.merge: Merge = self._merge
        self.softmax = cache(lambda scale: Softmax(self.boxes, forest, self.add, self.merge, scale))

    def _merge(self, boxes: list[Box]) -> list[Box]:
        """Replace each box by the hull of those in its cell. That contains it, whatever the cells are."""
        cells: dict[Hashable, list[Box]] = {}
        for box in dict.fromkeys(boxes):
            cells.setdefault(self.cell(box), []).append(box)
        hulls: dict[Box, Box] = {}
        for cell in cells.values():
            hulls |= dict.fromkeys(cell, self.hull(*cell) if len(cell) > 1 else cell[0])
        return [hulls[box] for box in boxes]

    def nonzero(self, parts: Sequence[Diagram[Box]]) -> Addends:
        return tuple([part for part in parts if part is not self.zero])

    def total(self, x: Addends) -> Diagram[Box]:
        parts = self.nonzero(x) or (self.zero,)
        return self.forest.apply(self.add, *parts) if len(parts) > 1 else parts[0]

    def _support(self, part: Diagram[Box]) -> frozenset[int]:
        """The coordinates that are not zero on every word."""
        return frozenset(coordinate for box in part.leaves for coordinate, _, _ in box)

    def _units(self, matrix: Matrix) -> frozenset[int]:
        return frozenset(c for block in matrix.targets for c in self.instance.coordinates(block))

    def _read(self, matrix: Matrix, columns: Columns, part: Diagram[Box]) -> Diagram[Box]:
        """Drop the coordinates whose rows are zero in these columns of the matrix. The product there is the same."""
        self.forest.hold(20)
        used = frozenset(c for c in self.support(part) if self.boxes.row(matrix, columns, c))
        if used == self.support(part):
            return part
        return self.forest.apply(self.forest.bound(self.boxes.keep, used), part) if used else self.zero

    def reads(self, matrix: Matrix, x: Addends, columns: Columns = None) -> Addends:
        return self.nonzero([self.read(matrix, columns, part) for part in x])

    def _affine(self, matrix: Matrix, x: Addends, gather: bool) -> Addends:
        """The matrix is linear, so it takes the addends one by one. The bias is one more."""
        linear = self.forest.bound(self.boxes.linear, matrix)
        parts = [self.forest.apply(linear, part) for part in x]
        parts.append(self.forest.constant(self.boxes.row(matrix, None, BIAS)))
        return self.nonzero(self.gathered(parts) if gather else parts)

    def gathered(self, parts: list[Diagram[Box]]) -> list[Diagram[Box]]:
        """The same sum in fewer addends: those that share a coordinate are added up, and their boxes merged."""
        sums: list[Diagram[Box]] = []
        for part in parts:
            shared = [other for other in sums if self.support(other) & self.support(part)]
            apart = [other for other in sums if not self.support(other) & self.support(part)]
            sums = [*apart, self.total((*shared, part))]
        return [self.forest.apply(self.add, part, merge=self.merge) for part in sums]

    def _rectify(self, matrix: Matrix, x: Addends) -> Addends:
        """ReLU is not linear, so a unit needs the whole sum that it reads. Each group of units is one addend."""
        apply, bound = self.forest.apply, self.forest.bound
        sums = {group: self.total(self.reads(matrix, x, group)) for group in self.groups(matrix, x)}
        return tuple(apply(bound(self.boxes.rectify, matrix, group), before) for group, before in sums.items())

    def groups(self, matrix: Matrix, x: Addends) -> list[frozenset[int]]:
        """The units, each in one group. Any such split is sound; this one parts units that read different addends."""
        groups = [self.units(matrix)]
        for part in x:
            if len(part.leaves) > 1:
                moved = {unit for c in self.support(part) for unit, _, _ in self.boxes.row(matrix, None, c)}
                groups = [piece for group in groups for piece in (group & moved, group - moved) if piece]
        self.forest.hold(20 + 8 * sum(map(len, groups)) * (len(groups) > 1))
        return groups


class Words(Backend[Stream]):
    """Runs every word whose token at position p is one of `choices[p]`. The diagrams read the number of that choice."""

    def __init__(self, enclosures: Enclosures, choices: Sequence[Sequence[int]], start: int) -> None:
        self.enclosures, self.forest, self.choices, self.start = enclosures, enclosures.forest, choices, start

    def embed(self, op: Embed, results: Results[Stream]) -> Stream:
        instance, boxes = self.enclosures.instance, self.enclosures.boxes
        (vocabulary,) = filter(None, op.tokens.sources)

        def at(p: int) -> list[Addends]:
            here = self.forest.constant(boxes.around(instance.position_term(op.position, p, len(self.choices))))
            rows = [boxes.row(op.tokens, None, instance.coordinate(vocabulary, [token])) for token in self.choices[p]]
            return [(self.forest.constant(row), here) for row in rows]

        return cache(at)

    def affine(self, op: Affine, results: Results[Stream]) -> Stream:
        enclosures, x = self.enclosures, results[op.x]
        gather = isinstance(op.x, Map)  # after a ReLU, a compiled model's values come together again
        return cache(lambda p: [enclosures.affine(op.matrix, enclosures.reads(op.matrix, v), gather) for v in x(p)])

    def map(self, op: Map, results: Results[Stream]) -> Stream:
        enclosures, before = self.enclosures, op.rectified()
        x, matrix = results[before.x], before.matrix
        return cache(lambda p: [enclosures.rectify(matrix, enclosures.reads(matrix, v)) for v in x(p)])

    def add(self, op: Add, results: Results[Stream]) -> Stream:
        parts = [results[part] for part in op.parts]
        return cache(lambda p: [sum(case, ()) for case in zip(*[part(p) for part in parts], strict=True)])

    def attend(self, op: Attend, results: Results[Stream]) -> Stream:
        enclosures, total, positions = self.enclosures, self.enclosures.total, range(len(self.choices))
        q, k, v = results[op.q], results[op.k], results[op.v]
        if not any(addends for u in positions for addends in v(u)):  # every value is zero, and so is any mean
            return lambda p: [()] * len(self.choices[p])
        softmax = enclosures.softmax(enclosures.boxes.enclose(enclosures.instance.constant(op.scale)))
        pairs = [zip(map(total, k(u)), map(total, v(u)), strict=True) for u in positions]
        groups = offers(self.forest, pairs, self.start)

        def at(p: int) -> list[Addends]:
            self.forest.work.spend(100 * len(q(p)) + 10 * len(positions))
            seen = [tuple(offer for u, offer in group if u <= p or not op.causal) for group in groups]
            offered = tuple(filter(None, seen))
            means = {x: enclosures.nonzero([softmax.mean(total(x), offered)]) for x in dict.fromkeys(q(p))}
            return [means[x] for x in q(p)]

        return cache(at)
