"""Terms as decision trees."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from ...kernel.language.functions import RELU, Defined, Given
from ...kernel.language.terms import (
    Add,
    And,
    AtMost,
    Call,
    Equal,
    Formula,
    If,
    Multiply,
    Not,
    Number,
    Symbol,
    Term,
    Var,
    substitute,
)
from ..lemmas.basic import BasicProver
from .algebra import Algebra, Algebraic, denominators
from .alphabets import MOST_CONJUNCTS, excluded, outside
from .oracle import Oracle, Path
from .sums import ENDS, Sums
from .trees import ONE, ZERO, Continuation, Leaf, NoForm, Tree, Trees, exactly

Values: TypeAlias = Mapping[str, Algebraic]  # of variables, by key; any other stands for itself


class Evaluation:
    def __init__(self, prover: BasicProver) -> None:
        self.prover, self.algebra = prover, Algebra()
        self.trees = Trees(self.algebra, Oracle(prover, self.algebra))
        self.sums = Sums(self.trees, lambda term, path: self.evaluate(term, {}, path))

    def evaluate(self, term: Term, values: Values, path: Path) -> Tree:
        trees = self.trees
        match term:
            case Number(value):
                return exactly(self.algebra.number(value))
            case Var():
                return exactly(values[term.key] if term.key in values else self.algebra.variable(term))
            case Add(terms):
                return trees.fold([self.evaluate(x, values, path) for x in terms], path, trees.plus, ZERO)
            case Multiply(factors):
                return trees.fold([self.evaluate(x, values, path) for x in factors], path, trees.times, ONE)
            case If(test, yes, no):
                ways = [lambda at, side=side: self.evaluate(side, values, at) for side in (yes, no)]
                return self.condition(test, values, path, *ways)
            case Call(function, (arg,)) if function.symbol == RELU.symbol:
                return trees.bind(self.evaluate(arg, values, path), path, self.relu)
            case Call(function, args):
                return self.with_values(args, values, path, lambda known, at: self.call(function.symbol, known, at))
        raise TypeError(type(term))

    def term(self, tree: Tree) -> Term:
        return self.trees.term(tree, lambda leaf: leaf.value)

    def plainly(self, test: Formula, where: Formula) -> Formula:
        """The same test in terms of closed forms, without the factors whose signs are known."""
        path = Path({(where, True)})
        with suppress(NoForm):
            return (
                self.term(self.trees.simplified(self.condition(test, {}, path, lambda _: ONE, lambda _: ZERO), path))
                == 1
            )
        return test

    def relu(self, x: Leaf, path: Path) -> Tree:
        """A ReLU whose sign turns on several quotients stands for itself: each test of it would be a hard question."""
        side = self.trees.oracle.plainer(self.algebra.test(x.low, equation=False), path).side
        if x.is_exact and len(denominators(side)) > 1:
            return exactly(self.algebra.call(RELU.symbol, [x.value]))
        return self.trees.relu(x, path)

    def with_values(
        self, terms: Sequence[Term], values: Values, path: Path, then: Callable[[list[Algebraic], Path], Tree]
    ) -> Tree:
        """Go on with the exact value of each term, in each of their cases."""
        if not terms:
            return then([], path)

        def rest(first: Leaf, at: Path) -> Tree:
            return self.with_values(terms[1:], values, at, lambda others, there: then([first.value, *others], there))

        return self.trees.bind(self.evaluate(terms[0], values, path), path, rest)

    def condition(self, test: Formula, values: Values, path: Path, yes: Continuation, no: Continuation) -> Tree:
        match test:
            case Not(inner):
                return self.condition(inner, values, path, no, yes)
            case And(()):
                return yes(path)
            case And(parts) if len(parts) > MOST_CONJUNCTS:
                value, alphabet = excluded(parts)
                return outside(self.sums, self.evaluate(value, values, path), alphabet, path, yes, no)
            case And((first, *rest)):
                return self.condition(
                    first, values, path, lambda at: self.condition(And(tuple(rest)), values, at, yes, no), no
                )
            case AtMost(left, right) | Equal(left, right):

                def split(gap: Leaf, at: Path) -> Tree:
                    return self.trees.branch(self.algebra.test(gap.value, isinstance(test, Equal)), at, yes, no)

                return self.trees.bind(self.evaluate(left - right, values, path), path, split)
        raise TypeError(type(test))

    def call(self, symbol: Symbol, args: list[Algebraic], path: Path) -> Tree:
        function = self.prover.theory.functions[symbol]
        if isinstance(function, Given) and function.shape and all(arg.is_Integer for arg in args):
            return exactly(self.algebra.number(function.table.get(tuple(map(int, args)), function.default)))
        form = self.defined(function, args, path) if isinstance(function, Defined) else None
        return form or exactly(self.algebra.call(symbol, args))

    def defined(self, function: Defined, args: list[Algebraic], path: Path) -> Tree | None:
        """The closed form of a call. With none, it stands for itself."""
        return None

    def sum(self, summand: Term, count: Var, size: Term, domain: Formula) -> tuple[Term, Term] | None:
        """A guess at the sum below `count`, on its domain, and at the whole sum below `size`."""
        index = self.algebra.variable(count)
        each, whole = (Path({(substitute(domain, [count], [x]) & (count >= 0), True)}) for x in (count + 1, size))
        with suppress(NoForm):
            summation = self.sums.analyse(self.evaluate(summand, {}, each), index, each, lambda _: ())
            if summation.is_exact:
                total = self.with_values([size], {}, whole, lambda at, path: self.sums.total(summation, at[0], path))
                return self.sums.partial_sum(summation, count, ENDS[0]), self.term(total)
        return None
