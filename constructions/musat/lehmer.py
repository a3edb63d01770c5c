"""App. D's counting argument: N! permutations need about N log2 N bits, and a Lehmer code needs no more."""

import math
from collections.abc import Sequence
from itertools import permutations
from random import Random
from typing import Any

from verify import (
    Size,
    Statement,
    Table,
    Term,
    Tested,
    Token,
    Value,
    all_of,
    blocks,
    claim,
    forall,
    holds,
    implies,
    recursive,
    total,
    when,
)
from verify.codes import LehmerCode, ceil_log2, factorial, floor_log2, lehmer_bits, power
from verify.hints import Var
from verify.looped import concrete, looped_net

from ..hinting import Prover, at_least_zero, by_induction, example, on_request
from . import PAPER
from .codes.logarithms import ceilings, grows, logarithms

N, b = Size("N", min=1), Size("b", min=0)


def counting_hints(p: Prover) -> None:
    logarithms(p)
    n, k, e, j = map(Var, "nkej")
    by_induction(p, "positive", factorial(n) >= 1, n, factorial(n), about=factorial(n))
    p.prove(
        "one factor",
        implies(k >= 0, power(k) <= n, power(e) <= factorial(n - 1), j == e + k, power(j) <= factorial(n)),
        unfold=[factorial(n)],
        use=[
            ("power of a sum", {"n": e}),
            at_least_zero(p, n - power(k), power(e)),
            at_least_zero(p, n, factorial(n - 1) - power(e)),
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
        induct=[{"n": n - 1}, {"n": n - 1, "k": k - 1}],
    )
    p.prove(
        "from above",
        implies(k >= 0, n <= power(k), factorial(n) <= power(n * k)),
        unfold=[factorial(n)],
        use=[
            ("power of a sum", {"n": n * k - k}),
            at_least_zero(p, n - 1, k),
            at_least_zero(p, power(k) - n, power(n * k - k)),
            at_least_zero(p, n, power(n * k - k) - factorial(n - 1)),
        ],
        measure=n,
        induct=[{"n": n - 1}],
    )
    low, high, bits = floor_log2(N), ceil_log2(N), ceil_log2(factorial(N))
    least = (N + 1) * low - 2 * power(low) + 2
    p.prove(
        "the claim",
        use=[
            ("from below", {"n": N, "k": low}),
            ("from above", {"n": N, "k": high}),
            at_least_zero(p, N, high),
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


class Ranked:
    """Any permutation of N things, with its rank in dictionary order as `LehmerCode.encode` works it out."""

    def __init__(self, name: str) -> None:
        self.name, self.image = name, Table(name, (N,), below=N)
        image = self.image
        self.is_injective = forall([N, N], lambda i, j: implies(i < j, image(i) != image(j)))
        self.taken = total(f"{name}_taken_below", lambda x, i: image(i) < x, up_to=N)  # by the images before the i-th
        self.rank = recursive(
            f"{name}_rank",
            lambda rank, n: when(n <= 0, 0, rank(n - 1) * (N - n + 1) + self.digit(n - 1)),
            domain=lambda n: n <= N,
        )

    def unused(self, x: Value, i: Value) -> Term:
        return x - self.taken(x, i)

    def digit(self, i: Value) -> Term:
        return self.unused(self.image(i), i)

    def lemmas(self, p: Prover, injective: str) -> None:
        """The unused values are in order, so a digit picks one of them and is less than their number."""
        i, j, x, y, name = Var("i"), Var("j"), Var("x"), Var("y"), self.name
        image, taken, unused, inside = self.image, self.taken, self.unused, (i >= 0) & (i <= N)
        by_induction(
            p, f"{name} ends", implies(inside, (taken(0, i) == 0) & (taken(N, i) == i)), i, taken(0, i), taken(N, i)
        )
        here, above = taken(image(j), i), taken(image(j) + 1, i)
        distinct = (injective, {"i": i - 1})
        by_induction(p, f"{name} new", implies(i >= 0, i <= j, j < N, here == above), i, here, above, use=[distinct])
        once = implies(inside, taken(x + 1, i) <= taken(x, i) + 1)
        new = (f"{name} new", {"i": i - 1, "j": i - 1})
        by_induction(p, f"{name} once", once, i, taken(x, i), taken(x + 1, i), use=[new])
        p.prove(
            f"{name} in order",
            implies(inside, x <= y, unused(x, i) <= unused(y, i)),
            use=[(f"{name} once", {"x": y - 1})],
            measure=y - x,
            induct=[{"y": y - 1}],
        )
        digit, order = self.digit(i), f"{name} in order"
        picks = all_of(digit >= 0, digit < N - i, implies(image(i) < y, digit < unused(y, i)))
        steps: list[Any] = [
            (order, {"x": 0, "y": image(i)}),
            *((order, {"x": image(i) + 1, "y": end}) for end in (y, N)),
        ]
        p.prove(f"{name} digit", implies(i >= 0, i < N, picks), use=[*steps, f"{name} ends", (f"{name} new", {"j": i})])


pi, sigma = Ranked("pi"), Ranked("sigma")
place = Token("place", below=N)


def ranking(p: Prover) -> None:
    n, x = Var("n"), Var("x")
    on_request(p, "assumption 1", "assumption 2")
    ceilings(p)
    by_induction(p, "positive", factorial(n) >= 1, n, factorial(n), about=factorial(n))
    pi.lemmas(p, "assumption 1")
    sigma.lemmas(p, "assumption 2")
    base, rest = N - n + 1, factorial(N - n)
    ours, theirs, ranks = pi.rank(n - 1), sigma.rank(n - 1), [pi.rank(n), sigma.rank(n)]
    digits: list[Any] = [(f"{a.name} digit", {"i": n - 1, "y": b.image(n - 1)}) for a, b in ((pi, sigma), (sigma, pi))]
    by_induction(
        p,
        "fits",
        implies(n >= 0, n <= N, (pi.rank(n) >= 0) & ((pi.rank(n) + 1) * rest <= factorial(N))),
        n,
        pi.rank(n),
        factorial(base),
        use=[digits[0], at_least_zero(p, ours, base), at_least_zero(p, base - 1 - pi.digit(n - 1), rest)],
    )
    apart = [at_least_zero(p, a - b - 1, base) for a, b in ((ours, theirs), (theirs, ours))]
    same = (ours == theirs) & (pi.digit(n - 1) == sigma.digit(n - 1))
    p.prove("last digit", implies(n >= 1, n <= N, ranks[0] == ranks[1], same), unfold=ranks, use=[*digits, *apart])
    agree = (pi.taken(x, n) == sigma.taken(x, n)) & implies(place < n, pi.image(place) == sigma.image(place))
    p.prove(
        "decodes",
        implies(n >= 0, n <= N, ranks[0] == ranks[1], agree),
        unfold=[pi.taken(x, n), sigma.taken(x, n)],
        use=["last digit", *digits],
        measure=n,
        induct=[{"n": n - 1, "x": value} for value in (x, pi.image(n - 1), sigma.image(n - 1))],
    )
    p.prove("the claim", use=[("fits", {"n": N}), ("decodes", {"n": N})], unfold=[factorial(0), lehmer_bits(N)])
    example(p, N=3, pi=[2, 0, 1], sigma=[2, 0, 1], place=1)


@claim(
    "permutation/lehmer",
    title="a permutation takes ceil(log2 N!) bits",
    source=f"{PAPER}, App. D",
    origin="reconstructed",
    hints=ranking,
    caveat="that the running encoder writes this rank is tested, by permutation/lehmer-runs",
)
def lehmer() -> Statement:
    """A Lehmer code describes a permutation of a known size N in ceil(log2 N!) bits: its rank fits in them, and no
    other permutation has the same."""
    rank = pi.rank(N)
    fits = all_of(rank >= 0, rank < factorial(N), factorial(N) <= power(lehmer_bits(N)))
    describes = implies(rank == sigma.rank(N), pi.image(place) == sigma.image(place))
    return holds(fits & describes, where=[pi.is_injective, sigma.is_injective])


def rank_of(images: Sequence[int]) -> Value:
    """The theorem's own term at one permutation. It is worked out as the one bias of a net."""
    halt, emit, bit = blocks("halt emit bit")
    net = concrete(looped_net([halt, emit, bit], halt.fill(pi.rank(N))), N=len(images), pi=images)
    return sum(value for _, value in net.layers[0].bias)


@claim(
    "permutation/lehmer-runs",
    title="the running Lehmer encoder writes the proved rank",
    source=f"{PAPER}, App. D",
    expected="tested",
)
def lehmer_runs() -> Tested:
    """Ours: `LehmerCode` writes the rank of permutation/lehmer in ceil(log2 N!) bits, and reads it back."""

    def failure() -> str | None:
        random = Random(0)
        cases = {size: list(permutations(range(size))) for size in range(1, 5)}
        cases |= {size: [tuple(random.sample(range(size), size)) for _ in range(5)] for size in (5, 6, 7, 16, 32)}
        for size, chosen in cases.items():
            code, width = LehmerCode(size), (math.factorial(size) - 1).bit_length()
            for images in chosen:
                bits = code.encode(images)
                if (len(bits), int("0" + bits, 2), code.decode(bits)) != (width, rank_of(images), images):
                    return f"the permutation {images} has the code {bits}, and the rank {rank_of(images)}"
        return None

    return Tested("every permutation of 1 to 4 things, and 5 seeded ones each of 5, 6, 7, 16 and 32", failure)
