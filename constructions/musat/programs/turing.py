"""Ours: a compiler from Turing machines to stack machines, at ten instructions a step.

The machine is the kind that defines prefix complexity. It has a one-way program tape, a one-way output tape, and a
two-way work tape of bits that starts blank. It starts in state 0, and halts on reaching the state `states`. In state q,
with w under the work head and b under the program head, it applies the rule numbered 4q + 2w + b.
"""

from collections.abc import Callable
from typing import Any

from verify import (
    Formula,
    Length,
    Size,
    Statement,
    Table,
    Term,
    Token,
    Tokens,
    Value,
    all_of,
    claim,
    eq,
    forall,
    holds,
    implies,
    recursive,
    total,
    when,
)
from verify.hints import Var

from ...hinting import Prover, by_induction, example, fact, on_request
from . import SOURCE
from .runs import Run, any_run, assumed
from .stack_machine import EMIT, FLIP, HALT, INPUT, pop, push
from .universal import Program, Tables

# The machine: what each rule does.
states = Size("states")
rules = 4 * states
next_state = Table("next_state", (rules,), below=states + 1)
writes, moves_right, advances, prints, prints_bit = (
    Table(name, (rules,), below=2) for name in ("writes", "moves_right", "advances", "prints", "prints_bit")
)

# The program. The net will load it in chunks of three bits.
length = Size("length", min=0)
chunks = recursive("chunks", lambda chunks, n: when(n <= 0, 1, chunks(n - 1) + (3 * chunks(n - 1) <= n)))
program = Program(Table("p", (length,), below=2), length, 3, chunks(length))

# The run: the rule of each step, and what follows from the rules before time t.
steps = Length("steps")
rule = Tokens("rule", steps, below=rules)
state = recursive("state", lambda _, t: when(t <= 0, 0, next_state(rule(t - 1))), domain=lambda t: t <= steps)
head = total("head_at", lambda t: when(moves_right(rule(t)) == 1, 1, -1), up_to=steps)
tape = recursive(
    "tape",
    lambda tape, t, cell: when(t <= 0, 0, when(cell == head(t - 1), writes(rule(t - 1)), tape(t - 1, cell))),
    domain=lambda t, cell: t <= steps,
)
bits_read = total("bits_read", lambda t: advances(rule(t)), up_to=steps)
obeys = forall([steps], lambda t: rule(t) == 4 * state(t) + 2 * tape(t, head(t)) + program.bit(bits_read(t)))

# The stack machine. The work head is at the top of RIGHT, and a push on SPARE does nothing but clear the flag.
LEFT, RIGHT, SPARE, STACKS = range(INPUT + 1, 5)
IDLE = push(SPARE, STACKS)
PHASES, PRINTING = 10, 8  # instruction `phase * rules + r` does that phase of rule r, and the one after those halts


def commands(r: Term) -> list[Value]:
    """The first three phases find the rule, by branching on the two bits. The others carry it out."""
    right = moves_right(r) == 1
    return [
        pop(RIGHT),
        pop(INPUT),
        push(INPUT, STACKS),
        when(writes(r) == 1, FLIP, IDLE),
        when(right, push(LEFT, STACKS), push(RIGHT, STACKS)),
        when(right, IDLE, pop(LEFT)),
        when(right, IDLE, push(RIGHT, STACKS)),
        when(prints_bit(r) == 1, FLIP, IDLE),
        when(prints(r) == 1, EMIT, IDLE),
        when(advances(r) == 1, pop(INPUT), IDLE),
    ]


def command_at(i: Term) -> Value:
    found: Value = HALT
    for phase in reversed(range(PHASES)):
        found = when(i < (phase + 1) * rules, commands(i - phase * rules)[phase], found)
    return found


def entry(q: Term) -> Term:
    return when(q < states, 4 * q, PHASES * rules)


def successor(i: Term) -> Term:
    last = (PHASES - 1) * rules
    return when(i < last, i + rules, when(i < PHASES * rules, entry(next_state(i - last)), i))


compiled = Tables(
    instructions=PHASES * rules + 1,
    branching=3 * rules,
    stacks=STACKS,
    entry=0,
    command=recursive("command", lambda _, i: command_at(i), domain=lambda i: i >= 0),
    if_zero=recursive("if_zero", lambda _, i: successor(i)),
    if_one=recursive("if_one", lambda _, i: i + rules + when(i < rules, 0, when(i < 2 * rules, 2, 1))),
)


