"""Hints that are only mathematics: the steps of an argument, each proved in turn and then used in all that follows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..kernel import words
from ..kernel.errors import Malformed
from ..kernel.language.terms import Call, Formula, Number, Var, formula, subterms, variables
from .everywhere import as_conclusion
from .lambdas import applied, parameters_of

if TYPE_CHECKING:
    from ..search.prover.prover import Prover
    from .claims import Hints


@dataclass(frozen=True)
class Step:
    claim: Formula
    induction: Var | None = None


def lemma(claim: Callable[..., Formula], *, induction: str | None = None) -> Step:
    """A step that holds for all integers. Its proof may assume it with the argument named `induction` one less."""
    if not callable(claim):
        raise Malformed("lemma takes a function of its integers, such as lambda i: ...; give lemmas a formula as it is")
    params = {param.name: param for param in parameters_of(claim)}
    test = applied(claim, list(params.values()), formula)
    if induction is not None and induction not in [var.name for var in variables(test)]:
        raise Malformed(f"the lemma has no argument named {induction!r}")
    if variables(test) and not patterns(test):
        raise Malformed("a lemma needs a call that has all of its arguments as they are, such as count(i)")
    return Step(test, None if induction is None else params[induction])


def lemmas(*steps: Formula | Step) -> Hints:
    """Hints for a claim. A step is a formula about the claim's own unknowns, or a `lemma`."""
    listed = [step if isinstance(step, Step) else Step(as_conclusion(formula(step))) for step in steps]

    def hints(prover: Prover) -> None:
        for step in listed:
            establish(prover, step)

    return hints


def establish(prover: Prover, step: Step) -> None:
    claim, name, counter = step.claim, words.show(step.claim), step.induction
    calls = [call for call in subterms(claim) if isinstance(call, Call)]
    for symbol in [call.function.symbol for call in calls if call.function.symbol not in prover.theory.functions]:
        if symbol.path[0] in ("parameter", "input"):  # a setting has put a number in its place
            return
        raise Malformed(f"a lemma mentions {symbol}, and the claim does not")
    prover.derive(claim)
    if counter is None:
        prover.prove(name, claim)
    else:
        prover.prove(name, claim, measure=counter, induct=[{counter: counter - 1}])
    if not variables(claim):
        prover.always.append(name)
    for pattern in patterns(claim):
        prover.forms.share(name, pattern)


def patterns(claim: Formula) -> list[Call]:
    """The calls that settle all the variables of a lemma. A proof uses the lemma wherever it meets one like them."""
    count = len(variables(claim))
    plain = [x for x in subterms(claim) if isinstance(x, Call) and all(isinstance(a, Var | Number) for a in x.args)]
    return [call for call in plain if count and len(variables(call)) == count]
