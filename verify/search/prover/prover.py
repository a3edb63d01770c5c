"""Builds one proof, lemma by lemma. The kernel accepts each lemma as soon as it is found."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil, floor, inf, prod
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeAlias

from ...kernel import words
from ...kernel.certificates import Proof
from ...kernel.errors import Malformed, Refusal
from ...kernel.language.functions import Defined, Forall, Given, define, indices
from ...kernel.language.terms import (
    EXP,
    INV,
    SQRT,
    TRUE,
    ZERO,
    Call,
    Expr,
    Formula,
    Function,
    Number,
    Rational,
    Sort,
    Symbol,
    Term,
    Value,
    Var,
    add,
    all_of,
    implies,
    subterms,
    term,
    variables,
    when,
)
from ...kernel.limits import Work
from ...kernel.proof.literals import Literal
from ...kernel.proof.polynomials import Polynomial
from ...kernel.proof.rules import FactName, Induct, Use
from ...kernel.proof.theory import Computation, Lemma, Theory
from ...kernel.statements.statement import Statement
from ..solver.certify import certify
from ..solver.linear import Abstraction
from ..solver.problem import NoProof, Problem
from .earlier import Earlier
from .refine import Refinement
from .shapes import counter_of
from .standard import STANDARD

if TYPE_CHECKING:
    from ..closed_forms.forms import Forms

Binding: TypeAlias = Mapping[str, Value] | Mapping[Var, Value]  # a variable that is left out stands for itself
Instance: TypeAlias = FactName | tuple[FactName, Binding]

MOST_ROUNDS = 400
MOST_SPLITS = 30
MOST_ATOMS = 40_000
MOST_UNFOLDED = 200  # steps of a recursion whose counter is a number
LARGEST_LISTED = 1024  # cells of a given table that are put in one lemma

x, y = Var("x", "real"), Var("y", "real")


@dataclass(frozen=True)
class Trigger:
    """Use the fact whenever a call fits the pattern, whose arguments are variables or numbers."""

    fact: FactName
    pattern: tuple[Term, ...]

    def fits(self, args: Sequence[Polynomial]) -> bool:
        return not any(
            isinstance(wanted, Number) and arg.keys() <= {()} and arg.get((), 0) != wanted.value
            for wanted, arg in zip(self.pattern, args, strict=True)
        )


class Prover:
    """A function that is met in a proof brings in the facts filed under it, or else its definition."""

    def __init__(self, statement: Statement, watch: Callable[[str], None] = lambda _: None) -> None:
        self.statement, self.watch = statement, watch  # `watch` hears the name of each lemma as it is begun
        self.deadline = inf  # by the monotonic clock
        self.example: Sequence[Given] | None = None  # a hint may give a point of the domain, if one is hard to find
        self.suspect: Mapping[str, Any] | None = None  # or a counterexample: by name, numbers or nested lists of them
        self.suspect_is_smallest = False
        self.theory = Theory(statement.obligations, Work(10**12))
        self.definitions: list[tuple[Defined, ...]] = []
        self.lemmas: list[Lemma | Computation] = []
        self.earlier = Earlier((), self.theory, self.accept)
        self.filed: dict[Symbol, list[Trigger]] = {}
        self.always: list[FactName] = []  # facts without variables, used in every lemma
        for fact, pattern in (("inverse", INV(x)), ("square root", SQRT(x)), ("exp from below", EXP(x))):
            self.file(fact, pattern)
        self.file("exp of zero", EXP(y))
        self.file_assumptions()

    def file_assumptions(self) -> None:
        domains = {f"domain of {unknown.name}": unknown for unknown in self.statement.unknowns}
        for name, assumption in self.statement.assumptions.items():
            if name in domains:
                self.file(name, domains[name](*assumption.variables))
            elif not assumption.variables:
                self.always.append(name)
            else:
                for call in subterms(assumption.formula):
                    plain = isinstance(call, Call) and all(isinstance(arg, Var | Number) for arg in call.args)
                    if plain and isinstance(call, Call) and len(variables(call)) == len(assumption.variables):
                        self.file(name, call)

    @property
    def goals(self) -> Mapping[str, Formula]:
        return self.theory.goals

    @cached_property
    def forms(self) -> "Forms":
        from ..closed_forms.forms import Forms

        return Forms(self)

    def derive(self, *about: Expr) -> None:
        """Find, prove and file closed forms, or else bounds, for the calls in these terms and all that they rest on."""
        for call in subterms(*about):
            if isinstance(call, Call) and isinstance(self.theory.functions.get(call.function.symbol), Defined):
                self.forms.cover(call)

    def closed_form(self, call: Term, form: Value, **hints: Any) -> None:
        """Prove that a call with distinct variables equals `form` on its domain, and use that from now on."""
        function = self.theory.functions.get(call.function.symbol) if isinstance(call, Call) else None
        if not isinstance(call, Call) or not isinstance(function, Defined) or len(variables(call)) != len(call.args):
            raise Malformed(f"{words.show(call)} is not a call of a defined function with distinct variables")
        hints["unfold"] = [call, *hints.get("unfold", ())]
        self.prove(words.show(call), implies(function.requires(call.args), call == form), about=call, **hints)
        self.forms.state(call, term(form))

    def function(self, name: str) -> Function:
        """A function of the statement or of the proof, by the name under which it is printed."""
        for symbol, function in self.theory.functions.items():
            if str(symbol) == name:
                return function
        raise Malformed(f"a hint names the function {name!r}, and there is none")

    def file(self, fact: FactName, pattern: Term) -> None:
        """Use the fact whenever a call fits the pattern. The function's definition is then no longer unfolded."""
        if not isinstance(pattern, Call) or not all(isinstance(arg, Var | Number) for arg in pattern.args):
            raise Malformed(f"{words.show(pattern)} is not a pattern: a call whose arguments are variables or numbers")
        self.filed.setdefault(pattern.function.symbol, []).append(Trigger(fact, pattern.args))

    def symbol(self, name: str, *params: Var, sort: Sort = "int") -> Symbol:
        """The symbol that `define` will give a function, for use in its own body."""
        return Symbol(("proof", name), tuple(param.sort for param in params), sort)

    def define(self, name: str, params: Sequence[Var], body: Value, sort: Sort = "int") -> Symbol:
        function = define(("proof", name), params, term(body), TRUE, sort)
        self.define_group(function)
        return function.symbol

    def define_group(self, *group: Defined) -> None:
        self.theory.extend(group)
        self.definitions.append(group)

    def accept(self, lemma: Lemma | Computation) -> None:
        self.theory.accept(lemma)
        self.lemmas.append(lemma)

    def compute(self, name: str, claim: Forall | Formula, about: Term | None = None) -> None:
        """Prove a lemma over a finite range by computing every case."""
        cases = claim if isinstance(claim, Forall) else Forall((), (), claim)
        if not self.earlier.gives(name, cases.implication):
            self.accept(Computation(name, cases))
        if about is not None:
            self.file(name, about)

    def splice(self, proof: Proof) -> None:
        """Take over another proof's definitions and lemmas, except for those whose names are already here."""
        for group in proof.definitions:
            if group[0].symbol not in self.theory.functions:
                self.define_group(*group)
        for lemma in proof.lemmas:
            if lemma.name not in self.theory.facts:
                self.accept(lemma)

    def standard(self, name: str) -> str:
        if name not in self.theory.facts:
            claim, use = STANDARD[name]
            self.prove(name, claim, use=use)
        return name

    def enclosure(self, constant: Term, outside: Rational) -> str | None:
        """The name of a lemma that bounds the constant by short rationals and rules out the given value."""
        evaluator = self.theory.evaluator
        try:
            low, high = evaluator.reals.bounds(evaluator.value(constant))
        except Refusal:
            return None
        for scale in (10, 10**3, 10**9, 10**27):
            below, above = Fraction(floor(low * scale), scale), Fraction(ceil(high * scale), scale)
            if not below <= outside <= above:
                claim = (constant >= below) & (constant <= above)
                if (name := words.show(claim)) not in self.theory.facts:
                    self.compute(name, claim)
                return name
        return None

    def prove(
        self,
        name: str,
        claim: Formula | None = None,
        *,
        use: Iterable[Instance] = (),
        unfold: Iterable[Term] = (),
        measure: Value = 0,
        induct: Iterable[Binding] = (),
        hide: Collection[Function] = (),
        about: Term | None = None,
    ) -> None:
        """Prove a lemma, or with no claim the goal of that name, or raise `NoProof`.

        `use` gives instances of facts, `unfold` calls to expand, and `induct` instances of the claim that are smaller
        in `measure`. Functions in `hide` bring in no facts. The lemma is filed under the pattern `about`.
        """
        if claim is None and name not in self.goals:
            raise Malformed(f"a hint names the goal {name!r}; the goals are: {', '.join(map(repr, self.goals))}")
        self.watch(name)
        if claim is None or not self.earlier.gives(name, claim):
            problem = self.problem(name, self.goals[name] if claim is None else claim, use, unfold, measure, induct)
            splits = self.saturate(problem, {function.symbol for function in hide})
            with suppress(NoProof):
                problem, splits = self.shrink(problem, splits)
            self.accept(Lemma(name, claim, problem.measure, certify(problem, splits)))
        if about is not None:
            self.file(name, about)

    def follows(self, claim: Formula, *, use: Iterable[Instance] = (), unfold: Iterable[Term] = ()) -> bool:
        """Whether z3 finds that the claim follows from the facts so far. Nothing is recorded."""
        try:
            self.saturate(self.problem("a side question", claim, use, unfold, ZERO, ()), set())
        except NoProof:
            return False
        return True

    def problem(
        self,
        name: str,
        claim: Formula,
        use: Iterable[Instance],
        unfold: Iterable[Term],
        measure: Value,
        induct: Iterable[Binding],
    ) -> Problem:
        problem = Problem(self.theory, name, claim, term(measure))
        for call in unfold:
            if not isinstance(call, Call):
                raise Malformed(f"only a call can be unfolded, not {words.show(call)}")
            problem.instantiate(call.function.symbol, *problem.polynomials(call.args))
        for instance in (*self.always, *use):
            fact, binding = instance if isinstance(instance, tuple) else (instance, {})
            if fact not in self.theory.facts and not self.earlier.gives(str(fact)):
                raise Malformed(f"a hint uses {str(fact)!r}, which is not a fact")
            problem.instantiate(fact, *problem.polynomials(bound(self.theory.facts[fact].variables, binding)))
        for binding in induct:
            problem.apply(Induct(bound(problem.claim.variables, binding)))
        return problem

    def saturate(self, problem: Problem, hidden: Collection[Symbol], triggered: int = 0) -> list[Literal]:
        """Add facts until z3 has no countermodel. Returns the splits of integers that it needed."""
        abstraction, splits = Abstraction(problem), list[Literal]()
        for _ in range(MOST_ROUNDS):
            if monotonic() > self.deadline:
                raise NoProof(problem.name, "its share of the budget ran out, so a larger --budget may help")
            while triggered < len(problem.keys) and not problem.contradictory:
                if (key := problem.keys[triggered])[:1] == ("call",) and key[1] not in hidden:
                    self.bring_in(problem, key[1], [dict(arg) for arg in key[2:]])
                if (triggered := triggered + 1) > MOST_ATOMS:
                    raise NoProof(problem.name, "the facts that it brings in do not come to an end")
            if problem.contradictory or (values := abstraction.countermodel()) is None:
                return splits
            refinement = Refinement(self, problem, values)
            if not refinement.improve():
                if (split := refinement.split()) is None or len(splits) == MOST_SPLITS:
                    raise NoProof(problem.name, "the facts so far leave it open", point(problem, values))
                splits.append(split)
                abstraction.literal(split)
        raise NoProof(problem.name, f"still open after {MOST_ROUNDS} rounds")

    def bring_in(self, problem: Problem, symbol: Symbol, args: list[Polynomial]) -> None:
        function = self.theory.functions[symbol]
        if isinstance(function, Given) and symbol not in self.filed:
            self.list_cells(function)
        triggers = [trigger for trigger in self.filed.get(symbol, []) if trigger.fits(args)]
        for trigger in triggers:
            binding = {var.key: arg for var, arg in zip(trigger.pattern, args, strict=True) if isinstance(var, Var)}
            names = self.theory.facts[trigger.fact].variables
            values = [binding[var.key] if var.key in binding else problem.polynomial(var, {}) for var in names]
            problem.instantiate(trigger.fact, *values)
        if not triggers and isinstance(function, Defined) and unfolds(function, args):
            problem.instantiate(symbol, *args)

    def list_cells(self, table: Given) -> None:
        self.filed[table.symbol] = []
        if len(table.cells) <= LARGEST_LISTED and prod(table.shape) <= LARGEST_LISTED**2:
            index = indices("i", len(table.shape))
            claim = Forall(index, tuple(map(term, table.shape)), table.symbol(*index) == cell_term(table, index))
            self.compute(f"cells of {table.name}", claim, about=table.symbol(*index))

    def shrink(self, problem: Problem, splits: list[Literal]) -> tuple[Problem, list[Literal]]:
        """The same problem with only the steps that z3 needs, which keeps certificates small."""
        if problem.contradictory:
            return problem, splits
        smaller = Problem(self.theory, problem.name, problem.claim.formula, problem.measure)
        for step in Abstraction(problem).needed_steps(splits):
            smaller.apply(problem.steps[step])
        return smaller, self.saturate(smaller, self.theory.functions)

    def proof(self, example: Sequence[Given]) -> Proof:
        """The proof so far, without the lemmas that no goal needs."""
        needed: set[FactName] = set(self.goals)
        for lemma in reversed(self.lemmas):
            if lemma.name in needed and isinstance(lemma, Lemma):
                needed.update(step.fact for step in lemma.steps if isinstance(step, Use))
        return Proof(tuple(example), tuple(self.definitions), tuple(x for x in self.lemmas if x.name in needed))


