"""The summarising manager is a finite automaton: section 3.2 and Proposition 5.1.

The manager needs a window of N >= 3, and the printed proof omits the end-of-sequence test; the proposition stands.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from itertools import product
from typing import TYPE_CHECKING

from verify import (
    Cited,
    Formula,
    Length,
    Procedure,
    Size,
    Statement,
    Table,
    Term,
    Tested,
    Tokens,
    Value,
    all_of,
    claim,
    holds,
    implies,
    recursive,
    when,
)
from verify.systems import AnyAnswers, System, summarising, watch

from . import PAPER

if TYPE_CHECKING:
    from verify.hints import Prover

WIDEST = 8
K, N = Size("K"), Size("N", min=3, max=WIDEST)
summary, pad = (Size(name, min=0, max=K - 1) for name in ("summary", "pad"))
model, halting = Table("model", [K] * WIDEST, below=K), Table("halting", [K], below=2)
n, t, place = Length("n", min=0), Length("t", min=0), Length("place", min=0)
word, read = Tokens("word", n, below=K), Length("read", min=0, max=n)


def halts(token: Term) -> Formula:
    return halting(token) == 1


# The transducer. After p tokens it holds buffer(p, 0), ..., buffer(p, size(p) - 1), and has made calls(p) summaries.
size = recursive("size", lambda size, p: when(p <= 0, 0, when(size(p - 1) == N - 2, 1, size(p - 1) + 1)))
calls = recursive("calls", lambda calls, p: when(p <= 0, 0, calls(p - 1) + (size(p - 1) == N - 2)))


def buffered(buffer: Callable[..., Term], p: Term, i: Term) -> Term:
    def with_next(at: Value) -> Term:
        return when(size(p - 1) == at, word(p - 1), buffer(p - 1, at))

    summarised = when(i == 0, model(summary, *map(with_next, range(WIDEST - 1))), pad)
    return when(p <= 0, pad, when(size(p - 1) == N - 2, summarised, with_next(i)))


buffer = recursive("buffer", buffered, domain=lambda p, i: p <= n)


def follows_the_transducer(prover: Prover) -> None:
    from verify.hints import Var

    def functions(run: str) -> list[Callable[..., Term]]:
        return [prover.function(f"process {run} {name}") for name in ("low", "high", "cell", "answer", "running")]

    low, high, cell, answer, running = functions("system")
    p, i, u, x, reach = Var("p"), Var("i"), Var("u"), Var("x"), range(WIDEST)
    hidden = [*map(prover.function, ("process system answer", "process rest answer"))]
    prover.prove(
        "sizes",
        all_of(size(p) >= 0, size(p) <= N - 2, calls(p) >= 0),
        unfold=[size(p), calls(p)],
        measure=p,
        induct=[{"p": p - 1}],
        about=size(p),
    )
    prover.prove(
        "buffers",
        implies(p <= n, all_of(buffer(p, i) >= 0, buffer(p, i) < K, implies(i >= size(p), buffer(p, i) == pad))),
        unfold=[buffer(p, i), size(p)],
        measure=p,
        induct=[{"p": p - 1, "i": at} for at in (i, *reach[:-1])],
        about=buffer(p, i),
    )

    def holds_buffer(p: Term, x: Term) -> Formula:
        start = p - size(p)
        there = when(x < start, pad, when(x < p, buffer(p, x - start), when(x < n, word(x), pad)))
        return all_of(running(calls(p)) == 1, low(calls(p)) == start, high(calls(p)) == n, cell(calls(p), x) == there)

    prover.prove(
        "a summary",
        implies(
            p >= 0,
            p < n,
            size(p) == N - 2,
            *(holds_buffer(p, p - size(p) + at) for at in reach[:-1]),
            (answer(calls(p)) == buffer(p + 1, 0)),
        ),
        unfold=[buffer(p + 1, 0)],
    )
    prover.prove(
        "reading",
        implies(p >= 0, p <= n, holds_buffer(p, x)),
        use=[("a summary", {"p": p - 1})],
        unfold=[
            size(p),
            calls(p),
            buffer(p, x - p + size(p)),
            *(f(calls(p)) for f in (low, high, running)),
            cell(calls(p), x),
        ],
        measure=p,
        induct=[{"p": p - 1, "x": at} for at in (x, *(p - 1 - size(p - 1) + k for k in reach[:-1]))],
        hide=hidden,
    )

    # Once the input is used up, the run is that from the buffer alone, shifted.
    their_low, their_high, their_cell, their_answer, _ = functions("rest")
    shift, later = n - size(n), calls(n) + u

    def shifted(x: Term) -> Formula:
        ends = (low(later) == their_low(u) + shift) & (high(later) == their_high(u) + shift)
        return ends & (cell(later, x + shift) == their_cell(u, x))

    prover.prove(
        "the same answer", implies(*(shifted(their_low(u) + at) for at in reach), answer(later) == their_answer(u))
    )
    prover.prove(
        "finishing",
        implies(u >= 0, shifted(x) & (their_high(u) - their_low(u) < N)),
        use=[("reading", {"p": n, "x": x + shift}), ("the same answer", {"u": u - 1})],
        unfold=[low(later), high(later), cell(later, x + shift), their_low(u), their_high(u), their_cell(u, x)],
        measure=u,
        induct=[{"u": u - 1, "x": at} for at in (x, *(their_low(u - 1) + k for k in reach))],
        hide=hidden,
    )
    use = [("finishing", {"u": t, "x": their_low(t) + at}) for at in reach]
    use += [("the same answer", {"u": t}), ("reading", {"p": read, "x": read - size(read) + place})]
    prover.prove("the claim", use=use, hide=hidden)
    prover.prove("well defined")


@claim(
    "summarise/finite-state",
    title="a summarising system is a finite transducer",
    source=f"{PAPER}, section 5.1, Prop. 5.1",
    origin="printed",
    hints=follows_the_transducer,
)
def finite_state() -> Statement:
    """For N from 3 to 8, the one-way transducer whose state is a buffer of at most N - 2 tokens behaves as the manager
    does: the string is always its buffer and then the unread input, and how the run ends depends on the last buffer."""
    manager = summarising(N, summary, halts, pad=pad)
    system = watch(manager, model, n, word)
    rest = watch(manager, model, size(n), lambda i: buffer(n, i), name="rest")
    now, kept = calls(read), size(read)
    token = when(place < kept, buffer(read, place), word(read + place - kept))
    reading = all_of(kept <= N - 2, system.running(now) == 1, system.length(now) == kept + n - read)
    reading &= implies(place < kept + n - read, system.token(now, place) == token)
    later = calls(n) + t
    ending = all_of(
        system.stops(later) == rest.stops(t), system.result(later) == rest.result(t), system.length(later) < N
    )
    return holds(reading & ending)


def makes_progress(prover: Prover) -> None:
    from verify.hints import Var

    registers = [prover.function(f"process system {name}") for name in ("low", "high", "made", "moving")]
    u, window, budget = Var("u"), prover.function("N")(), prover.function("budget")()
    low, high, made, moving = (register(u) for register in registers)
    begun = implies(made > 0, (moving == 0) & (high - low - made >= window - budget))
    invariant = implies(u >= 0, all_of(made >= 0, made <= budget - 2, moving >= 0, low <= high, begun))
    prover.prove("invariant", invariant, unfold=[low, high, made, moving], measure=u, induct=[{"u": u - 1}])
    prover.prove("the claim", use=[("invariant", {"u": t})], unfold=[register(t + 1) for register in registers])


@claim(
    "summarise/progress",
    title="each summary ends, and leaves a shorter string",
    source=f"{PAPER}, section 3.2",
    origin="reconstructed",
    hints=makes_progress,
)
def progress() -> Statement:
    """The variant with a budget of several tokens, where the summary replaces the summarised prefix (the sketch leaves
    that implicit): whatever the model answers, the window fits, and each summary ends and leaves a shorter string."""
    window = Size("N", min=4)
    budget = Size("budget", min=2, max=window / 2)
    manager = summarising(window, summary, halts, budget=budget)
    system = watch(manager, AnyAnswers(Table("answers", [Size("T")], below=K)), n, word)
    made, full, closes = system.made, system.full(t) == 1, system.closes(t) == 1
    text, after = system.length(t) - made(t), system.length(t + 1) - made(t + 1)  # without a summary under way
    return holds(
        all_of(
            system.shown(t) <= window,
            implies(full, ~closes, all_of(after == text, made(t + 1) == made(t) + 1, made(t + 1) < budget - 1)),
            implies(full, closes, system.length(t + 1) < text),
            implies(system.moving(t) > 0, (after == text) & (system.moving(t + 1) < system.moving(t))),
        )
    )


@claim(
    "summarise/only-regular",
    title="no summarising system decides x#x, x#x^R or sums",
    source=f"{PAPER}, section 5.1, Prop. 5.1, its consequence",
    origin="printed",
    expected="cited",
    assumes=["summarise/finite-state"],
)
def only_regular() -> Procedure:
    """So a summarising system recognises a regular language, and none decides x#x, x#x^R or binary addition."""
    return Cited("a one-way machine with finitely many states recognises a regular language, and those three are not")


