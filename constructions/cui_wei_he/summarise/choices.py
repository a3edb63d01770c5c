"""Footnote 2: with a set of next tokens in place of one, a summarising system is a nondeterministic automaton."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice, product

from verify import Procedure, Tested, claim
from verify.systems import System, summarising

from .. import PAPER

Window = tuple[int, ...]
Options = Mapping[Window, Sequence[int]]  # a model: the tokens that it may give after each window
ACCEPT, REJECT, SUMMARY, LETTERS, NOTES = 0, 1, 2, (3, 4), (5, 6, 7)
WORDS = [word for length in range(6) for word in product(LETTERS, repeat=length)]
MODELS = 4  # for each size of window


def reachable(start: Iterable[Window], successors: Callable[[Window], Iterable[Window]]) -> set[Window]:
    found = list(start)
    for string in found:
        found += [new for new in set(successors(string)) if new not in found]
    return set(found)


def by_automaton(options: Options, window: int) -> set[Window]:
    """The words that an automaton over buffers accepts. It is written out here, and knows nothing of the manager."""

    def reading(buffer: Window, token: int) -> list[Window]:
        longer = (*buffer, token)
        return [longer] if len(longer) < window - 1 else [(x,) for x in options[SUMMARY, *longer]]

    def decoding(buffer: Window) -> list[Window]:
        return [new for token in options[buffer] if token > REJECT for new in reading(buffer, token)]

    def accepts(word: Window) -> bool:
        buffers: set[Window] = {()}
        for letter in word:
            buffers = {new for buffer in buffers for new in reading(buffer, letter)}
        return any(ACCEPT in options[buffer] for buffer in reachable(buffers, decoding))

    return set(filter(accepts, WORDS))


def by_manager(options: Options, window: int) -> set[Window]:
    """The words on which some choice at each step leads the manager to accept."""
    manager = summarising(window, SUMMARY, [ACCEPT, REJECT])
    systems = [System(model, manager) for model in without_choice(options)]

    def successors(string: Window) -> list[Window]:
        runs = [system.run(string, 1) for system in systems] if string[:1] != (-1,) else []
        return [tuple(run.string) if run.result is None else (-1, run.result) for run in runs]

    return {word for word in WORDS if (-1, ACCEPT) in reachable([word], successors)}


def without_choice(options: Options) -> list[dict[Window, int]]:
    return [{shown: tokens[side] for shown, tokens in options.items()} for side in (0, -1)]


def telling_models(window: int) -> Iterator[Options]:
    """Seeded models that accept a quarter to three quarters of the words, some of them only by mixing their choices."""
    tokens = *LETTERS, *NOTES
    for chance in map(random.Random, count()):
        short = (shown for length in range(window - 1) for shown in product(tokens, repeat=length))
        options = {shown: chance.choices([ACCEPT, REJECT, *NOTES], [2, 6, 1, 1, 1], k=2) for shown in short}
        for shown in product(tokens, repeat=window - 1):
            options[SUMMARY, *shown] = chance.sample(NOTES, chance.choice([1, 1, 2]))
        accepted = by_automaton(options, window)
        plain = (by_automaton({shown: [x] for shown, x in model.items()}, window) for model in without_choice(options))
        if len(WORDS) <= 4 * len(accepted) <= 3 * len(WORDS) and accepted.difference(*plain):
            yield options


def failures() -> Iterator[str]:
    for window in (3, 4):
        for number, options in enumerate(islice(telling_models(window), MODELS), 1):
            for word in sorted(by_automaton(options, window) ^ by_manager(options, window), key=len):
                yield f"at N = {window}, with model {number}, the automaton and the manager differ on {word}"


@claim(
    "summarise/nondeterministic",
    title="with a choice of next tokens, the system is an NFA",
    source=f"{PAPER}, section 5.1, Prop. 5.1, with footnote 2",
    origin="printed",
    expected="tested",
)
def nondeterministic() -> Procedure:
    """With a set of next tokens, the language is that of a nondeterministic automaton whose states are the buffers."""
    scope = (
        f"N = 3 and 4, each with {MODELS} seeded models that accept from a quarter to three quarters of the words, "
        "some only by mixing their choices; every word of up to 5 letters"
    )
    return Tested(scope, lambda: next(failures(), None))
