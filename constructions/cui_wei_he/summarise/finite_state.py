"""Proposition 5.1: a summarising system does as the finite automaton of `automaton` says.

The manager needs a window of N >= 3, and the printed proof omits the end-of-sequence test; the proposition stands.
"""

from collections.abc import Sequence
from typing import Any

from verify import Formula, Length, Statement, Tokens, Value, all_of, claim, holds, implies, when
from verify.hints import Var

from ...hinting import Prover, at_least_zero, by_induction, process
from .. import PAPER
from .automaton import STATES, K, N, Run, decoding, goes_on, longer, model, move, power, strings_shorter_than, summary

n, t = Length("n", min=0), Length("t", min=0)
word = Tokens("word", n, below=K)
CAVEAT = "summaries of one token; the statement spells out the window shown, which a test ties to the running manager"


def induction(on: Var, *hide: Any) -> dict[str, Any]:
    return {"measure": on, "induct": [{on: on - 1}], "hide": hide}


def prove_the_automaton(prover: Prover) -> None:
    """Strings of one length have consecutive numbers, and the states are finitely many."""
    fewer, (a, b, i, j) = strings_shorter_than, map(Var, "abij")
    token = (a >= 0) & (a < K)
    prover.prove("tokens", (model(b) >= 0) & (model(b) < K), unfold=[model(b)], about=model(b))
    by_induction(prover, "more strings", (fewer(i) >= 0) & (fewer(i) <= fewer(i + 1)), i, fewer(i), fewer(i + 1))
    use: list[Any] = [("more strings", {"i": j - 1})]
    prover.prove(
        "ever more", implies(i <= j, fewer(i) <= fewer(j)), use=use, measure=j - i, induct=[{j: j - 1}], hide=[fewer]
    )
    bounds: dict[str, Value] = {"i": 2, "j": N - 1}
    prover.prove("three or more", STATES > K, use=[("ever more", bounds)])
    prover.prove(
        "one more token",
        implies(
            i >= 0,
            token,
            fewer(i) <= b,
            b < fewer(i + 1),
            (fewer(i + 1) <= longer(b, a)) & (longer(b, a) < fewer(i + 2)),
        ),
        unfold=[fewer(i + 1), fewer(i + 2)],
    )
    prover.prove("states", implies(b >= 0, token, (move(b, a) >= 0) & (move(b, a) < STATES)), use=["three or more"])


