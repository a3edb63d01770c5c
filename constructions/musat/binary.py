"""App. D's closing remark: a net that prints pi(0), pi(1) and so on in binary, for N a power of two.

One linear readout from N one-hot rows to their bits does need (N/2) log2 N weights. Ours has one hidden layer: a unit
for each value of the high half of the bits, and of the low half, adds up the rows that have it, and each output bit
adds up such units. A half that is zero needs no unit.
"""

from collections.abc import Sequence
from typing import Any

from verify import (
    Block,
    Formula,
    Malformed,
    Matrix,
    Parameter,
    Size,
    Statement,
    Table,
    Term,
    Token,
    Value,
    all_of,
    block,
    blocks,
    claim,
    construction,
    eq,
    exists,
    given,
    holds,
    implies,
    recursive,
    when,
)
from verify.codes import power, recount
from verify.hints import Var
from verify.looped import (
    LoopedNet,
    concrete,
    count,
    fixed,
    invariant,
    loop,
    looped_net,
    misfits,
    nonzeros,
    prints,
    state,
)

from ..hinting import TALLY, Prover, at_least_zero, by_induction, example, fact
from . import PAPER
from .codes.logarithms import powers
from .permutation import Counter, counters, images_of, is_row

SOURCE = f"{PAPER}, App. D, closing remark"

# N is any power of two from 4, and pi_bit(i, 0) is the leading bit of pi(i). Any map will do, and so any permutation.
low_bits = Size("low_bits")
high_bits = Size("high_bits", min=low_bits, max=low_bits + 1)
width = high_bits + low_bits
N = power(width)
pi_bit = Table("pi_bit", (N, width), below=2)

value = recursive(
    "value",
    lambda value, n, i, end: when(n <= 0, 0, when(pi_bit(i, end - n) == 1, power(n - 1), 0) + value(n - 1, i, end)),
    domain=lambda n, i, end: all_of(i >= 0, i < N, n <= end, end <= width),
)  # of the n bits of pi(i) before the place `end`
digit = recursive(
    "digit",
    lambda digit, place, n, v: when(
        place <= 0, v >= power(n - 1), digit(place - 1, n - 1, when(v >= power(n - 1), v - power(n - 1), v))
    ),
)  # of v, written in n bits

CHANNELS = halt, emit, bit = blocks("halt emit bit")
started, ready, done, later = blocks("started ready done later")
gate, was_started, was_ready, was_done, was_later = blocks("gate was_started was_ready was_done was_later")
row, keep, advance = blocks("row keep advance", N)
phase, scan, digits, sent = blocks("phase scan digits sent", width)
HALVES = [  # each with its number of bits and its end; its unit v is for the value v + 1
    (block("high", power(high_bits) - 1), high_bits, high_bits),
    (block("low", power(low_bits) - 1), low_bits, width),
]


def gather(half: Block, bits: Term, end: Term) -> Matrix:
    return row.to(half, lambda i, v: v == value(bits, i, end) - 1)


def spread(half: Block, bits: Term, end: Term) -> Matrix:
    return half.to(digits, lambda v, k: all_of(k >= end - bits, k < end, digit(k - end + bits, bits, v + 1) == 1))


def following(k: Term) -> Term:
    return when(k == width - 1, 0, k + 1)


# The rows advance as in the one-hot net, once for each round of the phase. The digits are one iteration behind.
up = (
    (phase.to(scan, eq) + digits.to(sent, eq) + phase.to(sent, lambda i, k: i == following(k)) - sent.fill(1))
    + (row.to(keep, eq) - phase.to(keep, lambda k, _: k == width - 1))
    + (row.to(advance, eq) + phase.to(advance, lambda k, _: k == width - 1) - advance.fill(1))
    + (gate.fill(1) - started.to(gate, 1) + started.to(was_started, 1) + ready.to(was_ready, 1))
    + (done.to(was_done, 1) + later.to(was_later, 1))
    + (gather(*HALVES[0]) + gather(*HALVES[1]))
)
down = (
    (scan.to(phase, lambda k, j: j == following(k)) + gate.to(phase, lambda k: k == 0) + sent.to(bit, 1))
    + (keep.to(row, eq) + advance.to(row, lambda i, j: j == i + 1) + gate.to(row, lambda i: i == 0))
    + (started.fill(1) + was_started.to(ready, 1) + was_ready.to(emit, 1))
    + (advance.to(done, lambda i: i == N - 1) + was_done.to(later, 1) + was_later.to(halt, 1))
    + (spread(*HALVES[0]) + spread(*HALVES[1]))
)
net = looped_net([*CHANNELS, started, ready, done, later, phase, digits, row], up, down)


