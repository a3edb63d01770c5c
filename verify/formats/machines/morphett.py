"""The text of Morphett's simulator: on each line a state, the symbol read, the symbol written, a move and a state."""

import re

from ...kernel.errors import Malformed
from .description import Machine, Rule, Rules, Situation, character, check_pairs, some_of, unknown_start

ANY, START = "*", "0"
MOVES = {"l": -1, ANY: 0, "r": 1}
INITIAL_TAPE = re.compile(r"\$INITIAL_TAPE:(.*)")


def parse(text: str, blank: str | None, start: str | None) -> Machine:
    listed, lines, warnings, word = Rules(), dict[Situation, int](), [], ""
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition(";")
        if offered := INITIAL_TAPE.search(comment):
            word = offered[1].strip()
        if fields := code.split():
            situation, rule = rule_in(fields, f"line {number}")
            if situation in lines:
                warnings.append(
                    f"line {lines[situation]}: the rule has no effect, since line {number} has the same state and "
                    "symbol, and Morphett's simulator takes the later one"
                )
            lines[situation] = number
            listed.put(*situation, rule)
    if not listed:
        raise Malformed("there is no rule in it")
    named = [name for (state, _), rule in listed.items() if rule for name in (state, rule.state) if name != ANY]
    starts_as_usual = any(state in (START, ANY) for state, _ in listed)
    if start is None and not starts_as_usual:
        raise Malformed(
            f"there is no rule for the state {START}, in which a machine in Morphett's text starts; "
            f"name another with --start: its states are {some_of(named)}"
        )
    if start is not None and start not in named + [START] * starts_as_usual:
        raise unknown_start(start, named)
    start, blank = start or START, "_" if blank is None else blank
    states = [state for state in dict.fromkeys([start, *named]) if state[:4].lower() != "halt"]
    rules = resolved(listed, states)
    return Machine(start, blank, rules, input=word, spellings={" ": blank}, pointer=ANY, warnings=tuple(warnings))


def rule_in(fields: list[str], place: str) -> tuple[Situation, Rule]:
    if len(fields) < 5 or fields[5:] not in ([], ["!"]):  # "!" sets a breakpoint
        found = " ".join(fields)[:60]
        raise Malformed(f"{place}: expected a state, a symbol, a new symbol, a move and a new state, found {found!r}")
    state, read, write, move, target = fields[:5]
    if not (state + target).isprintable():
        raise Malformed(f"{place}: the name of a state has a character that cannot be printed")
    if move.lower() not in MOVES:
        raise Malformed(f"{place}: a move must be l, r or *, not {move[:20]!r}")
    old, new = (None if symbol == ANY else character(symbol, place) for symbol in (read, write))
    return (state, old), Rule(new, MOVES[move.lower()], state if target == ANY else target)


def resolved(listed: Rules, states: list[str]) -> Rules:
    """A state's own rules come first, its wildcard among them, and then those for any state."""
    shared = {symbol: rule for (state, symbol), rule in listed.items() if state == ANY and rule}
    check_pairs(len(states), len(shared))
    working = set(states)
    rules = Rules({situation: rule for situation, rule in listed.items() if situation[0] in working})
    for state in states:
        if (state, None) not in rules:
            for symbol, rule in shared.items():
                rules.setdefault((state, symbol), rule._replace(state=state) if rule.state == ANY else rule)
    return rules
