"""The back end for all words of one length at once: decision diagrams whose leaves are boxes.

A vector is held for each position, and for each token there, as a sum of diagrams. On every word with that token at
that position, the sum of their boxes contains the true vector. The sum is formed only when a matrix reads it, from
the coordinates that it reads, so that what a layer ignores does not multiply the size of its diagrams.

Soundness does not depend on `cell`, on the shift of the scores, or on `groups`. They only decide size and accuracy.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import chain
from typing import Any, TypeAlias

from ..language.matrices import Matrix
from ..networks.graph import Add, Affine, Attend, Backend, Embed, Map, Results
from ..networks.instances import BIAS, Instance
from .boxes import ORIGIN, TOTAL, Box, Boxes, Columns, Ends, ends
from .diagrams import Diagram, Forest, Merge

Addends: TypeAlias = tuple[Diagram[Box], ...]
Stream: TypeAlias = Callable[[int], list[Addends]]  # at a position, once it is needed: for each choice of token there
Source: TypeAlias = tuple[Box, Box] | None  # a key and its value, or nothing to attend to
Sources: TypeAlias = tuple[tuple[Diagram[Source], ...], ...]  # in groups; each position counts once on every word


class Enclosures:
    """Operations on diagrams of boxes. Boxes that agree to `resolution` bits are replaced by their hull."""

    def __init__(self, instance: Instance, forest: Forest, precision: int, resolution: int) -> None:
        self.instance, self.forest, self.resolution = instance, forest, resolution
        self.boxes = boxes = Boxes(instance, precision, forest.hold)
        self.zero = forest.constant(ORIGIN)
        self.bound: Callable[..., Callable[..., Any]] = cache(lambda function, *first: cache(partial(function, *first)))
        self.add, self.mean, self.weighted = cache(boxes.add), cache(boxes.mean), cache(boxes.weighted)
        self.support, self.read = cache(self._support), cache(self._read)
        self.affine, self.rectify, self.attend = cache(self._affine), cache(self._rectify), cache(self._attend)
        self.units = cache(lambda matrix: frozenset(c for block in matrix.targets for c in instance.coordinates(block)))
        self.cell, self.hull = cache(self._cell), cache(boxes.hull)
        self.merge: Merge = self._merge

    def _merge(self, boxes: list[Box]) -> list[Box]:
        """Each box is replaced by one that contains it."""
        groups: dict[Hashable, list[Box]] = {}
        for box in dict.fromkeys(boxes):
            groups.setdefault(self.cell(box), []).append(box)
        hulls: dict[Box, Box] = {}
        for group in groups.values():
            hulls |= dict.fromkeys(group, self.hull(*group) if len(group) > 1 else group[0])
        return [hulls[box] for box in boxes]

    def _cell(self, box: Box) -> Hashable:
        """The centre, rounded. A softmax sum with a large total weight is rounded more coarsely."""
        weight = next((high for coordinate, _, high in box if coordinate == TOTAL), 0)
        bits = max(self.boxes.precision, (weight >> 7).bit_length()) - self.resolution
        centre = [(coordinate, near) for coordinate, low, high in box if (near := ((low + high >> bits) + 1) >> 1)]
        return bits, frozenset(centre)

    def total(self, x: Addends) -> Diagram[Box]:
        parts = [part for part in x if part is not self.zero]
        return self.forest.apply(self.add, *parts) if len(parts) > 1 else parts[0] if parts else self.zero

    def _support(self, part: Diagram[Box]) -> frozenset[int]:
        return frozenset(coordinate for box in part.leaves for coordinate, _, _ in box)

    def _read(self, matrix: Matrix, columns: Columns, part: Diagram[Box]) -> Diagram[Box]:
        """Only the coordinates that these columns of the matrix depend on."""
        self.forest.hold(20)
        used = frozenset(c for c in self.support(part) if self.boxes.row(matrix, columns, c))
        if used == self.support(part):
            return part
        return self.forest.apply(self.bound(self.boxes.keep, used), part) if used else self.zero

    def reads(self, matrix: Matrix, columns: Columns, x: Addends) -> Addends:
        return tuple([part for whole in x if (part := self.read(matrix, columns, whole)) is not self.zero])

    def _affine(self, matrix: Matrix, merge: bool, x: Addends) -> Addends:
        linear, bias = self.bound(self.boxes.linear, matrix), self.forest.constant(self.boxes.row(matrix, None, BIAS))
        parts = [*(self.forest.apply(linear, part) for part in x), bias]
        return tuple(part for part in (self.gathered(parts) if merge else parts) if part is not self.zero)

    def gathered(self, parts: list[Diagram[Box]]) -> list[Diagram[Box]]:
        """Add up the addends that share a coordinate, and merge the boxes of each sum."""
        sums: list[Diagram[Box]] = []
        for part in parts:
            shared = [other for other in sums if self.support(other) & self.support(part)]
            sums = [other for other in sums if not self.support(other) & self.support(part)]
            sums.append(self.total((*shared, part)))
        return [self.forest.apply(self.add, part, merge=self.merge) for part in sums]

    def _rectify(self, matrix: Matrix, x: Addends) -> Addends:
        """Units that depend on different addends get different diagrams."""
        groups = [self.units(matrix)]
        for part in x:
            if len(part.leaves) > 1:
                moved = {unit for c in self.support(part) for unit, _, _ in self.boxes.row(matrix, None, c)}
                groups = [piece for group in groups for piece in (group & moved, group - moved) if piece]
        self.forest.hold(20 + 8 * sum(map(len, groups)) * (len(groups) > 1))
        sums = [self.total(self.reads(matrix, group, x)) for group in groups]
        return tuple(
            self.forest.apply(self.bound(self.boxes.rectify, matrix, group), before)
            for group, before in zip(groups, sums, strict=True)
        )

    def term(self, scale: Ends, shift: int, query: Box, source: Source) -> Box:
        if source is None:
            return ORIGIN
        low, high = self.bound(self.boxes.score, scale)(query, source[0])
        return self.weighted((low - shift, high - shift), source[1])

    def scores(self, scale: Ends, queries: Iterable[Box], sources: Iterable[Source]) -> Iterator[int]:
        score = self.bound(self.boxes.score, scale)
        return (score(query, source[0])[0] for source in sources if source for query in queries)

    def sums(self, scale: Ends, shift: int, query: Diagram[Box], sources: Sources) -> Diagram[Box]:
        apply, term, sums = partial(self.forest.apply, merge=self.merge), self.bound(self.term, scale, shift), []
        for group in sources:
            terms = sorted([apply(term, query, source) for source in group], key=lambda d: len(d.leaves) > 1)
            sums.append(reduce(partial(apply, self.add), terms))
        return self.forest.fold(self.add, sums, self.merge)

    def _attend(self, scale: Ends, query: Diagram[Box], sources: Sources) -> Addends:
        """Any shift of all scores leaves the softmax as it is. A good one brings the least total weight near 1."""
        word: Mapping[int, int] = {}
        for _ in range(2):
            top = max(self.scores(scale, [query.at(word)], (source.at(word) for source in chain(*sources))))
            sums = self.sums(scale, top, query, sources)
            lightest = min(sums.leaves, key=lambda box: ends(box)[TOTAL])
            if ends(lightest)[TOTAL][0] >= self.boxes.one // 4:
                break
            word = sums.example(lightest)
        else:
            offered = {leaf for source in chain(*sources) for leaf in source.leaves}
            sums = self.sums(scale, min(self.scores(scale, query.leaves, offered)), query, sources)
        mean = self.forest.apply(self.mean, sums)
        return () if mean is self.zero else (mean,)


def pair(key: Box, value: Box) -> Source:
    return key, value


def only(present: bool, source: Source) -> Source:
    return source if present else None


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
        # After a ReLU is where a compiled model's values come together again.
        x, merge, reads = results[op.x], isinstance(op.x, Map), partial(self.enclosures.reads, op.matrix, None)
        return cache(lambda p: [self.enclosures.affine(op.matrix, merge, reads(case)) for case in x(p)])

    def map(self, op: Map, results: Results[Stream]) -> Stream:
        before = op.rectified()
        x, reads = results[before.x], partial(self.enclosures.reads, before.matrix, None)
        return cache(lambda p: [self.enclosures.rectify(before.matrix, reads(case)) for case in x(p)])

    def add(self, op: Add, results: Results[Stream]) -> Stream:
        parts = [results[part] for part in op.parts]
        return cache(lambda p: [sum(case, ()) for case in zip(*[part(p) for part in parts], strict=True)])

    def attend(self, op: Attend, results: Results[Stream]) -> Stream:
        enclosures, total, positions = self.enclosures, self.enclosures.total, range(len(self.choices))
        q, k, v = results[op.q], results[op.k], results[op.v]
        if not any(map(any, map(v, positions))):
            return lambda p: [()] * len(self.choices[p])
        factor = enclosures.boxes.enclose(enclosures.instance.evaluator.value(op.scale))
        pairs = [zip(map(total, k(u)), map(total, v(u)), strict=True) for u in positions]
        groups = self.groups([[self.forest.apply(pair, *case) for case in at] for at in pairs])

        def at(p: int) -> list[Addends]:
            self.forest.work.spend(100 * len(q(p)) + 10 * len(positions))
            seen = [[source for u, source in group if u <= p or not op.causal] for group in groups]
            sources = tuple(tuple(group) for group in seen if group)
            means = {x: enclosures.attend(factor, total(x), sources) for x in dict.fromkeys(q(p))}
            return [means[x] for x in q(p)]

        return cache(at)

    def groups(self, cases: list[list[Diagram[Source]]]) -> list[list[tuple[int, Diagram[Source]]]]:
        """What each position offers: in one group, or by token if each token depends on the word in its own way."""
        forest, shapes = self.forest, [{case.shape for case in at if len(case.shape.levels) > 2} for at in cases]
        if all(len(distinct) < 2 for distinct in shapes):
            return [[(u, forest.select(u - self.start, at)) for u, at in enumerate(cases)]]
        groups: dict[int, list[tuple[int, Diagram[Source]]]] = {}
        for u, at in enumerate(cases):
            for t, case in enumerate(at):
                present = forest.variable(u - self.start, [other == t for other in range(len(at))])
                groups.setdefault(t, []).append((u, forest.apply(only, present, case)))
        return list(groups.values())
