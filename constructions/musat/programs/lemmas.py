"""The hints that the theorems about the universal net have in common: its numerals, and the loader's timetable."""

from collections.abc import Callable
from typing import Any

from verify import Formula, Matrix, Term, Value, all_of, implies, when
from verify.hints import Var
from verify.looped import LoopedNet

from ...hinting import Prover, by_induction
from .copies import vector
from .stack_machine import FLIP, pop, push
from .universal import Program, Tables


def basics(p: Prover, program: Program) -> None:
    n, a = Var("n"), Var("a")
    if isinstance(program.k, int):  # then the statement has no powers
        p.define("three_to", [n], when(n <= 0, 1, 3 * p.symbol("three_to", n)(n - 1)))
    three_to = p.function("three_to")
    by_induction(p, "powers are positive", three_to(n) >= 1, n, three_to(n), about=three_to(n))
    if isinstance(k := program.k, int):
        p.prove("radix", three_to(k) == program.radix, unfold=[three_to(power) for power in range(k + 1)])
        p.always.append("radix")
    excerpt = program.excerpt(n, a)
    bounds = all_of(excerpt >= 0, excerpt < three_to(n), implies(a >= program.length, excerpt == 0))
    by_induction(p, "excerpts", bounds, n, excerpt, three_to(n), about=excerpt)


def at_after(machine: Tables, at: Term, flag: Term) -> Term:
    return when((at < machine.branching) & (flag == 1), machine.if_one(at), machine.if_zero(at))


def flag_after(machine: Tables, now: Term, flag: Term, top: Callable[[Term], Term]) -> Term:
    """The flag after the command `now`, given the top bit of each stack."""
    return when(now == FLIP, 1 - flag, when((now >= pop(0)) & (now < pop(machine.stacks)), top(now - pop(0)), 0))


def moved(machine: Tables, now: Term, flag: Term, M: Term, a: Term, stack: Term, top: Term) -> Term:
    """The numeral of stack a after the command `now`, at three times the scale M."""
    pushed = stack + when(flag == 1, 2 * M, 0)
    popped = 9 * stack - when(top == 1, 6 * M, 0)
    return when(now == pop(a), popped, when(now == push(a, machine.stacks), pushed, 3 * stack))


def stack_lemmas(
    p: Prover,
    machine: Tables,
    now: Term,
    flag: Term,
    top: Term,
    old: Callable[[Term], Term],
    new: Callable[[Term], Term],
    where: Formula,
    use: Callable[[Term], list[Any]] = lambda place: [],
) -> None:
    """Relate the first n digits of stack a, `old(n)`, to those after a command, `new(n)`.

    `use(place)` gives the facts that relate the bits of the two at a place.
    """
    n, a, three_to = Var("n"), Var("a"), p.function("three_to")
    lead = when(top == 1, 2 * three_to(n), 0)
    gap = implies(where, n >= 1, (lead <= 3 * old(n)) & (3 * old(n) + 3 <= lead + three_to(n)))
    by_induction(p, "gap", gap, n, old(n), old(n - 1), three_to(n), three_to(n - 1))
    is_pop, is_push = now == pop(a), now == push(a, machine.stacks)
    moves = {
        "idle": implies(~is_pop, ~is_push, new(n) == old(n)),
        "pop": implies(is_pop, new(n) == old(n + 1) - lead),
        "push": implies(is_push, new(n + 1) == old(n) + when(flag == 1, 2 * three_to(n), 0)),
    }
    for name, move in moves.items():
        calls = old(n), new(n), old(n + 1), new(n + 1), three_to(n)
        by_induction(p, name, implies(where, n >= 0, move), n, *calls, use=[*use(n - 1), *use(n)])


def machine_hidden(
    net: LoopedNet,
    machine: Tables,
    M: Term,
    at: Term,
    flag: Term,
    stack: Callable[[Term], Term],
    top: Callable[[Term], Term],
) -> Matrix:
    """The machine's hidden units that some unit adds up, at scale M and at this instruction."""
    now, branches = machine.command(at), (at < machine.branching) & (flag == 1)
    return vector(
        net,
        zero=lambda i: when((i == at) & ~branches, 3 * M, 0),
        one=lambda i: when((i == at) & branches, 3 * M, 0),
        over_1=lambda a: when((now == pop(a)) & (top(a) == 1), 3 * stack(a) - M, 0),
        over_2=lambda a: when((now == pop(a)) & (top(a) == 1), 3 * stack(a) - 2 * M, 0),
        popped=lambda a: when(now == pop(a), stack(a), 0),
        pushed=lambda a: when(now == push(a, machine.stacks), stack(a), 0),
        pushed_bit=lambda a: when((now == push(a, machine.stacks)) & (flag == 1), M, 0),
    )


