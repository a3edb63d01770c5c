"""A deterministic Turing machine with one tape, in its author's own names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ...kernel.errors import Malformed
from ...support import limits

Situation: TypeAlias = tuple[str, str | None]  # a state and the symbol read; None is any symbol without its own rule


class Rule(NamedTuple):
    write: str | None  # None keeps the symbol
    move: int  # -1, 0 or 1
    state: str


@dataclass(frozen=True)
class Machine:
    """It halts where it has no rule, or its rule is None. Symbols are single characters."""

    start: str
    blank: str
    rules: Mapping[Situation, Rule | None]
    letters: str = ""  # symbols beyond those that its rules name
    input: str = ""  # the word that its file offers
    accepting: frozenset[str] | None = None  # if its format has accepting states
    spellings: Mapping[str, str] = field(default_factory=dict)  # of symbols in an input
    pointer: str | None = None  # in an input, it stands before the cell where the head starts
    warnings: tuple[str, ...] = field(default=(), compare=False)  # about rules in its file that have no effect

    def __post_init__(self) -> None:
        if len(self.blank) != 1:
            raise Malformed(f"the blank must be one character, not {self.blank[:20]!r}")
        if any(len(symbol) != 1 for symbol in self.symbols):
            raise Malformed("each symbol of a machine must be one character")
        if any(rule and rule.move not in (-1, 0, 1) for rule in self.rules.values()):
            raise Malformed("each move of a machine must be -1, 0 or 1")
        check_pairs(len(self.states), len(self.symbols))

    @cached_property
    def states(self) -> tuple[str, ...]:
        """The start comes first."""
        targets = (rule.state for rule in self.rules.values() if rule)
        return tuple(dict.fromkeys([self.start, *(state for state, _ in self.rules), *targets]))

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """The blank comes first."""
        named = {symbol for (_, read), rule in self.rules.items() for symbol in (read, rule and rule.write)}
        return self.blank, *sorted({*(s for s in named if s is not None), *self.letters} - {self.blank})

    @cached_property
    def numbered(self) -> Mapping[tuple[int, int], tuple[int, int, int]]:
        """Its rules, with wildcards spelt out, states numbered from 1 and symbols from 0."""
        symbols = {name: n for n, name in enumerate(self.symbols)}
        states = {name: n for n, name in enumerate(self.states, 1)}
        rules = {(states[q], symbols[a]): self.rule(q, a) for q in states for a in symbols}
        return {at: (symbols[rule.write or ""], rule.move, states[rule.state]) for at, rule in rules.items() if rule}

    @property
    def reads_blank(self) -> bool:
        return any(self.rule(state, self.blank) for state in self.states)

    def rule(self, state: str, symbol: str) -> Rule | None:
        """What it does, with the symbol written spelt out."""
        rule = self.rules.get((state, symbol), self.rules.get((state, None)))
        return rule._replace(write=symbol) if rule and rule.write is None else rule

    def over(self, letters: Iterable[str]) -> "Machine":
        """The same machine, with these letters among its symbols."""
        new = set(letters).difference(self.symbols)
        return replace(self, letters=self.letters + "".join(sorted(new))) if new else self

    def tape(self, word: str | None = None) -> tuple[str, int]:
        """The cells that a word fills, at least one, and where the head starts. By default, the file's own word."""
        word = "".join(self.spellings.get(letter, letter) for letter in (self.input if word is None else word))
        before, pointer, after = word.partition(self.pointer) if self.pointer else ("", "", word)
        if not pointer:
            return word or self.blank, 0
        if pointer in after:
            raise Malformed(f"the input has more than one {pointer!r}, which marks where the head starts")
        return before + (after or self.blank), len(before)


def check_pairs(states: int, symbols: int) -> None:
    if states * symbols > limits.MACHINE_PAIRS:
        raise Malformed(f"{states:,} states times {symbols:,} symbols is past the limit of {limits.MACHINE_PAIRS:,}")


class Rules(dict[Situation, Rule | None]):
    """Gathers the rules of a file."""

    def put(self, state: str, symbol: str | None, rule: Rule) -> None:
        self[state, symbol] = rule._replace(write=symbol) if rule.write is None else rule

    def add(self, state: str, symbol: str | None, rule: Rule, place: str) -> None:
        """Refuses a choice between two."""
        earlier = self.get((state, symbol))
        self.put(state, symbol, rule)
        if earlier not in (None, self[state, symbol]):
            raise nondeterministic(place, state, symbol)


def nondeterministic(place: str, state: str, symbol: str | None) -> Malformed:
    read = "any symbol" if symbol is None else repr(symbol[:40])
    return Malformed(
        f"{place}: the machine is nondeterministic: the state {state[:40]!r} has two rules for {read}; "
        "only deterministic machines are supported"
    )


def unknown_start(start: str, states: Iterable[str]) -> Malformed:
    return Malformed(f"it cannot start in the state {start[:40]!r}: its states are {some_of(states)}")


def some_of(states: Iterable[str]) -> str:
    names = [repr(state[:40]) for state in dict.fromkeys(states)]
    return ", ".join(names[:8]) + ", ..." * (len(names) > 8)


def character(text: str, place: str) -> str:
    if len(text) != 1:
        raise Malformed(f"{place}: a symbol must be one character, not {text[:20]!r}")
    return text


def multi_tape(place: str) -> Malformed:
    return Malformed(f"{place}: the machine is multi-tape; only machines with a single tape are supported")
