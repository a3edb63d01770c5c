"""The summarising manager with a budget of several tokens, as section 3.2 sketches it."""

from verify import (
    Length,
    Size,
    Statement,
    Table,
    Tokens,
    all_of,
    claim,
    holds,
    implies,
)
from verify.hints import Var
from verify.systems import AnyAnswers, summarising, watch

from ...hinting import Prover, by_induction, process
from .. import PAPER
from .automaton import K, halts, summary

n, t = Length("n", min=0), Length("t", min=0)
word = Tokens("word", n, below=K)


def makes_progress(prover: Prover) -> None:
    registers = process(prover, "system", "low high made moving")
    u, window, budget = Var("u"), prover.function("N")(), prover.function("budget")()
    low, high, made, moving = (register(u) for register in registers)
    begun = implies(made > 0, (moving == 0) & (high - low - made >= window - budget))
    invariant = implies(u >= 0, all_of(made >= 0, made <= budget - 2, moving >= 0, low <= high, begun))
    by_induction(prover, "invariant", invariant, u, low, high, made, moving)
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