def stacks_hold(run: Run, n: Term, place: Term, read: Term, t: Term, left: Term, right: Term) -> Formula:
    """After n instructions the stacks hold the program from bit `read`, and the tape of time t from these two cells."""
    return all_of(
        run.stack_bit(n, INPUT, place) == program.bit(read + place),
        run.stack_bit(n, LEFT, place) == tape(t, left - place),
        run.stack_bit(n, RIGHT, place) == tape(t, right + place),
    )


def in_step(run: Run, t: Term, place: Term) -> Formula:
    stacks = stacks_hold(run, PHASES * t, place, bits_read(t), t, head(t) - 1, head(t))
    return eq(run.at(PHASES * t), entry(state(t))) & stacks


def prints_alike(run: Run, t: Term, phase: Value) -> Formula:
    n = PHASES * t + phase
    due = eq(phase, PRINTING) & (prints(rule(t)) == 1)
    return all_of(
        run.command(n) != HALT, eq(run.command(n) == EMIT, due), implies(due, run.flag(n) == prints_bit(rule(t)))
    )


def halts_alike(run: Run) -> Formula:
    return eq(run.command(PHASES * steps) == HALT, state(steps) == states)


def in_range(p: Prover) -> None:
    """The bounds on the Turing machine's run and on the compiled tables, which from now on stand in their place."""
    t, i, cell = Var("t"), Var("i"), Var("cell")
    is_state = implies(t <= steps, (state(t) >= 0) & (state(t) <= states))
    p.prove("range of state", is_state, unfold=[state(t)], about=state(t))
    by_induction(p, "range of bits_read", implies(t <= steps, bits_read(t) >= 0), t, bits_read(t), about=bits_read(t))
    is_bit = implies(t <= steps, (tape(t, cell) >= 0) & (tape(t, cell) <= 1))
    by_induction(p, "range of tape", is_bit, t, tape(t, cell), about=tape(t, cell))
    for name, table, size, below in (
        ("command", compiled.command, compiled.instructions, push(STACKS, STACKS)),
        ("if_zero", compiled.if_zero, compiled.instructions, compiled.instructions),
        ("if_one", compiled.if_one, compiled.branching, compiled.instructions),
    ):
        p.prove(f"range of {name}", implies(i >= 0, i < size, (table(i) >= 0) & (table(i) < below)), about=table(i))


def agreement(p: Prover, run: Run) -> Callable[[Value, Value, Value], Term]:
    """`agrees(t, phase, place)` is 1 if the stack machine is right before that phase of step t, at that place."""
    t, phase, place = Var("t"), Var("phase"), Var("place")
    r, h, read, right = rule(t), head(t), bits_read(t), moves_right(rule(t))
    scanned, moved = tape(t, h), head(t + 1)
    # Before each phase but the first: how much of the rule is known, the flag, and what `stacks_hold` takes.
    stages: list[tuple[Term, Value, tuple[Term, Term, Term, Term]]] = [
        (4 * state(t), scanned, (read, t, h - 1, h + 1)),
        (4 * state(t) + 2 * scanned, program.bit(read), (read + 1, t, h - 1, h + 1)),
        (r, 0, (read, t, h - 1, h + 1)),
        (r, writes(r), (read, t, h - 1, h + 1)),
        (r, 0, (read, t + 1, h - 1 + right, h + right)),
        (r, when(right == 1, 0, tape(t + 1, moved)), (read, t + 1, moved - 1, h + right)),
        (r, 0, (read, t + 1, moved - 1, moved)),
        (r, prints_bit(r), (read, t + 1, moved - 1, moved)),
        (r, 0, (read, t + 1, moved - 1, moved)),
    ]
    cases = [implies(phase == 0, in_step(run, t, place))]
    for number, (known, flag, stacks) in enumerate(stages, 1):
        n = PHASES * t + number
        control = eq((run.at(n), run.flag(n)), (number * rules + known, flag))
        cases.append(implies(phase == number, control & stacks_hold(run, n, place, *stacks)))
    return p.define("agrees", [t, phase, place], implies(place >= 0, all_of(*cases)))


