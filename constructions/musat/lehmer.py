"""App. D's counting argument: N! permutations need about N log2 N bits, and a Lehmer code needs no more."""

from __future__ import annotations

import math
from itertools import permutations
from random import Random
from typing import TYPE_CHECKING

from verify import Size, Statement, Tested, all_of, claim, holds, implies
from verify.codes import LehmerCode, ceil_log2, factorial, floor_log2, lehmer_bits, power

from . import PAPER
from .codes.logarithms import grows, logarithms

if TYPE_CHECKING:
    from verify.hints import Prover

N, b = Size("N", min=1), Size("b", min=0)


def counting_hints(p: Prover) -> None:
    from verify.hints import Var

    logarithms(p)
    n, k, e, j = map(Var, "nkej")
    times, down = p.standard("times non-negative"), {"n": n - 1}
    p.prove("positive", factorial(n) >= 1, unfold=[factorial(n)], measure=n, induct=[down], about=factorial(n))
    p.prove(
        "one factor",
        implies(k >= 0, power(k) <= n, power(e) <= factorial(n - 1), j == e + k, power(j) <= factorial(n)),
        unfold=[factorial(n)],
        use=[
            ("power of a sum", {"n": e}),
            (times, {"x": n - power(k), "y": power(e)}),
            (times, {"x": n, "y": factorial(n - 1) - power(e)}),
        ],
    )
    # If k is the floor of log2 n, this is the sum of the floors of log2 1 to log2 n.
    total, same, fewer = (n + 1) * k - 2 * power(k) + 2, n * k - 2 * power(k) + 2, n * (k - 1) - 2 * power(k - 1) + 2
    p.prove(
        "from below",
        implies(k >= 0, power(k) <= n, power(total) <= factorial(n)),
        use=[("one factor", {"e": before, "j": total}) for before in (same, fewer)],
        unfold=[power(k)],
        measure=n,
        induct=[down, {**down, "k": k - 1}],
    )
    p.prove(
        "from above",
        implies(k >= 0, n <= power(k), factorial(n) <= power(n * k)),
        unfold=[factorial(n)],
        use=[
            ("power of a sum", {"n": n * k - k}),
            (times, {"x": n - 1, "y": k}),
            (times, {"x": power(k) - n, "y": power(n * k - k)}),
            (times, {"x": n, "y": power(n * k - k) - factorial(n - 1)}),
        ],
        measure=n,
        induct=[down],
    )
    low, high, bits = floor_log2(N), ceil_log2(N), ceil_log2(factorial(N))
    least = (N + 1) * low - 2 * power(low) + 2
    p.prove(
        "the claim",
        use=[
            ("from below", {"n": N, "k": low}),
            ("from above", {"n": N, "k": high}),
            (times, {"x": N, "y": high}),
            *(grows(x, y) for x, y in ((bits, least), (N * high, bits), (b, least))),
        ],
    )


@claim(
    "permutation/counting",
    title="log2 N! is Theta(N log N)",
    source=f"{PAPER}, section 4.2 and App. D",
    origin="reconstructed",
    hints=counting_hints,
)
def counting() -> Statement:
    """log2 N! is Theta(N log N): its ceiling lies between N (floor(log2 N) - 2) + 2 and N ceil(log2 N). So for b up
    to N (floor(log2 N) - 2), the strings shorter than b bits are too few for half of the N! permutations."""
    few = N * (floor_log2(N) - 2)
    return holds(
        all_of(
            few + 2 <= lehmer_bits(N),
            lehmer_bits(N) <= N * ceil_log2(N),
            implies(b <= few, 2 * power(b) <= factorial(N)),
        )
    )


@claim(
    "permutation/lehmer",
    title="a permutation takes ceil(log2 N!) bits",
    source=f"{PAPER}, App. D",
    origin="reconstructed",
    expected="tested",
)
def lehmer() -> Tested:
    """A Lehmer code describes a permutation of a known size N in ceil(log2 N!) bits."""

    def failure() -> str | None:
        random = Random(0)
        cases = {size: list(permutations(range(size))) for size in range(1, 7)}
        cases |= {size: [tuple(random.sample(range(size), size)) for _ in range(20)] for size in (7, 16, 52, 100)}
        for size, chosen in cases.items():
            code, width = LehmerCode(size), (math.factorial(size) - 1).bit_length()
            for pi in chosen:
                if len(bits := code.encode(pi)) != width or code.decode(bits) != pi:
                    return f"the permutation {pi} has the code {bits}"
        return None

    return Tested("every permutation of 1 to 6 things, and 20 seeded ones each of 7, 16, 52 and 100", failure)
