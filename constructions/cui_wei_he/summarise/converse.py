"""Ours: a summarising system with N = 3 runs any finite automaton; and three such systems that are nearly right.

The tokens are reject, accept, the pad, the summary instruction, the letters, and then the automaton's states.
"""

from collections.abc import Callable
from typing import Any

from verify import (
    Claim,
    Formula,
    Length,
    Size,
    Statement,
    Table,
    Term,
    Tokens,
    Value,
    all_of,
    claim,
    holds,
    known,
    recursive,
    when,
)
from verify.hints import Var
from verify.systems import Automaton, System, disagreement, summarising, watch

from ...hinting import Prover, by_induction, process
from .. import PAPER
from ..languages import ADDITION, COPY, PALINDROME, Language

REJECT, ACCEPT, PAD, SUMMARY, FIRST_LETTER = range(5)
MANAGER = summarising(3, SUMMARY, [REJECT, ACCEPT], pad=PAD)
n = Length("n", min=0)
LAST_STEP = when(n <= 0, 0, n - 1)


def runner(letters: Value, states: Value, delta: Callable[..., Term], accepts: Callable[..., Term]) -> Any:
    """The model: the summary of a state or first letter, and the next letter, is the next state."""
    first_state = FIRST_LETTER + letters

    def state_of(token: Term) -> Term:
        return when(token == PAD, 0, when(token < first_state, delta(0, token - FIRST_LETTER), token - first_state))

    def answer(_: object, w: Term, w2: Term, w3: Term) -> Term:
        return when(w == SUMMARY, first_state + delta(state_of(w2), w3 - FIRST_LETTER), accepts(state_of(w)))

    def windows(w: Term, w2: Term, w3: Term) -> Formula:
        def below(token: Term, end: Value) -> Formula:
            return (token >= FIRST_LETTER) & (token < end)

        asks = all_of(w == SUMMARY, below(w2, first_state + states), below(w3, first_state))
        return asks | (w == PAD) | below(w, first_state + states)

    return recursive("runner", answer, domain=windows)


def decides(model: Any, word: Callable[[Term], Term], verdict: Value) -> Statement:
    system = watch(MANAGER, model, n, lambda p: FIRST_LETTER + word(p))
    stops = (system.running(LAST_STEP) == 1) & (system.stops(LAST_STEP) == 1)
    return holds(stops & (system.result(LAST_STEP) == verdict))


def keeps_the_state(prover: Prover) -> None:
    low, high, cell, running = process(prover, "system", "low high cell running")
    state, word, letters, states = map(prover.function, ("state", "word", "Letters", "States"))
    t, p = Var("t"), Var("p")
    in_range = (p > n) | (state(p) >= 0) & (state(p) < states())
    by_induction(prover, "states", in_range, p, state(p), about=state(p))
    front = when(t == 0, word(0), letters() + state(t + 1))
    token = when((p < t) | (p >= n), PAD, FIRST_LETTER + when(p == t, front, word(p)))
    prover.prove(
        "the string",
        (t < 0) | (t > LAST_STEP) | all_of(running(t) == 1, low(t) == t, high(t) == n, cell(t, p) == token),
        unfold=[running(t), low(t), high(t), cell(t, p), state(t + 1), state(1), state(0)],
        measure=t,
        induct=[{"t": t - 1, "p": at} for at in (p, t - 1, t)],
    )
    prover.prove("the claim", use=[("the string", {"t": LAST_STEP, "p": LAST_STEP})], unfold=[state(n), state(0)])
    prover.prove("well defined")


@claim(
    "summarise/every-dfa",
    title="a window of 3 runs any finite automaton",
    source=f"{PAPER}, section 5.1, Prop. 5.1, its converse",
    hints=keeps_the_state,
)
def every_dfa() -> Statement:
    """Ours, the converse: with a window of N = 3 there is a model that runs any deterministic finite automaton."""
    letters, states = Size("Letters"), Size("States")
    delta, accepts = Table("delta", (states, letters), below=states), Table("accepts", [states], below=2)
    word = Tokens("word", n, below=letters)
    state = recursive(
        "state", lambda state, p: when(p <= 0, 0, delta(state(p - 1), word(p - 1))), domain=lambda p: p <= n
    )
    return decides(runner(letters, states, delta, accepts), word, accepts(state(n)))


