"""Ours: a machine with stacks of bits and one flag, and its interpreter for a one-bit dialect of Brainfuck.

An instruction has a command, and goes on to one of two instructions by the flag as it was before the command.

    HALT, EMIT      halt; print the flag
    FLIP            the flag becomes its opposite
    pop(a)          the flag becomes the top bit of stack a, which is removed; an empty stack gives 0
    push(a)         put the flag on stack a

Every command but FLIP and pop clears the flag.

The dialect is Boolfuck's, with `.` for output. A program is its code, then optionally `!` and the bits that `,` reads.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias, TypeVar

from verify import Malformed, Term

A = TypeVar("A", int, Term)
HALT, EMIT, FLIP, FIRST_POP = range(4)
INPUT, AHEAD, BEHIND, LEFT, RIGHT, DEPTH = range(STACKS := 6)  # the code and the tape are each two stacks
SYMBOLS = "$+[<>].,"  # three bits each; the end mark $ and the brackets have codes that read the same backwards


def pop(stack: A) -> A:
    return FIRST_POP + stack


def push(stack: A, stacks: A) -> A:
    return FIRST_POP + stacks + stack


@dataclass(frozen=True)
class Instruction:
    command: int
    if_zero: "Target"
    if_one: "Target"


Target: TypeAlias = Instruction | str  # a string is the name of a routine


@dataclass(frozen=True)
class Machine:
    """Instructions by number. Only the first `len(if_one)` of them branch; the others always go to `if_zero`."""

    command: tuple[int, ...]
    if_zero: tuple[int, ...]
    if_one: tuple[int, ...]
    entry: int


def do(*commands: int, then: Target, if_one: Target | None = None) -> Instruction:
    """The commands in turn. The last branches on the flag that the one before it leaves."""
    first, *rest = commands
    if rest:
        then, if_one = do(*rest, then=then, if_one=if_one), None
    return Instruction(first, then, if_one or then)


def put(stack: int) -> int:
    return push(stack, STACKS)


def carry(source: int, target: int, cases: Mapping[str, Target], otherwise: Target, read: str = "") -> Target:
    """Move one symbol between two stacks, and go on by which it is."""
    if len(read) == 3:
        return cases.get(SYMBOLS[int(read, 2)], otherwise)
    zero, one = (carry(source, target, cases, otherwise, read + bit) for bit in "01")
    return do(pop(source), put(target), then=zero, if_one=one)


def routines() -> dict[str, Target]:
    """The head is at the top of RIGHT, and DEPTH counts open brackets in unary."""
    execute = {
        "$": do(HALT, then="fetch"),
        "+": do(pop(RIGHT), FLIP, put(RIGHT), then="fetch"),
        "<": do(pop(LEFT), put(RIGHT), then="fetch"),
        ">": do(pop(RIGHT), put(LEFT), then="fetch"),
        ",": do(pop(RIGHT), pop(INPUT), put(RIGHT), then="fetch"),
        ".": do(pop(RIGHT), put(RIGHT), then=do(EMIT, then="fetch"), if_one=do(FLIP, EMIT, then="fetch")),
        "[": do(pop(RIGHT), put(RIGHT), then="skip", if_one="fetch"),
    }
    skip = {"[": do(FLIP, put(DEPTH), then="skip"), "]": do(pop(DEPTH), FLIP, then="fetch", if_one="skip")}
    back = {
        "]": do(FLIP, put(DEPTH), then="back"),
        "[": do(pop(DEPTH), pop(DEPTH), put(DEPTH), then="fetch", if_one="back"),
    }
    return {
        "load": carry(INPUT, BEHIND, {"$": do(*[pop(BEHIND)] * 3, then="rewind")}, "load"),
        "rewind": carry(BEHIND, AHEAD, {"$": do(*[pop(AHEAD)] * 3, then="fetch")}, "rewind"),
        "fetch": carry(AHEAD, BEHIND, execute, "back"),
        "skip": carry(AHEAD, BEHIND, skip, "skip"),
        "back": carry(BEHIND, AHEAD, back, "back"),
    }


@cache
def interpreter() -> Machine:
    """The machine that runs the program on its stack INPUT. Equal instructions are shared."""
    named = routines()

    def resolve(target: Target) -> Instruction:
        return target if isinstance(target, Instruction) else resolve(named[target])

    found = [resolve("load")]
    for instruction in found:
        targets = dict.fromkeys(map(resolve, (instruction.if_zero, instruction.if_one)))
        found += [target for target in targets if target not in found]
    branching = [instruction for instruction in found if instruction.if_zero != instruction.if_one]
    order = list(dict.fromkeys([*branching, *found]))

    def number(target: Target) -> int:
        return order.index(resolve(target))

    return Machine(
        command=tuple(instruction.command for instruction in order),
        if_zero=tuple(number(instruction.if_zero) for instruction in order),
        if_one=tuple(number(instruction.if_one) for instruction in branching),
        entry=number("load"),
    )


def parse(program: str) -> tuple[str, str, dict[int, int]]:
    """The code, the input bits, and the place of the partner of each bracket. White space is ignored."""
    code, _, data = "".join(program.split()).partition("!")
    for place, symbol in enumerate(f"{code}!{data}", 1):
        if place != len(code) + 1 and symbol not in (SYMBOLS[1:] if place <= len(code) else "01"):
            raise Malformed(
                f"program: symbol {place} is {symbol!r}; write code from + < > [ ] . and , then ! and any input bits"
            )
    partner, opened = {}, []
    for place, symbol in enumerate(code):
        if symbol == "[":
            opened.append(place)
        elif symbol == "]":
            if not opened:
                raise Malformed(f"program: the ] at symbol {place + 1} closes no [")
            partner[place] = opened.pop()
            partner[partner[place]] = place
    if opened:
        raise Malformed(f"program: the [ at symbol {opened[-1] + 1} is never closed")
    return code, data, partner


def bits_of(program: str) -> list[int]:
    """Three bits for each symbol and for the end mark, then the input at one bit a bit."""
    code, data, _ = parse(program)
    return [int(bit) for bit in "".join(f"{SYMBOLS.index(symbol):03b}" for symbol in code + "$") + data]


def interpret(program: str, max_steps: int) -> str | None:
    """What the program prints, by a plain interpreter, or None if it has not ended after this many symbols."""
    code, data, partner = parse(program)
    tape, unread, printed = defaultdict[int, int](int), iter(data), ""
    head = place = 0
    for _ in range(max_steps):
        if place == len(code):
            break
        match code[place]:
            case "+":
                tape[head] ^= 1
            case "<":
                head -= 1
            case ">":
                head += 1
            case ".":
                printed += str(tape[head])
            case ",":
                tape[head] = int(next(unread, "0"))
            case "[" if not tape[head]:
                place = partner[place]
            case "]" if tape[head]:
                place = partner[place]
        place += 1
    return printed if place == len(code) else None
