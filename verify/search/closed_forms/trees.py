"""Closed forms as decision trees: tests at the branches, and at each leaf a value, or bounds on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import sympy

from ...kernel.language.terms import Term, when
from .algebra import Algebra, Algebraic, Test
from .oracle import Oracle, Path

MOST_LEAVES = 400


class NoForm(Exception):
    """There is no closed form of the kind that is looked for."""


@dataclass(frozen=True)
class Leaf:
    low: Algebraic
    high: Algebraic

    @property
    def is_exact(self) -> bool:
        return bool(self.low == self.high)

    @property
    def value(self) -> Algebraic:
        if not self.is_exact:
            raise NoForm("a value is needed where only bounds are known")
        return self.low


@dataclass(frozen=True)
class Branch:
    test: Test
    yes: "Tree"
    no: "Tree"


Tree: TypeAlias = Leaf | Branch
Continuation: TypeAlias = Callable[[Path], Tree]


def exactly(value: Algebraic) -> Leaf:
    return Leaf(value, value)


ZERO, ONE = exactly(sympy.S.Zero), exactly(sympy.S.One)


def nodes(tree: Tree) -> Iterator[Tree]:
    yield tree
    if isinstance(tree, Branch):
        yield from nodes(tree.yes)
        yield from nodes(tree.no)


def is_exact(tree: Tree) -> bool:
    return all(node.is_exact for node in nodes(tree) if isinstance(node, Leaf))


def tests(tree: Tree) -> list[Test]:
    return [node.test for node in nodes(tree) if isinstance(node, Branch)]


def values(tree: Tree) -> list[Algebraic]:
    return [end for node in nodes(tree) if isinstance(node, Leaf) for end in (node.low, node.high)]


def expressions(tree: Tree) -> list[Algebraic]:
    return [*values(tree), *(test.side for test in tests(tree))]


def mentions(tree: Tree, symbol: Algebraic) -> bool:
    return any(part.has(symbol) for part in expressions(tree))


class Trees:
    """Operations on trees. Each takes the path that leads to them, and drops the tests that it decides."""

    def __init__(self, algebra: Algebra, oracle: Oracle) -> None:
        self.algebra, self.oracle = algebra, oracle

    def leaf(self, low: Algebraic, high: Algebraic) -> Leaf:
        return Leaf(self.algebra.normal(low), self.algebra.normal(high))

    def branch(self, test: Test, path: Path, yes: Continuation, no: Continuation) -> Tree:
        if (truth := self.oracle.settle(test := self.oracle.plainer(test, path), path)) is not None:
            return yes(path) if truth else no(path)
        first, second = yes(path | {(test, True)}), no(path | {(test, False)})
        return first if first == second else Branch(test, first, second)

    def bind(self, tree: Tree, path: Path, then: Callable[[Leaf, Path], Tree]) -> Tree:
        """Replace each leaf by a tree."""
        if isinstance(tree, Leaf):
            return then(tree, path)
        return self.branch(
            tree.test, path, lambda at: self.bind(tree.yes, at, then), lambda at: self.bind(tree.no, at, then)
        )

    def combine(self, first: Tree, second: Tree, path: Path, join: Callable[[Leaf, Leaf, Path], Tree]) -> Tree:
        return self.bind(first, path, lambda a, at: self.bind(second, at, lambda b, there: join(a, b, there)))

    def plus(self, a: Leaf, b: Leaf, path: Path) -> Tree:
        return self.leaf(a.low + b.low, a.high + b.high)

    def minus(self, a: Leaf, b: Leaf, path: Path) -> Tree:
        """End by end, so that adding `b` back gives `a`."""
        return self.leaf(a.low - b.low, a.high - b.high)

    def times(self, a: Leaf, b: Leaf, path: Path) -> Tree:
        if a.is_exact and b.is_exact:
            return exactly(self.algebra.normal(a.low * b.low))
        factor, bounds = (a.low, b) if a.is_exact else (b.value, a)
        ends = factor * bounds.low, factor * bounds.high
        return self.if_at_most(0, factor, path, lambda _: self.leaf(*ends), lambda _: self.leaf(*ends[::-1]))

    def if_at_most(self, left: Algebraic, right: Algebraic, path: Path, yes: Continuation, no: Continuation) -> Tree:
        return self.branch(self.algebra.test(left - right, equation=False), path, yes, no)

    def ordered(
        self, a: Algebraic, b: Algebraic, path: Path, then: Callable[[Algebraic, Algebraic, Path], Tree]
    ) -> Tree:
        """Go on with the lesser and the greater of two values."""
        if self.oracle.decide(self.algebra.test(b - a, equation=False), path):
            return then(b, a, path)
        return self.if_at_most(a, b, path, lambda at: then(a, b, at), lambda at: then(b, a, at))

    def hull(self, a: Leaf, b: Leaf, path: Path) -> Tree:
        return self.ordered(
            a.low, b.low, path, lambda low, _, at: self.ordered(a.high, b.high, at, lambda _, high, __: Leaf(low, high))
        )

    def relu(self, x: Leaf, path: Path) -> Tree:
        zero = sympy.S.Zero
        return self.ordered(
            x.low, zero, path, lambda _, low, at: self.ordered(x.high, zero, at, lambda _, high, __: Leaf(low, high))
        )

    def substitute(self, tree: Tree, values: Mapping[Algebraic, Algebraic]) -> Tree:
        if isinstance(tree, Leaf):
            return self.leaf(tree.low.xreplace(values), tree.high.xreplace(values))
        test = self.algebra.test(tree.test.side.xreplace(values), tree.test.equation)
        return Branch(test, self.substitute(tree.yes, values), self.substitute(tree.no, values))

    def agree(self, first: Tree, second: Tree, path: Path) -> bool:
        """Whether two trees give the same everywhere on a path."""
        if first == second:
            return True
        if isinstance(first, Branch):
            truth = self.oracle.decide(first.test, path)
            sides = [(side, way) for side, way in ((first.yes, True), (first.no, False)) if truth in (None, way)]
            return all(
                self.agree(side, second, path if truth is not None else path | {(first.test, way)})
                for side, way in sides
            )
        if isinstance(second, Branch):
            return self.agree(second, first, path)
        gaps = {first.low - second.low, first.high - second.high}
        return all(self.oracle.decide(self.algebra.test(gap, equation=True), path) for gap in gaps)

    def simplified(self, tree: Tree, path: Path) -> Tree:
        """Without the tests for which one side would do on both."""
        if sum(1 for _ in nodes(tree)) > 2 * MOST_LEAVES:
            raise NoForm("it has too many cases")

        def visit(tree: Tree, path: Path) -> Tree:
            if isinstance(tree, Leaf):
                return tree
            if (truth := self.oracle.decide(tree.test, path)) is not None:
                return visit(tree.yes if truth else tree.no, path)
            where_true, where_false = path | {(tree.test, True)}, path | {(tree.test, False)}
            yes, no = visit(tree.yes, where_true), visit(tree.no, where_false)
            if self.agree(no, yes, where_true):
                return no
            return yes if self.agree(yes, no, where_false) else Branch(tree.test, yes, no)

        return visit(tree, path)

    def fold(self, trees: Sequence[Tree], path: Path, join: Callable[[Leaf, Leaf, Path], Tree], start: Tree) -> Tree:
        for tree in trees:
            start = self.simplified(self.combine(start, tree, path, join), path)
        return start

    def term(self, tree: Tree, end: Callable[[Leaf], Algebraic]) -> Term:
        """The tree as a term, with one end of the bounds at each leaf."""
        if isinstance(tree, Leaf):
            return self.algebra.term(self.algebra.normal(end(tree)))
        return when(self.algebra.formula(tree.test), self.term(tree.yes, end), self.term(tree.no, end))