def simulating(p: Prover, run: Run, obeyed: str) -> None:
    """Prove the lemmas "in step", "prints alike" and "halts alike". `obeyed` names the assumption `obeys`."""
    t, phase, place, agrees = Var("t"), Var("phase"), Var("place"), agreement(p, run)
    places, going = (0, place - 1, place, place + 1), (t >= 0) & (t < steps)
    written = head(t) + moves_right(rule(t))  # the cell at the top of RIGHT once the bit is written

    def stacks_change(n: Value) -> list[Any]:
        return [fact("the stacks change", n=n, a=a) for a in (INPUT, LEFT, RIGHT)]

    for number, command in enumerate(commands(rule(t))):
        n = PHASES * t + number
        does = implies(going, agrees(t, number, 0) == 1, run.command(n) == command)
        p.prove(f"command {number}", does, use=[obeyed], unfold=[run.command(n)])
        following = agrees(t, number + 1, place) if number + 1 < PHASES else agrees(t + 1, 0, place)
        p.prove(
            f"phase {number}",
            implies(going, *(agrees(t, number, x) == 1 for x in places), following == 1),
            use=[obeyed, f"command {number}", fact("the run goes on", n=n), *stacks_change(n + 1)],
            unfold=[
                *(table(run.at(n)) for table in (compiled.if_zero, compiled.if_one)),
                *(function(t + 1) for function in (state, head, bits_read)),
                *(tape(t + 1, cell) for cell in (written - 1 - place, written + place)),
            ],
        )
    blank = [state(0), bits_read(0), tape(0, head(0) - 1 - place), tape(0, head(0) + place)]
    p.prove("first phase", agrees(0, 0, place) == 1, use=["the run starts", *stacks_change(0)], unfold=blank)
    last = PHASES - 1
    earlier: list[dict[str, Value]] = [{"phase": phase - 1}, {"t": t - 1, "phase": last}]
    p.prove(
        "every phase",
        implies(t >= 0, phase >= 0, phase <= last, PHASES * t + phase <= PHASES * steps, agrees(t, phase, place) == 1),
        use=["first phase", *(f"phase {number}" for number in range(last)), fact(f"phase {last}", t=t - 1)],
        measure=PHASES * t + phase,
        induct=[before | {"place": x} for before in earlier for x in places],
        hide=[p.function("agrees")],
    )
    between_steps = implies(t >= 0, t <= steps, place >= 0, in_step(run, t, place))
    p.prove("in step", between_steps, use=[fact("every phase", phase=0)])
    for number in range(PHASES):
        known = fact("every phase", phase=number, place=0)
        p.prove(f"prints {number}", implies(going, prints_alike(run, t, number)), use=[f"command {number}", known])
    alike = implies(going, phase >= 0, phase <= last, prints_alike(run, t, phase))
    p.prove("prints alike", alike, use=[f"prints {number}" for number in range(PHASES)])
    end = fact("in step", t=steps, place=0)
    p.prove("halts alike", halts_alike(run), use=[end], unfold=[run.command(PHASES * steps)])


stack_run = any_run(compiled, program, PHASES * steps)
time, place, phase = Token("time", below=steps), Length("place", min=0), Token("phase", below=PHASES)


COPYING: dict[str, Any] = {  # a machine that copies its program to both tapes up to the first 0, and its run on 10
    "states": 1,
    "next_state": [1, 0, 1, 0],
    **{table: [0, 1, 0, 1] for table in ("writes", "prints_bit")},
    **{table: [1, 1, 1, 1] for table in ("moves_right", "advances", "prints")},
    "length": 2,
    "p": [1, 0],
    "steps": 2,
    "rule": [1, 0],
}


def compiling(p: Prover) -> None:
    on_request(p, "assumption 1", "assumption 2", "assumption 3")
    in_range(p)
    p.prove("well defined")
    assumed(p, stack_run)
    simulating(p, stack_run, "assumption 3")
    instances = fact("in step", t=time + 1, place=place), fact("prints alike", t=time, phase=phase)
    p.prove("the claim", use=[*instances, "halts alike"])
    at, flag = [0, 4, 8, *range(13, 40, 4), *range(0, 41, 4)], [int(n in (2, 4, 8, 10)) for n in range(21)]
    example(p, **COPYING, at=at, flag=flag, time=0, place=0, phase=PRINTING)


@claim(
    "universal/compiles",
    title="a stack machine simulates any Turing machine",
    source=SOURCE,
    hints=compiling,
    caveat="the machine has one work tape, of bits",
)
def compiles() -> Statement:
    """Ours: take any Turing machine with a one-way program tape, an output tape and one two-way work tape of bits. A
    machine with four stacks and 40 instructions a state does each of its steps in ten: it holds the same tapes, prints
    the same bits, and halts just when the Turing machine does. Its commands are 0 to halt, 1 to print the flag, 2 to
    flip it, 3 + a to pop stack a into it, and 7 + a to push it."""
    alike = all_of(in_step(stack_run, time + 1, place), prints_alike(stack_run, time, phase), halts_alike(stack_run))
    return holds(alike, where=[*stack_run.assumptions, obeys])
