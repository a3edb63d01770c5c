"""The five rules by which a lemma is proved: assume that it is false, and derive a contradiction.

Each rule gives a clause that is true at a counterexample to the lemma, one of least measure if any has a measure
of 0 or more. The sixth rule, which computes every case of a finite range, is in `theory`.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ..errors import Rejected
from ..language.nodes import Node, frozen
from ..language.terms import Formula, Symbol, Term, Var, variables
from ..limits import Work
from .literals import FALSE, Clause, Literal, Normaliser
from .polynomials import Polynomial, combination, difference

FactName: TypeAlias = str | Symbol  # a definition goes by the symbol that it defines


class Fact(NamedTuple):
    """A formula that is true for all values of its variables."""

    variables: tuple[Var, ...]
    formula: Formula


class Step(Node):
    pass


@frozen
class Use(Step):
    """An instance of an axiom, an assumption, a definition or an earlier lemma."""

    fact: FactName
    values: tuple[Term, ...]


@frozen
class Induct(Step):
    """An instance of the lemma itself, provided that its measure is smaller and not negative."""

    values: tuple[Term, ...]


@frozen
class Congruence(Step):
    """A function takes equal arguments to equal values."""

    function: Symbol
    left: tuple[Term, ...]
    right: tuple[Term, ...]


@frozen
class Farkas(Step):
    """A clause of bounds whose negations, with these weights, add up to a contradiction."""

    clause: tuple[Formula, ...]
    weights: tuple[int, ...]


@frozen
class Propagate(Step):
    """A clause that follows from those before it by unit propagation."""

    clause: tuple[Formula, ...]


class Derivation(Normaliser):
    """The clauses that follow from the negation of one claim."""

    def __init__(
        self, symbols: Container[Symbol], facts: Mapping[FactName, Fact], claim: Formula, measure: Term, work: Work
    ) -> None:
        super().__init__(symbols, work)
        self.facts, self.claim, self.measure = facts, Fact(variables(claim), claim), measure
        self.watching: defaultdict[Literal, dict[Clause, Literal]] = defaultdict(dict)
        self.watched: set[Clause] = set()
        self.false = {FALSE}  # the literals that unit propagation has ruled out
        self.contradictory = False
        if not {var.key for var in variables(measure)} <= {var.key for var in self.claim.variables}:
            raise Rejected("the measure has a variable that the claim lacks")
        if not self.is_integer(self.polynomial(measure, self.free)):
            raise Rejected("the measure need not be an integer")
        self.assume([-self.literal(claim, self.free)])

    def apply(self, step: Step) -> None:
        match step:
            case Use(fact, values):
                clause = self.use(fact, self.polynomials(values))
            case Induct(values):
                clause = self.induct(self.polynomials(values))
            case Congruence(function, left, right):
                clause = self.congruence(function, self.polynomials(left), self.polynomials(right))
            case Farkas(formulas, weights):
                clause = self.farkas(self.literals(formulas), weights)
            case Propagate(formulas):
                clause = self.propagate(self.literals(formulas))
            case _:
                raise Rejected(f"{type(step).__name__} is not a rule")
        self.assume(clause)

    def polynomials(self, terms: Iterable[Term]) -> list[Polynomial]:
        return [self.polynomial(term, self.free) for term in terms]

    def literals(self, formulas: Iterable[Formula]) -> list[Literal]:
        return [self.literal(formula, self.free) for formula in formulas]

    def use(self, name: FactName, values: Sequence[Polynomial]) -> list[Literal]:
        if name not in self.facts:
            raise Rejected(f"{str(name)!r} is not a fact here")
        fact = self.facts[name]
        return [self.literal(fact.formula, self.scope(fact.variables, values, name))]

    def induct(self, values: Sequence[Polynomial]) -> list[Literal]:
        scope = self.scope(self.claim.variables, values, "the induction hypothesis")
        theirs, ours = self.polynomial(self.measure, scope), self.polynomial(self.measure, self.free)
        negative, not_smaller = self.half_space(theirs, strict=True), self.half_space(difference(ours, theirs))
        return [self.literal(self.claim.formula, scope), negative, not_smaller]

    def congruence(self, function: Symbol, left: Sequence[Polynomial], right: Sequence[Polynomial]) -> list[Literal]:
        same = self.equal(self.call(function, left), self.call(function, right))
        return [same, *(-self.equal(a, b) for a, b in zip(left, right, strict=True))]

    def farkas(self, clause: list[Literal], weights: Sequence[int]) -> list[Literal]:
        if len(weights) != len(clause) or any(weight <= 0 for weight in weights):
            raise Rejected("each bound needs one positive weight")
        if not all(-literal in self.bounds for literal in clause):
            raise Rejected("only bounds can be added up")
        bounds = [self.bounds[-literal] for literal in clause]
        self.work.spend(sum(len(bound.polynomial) for bound in bounds))
        total = combination(zip(weights, (bound.polynomial for bound in bounds), strict=True))
        offset = total.pop((), 0)
        if total:
            raise Rejected("the bounds add up to a bound with unknowns left in it, which is not a contradiction")
        if offset < 0 or (offset == 0 and not any(bound.strict for bound in bounds)):
            raise Rejected("the bounds add up to a true statement, which is not a contradiction")
        return clause

    def propagate(self, clause: list[Literal]) -> list[Literal]:
        self.work.spend(len(self.false) // 16)
        known = self.contradictory or any(-literal in self.false for literal in clause)
        if not known and not self.conflicts(self.false.union(clause), list(clause)):
            raise Rejected("unit propagation does not reach a contradiction")
        return clause

    def assume(self, literals: Iterable[Literal]) -> None:
        match list(clause := frozenset(literals) - self.false):
            case []:
                self.contradictory = True
            case [only]:
                self.false.add(-only)
                self.contradictory = self.contradictory or self.conflicts(self.false, [-only])
            case [first, second, *_] if clause not in self.watched:
                self.watched.add(clause)
                self.watch(clause, first, second)

    def watch(self, clause: Clause, first: Literal, second: Literal) -> None:
        """A clause is looked at only when one of two literals becomes false. That saves time and decides nothing."""
        self.watching[first][clause], self.watching[second][clause] = second, first

    def conflicts(self, false: set[Literal], news: list[Literal]) -> bool:
        """Whether some clause runs out of literals. A clause with one left makes it true, which adds to `false`."""
        for literal in news:
            self.work.spend(1 + 4 * len(self.watching[literal]))
            for clause, other in list(self.watching[literal].items()):
                if -other in false:
                    continue
                rest = clause - false
                if not rest:
                    return True
                if len(rest) > 1:
                    del self.watching[literal][clause]
                    self.watch(clause, other, max(rest - {other}))
                elif (negation := -min(rest)) not in false:
                    false.add(negation)
                    news.append(negation)
        return False
