"""Guesses which position a head selects, and how fast the scores fall away from it. Nothing here is recorded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product

import sympy
from sympy.core.function import AppliedUndef

from ...kernel import words
from ...kernel.language.functions import Unknown
from ...kernel.language.nodes import walk
from ...kernel.language.terms import (
    ONE,
    TRUE,
    ZERO,
    Call,
    Formula,
    Symbol,
    Term,
    all_of,
    implies,
    subterms,
    variables,
    within,
)
from ..closed_forms.algebra import Algebraic
from ..closed_forms.evaluation import Evaluation
from ..closed_forms.oracle import Path
from ..closed_forms.recursions import is_own, offsets
from ..closed_forms.series import calls_at, solution, thresholds
from ..closed_forms.trees import NoForm, Tree, tests, values
from ..lemmas.basic import BasicProver
from .heads import KEY, Fall, Selection, Softmax, at, steps
from .library import Use, of, ready

LEAST = Fraction(1, 16)  # of a gap or a rate, in units of the scores' common factor
MOST_SELECTIONS, MOST_CANDIDATES, MOST_STEADY_TESTS = 4, 12, 2


def greatest(holds: Callable[[Fraction], bool], least: Fraction = LEAST, most: int = 4096) -> Fraction:
    """Nearly the greatest number for which a test holds, or 0. It is exact if that is a small whole number."""
    if not holds(least):
        return Fraction(0)
    low, high = least, Fraction(1)
    while high <= low or (high <= most and holds(high)):
        low, high = max(low, high), 2 * high if high < 64 else high * high
    if high > most and holds(Fraction(most)):
        return Fraction(most)
    while high > 2 * low and low >= 1:
        middle = Fraction(2 ** ((int(low).bit_length() + int(high).bit_length()) // 2 - 1))
        low, high = (middle, high) if holds(middle) else (low, middle)
    while high - low > low / 64:
        middle = (high + (low if low > least else 0)) / 2
        if high - low == 1 and not holds(low + low / 64):
            break
        low, high = (middle, high) if middle > low and holds(middle) else (low, middle)
    return low


class Guesses:
    def __init__(self, terms: Evaluation, head: Softmax, ideal: Callable[[Term], Term]) -> None:
        """`ideal` gives a term as it would be if the heads before this one had no leak."""
        self.terms, self.prover, self.algebra, self.head = terms, terms.prover, terms.algebra, head
        self.key, self.path = self.algebra.variable(KEY), Path({(head.domain & head.in_sight, True)})
        self.scores, self.values = (terms.evaluate(x, {}, self.path) for x in (head.score, head.value))
        self.ideals = [terms.evaluate(ideal(terms.term(x)), {}, self.path) for x in (self.scores, self.values)]
        goals = [*self.prover.goals.values(), *(x.formula for x in self.prover.statement.where)]
        self.named = [x for x in subterms(*goals) if isinstance(x, Call) and x.args and not variables(x.args[0])]
        self.facts: list[Use] = []  # about KEY, that the guesses may rest on
        self.leads: dict[Term, Lead | None] = {}

    def selections(self, candidates: Sequence[Term], cases: Sequence[Formula]) -> Iterator[Selection]:
        """For as many positions as can be covered, each with the first candidate that works."""
        head, rest, found = self.head, self.head.domain, 0
        for case, chosen in product(cases, candidates):
            here = case & within([chosen], [head.seen])
            if not self.is_empty(rest & here) and (selection := self.select(rest & here, chosen)):
                yield selection
                rest, found = rest & ~here, found + 1
                if found == MOST_SELECTIONS or self.is_empty(rest):
                    return

    def is_empty(self, positions: Formula) -> bool:
        return self.prover.plainly(~positions, self.facts, described(self.prover, self.facts))

    def select(self, premise: Formula, chosen: Term) -> Selection | None:
        if chosen not in self.leads:
            self.leads[chosen] = None
            with suppress(NoForm):
                self.leads[chosen] = Lead(self.terms, self.head, chosen, self.facts)
        if (lead := self.leads[chosen]) is None:
            return None
        other = KEY != chosen
        for strays in (other, other & (self.head.value != at(self.head.value, chosen))):
            where = premise & self.head.in_sight & strays
            if (before := lead.fall(where, after=False)) and (after := lead.fall(where, after=True)):
                return Selection(premise, chosen, strays, before[0], after[0], [*before[1], *after[1]])
        return None

    def cases(self) -> list[Formula]:
        """All positions; those alike in the tests that the scores make of them; and those that the statement reads."""
        steady = dict.fromkeys(test for test in tests(self.ideals[0]) if not test.side.has(self.key))
        sides = [(test, ~test) for test in map(self.algebra.formula, list(steady)[:MOST_STEADY_TESTS])]
        read = [x.args[0] for x in self.named if x.function.symbol.path[0] in ("model", "activation")]
        single = [self.head.position == x for x in distinct(read)] if variables(self.head.position) else []
        return [TRUE, *(all_of(*case) for case in product(*sides) if case), *single]

    def candidates(self, others: Sequence[Term] = ()) -> list[Term]:
        """Where the scores peak or jump, the positions that the statement names, and the two ends."""
        key, scores, found = self.key, self.ideals[0], list[Algebraic]()
        for leaf in values(scores):
            if leaf.is_polynomial(key) and sympy.degree(leaf, key) == 2:
                square, linear, _ = sympy.Poly(leaf, key).all_coeffs()
                offset, rest = self.algebra.normal(-linear / (2 * square)).as_coeff_Add()
                found.append(rest + sympy.floor(offset + sympy.S.Half))
        found += [point for test in tests(scores) if (point := solution(test, key)) is not None]
        found += [last + step for last in thresholds(scores, key) for step in (0, 1)]
        peaks = [self.algebra.term(x) for x in found if self.terms.sums.is_integer(x)]
        shifts = sympy.ordered(offsets(calls_at(scores, key) | calls_at(self.ideals[1], key), key) or {0})
        named = [x - self.algebra.term(sympy.S(shift)) for shift in shifts for x in others or self.positions()]
        ends = [] if others else [self.terms.term(self.terms.evaluate(self.head.seen - 1, {}, self.path)), ZERO]
        return distinct([*peaks * (not others), *named, *ends])[:MOST_CANDIDATES]

    def positions(self) -> list[Term]:
        """The indices at which the statement reads a word, and its integer inputs that are not lengths."""
        unknowns = self.prover.statement.unknowns
        words = {unknown.symbol for unknown in unknowns if unknown.role == "input"}
        lengths = set(walk(*(size for unknown in unknowns for size in unknown.shape)))
        inputs = [u() for u in unknowns if (u.role, u.sort, u.shape) == ("input", "int", ()) and u not in lengths]
        return [*(x.args[0] for x in self.named if x.function.symbol in words), *inputs]

    def recursions(self) -> list[Call]:
        """The calls of the statement's own functions, whose witnesses may be the position."""
        return [x for x in self.named if is_own(x.function.symbol) and not variables(x)]


