"""That a machine decides a language, on every word: the statement, and its proof from an invariant.

The machines work in rounds, each a sweep to the right and one back. An invariant says, for each state, what the tape
holds and where the head is after k rounds.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from verify import (
    Formula,
    Length,
    Statement,
    Term,
    Tokens,
    Value,
    all_of,
    any_of,
    forall,
    holds,
    implies,
    recursive,
    when,
)
from verify.hints import Forall, Var
from verify.systems import AnyMachine, Machine, machine_tables

from ...hinting import Prover, at_least_zero, by_induction, process
from ..languages import ACCEPT, Language

n, t = Length("n", min=0), Length("t", min=0)
word = Tokens("word", n, below=3)  # each letter by its place among the language's three
letter = recursive("letter", lambda _, p: when((p >= 0) & (p < n), word(p), -1))
ROUND = 2 * n + 4  # steps, at most
TABLES = "write", "move", "follow"


class Now(NamedTuple):
    """What an invariant may speak of. Places count from the word's first letter."""

    head: Term
    x: Term  # any place: the invariant holds at all of them
    rounds: Term  # each ends as the machine enters the state `back`
    turn: Term  # the place from which it last did


class Phase(NamedTuple):
    """What is so whenever the machine is in one state."""

    holds: Formula
    marks: Mapping[str, Formula]  # each symbol that it has written, with the test that the place x holds it
    steps: Term  # the most that it has taken beyond ROUND for each round


