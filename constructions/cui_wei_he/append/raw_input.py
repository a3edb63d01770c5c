"""Proposition 5.4 as printed, from the raw word, for a machine that keeps to the word's own cells."""

from dataclasses import replace
from typing import Any

from verify import Statement, Term, all_of, claim, holds, implies, when
from verify.systems import Machine, Rule, appending, decoded, watch

from ...hinting import Prover, example
from .. import PAPER
from ..lookup import lookup
from .raw_proof import prove_raw_input
from .raw_rules import ANY, PAD, cell, compiled, halting, m, marked, n, place, rules, step, time_of, word

RUNS_RIGHT = Machine("go", "_", {("go", "_"): Rule("_", 1, "go")})


def first_tape(p: Term) -> Term:
    return when(n == 0, 0, marked(word(p), p == 0, p == n - 1))


def hints(prover: Prover) -> None:
    prove_raw_input(prover)
    example(prover, **compiled(RUNS_RIGHT, lambda letter, first, last: letter), n=2, word=[0, 0], step=1, place=0)


@claim(
    "append/raw-input",
    title="appending can simulate from the raw word",
    source=f"{PAPER}, section 5.1, Prop. 5.4",
    origin="printed",
    hints=hints,
    reuses="append/any-machine",
    caveat="the machine has only the word's own cells; a longer tape is tested, in append/longer-tape; that every"
    " machine has a table which meets the rules is on paper, and tested on some",
)
def raw_input() -> Statement:
    """Started on the raw word, of any length from 0, App. B's transformer under the appending manager runs any machine
    for as long as it keeps to the word's own cells, and halts in its state if it halts. The machine sees its first and
    last letters marked, and the empty word as one blank. The transformer's table f is any that meets our six rules for
    the machine. They never conflict if each cell and each pair of cells has a token of its own."""
    start: dict[str, Any] = {"length": m, "tape": first_tape, "start": 0}
    machine = replace(ANY, **start).watch()
    system = watch(appending(2, halting, pad=PAD), decoded(lookup(), 2), n, word)
    keeps_to_the_word = all_of(machine.running(step) == 1, machine.low(step) == 0, machine.high(step) == m)
    t, head, state = time_of(step), machine.head(step), machine.state(step)
    shown = system.token(t, place) == cell(machine.cell(step, place), when(place == head, state, 0))
    shows = all_of(system.running(t) == 1, system.length(t) == m, implies(place < m, shown))
    end = t + m - 1 + head
    ends = all_of(system.running(end) == 1, system.stops(end) == 1, system.result(end) == PAD + state)
    return holds(implies(keeps_to_the_word, shows & implies(machine.stops(step) == 1, ends)), where=rules())
