"""Neural complexity (Definition 3), its time-bounded form (Appendix G) and its computability (Proposition 10).

N(s) is the fewest non-zeros of a ternary looped net that prints s and halts. The paper computes no value of it.
"""

from collections.abc import Callable
from itertools import pairwise

from verify import Cited, Computed, Procedure, Tested, claim
from verify.census import census, complexity, dovetail
from verify.looped import run

from . import PAPER
from .brute_force import STEPS, printers

LARGEST = 5
SIZES = range(1, LARGEST + 1)
Columns = tuple[list[int], list[int]]  # for each W: the longest output so far, and the strings with N(s) = W


def by_census(clip: int | None, min_layers: int) -> Columns:
    settled = [row for row in census(LARGEST, clip=clip, min_layers=min_layers) if not row.undecided]
    return [row.longest for row in settled], [len(row.strings) for row in settled]


def by_brute_force(clip: int | None, min_layers: int) -> Columns:
    least = {output: size for output, size, _ in sorted(printers(LARGEST, clip, min_layers), reverse=True)}
    longest = [max((len(output) for output in least if least[output] <= size), default=-1) for size in SIZES]
    return longest, [list(least.values()).count(size) for size in SIZES]


def rows(columns: Callable[[int | None, int], Columns]) -> dict[str, list[int]]:
    """Only names what a method found, so that the two share no arithmetic."""
    longest, strings = columns(None, 1)
    return {
        "longest output": longest,
        "strings with N(s) = W": strings,
        "longest, clip 1": columns(1, 1)[0],
        "longest, two layers or more": columns(None, 2)[0],
    }


@claim(
    "complexity/table",
    title="N(s) for the strings that the smallest nets print",
    source=f"{PAPER}, section 3.3, Definition 3",
    expected="computed",
)
def table() -> Procedure:
    """The census of ternary nets, with nothing undecided. One-layer nets count, and print the longest outputs."""
    return Computed(
        f"every pruned ternary net of any depth with W = 1 to {LARGEST} non-zeros; the kernel checks why each that does"
        f" not halt never will, and the second method stops at {STEPS} iterations",
        {
            "longest output": [0, 1, 2, 4, 16],
            "strings with N(s) = W": [1, 1, 3, 5, 80],
            "longest, clip 1": [0, 1, 2, 3, 4],
            "longest, two layers or more": [0, 0, 1, 1, 2],
        },
        {"census": lambda: rows(by_census), "numpy": lambda: rows(by_brute_force)},
    )


# For a string and a time T: N_T(s), or None if it is above LARGEST; the (W, T) at which W + log2 T is least; and 2 to
# the power of that least value. Nets this small are never faster for being larger, so only the last shows T's part.
TIME_BOUNDED = {
    ("1", 2): (3, (3, 2), 16),
    ("11", 3): (4, (4, 3), 48),
    ("0000", 5): (4, (4, 5), 80),
    ("110", 5): (None, (5, 6), 192),
    ("110", 6): (5, (5, 6), 192),
}


def time_bounded_by_census(bits: str, steps: int) -> object:
    bounds = complexity(bits, max_nonzeros=LARGEST, max_steps=steps)
    if (levin := bounds.levin) is None or levin.lower < levin.upper or bounds.lower < min(bounds.upper, LARGEST + 1):
        return "not settled"
    return bounds.upper if bounds.upper <= LARGEST else None, (levin.net.nonzeros, levin.steps), round(2**levin.upper)


def time_bounded_by_brute_force(bits: str, steps: int) -> object:
    nets = [(size, time) for output, size, time in printers(LARGEST, None, 1) if output == bits]
    smallest = min((size for size, time in nets if time <= steps), default=None)
    cost, best = min((2**size * time, (size, time)) for size, time in nets)
    return smallest, best, cost


@claim(
    "levin/time-bounded",
    title="the time-bounded complexity of short strings",
    source=f"{PAPER}, App. G",
    origin="reconstructed",
    expected="computed",
)
def time_bounded() -> Procedure:
    """N_T(s), the complexity within T iterations, and the minimum of N_T(s) + log2 T over T, for short strings. For
    each s and T the result gives N_T(s), the non-zeros and the time of the net that has that minimum, and 2 to the
    power of the minimum."""
    return Computed(
        f"{', '.join(f's = {bits} with T = {steps}' for bits, steps in TIME_BOUNDED)}; every pruned ternary net with up"
        f" to {LARGEST} non-zeros",
        TIME_BOUNDED,
        {
            "census": lambda: {case: time_bounded_by_census(*case) for case in TIME_BOUNDED},
            "numpy": lambda: {case: time_bounded_by_brute_force(*case) for case in TIME_BOUNDED},
        },
    )


@claim(
    "levin/asymptotics",
    title="N_T(s) + log2 T gives Levin's complexity",
    source=f"{PAPER}, App. G",
    origin="reconstructed",
    expected="cited",
    assumes=["sandwich/upper", "sandwich/lower"],
)
def asymptotics() -> Procedure:
    """The minimum of N_T(s) + log2 T is Levin's complexity, up to logarithmic factors."""
    return Cited(
        "Appendix G's argument: the two reductions of the sandwich, with the cost of simulating each step, which it"
        " takes from Li and Wang and from Giannou et al."
    )


KNOWN = {"": 1, "0": 2, "1": 3, "11": 4, "10": 5, "0" * 16: 5}


def first_bad_descent() -> str | None:
    for bits, value in KNOWN.items():
        stages = list(dovetail(bits, max_nonzeros=LARGEST))
        if any(run(stage.net, stage.steps + 1).output != bits for stage in stages):
            return f"a net for {bits!r} prints something else"
        if any(later.upper > earlier.upper for earlier, later in pairwise(stages)):
            return f"the upper bound for {bits!r} rises"
        if (stages[-1].lower, stages[-1].upper) != (value, value):
            return f"the bounds for {bits!r} end at {stages[-1].lower} and {stages[-1].upper}, not at {value}"
    return None


@claim(
    "complexity/from-above",
    title="dovetailing reaches N(s) from above",
    source=f"{PAPER}, App. I, Prop. 10",
    origin="reconstructed",
    expected="tested",
)
def from_above() -> Procedure:
    """Dovetailing gives falling upper bounds that reach N(s)."""
    values = ", ".join(f"N({bits or 'empty'}) = {value}" for bits, value in KNOWN.items())
    return Tested(values, first_bad_descent, checked_by=("census",))


@claim(
    "complexity/not-computable",
    title="no algorithm computes N(s)",
    source=f"{PAPER}, App. I, Prop. 10",
    origin="reconstructed",
    expected="cited",
    assumes=["sandwich/upper"],
)
def not_computable() -> Procedure:
    """No algorithm computes N(s) for every s."""
    return Cited(
        "Berry's argument, on paper: if one did, a program of O(log n) bits would print the first s with N(s) > n,"
        " which contradicts N(s) <= K(s) + c for large n"
    )