def forgetful(language: Language) -> Automaton:
    """Keeps the last two letters of each part between the #, and answers as the language does on what is left."""

    def move(parts: tuple[str, ...], letter: str) -> tuple[str, ...]:
        if letter == "#" or len(parts) > 3:
            return (*parts, "") if len(parts) < 3 else ("",) * 4
        return *parts[:-1], (parts[-1] + letter)[-2:]

    start: tuple[str, ...] = ("",)
    return Automaton.explore(language.letters, start, move, lambda parts: language.has("#".join(parts))).minimal()


# The languages as formulas, over a word whose letters 0, 1 and # are 0, 1 and 2. Among its first p letters, the k-th
# part between the # has the value number(p, k), and mirrored(p, k) backwards; power(p, k) is 2 to its length.
text = Tokens("word", n, below=3)
marks = recursive("marks", lambda marks, p: when(p <= 0, 0, marks(p - 1) + (text(p - 1) == 2)), domain=lambda p: p <= n)


def of_part(name: str, first: int, step: Callable[[Term, Term, Term], Term]) -> Any:
    def body(itself: Callable[..., Term], p: Term, k: Term) -> Term:
        inside = (marks(p - 1) == k) & (text(p - 1) != 2)
        return when(p <= 0, first, when(inside, step(itself(p - 1, k), p - 1, k), itself(p - 1, k)))

    return recursive(name, body, domain=lambda p, k: p <= n)


power = of_part("power", 1, lambda before, p, k: 2 * before)
number = of_part("number", 0, lambda before, p, k: 2 * before + text(p))
mirrored = of_part("mirrored", 0, lambda before, p, k: before + when(text(p) == 1, power(p, k), 0))
HALVES = (marks(n) == 1) & (power(n, 0) == power(n, 1))
NUMERALS = all_of(marks(n) == 2, *(power(n, k) > 1 for k in range(3)))


def nearly(language: Language, member: Formula, shortest: str) -> Claim:
    def model() -> Any:
        automaton = forgetful(language)
        states = range(len(automaton.moves))
        accepts = known("accepts", [int(state in automaton.accepting) for state in states])
        return runner(len(language.letters), len(states), known("delta", automaton.moves), accepts)

    def first_error() -> str:
        letters = {letter: FIRST_LETTER + at for at, letter in enumerate(language.letters)}
        return disagreement(System(model(), MANAGER), letters, [ACCEPT], language.has, max_length=10) or ""

    def offers_it(prover: Prover) -> None:
        word = first_error()
        prover.suspect = {"n": len(word), "word": [language.letters.index(letter) for letter in word]}
        prover.suspect_is_smallest = True

    def by_automaton() -> str | None:
        return None if (found := first_error()) == shortest else f"the first word on which it errs is {found!r}"

    sentence = (
        f"Ours: a summarising system for {language.description} that is right on every word of under "
        f"{len(shortest)} letters errs on {shortest}."
    )
    return Claim(
        f"summarise/{language.name}",
        lambda: decides(model(), text, member),
        sentence,
        f"{PAPER}, section 5.1, Prop. 5.1, made concrete",
        expected="refuted",
        hints=offers_it,
        opinions={"its minimal automaton": by_automaton},
        kind="variant",
        tokens=language.letters,
        title=f"our nearly right system decides {language.short}",
    )


nearly_right = [
    nearly(COPY, HALVES & (number(n, 0) == number(n, 1)), "000#00"),
    nearly(PALINDROME, HALVES & (number(n, 0) == mirrored(n, 1)), "000#00"),
    nearly(ADDITION, NUMERALS & (number(n, 0) + number(n, 1) == number(n, 2)), "0#0#100"),
]
