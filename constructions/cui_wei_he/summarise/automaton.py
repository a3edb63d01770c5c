"""The finite automaton of a summarising system, for every model and every window of N >= 3 tokens.

A table cannot have N indices for an unknown N, so strings are numbered: the empty one is 0, and adding the token a to
the string b gives b K + a + 1. No two strings share a number, so every model is a table over numbers. The automaton's
state is the number of the paper's buffer, which holds at most N - 2 tokens.
"""

from collections.abc import Callable

from verify import (
    Formula,
    Size,
    Table,
    Term,
    Value,
    all_of,
    implies,
    recursive,
    when,
)
from verify.systems import AnyAnswers, summarising, watch

K, N, Windows = Size("K"), Size("N", min=3), Size("Windows")
summary = Size("summary", min=0, max=K - 1)
table, halting = Table("table", [Windows], below=K), Table("halting", [K], below=2)


def halts(token: Term) -> Formula:
    return halting(token) == 1


def longer(string: Value, token: Value) -> Term:
    return K * string + token + 1


model = recursive("model", lambda _, window: when((window >= 0) & (window < Windows), table(window), 0))
power = recursive("power", lambda power, i: when(i <= 0, 1, K * power(i - 1)))
strings_shorter_than = recursive("strings_shorter_than", lambda fewer, i: when(i <= 0, 0, K * fewer(i - 1) + 1))
STATES = strings_shorter_than(N - 1)


def summarised_if_full(_: object, buffer: Term, token: Term) -> Term:
    asked = (summary + 1) * power(N - 1) + longer(buffer, token)  # the same string behind the summary token
    return when(longer(buffer, token) < STATES, longer(buffer, token), model(asked) + 1)


# The automaton. Once the word is read, it feeds itself the model's tokens until one of them halts.
move = recursive("move", summarised_if_full)
decoding = recursive(
    "decoding", lambda decoding, b, u: when(u <= 0, b, move(decoding(b, u - 1), model(decoding(b, u - 1))))
)
goes_on = recursive(
    "goes_on", lambda goes_on, b, u: when(u <= 0, 1, (goes_on(b, u - 1) == 1) & ~halts(model(decoding(b, u - 1))))
)


class Run:
    """The manager on one word, with any answers; and the automaton on that word.

    `by_model(t)` says that each of the first t answers was the model's answer to the window then shown.
    """

    def __init__(self, name: str, length: Term, letter: Callable[[Term], Value]) -> None:
        self.name, self.n, self.letter = name, length, letter
        answers = AnyAnswers(Table(f"{name}_answers", [Size("T")], below=K))
        self.system = system = watch(summarising(N, summary, halts), answers, length, letter, name=name)

        def shown(t: Term, i: Term) -> Term:
            return when(system.full(t) == 1, when(i == 0, summary, system.token(t, i - 1)), system.token(t, i))

        def answered(t: Term) -> Formula:
            return system.answer(t) == model(self.window(t, when(system.full(t) == 1, N, system.length(t))))

        self.window = recursive(
            f"{name}_window",
            lambda window, t, i: when(i <= 0, 0, longer(window(t, i - 1), shown(t, i - 1))),
            domain=lambda t, i: t >= 0,
        )
        self.by_model = recursive(
            f"{name}_by_model", lambda by_model, t: when(t <= 0, 1, (by_model(t - 1) == 1) & answered(t - 1))
        )
        self.state = recursive(
            f"{name}_state",
            lambda state, p: when(p <= 0, 0, move(state(p - 1), letter(p - 1))),
            domain=lambda p: p <= length,
        )

    def reaches(self, t: Term) -> Formula:
        return (self.system.running(t) == 1) & (self.by_model(t + 1) == 1)

    def as_the_automaton(self, t: Term) -> Formula:
        """By step t the manager has appended `decoded` tokens, and the automaton says when it stops and with what."""
        system, last = self.system, self.state(self.n)
        decoded = system.high(t) - self.n
        token = model(decoding(last, decoded))
        return all_of(
            (last >= 0) & (last < STATES),
            (decoded >= 0) & (t <= self.n + 2 * decoded),
            goes_on(last, decoded) == 1,
            system.stops(t) == ((system.full(t) == 0) & halts(token)),
            implies(system.full(t) == 0, system.result(t) == token),
        )
