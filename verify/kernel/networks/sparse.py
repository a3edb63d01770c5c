"""The back end for one size and one word: sparse vectors of exact numbers, computed only at the positions read."""

from collections.abc import Callable, Sequence

from ..arithmetic.reals import Scalar
from ..errors import Undecided
from ..limits import charge
from .graph import Add, Affine, Attend, Backend, Embed, Map, Results
from .instances import BIAS, Instance, Sparse, scaled, total


class Lazy(dict[int, Sparse]):
    """One vector for each position."""

    def __init__(self, compute: Callable[[int], Sparse]) -> None:
        self.compute = compute

    def __missing__(self, position: int) -> Sparse:
        vector = self[position] = self.compute(position)
        return vector


class Word(Backend[Lazy]):
    """Runs one word through the matrices of an instance."""

    def __init__(self, instance: Instance, tokens: Sequence[int]) -> None:
        self.instance, self.tokens, self.reals = instance, tokens, instance.evaluator.reals

    def embed(self, op: Embed, results: Results[Lazy]) -> Lazy:
        instance, (vocabulary,) = self.instance, filter(None, op.tokens.sources)
        rows = [instance.coordinate(vocabulary, [token]) for token in self.tokens]

        def at(p: int) -> Sparse:
            row = instance.rows(op.tokens)[rows[p]]
            if not op.position.terms:
                return row
            return instance.round(total([row, instance.position_term(op.position, p, len(rows))]))

        return Lazy(at)

    def affine(self, op: Affine, results: Results[Lazy]) -> Lazy:
        instance, x, rows = self.instance, results[op.x], self.instance.rows(op.matrix)
        return Lazy(lambda p: instance.affine(x[p], rows))

    def map(self, op: Map, results: Results[Lazy]) -> Lazy:
        instance, before, relu = self.instance, op.rectified(), self.instance.relu_of_sum
        x, rows = results[before.x], instance.rows(before.matrix)

        def at(p: int) -> Sparse:
            bias = rows[BIAS]
            if rows.at_rest is None:
                rows.at_rest = {unit: active for unit, value in bias.items() if (active := relu(value, 0))}
            moved = instance.times(x[p], rows)
            hidden = {unit: active for unit, value in moved.items() if (active := relu(value, bias.get(unit, 0)))}
            return instance.round(hidden | {unit: value for unit, value in rows.at_rest.items() if unit not in moved})

        return Lazy(at)

    def add(self, op: Add, results: Results[Lazy]) -> Lazy:
        parts = [results[part] for part in op.parts]
        return Lazy(lambda p: self.instance.round(total([part[p] for part in parts])))

    def attend(self, op: Attend, results: Results[Lazy]) -> Lazy:
        evaluator, q, k, v = self.instance.evaluator, results[op.q], results[op.k], results[op.v]

        def at(p: int) -> Sparse:
            seen, factor = range(p + 1 if op.causal else len(self.tokens)), self.instance.constant(op.scale)
            query, keys, values = q[p], [k[u] for u in seen], [v[u] for u in seen]
            evaluator.work.spend(10 * len(seen) + sum(map(len, keys + values)))
            charge(100 * len(seen))
            weights = self.softmax_weights([factor * dot(query, key) for key in keys])
            share = self.reals.inverse(sum(weights))
            return self.instance.round(total(map(scaled, [share * weight for weight in weights], values)))

        return Lazy(at)

    def softmax_weights(self, scores: list[Scalar]) -> list[Scalar]:
        """Softmax ignores a common shift, which brings scores too large for an exponential back into range."""
        try:
            return [self.reals.exp(score) for score in scores]
        except Undecided:
            top = max(scores, key=lambda score: self.reals.bounds(score)[1])
            return [self.reals.exp(score + -1 * top) for score in scores]


def dot(a: Sparse, b: Sparse) -> Scalar:
    return sum([a[coordinate] * value for coordinate, value in b.items() if coordinate in a])
