"""App. D's closing remark: a net that prints pi(0), pi(1) and so on in binary, for N a power of two.

One linear readout from N one-hot rows to their bits does need (N/2) log2 N weights. Ours has one hidden layer: a unit
for each value of the high half of the bits, and of the low half, adds up the rows that have it, and each output bit
adds up such units. A half that is zero needs no unit.
"""

from collections.abc import Sequence
from typing import NamedTuple

from verify import (
    Formula,
    Malformed,
    Matrix,
    Statement,
    Term,
    Tested,
    all_of,
    block,
    blocks,
    claim,
    construction,
    eq,
    holds,
    implies,
    known,
    recursive,
    when,
)
from verify.codes import recount
from verify.looped import LoopedNet, concrete, loop, looped_net, misfits, nonzeros, run, state

from . import PAPER
from .permutation import images_of

CHANNELS = halt, emit, bit = blocks("halt emit bit")
started, ready, done, later = blocks("started ready done later")
gate, was_started, was_ready, was_done, was_later = blocks("gate was_started was_ready was_done was_later")
SIZES = {8: 102, 16: 181, 64: 633, 256: 2397, 1024: 9385}  # the non-zeros of the whole net, by N


class Binary(NamedTuple):
    net: LoopedNet
    readout: tuple[Matrix, Matrix]  # from the rows to the halves, and from those to the bits


def binary_net(pi: Sequence[int]) -> Binary:
    N, width = len(pi), len(pi).bit_length() - 1
    if N != 2**width or N < 4:
        raise Malformed(f"for binary output, pi must have 4, 8, 16 or another power of two values, not {N}")
    row, keep, advance = blocks("row keep advance", N)
    phase, scan, digits, sent = blocks("phase scan digits sent", width)

    gather = spread = Matrix()
    for name, start, size in (("high", 0, width - width // 2), ("low", width - width // 2, width // 2)):
        half = block(name, 2**size - 1)  # unit v is for the value v + 1
        values = known(f"{name}_half", [image >> (width - start - size) & (2**size - 1) for image in pi])
        ones = [[int(digit) for digit in f"{v:0{size}b}".rjust(start + size, "0")] for v in range(1, 2**size)]
        table = known(f"{name}_digits", [digits + [0] * (width - len(digits)) for digits in ones])
        gather += row.to(half, lambda i, v, values=values: v == values(i) - 1)
        spread += half.to(digits, table)

    def following(k: Term) -> Term:
        return when(k == width - 1, 0, k + 1)

    # The rows advance as in the one-hot net, once for each round of the phase. The digits are one iteration behind.
    up = (
        (phase.to(scan, eq) + digits.to(sent, eq) + phase.to(sent, lambda i, k: i == following(k)) - sent.fill(1))
        + (row.to(keep, eq) - phase.to(keep, lambda k, _: k == width - 1))
        + (row.to(advance, eq) + phase.to(advance, lambda k, _: k == width - 1) - advance.fill(1))
        + (gate.fill(1) - started.to(gate, 1) + started.to(was_started, 1) + ready.to(was_ready, 1))
        + (done.to(was_done, 1) + later.to(was_later, 1))
    )
    down = (
        (scan.to(phase, lambda k, j: j == following(k)) + gate.to(phase, lambda k: k == 0) + sent.to(bit, 1))
        + (keep.to(row, eq) + advance.to(row, lambda i, j: j == i + 1) + gate.to(row, lambda i: i == 0))
        + (started.fill(1) + was_started.to(ready, 1) + was_ready.to(emit, 1))
        + (advance.to(done, lambda i: i == N - 1) + was_done.to(later, 1) + was_later.to(halt, 1))
    )
    blocks_of_state = [*CHANNELS, started, ready, done, later, phase, digits, row]
    return Binary(looped_net(blocks_of_state, up + gather, down + spread), (gather, spread))


@construction("permutation-binary")
def permutation_binary(pi: Sequence[int] = (5, 2, 7, 0, 3, 6, 1, 4)) -> LoopedNet:
    """The variant of App. D's net that prints each value of the permutation in binary, with 9N + o(N) non-zeros."""
    return binary_net(images_of(pi)).net


def shuffled(N: int) -> list[int]:
    return [(5 * i + 3) % N for i in range(N)]


def printing_failure(N: int) -> str | None:
    width, net = N.bit_length() - 1, concrete(permutation_binary(shuffled(N)))
    trace = run(net, N * width + 3)
    if (trace.output, trace.steps) != ("".join(f"{image:0{width}b}" for image in shuffled(N)), N * width + 3):
        return f"at N = {N} the net gives {trace}"
    return None if net.nonzeros == SIZES[N] else f"at N = {N} the net has {net.nonzeros} non-zeros"


@claim(
    "permutation/binary-prints",
    title="the binary-output net prints the permutation",
    source=f"{PAPER}, App. D, closing remark",
    expected="tested",
)
def binary_prints() -> Tested:
    """Ours: the binary-output net prints the permutation in N log2 N bits, with 102, 181, 633, 2,397 and 9,385
    non-zeros at N = 8, 16, 64, 256 and 1,024."""
    return Tested(
        "pi(i) = 5i + 3 mod N at N = 8, 16, 64, 256 and 1,024; that the size is 9N + o(N) for all N is on paper",
        lambda: next(filter(None, map(printing_failure, SIZES)), None),
    )


@claim(
    "permutation/binary-needs-n-log-n",
    title="one-hot to binary needs N log N weights",
    source=f"{PAPER}, App. D, closing remark",
    origin="reconstructed",
    expected="refuted",
    kind="finding",
    repaired_by=["permutation/binary-prints"],
    opinions={"networkx": lambda: recount(concrete(permutation_binary(shuffled(64))), nonzeros=SIZES[64])},
)
def binary_needs() -> Statement:
    """The remark that a circuit from one-hot to binary needs on the order of N log N weights holds for one linear
    readout, which needs (N/2) log2 N. Read as being about any circuit, it fails: at N = 64 a ternary readout with one
    hidden layer has 136 weights against 192, and the net prints correctly with it. That it has 2N + o(N) for all N is
    on paper. The main theorem is unaffected."""
    N, width = 64, 6
    (net, readout), wanted = binary_net(shuffled(N)), [[int(d) for d in f"{image:06b}"] for image in shuffled(N)]
    halts, emits, bits = (state(loop(net), channel) for channel in CHANNELS)
    digit = known("digit", wanted)

    def is_right(i: Term, k: Term) -> Formula:
        t = 3 + width * i + k
        return all_of(halts(t) <= 0, emits(t) > 0, eq(bits(t) > 0, digit(i, k)))

    right = recursive(
        "right_digits",
        lambda self, k, i: when(k <= 0, 0, self(k - 1, i) + is_right(i, k - 1)),
        domain=lambda k, i: all_of(k <= width, i >= 0, i < N),
    )
    silent = all_of(*(channel(t) <= 0 for channel in (halts, emits) for t in (1, 2)))
    works = all_of(silent, *(right(width, i) == width for i in range(N)), halts(N * width + 3) > 0, misfits(net) == 0)
    return holds(implies(works, nonzeros(readout, name="readout") >= N * width // 2))