def settings(pi: Sequence[int]) -> dict[str, Any]:
    bits = len(pi).bit_length() - 1
    if len(pi) != 2**bits or bits < 2:
        raise Malformed(f"for binary output, pi must have 4, 8, 16 or another power of two values, not {len(pi)}")
    table = [[int(bit) for bit in f"{image:0{bits}b}"] for image in pi]
    return {"low_bits": bits // 2, "high_bits": bits - bits // 2, "pi_bit": table}


@construction("permutation-binary")
def permutation_binary(pi: Sequence[int] = (5, 2, 7, 0, 3, 6, 1, 4)) -> LoopedNet:
    """The variant of App. D's net that prints each value of the permutation in binary, with 9N + o(N) non-zeros."""
    return fixed(net, **settings(images_of(pi)))


def shuffled(N: int) -> list[int]:
    return [(5 * i + 3) % N for i in range(N)]


def halves(p: Prover) -> None:
    """The bounds on a half's value, and that `digit` reads its bits back."""
    n, i, end, place = map(Var, ("n", "i", "end", "place"))
    powers(p)
    half = value(n, i, end)
    bounds = (half >= 0) & (half < power(n))
    by_induction(p, "range of value", bounds, n, half, power(n), about=half)
    inner = [{"place": place - 1, "n": n - 1}]
    p.prove("digits of zero", digit(place, n, 0) == 0, unfold=[digit(place, n, 0)], measure=place, induct=inner)
    p.prove(
        "digits",
        implies(place >= 0, place < n, digit(place, n, half) == (pi_bit(i, end - n + place) == 1)),
        unfold=[digit(place, n, half), half],
        measure=place,
        induct=inner,
    )


def scanning(p: Prover) -> Counter:
    """The state at every time. Returns the counter of the rows."""
    t, j = Var("t"), Var("j")
    column, line = counters(p, width)
    p.file("ranges", line(t))

    def is_past_the_end(t: Term) -> Formula:
        return all_of(t >= 0, line(t) == N, column(t) == 0)

    def is_one(t: Term, place: Term) -> Formula:
        return all_of(t >= 0, line(t) < N, pi_bit(line(t), place) == 1)

    def vector(t: Term) -> Matrix:
        return (
            phase.fill(lambda k: (t >= 1) & (k == column(t - 1)))
            + row.fill(lambda i: (t >= 1) & (i == line(t - 1)))
            + (started.fill(t >= 1) + ready.fill(t >= 2) + emit.fill(t >= 3))
            + (done.fill(is_past_the_end(t - 1)) + later.fill(is_past_the_end(t - 2)))
            + halt.fill(is_past_the_end(t - 3))
            + (digits.fill(lambda k: is_one(t - 2, k)) + bit.fill(is_one(t - 3, column(t - 3))))
        )

    def hidden(t: Term) -> Matrix:
        def unit(half: Block, bits: Term, end: Term) -> Matrix:
            return half.fill(lambda v: all_of(t >= 1, line(t - 1) < N, v == value(bits, line(t - 1), end) - 1))

        return (
            scan.fill(lambda k: (t >= 1) & (k == column(t - 1)))
            + sent.fill(lambda k: (k == column(t - 2)) & is_one(t - 2, k))
            + (unit(*HALVES[0]) + unit(*HALVES[1]))
        )

    read_back = [
        fact(name, place=j - end + bits, n=bits, i=line(t - 1), end=end)
        for _, bits, end in HALVES
        for name in ("digits", "digits of zero")
    ]
    moves = [counter(t - back) for counter in (column, line) for back in (0, 1)]
    invariant(p, loop(net), vector, hidden=hidden, use=read_back, unfold=moves)
    p.prove("the end", is_past_the_end(N * width), use=[fact("order", i=0, k=N), *is_row(line, N * width, N)])
    p.prove("not before", implies(is_past_the_end(t), t == N * width), use=["clock"], unfold=[line(t)])
    return line


def printing(p: Prover) -> None:
    t, i = Var("t"), Var("i")
    halves(p)
    p.prove("well defined")
    line, emitted = scanning(p), p.function("net bits emitted")
    by_induction(p, "emitted", implies(t >= 0, emitted(t) == when(t >= 2, t - 2, 0)), t, emitted(t), about=emitted(t))
    positive = fact("order", i=0, k=N)
    p.prove("it halts on time", use=[positive, "the end", ("not before", {"t": t - 3})])
    p.prove("it emits enough bits", use=[positive])
    p.prove("each bit is right", use=is_row(line, t - 3, i))
    example(p, **settings([2, 0, 3, 1]))


@claim("permutation/binary-prints", title="the binary-output net prints the permutation", source=SOURCE, hints=printing)
def binary_prints() -> Statement:
    """Ours: for every power of two N from 4, the binary-output net prints pi(0) to pi(N - 1) in N log2 N bits, and
    halts at iteration N log2 N + 3. Here log2 N is high_bits + low_bits, and pi_bit(i, j) is bit j of pi(i)."""
    return prints(loop(net), N, width, lambda i, j: pi_bit(i, j) == 1, steps=N * width + 3)


most = 9 * N + high_bits * power(high_bits) + low_bits * power(low_bits) + 6 * width + 12
is_small = all_of(misfits(net) == 0, nonzeros(net) <= most, most <= 17 * N)


def readout(p: Prover) -> None:
    """The number of weights in the readout depends on pi, so its sums get bounds. `count` finds all the others."""
    i, n = Var("i"), Var("n")

    def bound(matrix: str, first_n: Term, each: Value) -> None:
        """Bounds on the weights from unit i to the first n units, and on all the weights from any one unit."""
        name = f"{TALLY} matrix {matrix}"
        one, many = p.function(f"{name} inner")(i, n), p.function(name)(n)
        by_induction(p, f"from one unit of {matrix}", one <= first_n, n, one, about=one)
        by_induction(p, f"from {matrix}", implies(n >= 0, many <= n * each), n, many, about=many)

    for half, bits, end in HALVES:
        bound(f"1 row {half.name}", when(n >= value(bits, i, end), 1, 0), 1)
        bound(f"2 {half.name} digits", when(n <= end - bits, 0, when(n <= end, n - end + bits, bits)), bits)
    count(p)
    sides = (high_bits, low_bits), (low_bits, high_bits)
    p.prove(
        "few",
        is_small,
        use=[
            fact("power of a sum", n=high_bits, k=low_bits),
            *(at_least_zero(p, power(a), power(b) - a) for a, b in sides),
        ],
        unfold=[N, power(width - 1)],
    )


def counting(p: Prover) -> None:
    halves(p)
    p.prove("well defined")
    readout(p)
    p.prove("the claim", use=["few"])
    example(p, **settings([2, 0, 3, 1]))


SIZES = {8: 102, 16: 181, 64: 633}  # the non-zeros of the net of any permutation, by N


def recounted() -> str | None:
    nets = {size: concrete(permutation_binary(shuffled(N))) for N, size in SIZES.items()}
    return next(filter(None, (recount(net, nonzeros=size) for size, net in nets.items())), None)


@claim(
    "permutation/binary-nonzeros",
    title="the binary-output net has 9N + o(N) non-zeros",
    source=SOURCE,
    hints=counting,
    opinions={"networkx": recounted},
)
def binary_nonzeros() -> Statement:
    """Ours: the binary-output net is ternary. It has at most 9N + O(sqrt(N) log N) non-zeros, and at most 17N."""
    return holds(is_small)


c = Parameter("c", above=0)
image, place = Token("image", below=N), Token("place", below=width)


def undercutting(p: Prover) -> None:
    halves(p)
    p.prove("well defined", use=[at_least_zero(p, x, width) for x in (image, N)])
    readout(p)
    line = scanning(p)
    now = width * image + place
    halting = [fact("the end"), *(fact("not before", t=t) for t in (-2, -1, now))]
    rows = [fact("order", i=-1, k=image), fact("order", i=image, k=N), *is_row(line, now, image)]
    p.prove("the claim", use=["few", fact("times positive", x=c * width - 17, y=N), *halting, *rows])
    example(p, **settings([2, 0, 3, 1]), c=9, image=2, place=1)


@claim(
    "permutation/binary-needs-n-log-n",
    title="one-hot to binary needs N log N weights",
    source=SOURCE,
    origin="reconstructed",
    expected="refuted",
    kind="finding",
    repaired_by=["permutation/binary-prints", "permutation/binary-nonzeros"],
    reuses=["permutation/binary-prints", "permutation/binary-nonzeros"],
    hints=undercutting,
    opinions={"networkx": lambda: recount(concrete(permutation_binary()), nonzeros=SIZES[8])},
)
def binary_needs() -> Statement:
    """As we reconstruct it, the remark says that any circuit from one-hot to binary, and so the binary-output net,
    needs on the order of N log N weights. That holds for one linear readout, but not for a readout with a hidden layer.
    For every c > 0 and every power of two N with log2 N = high_bits + low_bits > 17 / c, a ternary net with fewer than
    c N log2 N non-zeros in all prints the permutation in binary; pi_bit(i, j) is bit j of pi(i). At the identity its
    readout is a fixed circuit from one-hot to binary. The main theorem is unaffected."""
    halts, emits, bits = (state(loop(net), channel) for channel in CHANNELS)
    t = 3 + width * image + place
    silent = all_of(*(channel(early) <= 0 for channel in (halts, emits) for early in (1, 2)))
    shows = all_of(halts(t) <= 0, emits(t) > 0, eq(bits(t) > 0, pi_bit(image, place)))
    works = all_of(misfits(net) == 0, silent, shows, halts(N * width + 3) > 0)
    return exists(implies(works, nonzeros(net) >= c * N * width), where=[given(c * width > 17)])
