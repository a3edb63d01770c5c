"""From z3's "unsat" to steps that the kernel can check."""

from collections.abc import Sequence

from ...kernel.proof.literals import TRUE, Clause, Literal
from ...kernel.proof.rules import Farkas, Propagate, Step
from .boolean import Refutation
from .linear import Abstraction, farkas_weights
from .problem import NoProof, Problem


def certify(problem: Problem, splits: Sequence[Literal]) -> tuple[Step, ...]:
    """Redo the Boolean search over z3's arithmetic lemmas, and keep what the refutation uses."""
    lemmas = [] if problem.contradictory else Abstraction(problem).lemmas(splits)
    given = [*problem.clauses, frozenset([TRUE])]
    weighted: dict[Clause, dict[Literal, int] | None] = {}

    def weigh(clause: Clause) -> dict[Literal, int] | None:
        if clause not in weighted:
            literals = sorted(clause)
            weights = farkas_weights([problem.bounds[-literal] for literal in literals])
            weighted[clause] = {x: w for x, w in zip(literals, weights, strict=True) if w} if weights else None
        return weighted[clause]

    def explain(assignment: list[Literal]) -> Clause:
        """A lemma that z3 used and did not log."""
        if not (found := weigh(frozenset(-literal for literal in assignment if literal in problem.bounds))):
            raise NoProof(problem.name, "z3's refutation could not be turned into kernel steps")
        lemmas.append(frozenset(found))
        weighted[lemmas[-1]] = found
        return lemmas[-1]

    while True:
        refutation = Refutation([*given, *lemmas], explain)
        core = refutation.core()
        derived = [(frozenset(refutation.clauses[n]), n in refutation.parents) for n in core if n >= len(given)]
        if invalid := {clause for clause, learned in derived if not learned and not weigh(clause)}:
            lemmas[:] = [clause for clause in lemmas if clause not in invalid]
            continue
        used = {problem.origins[n] for n in core if n < len(problem.clauses)}
        steps = [step for number, step in enumerate(problem.steps) if number in used]
        for clause, learned in derived:
            if learned:
                steps.append(Propagate(tuple(map(problem.formula, sorted(clause)))))
            elif found := weigh(clause):
                steps.append(Farkas(tuple(map(problem.formula, found)), tuple(found.values())))
        return tuple(steps)
