"""What the universal net does. The theorems are about the net of every machine, program and chunk size.

Together, `loads` and `step` say that from some iteration on the net is the machine started on the program, one
instruction an iteration, and that before then its channels are silent. `following.py` joins them in one theorem.
"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import cycle, islice, takewhile

from verify import (
    Cited,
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
    eq,
    given,
    holds,
    implies,
    recursive,
    when,
)
from verify.codes import recount
from verify.hints import Var
from verify.looped import concrete, count, first_iteration, invariant, loop, misfits, nonzeros, run, state_is

from ...hinting import Prover
from . import SOURCE
from .copies import vector
from .lemmas import Loading, at_after, basics, machine_hidden, moved, stack_lemmas
from .stack_machine import FLIP, INPUT, STACKS, interpret, interpreter, pop, push
from .universal import channels, configuration, length, machine, net, numerals, program, settings, three_to

instructions, branching, stacks, entry, command, if_zero, if_one = machine
k, chunks, radix = program.k, program.chunks, program.radix


def at_rest(depth: Term, at: Value, flag: Value, contents: Callable[[Term], Value]) -> Matrix:
    """The state, but for the channels, when the machine is at this instruction and the loader is at rest."""
    return configuration(net, machine, three_to(depth), at, flag, contents) + vector(net, started=1)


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
old_stack, new_stack = numerals("old_stack", old_bit), numerals("new_stack", new_bit)
new_flag = when(now == FLIP, 1 - flag, old_bit(now - pop(0), 0))
before = vector(net, halt=Input("h"), emit=Input("e"), bit=Input("b"))
running = loop(net, before + at_rest(depth, at, flag, lambda a: old_stack(depth, a)))
stepped = at_rest(depth + 1, at_after(machine, at, flag), new_flag, lambda a: new_stack(depth + 1, a))
stepped += channels(net, now, flag, M)


def stepping(p: Prover) -> None:
    n, a = Var("n"), Var("a")
    basics(p, program)
    p.prove("well defined")
    stack_lemmas(p, machine, now, flag, old_bit(a, 0), lambda n: old_stack(n, a), lambda n: new_stack(n, a), all_of())
    p.file("gap", old_stack(n, a))
    p.prove(
        "moves",
        new_stack(depth + 1, a) == moved(machine, now, flag, M, a, old_stack(depth, a), old_bit(a, 0)),
        use=[("idle", {"n": depth + 1}), ("pop", {"n": depth + 1}), ("push", {"n": depth})],
        unfold=[old_stack(depth + 1, a), old_stack(depth + 2, a), three_to(depth + 1)],
        hide=[old_stack],
        about=new_stack(n, a),
    )
    hidden = machine_hidden(net, machine, M, at, flag, lambda a: old_stack(depth, a), lambda a: old_bit(a, 0))
    first_iteration(p, running, stepped, hidden=hidden, unfold=[three_to(depth + 1)])
    p.prove("the claim")


@claim("universal/step", title="one iteration is one step of the stack machine", source=SOURCE, hints=stepping)
def step() -> Statement:
    """Ours: one iteration of the ternary net is one instruction of the stack machine, whatever is on the stacks. The
    state is again of the same form, one digit deeper, and the loader stays at rest."""
    return holds(state_is(running, 1, stepped))


caught = program.loaded_at
enough, no_more = given(k * chunks >= length), given(k * chunks < length + k)
loaded = at_rest(k * (caught - 2), entry, 0, lambda a: when(a == INPUT, program.excerpt(k * (caught - 2), 0), 0))


def loading(p: Prover) -> None:
    basics(p, program)
    p.prove("well defined")
    loader = Loading(p, net, program)

    def state(t: Term) -> Matrix:
        return loader.state(t) + (loaded - vector(net, started=1)) * (t > caught)

    handed = [loader.numeral(caught), loader.unit(caught)]
    invariant(p, loop(net), state, hidden=loader.hidden, until=caught + 1, use=[*loader.facts, "caught"], unfold=handed)
    p.prove("the claim", use=["caught"])


@claim("universal/loads", title="the loader hands over exactly the program, once", source=SOURCE, hints=loading)
def loads() -> Statement:
    """Ours: the loader hands over exactly the program, once. Until iteration (k + 1) chunks + k + 3 the machine and the
    channels are zero. After the next, the machine is at its entry with the program, then zeros, on its first stack and
    nothing on the others, and the loader is at rest, where universal/step keeps it."""
    machine_blocks = list(takewhile(lambda block: block.name != "started", net.state))
    silent = state_is(loop(net), Length("time", min=0, max=caught), Matrix(), blocks=machine_blocks)
    return holds(silent & state_is(loop(net), caught + 1, loaded), where=[enough])


CONSTANT = 3_684  # c, for the interpreter and chunks of three bits


def overhead(instructions: Value, branching: Value, stacks: Value, radix: Value) -> Value:
    """c_k, where the radix is 3^k."""
    return 8 * instructions + 15 * branching + 186 * stacks + Fraction(1, 2) * radix * (radix + 77) + 53


def counting(p: Prover) -> None:
    basics(p, program)
    p.prove("well defined")
    count(p)
    p.prove("radix", implies(eq(k, 3), eq(radix, 27)), unfold=[three_to(k - n) for n in range(4)])
    p.prove("square", implies(eq(radix, 27), eq(radix * radix, 729)))
    p.prove("product", implies(eq(k, 3), k * chunks == 3 * chunks))
    p.prove("ceiling", implies(eq(k, 3), 3 * chunks <= length + 2), use=["product"])
    p.prove("the claim", use=["radix", "square", "ceiling"])


def recounted() -> str | None:
    tables = interpreter()
    for size in (1, 2, 3):
        values = settings("+[>,.<,]!1101", size)
        total = 3 * values["chunks"] + overhead(len(tables.command), len(tables.if_one), STACKS, 3**size)
        if failure := recount(concrete(net, **values), nonzeros=total):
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
    tables, total = interpreter(), nonzeros(net)
    shipped = all_of(eq(k, 3), instructions == len(tables.command), branching == len(tables.if_one), stacks == STACKS)
    exactly = total == 3 * chunks + overhead(instructions, branching, stacks, radix)
    return holds(all_of(misfits(net) == 0, exactly, implies(shipped, total <= length + CONSTANT)), where=[no_more])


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
    trace, wanted = run(concrete(net, **settings(program, size)), 10**5), interpret(program, 10**3)
    return None if trace.steps and trace.output == wanted else f"{program} prints {wanted}, and the net gives {trace}"


def by_sympy() -> str | None:
    from verify.testing import sympy_disagrees

    short = concrete(net, **settings("+."))
    return sympy_disagrees(short, run(short, 10**3).steps or 10**3)


@claim(
    "universal/interprets",
    title="the net prints what a plain interpreter prints",
    source=SOURCE,
    expected="tested",
    opinions={"sympy": by_sympy},
)
def interprets() -> Tested:
    """Ours: the whole ternary net prints what a plain interpreter prints, and halts."""

    def failure() -> str | None:
        programs = ["+[>+[.+].<+]+.", "[[.].]+.", *islice(seeded_programs(0), 6)]
        return next(filter(None, map(interpreting_failure, programs)), None)

    return Tested("two programs with nested loops and 6 seeded ones, in chunks of 3 bits", failure)


@claim(
    "universal/language",
    title="the interpreter's language is universal",
    source=f"{SOURCE}, by the Esolang wiki's Boolfuck",
    expected="cited",
    assumes=["universal/interprets"],
)
def language() -> Cited:
    """The interpreter's language is universal, so one fixed program followed by p, at one bit a bit, prints what the
    universal machine prints on p."""
    return Cited(
        "Boolfuck, which this dialect is but for its output symbol, is Turing-complete by reduction from Brainfuck"
    )
