"""The integer logarithms in which every code length is written, and the lemmas about them that other proofs start from.

`power(n)` is 2 to the n. Each function here is the term that `verify net encode` evaluates.
"""

from verify import Size, Statement, Term, Value, all_of, claim, holds, implies
from verify.codes import ceil_log2, exponent, floor_log2, power
from verify.hints import Var

from ...hinting import Prover, by_induction
from .. import PAPER


def powers(p: Prover) -> None:
    k, n = Var("k"), Var("n")
    large = (power(n) >= 1) & (power(n) > n) & implies(n <= 0, power(n) == 1)
    by_induction(p, "power is large", large, n, power(n), about=power(n))
    doubles = implies(0 <= k, k < n, 2 * power(k) <= power(n))
    by_induction(p, "power grows", doubles, n, power(n))
    p.prove(
        "power of a sum",
        implies(k >= 0, (power(n + k) <= power(n) * power(k)) & implies(n >= 0, power(n + k) == power(n) * power(k))),
        unfold=[power(k), power(n + k)],
        measure=k,
        induct=[{"k": k - 1}],
    )


def ceilings(p: Prover) -> None:
    powers(p)
    tries, k, n = Var("tries"), Var("k"), Var("n")
    found = exponent(tries, k, n)
    p.prove(
        "exponent",
        implies(k >= 0, tries + k >= n, power(k) < 2 * n, all_of(found >= k, n <= power(found), power(found) < 2 * n)),
        unfold=[found, power(k + 1)],
        measure=tries,
        induct=[{"tries": tries - 1, "k": k + 1}],
    )
    up = ceil_log2(n)
    start: dict[str, Value] = {"tries": n, "k": 0}
    p.prove(
        "ceiling",
        all_of(up >= 0, n <= power(up), implies(n >= 1, power(up) < 2 * n), implies(n <= 0, up == 0)),
        unfold=[up],
        use=[("exponent", start), (exponent.symbol, start)],
        hide=[exponent],
        about=up,
    )


def logarithms(p: Prover) -> None:
    ceilings(p)
    n = Var("n")
    down = floor_log2(n)
    p.prove(
        "floor",
        implies(n >= 1, all_of(down >= 0, power(down) <= n, n < 2 * power(down))),
        unfold=[down, power(ceil_log2(n + 1))],
        about=down,
    )


def grows(low: Term, high: Term) -> tuple[str, dict[str, Term]]:
    """The fact that if low < high, the power of high is at least twice that of low."""
    return "power grows", {"k": low, "n": high}


@claim(
    "code/logarithms", title="the field widths are logarithms to base 2", source=f"{PAPER}, App. C", hints=logarithms
)
def are_logarithms() -> Statement:
    """The functions in the code's field widths are the ceiling and the floor of the logarithm to base 2."""
    x = Size("x", min=1)
    up, down = ceil_log2(x), floor_log2(x)
    return holds(all_of(up >= 0, x <= power(up), power(up) < 2 * x, down >= 0, power(down) <= x, x < 2 * power(down)))
