"""Proposition 5.2, and Proposition 5.4 from a tape that is already encoded, with a mark at each end.

The paper cites Schuurmans et al. (arXiv 2410.03170) for the step from machines to Lag systems, and gives no
construction. The Lag rules here are ours; `verify.systems.simulation` states them.
"""

from verify import Claim, Length, Size, Statement, Table, Tokens, claim, holds, implies
from verify.hints import Var
from verify.systems import (
    AnyAnswers,
    appending,
    for_machine,
    prove_simulation,
    simulation,
    watch,
)

from ...hinting import Prover, by_induction, process
from .. import PAPER
from ..languages import ADDITION, ANBNCN, COPY, PALINDROME, Language
from ..lookup import K, f, lookup

n, t = Length("n", min=0), Length("t", min=0)
answers, halting = Table("answers", [Size("T")], below=K), Table("halting", [K], below=2)
ENCODED = "the system starts from an encoded tape with a mark at each end; append/raw-input starts from the raw word"


def never_longer(prover: Prover) -> None:
    (low, high), u = process(prover, "system", "low high"), Var("u")
    length = high(u) - low(u)
    bounded = implies(u >= 0, (length >= 0) & ((length <= n) | (length <= 1)))
    by_induction(prover, "the length", bounded, u, low(u), high(u))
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
    caveat=ENCODED,
)
def any_machine() -> Statement:
    """For any machine on a bounded tape, and any table that meets our Lag rules for it, App. B's transformer under the
    appending manager simulates the machine."""
    return simulation(lookup(), f)


def simulated(language: Language) -> Claim:
    return Claim(
        f"append/{language.name}",
        lambda: for_machine(simulation(lookup(), f), language.machine()),
        f"App. B's transformer under the appending manager simulates our machine for {language.description}.",
        f"{PAPER}, section 5.1, Prop. 5.4",
        hints=prove_simulation,
        reuses="append/any-machine",
        caveat=ENCODED,
        title=f"appending simulates our machine for {language.short}",
    )


instances = [simulated(language) for language in (COPY, PALINDROME, ADDITION, ANBNCN)]
