"""Ours: a ternary looped net for Lemma 5 that fits Definition 1, with one hidden layer and unbounded integers.

The net runs any machine of `stack_machine`, one instruction an iteration. A scale M = 3^depth triples each time. A
stack is a numeral of `depth` digits in base 3, top first, with the digit 2 for the bit 1, so its top bit is 1 exactly
when it is at least 2M/3, and 0 when it is at most M/3. Control lines are 0 or M, so relu(value + line - M) is a gate.

Before that, a loader builds the program's numeral k bits an iteration. It spends three weights on each chunk of k
bits: one points at the unit that has the chunk's value, and two form a shift register.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from verify import Formula, Matrix, Size, Table, Term, Value, construction, eq, recursive, when
from verify.looped import LoopedNet, fixed, looped_net

from .copies import units, vector
from .stack_machine import EMIT, FLIP, HALT, INPUT, STACKS, bits_of, interpreter, pop, push

three_to = recursive("three_to", lambda self, n: when(n <= 0, 1, 3 * self(n - 1)))


def numerals(name: str, bit: Callable[[Term, Term], Value]) -> Any:
    """f(n, a) has the digits 2 bit(a, 0) to 2 bit(a, n - 1) in base 3, the first the most significant."""
    return recursive(name, lambda self, n, a: when(n <= 0, 0, 3 * self(n - 1, a) + 2 * bit(a, n - 1)))


class Tables(NamedTuple):
    """A stack machine in terms. Its first `branching` instructions are those that look at the flag."""

    instructions: Term
    branching: Term
    stacks: Any  # a term, or an integer
    entry: Value
    command: Callable[[Value], Term]
    if_zero: Callable[[Value], Term]
    if_one: Callable[[Value], Term]


class Program:
    """A program in terms, cut into `chunks` chunks of k bits. After its end come zeros."""

    def __init__(self, bits: Callable[[Value], Term], length: Term, k: Term | int, chunks: Term) -> None:
        self.bits, self.length, self.k, self.chunks = bits, length, k, chunks
        self.radix: Term | int = 3**k if isinstance(k, int) else three_to(k)
        self.excerpt = numerals("excerpt", lambda start, place: self.bit(start + place))  # n bits from a start

    def bit(self, place: Term) -> Term:
        return when((place >= 0) & (place < self.length), self.bits(place), 0)

    def chunk(self, number: Term) -> Term:
        value: Term = self.excerpt(self.k, self.k * number)
        return value

    @property
    def loaded_at(self) -> Term:
        """The loader's last iteration. The next hands the program to the machine."""
        return (self.k + 1) * self.chunks + self.k + 3


def on(wanted: Value) -> Callable[[Term], Formula]:
    return lambda place: place == wanted


