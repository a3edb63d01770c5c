"""The permutation net of App. D, which prints the N x N matrix of a permutation with 13N + 9 non-zeros.

A column scanner goes round once for each row, and N match units compare it with the current row's column. The paper
counts rows and columns from 1, and we count from 0. The start pulse and the halt delay are ours: App. D omits both.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from verify import (
    Malformed,
    Matrix,
    Size,
    Statement,
    Table,
    Term,
    Value,
    all_of,
    blocks,
    claim,
    construction,
    eq,
    holds,
    implies,
    when,
)
from verify.codes import LehmerCode, PrefixCode, recount
from verify.figures import Figure, Plot
from verify.hints import Var
from verify.looped import LoopedNet, concrete, count, fixed, invariant, loop, looped_net, misfits, nonzeros, prints

from ..hinting import Prover, by_induction
from . import PAPER

Count = TypeVar("Count", int, Term)
Counter: TypeAlias = Callable[[Value], Term]
T = TypeVar("T", LoopedNet, Statement)

N = Size("N", min=1)
pi = Table("pi", (N,), below=N)  # any map, and so any permutation

# The state is h, e, b, s, d, r_1..r_N, c_1..c_N, and the hidden layer C, K, A, m, G, D.
halt, emit, bit, started, done, pulse, delay = blocks("halt emit bit started done pulse delay")
row, column, scan, keep, advance, match = blocks("row column scan keep advance match", N)


def last(i: Term, *_: Term) -> Value:
    return i == N - 1


def permutation_net(start_pulse: bool = True, halt_delay: bool = True) -> LoopedNet:
    up = (
        column.to(scan, eq)
        + (row.to(keep, eq) - column.to(keep, last))
        + (row.to(advance, eq) + column.to(advance, last) - advance.fill(1))
        + (row.to(match, eq) + column.to(match, lambda j, i: j == pi(i)) - match.fill(1))
    )
    down = (
        (scan.to(column, lambda i, j: j == i + 1) + scan.to(column, lambda i, j: (i == N - 1) & (j == 0)))
        + (keep.to(row, eq) + advance.to(row, lambda i, j: j == i + 1))
        + advance.to(done if halt_delay else halt, last)
        + (emit.fill(1) + match.to(bit, 1))
    )
    if start_pulse:  # the state starts at zero, so something must put both scanners at their first place
        up += pulse.fill(1) - started.to(pulse, 1)
        down += started.fill(1) - pulse.to(emit, 1)
        down += pulse.to(column, lambda j: j == 0) + pulse.to(row, lambda j: j == 0)
    if halt_delay:  # halting comes before emitting, so the halt must wait for the last bit
        up += done.to(delay, 1)
        down += delay.to(halt, 1)
    return looped_net([halt, emit, bit, *[started] * start_pulse, *[done] * halt_delay, row, column], up, down)


def size(N: Count) -> Count:
    """The number of non-zeros."""
    return 13 * N + 9


def images_of(pi: Sequence[int]) -> list[int]:
    images = list(pi) if isinstance(pi, Sequence) else [pi]
    if sorted(images) != list(range(len(images))):
        raise Malformed(f"pi must list each of the numbers from 0 to {len(images) - 1} once, as in 2,0,1")
    return images


def at_permutation(value: T, pi: Sequence[int] | None) -> T:
    return value if pi is None else fixed(value, N=len(images := images_of(pi)), pi=images)


@construction("permutation")
def permutation(pi: Sequence[int] | None = None) -> LoopedNet:
    """App. D's looped net, with a start pulse and a halt delay. `pi` lists the permutation's values, as 2,0,1."""
    return at_permutation(permutation_net(), pi)


def prints_matrix(net: LoopedNet, steps: Term) -> Statement:
    return prints(loop(net), N, N, lambda i, j: j == pi(i), steps=steps)


def counters(p: Prover, period: Term) -> tuple[Counter, Counter]:
    """Two counters follow the scanners: after t moves they are at column `across(t)` and row `down(t)`."""
    t, i, k = Var("t"), Var("i"), Var("k")
    across, down = p.symbol("across", t), p.symbol("down", t)
    p.define("across", [t], when(t <= 0, 0, when(across(t - 1) == period - 1, 0, across(t - 1) + 1)))
    p.define("down", [t], when(t <= 0, 0, down(t - 1) + (across(t - 1) == period - 1)))
    ranges = all_of(across(t) >= 0, across(t) < period, down(t) >= 0)
    by_induction(p, "ranges", ranges, t, across(t), down(t), about=across(t))
    by_induction(p, "clock", implies(t >= 0, t == down(t) * period + across(t)), t, across(t), down(t))
    p.prove("order", implies(i < k, i * period + period <= k * period))
    return across, down


def is_row(down: Counter, t: Term, row: Term) -> list[tuple[str, dict[str, Value]]]:
    """The facts about `counters` that tell whether the scanners are in this row after t moves."""
    return [("clock", {"t": t}), ("order", {"i": down(t), "k": row}), ("order", {"i": row, "k": down(t)})]


def scanning(p: Prover) -> None:
    t, i, (across, down) = Var("t"), Var("i"), counters(p, N)

    def is_past_the_end(t: Term) -> Value:
        return (down(t) == N) & (across(t) == 0)

    def state(t: Term) -> Matrix:
        return (
            column.fill(lambda j: (t >= 1) & (j == across(t - 1)))
            + row.fill(lambda j: (t >= 1) & (j == down(t - 1)))
            + (started.fill(t >= 1) + emit.fill(t >= 2))
            + (done.fill(is_past_the_end(t - 1)) + halt.fill(is_past_the_end(t - 2)))
            + bit.fill(all_of(t >= 2, down(t - 2) < N, pi(down(t - 2)) == across(t - 2)))
        )

    def matches(t: Term) -> Matrix:
        return match.fill(lambda j: all_of(t >= 1, j == down(t - 1), pi(j) == across(t - 1)))

    moves = [counter(t - back) for counter in (across, down) for back in (0, 1)]
    invariant(p, loop(permutation_net()), state, hidden=matches, unfold=moves)
    emitted = p.function("net bits emitted")
    total = implies(t >= 0, emitted(t) == when(t >= 1, t - 1, 0))
    by_induction(p, "emitted", total, t, emitted(t), about=emitted(t))
    p.prove("well defined")
    square: tuple[str, dict[str, Value]] = ("order", {"i": 0, "k": N})
    p.prove("it halts on time", use=[square, ("clock", {"t": t - 2}), *is_row(down, N * N, N)], unfold=[down(t - 2)])
    p.prove("it emits enough bits", use=[square])
    p.prove("each bit is right", use=is_row(down, t - 2, i))


@claim(
    "permutation/prints",
    title="the net prints the permutation matrix, and halts",
    source=f"{PAPER}, section 4.2 and App. D",
    origin="reconstructed",
    hints=scanning,
)
def prints_the_matrix(pi: Sequence[int] | None = None) -> Statement:
    """With a start pulse and a halt delay, the net prints the N^2 bits of the permutation matrix, row by row, and halts
    at iteration N^2 + 2."""
    return at_permutation(prints_matrix(permutation_net(), N * N + 2), pi)


def recounted() -> str | None:
    nets = {n: concrete(permutation([(3 * i + 1) % n for i in range(n)])) for n in (1, 2, 5, 16)}
    return next(filter(None, (recount(net, nonzeros=size(n)) for n, net in nets.items())), None)


def wiring() -> Figure:
    """The parameter graph of the net for the permutation 2, 0, 1."""
    return concrete(permutation([2, 0, 1]))


def against_code_length() -> Figure:
    """The permutation nets for N = 2 to 64: their non-zeros grow as N, and the bits that describe them as N log N."""
    nets = {n: concrete(permutation([*range(1, n), 0])) for n in (2, 4, 8, 16, 24, 32, 48, 64)}
    lines = {
        "the net's prefix code": [(net.nonzeros, len(PrefixCode().encode(net))) for net in nets.values()],
        "the permutation's Lehmer code": [(net.nonzeros, LehmerCode(n).width) for n, net in nets.items()],
    }
    return Plot("non-zeros", "bits", lines)


@claim(
    "permutation/nonzeros",
    title="the net is ternary, with 13N + 9 non-zeros",
    source=f"{PAPER}, App. D",
    origin="reconstructed",
    hints=count,
    opinions={"networkx": recounted},
    figures=[wiring, against_code_length],
)
def counts(pi: Sequence[int] | None = None) -> Statement:
    """The net is ternary and has 13N + 9 non-zeros, of which the permutation places N. This confirms App. D's
    Theta(N)."""
    net = permutation_net()
    placed = Matrix(tuple(part for part in net.layers[0].parts if (part.source, part.target) == (column, match)))
    total = all_of(nonzeros(net) == size(N), nonzeros([placed], name="column_to_match") == N, misfits(net) == 0)
    return at_permutation(holds(total), pi)


@claim(
    "permutation/no-start-pulse",
    title="the net prints the matrix with no start pulse",
    source=f"{PAPER}, App. D",
    origin="reconstructed",
    expected="refuted",
    kind="reading",
    repaired_by=["permutation/prints"],
)
def no_start_pulse(pi: Sequence[int] | None = None) -> Statement:
    """App. D omits a start pulse. Read without one, its scanners stay at zero, so the net never starts: it emits only
    zeros and does not halt. With the pulse, permutation/prints holds and App. D's Theta(N) is confirmed."""
    return at_permutation(prints_matrix(permutation_net(start_pulse=False), N * N + 2), pi)


@claim(
    "permutation/no-halt-delay",
    title="the net prints the matrix with no halt delay",
    source=f"{PAPER}, App. D",
    origin="reconstructed",
    expected="refuted",
    kind="reading",
    repaired_by=["permutation/prints"],
)
def no_halt_delay(pi: Sequence[int] | None = None) -> Statement:
    """App. D omits a halt delay. Read without one, the halt fires as the row scanner wraps, at iteration N^2 + 1, and
    the last bit is dropped. With the delay, permutation/prints holds and App. D's Theta(N) is confirmed.
    This rests on details that our copy of the paper may have lost with its formulas.
    """
    return at_permutation(prints_matrix(permutation_net(halt_delay=False), N * N + 1), pi)
