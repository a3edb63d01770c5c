"""z3 decides each lemma from the instances that its proof names, ignoring the proof's own arithmetic and logic.

Lemmas that the kernel checks by computing every case are taken as they are.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import z3

from ...kernel.certificates import Proof
from ...kernel.language.functions import RELU
from ...kernel.language.terms import Expr, Formula, Multiply, Number, Symbol, Term, integers, variables
from ...kernel.proof.rules import Fact, FactName, Induct, Use
from ...kernel.proof.theory import AXIOMS, Computation, Lemma
from ...kernel.statements.statement import Statement
from ...search.solver import smt
from ...search.solver.direct import Translator


def disagreement(statement: Statement, proof: Proof) -> str | bool | None:
    obligations, translator = statement.obligations, Translator()
    formulas = {**AXIOMS, **{name: claim.implication for name, claim in obligations.assumptions.items()}}
    facts: dict[FactName, Fact] = {name: Fact(variables(formula), formula) for name, formula in formulas.items()}
    for group in ((RELU,), *obligations.definitions, *proof.definitions):
        facts |= {f.symbol: Fact(f.params, f.symbol(*f.params) == f.body) for f in group}
    for lemma in proof.lemmas:
        if isinstance(lemma, Computation):
            claim = lemma.claim.implication
        else:
            claim = obligations.goals[lemma.name] if lemma.claim is None else lemma.claim
            answer = decide(partial(obligation, facts, lemma, claim), translator)
            if answer != z3.unsat:
                return answer == z3.sat and f"the lemma {lemma.name!r} does not follow from the facts that it uses"
        facts[lemma.name] = Fact(variables(claim), claim)
    return None


def obligation(facts: Mapping[FactName, Fact], lemma: Lemma, claim: Formula, translator: Translator) -> list[smt.Ast]:
    """Formulas that have no common model if the lemma follows."""

    def values(fact: Fact, terms: Sequence[Term]) -> dict[str, smt.Ast]:
        return {var.key: translator.translate(term) for var, term in zip(fact.variables, terms, strict=True)}

    formulas = [smt.negation(translator.translate(claim))]
    for step in lemma.steps:
        if isinstance(step, Use):
            formulas.append(translator.translate(facts[step.fact].formula, values(facts[step.fact], step.values)))
        elif isinstance(step, Induct):
            at = values(Fact(variables(claim), claim), step.values)
            theirs, ours = translator.translate(lemma.measure, at), translator.translate(lemma.measure)
            formulas.append(z3.Implies(z3.And(theirs >= 0, theirs < ours), translator.translate(claim, at)))
    return formulas


class OpaqueProducts(Translator):
    """A product of unknowns is any function of its factors, which is enough where equal factors are the whole point."""

    def build(self, expr: Expr, parts: Sequence[smt.Ast]) -> smt.Ast:
        if isinstance(expr, Multiply) and sum(not isinstance(factor, Number) for factor in expr.factors) > 1:
            return self.call(Symbol(("z3", "product"), integers(len(parts)), "real"), parts)
        return super().build(expr, parts)


def decide(formulas: Callable[[Translator], Sequence[smt.Ast]], exact: Translator) -> z3.CheckSatResult:
    """Multiplying the products out and then leaving them alone is nearly always enough, and much the quickest."""
    # Unless comparisons of integers are made so again, z3 can branch on them for ever.
    plain = z3.simplify(
        smt.both(formulas(exact)), som=True, som_blowup=10**6, sort_sums=True, elim_to_real=True, arith_lhs=True
    )
    if (answer := ask(plain, 1, nonlinear=False)) != z3.unknown:
        return answer
    if ask(smt.both(formulas(OpaqueProducts())), 5, nonlinear=False) == z3.unsat:
        return z3.unsat
    return answer if (answer := ask(plain, 30, nonlinear=False)) != z3.unknown else ask(plain, 5, nonlinear=True)


def ask(formula: smt.Ast, seconds: int, nonlinear: bool) -> z3.CheckSatResult:
    solver = z3.SimpleSolver()
    solver.set(timeout=1000 * seconds, **{"arith.nl": nonlinear})
    solver.add(formula)
    return solver.check()
