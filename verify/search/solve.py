"""The whole search for one statement: a proof if one can be found, and otherwise the smallest counterexample."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from time import monotonic
from typing import Any

from ..authoring.claims import Hints
from ..authoring.writing import known
from ..kernel.certificates import Proof, Witness
from ..kernel.errors import Malformed, Refusal, Rejected, Undecided
from ..kernel.language.terms import TRUE
from ..kernel.statements.specialised import Specialised
from ..kernel.statements.statement import Statement
from .counterexamples.smallest import Counterexample, Hunt
from .lemmas.earlier import Earlier
from .prover.prover import Prover
from .solver.problem import NoProof

PROOF_SHARE = 0.75  # of the budget; the rest is kept for counterexamples
ADVICE = "try hints=lemmas(...), with a smaller step, a closed form, or a lemma(..., induction=...) for a recursion"


def solve(
    statement: Statement,
    hints: Hints | None = None,
    watch: Callable[[str], None] = lambda _: None,
    earlier: Sequence[Proof] = (),
    budget: float = inf,
) -> tuple[Proof | Witness, Counterexample | None]:
    """Raises `Undecided` if it finds neither. `watch` hears what would be left open if it were stopped now.

    The lemmas of `earlier` proofs are taken over if they still hold.
    """
    hunt, prover, stopped = Hunt(statement), None, "no proof"
    if hunt.roundings:
        stopped = "the kernel has no rules for floating point, so there is no proof"
    elif hints is not None or earlier or not hunt.fails_when_small():
        prover = start(statement, earlier, lambda lemma: watch(f'no proof of "{lemma}"'))
        prover.deadline = monotonic() + PROOF_SHARE * budget
        try:
            follow(hints, prover)
            if prover.suspect is not None:
                found = suspected(prover, prover.suspect, hunt)
                return Witness(found.point), found
            return prove(prover, hunt), None
        except NoProof as failure:
            stopped = str(failure) if monotonic() > prover.deadline else f"{failure}; {ADVICE}"
        prover.deadline = inf
    smallest = hunt.smallest(
        prover, lambda sizes: watch(f"{stopped}; and no counterexample{sizes and ' below '}{sizes}")
    )
    if smallest is not None:
        return Witness(smallest.point), smallest
    if hunt.complete:
        raise Undecided(f"{stopped}; the search ruled out every counterexample, but the kernel has not checked that")
    raise Undecided(
        f"{stopped}; no counterexample either"
        + f" (the {hunt.cleared} smallest sizes are ruled out)" * bool(hunt.cleared)
    )


def start(statement: Statement, earlier: Sequence[Proof], watch: Callable[[str], None]) -> Prover:
    """An earlier proof that holds here is taken whole. The lemmas of any other wait until they are needed."""
    general = statement.general if isinstance(statement, Specialised) else statement
    for proof in earlier:
        with suppress(Refusal):
            (prover := Prover(general, watch)).splice(proof)
            break
    else:
        refuse_empty_domain(prover := Prover(general, watch))
    prover.earlier = Earlier(earlier, prover.theory, prover.accept)
    return prover


def follow(hints: Hints | None, prover: Prover) -> None:
    if hints is not None and prover.theory.proved_goals != prover.goals.keys():
        try:
            hints(prover)
        except Rejected as error:
            raise NoProof("a hint", str(error)) from error


def suspected(prover: Prover, values: Mapping[str, Any], hunt: Hunt) -> Counterexample:
    unknowns = hunt.statement.unknowns
    if values.keys() != {unknown.name for unknown in unknowns}:
        raise Malformed(f"a hint's counterexample needs one value for each of: {', '.join(u.name for u in unknowns)}")
    point = tuple(replace(known(u.name, values[u.name]), role=u.role, sort=u.sort) for u in unknowns)
    if not hunt.fails(point):
        raise NoProof("a hint", "its counterexample does not fail")
    return Counterexample(point, prover.suspect_is_smallest, "no smaller size fails" * prover.suspect_is_smallest)


def prove(prover: Prover, hunt: Hunt) -> Proof:
    failures = []
    for name in prover.goals:
        if name not in prover.theory.proved_goals:
            try:
                prove_goal(prover, name)
            except NoProof as failure:
                failures.append(failure)
    if failures:
        raise failures[0]
    if (example := prover.example if prover.example is not None else hunt.example()) is None:
        raise NoProof("the domain has a point", "none was found; a hint can set `prover.example`")
    unknown = {unknown.symbol for unknown in hunt.statement.unknowns}  # a specialised statement has fewer
    return prover.proof([value for value in example if value.symbol in unknown])


def prove_goal(prover: Prover, name: str) -> None:
    prover.derive(prover.goals[name])
    try:
        prover.prove(name)
    except NoProof:
        if "forms" in vars(prover) and prover.forms.failures:  # the first lemma that failed is the likelier cause
            raise prover.forms.failures[0] from None
        raise


def refuse_empty_domain(prover: Prover) -> None:
    """Anything at all follows from contradictory assumptions, so a claim that has them is a mistake."""
    corners = [(name, dict.fromkeys(claim.variables, 0)) for name, claim in prover.statement.assumptions.items()]
    if prover.follows(~TRUE, use=corners):
        raise Malformed("its domain is empty: no values meet all the bounds and assumptions")
