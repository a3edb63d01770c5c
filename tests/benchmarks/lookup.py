"""Exact evaluation of Appendix B on all K^2 inputs, against dense sympy at K = 16 and dense numpy float64 at K = 64.

Run it as `python -m tests.benchmarks.lookup`. Times are CPU seconds on one thread. On both sides the matrices are built
first, and the baselines are scaled up from a sample of the inputs.
"""

import random
import resource
import sys
from collections.abc import Callable
from itertools import product
from time import process_time

from constructions.cui_wei_he.lookup import lookup
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.language.functions import Given
from verify.kernel.limits import Work
from verify.kernel.networks.instances import Instance
from verify.kernel.networks.sparse import Word

REPEATS = 3  # the best is taken, on both sides
Table = dict[tuple[int, int], int]


def random_table(size: int) -> Table:
    chance = random.Random(size)
    return {(a, b): chance.randrange(size) for a, b in product(range(size), repeat=2)}


def ours(size: int, f: Table) -> tuple[float, float]:
    """The seconds to run and check every input, with no result known beforehand, and those to build the matrices."""
    start, net = process_time(), lookup()
    values = [Given("parameter", "K", (), "int", (), size), Given("parameter", "f", (size,) * 2, "int", (*f.items(),))]
    instance = Instance(Evaluator({value.symbol: value for value in values}, Work()))
    for matrix in net.matrices.values():
        instance.flatten(matrix, matrix.sources, matrix.targets)
    built, outputs = process_time(), instance.coordinates(net.outputs)
    for word, wanted in f.items():
        if Word(instance, word).run(net.graph)["logits"][1] != {outputs[wanted]: 1}:
            raise SystemExit(f"wrong logits at {word}")
    return process_time() - built, built - start


def dense(size: int, f: Table, zeros: Callable, e: object, root: object) -> list:
    """W_Q for each head, W_K = W_V, W_O, W_1, W_2 and W, in the paper's flat layout."""
    width, pairs = 3 * size + size**2, size**2
    query_prev, query_self, key, unembed = (zeros(width, size) for _ in range(4))
    output, up, down = zeros(2 * size, width), zeros(width, pairs), zeros(pairs, width)
    for i in range(size):
        query_self[i, i], key[i, i] = root, 1
        output[i, size + i] = output[size + i, 2 * size + i] = 1
    for (i, j), value in f.items():
        query_prev[i, j], pair = root * (i != j), i * size + j
        for row, weight in ((size + i, e), (2 * size + j, e), (2 * size + i, -1), (size + j, -1)):
            up[row, pair] += weight / (e - 1)
        down[pair, 3 * size + pair] = unembed[3 * size + pair, value] = 1
    return [query_prev, query_self, key, output, up, down, unembed]


def scaled(run: Callable[[int, int], int], f: Table, sample: int) -> float:
    words, start = random.Random(0).sample(sorted(f), sample), process_time()
    if any(run(*word) != f[word] for word in words):
        raise SystemExit("a baseline gives a wrong answer")
    return (process_time() - start) * len(f) / sample


def with_sympy(size: int, f: Table) -> float:
    import sympy

    *queries, key, output, up, down, unembed = dense(size, f, sympy.zeros, sympy.E, sympy.sqrt(size))

    def run(a: int, b: int) -> int:
        x, heads = sympy.zeros(2, up.rows), []
        x[0, a] = x[1, b] = 1
        for query in queries:
            weights = (x * query * (x * key).T / sympy.sqrt(size)).applyfunc(sympy.exp).lower_triangular()
            heads.append(sympy.diag(*(1 / sum(weights.row(p)) for p in range(2))) * weights * (x * key))
        z = x + sympy.Matrix.hstack(*heads) * output
        hidden = (z * up).applyfunc(lambda value: sympy.Max(sympy.cancel(value - 1), 0))
        return list(((z + hidden * down) * unembed).row(1)).index(1)

    return scaled(run, f, 8)


def with_numpy(size: int, f: Table) -> float:
    import numpy

    *queries, key, output, up, down, unembed = dense(size, f, lambda *shape: numpy.zeros(shape), numpy.e, size**0.5)

    def run(a: int, b: int) -> int:
        x, heads = numpy.zeros((2, len(up))), []
        x[0, a] = x[1, b] = 1
        for query in queries:
            weights = numpy.exp(x[1] @ query @ (x @ key).T / size**0.5)
            heads.append(weights / weights.sum() @ (x @ key))
        z = x[1] + numpy.concatenate(heads) @ output
        return int(((z + numpy.maximum(z @ up - 1, 0) @ down) @ unembed).argmax())

    return scaled(run, f, 64)


def main() -> int:
    tables = {size: random_table(size) for size in (16, 64)}
    exact = {size: min(ours(size, f) for _ in range(REPEATS)) for size, f in tables.items()}
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"peak memory of exact evaluation: {megabytes} MB (target: under 1,024)")
    met = megabytes < 1024
    for name, baseline, size, target in (("dense sympy", with_sympy, 16, 1000), ("dense numpy", with_numpy, 64, 1)):
        theirs = min(baseline(size, tables[size]) for _ in range(REPEATS))
        running, building = exact[size]
        ratio = theirs / running
        print(f"K = {size}: {running:.3f} s against {theirs:.1f} s for {name}: {ratio:,.0f} times (target {target:,})")
        print(f"  with the {building:.3f} s to build our matrices: {theirs / (running + building):,.0f} times")
        met &= ratio >= target
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
