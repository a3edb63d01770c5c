"""The second half of the simulation theorem's proof: what the manager's string is at each call of each pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..kernel.language.terms import ZERO, Var, all_of, implies, when, within
from ..kernel.machines.processes import function_of
from . import passes
from .passes import LIVE, Passes, begin, clock, d, fresh, halts, j, last, left, lemma, phase, row, s, way, width, x
from .stating import States
from .theorem import EMPTY

if TYPE_CHECKING:
    from ..search.lemmas.basic import Instance

t, p, a, b = map(Var, "tpab")
low, high, cell, running, stops, result = (
    function_of("system", name) for name in ("low", "high", "cell", "running", "stops", "result")
)
(good,) = passes.auxiliary("good", 4)
NOW, SEAM, WHOLE = begin(s, d) + j, begin(s, d) + width(s) + 2, width(s) + 2 - d
WINDOW = left(s) + j - 1, left(s) + j
VALID = (d == phase(s)) | (passes.next_state(s) != 0) & (d == way(s))  # the pass takes place


def prove_a_call(proof: Passes) -> None:
    """Expects the fact "the model": on a and b, the manager's model gives the tables' values."""
    prover, outputs = proof.prover, [table(a, b) for table in proof.tables]
    first, *second = outputs
    shown = all_of(t >= 0, low(t) == t, high(t) >= t + 2, cell(t, t) == a, cell(t, t + 1) == b)
    shown &= within([a, b], [proof.K, proof.K])
    values = [function_of("system", name) for name in ("token0", "token1", "answer", "answer2")[: 2 + len(outputs)]]
    answers = all_of(*(answer(t) == output for answer, output in zip(values[2:], outputs, strict=True)))
    lemma(prover, "the answers", implies(shown, answers), values, use=["the model"])
    use = ["the answers", *((f"domain of {table.symbol}", {"i": a, "i2": b}) for table in proof.tables)]
    ending = (result(t) == first) & (stops(t) == (first < States))
    lemma(prover, "the result", implies(shown, ending), [stops, result], use=use)
    added = when(p == high(t), first, second[0]) if second else first
    after = all_of(
        running(t + 1) == 1,
        low(t + 1) == t + 1,
        high(t + 1) == high(t) + 1 + sum(output != EMPTY for output in second),
        implies(t < p, p < high(t + 1), cell(t + 1, p) == when(p < high(t), cell(t, p), added)),
    )
    lemma(
        prover,
        "a call",
        implies(shown, running(t) == 1, first >= States, first != EMPTY, after),
        use=["the answers", "the result"],
        unfold=[running(t + 1), low(t + 1), high(t + 1), cell(t + 1, p)],
    )


def prove_clock(proof: Passes) -> None:
    prover, next_state = proof.prover, passes.next_state
    lemma(
        prover,
        "the clock",
        implies(LIVE, (clock(s) >= 0) & within([phase(s)], [2])),
        [way],
        use=[("the head", {"s": s - 1})],
        unfold=[clock(s), phase(s), passes.alive(s)],
        measure=s,
        induct=[{"s": s - 1}],
    )
    lemma(prover, "passes begin", implies(LIVE, d >= 0, begin(s, d) >= clock(s)), [begin], use=["the head"])
    finishes = (next_state(s) != 0) & ((d != way(s)) | (halts(s) == 0))
    lemma(prover, "whole passes", implies(finishes, last(s, d) == WHOLE), [last, passes.moves])
    lemma(prover, "halting", implies(halts(s) == 0, next_state(s) != 0) & within([way(s)], [2]), [halts, way])


def prove_turns(proof: Passes) -> None:
    """`good` says that at the j-th call the string is the rest of the old row and then fresh tokens, as seen at p."""
    prover, (at_left, at_right), moves = proof.prover, proof.adds(d), passes.moves
    old, new = p - begin(s, d) + left(s) - 1, p - SEAM + d + left(s) - at_left - 1
    extra = when(j > 0, at_left, 0) + when(j > width(s), at_right, 0) if proof.grows else 0
    holds = implies(NOW <= p, p < high(NOW), cell(NOW, p) == when(p < SEAM, row(s, d, old), fresh(s, d, new)))
    ends = (low(NOW) == NOW) & (high(NOW) == NOW + width(s) + 2 + extra)
    prover.define("good", [s, d, j, p], all_of(running(NOW) == 1, ends, holds))

    basics = ["the head", "the length of a pass", "the clock"]
    marks = [("old ends", {"x": passes.right(s)}), ("fresh ends", {"x": left(s) - at_left - 1})]
    ready = all_of(LIVE, within([d, j], [2, WHOLE]), good(s, d, j, NOW) == 1, good(s, d, j, NOW + 1) == 1)
    window = all_of(*(cell(NOW, NOW + k) == row(s, d, at) for k, at in enumerate(WINDOW)))
    lemma(
        prover,
        "the window",
        implies(ready, all_of(NOW >= 0, running(NOW) == 1, low(NOW) == NOW, high(NOW) >= NOW + 2, window)),
        [good],
        use=[*basics, "passes begin", ("old ends", {"x": WINDOW[1]}), marks[1]],
    )
    use: list[Instance] = [*basics, "the window", "outputs", "assumption 7", "domain of States"]
    use += [("a call", {"t": NOW, "a": row(s, d, WINDOW[0]), "b": row(s, d, WINDOW[1])})]
    use += [*(("old tokens", {"x": at}) for at in WINDOW), ("fresh tokens", {"x": WINDOW[0] + d})]
    lemma(
        prover,
        "within a pass",
        implies(ready, j < last(s, d), good(s, d, j, p) == 1, good(s, d, j + 1, p) == 1),
        use=[*use, ("fresh ends", {"x": new})],
        unfold=[good(s, d, j, p), good(s, d, j + 1, p)],
    )
    finished, show = LIVE & (good(s, d, WHOLE, p) == 1), [good, begin, moves, *proof.adding]
    lemma(
        prover,
        "to the second pass",
        implies(finished, d == phase(s), d != way(s), good(s, 1 - d, 0, p) == 1),
        show,
        use=["the head", "the clock", ("an idle pass", {"x": new}), *marks],
    )
    lemma(
        prover,
        "to the next step",
        implies(finished, halts(s) == 0, d == way(s), good(s + 1, 1 - d, 0, p) == 1),
        [*show, way, halts],
        use=["the head", "a step", "the clock", *marks],
        unfold=[fresh(s, d, new), *(f(s + 1) for f in (clock, phase, left, passes.right))],
    )
    starts = clock, phase, left, passes.right, passes.head, passes.state, low, high, running
    lemma(
        prover,
        "the first pass",
        good(0, 0, 0, p) == 1,
        [good, begin, row, passes.held, prover.function("opening")],
        use=["domain of start"],
        unfold=[*(f(ZERO) for f in starts), cell(0, p), passes.tape(0, p - 1)],
    )


def prove_every_call(proof: Passes) -> None:
    other, before = {"d": 1 - d}, {"s": s - 1, "d": 1 - d}
    use: list[Instance] = ["the first pass", "the length of a pass", ("within a pass", {"j": j - 1})]
    use += [("to the second pass", other), ("whole passes", other), ("to the next step", before)]
    use += [("whole passes", before), *((f, at) for f in ("halting", "the clock", "the head") for at in ({}, before))]
    lemma(
        proof.prover,
        "every call",
        implies(LIVE, VALID, j >= 0, j <= last(s, d), good(s, d, j, p) == 1),
        [begin],
        use=use,
        unfold=[passes.alive(s), phase(s), clock(s)],
        measure=2 * NOW + (j == 0),  # a pass begins at the very step at which the one before it ends
        induct=[
            *({"j": j - 1, "p": at} for at in (p, NOW - 1, NOW)),
            {**other, "j": width(s) + 1 + d},
            {**before, "j": width(s - 1) + 1 + d},
        ],
    )


def prove_goals(proof: Passes) -> None:
    prover, final, end = proof.prover, passes.final(s), passes.end(s)
    first, parts = {"d": phase(s), "j": ZERO}, (phase(s), passes.tape(s, x), passes.held(s, x))
    use: list[Instance] = [("every call", {**first, "p": clock(s) + 1 + x - left(s)}), ("the length of a pass", first)]
    use += [("domain of cell", dict(zip(("i", "i2", "i3"), parts, strict=True))), "the clock", "the head", "ranges"]
    use += [("assumption 6", dict(zip("daq", parts, strict=True)))]
    lemma(prover, "it shows each configuration", show=[good, begin, row, passes.held, *proof.adding], use=use)
    lemma(prover, "it keeps pace", show=[way], use=["the head"], unfold=[clock(ZERO), clock(s + 1)])

    in_time = all_of(end == NOW, end >= clock(s), end <= clock(s) + 2 * width(s) + 3)
    stopping = all_of(within([d, j], [2, WHOLE]), VALID, passes.verdict(s) < States, in_time)
    lemma(
        prover,
        "the last call",
        implies(LIVE, halts(s) == 1, d == final, j == last(s, d), stopping),
        [passes.final, passes.end, last, begin, halts, passes.moves, way, passes.verdict],
        use=["the head", "the clock", "a step"],
    )
    here = {"d": final, "j": last(s, final)}
    window = [left(s) + last(s, final) - 1, left(s) + last(s, final)]
    use = [*((fact, here) for fact in ("the last call", "the window", "outputs")), "domain of States"]
    use += [("the result", {"t": end, "a": row(s, final, window[0]), "b": row(s, final, window[1])})]
    use += [("every call", {**here, "p": end + k}) for k in (0, 1)]
    use += [("old tokens", {"d": final, "x": at}) for at in window]
    lemma(prover, "it ends as the machine does", use=use)
