"""How pruning, encoding, decoding and the audit grow in CPU time and peak memory from 10^4 to 10^5 non-zeros.

Linear growth is a ratio of 10. The code itself grows a little faster, as W log W. Arguments name the tasks to run.
"""

import sys
import tracemalloc
from collections.abc import Callable
from random import Random

from verify.cli.net.audit import picture
from verify.codes import PrefixCode, prune
from verify.codes.audit import audit
from verify.looped import Affine, Net

from .measure import seconds

SIZES = 10**4, 10**5
NEAR_LINEAR = 20  # the largest ratio that passes; a quadratic method would give 100


def sparse(nonzeros: int) -> Net:
    """Two random layers with about four weights for each unit, and so with little to prune."""
    random, units = Random(0), nonzeros // 8

    def layer() -> Affine:
        slots = random.sample(range(units * units), nonzeros // 2 - 10)
        weights = tuple((*divmod(slot, units), random.choice((1, -1))) for slot in slots)
        return Affine(units, units, weights, tuple((unit, 1) for unit in range(10)))

    return Net((layer(), layer()))


def chain(nonzeros: int) -> Net:
    """One path through shuffled units: the deepest search, and nothing to prune."""
    path = [*Random(0).sample(range(3, nonzeros + 2), nonzeros - 1), 0]
    weights = tuple((path[at], path[at - 1], 1) for at in range(1, nonzeros))
    return Net((Affine(nonzeros + 2, nonzeros + 2, weights, ((path[0], 1),)),))


def deep(nonzeros: int) -> Net:
    """One non-zero in each layer."""
    middle = [Affine(1, 1, ((0, 0, 1),)) for _ in range(nonzeros - 2)]
    return Net((Affine(3, 1, (), ((0, 1),)), *middle, Affine(1, 3, ((0, 0, 1),))))


def measure(task: Callable[[], object], repeats: int) -> tuple[float, int]:
    """The least CPU time of a few runs, and the peak of the memory that one run allocates."""
    least = seconds(task, repeats)
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return least, peak


def costs(net: Net) -> dict[str, tuple[float, int]]:
    bits = PrefixCode().encode(net)
    tasks = {
        "prune": lambda: prune(net),
        "encode": lambda: PrefixCode().encode(net),
        "decode": lambda: PrefixCode().decode(bits),
        "audit": lambda: picture(net, *audit(net, PrefixCode())),
    }
    return {name: measure(task, repeats=3) for name, task in tasks.items() if name in (sys.argv[1:] or tasks)}


def main() -> int:
    print("net     task      s at 10^4  s at 10^5  ratio  MB at 10^4  MB at 10^5  ratio")
    worst = 0.0
    for build in (sparse, chain, deep):
        small, large = (costs(build(size)) for size in SIZES)
        for task in small:
            (t1, m1), (t2, m2) = small[task], large[task]
            times, memory = f"{t1:11.3f}{t2:11.3f}{t2 / t1:7.1f}", f"{m1 / 1e6:12.1f}{m2 / 1e6:12.1f}{m2 / m1:7.1f}"
            print(f"{build.__name__:8}{task:8}{times}{memory}", flush=True)
            worst = max(worst, t2 / t1, m2 / m1)
    print(f"The largest ratio is {worst:.1f}; near-linear is at most {NEAR_LINEAR}.")
    return int(worst > NEAR_LINEAR)


if __name__ == "__main__":
    sys.exit(main())
