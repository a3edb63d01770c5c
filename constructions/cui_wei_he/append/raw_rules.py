"""Our rules by which a window of two tokens runs a machine from the raw word: no end marks, no head, no spare token.

The string is a row of cells, each a symbol and a state or 0. The first sweep joins each two neighbours into a pair.
Two pairs show three cells, which settle the next content of the middle one, and a pair beside a cell shows an end of
the tape. So 2n - 1 steps of the manager make one step of the machine. The raw word is a row too, in the state RAW.

The tokens are the symbols, which are also the letters; the pad; one for halting in each state; cells; and pairs.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

from verify import Formula, Length, Table, Term, Tokens, Value, all_of, forall, given, recursive, when
from verify.systems import AnyMachine, Machine, machine_tables

from ..lookup import K, f

ANY = AnyMachine()
States, Symbols = ANY.states, ANY.symbols
RAW, PAD, FIRST = States, Symbols, Symbols + States  # Symbols + q is the token for halting in the state q
CELL = Symbols, States + 1

# What the tape first holds for a letter, given whether it is the first and whether it is the last.
marked = Table("marked", (Symbols, 2, 2), below=Symbols)
cells, pairs = Table("cells", (Symbols, States), below=K - FIRST), Table("pairs", CELL * 2, below=K - FIRST)

n, step, place = Length("n", min=0), Length("step", min=0), Length("place", min=0)
word = Tokens("word", n, below=Symbols)
m = recursive("m", lambda _: when(n == 0, 1, n))()  # cells of tape
PERIOD = 2 * m - 1
time_of = recursive("time_of", lambda _, step: (step + 1) * PERIOD)  # at which the string shows this step


def is_cell(a: Term, q: Term) -> Formula:
    return all_of(a >= 0, a < Symbols, q >= 0, q <= RAW)


def has_head(q: Term) -> Formula:
    return (q > 0) & (q < RAW)


def halting(token: Term) -> Formula:
    return (token > PAD) & (token < FIRST)


cell = recursive("cell", lambda _, a, q: when(q == RAW, a, FIRST + cells(a, q)), domain=is_cell)
sent = recursive(  # the state that a cell hands over by this move, or 0
    "sent",
    lambda _, a, q, way: when(has_head(q) & (ANY.move(q, a) == way), ANY.follow(q, a), 0),
    domain=lambda a, q, way: is_cell(a, q),
)
pair = recursive(
    "pair", lambda _, a, q, b, r: FIRST + pairs(a, q, b, r), domain=lambda a, q, b, r: is_cell(a, q) & is_cell(b, r)
)


def stops(a: Term, q: Term) -> Formula:
    return has_head(q) & (ANY.follow(q, a) == 0)


def successor(a: Term, q: Term, b: Term, r: Term, c: Term, s: Term, first: Value, last: Value) -> tuple[Term, Term]:
    """The middle one of three cells after the machine's step. A raw letter is marked, and the first gets the head."""
    symbol = when(r == RAW, marked(b, first, last), when(r > 0, ANY.write(r, b), b))
    arriving = when(sent(a, q, 2) > 0, sent(a, q, 2), sent(c, s, 0))
    return symbol, when(r == RAW, first, when(r > 0, sent(b, r, 1), arriving))


def output(_: object, a: Term, q: Term, b: Term, r: Term, c: Term, s: Term, first: Term, last: Term) -> Term:
    return when(stops(b, r), PAD + r, cell(*successor(a, q, b, r, c, s, first, last)))


def three_cells(a: Term, q: Term, b: Term, r: Term, c: Term, s: Term, first: Term, last: Term) -> Formula:
    return all_of(is_cell(a, q), is_cell(b, r), is_cell(c, s), first >= 0, first <= 1, last >= 0, last <= 1)


middle = recursive("middle", output, domain=three_cells)


def rules() -> list[Any]:
    """What the table f must give. Beyond an end of the tape there is taken to be a cell (0, 0)."""
    two, three = CELL * 2, CELL * 3
    return [
        forall(two, lambda a, q, b, r: f(cell(a, q), cell(b, r)) == pair(a, q, b, r)),
        forall(three, lambda a, q, b, r, c, s: f(cell(a, q), pair(b, r, c, s)) == middle(0, 0, b, r, c, s, 1, 0)),
        forall(three, lambda a, q, b, r, c, s: f(pair(a, q, b, r), pair(b, r, c, s)) == middle(a, q, b, r, c, s, 0, 0)),
        forall(three, lambda a, q, b, r, c, s: f(pair(a, q, b, r), cell(c, s)) == middle(a, q, b, r, 0, 0, 0, 1)),
        forall(CELL, lambda b, r: f(cell(b, r), PAD) == middle(0, 0, b, r, 0, 0, 1, 1)),
        given(f(PAD, PAD) == cell(0, 1)),
    ]


def compiled(machine: Machine, mark: Callable[[str, bool, bool], str]) -> dict[str, Any]:
    """A value for each parameter that meets the rules. Any machine has one, since all its tokens can be different."""
    tables, symbols, actions = machine_tables(machine), range(len(machine.symbols)), machine.numbered
    raw, pad = len(machine.states) + 1, len(symbols)
    marks = [
        [[machine.symbols.index(mark(a, x, y)) for y in (False, True)] for x in (False, True)] for a in machine.symbols
    ]
    every, running = list(product(symbols, range(raw + 1))), list(product(symbols, range(raw)))
    numbers: dict[Any, int] = {piece: n for n, piece in enumerate([*running, *product(every, every)])}
    token = {(a, raw): a for a in symbols} | {piece: pad + raw + n for piece, n in numbers.items()}

    def handed(a: int, q: int, way: int) -> int:
        return action[2] if (action := actions.get((q, a))) and action[1] == way else 0

    def after(left: tuple[int, int], own: tuple[int, int], right: tuple[int, int], first: int, last: int) -> int:
        b, r = own
        if r == raw:
            return token[marks[b][first][last], first]
        if r == 0:
            return token[b, handed(*left, 1) or handed(*right, -1)]
        return token[actions[r, b][0], handed(b, r, 0)] if (r, b) in actions else pad + r

    size, nothing = pad + raw + len(numbers), (0, 0)
    table = [[0] * size for _ in range(size)]
    table[pad][pad] = token[0, 1]
    for x, y, z in product(every, repeat=3):
        table[token[x]][token[y]] = token[x, y]
        table[token[x]][token[y, z]] = after(nothing, y, z, 1, 0)
        table[token[x, y]][token[y, z]] = after(x, y, z, 0, 0)
        table[token[x, y]][token[z]] = after(x, y, nothing, 0, 1)
        table[token[y]][pad] = after(nothing, y, nothing, 1, 1)
    states = range(raw + 1)
    return {
        **tables,
        "K": size,
        "f": table,
        "marked": marks,
        "cells": [[numbers[a, q] for q in range(raw)] for a in symbols],
        "pairs": [[[[numbers[(a, q), (b, r)] for r in states] for b in symbols] for q in states] for a in symbols],
    }