Window = tuple[int, ...]
ACCEPT, REJECT, SUMMARY, LETTERS = 0, 1, 2, (3, 4)


def reachable(start: Iterable[Window], successors: Callable[[Window], Iterable[Window]]) -> set[Window]:
    found = list(start)
    for string in found:
        found += [new for new in set(successors(string)) if new not in found]
    return set(found)


def choices_failure(window: int, seed: int) -> str | None:
    """The manager, tried on every choice, against an automaton over buffers that is written out here."""
    chance, tokens = random.Random(seed), (ACCEPT, REJECT, *LETTERS, 5, 6)
    shown = (w for length in range(window) for w in product(tokens, repeat=length))
    options = {w: chance.sample(tokens[1:] if sum(w) % 4 else tokens, 2) for w in shown}
    options |= {(SUMMARY, *w): chance.sample(tokens[2:], 2) for w in product(tokens, repeat=window - 1)}
    manager = summarising(window, SUMMARY, [ACCEPT, REJECT])
    systems = [System({w: pair[k] for w, pair in options.items()}, manager) for k in (0, 1)]

    def by_manager(string: Window) -> list[Window]:
        runs = [system.run(string, 1) for system in systems] if string[:1] != (-1,) else []
        return [tuple(run.string) if run.result is None else (-1, run.result) for run in runs]

    def reading(buffer: Window, token: int) -> list[Window]:
        longer = (*buffer, token)
        return [longer] if len(longer) < window - 1 else [(x,) for x in options[SUMMARY, *longer]]

    def decoding(buffer: Window) -> list[Window]:
        return [new for token in options[buffer] if token > REJECT for new in reading(buffer, token)]

    for letters in (w for length in range(5) for w in product(LETTERS, repeat=length)):
        buffers: set[Window] = {()}
        for letter in letters:
            buffers = {new for buffer in buffers for new in reading(buffer, letter)}
        accepted = any(ACCEPT in options[buffer] for buffer in reachable(buffers, decoding))
        if accepted != ((-1, ACCEPT) in reachable([letters], by_manager)):
            return f"at N = {window} and the seed {seed}, the two differ on {letters}"
    return None


@claim(
    "summarise/nondeterministic",
    title="with a set of next tokens it is still an automaton",
    source=f"{PAPER}, section 5.1, Prop. 5.1, with footnote 2",
    origin="printed",
    expected="tested",
)
def nondeterministic() -> Procedure:
    """With a set of next tokens, the language is that of a nondeterministic automaton whose states are the buffers."""
    failures = (choices_failure(window, seed) for window in (3, 4) for seed in range(4))
    scope = "8 seeded models with two choices on each window, N = 3 and 4, every word of up to 4 letters"
    return Tested(scope, lambda: next(filter(None, failures), None))
