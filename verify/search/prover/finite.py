"""A claim whose unknowns are all bounded integers, proved by having the kernel compute every case.

The kernel can compute no function that mentions an unknown. So each gets a twin, which takes the cells of the unknowns
as further arguments, and a lemma says that the two agree.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from ...kernel import limits
from ...kernel.certificates import bounded
from ...kernel.errors import Refusal
from ...kernel.language.functions import Defined, Forall, Index, Unknown, indices
from ...kernel.language.terms import (
    TRUE,
    And,
    Call,
    Expr,
    Formula,
    Symbol,
    Term,
    Var,
    X,
    all_of,
    implies,
    substitute,
    subterms,
    term,
    variables,
    when,
    within,
)
from ..lemmas.basic import BasicProver, Instance
from ..lemmas.shapes import counter_of, replaced
from ..solver.problem import NoProof

MOST_CASES = 2**20
MOST_CELLS = 64
SHARE_OF_WORK = 0.8  # of the kernel's limit, since the other lemmas are checked within it too


class Fails(NoProof):
    """One of the cases is false. `point` gives the unknowns by name, as numbers or nested lists."""


@dataclass(frozen=True)
class Cells:
    """An unknown, with one variable for each cell of the largest shape that it can have."""

    unknown: Unknown
    values: range
    cells: dict[Index, Var]

    def actual(self, at: Index) -> Term:
        return when(within(at, self.unknown.shape), self.unknown(*at), self.values[0]) if at else self.unknown()

    @property
    def domain(self) -> Formula:
        """A cell outside the shape has the least value, so that no case is counted twice."""
        domain, parts = self.unknown.domain, list[Formula]()
        for at, cell in self.cells.items():
            inside = within(at, self.unknown.shape)
            bounds = substitute(domain.formula, domain.variables, at)
            parts += [implies(inside, bounds), implies(~inside, cell == self.values[0])] if at else [bounds]
        return all_of(*parts)


def span(holds_outside: Callable[[int, int], bool]) -> range | None:
    """The shortest range outside which there is nothing to show, if there is one of a workable length."""
    if not holds_outside(-MOST_CASES, MOST_CASES):
        return None

    def least(holds: Callable[[int], bool]) -> int:
        low, high = -1, 0
        while not holds(high):
            low, high = high, min(2 * high + 1, MOST_CASES)
        while high - low > 1:
            low, high = (low, middle) if holds(middle := (low + high) // 2) else (middle, high)
        return high

    start = -least(lambda x: holds_outside(-x, MOST_CASES))
    stop = start + least(lambda x: x >= MOST_CASES or holds_outside(start, start + x))
    return range(stop - least(lambda x: holds_outside(stop - x, stop)), stop)


class Finite:
    def __init__(self, prover: BasicProver) -> None:
        self.prover, self.functions = prover, prover.theory.functions
        self.twins: dict[Symbol, tuple[Symbol, list[Var], str]] = {}  # with the cells it takes, and its lemma
        self.needs = {unknown.symbol: {unknown.symbol} for unknown in prover.statement.unknowns}
        self.mutual: set[Symbol] = set()
        for group in (*prover.statement.obligations.definitions, *prover.definitions):
            self.needs |= dict.fromkeys(
                (f.symbol for f in group), self.unknowns_in(*(x for f in group for x in (f.body, f.domain)))
            )
            self.mutual |= {f.symbol for f in group if len(group) > 1}

    def unknowns_in(self, *roots: Expr) -> set[Symbol]:
        calls = (x for x in subterms(*roots) if isinstance(x, Call))
        return {unknown for call in calls for unknown in self.needs.get(call.function.symbol, ())}

    def values(self, value: Term, where: Formula = TRUE, unless: Formula = ~TRUE) -> range | None:
        def holds_outside(start: int, stop: int) -> bool:
            claim = implies(where, unless | ((value >= start) & (value < stop)))
            return self.prover.plainly(claim, hide=self.opaque)

        return span(holds_outside)

    @cached_property
    def opaque(self) -> set[Symbol]:
        return {symbol for symbol, function in self.functions.items() if isinstance(function, Defined)}

    @cached_property
    def unknowns(self) -> dict[Symbol, Cells] | None:
        """None unless there are few cases."""
        found: dict[Symbol, Cells] = {}
        if any(unknown.sort == "real" for unknown in self.prover.statement.unknowns):
            return None
        for unknown in self.prover.statement.unknowns:
            index = indices("i", len(unknown.shape))
            values = self.values(unknown(*index), within(index, unknown.shape))
            if values is None or (places := self.places(unknown.shape)) is None:
                return None
            cells = {at: Var(f"cell{len(found)}_{number}") for number, at in enumerate(places)}
            found[unknown.symbol] = Cells(unknown, values or range(1), cells)
        return found if prod(len(x.values) ** len(x.cells) for x in found.values()) <= MOST_CASES else None

    def places(self, shape: Sequence[Term]) -> list[Index] | None:
        """The indices inside the largest shape."""
        sizes = [None if (values := self.values(size)) is None else values.stop - 1 for size in shape]
        if None in sizes or prod(sizes) > MOST_CELLS * len(sizes) + 1:  # type: ignore[arg-type]
            return None
        return list(product(*map(range, sizes)))  # type: ignore[arg-type]

    def prove(self, name: str, claim: Formula | None) -> None:
        """A lemma, or with no claim the goal of that name."""
        whole = self.prover.goals[name] if claim is None else claim
        parts = [self.part(f"{name}, part {number}", x) for number, x in enumerate(conjuncts(whole), 1)]
        self.prover.prove(name, claim, use=parts, hide=self.functions)

    def part(self, name: str, claim: Formula) -> str:
        prover, name = self.prover, self.prover.fresh(name)
        if prover.plainly(claim, hide=self.opaque):
            prover.prove(name, claim, hide=self.opaque)
            return name
        if (unknowns := self.unknowns) is None:
            raise NoProof(name, "it has too many cases")
        ranges = [(cell, x.values) for x in unknowns.values() for cell in x.cells.values()]
        for var in variables(claim):
            if var.sort != "int" or (values := self.values(var, unless=claim)) is None:
                raise NoProof(name, f"{var.name} has no bounds")
            ranges.append((var, values))
        assumed = list(self.assumed())
        premise = all_of(*(x.domain for x in unknowns.values()), *(formula for _, formula in assumed))
        self.compute(cases := prover.fresh(f"{name}, case by case"), self.twinned(implies(premise, claim)), ranges)
        actual = dict(zip((var.key for var in self.cells(set(unknowns))), self.actual(set(unknowns)), strict=True))
        use: list[Instance] = [(cases, {var.name: actual.get(var.key, var) - values.start for var, values in ranges})]
        use += [instance for instance, _ in assumed] + self.agreements(premise & claim)
        prover.prove(name, claim, use=use, hide=self.hidden)
        return name

    def compute(self, name: str, claim: Formula, ranges: Sequence[tuple[Var, range]]) -> None:
        names, theory = tuple(var for var, _ in ranges), self.prover.theory
        shifted = substitute(claim, names, [var + values.start for var, values in ranges])
        cases = Forall(names, tuple(term(len(values)) for _, values in ranges), shifted)
        self.prover.watch(name)
        limit, theory.work.limit = theory.work.limit, theory.work.spent + int(SHARE_OF_WORK * limits.WORK)
        try:
            with bounded():
                exception = theory.evaluator.exception(cases)
        except Refusal as error:
            raise NoProof(name, str(error)) from error
        finally:
            theory.work.limit = limit
        if exception is not None:
            raise Fails(name, "it is false", self.point({var.key: exception[var.name] + x.start for var, x in ranges}))
        self.prover.compute(name, cases)

    def point(self, values: dict[str, int]) -> dict[str, Any]:
        def nested(found: Cells, at: Index) -> Any:
            if len(at) == len(found.unknown.shape):
                return values[found.cells[at].key]
            size = self.prover.theory.evaluator.integer(self.twinned(found.unknown.shape[len(at)]), "a size", values)
            return [nested(found, (*at, i)) for i in range(size)]

        return {found.unknown.name: nested(found, ()) for found in (self.unknowns or {}).values()}

    def assumed(self) -> Iterator[tuple[Instance, Formula]]:
        """Each case of each assumption, other than the bounds of the unknowns."""
        statement = self.prover.statement
        for name, claim in list(statement.assumptions.items())[len(statement.unknowns) :]:
            for at in self.places(claim.sizes) or ():
                binding = dict(zip(claim.variables, at, strict=True))
                yield (name, binding), substitute(claim.implication, claim.variables, at)

    def cells(self, unknowns: set[Symbol]) -> list[Var]:
        return [cell for symbol, x in (self.unknowns or {}).items() if symbol in unknowns for cell in x.cells.values()]

    def actual(self, unknowns: set[Symbol]) -> list[Term]:
        return [x.actual(at) for symbol, x in (self.unknowns or {}).items() if symbol in unknowns for at in x.cells]

    @property
    def hidden(self) -> set[Symbol]:
        """All definitions but those of indices, such as the token at a position, which may have to be in range."""
        defined = [function for function in self.functions.values() if isinstance(function, Defined)]
        return {f.symbol for f in defined if f.symbol.sort == "real" or f.symbol.path[0] != "model"}

    def varying(self, root: Expr) -> list[Call]:
        return [x for x in subterms(root) if isinstance(x, Call) and self.needs.get(x.function.symbol)]

    def twinned(self, root: X) -> X:
        """In terms of the cells."""

        def change(expr: Expr) -> Expr:
            if not isinstance(expr, Call) or not self.needs.get(symbol := expr.function.symbol):
                return expr
            if isinstance(self.functions[symbol], Unknown) and not expr.args:
                return self.cells({symbol})[0]
            twin, cells, _ = self.twins.get(symbol) or self.twin(symbol)
            return twin(*expr.args, *cells)

        return replaced(root, change)

    def agreements(self, root: Expr, but: Symbol | None = None) -> list[Instance]:
        """That each call equals its twin."""
        calls = [x for x in self.varying(root) if x.function.symbol in self.twins.keys() - {but}]
        return [(self.twins[x.function.symbol][2], self.binding(x)) for x in calls]

    def params(self, symbol: Symbol) -> Sequence[Var]:
        function = self.functions[symbol]
        return function.params if isinstance(function, Defined) else indices("i", len(symbol.takes))

    def binding(self, call: Call) -> dict[Var, Term]:
        return dict(zip(self.params(call.function.symbol), call.args, strict=True))

    def twin(self, symbol: Symbol) -> tuple[Symbol, list[Var], str]:
        if symbol in self.mutual:
            raise NoProof(str(symbol), "the cases of a loop are computed only if it has no unknowns")
        prover, function, params = self.prover, self.functions[symbol], self.params(symbol)
        name, cells = prover.fresh(f"{symbol}, by cells"), self.cells(self.needs[symbol])
        twin = prover.symbol(name, *params, *cells, sort=symbol.sort)
        self.twins[symbol] = twin, cells, name
        calls = [symbol(*params), twin(*params, *self.actual(self.needs[symbol]))]
        how: dict[str, Any] = {"unfold": calls[1:]}
        if isinstance(function, Defined):
            body, how = self.twinned(function.body), {"unfold": calls, "use": self.agreements(function.body, symbol)}
            if (counter := counter_of(function)) is not None:
                earlier = [self.binding(x) for x in self.varying(function.body) if x.function.symbol == symbol]
                how |= {"measure": counter, "induct": earlier}
        else:
            body = term(0)
            for at, cell in (self.unknowns or {})[symbol].cells.items():
                body = when(all_of(*(i == x for i, x in zip(params, at, strict=True))), cell, body)
        prover.define(name, [*params, *cells], body, symbol.sort)
        prover.prove(name, implies(function.requires(tuple(params)), calls[0] == calls[1]), hide=self.hidden, **how)
        return self.twins[symbol]


def conjuncts(claim: Formula) -> list[Formula]:
    return [x for part in claim.parts for x in conjuncts(part)] if isinstance(claim, And) else [claim]
