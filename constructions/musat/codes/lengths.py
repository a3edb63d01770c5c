"""Arithmetic lemmas about the lengths of App. C's code, and about App. F's value field.

A pruned net has W non-zeros, and its parameters are the multiples of delta from -m delta to m delta.
"""

from verify import Parameter, Size, Statement, all_of, claim, given, holds, implies, recursive, when
from verify.codes import body_bits, ceil_log2, code_bits, floor_log2, layer_bits, power, unit_bits, value_bits
from verify.hints import Var

from ...hinting import Prover, at_least_zero
from .. import PAPER
from .logarithms import ceilings, grows, logarithms

W, m = Size("W", min=1), Size("m", min=1)

# At most 2^body_bits codes declare W non-zeros, and each of them has code_bits bits.
kraft_sum = recursive(
    "kraft_sum",
    lambda total, n: when(n <= 0, 0, total(n - 1) + power(body_bits(n - 1, m)) / power(code_bits(n - 1, m))),
    sort="real",
)


def field_hints(p: Prover) -> None:
    ceilings(p)
    p.prove("the claim")


def length_hints(p: Prover) -> None:
    logarithms(p)
    log = floor_log2(W)
    p.prove("layer field", layer_bits(W) <= log + 1, unfold=[power(log + 1)], use=[grows(log + 1, ceil_log2(W))])
    above = [power(log + 1), power(log + 2), power(log + 3)]
    p.prove("unit field", unit_bits(W) <= log + 3, unfold=above, use=[grows(log + 3, ceil_log2(2 * W + 4))])
    p.prove("header", (floor_log2(W + 1) <= W) & (layer_bits(W) < W), unfold=[power(ceil_log2(W))])
    slack = 3 * log + 7 - layer_bits(W) - 2 * unit_bits(W)
    p.prove("the claim", use=["layer field", "unit field", "header", at_least_zero(p, W, slack)])


def kraft_hints(p: Prover) -> None:
    logarithms(p)
    n, t, rest, size = Var("n"), Var("t", "real"), Var("rest", "real"), Var("size", "real")
    body, log, last = body_bits(n - 1, m), floor_log2(n + 1), floor_log2(n)
    fields = layer_bits(n - 1) + 2 * unit_bits(n - 1) + value_bits(m)
    p.prove("body", implies(n >= 1, body >= 0), use=[at_least_zero(p, n - 1, fields)])
    whole = power(code_bits(n - 1, m))
    p.prove(
        "split",
        implies(n >= 1, whole == 2 * power(last) * power(last) * power(body)),
        use=["body", ("power of a sum", {"n": body, "k": 2 * last + 1}), ("power of a sum", {"n": last, "k": last})],
        unfold=[power(2 * last + 1)],
        hide=[body_bits],
    )
    p.prove("cancel", implies(t >= 1, rest >= 1, t == size * rest, size * rest / t == 1))
    p.prove(
        "one more",
        implies(n >= 1, 2 * power(last) * power(last) * (kraft_sum(n) - kraft_sum(n - 1)) == 1),
        use=["split", ("cancel", {"t": whole, "rest": power(body), "size": 2 * power(last) * power(last)})],
        unfold=[kraft_sum(n)],
        hide=[body_bits, code_bits],
    )
    same_or_next = (power(log) == power(last)) | ((power(log) == 2 * power(last)) & (power(log) == n + 1))
    p.prove(
        "next logarithm",
        implies(n >= 1, same_or_next),
        use=[grows(log, last), grows(last, log), grows(last + 1, log)],
        unfold=[power(last + 1)],
    )
    old, new = Var("old", "real"), Var("new", "real")
    p.prove(
        "step",
        implies(
            2 * old * old * (1 - rest) == 3 * old - n,
            2 * old * old * (t - rest) == 1,
            (new == old) | ((new == 2 * old) & (new == n + 1)),
            2 * new * new * (1 - t) == 3 * new - n - 1,
        ),
    )
    values = {"old": power(last), "new": power(log), "rest": kraft_sum(n - 1), "t": kraft_sum(n)}
    p.prove("start", implies(n == 0, (kraft_sum(n) == 0) & (power(log) == 1)), unfold=[kraft_sum(n)], hide=[code_bits])
    # With P = power(log), the sum lacks 2P - n - 1 terms of 1 / 2P^2 each, and then 1 / 2P for all longer gamma codes.
    p.prove(
        "closed form",
        implies(n >= 0, 2 * power(log) * power(log) * (1 - kraft_sum(n)) == 3 * power(log) - n - 1),
        use=["start", "one more", "next logarithm", ("step", values)],
        measure=n,
        induct=[{"n": n - 1}],
        hide=[power, floor_log2],
    )
    p.prove(
        "sign",
        implies(size >= 1, 2 * size * size * rest > 0, rest > 0),
        use=[("times positive", {"x": size, "y": size}), at_least_zero(p, size * size, -rest)],
    )
    at_W = {"size": power(floor_log2(W + 1)), "rest": 1 - kraft_sum(W)}
    p.prove("the claim", use=[("closed form", {"n": W}), ("sign", at_W)])


