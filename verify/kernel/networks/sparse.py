"""The back end for one size and one word: sparse vectors of exact numbers, computed only at the positions read."""

from collections.abc import Callable, Sequence

from ..arithmetic.reals import Scalar
from ..language.matrices import LENGTH, POSITION, Matrix
from ..language.terms import Term
from .instances import BIAS, Instance, Rows, Sparse, scaled, total


class Lazy(dict[int, Sparse]):
    """One vector for each position."""

    def __init__(self, compute: Callable[[int], Sparse]) -> None:
        self.compute = compute

    def __missing__(self, position: int) -> Sparse:
        vector = self[position] = self.compute(position)
        return vector


class Word:
    """Runs one word through the matrices of an instance."""

    def __init__(self, instance: Instance, tokens: Sequence[int]) -> None:
        self.instance, self.tokens, self.reals = instance, tokens, instance.evaluator.reals

    def embed(self, site: str, tokens: Matrix, position: Matrix) -> Lazy:
        instance, (vocabulary,) = self.instance, filter(None, tokens.sources)
        rows = [instance.coordinate(vocabulary, [token]) for token in self.tokens]

        def at(p: int) -> Sparse:
            row = instance.rows(tokens)[rows[p]]
            if not position.terms:
                return row
            offset = Rows(instance, position, {POSITION.key: p, LENGTH.key: len(rows)}, rounded=True)[BIAS]
            return instance.round(total([row, offset]))

        return Lazy(at)

    def affine(self, site: str, x: Lazy, matrix: Matrix) -> Lazy:
        instance, rows = self.instance, self.instance.rows(matrix)
        return Lazy(lambda p: instance.affine(x[p], rows))

    def rectify(self, site: str, x: Lazy, matrix: Matrix) -> Lazy:
        instance, rows, relu = self.instance, self.instance.rows(matrix), self.instance.relu_of_sum

        def at(p: int) -> Sparse:
            bias = rows[BIAS]
            if rows.at_rest is None:
                rows.at_rest = {unit: active for unit, value in bias.items() if (active := relu(value, 0))}
            moved = instance.times(x[p], rows)
            hidden = {unit: active for unit, value in moved.items() if (active := relu(value, bias.get(unit, 0)))}
            return instance.round(hidden | {unit: value for unit, value in rows.at_rest.items() if unit not in moved})

        return Lazy(at)

    def add(self, site: str, parts: Sequence[Lazy]) -> Lazy:
        return Lazy(lambda p: self.instance.round(total([part[p] for part in parts])))

    def attend(self, site: str, q: Lazy, k: Lazy, v: Lazy, scale: Term, causal: bool) -> Lazy:
        evaluator = self.instance.evaluator

        def at(p: int) -> Sparse:
            seen, query, factor = range(p + 1 if causal else len(self.tokens)), q[p], self.instance.constant(scale)
            keys, values = [k[u] for u in seen], [v[u] for u in seen]
            evaluator.work.spend(10 * len(seen) + sum(map(len, keys + values)))
            weights = [self.reals.exp(factor * dot(query, key)) for key in keys]
            share = self.reals.inverse(sum(weights))
            return self.instance.round(total(map(scaled, [share * weight for weight in weights], values)))

        return Lazy(at)


def dot(a: Sparse, b: Sparse) -> Scalar:
    return sum([a[coordinate] * value for coordinate, value in b.items() if coordinate in a])
