"""A problem as z3 sees it: linear real arithmetic, with each monomial a variable of its own.

That is exactly what the kernel's Farkas rule can recheck. Integers keep only the gap between a bound and its negation.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from math import inf, lcm
from time import monotonic

import z3

from ...kernel.language.terms import Rational
from ...kernel.proof.literals import FALSE, TRUE, Bound, Clause, Literal
from ...kernel.proof.polynomials import Monomial, Polynomial, combination, constant, difference, product
from . import smt
from .problem import OUT_OF_TIME, NoProof, Problem

TIMEOUT_MS = 60_000
# With bound propagation on, or with the newer simplex, the clause log omits most arithmetic lemmas.
OPTIONS = {"relevancy": 0, "arith.solver": 2, "arith.propagate_eqs": False, "arith.propagation_mode": 0}


class Abstraction:
    def __init__(self, problem: Problem, deadline: float = inf) -> None:
        self.problem, self.solver = problem, z3.SimpleSolver()
        self.solver.set(timeout=max(1, int(min(TIMEOUT_MS, 1000 * (deadline - monotonic()) + 10))), **OPTIONS)
        self.variables: dict[Monomial, smt.Ast] = {}
        self.literals: dict[Literal, smt.Ast] = {TRUE: z3.BoolVal(True), FALSE: z3.BoolVal(False)}
        self.sent, self.deadline = 0, deadline

    def variable(self, monomial: Monomial) -> smt.Ast:
        if monomial not in self.variables:
            self.variables[monomial] = z3.Const(len(self.variables), smt.REAL)
        return self.variables[monomial]

    def literal(self, literal: Literal) -> smt.Ast:
        if literal not in self.literals:
            number = abs(literal)
            if number in self.problem.bounds:
                polynomial, strict = self.problem.bounds[number]
                side = smt.total([smt.scaled(c, self.variable(m)) for m, c in polynomial.items() if m])
                limit = -polynomial.get((), 0)
                positive = (
                    smt.negation(smt.at_least(side, smt.numeral(limit)))
                    if strict
                    else smt.at_most(side, smt.numeral(limit))
                )
                if not strict and not self.problem.bounds[-number].strict:
                    smt.require(self.solver, smt.either([positive, smt.at_least(side, smt.numeral(limit + 1))]))
            else:
                positive = z3.Bool(f"conjunction {number}")
            self.literals[number], self.literals[-number] = positive, smt.negation(positive)
        return self.literals[literal]

    def send(self, guards: dict[int, smt.Ast] | None = None) -> None:
        """Pass on the new clauses. One that has a guard holds only where its guard is assumed."""
        for index, clause in enumerate(self.problem.clauses[self.sent :], self.sent):
            guard = [smt.negation(guards[index])] if guards and index in guards else []
            smt.require(self.solver, smt.either([*map(self.literal, clause), *guard]))
        self.sent = len(self.problem.clauses)

    def is_satisfiable(self, *assumptions: smt.Ast) -> bool:
        answer = z3.CheckSatResult(
            z3.Z3_solver_check_assumptions(smt.CONTEXT, self.solver.solver, *smt.array(assumptions))
        )
        if answer == z3.unknown:
            raise NoProof(self.problem.name, OUT_OF_TIME if monotonic() > self.deadline else "z3 gave up")
        return bool(answer == z3.sat)

    def countermodel(self) -> dict[Monomial, Rational] | None:
        self.send()
        if not self.is_satisfiable():
            return None
        model = self.solver.model()
        return {(): 1} | {monomial: smt.value_in(model, variable) for monomial, variable in self.variables.items()}

    def needed_steps(self, splits: Iterable[Literal]) -> list[int]:
        """A small set of the problem's steps that is already contradictory."""
        guards = {clause: z3.Bool(f"step {step}") for step, clause in enumerate(self.problem.results)}
        self.send(guards)
        for split in splits:
            self.literal(split)
        core = dict(enumerate(guards.values()))
        for _ in range(3):  # in another order, z3 often needs fewer
            if self.is_satisfiable(*core.values()):
                return list(range(len(guards)))
            used = {guard.get_id() for guard in self.solver.unsat_core()}
            core = {step: guard for step, guard in reversed(core.items()) if guard.get_id() in used}
        return sorted(core)

    def lemmas(self, splits: Iterable[Literal]) -> list[Clause]:
        """The arithmetic lemmas of z3's refutation. They are suggestions: some are invalid, and some are missing."""
        log: list[list[smt.Ast]] = []
        self.send()
        for split in splits:
            self.literal(split)
        listener = z3.OnClause(
            self.solver, lambda hint, _, clause: log.append(list(clause)) if hint.decl().name() == "smt" else None
        )
        self.is_satisfiable()
        del listener  # it had to outlive the check
        reader = Reader(self)
        found = {clause - {FALSE} for clause in map(reader.clause, log) if clause is not None} | set(self.orderings())
        return sorted((c for c in found if c and TRUE not in c and not any(-x in c for x in c)), key=sorted)

    def orderings(self) -> Iterable[Clause]:
        """z3 does not log that x <= 1 implies x <= 2."""
        parallel: dict[frozenset[object], list[tuple[Rational, bool, Literal]]] = {}
        for literal, (polynomial, strict) in self.problem.bounds.items():
            if literal > 0:
                direction = frozenset(item for item in polynomial.items() if item[0])
                parallel.setdefault(direction, []).append((polynomial.get((), 0), strict, literal))
        for chain in parallel.values():
            yield from (frozenset([weaker[2], -stronger[2]]) for weaker, stronger in pairwise(sorted(chain)))


