"""The appending manager is a linear-space machine: Propositions 5.2 and 5.4.

The paper cites Schuurmans et al. (arXiv 2410.03170) for the step from machines to Lag systems, and gives no
construction. The Lag rules here are ours; `verify.systems.simulation` states them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from verify import Claim, Length, Procedure, Size, Statement, Table, Tested, Tokens, claim, holds, implies
from verify.systems import (
    AnyAnswers,
    Lag,
    RawInput,
    System,
    appending,
    for_machine,
    parse_machine,
    prove_simulation,
    run_machine,
    simulation,
    watch,
    words,
)

from . import PAPER
from .languages import ACCEPT, ADDITION, ANBNCN, COPIES, COPY, PALINDROME, Language
from .lookup import K, f, lookup

if TYPE_CHECKING:
    from verify.hints import Prover

n, t = Length("n", min=0), Length("t", min=0)
answers, halting = Table("answers", [Size("T")], below=K), Table("halting", [K], below=2)


def never_longer(prover: Prover) -> None:
    from verify.hints import Var

    low, high, u = prover.function("process system low"), prover.function("process system high"), Var("u")
    length = high(u) - low(u)
    bounded = implies(u >= 0, (length >= 0) & ((length <= n) | (length <= 1)))
    prover.prove("the length", bounded, unfold=[low(u), high(u)], measure=u, induct=[{"u": u - 1}])
    prover.prove("the claim", use=[("the length", {"u": t})], unfold=[low(t + 1), high(t + 1)])


@claim(
    "append/linear-space",
    title="under the appending manager the string never grows",
    source=f"{PAPER}, section 5.1, Prop. 5.2",
    origin="printed",
    hints=never_longer,
)
def linear_space() -> Statement:
    """Whatever the model answers, and so for every model and window, a string that is not empty never grows: it stays
    within n tokens, or one if the input is empty."""
    manager = appending(Size("N"), lambda token: halting(token) == 1)
    system = watch(manager, AnyAnswers(answers), n, Tokens("word", n, below=K))
    length = system.length(t)
    return holds(implies(length >= 1, system.length(t + 1) <= length) & ((length <= n) | (length <= 1)))


@claim(
    "append/any-machine",
    title="appending simulates any machine on a bounded tape",
    source=f"{PAPER}, section 5.1, Prop. 5.4",
    hints=prove_simulation,
)
def any_machine() -> Statement:
    """For any machine on a bounded tape, and any table that meets our Lag rules for it, App. B's transformer under the
    appending manager simulates the machine."""
    return simulation(lookup(), f)


def about(language: Language) -> list[Claim]:
    def simulated() -> Statement:
        return for_machine(simulation(lookup(), f), language.machine())

    def failure() -> str | None:
        machine = language.machine()
        lag = Lag(machine, grows=False)
        table = lag.system()
        for word in words(language.letters, 7):
            state = run_machine(machine, word).state
            if (state == ACCEPT) != language.has(word):
                return f"the machine is wrong on {word!r}"
            if (len(word) <= 4 or state == ACCEPT) and lag.run(table, f"_{word}_", head=1).state != state:
                return f"the machine needs more than the cells of {word!r} and one on either side"
        return None

    name, source = f"append/{language.name}", f"{PAPER}, section 5.1, Prop. 5.4"
    sentence = f"App. B's transformer under the appending manager simulates our machine for {language.description}."
    scope = "every word of up to 7 letters; on the bounded tape, those of up to 4 and those accepted"
    short = language.short
    return [
        Claim(
            name,
            simulated,
            sentence,
            source,
            hints=prove_simulation,
            reuses="append/any-machine",
            title=f"it simulates our machine for {short}",
        ),
        Claim(
            f"{name}-decides",
            lambda: Tested(scope, failure),
            f"That machine decides {language.description}, within the word's cells and one more on either side.",
            source,
            expected="tested",
            title=f"that machine decides {short}",
        ),
    ]


instances = [each for language in (COPY, PALINDROME, ADDITION, ANBNCN) for each in about(language)]

# Writes x#x^R for the word x, in 2n + 1 cells, and hands it to the machine for x#x: so it accepts palindromes.
MIRRORS = """
0       _ # l pick
0       * * r 0
pick    0 o r put0
pick    1 i r put1
pick    _ _ r restore
pick    * * l pick
put0    _ 0 l seek
put0    * * r put0
put1    _ 1 l seek
put1    * * r put1
seek    # # l pick
seek    * * l seek
restore o 0 r restore
restore i 1 r restore
restore # # l rewind
rewind  _ _ r compare
rewind  * * l rewind
""" + COPIES.replace("\n0 ", "\ncompare ").replace("r 0\n", "r compare\n")


def raw_failure() -> str | None:
    counter, mirror = RawInput(ANBNCN.machine()), RawInput(parse_machine(MIRRORS), tracks=2)
    for word in [*words("abc", 3), "aabbcc", "aabcbc"]:
        if (counter.run(word) == ACCEPT) != ANBNCN.has(word):
            return f"the system for a^n b^n c^n is wrong on {word!r}"
    for word in words("01", 4):
        if (mirror.run(word) == ACCEPT) != (word == word[::-1]):
            return f"the system for palindromes is wrong on {word!r}"
    small, short = RawInput(ANBNCN.machine()), ("", "a", "ab", "abc")
    wanted = [small.system.run(small.encode(word)).result for word in short]
    tokens = range(len(small.pieces))
    values = {"K": len(tokens), "f": [[small.table.get((a, b), 0) for b in tokens] for a in tokens]}
    system = System(lookup(), small.manager, values=values)
    found = [system.run(small.encode(word)).result for word in short]
    return None if found == wanted else f"the transformer gives {found}, and its table gives {wanted}"


@claim(
    "append/raw-input",
    title="the simulation can start from the raw word",
    source=f"{PAPER}, section 5.1, Prop. 5.4",
    expected="tested",
)
def raw_input() -> Procedure:
    """The same from a raw word with no end markers, lengths 0 and 1 included by a pad token, and for a machine that
    uses c * n cells."""
    scope = (
        "as tables, a^n b^n c^n on every word of up to 3 letters and two of 6, and a machine that uses 2n + 1 cells on "
        "every word of up to 4; through App. B's transformer, four words of lengths 0 to 3"
    )
    return Tested(scope, raw_failure)