def universal_net(machine: Tables, program: Program) -> LoopedNet:
    instructions, branching, stacks, entry, command, if_zero, if_one = machine
    commands, radix, chunks, chunk = push(stacks, stacks), program.radix, program.chunks, program.chunk

    # The machine's part of the state, and its hidden units.
    halt, emit, bit, scale, triple = map(units, ("halt", "emit", "bit", "scale", "triple"))  # triple is 3M
    flag, control = units("flag", copies=3), units("control", instructions, copies=3)
    line, stack = units("line", commands, copies=2), units("stack", stacks, copies=3)
    machine_state = (halt, emit, bit, scale, triple, flag, control, line, stack)

    halting, emitting, shown = map(units, ("halting", "emitting", "shown"))
    growth, flipped = units("growth", copies=3), units("flipped", copies=3)
    zero, one, kept = units("zero", instructions), units("one", branching), units("kept", stacks)
    popped, past_third, past_two_thirds = (units(name, stacks, copies=6) for name in ("popped", "over_1", "over_2"))
    pushed, pushed_bit = (units(name, stacks, copies=2) for name in ("pushed", "pushed_bit"))

    def on_pop(place: Term, a: Term) -> Formula:
        return a == place - pop(0)

    def on_push(place: Term, a: Term) -> Formula:
        return eq(a, place - pop(0) - stacks)

    machine_up = (
        (line.to(halting, 1, on(HALT)) + line.to(emitting, 1, on(EMIT)) + flag.to(shown) + triple.to(growth))
        + (line.to(flipped, 1, on(FLIP)) - flag.to(flipped))
        # One of these units is 3M: that of the current instruction and the way that it goes.
        + (control.to(zero, 3, eq) - flag.to(zero, 3, lambda i: i < branching))
        + (control.to(one, 3, eq) + flag.to(one, 3) - triple.to(one))
        # A stack s that is popped has relu(3s - M) - relu(3s - 2M) = M times its top bit.
        + stack.to(kept, 3, eq)
        + (stack.to(popped, 1, eq) + line.to(popped, 1, on_pop) - scale.to(popped))
        + (stack.to(past_third, 3, eq) + line.to(past_third, 2, on_pop) - triple.to(past_third))
        + (stack.to(past_two_thirds, 3, eq) + line.to(past_two_thirds, 1, on_pop) - triple.to(past_two_thirds))
        + (stack.to(pushed, 1, eq) + line.to(pushed, 1, on_push) - scale.to(pushed))
        + (flag.to(pushed_bit) + line.to(pushed_bit, 1, on_push) - scale.to(pushed_bit))
    )
    machine_down = (
        (halting.to(halt) + emitting.to(emit) + shown.to(bit) + growth.to(scale) + growth.to(triple, 3))
        + (flipped.to(flag, 3) + past_third.to(flag, 3) - past_two_thirds.to(flag, 3))
        + (zero.to(control, 1, lambda i, j: j == if_zero(i)) + zero.to(line, 1, lambda i, j: j == command(if_zero(i))))
        + (one.to(control, 1, lambda i, j: j == if_one(i)) + one.to(line, 1, lambda i, j: j == command(if_one(i))))
        # At the new scale a stack is 3s if left alone, 9s - 6M top if popped, and s + 2M flag if pushed.
        + (kept.to(stack, 1, eq) + popped.to(stack, 6, eq))
        + (-past_third.to(stack, 6, eq) + past_two_thirds.to(stack, 6, eq))
        + (pushed_bit.to(stack, 2, eq) - pushed.to(stack, 2, eq))
    )

    # The loader's part of the state, and its hidden units.
    started, busy, numeral = map(units, ("started", "busy", "numeral"))
    unit, chaser = units("unit", copies=2), units("chaser", copies=2)
    pulse, cell = units("pulse", radix), units("cell", chunks)
    loader_state = (started, pulse, cell, busy, numeral, unit, chaser)

    gate, head, digit, ended = map(units, ("gate", "head", "digit", "ended"))
    value, shifted = units("value", radix), units("shifted", chunks - 1)
    old_numeral, old_unit = (units(name, copies=radix) for name in ("old_numeral", "old_unit"))
    handed_numeral = units("handed", copies=radix)
    old_chaser, handed_unit = (units(name, copies=3 * radix) for name in ("old_chaser", "handed_unit"))

    loader_up = (
        # At iteration 2 the unit value[j] is j + 1. A cell holds its chunk plus 1, to differ from an empty one.
        (gate.fill(1) - started.to(gate) + pulse.to(value, 1, lambda i, j: i <= j))
        + cell.to(shifted, 1, lambda i, j: j == i - 1)
        + (cell.to(head, 1, on(0)) + cell.to(digit, 1, on(0)) - digit.fill(1))
        + (busy.to(ended) - cell.to(ended, 1, on(0)))
        + (numeral.to(old_numeral) + unit.to(old_unit) + chaser.to(old_chaser))
        # No bounded signal can switch an unbounded one. So when the cells run out a chaser starts at 1, and grows
        # three times as fast as the numeral's unit. These two units are 0 until it catches up, then take over both.
        + (numeral.to(handed_numeral) + chaser.to(handed_numeral, 2) - unit.to(handed_numeral, 2))
        + (chaser.to(handed_unit, 2) - unit.to(handed_unit))
    )
    loader_down = (
        (started.fill(1) + gate.to(pulse) + head.to(busy) - digit.to(busy))
        + (value.to(cell, 1, lambda i, j: i == chunk(j)) + shifted.to(cell, 1, eq))
        + (old_numeral.to(numeral, radix) - handed_numeral.to(numeral, radix) + digit.to(numeral))
        + (old_unit.to(unit, radix) - handed_unit.to(unit, radix) + value.to(unit, 1, on(0)))
        + (old_chaser.to(chaser, 3 * radix) - handed_unit.to(chaser, 3 * radix) + ended.to(chaser))
        + (handed_numeral.to(stack, 1, on(INPUT)) + handed_unit.to(scale) + handed_unit.to(triple, 3))
        + (handed_unit.to(control, 1, on(entry)) + handed_unit.to(line, 1, on(command(entry))))
    )

    state = [part.block for part in (*machine_state, *loader_state)]
    return looped_net(state, machine_up + loader_up, machine_down + loader_down)


def configuration(
    net: LoopedNet, machine: Tables, M: Term, at: Value, flag: Value, stack: Callable[[Term], Value]
) -> Matrix:
    """The machine's part of the state, but for the channels, at scale M and at this instruction."""
    return vector(
        net,
        scale=M,
        triple=3 * M,
        flag=when(eq(flag, 1), M, 0),
        stack=stack,
        control=lambda i: when(i == at, M, 0),
        line=lambda c: when(c == machine.command(at), M, 0),
    )


def channels(net: LoopedNet, command: Term, flag: Term, M: Term) -> Matrix:
    """The channels after an iteration at scale M that has this command and this flag."""
    return vector(net, halt=when(command == HALT, M, 0), emit=when(command == EMIT, M, 0), bit=when(flag == 1, M, 0))


def any_machine() -> Tables:
    instructions, stacks = Size("instructions"), Size("stacks")
    branching = Size("branching", min=0, max=instructions)
    return Tables(
        instructions,
        branching,
        stacks,
        entry=Size("entry", min=0, max=instructions - 1),
        command=Table("command", (instructions,), below=push(stacks, stacks)),
        if_zero=Table("if_zero", (instructions,), below=instructions),
        if_one=Table("if_one", (branching,), below=instructions),
    )


# The net of every machine, program and chunk size.
length = Size("length")
machine, program = any_machine(), Program(Table("program", (length,), below=2), length, Size("k"), Size("chunks"))
net = universal_net(machine, program)


def settings(text: str, k: int = 3) -> dict[str, Any]:
    """The values at which the net is the interpreter with this program."""
    tables, bits = interpreter(), bits_of(text)
    sizes = {"instructions": len(tables.command), "branching": len(tables.if_one), "stacks": STACKS}
    return sizes | vars(tables) | {"program": bits, "length": len(bits), "k": k, "chunks": -(-len(bits) // k)}


@construction("universal")
def universal(program: str = ",[>,.<,]!1110110") -> LoopedNet:
    """The universal ternary net, loaded with a program: code from +<>[].,  and then optionally ! and its input bits."""
    return fixed(net, **settings(program))
