"""On random transformers, the back ends of the forward pass agree with each other and with one written in numpy."""

import random
from fractions import Fraction

import numpy
import pytest

from tests.kernel.formulas import ROUNDS
from verify import Head, Layer, Transformer, activation, block, holds, known, positional, run, when
from verify.kernel import codec
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.reals import rational
from verify.kernel.language.matrices import POSITION, Matrix, Part, column_indices, row_indices
from verify.kernel.language.terms import term
from verify.kernel.limits import Work
from verify.kernel.networks.instances import Instance
from verify.kernel.proof.theory import Theory
from verify.kernel.statements.worlds import World
from verify.runner.opinions.arithmetic import Arithmetic, Point
from verify.runner.opinions.transformers import ForwardPass

VOCABULARY = 3
SHAPES = {
    "vocab": (VOCABULARY,),
    "u": (2,),
    "v": (1, 2),
    "w": (),
    "h": (2,),
    "g": (),
    "m": (2, 2),
    "mid": (2,),
    "out": (3,),
}
BLOCKS = {name: block(name, *shape) for name, shape in SHAPES.items()}
STREAM = ("u", "v", "w")


class Twins:
    """Makes each matrix twice: in blocks, and as one numpy array whose last row is the bias."""

    def __init__(self, seed):
        self.chance, self.count = random.Random(seed), 0

    def part(self, source, target):
        shape = (*SHAPES.get(source, ()), *SHAPES[target])
        cells = [Fraction(self.chance.choice([0, 0, 1, -1, 2, -3]), 2) for _ in range(int(numpy.prod(shape)))]
        self.count += 1
        table = known(f"t{self.count}", numpy.array(cells, dtype=object).reshape(1, *shape).tolist())

        def entry(*index):
            return table(0, *(i for part in index for i in (part if isinstance(part, tuple) else (part,))))

        ours = BLOCKS[source].to(BLOCKS[target], entry) if source else BLOCKS[target].fill(entry)
        return ours, numpy.array(cells, dtype=float).reshape(-1, int(numpy.prod(SHAPES[target])))

    def matrix(self, sources, targets, bias=True):
        grid = [[self.part(source, target) for target in targets] for source in (*sources, *[None] * bias)]
        first, *rest = (ours for row in grid for ours, _ in row)
        array = numpy.block([[theirs for _, theirs in row] for row in grid])
        return sum(rest, first), array if bias else numpy.vstack([array, numpy.zeros(array.shape[1])])


def affine(x, array):
    return x @ array[:-1] + array[-1]


def random_run(seed, depth):
    twins = Twins(seed)
    causal, tokens = seed % 2 == 0, [twins.chance.randrange(VOCABULARY) for _ in range(3)]
    embed, rows = twins.matrix(["vocab"], STREAM, bias=False)
    x = rows[tokens]
    x[:, -1] += numpy.arange(3) / 3
    layers = []
    for _ in range(depth):
        heads, written = [], 0
        for projected in (True, False):
            (q, wq), (k, wk) = (twins.matrix(STREAM, ["h", "g"]) for _ in range(2))
            (v, wv), (o, wo) = twins.matrix(STREAM, ["h"] if projected else STREAM), twins.matrix(["h"], STREAM)
            weights = numpy.exp(affine(x, wq) @ affine(x, wk).T / numpy.sqrt(3))
            weights = numpy.tril(weights) if causal else weights
            mean = weights / weights.sum(axis=1, keepdims=True) @ affine(x, wv)
            heads.append(Head(q, k, v, o if projected else None))
            written = written + (affine(mean, wo) if projected else mean)
        x = x + written
        (left, wl), (right, wr) = twins.matrix(STREAM, ["mid"]), twins.matrix(["mid"], ["m"], bias=False)
        (extra, we), (down, wd) = twins.matrix(STREAM, ["m"]), twins.matrix(["m"], STREAM)
        x = x + affine(numpy.maximum(affine(affine(x, wl), wr) / 4 - affine(x, we), 0), wd) / 8
        layers.append(Layer(heads, left @ right / 4 - extra, down / 8))
    unembed, wu = twins.matrix(STREAM, ["out"])
    position = positional(lambda p, n: BLOCKS["w"].fill(p / n))
    return run(Transformer(embed, layers, unembed, causal, position), *tokens), affine(x, wu)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_sparse_vectors_and_definitions_agree_with_numpy(seed):
    word, wanted = random_run(seed, depth=1 + seed % 4 // 2)
    logit = activation(word, "logits", BLOCKS["out"])
    statement = codec.reread(holds(logit(0, 0) == 0))
    for evaluator in (World(statement.functions, (), Work()), Theory(statement.obligations, Work()).evaluator):
        for (position, index), number in numpy.ndenumerate(wanted):
            low, high = evaluator.reals.bounds(evaluator.value(logit(position, index)))
            assert float(low) == pytest.approx(number, rel=1e-8, abs=1e-8) and high - low < 1e-30


@pytest.mark.parametrize("seed", range(2))
def test_dense_sympy_agrees_with_numpy(seed):
    word, wanted = random_run(seed, depth=1)
    functions = codec.reread(holds(activation(word, "logits", BLOCKS["out"])(0, 0) == 0)).functions
    point = Point(functions, Arithmetic(10**6))
    point.arithmetic.cancelled = lambda x: x.evalf(30)  # exact exponentials are slow, and are not the point here
    tokens = [point.value(word.token, {POSITION.key: p}) for p in range(point.value(word.length))]
    logits, _ = ForwardPass(word.net, tokens, None, point).sites["logits"]
    assert numpy.array(logits, dtype=float) == pytest.approx(wanted, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_rows_skip_only_entries_that_are_zero(seed):
    chance, source, target = random.Random(seed), block("source", 3), block("target", 3, 2)

    def entry(i, j, k, depth):
        """The same entry as a term in the indices and as a Python function of them."""
        if depth == 0:
            (a, b), shift = chance.choices(range(3), k=2), chance.randint(-1, 1)
            index = (i, j, k)
            return index[a] == index[b] + shift, lambda *at: int(at[a] == at[b] + shift)
        (left, f), (right, g) = entry(i, j, k, chance.randrange(depth)), entry(i, j, k, chance.randrange(depth))
        return chance.choice(
            [
                (left + right, lambda *at: f(*at) + g(*at)),
                (3 * left * right, lambda *at: 3 * f(*at) * g(*at)),
                (1 - left, lambda *at: 1 - f(*at)),
                (when(left == 1, right, 0), lambda *at: g(*at) if f(*at) == 1 else 0),
                (when(left == 1, 0, right), lambda *at: 0 if f(*at) == 1 else g(*at)),
                ((left >= 1) & (right >= 1), lambda *at: int(f(*at) >= 1 and g(*at) >= 1)),
            ]
        )

    for _ in range(150):
        symbolic, plain = entry(*row_indices(source), *column_indices(target), 3)
        matrix = Matrix((Part(source, target, term(symbolic)),))
        rows = Instance(Evaluator({}, Work())).flatten(matrix, [source], [target])
        for i, j, k in numpy.ndindex(3, 3, 2):
            assert rational(rows[i].get(2 * j + k, 0)) == plain(i, j, k)