@dataclass(frozen=True)
class Decider:
    """`member` is the language as a formula. `facts` proves and names what the invariant needs to know of the word:
    lemmas about any place x and any number k of rounds."""

    language: Language
    member: Formula
    phases: Callable[[Now], Mapping[str, Phase]]
    facts: Callable[[Prover], Sequence[str]]

    @cached_property
    def machine(self) -> Machine:
        return self.language.machine()

    @cached_property
    def tables(self) -> dict[str, Any]:
        return {name: table for name, table in machine_tables(self.machine).items() if name in TABLES}

    def state(self, name: str) -> int:
        return self.machine.states.index(name) + 1

    def symbol(self, place: Term) -> Term:
        """What the tape holds at first, in the machine's own numbers."""
        first, second, third = map(self.machine.symbols.index, self.language.letters)
        return when(letter(place) < 0, 0, when(letter(place) == 0, first, when(letter(place) == 1, second, third)))

    def rules(self, state: int) -> Forall:
        """Its row of each table, spelt out."""
        symbols = range(len(self.machine.symbols))

        def row(a: Term) -> Formula:
            cells = [[when(a == b, x.table.get((state, b), 0), 0) for b in symbols] for x in self.tables.values()]
            return all_of(*(x(state, a) == sum(row) for x, row in zip(self.tables.values(), cells, strict=True)))

        return forall([len(symbols)], row)

    @cached_property
    def in_language(self) -> Term:
        return recursive("in_language", lambda _: self.member)()

    def rightly(self, stops: Term, result: Term) -> Formula:
        return implies(stops == 1, self.in_language == (result == self.state(ACCEPT)))

    def statement(self) -> Statement:
        """The tape is the word with one blank on either side, and the head starts after the first blank."""
        start: dict[str, Any] = {"length": n + 2, "tape": lambda p: self.symbol(p - 1), "start": 1}
        run = AnyMachine(**self.tables, **start).watch()
        confined = all_of(t <= (n + 1) * ROUND, run.head(t) >= 0, run.head(t) < n + 2)
        return holds(implies(run.running(t) == 1, confined & self.rightly(run.stops(t), run.result(t))))

    def hints(self, prover: Prover) -> None:
        facts, (s, x) = self.facts(prover), map(Var, "sx")
        low, high, state, head, cell, symbol, running, stops, result = process(
            prover, "machine", "low high state head cell symbol running stops result"
        )
        everything = prover.theory.functions

        def each_round(name: str, first: Value, new: Callable[[Term], Term]) -> Callable[[Value], Term]:
            old, back = prover.symbol(name, s)(s - 1), self.state("back")
            turns = (state(s - 1) != back) & (state(s) == back)
            return prover.define(name, [s], when(s <= 0, first, when(turns, new(old), old)))

        rounds, turn = each_round("rounds", 0, lambda old: old + 1), each_round("turn", -1, lambda _: head(s - 1) - 1)
        allowed = each_round("allowed", 0, lambda old: old + ROUND)
        by_induction(prover, "allowed", allowed(s) == rounds(s) * ROUND, s, allowed(s), rounds(s), hide=everything)

        phases = {}
        for name, phase in self.phases(Now(head(s) - 1, x, rounds(s), turn(s))).items():
            shown = self.symbol(x)
            for mark, test in phase.marks.items():
                shown = when(test, self.machine.symbols.index(mark), shown)
            described = all_of(phase.holds, cell(s, x + 1) == shown, s <= allowed(s) + phase.steps)
            phases[name] = prover.define(f"in {name}", [s, x], described)
        frame = all_of(low(s) == 0, high(s) == n + 2, head(s) >= 0, head(s) < n + 2, rounds(s) >= 0, rounds(s) <= n)
        cases = ((state(s) == self.state(name)) & (phase(s, x) == 1) for name, phase in phases.items())
        good = prover.define("good", [s, x], frame & any_of(*cases))

        steps = [f"a step in {name}" for name in phases]
        for name, step in zip(phases, steps, strict=True):
            q = self.state(name)
            prover.compute(f"the rules of {name}", self.rules(q))
            rules = filter(None, (self.machine.rule(name, read) for read in self.machine.symbols))
            apart = phases.keys() - {name, *(rule.state for rule in rules)}
            now = all_of(self.rightly(stops(s), result(s)), s <= allowed(s) + n + 2)
            prover.prove(
                step,
                implies(
                    s >= 0,
                    state(s) == q,
                    good(s, x) == 1,
                    good(s, head(s) - 1) == 1,
                    now & implies(stops(s) != 1, good(s + 1, x) == 1),
                ),
                use=[
                    (f"the rules of {name}", {"a": symbol(s)}),
                    *((fact, {"k": rounds(s), "x": at}) for fact in facts for at in (x, head(s) - 1)),
                ],
                unfold=[*(f(s + 1) for f in (low, high, state, head, rounds, turn, allowed)), cell(s + 1, x + 1)],
                hide=[*self.tables.values(), *(phases[other] for other in apart)],
            )
        listed = any_of(*(state(s) == self.state(name) for name in phases))
        prover.prove("the frame", implies(good(s, x) == 1, frame & listed), hide=[*phases.values()])
        prover.prove("the start", good(0, x) == 1, use=[(fact, {"k": 0}) for fact in facts])
        prover.prove(
            "every step",
            implies(s >= 0, running(s) == 1, good(s, x) == 1),
            use=["the start", *((name, {"s": s - 1}) for name in (*steps, "the frame"))],
            unfold=[running(s)],
            measure=s,
            induct=[{"s": s - 1}, {"s": s - 1, "x": head(s - 1) - 1}],
            hide=everything,
        )
        at_t = [(name, {"s": t, "x": head(t) - 1}) for name in ("every step", "the frame", "allowed", *steps)]
        bounds: list[Any] = [at_least_zero(prover, n - rounds(t), ROUND), "domain of t", "domain of n"]
        watched = [prover.function(f"machine {name}")(t) for name in ("running", "head", "stops", "result")]
        prover.prove("the claim", use=[*at_t, *bounds], unfold=watched, hide=everything)
        self.prove_well_defined(prover)

    def prove_well_defined(self, prover: Prover) -> None:
        """The state and the symbols stay within the tables, even after the machine has halted."""
        s, x, (write, _, follow) = Var("s"), Var("x"), self.tables.values()
        state, head, cell = process(prover, "machine", "state head cell")

        def inside(q: Term, a: Term) -> Formula:
            return all_of(q >= 0, q < write.shape[0], a >= 0, a < write.shape[1])

        prover.compute("the tables", forall(write.shape, lambda q, a: inside(follow(q, a), write(q, a))))
        prover.prove(
            "ranges",
            inside(state(s), cell(s, x)),
            use=[("the tables", {"q": state(s - 1), "a": cell(s - 1, head(s - 1))})],
            unfold=[state(s), cell(s, x)],
            measure=s,
            induct=[{s: s - 1}, {s: s - 1, x: head(s - 1)}],
            hide=self.tables.values(),
        )
        prover.prove("well defined", use=[("ranges", {"s": Var("t"), "x": head(Var("t"))})], hide=self.tables.values())