class Reader:
    """Takes z3's rewritten atoms back to the problem's literals."""

    def __init__(self, abstraction: Abstraction) -> None:
        self.problem, self.alive = abstraction.problem, list[smt.Ast]()
        self.polynomials: dict[int, Polynomial] = {v.get_id(): {m: 1} for m, v in abstraction.variables.items()}
        self.literals = {ast.get_id(): literal for literal, ast in abstraction.literals.items()}

    def clause(self, asts: Sequence[smt.Ast]) -> Clause | None:
        try:
            clause = frozenset(map(self.literal, asts))
        except LookupError:
            return None
        return clause if all(x in self.problem.bounds or abs(x) == TRUE for x in clause) else None

    def literal(self, ast: smt.Ast) -> Literal:
        if (key := ast.get_id()) not in self.literals:
            self.alive.append(ast)  # z3 would give a freed term's id to another
            kind, parts = ast.decl().kind(), ast.children()
            if kind == z3.Z3_OP_NOT:
                self.literals[key] = -self.literal(parts[0])
            else:
                left, right = map(self.polynomial, parts[:: {z3.Z3_OP_LE: 1, z3.Z3_OP_GE: -1}[kind]])
                self.literals[key] = self.problem.half_space(difference(left, right))
        return self.literals[key]

    def polynomial(self, ast: smt.Ast) -> Polynomial:
        if (key := ast.get_id()) not in self.polynomials:
            self.alive.append(ast)
            kind, parts = ast.decl().kind(), [self.polynomial(part) for part in ast.children()]
            if kind == z3.Z3_OP_ANUM:
                self.polynomials[key] = constant(Fraction(ast.as_string()))
            elif kind == z3.Z3_OP_ADD:
                self.polynomials[key] = combination((1, part) for part in parts)
            elif kind == z3.Z3_OP_MUL and len(parts) == 2:
                self.polynomials[key] = product(*parts)
        return self.polynomials[key]


def farkas_weights(bounds: Sequence[Bound]) -> list[int] | None:
    """Weights, some perhaps 0, under which the bounds add up to a contradiction: the dual linear program."""
    total = combination((1, bound.polynomial) for bound in bounds)
    if total.keys() <= {()} and (total.get((), 0) > 0 or (not total and any(bound.strict for bound in bounds))):
        return [1] * len(bounds)
    solver, zero = z3.SimpleSolver(), smt.numeral(0)
    weights = [z3.Const(number, smt.REAL) for number in range(len(bounds))]
    columns: dict[Monomial, list[smt.Ast]] = {(): []}
    for weight, bound in zip(weights, bounds, strict=True):
        smt.require(solver, smt.at_least(weight, zero))
        for monomial, coefficient in bound.polynomial.items():
            columns.setdefault(monomial, []).append(smt.scaled(coefficient, weight))
    offset, strict = smt.total(columns.pop(())), [w for w, bound in zip(weights, bounds, strict=True) if bound.strict]
    for column in columns.values():
        smt.require(solver, smt.equal(smt.total(column), zero))
    smt.require(solver, smt.at_least(offset, zero))
    smt.require(solver, smt.equal(smt.total([offset, *strict]), smt.numeral(1)))
    if solver.check() != z3.sat:
        return None
    model = solver.model()
    values = [smt.value_in(model, weight) for weight in weights]
    scale = lcm(*(value.denominator for value in values))
    return [int(value * scale) for value in values]
