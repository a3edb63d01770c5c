"""Closed forms, derived with sympy from the definitions themselves, and each proved as a lemma as it is found.

A function is worked out once for each pattern of numbers among its arguments, such as the position 1. One that has
no closed form stays as it is, and proofs unfold its definition.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import sympy

from ...kernel import words
from ...kernel.errors import Refusal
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
    implies,
    substitute,
    subterms,
    variables,
)
from ...kernel.proof.rules import FactName
from ..prover.prover import MOST_UNFOLDED, Prover
from ..prover.shapes import counter_of, summand_of
from ..solver.problem import NoProof
from .algebra import Algebra, Algebraic, denominators
from .oracle import Oracle, Path
from .recursions import Recursions, is_own
from .sums import ENDS, Summation, Sums
from .trees import ONE, ZERO, Continuation, Leaf, NoForm, Tree, Trees, exactly, is_exact

Values: TypeAlias = Mapping[str, Algebraic]  # of variables, by key; any other stands for itself
Pattern: TypeAlias = tuple[int | None, ...]
ALWAYS_UNROLLED = 4  # terms of a sum
MOST_UNROLLED = 32


class Forms:
    def __init__(self, prover: Prover) -> None:
        self.prover, self.algebra = prover, Algebra()
        self.trees = Trees(self.algebra, Oracle(prover, self.algebra))
        self.sums = Sums(self.trees, lambda term, path: self.evaluate(term, {}, path))
        self.forms: dict[tuple[Symbol, Pattern], Tree | Summation | None] = {}
        self.stated: dict[Symbol, Defined] = {}
        self.failures: list[NoProof] = []
        self.proved: set[FactName] = set()  # the facts that were filed from here
        self.units: dict[Algebraic, Algebraic] = {}  # the ReLUs that stand for themselves, by their arguments
        self.recursions = Recursions(self)
        self.has_real_inputs = any(u.role == "input" and u.sort == "real" for u in prover.statement.unknowns)

    def state(self, call: Call, form: Term) -> None:
        """Take a closed form that a hint has proved and filed. The call's arguments are distinct variables."""
        params = tuple(arg for arg in call.args if isinstance(arg, Var))
        self.stated[call.function.symbol] = Defined(call.function.symbol, params, form)

    def share(self, name: str, call: Call) -> None:
        """File a lemma under a call without hiding the definition of its function."""
        function = self.prover.theory.functions[symbol := call.function.symbol]
        if isinstance(function, Defined) and counter_of(function) is None and symbol not in self.prover.filed:
            self.prover.file(symbol, symbol(*function.params))
        self.prover.file(name, call)
        self.proved |= {name, symbol}

    def cover(self, call: Call) -> None:
        """Find and prove closed forms for a call, and for all that it depends on."""
        with suppress(NoForm):
            self.evaluate(call, {}, frozenset())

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
        function = self.stated.get(symbol) or self.prover.theory.functions[symbol]
        if isinstance(function, Given) and function.shape and all(arg.is_Integer for arg in args):
            return exactly(self.algebra.number(function.table.get(tuple(map(int, args)), function.default)))
        form = self.defined(function, args, path) if isinstance(function, Defined) else None
        return form or exactly(self.algebra.call(symbol, args))

    def defined(self, function: Defined, args: list[Algebraic], path: Path) -> Tree | None:
        values = {param.key: arg for param, arg in zip(function.params, args, strict=True)}
        if function.symbol in self.stated:
            return self.evaluate(function.body, values, path)
        # A function that a hint has filed a lemma under is not unfolded in proofs, so it may not be unfolded here.
        unfolds = all(trigger.fact in self.proved for trigger in self.prover.filed.get(function.symbol, ()))
        if (summand := summand_of(function)) is not None:
            count = int(args[-1]) if args[-1].is_Integer and unfolds else MOST_UNFOLDED + 1
            most = MOST_UNFOLDED if self.is_pointwise(args) else ALWAYS_UNROLLED
            form = self.instance(function, args, path) if count > most else None
            if form is None and count <= max(most, MOST_UNROLLED):
                index = function.params[-1].key
                terms = [self.evaluate(summand, {**values, index: sympy.Integer(i)}, path) for i in range(count)]
                form = self.trees.fold(terms, path, self.trees.plus, ZERO)
                if self.is_pointwise(args) and isinstance(form, Leaf) and form.is_exact and form.value.is_Rational:
                    self.compute(function.symbol(*map(int, args)), self.algebra.term(form.value))
            return form
        if self.is_inlined(function, args):
            return self.evaluate(function.body, values, path) if unfolds else None
        if counter_of(function) is None:
            return self.instance(function, args, path)
        return self.recursions.value(function.symbol, args[0]) if unfolds and self.recursions.cycle(function) else None

    def is_inlined(self, function: Defined, args: Sequence[Algebraic]) -> bool:
        """Functions of real numbers, and recursions on a small number, are unfolded where they are used."""
        if (counter := counter_of(function)) is not None:
            arg = args[[param.key for param in function.params].index(counter.key)]
            return bool(arg.is_Integer and arg <= MOST_UNROLLED)
        return "real" in function.symbol.takes

    def is_pointwise(self, args: Sequence[Algebraic]) -> bool:
        """Over real inputs a net has too many linear pieces for a tree, so its units are left for z3 to split on."""
        return self.has_real_inputs and all(arg.is_Integer for arg in args)

    def instance(self, function: Defined, args: list[Algebraic], path: Path) -> Tree | None:
        summand = summand_of(function)
        pattern = [int(arg) if arg.is_Integer else None for arg in args]
        if summand is not None:
            pattern[-1] = None
        if (key := (function.symbol, tuple(pattern))) not in self.forms:
            self.forms[key] = None
            try:
                self.forms[key] = self.derive(function, key[1], summand)
            except NoForm as reason:
                if not is_own(function.symbol):
                    self.failures.append(NoProof(f"a closed form of {function.symbol}", str(reason)))
            except NoProof as failure:
                self.failures.append(failure)
        form, trees = self.forms[key], self.trees
        values = {self.algebra.variable(param): arg for param, arg in zip(function.params, args, strict=True)}
        if isinstance(form, Summation):
            points = [(point.xreplace(values), trees.substitute(value, values)) for point, value in form.points]
            usual, series = (trees.substitute(tree, values) for tree in (form.usual, form.series))
            return self.sums.total(Summation(usual, points, series), args[-1], path)
        return form and trees.bind(trees.substitute(form, values), path, lambda leaf, _: leaf)

    def derive(self, function: Defined, pattern: Pattern, summand: Term | None) -> Tree | Summation | None:
        args = [param if at is None else Number(at) for param, at in zip(function.params, pattern, strict=True)]
        call, domain = function.symbol(*args), substitute(function.domain, function.params, args)
        values = {p.key: sympy.Integer(at) for p, at in zip(function.params, pattern, strict=True) if at is not None}
        name = words.show(call).replace("<", "").replace(">", "")
        self.prover.watch(name)
        if summand is None:
            path: Path = frozenset({(domain, True)})
            if (before := rectified(function)) is not None and self.has_real_inputs and None not in pattern:
                tree = self.unit(self.algebra.call(function.symbol, list(values.values())), before, values, path)
            else:
                tree = self.trees.simplified(self.evaluate(function.body, values, path), path)
            if tree is None:
                return None
            bounds = [self.trees.term(tree, end) for end in ENDS[: 1 if is_exact(tree) else 2]]
            self.prove(name, implies(domain, between(call, bounds)), call)
            return tree
        count = function.params[-1]
        index = self.algebra.variable(count)
        path = frozenset({(substitute(domain, [count], [count + 1]) & (count >= 0), True)})
        summation = self.sums.analyse(
            self.evaluate(summand, values, path),
            index,
            path,
            lambda usual: self.recursions.series(function, usual, index, path),
        )
        bounds = [self.sums.partial_sum(summation, count, end) for end in ENDS[: 1 if summation.is_exact else 2]]
        self.by_induction(name, implies(domain, count >= 0, between(call, bounds)), call, count)
        # A count that the statement is about stands for itself, and its bounds are only a lemma about it.
        return summation if summation.is_exact or not is_own(function.symbol) else None

    def unit(self, call: Algebraic, before: Term, values: Values, path: Path) -> Tree | None:
        """A ReLU that is always on or always off, or that repeats or mirrors another. Any other stands for itself."""
        if not isinstance(tree := self.evaluate(before, values, path), Leaf) or not tree.is_exact:
            return None
        if isinstance(result := self.trees.relu(tree, path), Leaf):
            return result
        if (mirror := self.units.get(self.algebra.normal(-tree.value))) is not None:
            return exactly(self.algebra.normal(mirror + tree.value))
        return None if (first := self.units.setdefault(tree.value, call)) == call else exactly(first)

    def compute(self, call: Term, value: Term) -> None:
        """An entry of a product of matrices is computed once, which saves each later lemma from multiplying it out."""
        if (name := words.show(call == value)) not in self.proved:
            self.proved.add(name)
            with suppress(Refusal):
                self.prover.compute(name, call == value, about=call)

    def by_induction(self, name: str, claim: Formula, call: Term, counter: Var) -> None:
        others = [x for x in subterms(claim) if isinstance(x, Call) and self.steps_with(x, counter)]
        hide = [call.function] if isinstance(call, Call) else []
        self.prove(name, claim, call, others, measure=counter, induct=[{counter: counter - 1}], hide=hide)

    def steps_with(self, call: Call, counter: Var) -> bool:
        function = self.prover.theory.functions[call.function.symbol]
        recursive = isinstance(function, Defined) and is_own(function.symbol) and counter_of(function) is not None
        return recursive and counter.key in [var.key for var in variables(call)]

    def prove(self, name: str, claim: Formula, call: Term, others: Sequence[Term] = (), **hints: Any) -> None:
        while name in self.prover.theory.facts:  # an activation is printed as the function that it reads
            name += "'"
        self.prover.prove(name, claim, unfold=[call, *others], about=call, **hints)
        self.proved.add(name)


def rectified(function: Defined) -> Term | None:
    match function.body:
        case Call(unit, (before,)) if unit.symbol == RELU.symbol:
            return before
    return None


def between(value: Term, bounds: Sequence[Term]) -> Formula:
    return value == bounds[0] if len(bounds) == 1 else (value >= bounds[0]) & (value <= bounds[1])
