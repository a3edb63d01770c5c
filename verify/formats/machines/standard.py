"""bbchallenge's standard text, such as 1RB1LB_1LA1RZ: a row for each state, and in it a triple for each symbol."""

import re
from string import ascii_uppercase, digits

from ...kernel.errors import Malformed
from .description import Machine, Rule, Situation, unknown_start

LOOKS_STANDARD = re.compile(r"([0-9][A-Za-z]{2}|---)[\w-]*", re.ASCII)


def parse(text: str, blank: str | None, start: str | None) -> Machine:
    rows = text.strip().upper().split("_")
    states, symbols = ascii_uppercase[: len(rows)], digits[: len(rows[0]) // 3]
    if len(rows) >= len(ascii_uppercase) or len(rows[0]) > 3 * len(digits):
        raise Malformed("standard text has room for 25 states and 10 symbols")
    rules: dict[Situation, Rule | None] = {}
    for state, row in zip(states, rows, strict=True):
        if len(row) != 3 * len(symbols):
            raise Malformed(
                f"state {state}: expected {3 * len(symbols)} characters, 3 for each symbol, found {row[:40]!r}"
            )
        for at, symbol in enumerate(symbols):
            triple = row[3 * at : 3 * at + 3]
            write, move, target = ("1" if "1" in symbols else "0", "R", "Z") if triple == "---" else tuple(triple)
            if write not in symbols or move not in "LR" or target not in ascii_uppercase:
                raise Malformed(
                    f"state {state}, symbol {symbol}: expected --- or a symbol from 0 to {symbols[-1]}, L or R, and a "
                    f"letter (any past {states[-1]} halts), found {triple!r}"
                )
            rules[state, symbol] = Rule(write, 1 if move == "R" else -1, target)
    if (first := "A" if start is None else start.upper()) not in tuple(states):
        raise unknown_start(first, states)
    return Machine(first, "0" if blank is None else blank, rules)
