"""The finite automaton of a summarising system, and the shortest word on which a system errs."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

from ..kernel.errors import Malformed, Undecided
from ..kernel.language.iterators import replayed
from ..support import limits
from .running import MAX_STEPS, System, Window

S = TypeVar("S", bound=Hashable)


@dataclass(frozen=True)
class Automaton:
    """A deterministic one, which starts in state 0. `moves[state][n]` is its next state on the n-th letter."""

    letters: str
    moves: tuple[tuple[int, ...], ...]
    accepting: frozenset[int]

    @staticmethod
    def explore(letters: str, start: S, move: Callable[[S, str], S], accepts: Callable[[S], bool]) -> "Automaton":
        """The part of an automaton over any hashable states that can be reached from its start."""
        states, numbers, moves = [start], {start: 0}, []
        for state in states:
            targets = [move(state, letter) for letter in letters]
            for target in targets:
                if numbers.setdefault(target, len(states)) == len(states):
                    states.append(target)
            check_states(len(states))
            moves.append(tuple(numbers[target] for target in targets))
        return Automaton(letters, tuple(moves), frozenset(n for n, state in enumerate(states) if accepts(state)))

    def accepts(self, word: str) -> bool:
        state = 0
        for letter in word:
            if letter not in self.letters:
                raise Malformed(f"{letter!r} is not one of the letters {self.letters!r}")
            state = self.moves[state][self.letters.index(letter)]
        return state in self.accepting

    def minimal(self) -> "Automaton":
        """By Moore's refinement. Automata of one language, with the same letters, give equal results."""
        classes, count = [int(state in self.accepting) for state in range(len(self.moves))], 0
        while count != (count := len(set(classes))):
            signatures = [(own, *(classes[t] for t in row)) for own, row in zip(classes, self.moves, strict=True)]
            first: dict[tuple[int, ...], int] = {}
            classes = [first.setdefault(signature, state) for state, signature in enumerate(signatures)]

        def move(state: int, letter: str) -> int:
            return classes[self.moves[state][self.letters.index(letter)]]

        return Automaton.explore(self.letters, 0, move, self.accepting.__contains__)


def automaton(system: System, letters: Mapping[str, int], accepting: Collection[int]) -> Automaton:
    """The minimal automaton of the words on which a summarising system stops with an accepting token.

    `letters` gives the token of each letter. A state is what the string shrinks to before the next letter is needed.
    """
    if (trigger := system.manager.trigger) is None:
        raise Malformed(f"only a summarising system has an automaton, and this manager is {system.manager.name}")
    full, accepting, names = system.number(trigger), replayed(accepting), alphabet(letters)
    check_states(len(set(letters.values())) ** (full - 1))  # each string that is too short to summarise is a state

    def move(buffer: Window | None, letter: str) -> Window | None:
        if buffer is None:  # the model had no summary to give
            return None
        running = system.start([*buffer, letters[letter]])
        while len(running.string) >= full or running.registers.get("moving"):
            if not running.step():
                return None
        return tuple(running.string)

    def accepts(buffer: Window | None) -> bool:
        if buffer is None:
            return False
        running, seen = system.start(buffer), set[Window]()
        while running.step():
            now = *running.string, *(v for name, v in running.registers.items() if name not in ("low", "high"))
            if now in seen:
                return False
            if len(seen) > limits.AUTOMATON_STATES:
                raise Undecided(f"a run goes through more than the limit of {limits.AUTOMATON_STATES:,} strings")
            seen.add(now)
        return running.result in accepting

    start: Window | None = ()
    return Automaton.explore(names, start, move, accepts).minimal()


def check_states(count: int) -> None:
    if count > limits.AUTOMATON_STATES:
        raise Undecided(f"the automaton has more than the limit of {limits.AUTOMATON_STATES:,} states")


def alphabet(letters: Mapping[str, int]) -> str:
    if not letters or not all(isinstance(letter, str) and len(letter) == 1 for letter in letters):
        raise Malformed("letters must map one or more single characters to their tokens")
    return "".join(letters)


def words(letters: Sequence[str], longest: int) -> Iterator[str]:
    """Every word up to this length, the shortest first."""
    return ("".join(word) for length in range(longest + 1) for word in product(replayed(letters), repeat=length))


def disagreement(
    system: System,
    letters: Mapping[str, int],
    accepting: Collection[int],
    language: Callable[[str], bool],
    max_length: int = 12,
    max_steps: int = MAX_STEPS,
) -> str | None:
    """A shortest word that just one of the system and the language accepts, or None if there is none so short.

    A summarising system that never stops rejects. Under another manager, a run past `max_steps` raises `Undecided`.
    """

    def by_running(word: str) -> bool:
        if (result := system.run([letters[letter] for letter in word], max_steps).result) is None:
            raise Undecided(f"on the word {word!r} the system has not stopped after {max_steps:,} steps")
        return result in replayed(accepting)

    accepts = by_running if system.manager.trigger is None else automaton(system, letters, accepting).accepts
    for count, word in enumerate(words(alphabet(letters), max_length)):
        if count == limits.SEARCHED_WORDS:
            raise Undecided(f"they agree below length {len(word)}, where the limit of {count:,} words was reached")
        if accepts(word) != bool(language(word)):
            return word
    return None
