"""The exact simulator against scipy.sparse in int64, on a permutation net of 4,000 units with few changes a step.

python -m tests.benchmarks.looped
"""

import random
import sys
from collections.abc import Callable
from time import process_time

import numpy as np
from scipy import sparse

from constructions.musat.permutation import permutation
from verify.looped import Affine, Net, Trace, concrete, run

N, STEPS, ROUNDS = 666, 20_000, 5


def arrays(layer: Affine) -> tuple[sparse.csr_array, np.ndarray]:
    targets, sources, values = zip(*layer.weights, strict=True)
    bias = np.zeros(layer.outputs, np.int64)
    for target, value in layer.bias:
        bias[target] = value
    return sparse.csr_array((values, (targets, sources)), (layer.outputs, layer.inputs), np.int64), bias


def scipy_runner(net: Net) -> Callable[[], Trace]:
    (up, up_bias), (down, down_bias) = map(arrays, net.layers)

    def go() -> Trace:
        x, bits = np.zeros(up.shape[1], np.int64), []
        for time in range(1, STEPS + 1):
            x = down @ np.maximum(up @ x + up_bias, 0) + down_bias
            if x[0] > 0:
                return Trace("".join(bits), time)
            if x[1] > 0:
                bits.append("1" if x[2] > 0 else "0")
        return Trace("".join(bits), None)

    return go


def main() -> None:
    net = concrete(permutation(random.Random(0).sample(range(N), N)))
    runners = {"scipy.sparse": scipy_runner(net), "exact": lambda: run(net, STEPS)}
    best, traces = dict.fromkeys(runners, float("inf")), set()
    for _ in range(ROUNDS):
        for name, runner in runners.items():
            start = process_time()
            traces.add(runner())
            best[name] = min(best[name], process_time() - start)
    if len(traces) != 1:
        sys.exit("the two simulators disagree")
    print(f"{sum(layer.inputs for layer in net.layers):,} units, {net.nonzeros:,} non-zeros, {STEPS:,} iterations")
    for name, seconds in best.items():
        print(f"{name:13} {1e6 * seconds / STEPS:6.1f} microseconds an iteration")
    print(f"ratio {(ratio := best['scipy.sparse'] / best['exact']):.1f}, wanted at least 3")
    sys.exit(ratio < 3)


if __name__ == "__main__":
    main()