class Loading:
    """The cells are filled at time 2 and empty from time chunks + 2; the chaser then catches up at `loaded_at`."""

    facts = ("numeral", "unit", "chaser", "race")  # from time t to time t + 1

    def __init__(self, p: Prover, net: LoopedNet, program: Program) -> None:
        self.net, self.program = net, program
        n, m, t, three_to = Var("n"), Var("m"), Var("t"), p.function("three_to")
        k, chunks, radix, excerpt = program.k, program.chunks, program.radix, program.excerpt
        by_induction(p, "powers grow", implies(m >= 0, m < n, 3 * three_to(m) <= three_to(n)), n, three_to(n))
        product = implies(m >= 0, n >= 0, three_to(m + n) == three_to(m) * three_to(n))
        by_induction(p, "powers multiply", product, n, three_to(n), three_to(m + n))
        joined = implies(m >= 0, n >= 0, excerpt(m + n, 0) == three_to(n) * excerpt(m, 0) + excerpt(n, m))
        by_induction(p, "excerpts join", joined, n, excerpt(m + n, 0), excerpt(n, m), three_to(n), hide=[excerpt])
        self.caught = caught = p.define(
            "loaded at", [], program.loaded_at
        )()  # a name keeps products out of most lemmas
        p.prove("caught", caught == program.loaded_at)
        p.prove("late", caught >= chunks + 5, about=caught)

        def read(t: Term) -> Term:  # the number of digits in the numeral
            return k * (t - 2)

        def chased(t: Term) -> Term:
            return (k + 1) * (t - chunks - 3)

        self.depth = read(caught)
        self.numeral = numeral = p.define("numeral", [t], when((t >= 2) & (t <= caught), excerpt(read(t), 0), 0))
        self.unit = unit = p.define("unit", [t], when((t >= 2) & (t <= caught), three_to(read(t)), 0))
        self.chaser = chaser = p.define("chaser", [t], when((t >= chunks + 3) & (t <= caught), three_to(chased(t)), 0))
        lengths = implies(t >= 2, read(t) >= 0) & implies(t >= chunks + 2, read(t) >= program.length)
        p.prove("lengths", lengths & implies(t >= chunks + 3, chased(t) >= 0))

        def grows(name: str, fact: Formula, use: tuple[str, dict[str, Value]], *unfold: Term) -> None:
            p.prove(name, implies(t >= 0, t < caught, fact), use=["lengths", use], unfold=unfold)

        digit = when((t >= 2) & (t < chunks + 2), program.chunk(t - 2), 0)
        chunk: dict[str, Value] = {"m": read(t), "n": k}
        grows(
            "numeral", numeral(t + 1) == radix * numeral(t) + digit, ("excerpts join", chunk), excerpt(read(t + 1), 0)
        )
        grows("unit", unit(t + 1) == radix * unit(t) + (t == 1), ("powers multiply", chunk), three_to(read(t + 1)))
        grows(
            "chaser",
            chaser(t + 1) == 3 * radix * chaser(t) + (t == chunks + 2),
            ("powers multiply", {"m": chased(t), "n": k + 1}),
            three_to(chased(t + 1)),
            three_to(k + 1),
        )
        race = implies(t < caught, 3 * chaser(t) <= unit(t)) & implies(t == caught, chaser(t) == unit(t))
        race &= numeral(t) <= unit(t)
        p.prove("race", race, use=["caught", "lengths", ("powers grow", {"m": chased(t), "n": read(t)})])
        for value in (numeral, unit, chaser):
            rests = (value(t) >= 0) & implies((t <= 0) | (t > caught), value(t) == 0)
            p.prove(f"range of {value}", rests, about=value(t))

    def state(self, t: Term) -> Matrix:
        chunks, chunk = self.program.chunks, self.program.chunk
        return vector(
            self.net,
            started=t >= 1,
            pulse=lambda _: t == 1,
            busy=(t >= 3) & (t <= chunks + 2),
            cell=lambda j: when((t >= 2) & (t - 2 + j < chunks), chunk(t - 2 + j) + 1, 0),
            numeral=self.numeral(t),
            unit=self.unit(t),
            chaser=self.chaser(t),
        )

    def hidden(self, t: Term) -> Matrix:
        return vector(
            self.net,
            value=lambda j: when(t == 1, j + 1, 0),
            old_numeral=self.numeral(t),
            old_unit=self.unit(t),
            old_chaser=self.chaser(t),
            handed=when(t == self.caught, self.numeral(t), 0),
            handed_unit=when(t == self.caught, self.unit(t), 0),
        )