@claim(
    "code/fields",
    title="the fields are wide enough for every tuple",
    source=f"{PAPER}, App. C, step 3",
    origin="reconstructed",
    hints=field_hints,
)
def fields_fit() -> Statement:
    """The fields of a tuple can tell apart W layers, 2W + 3 units and the bias, and 2m values."""
    return holds((W <= power(layer_bits(W))) & (2 * W + 4 <= power(unit_bits(W))) & (2 * m <= power(value_bits(m))))


@claim(
    "code/length",
    title="a code has at most 3 W log2 W + O(W) bits",
    source=f"{PAPER}, App. C, step 3, for Lemma 6",
    origin="reconstructed",
    hints=length_hints,
)
def length() -> Statement:
    """The code of a pruned net takes at most 3 W log2 W + O(W) bits: the second term is 11 W for ternary weights,
    and (10 + v) W for a value field of v bits."""
    return holds(code_bits(W, m) <= 3 * W * floor_log2(W) + (10 + value_bits(m)) * W)


@claim(
    "code/kraft",
    title="the Kraft sum of the codes is at most 1",
    source=f"{PAPER}, section 5.2",
    origin="reconstructed",
    hints=kraft_hints,
)
def kraft() -> Statement:
    """The Kraft sum over the codes with fewer than W non-zeros is at most 1, for every W and every alphabet, even if
    every string of the right length after the gamma code is counted as a code."""
    return holds(kraft_sum(W) <= 1)


delta, M = Parameter("delta", above=0), Parameter("M", min=0)
b, e = Size("b", min=1), Size("e", min=0)


def value_hints(p: Prover) -> None:
    ceilings(p)
    v, k, x, y = value_bits(m), Var("k"), Var("x", "real"), Var("y", "real")
    p.prove("exact", implies(k >= 1, power(k) < 4 * m, 2 * m <= power(k), v == k), use=[grows(k, v), grows(v, k)])
    p.prove("at most", implies(x <= m, delta * x <= M), use=[at_least_zero(p, delta, m - x)])
    p.prove("above", implies(m + 1 <= y, M < delta * y), use=[at_least_zero(p, delta, y - m - 1)])
    near = implies(delta * x == M, (m - 1 < x) & (x < m + 1))
    p.prove("floor of the ratio", near, use=[("at most", {"x": x + 1}), ("above", {"y": x})])
    within = (M < delta * power(v)) & (delta * power(v) < 4 * M)
    p.prove("ratio", within, use=[("at most", {"x": (power(v) + 1) / 4}), ("above", {"y": power(v)})])
    p.prove("integers", implies(delta == 1, (m <= M) & (M < m + 1)))
    p.prove(
        "dyadic",
        implies(delta * power(b) == 1, M == power(e), m == power(b + e)),
        use=[("power of a sum", {"n": b, "k": e}), ("floor of the ratio", {"x": power(b) * power(e)})],
    )
    p.prove(
        "the claim",
        use=["ratio", "integers", "dyadic", *(("exact", {"k": bits}) for bits in (1, b, b + e + 1))],
        unfold=[power(1), power(b), power(b + e + 1)],
    )


@claim(
    "precision/bits-per-weight",
    title="a value takes about log2(M/delta) bits",
    source=f"{PAPER}, App. F",
    origin="reconstructed",
    hints=value_hints,
)
def bits_per_weight() -> Statement:
    """The value field takes more than log2(M/delta) bits and fewer than log2(M/delta) + 2. That is 1 bit for ternary
    weights, b for b-bit integers, and b + e + 1 for multiples of 2^-b up to 2^e."""
    v = value_bits(m)
    return holds(
        all_of(
            M < delta * power(v),
            delta * power(v) < 4 * M,
            implies(delta == 1, M == 1, v == 1),
            implies(delta == 1, M == power(b - 1), v == b),
            implies(delta == 1, M == power(b - 1) - 1, b >= 3, v == b),
            implies(delta * power(b) == 1, M == power(e), v == b + e + 1),
        ),
        where=[given((m * delta <= M) & (M < (m + 1) * delta))],  # m is the floor of M / delta
    )
