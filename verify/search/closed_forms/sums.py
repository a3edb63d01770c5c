"""Sums over an index that ranges over a size. The summand is the same for all indices but a few, or that plus
the terms of a known series, or else bounded."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter

import sympy
from sympy.core.function import AppliedUndef

from ...kernel.language.functions import Unknown
from ...kernel.language.terms import Term, Var, add, all_of, when, within
from ...kernel.limits import Work
from ...kernel.proof.literals import Normaliser
from .algebra import Algebraic, Test
from .oracle import Path
from .series import Matching, Series, solution, thresholds
from .trees import ZERO, Branch, Leaf, NoForm, Tree, Trees, is_exact, mentions, tests

ENDS = attrgetter("low"), attrgetter("high")


@dataclass(frozen=True)
class Summation:
    """The summand is `usual`, except at each of the `points`, where it is that point's tree.

    It may have the terms of a series on top of that, whose sum is `series`.
    """

    usual: Tree
    points: Sequence[tuple[Algebraic, Tree]]
    series: Tree

    @property
    def is_exact(self) -> bool:
        return is_exact(self.usual) and all(is_exact(value) for _, value in self.points)


class Sums:
    def __init__(self, trees: Trees, evaluate: Callable[[Term, Path], Tree]) -> None:
        self.trees, self.algebra, self.evaluate = trees, trees.algebra, evaluate

    def equal(self, left: Algebraic, right: Algebraic) -> Test:
        return self.algebra.test(left - right, equation=True)

    def analyse(
        self, summand: Tree, index: Algebraic, path: Path, series: Callable[[Tree], Iterable[Series]]
    ) -> Summation:
        """`path` says that the index is in range. `series` offers those that a varying summand may be made of."""
        trees = self.trees
        points = [point for test in tests(summand) if (point := solution(test, index)) is not None]
        # Two inequalities can single out an index as well.
        edges = [last + step for last in thresholds(summand, index) for step in (0, 1) if self.is_integer(last)]
        points = list(dict.fromkeys(points + edges))

        def away_from(points: Sequence[Algebraic]) -> Path:
            return path | {(self.equal(index, point), False) for point in points}

        usual = trees.simplified(summand, away_from(points))
        for point in points[:]:
            if trees.agree(summand, usual, away_from([other for other in points if other != point])):
                points.remove(point)
        varying = Series(ZERO, ZERO)
        if mentions(usual, index):
            with suppress(NoForm):
                usual, varying = Matching(trees, usual, index, series(usual)).split(away_from(points))
                summand = trees.combine(summand, varying.term, path, trees.minus)
        usual = trees.simplified(self.bounded(usual, index, away_from(points)), away_from(points))
        if mentions(usual, index):
            raise NoForm("its summand varies with the index")
        exceptions = []
        for number, point in enumerate(points):
            there = away_from(points[:number]) | {(self.equal(index, point), True)}
            exceptions.append((point, trees.simplified(trees.substitute(summand, {index: point}), there)))
        return Summation(usual, exceptions, varying.total)

    def is_integer(self, value: Algebraic) -> bool:
        problem = Normaliser(self.trees.oracle.prover.theory.functions, Work())
        return problem.is_integer(problem.polynomial(self.algebra.term(value), {}))

    def bounded(self, tree: Tree, index: Algebraic, path: Path) -> Tree:
        """Bounds that do not depend on the index, from the ranges of the tables that are read at it."""
        trees = self.trees
        if isinstance(tree, Leaf):
            low, high = (self.extremes(end, index, path) for end in (tree.low, tree.high))
            if tree.low.has(index) and trees.oracle.decide(self.algebra.test(-tree.low, equation=False), path):
                # The tests that led here, as in a ReLU, keep it from going lower.
                low = trees.bind(low, path, trees.relu)
            return trees.combine(low, high, path, lambda a, b, _: Leaf(a.low, b.high))
        if not tree.test.side.has(index):
            return trees.branch(
                tree.test,
                path,
                lambda at: self.bounded(tree.yes, index, at),
                lambda at: self.bounded(tree.no, index, at),
            )
        yes, no = (
            self.bounded(side, index, path | {(tree.test, way)}) for side, way in ((tree.yes, True), (tree.no, False))
        )
        return trees.combine(yes, no, path, trees.hull)

    def extremes(self, value: Algebraic, index: Algebraic, path: Path) -> Tree:
        cell = next((call for call in sympy.ordered(value.atoms(AppliedUndef)) if call.has(index)), None)
        if cell is None:
            return Leaf(value, value)
        table = self.trees.oracle.prover.theory.functions.get(self.algebra.meanings[cell.func])  # type: ignore[arg-type]
        rest = self.algebra.normal(value.xreplace({cell: sympy.S.Zero}))
        slope = self.algebra.normal((value - rest) / cell)
        if not isinstance(table, Unknown) or table.low is None or table.high is None or slope.has(index):
            raise NoForm("its summand varies with the index, within no known bounds")
        low, high = self.evaluate(table.low, path), self.evaluate(table.high, path)
        bounds = self.trees.combine(low, high, path, lambda a, b, _: Leaf(a.low, b.high))
        scaled = self.trees.combine(Leaf(slope, slope), bounds, path, self.trees.times)
        return self.trees.combine(scaled, self.extremes(rest, index, path), path, self.trees.plus)

    def partial_sum(self, summation: Summation, count: Var, end: Callable[[Leaf], Algebraic]) -> Term:
        """The sum of the first `count` terms, or one of its bounds, in the form that an induction keeps."""
        trees, n = self.trees, self.algebra.variable(count)
        usual, earlier = trees.term(summation.usual, end), list[Term]()
        addends = [trees.term(summation.usual, lambda leaf: n * end(leaf)), trees.term(summation.series, end)]
        for point, value in summation.points:
            at = self.algebra.term(point)
            counts = all_of(within([at], [count]), *(at != other for other in earlier))
            addends.append(when(counts, trees.term(value, end) - usual, 0))
            earlier.append(at)
        return add(*addends)

    def total(self, summation: Summation, count: Algebraic, path: Path) -> Tree:
        trees, points = self.trees, [point for point, _ in summation.points]
        addends = [trees.bind(summation.usual, path, lambda x, _: trees.leaf(count * x.low, count * x.high))]
        for number, (point, value) in enumerate(summation.points):
            excess = trees.combine(value, summation.usual, path, trees.minus)
            for other in points[:number]:
                excess = Branch(self.equal(point, other), ZERO, excess)
            for inside in (-point, point + 1 - count):
                excess = Branch(self.algebra.test(inside, equation=False), excess, ZERO)
            addends.append(excess)
        addends += [summation.series] * (summation.series != ZERO)
        return trees.fold(addends[1:], path, trees.plus, addends[0])
