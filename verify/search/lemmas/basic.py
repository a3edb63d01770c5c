"""Proves one lemma at a time. The kernel accepts each lemma as soon as it is found."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from time import monotonic
from typing import TypeAlias

from ...kernel import words
from ...kernel.errors import Malformed
from ...kernel.language.functions import Defined, Given
from ...kernel.language.terms import (
    ZERO,
    Call,
    Formula,
    Function,
    Rational,
    Symbol,
    Term,
    Value,
    Var,
    term,
)
from ...kernel.proof.literals import Literal
from ...kernel.proof.polynomials import Polynomial
from ...kernel.proof.rules import FactName, Induct
from ...kernel.proof.theory import Lemma
from ..solver.certify import certify
from ..solver.linear import Abstraction
from ..solver.problem import NoProof, Problem
from .record import Record
from .refine import Refinement
from .shapes import counter_of
from .standard import STANDARD

Binding: TypeAlias = Mapping[str, Value] | Mapping[Var, Value]  # a variable that is left out stands for itself
Instance: TypeAlias = FactName | tuple[FactName, Binding]

MOST_ROUNDS = 400
MOST_SPLITS = 30
MOST_ATOMS = 40_000
MOST_UNFOLDED = 200  # steps of a recursion whose counter is a number


class BasicProver(Record):
    """A function that is met in a proof brings in the facts filed under it, or else its definition."""

    def standard(self, name: str) -> str:
        if name not in self.theory.facts:
            claim, use = STANDARD[name]
            self.prove(name, claim, use=use)
        return name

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
            refinement = Refinement(self, self.standard, problem, values)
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

    def shrink(self, problem: Problem, splits: list[Literal]) -> tuple[Problem, list[Literal]]:
        """The same problem with only the steps that z3 needs, which keeps certificates small."""
        if problem.contradictory:
            return problem, splits
        smaller = Problem(self.theory, problem.name, problem.claim.formula, problem.measure)
        for step in Abstraction(problem).needed_steps(splits):
            smaller.apply(problem.steps[step])
        return smaller, self.saturate(smaller, self.theory.functions)


def bound(names: Sequence[Var], binding: Binding) -> tuple[Term, ...]:
    values = {key.name if isinstance(key, Var) else key: value for key, value in binding.items()}
    return tuple(term(values.get(var.name, var)) for var in names)


def unfolds(function: Defined, args: Sequence[Polynomial]) -> bool:
    """A recursion is unfolded only on a small number, since otherwise that would not end."""
    if (counter := counter_of(function)) is None:
        return True
    arg = args[[param.key for param in function.params].index(counter.key)]
    return arg.keys() <= {()} and arg.get((), 0) <= MOST_UNFOLDED


def point(problem: Problem, values: Mapping[tuple[int, ...], Rational]) -> dict[str, Rational]:
    """The values that a countermodel gives the variables and the unknown numbers."""
    named = {}
    for number, key in enumerate(problem.keys):
        is_unknown = key[:1] == ("call",) and len(key) == 2 and key[1].path[0] in ("parameter", "input")
        if (is_unknown or key[:1] == ("var",)) and (number,) in values:
            named[str(key[1])] = values[number,]
    return named