def described(prover: BasicProver, facts: Sequence[Use]) -> set[Symbol]:
    """The recursions that these facts are about, of which no more need be brought in."""
    return {x.patterns[0].function.symbol for x in prover.generals if x.fact in dict(facts)}


def distinct(terms: Sequence[Term]) -> list[Term]:
    return list({words.show(term): term for term in terms}.values())


class Lead:
    """By how much the score at one position leads that at KEY: a factor that is not negative, times `plain`."""

    def __init__(self, terms: Evaluation, head: Softmax, chosen: Term, facts: Sequence[Use]) -> None:
        self.prover, self.algebra, self.head, self.chosen = terms.prover, terms.algebra, head, chosen
        self.described = described(self.prover, facts)
        self.key, self.facts = self.algebra.variable(KEY), facts
        path = Path({(head.domain & head.in_sight & within([chosen], [head.seen]), True)})
        tree = terms.evaluate(at(head.score, chosen) - head.score, {}, path)
        factor = self.common_factor(tree, terms, path)
        self.factor, self.plain = self.algebra.term(factor), terms.trees.term(tree, lambda leaf: leaf.value / factor)
        self.leaves = list(dict.fromkeys(self.algebra.normal(leaf / factor) for leaf in values(tree)))
        self.units = [*map(self.algebra.term, self.sizes()), ONE]

    def common_factor(self, tree: Tree, terms: Evaluation, path: Path) -> Algebraic:
        whole = sympy.factor(sympy.Add(*(leaf * sympy.Dummy() for leaf in dict.fromkeys(values(tree)))))
        factor = sympy.S.One
        for part in sympy.Mul.make_args(sympy.factor_terms(whole)):
            if part != 0 and not part.has(self.key, sympy.Dummy) and not (part.is_Add and part.has(AppliedUndef)):
                signs = (x for x in (part, -part) if terms.trees.oracle.decide(self.algebra.test(-x, False), path))
                factor *= next(signs, 1)
        return factor

    def sizes(self) -> list[Algebraic]:
        """The parameters and lengths in the lead, which a gap may be a multiple of."""
        unknowns = self.prover.statement.unknowns
        lengths = {x for x in walk(*(size for u in unknowns for size in u.shape)) if isinstance(x, Unknown)}
        scalars = [u for u in unknowns if not u.shape and (u.role == "parameter" or u in lengths)]
        symbols = {self.algebra.call(u.symbol, []) for u in scalars}
        addends = [addend for leaf in self.leaves for addend in sympy.Add.make_args(leaf)]
        found = {sympy.Mul(*(x for x in sympy.Mul.make_args(a) if x.as_base_exp()[0] in symbols)) for a in addends}
        return list(sympy.ordered(found - {sympy.S.One}))[::-1]

    def fall(self, where: Formula, after: bool) -> tuple[Fall, list[Use]] | None:
        """The steepest fall on one side, with the instances that show it."""
        where &= KEY > self.chosen if after else KEY < self.chosen
        near = steps(Fall(ZERO, ZERO), self.chosen, self.head.seen, after)
        squares = any(leaf.is_polynomial(self.key) and sympy.degree(leaf, self.key) > 1 for leaf in self.leaves)
        reasons = [*self.facts, *(of("consecutive integers", k=k) for k in (near, near + 1) if squares)]

        def leads_by(bound: Term) -> bool:
            return self.prover.plainly(implies(where, self.plain >= bound), ready(self.prover, reasons), self.described)

        def steepest(bound: Callable[[Term], Term]) -> Term | None:
            for unit in self.units:
                times = greatest(lambda t, unit=unit: leads_by(bound(t * unit)))  # type: ignore[misc]
                if times and (unit is ONE or self.prover.plainly(implies(where, unit >= 0))):
                    return times * unit
            return None

        if self.prover.plainly(~where):
            return Fall(self.factor, ZERO), []
        if (gap := steepest(lambda gap: gap)) is None:
            return None
        fall = Fall(gap, ZERO)
        if not self.prover.plainly(implies(where, near == 0)):
            for inwards in (False, True):
                count = steps(Fall(ZERO, ZERO, inwards), self.chosen, self.head.seen, after)
                if (rate := steepest(lambda rate, count=count: gap + rate * count)) is not None:  # type: ignore[misc]
                    fall = Fall(gap, rate, inwards)
                    break
        drop = fall.gap + fall.rate * steps(fall, self.chosen, self.head.seen, after)
        reasons += [of("times non-negative", x=self.factor, y=self.algebra.term(x) - drop) for x in self.leaves]
        return Fall(self.factor * fall.gap, self.factor * fall.rate, fall.inwards), reasons
