"""A whole run of a stack machine, in terms: as unknown tables in a statement, or as definitions in a proof."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from verify import (
    Formula,
    Term,
    Tokens,
    Value,
    all_of,
    eq,
    forall,
    given,
    implies,
    recursive,
    when,
)
from verify.hints import Var

from ...hinting import Prover
from .lemmas import at_after, flag_after
from .stack_machine import INPUT, pop, push
from .universal import Program, Tables


class Run(NamedTuple):
    """A stack machine on a program. Each function takes the number of steps so far, and place 0 is a stack's top."""

    machine: Tables
    program: Program
    steps: Term
    at: Any
    flag: Any
    stack_bit: Any  # of the step, the stack and the place

    def command(self, n: Value) -> Term:
        return self.machine.command(self.at(n))

    def first_bit(self, a: Term, place: Term) -> Term:
        return when(a == INPUT, self.program.bit(place), 0)

    def next_bit(self, n: Term, a: Term, place: Term) -> Term:
        now, bit = self.command(n), self.stack_bit
        pushed = when(place == 0, self.flag(n), bit(n, a, place - 1))
        others = when(now == push(a, self.machine.stacks), pushed, bit(n, a, place))
        return when(now == pop(a), bit(n, a, place + 1), others)

    def next_at(self, n: Term) -> Term:
        return at_after(self.machine, self.at(n), self.flag(n))

    def next_flag(self, n: Term) -> Term:
        return flag_after(self.machine, self.command(n), self.flag(n), lambda a: self.stack_bit(n, a, 0))

    def starts(self) -> Formula:
        return eq((self.at(0), self.flag(0)), (self.machine.entry, 0))

    def goes_on(self, n: Term) -> Formula:
        return eq((self.at(n + 1), self.flag(n + 1)), (self.next_at(n), self.next_flag(n)))

    @property
    def assumptions(self) -> list[Any]:
        return [given(self.starts()), forall([self.steps], lambda n: self.goes_on(n))]


def any_run(machine: Tables, program: Program, steps: Term) -> Run:
    """Unknown tables of the instruction and the flag after each step, which the run's `assumptions` determine."""
    at, flag = Tokens("at", steps + 1, below=machine.instructions), Tokens("flag", steps + 1, below=2)

    def bit(stack_bit: Any, n: Term, a: Term, place: Term) -> Term:
        run = Run(machine, program, steps, at, flag, stack_bit)
        return when(n <= 0, run.first_bit(a, place), run.next_bit(n - 1, a, place))

    return Run(machine, program, steps, at, flag, recursive("stack_bit", bit, domain=lambda n, a, place: n <= steps))


def assumed(p: Prover, run: Run) -> None:
    """The lemmas about `any_run`, in a statement whose assumptions begin with the run's."""
    run_lemmas(p, run, starts=["assumption 1"], goes_on=["assumption 2"], changes=[run.stack_bit.symbol])


def defined_run(p: Prover, machine: Tables, program: Program, steps: Term) -> Run:
    """The run exists. Its three functions call each other, so they are defined as the parts of one."""
    n, part, a, place = params = [Var(name) for name in ("n", "part", "a", "place")]
    whole = p.symbol("run", *params)
    parts = (lambda n: whole(n, 0, 0, 0), lambda n: whole(n, 1, 0, 0), lambda n, a, place: whole(n, 2, a, place))
    run = Run(machine, program, steps, *parts)
    first = when(part == 0, machine.entry, when(part == 1, 0, run.first_bit(a, place)))
    later = when(part == 0, run.next_at(n - 1), when(part == 1, run.next_flag(n - 1), run.next_bit(n - 1, a, place)))
    p.define("run", params, when(n <= 0, first, later))
    run = run._replace(
        at=p.define("at", [n], run.at(n)),
        flag=p.define("flag", [n], run.flag(n)),
        stack_bit=p.define("stack_bit", [n, a, place], run.stack_bit(n, a, place)),
    )

    def control(n: Value) -> list[Any]:
        return [(whole, {"n": n, "part": part, "a": 0, "place": 0}) for part in (0, 1)]

    run_lemmas(p, run, starts=control(0), goes_on=control(n + 1), changes=[(whole, {"part": 2})], hide=[whole])
    return run


def run_lemmas(
    p: Prover, run: Run, starts: list[Any], goes_on: list[Any], changes: list[Any], hide: Sequence[Any] = ()
) -> None:
    """Name the facts that define a run, from those given, and prove that its values stay in range."""
    n, a, place = Var("n"), Var("a"), Var("place")
    at, flag, bit, parts = run.at(n), run.flag(n), run.stack_bit(n, a, place), [run.at, run.flag, run.stack_bit]
    p.prove("the run starts", run.starts(), use=starts, hide=hide or parts)
    p.prove("the run goes on", implies(n >= 0, n < run.steps, run.goes_on(n)), use=goes_on, hide=hide or parts)
    changed = when(n <= 0, run.first_bit(a, place), run.next_bit(n - 1, a, place))
    p.prove("the stacks change", bit == changed, use=changes, hide=hide or parts)
    ranges = {"at": (at, run.machine.instructions), "flag": (flag, 2), "stack_bit": (bit, 2)}
    in_range = {name: implies(n >= 0, n <= run.steps, (x >= 0) & (x < size)) for name, (x, size) in ranges.items()}
    read: list[Any] = [
        {"a": run.command(n - 1) - pop(0), "place": 0},
        *({"place": place + shift} for shift in (-1, 0, 1)),
    ]
    p.prove(
        "the run is in range",
        all_of(*in_range.values()),
        use=["the run starts", ("the run goes on", {"n": n - 1}), "the stacks change"],
        measure=n,
        induct=[{"n": n - 1, **cell} for cell in read],
        hide=parts,
    )
    for name, (call, _) in ranges.items():
        p.prove(f"range of {name}", in_range[name], use=["the run is in range"], hide=parts, about=call)
