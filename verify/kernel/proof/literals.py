"""Normal forms: a term becomes a polynomial over atoms, and a formula becomes a signed number, its literal.

An atom is a variable, a call or an if-term. A literal is a half-space or a conjunction, and its negative is its
negation. What an if-term or a conjunction means is recorded in clauses as soon as it gets its number.
"""

from collections.abc import Container, Iterable, Sequence
from fractions import Fraction
from math import ceil, floor, gcd, lcm
from typing import Any, NamedTuple, TypeAlias

from .. import limits
from ..errors import Malformed, Rejected
from ..language import terms
from ..language.terms import Expr, Formula, Rational, Sort, Symbol, Term, Var
from ..limits import Work
from .polynomials import Polynomial, combination, constant, difference, product

Literal: TypeAlias = int
Clause: TypeAlias = frozenset[Literal]  # at least one of them is true
Scope: TypeAlias = dict[str | Expr, Any]  # the values of variables, by key, and of the expressions met so far
TRUE: Literal = 1
FALSE: Literal = -1


class Bound(NamedTuple):
    """Says that the polynomial is below zero if strict, and else at most zero."""

    polynomial: Polynomial
    strict: bool


class Normaliser:
    """Numbers the atoms and literals of one proof."""

    def __init__(self, symbols: Container[Symbol], work: Work) -> None:
        self.symbols, self.work = symbols, work
        self.numbers: dict[tuple[Any, ...], int] = {("and", frozenset()): TRUE}
        self.integers: set[int] = set()
        self.bounds: dict[Literal, Bound] = {}
        self.free: Scope = {}  # the scope in which each variable stands for itself

    def assume(self, literals: Iterable[Literal]) -> None:
        """Receives each clause that defines a new number."""

    def number(self, *key: object) -> tuple[int, bool]:
        """The number of an atom or literal, and whether it is new."""
        count = len(self.numbers)
        number = self.numbers.setdefault(key, count + 1)
        return number, number > count

    def is_integer(self, polynomial: Polynomial) -> bool:
        return all(c.denominator == 1 and self.integers.issuperset(m) for m, c in polynomial.items())

    def check_sorts(self, sorts: Sequence[Sort], values: Sequence[Polynomial], what: object) -> None:
        if len(sorts) != len(values):
            raise Rejected(f"{what} takes {len(sorts)} values, not {len(values)}")
        if any(sort == "int" and not self.is_integer(value) for sort, value in zip(sorts, values, strict=True)):
            raise Malformed(f"{what} needs an integer, and is given a value that need not be one")

    def scope(self, variables: Sequence[Var], values: Sequence[Polynomial], what: object) -> Scope:
        self.check_sorts([var.sort for var in variables], values, what)
        return {var.key: value for var, value in zip(variables, values, strict=True)}

    def polynomial(self, term: Term, scope: Scope) -> Polynomial:
        result: Polynomial | None = scope.get(term)
        if result is None:
            result = scope[term] = self._polynomial(term, scope)
            self.work.spend(10 + len(result) * len(term.operands))
            limits.charge(90)
        return result

    def _polynomial(self, term: Term, scope: Scope) -> Polynomial:
        match term:
            case terms.Call():
                return self.call(term.function.symbol, [self.polynomial(arg, scope) for arg in term.args])
            case terms.Var():
                return scope[term.key] if term.key in scope else self.atom(term.sort, "var", term.name, term.sort)
            case terms.Number():
                return constant(term.value)
            case terms.Add():
                return combination([(1, self.polynomial(addend, scope)) for addend in term.terms])
            case terms.Multiply():
                result = constant(1)
                for factor in [self.polynomial(factor, scope) for factor in term.factors]:
                    extra = sum(map(limits.check_size, (*result.values(), *factor.values())))
                    self.work.spend((20 + extra) * len(result) * len(factor))
                    result = product(result, factor)
                return result
            case terms.If():
                test = self.literal(term.test, scope)
                if abs(test) == TRUE:
                    return self.polynomial(term.yes if test == TRUE else term.no, scope)
                return self.choice(test, self.polynomial(term.yes, scope), self.polynomial(term.no, scope))
        raise Malformed(f"expected a term, found {type(term).__name__}")

    def atom(self, sort: Sort, *key: object) -> Polynomial:
        number, _ = self.number(*key)
        if sort == "int":
            self.integers.add(number)
        return {(number,): 1}

    def call(self, symbol: Symbol, args: Sequence[Polynomial]) -> Polynomial:
        key = ("call", symbol, *[frozenset(arg.items()) for arg in args])
        if (number := self.numbers.get(key)) is not None:
            return {(number,): 1}
        if symbol not in self.symbols:
            raise Rejected(f"the function {symbol} is not defined here")
        self.check_sorts(symbol.takes, args, symbol)
        return self.atom(symbol.sort, *key)

    def choice(self, test: Literal, yes: Polynomial, no: Polynomial) -> Polynomial:
        number, new = self.number("if", test, frozenset(yes.items()), frozenset(no.items()))
        atom: Polynomial = {(number,): 1}
        if new:
            if self.is_integer(yes) and self.is_integer(no):
                self.integers.add(number)
            self.assume([-test, self.equal(atom, yes)])
            self.assume([test, self.equal(atom, no)])
        return atom

    def literal(self, formula: Formula, scope: Scope) -> Literal:
        result: Literal | None = scope.get(formula)
        if result is None:
            result = scope[formula] = self._literal(formula, scope)
            self.work.spend(10 + len(formula.operands))
            limits.charge(90)
        return result

    def _literal(self, formula: Formula, scope: Scope) -> Literal:
        match formula:
            case terms.Not():
                return -self.literal(formula.formula, scope)
            case terms.AtMost():
                left, right = self.polynomial(formula.left, scope), self.polynomial(formula.right, scope)
                return self.half_space(difference(left, right))
            case terms.Equal():
                return self.equal(self.polynomial(formula.left, scope), self.polynomial(formula.right, scope))
            case terms.And():
                return self.conjunction([self.literal(part, scope) for part in formula.parts])
        raise Malformed(f"expected a formula, found {type(formula).__name__}")

    def conjunction(self, literals: Iterable[Literal]) -> Literal:
        parts = frozenset(literals) - {TRUE}
        if FALSE in parts:
            return FALSE
        if len(parts) == 1:
            return min(parts)
        number, new = self.number("and", parts)
        if new:
            self.assume([number, *(-part for part in parts)])
            for part in parts:
                self.assume([-number, part])
        return number

    def equal(self, p: Polynomial, q: Polynomial) -> Literal:
        gap = difference(p, q)
        return self.conjunction([self.half_space(gap), -self.half_space(gap, strict=True)])

    def half_space(self, polynomial: Polynomial, strict: bool = False) -> Literal:
        """The literal for `polynomial <= 0`, or `< 0` if strict. Equivalent bounds get the same one."""
        self.work.spend(len(polynomial))
        limits.charge(400 + 50 * len(polynomial))
        offset = polynomial.get((), 0)
        linear = {monomial: coefficient for monomial, coefficient in polynomial.items() if monomial}
        if not linear:
            return TRUE if offset < 0 or (offset == 0 and not strict) else FALSE
        if linear[min(linear)] > 0:
            return self.bound(linear, offset, strict)
        return -self.bound({m: -c for m, c in linear.items()}, -offset, not strict)  # p <= 0 is the negation of -p < 0

    def bound(self, linear: Polynomial, offset: Rational, strict: bool) -> Literal:
        """The literal for `linear + offset <= 0`, or `< 0`, where the first coefficient is positive."""
        if (divisor := self.common_divisor(linear)) != 1:  # it is positive, so dividing by it keeps the meaning
            linear, offset = {m: c // divisor for m, c in linear.items()}, Fraction(offset, divisor)
        whole = self.is_integer(linear)
        if whole:  # for an integer x, x + 1/2 <= 0 is x + 1 <= 0, and x + 1 < 0 is x + 2 <= 0
            offset, strict = floor(offset) + 1 if strict else ceil(offset), False
        p = linear | constant(offset)
        number, new = self.number("bound", frozenset(p.items()), strict)
        if new:
            self.bounds[number] = Bound(p, strict)
            # The negation of p <= 0 is -p < 0, which for an integer is 1 - p <= 0.
            negation = Bound(difference(constant(1), p), False) if whole else Bound(difference({}, p), not strict)
            self.bounds[-number] = negation
        return number

    def common_divisor(self, linear: Polynomial) -> Rational:
        """The largest number of which every coefficient is a whole multiple."""
        top, bottom = gcd(*[c.numerator for c in linear.values()]), 1
        for denominator in {c.denominator for c in linear.values()} - {1}:
            bottom = lcm(bottom, denominator)
            self.work.spend(limits.check_size(bottom) * len(linear))
        return top if bottom == 1 else Fraction(top, bottom)
