"""What the universal net does. The theorems are about the net of every machine, program and chunk size.

Together, `loads` and `step` say that from some iteration on the net is the machine started on the program, one
instruction an iteration, and that before then its channels are silent.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

from verify import (
    Cited,
    Entry,
    Formula,
    Input,
    Length,
    Matrix,
    Statement,
    Table,
    Term,
    Tested,
    Token,
    Value,
    all_of,
    claim,
    given,
    holds,
    implies,
    recursive,
    when,
)
from verify.codes import recount
from verify.looped import concrete, count, first_iteration, invariant, loop, misfits, nonzeros, run, state_is

from .. import PAPER
from . import universal as u
from .stack_machine import EMIT, FLIP, HALT, INPUT, STACKS, interpret, interpreter, pop, push
from .universal import branching, chunk, chunks, command, excerpt, instructions, k, length, radix, stacks, three_to

if TYPE_CHECKING:
    from verify.hints import Prover, Var

SOURCE = f"{PAPER}, section 4.1, Lemma 5"

# One instruction. Every stack is padded with zeros to the same depth, and `bits(a, 0)` is the top of stack a.
depth, at, flag = Length("depth"), Token("at", below=instructions), Token("flag", below=2)
bits, now, M = Table("bits", (stacks, depth), below=2), command(at), three_to(depth)
old_bit = recursive(
    "old_bit", lambda _, a, place: when(all_of(a >= 0, a < stacks, place >= 0, place < depth), bits(a, place), 0)
)
after_push = recursive("after_push", lambda _, a, place: when(place == 0, flag, old_bit(a, place - 1)))
new_bit = recursive(
    "new_bit",
    lambda _, a, place: when(
        now == pop(a), old_bit(a, place + 1), when(now == push(a, stacks), after_push(a, place), old_bit(a, place))
    ),
)
old_stack, new_stack = u.numerals("old_stack", old_bit), u.numerals("new_stack", new_bit)
branches = (at < branching) & (flag == 1)
new_flag = when(now == FLIP, 1 - flag, old_bit(now - pop(0), 0))
channels = u.halt.fill(Input("h")) + u.emit.fill(Input("e")) + u.bit.fill(Input("b"))
running = loop(u.net, channels + u.configuration(depth, at, flag, lambda a: old_stack(depth, a)))
stepped = (
    u.configuration(depth + 1, when(branches, u.if_one(at), u.if_zero(at)), new_flag, lambda a: new_stack(depth + 1, a))
    + (u.halt.fill(when(now == HALT, M, 0)) + u.emit.fill(when(now == EMIT, M, 0)))
    + u.bit.fill(when(flag == 1, M, 0))
)


def by_induction(p: Prover, name: str, fact: Formula, n: Var, *unfold: Term, **hints: Any) -> None:
    p.prove(name, fact, unfold=unfold, measure=n, induct=[{n: n - 1}], **hints)


def basics(p: Prover) -> None:
    from verify.hints import Var

    n, a = Var("n"), Var("a")
    by_induction(p, "powers are positive", three_to(n) >= 1, n, three_to(n), about=three_to(n))
    bounds = all_of(excerpt(n, a) >= 0, excerpt(n, a) < three_to(n), implies(a >= length, excerpt(n, a) == 0))
    by_induction(p, "excerpts", bounds, n, excerpt(n, a), three_to(n), about=excerpt(n, a))
    p.prove("well defined")


def stepping(p: Prover) -> None:
    from verify.hints import Var

    n, a = Var("n"), Var("a")
    basics(p)

    def top(a: Term, n: Term) -> Term:
        return when(old_bit(a, 0) == 1, 2 * three_to(n), 0)

    old, new, following = old_stack(n, a), new_stack(n, a), (old_stack(n + 1, a), new_stack(n + 1, a))
    gap = implies(n >= 1, (top(a, n) <= 3 * old) & (3 * old + 3 <= top(a, n) + three_to(n)))
    by_induction(p, "gap", gap, n, old, old_stack(n - 1, a), three_to(n), three_to(n - 1), about=old)
    is_pop, is_push = now == pop(a), now == push(a, stacks)
    moves = {
        "idle": implies(~is_pop, ~is_push, new == old),
        "pop": implies(is_pop, new == following[0] - top(a, n)),
        "push": implies(is_push, following[1] == old + when(flag == 1, 2 * three_to(n), 0)),
    }
    for name, move in moves.items():
        by_induction(p, name, implies(n >= 0, move), n, old, new, *following, three_to(n), hide=[old_stack])
    s = old_stack(depth, a)
    moved = when(is_pop, 9 * s - 3 * top(a, depth), when(is_push, s + when(flag == 1, 2 * M, 0), 3 * s))
    p.prove(
        "moves",
        new_stack(depth + 1, a) == moved,
        use=[("idle", {"n": depth + 1}), ("pop", {"n": depth + 1}), ("push", {"n": depth})],
        unfold=[old_stack(depth + 1, a), old_stack(depth + 2, a), three_to(depth + 1)],
        hide=[old_stack],
        about=new,
    )

    def over(thirds: int) -> Entry:
        return lambda a: when((now == pop(a)) & (old_bit(a, 0) == 1), 3 * old_stack(depth, a) - thirds * M, 0)

    hidden = (
        u.zero.fill(lambda i: when((i == at) & ~branches, 3 * M, 0))
        + u.one.fill(lambda i: when((i == at) & branches, 3 * M, 0))
        + (u.past_third.fill(over(1)) + u.past_two_thirds.fill(over(2)))
        + u.popped.fill(lambda a: when(now == pop(a), old_stack(depth, a), 0))
        + u.pushed.fill(lambda a: when(now == push(a, stacks), old_stack(depth, a), 0))
        + u.pushed_bit.fill(lambda a: when((now == push(a, stacks)) & (flag == 1), M, 0))
    )
    first_iteration(p, running, stepped, hidden=hidden, unfold=[three_to(depth + 1)])
    p.prove("the claim")


@claim("universal/step", title="one iteration is one step of the stack machine", source=SOURCE, hints=stepping)
def step() -> Statement:
    """Ours: one iteration of the ternary net is one instruction of the stack machine, whatever is on the stacks. The
    state is again of the same form, one digit deeper, and the loader stays at rest."""
    return holds(state_is(running, 1, stepped))


# Loading. The cells are filled at time 2 and empty from time chunks + 2; the chaser then catches up at `caught`.
caught = (k + 1) * chunks + k + 3
enough, no_more = given(k * chunks >= length), given(k * chunks < length + k)


def loaded(depth: Term) -> Matrix:
    return u.configuration(depth, u.entry, 0, lambda a: when(a == INPUT, excerpt(depth, 0), 0))


def loading(p: Prover) -> None:
    from verify.hints import Var

    n, m, t = Var("n"), Var("m"), Var("t")
    basics(p)
    by_induction(p, "powers grow", implies(m >= 0, m < n, 3 * three_to(m) <= three_to(n)), n, three_to(n))
    product = implies(m >= 0, n >= 0, three_to(m + n) == three_to(m) * three_to(n))
    by_induction(p, "powers multiply", product, n, three_to(n), three_to(m + n))
    joined = implies(m >= 0, n >= 0, excerpt(m + n, 0) == three_to(n) * excerpt(m, 0) + excerpt(n, m))
    by_induction(p, "excerpts join", joined, n, excerpt(m + n, 0), excerpt(n, m), three_to(n), hide=[excerpt])

    def read(t: Term) -> Term:  # the number of digits in the numeral
        return k * (t - 2)

    def chased(t: Term) -> Term:
        return (k + 1) * (t - chunks - 3)

    def numeral(t: Term) -> Term:
        return when((t >= 2) & (t <= caught), excerpt(read(t), 0), 0)

    def unit(t: Term) -> Term:
        return when((t >= 2) & (t <= caught), three_to(read(t)), 0)

    def chaser(t: Term) -> Term:
        return when((t >= chunks + 3) & (t <= caught), three_to(chased(t)), 0)

    def cell(t: Term, j: Value) -> Term:
        return when((t >= 2) & (t - 2 + j < chunks), chunk(t - 2 + j) + 1, 0)

    p.prove("late", caught >= chunks + 5)
    p.always.append("late")
    lengths = implies(t >= 2, read(t) >= 0) & implies(t >= chunks + 2, read(t) >= length)
    p.prove("lengths", lengths & implies(t >= chunks + 3, chased(t) >= 0))
    digit = when((t >= 2) & (t < chunks + 2), chunk(t - 2), 0)
    growing = implies(t >= 0, t < caught, numeral(t + 1) == radix * numeral(t) + digit)
    p.prove(
        "numeral", growing, use=["lengths", ("excerpts join", {"m": read(t), "n": k})], unfold=[excerpt(read(t + 1), 0)]
    )
    growing = implies(t >= 0, t < caught, unit(t + 1) == radix * unit(t) + (t == 1))
    p.prove(
        "unit", growing, use=["lengths", ("powers multiply", {"m": read(t), "n": k})], unfold=[three_to(read(t + 1))]
    )
    growing = implies(t >= 0, t < caught, chaser(t + 1) == 3 * radix * chaser(t) + (t == chunks + 2))
    p.prove(
        "chaser",
        growing,
        use=["lengths", ("powers multiply", {"m": chased(t), "n": k + 1})],
        unfold=[three_to(chased(t + 1)), three_to(k + 1)],
    )
    race = implies(t < caught, 3 * chaser(t) <= unit(t)) & implies(t == caught, chaser(t) == unit(t))
    p.prove("race", race, use=["lengths", ("powers grow", {"m": chased(t), "n": read(t)})])

    def state(t: Term) -> Matrix:
        return (
            (u.started.fill(t >= 1) + u.pulse.fill(t == 1) + u.busy.fill((t >= 3) & (t <= chunks + 2)))
            + u.cell.fill(lambda j: cell(t, j))
            + (u.numeral.fill(numeral(t)) + u.unit.fill(unit(t)) + u.chaser.fill(chaser(t)))
            + (loaded(read(caught)) - u.started.fill(1)) * (t > caught)
        )

    def hidden(t: Term) -> Matrix:
        return (
            u.value.fill(lambda j: when(t == 1, j + 1, 0))
            + (u.old_numeral.fill(numeral(t)) + u.old_unit.fill(unit(t)) + u.old_chaser.fill(chaser(t)))
            + u.handed_numeral.fill(when(t == caught, numeral(t), 0))
            + u.handed_unit.fill(when(t == caught, unit(t), 0))
        )

    invariant(p, loop(u.net), state, hidden=hidden, until=caught + 1, use=["numeral", "unit", "chaser", "race"])
    p.prove("the claim")


@claim("universal/loads", title="the loader hands over exactly the program, once", source=SOURCE, hints=loading)
def loads() -> Statement:
    """Ours: the loader hands over exactly the program, once. Until iteration (k + 1) chunks + k + 3 the machine and the
    channels are zero. After the next, the machine is at its entry with the program, then zeros, on its first stack and
    nothing on the others, and the loader is at rest, where universal/step keeps it."""
    t, machine = Length("time", min=0, max=caught), [part.block for part in u.MACHINE]
    silent = state_is(loop(u.net), t, Matrix(), blocks=machine)
    return holds(silent & state_is(loop(u.net), caught + 1, loaded(k * (caught - 2))), where=[enough])


CONSTANT = 3_684  # c, for the interpreter and chunks of three bits


def overhead(instructions: Value, branching: Value, stacks: Value, radix: Value) -> Value:
    """c_k, where the radix is 3^k."""
    return 8 * instructions + 15 * branching + 186 * stacks + Fraction(1, 2) * radix * (radix + 77) + 53


def counting(p: Prover) -> None:
    basics(p)
    count(p)
    p.prove("radix", implies(k == 3, radix == 27), unfold=[three_to(k - n) for n in range(4)])
    p.prove("square", implies(radix == 27, radix * radix == 729))
    p.prove("product", implies(k == 3, k * chunks == 3 * chunks))
    p.prove("ceiling", implies(k == 3, 3 * chunks <= length + 2), use=["product"])
    p.prove("the claim", use=["radix", "square", "ceiling"])


def recounted() -> str | None:
    machine, program = interpreter(), "+[>,.<,]!1101"
    for size in (1, 2, 3):
        values = u.settings(program, size)
        total = 3 * values["chunks"] + overhead(len(machine.command), len(machine.if_one), STACKS, 3**size)
        if failure := recount(concrete(u.net, **values), nonzeros=total):
            return failure
    return None


@claim(
    "universal/nonzeros",
    title="the net is ternary, with len(p) + c non-zeros",
    source=SOURCE,
    hints=counting,
    opinions={"networkx": recounted},
)
def size() -> Statement:
    """Ours: the net is ternary, and has 3 ceil(len(p) / k) + c_k non-zeros, where c_k grows as 9^k. With the
    interpreter and k = 3 that is at most len(p) + 3,684."""
    machine, total = interpreter(), nonzeros(u.net)
    shipped = all_of(k == 3, instructions == len(machine.command), branching == len(machine.if_one), stacks == STACKS)
    exactly = total == 3 * chunks + overhead(instructions, branching, stacks, radix)
    return holds(all_of(misfits(u.net) == 0, exactly, implies(shipped, total <= length + CONSTANT)), where=[no_more])


def seeded_programs(seed: int) -> Iterator[str]:
    """Short programs that print something and halt. Two in three jump back in a loop."""
    draw = random.Random(seed)

    def code(size: int) -> str:
        return "".join(
            f"[{code(draw.randint(1, size - 1))}]" if symbol == "[" else symbol
            for symbol in draw.choices("+<>.," + "[" * (size > 1), k=draw.randint(1, size))
        )

    for wants_loop in cycle((True, True, False)):
        while True:
            program = f"{code(5)}!{draw.getrandbits(4):04b}"
            symbols = program.index("!")
            # A program that outlasts its own length has jumped back.
            if symbols <= 8 and interpret(program, 16) and wants_loop == (interpret(program, symbols) is None):
                yield program
                break


def interpreting_failure(program: str, size: int = 3) -> str | None:
    trace, wanted = run(concrete(u.net, **u.settings(program, size)), 10**5), interpret(program, 10**3)
    return None if trace.steps and trace.output == wanted else f"{program} prints {wanted}, and the net gives {trace}"


@claim("universal/interprets", title="the net prints what a plain interpreter prints", source=SOURCE, expected="tested")
def interprets() -> Tested:
    """Ours: the whole ternary net prints what a plain interpreter prints, and halts."""

    def failure() -> str | None:
        programs = ["+[>+[.+].<+]+.", "[[.].]+.", *islice(seeded_programs(0), 6)]
        return next(filter(None, map(interpreting_failure, programs)), None)

    return Tested("two programs with nested loops and 6 seeded ones, in chunks of 3 bits", failure)


@claim(
    "universal/language",
    title="the interpreter's language is universal",
    source=f"{PAPER}, section 4.1, Lemma 5, by the Esolang wiki's Boolfuck",
    expected="cited",
    assumes=["universal/interprets"],
)
def language() -> Cited:
    """The interpreter's language is universal, so one fixed program followed by p, at one bit a bit, prints what the
    universal machine prints on p."""
    return Cited(
        "Boolfuck, which this dialect is but for its output symbol, is Turing-complete by reduction from Brainfuck"
    )