def prove_the_run(prover: Prover, run: Run) -> str:
    """Proves that the run is as the automaton says, and gives the name of that lemma, whose step is t.

    A cell's address is its place in the stream of letters and decoded tokens, and the first cell stands for all before.
    """
    t, i, p, n, last = Var("t"), Var("i"), Var("p"), run.n, run.state(run.n)
    low, high, cell, answer, running, full = process(prover, run.name, "low high cell answer running full")
    fewer, length = strings_shorter_than, high(t) - low(t)

    def lemma(name: str, claim: Formula, use: Sequence[Any] = (), **hints: Any) -> str:
        prover.prove(f"{run.name}: {name}", claim, use=use, **hints)
        return f"{run.name}: {name}"

    at = prover.define(f"{run.name} at", [p], when(p <= n, run.state(p), decoding(last, p - n)))
    stream = prover.define(f"{run.name} stream", [p], when(p < n, run.letter(p), model(at(p))))
    front = prover.symbol(f"{run.name} front", t, i)
    prover.define(f"{run.name} front", [t, i], when(i <= 0, 0, longer(front(t, i - 1), cell(t, low(t) + i - 1))))

    fed = all_of(at(p + 1) == move(at(p), stream(p)), stream(p) >= 0, stream(p) < K)
    unfold = [run.state(p + 1), decoding(last, p + 1 - n), decoding(last, p - n)]
    feeding = lemma("feeding", implies(p >= 0, fed), unfold=unfold, hide=[move])
    ranges = lemma(
        "states",
        implies(p >= 0, (at(p) >= 0) & (at(p) < STATES)),
        ((feeding, {"p": p - 1}), ("states", {"b": at(p - 1), "a": stream(p - 1)}), ("three or more", {})),
        unfold=[at(0), run.state(0)],
        measure=p,
        induct=[{p: p - 1}],
        hide=[move, at, stream],
    )
    by_i = induction(i, full)
    plain = implies(full(t) != 1, run.window(t, i) == front(t, i))
    asking = implies(i >= 0, full(t) == 1, run.window(t, i + 1) == (summary + 1) * power(i) + front(t, i))
    short = lemma("short windows", plain, unfold=[run.window(t, i), front(t, i)], **by_i)
    long = lemma("full windows", asking, unfold=[run.window(t, i + 1), run.window(t, 0), power(i), front(t, i)], **by_i)

    ends = all_of(low(t) >= 0, high(t) >= n, (length > 0) | (low(t) == 0) & (high(t) == 0), t <= low(t) + high(t) - n)
    first = implies(length > 0, all_of(cell(t, low(t)) + 1 == at(low(t) + 1), at(low(t) + 1) >= 1, at(low(t) + 1) <= K))
    rest = implies(i > 0, i < length, cell(t, low(t) + i) == stream(low(t) + i))
    string = prover.define(f"{run.name} string", [t, i], all_of(ends, first, rest, goes_on(last, high(t) - n) == 1))
    buffered = all_of(front(t, i) == at(low(t) + i), fewer(i) <= front(t, i), front(t, i) < fewer(i + 1))
    good = prover.define(
        f"{run.name} good", [t, i], (string(t, i) == 1) & implies(i >= 1, i <= N - 2, i <= length, buffered)
    )
    closed = [at, stream, move]

    def next_token(i: Value) -> tuple[tuple[str, dict[str, Value]], ...]:
        token = {"i": i, "b": front(t, i), "a": stream(low(t) + i)}
        return (feeding, {"p": low(t) + i}), ("one more token", token)

    buffers = lemma(
        "buffers",
        implies(string(t, i) == 1, (i <= 1) | (i > N - 2) | (good(t, i - 1) == 1), good(t, i) == 1),
        (*next_token(i - 1), ("ever more", {"i": i + 1, "j": N - 1})),
        unfold=[
            front(t, i),
            front(t, 0),
            fewer(2),
            fewer(1),
            fewer(0),
            move(at(low(t) + i - 1), stream(low(t) + i - 1)),
        ],
        hide=[*closed, front],
    )
    known = all_of(t >= 0, run.by_model(t + 1) == 1, good(t, N - 2) == 1, good(t, length) == 1)
    wanted = when(length >= N - 1, at(low(t) + N - 1) - 1, model(at(high(t))))
    answers = lemma(
        "answers",
        implies(known, all_of(answer(t) == wanted, answer(t) >= 0, answer(t) < K, run.by_model(t) == 1)),
        (*next_token(N - 2), (long, {"i": N - 1}), (short, {"i": length})),
        unfold=[
            run.by_model(t + 1),
            front(t, N - 1),
            front(t, 0),
            move(at(low(t) + N - 2), stream(low(t) + N - 2)),
            at(0),
            run.state(0),
        ],
        hide=[*closed, front, answer],
    )
    before = i + low(t + 1) - low(t)
    step = lemma(
        "a step",
        implies(known, running(t + 1) == 1, string(t, before) == 1, (string(t + 1, i) == 1) & (running(t) == 1)),
        ((answers, {}), (feeding, {"p": 0}), ("three or more", {})),
        unfold=[
            *(f(t + 1) for f in (low, high, running)),
            *(cell(t + 1, low(t + 1) + k) for k in (0, i)),
            *(f(high(t)) for f in (at, stream)),
            *(goes_on(last, high(t) + 1 - n), decoding(last, 0), at(0), run.state(0), move(at(0), stream(0))),
        ],
        hide=[*closed, front, answer, fewer],
    )
    start = lemma(
        "the start",
        string(0, i) == 1,
        ((feeding, {"p": 0}), ("three or more", {})),
        unfold=[at(0), run.state(0), move(at(0), stream(0))],
        hide=[at, move, fewer],
    )
    earlier = [{t: t - 1, i: k} for k in (N - 2, high(t - 1) - low(t - 1), i + low(t) - low(t - 1))]
    always = lemma(
        "every step",
        implies(t >= 0, running(t) == 1, run.by_model(t) == 1, good(t, i) == 1),
        (
            (start, {}),
            (buffers, {}),
            (step, {"t": t - 1}),
            at_least_zero(prover, t - 1, N),
            ("domain of N", {}),
        ),
        unfold=[running(t), run.by_model(t), good(t - 1, i + low(t) - low(t - 1))],
        measure=t * N + when((i >= 1) & (i <= N - 2), i, 0),
        induct=[{i: i - 1}, *earlier],
        hide=prover.theory.functions,
    )
    return lemma(
        "as the automaton",
        implies(t >= 0, run.reaches(t), run.as_the_automaton(t)),
        ((always, {"i": N - 2}), (always, {"i": length}), (answers, {}), (ranges, {"p": n})),
        unfold=[run.by_model(t + 1), at(high(t)), at(n), decoding(last, 0)],
        hide=[*closed, front, answer, fewer],
    )


def follows_the_automaton(prover: Prover) -> None:
    prove_the_automaton(prover)
    use: list[Any] = [(prove_the_run(prover, Run("system", n, word)), {"t": t}), "domain of t"]
    prover.prove("the claim", use=use, hide=prover.theory.functions)
    prover.prove("well defined")


@claim(
    "summarise/finite-state",
    title="a summarising system is a finite automaton",
    source=f"{PAPER}, section 5.1, Prop. 5.1",
    origin="printed",
    hints=follows_the_automaton,
    caveat=CAVEAT,
)
def finite_state() -> Statement:
    """For every window of N >= 3 tokens and every model, an automaton whose state is a buffer of at most N - 2 tokens
    reads the word once, and its last state decides whether the manager stops, and with what. Strings are numbered: the
    empty one is 0, and b followed by the token a is K b + a + 1. The model is any table over those numbers. The manager
    is run on any list of answers, and system_by_model(t) says that the first t were the model's. The automaton's step
    is `move`, and its state after p letters is system_state(p)."""
    run = Run("system", n, word)
    return holds(implies(run.reaches(t), run.as_the_automaton(t)))