def bound(names: Sequence[Var], binding: Binding) -> tuple[Term, ...]:
    values = {key.name if isinstance(key, Var) else key: value for key, value in binding.items()}
    return tuple(term(values.get(var.name, var)) for var in names)


def unfolds(function: Defined, args: Sequence[Polynomial]) -> bool:
    """A recursion is unfolded only on a small number, since otherwise that would not end."""
    if (counter := counter_of(function)) is None:
        return True
    arg = args[[param.key for param in function.params].index(counter.key)]
    return arg.keys() <= {()} and arg.get((), 0) <= MOST_UNFOLDED


def cell_term(table: Given, index: Sequence[Term]) -> Term:
    """The table as a sum with one addend for each listed cell."""
    if not table.shape:
        return term(table.table.get((), table.default))
    addends = [
        when(all_of(*(i == at for i, at in zip(index, cell, strict=True))), value - table.default, 0)
        for cell, value in table.cells
    ]
    return add(*addends, table.default)


def point(problem: Problem, values: Mapping[tuple[int, ...], Rational]) -> dict[str, Rational]:
    """The values that a countermodel gives the variables and the unknown numbers."""
    named = {}
    for number, key in enumerate(problem.keys):
        is_unknown = key[:1] == ("call",) and len(key) == 2 and key[1].path[0] in ("parameter", "input")
        if (is_unknown or key[:1] == ("var",)) and (number,) in values:
            named[str(key[1])] = values[number,]
    return named
