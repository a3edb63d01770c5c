"""What holds of any sum, and of any recursion that remembers one value, said without quantifiers.

"Some term is positive" becomes "the last positive term has an index of 0 or more", and that index is a function of the
proof. Each fact is proved by induction, whatever the terms are.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...kernel.language.functions import Defined
from ...kernel.language.terms import (
    Call,
    Formula,
    If,
    Multiply,
    Symbol,
    Term,
    Value,
    Var,
    all_of,
    implies,
    substitute,
    subterms,
    when,
)
from ..solver.problem import NoProof
from .basic import BasicProver, Instance
from .instances import General
from .shapes import counter_of, summand_of

COUNT, INDEX = Var("count"), Var("index")


class Last(NamedTuple):
    """The last index below a count at which a test holds, or else -1."""

    at: Callable[[Term], Term]
    test: Callable[[Term], Formula]

    @property
    def meaning(self) -> Formula:
        last = self.at(COUNT)
        return (last >= -1) & implies(last >= 0, (last < COUNT) & self.test(last))


class Witnesses:
    def __init__(self, prover: BasicProver) -> None:
        self.prover = prover
        self.positions: dict[Symbol, list[Symbol]] = {}  # for each function, the indices that witness facts about it
        self.terms: dict[Symbol, Symbol] = {}  # of each sum
        self.compared: set[tuple[Symbol, Symbol]] = set()

    def describe(self, function: Defined) -> bool:
        """Prove and file the facts about a function. Says whether there are any new ones."""
        if function.symbol in self.positions or not remembers_one(function):
            return False
        self.positions[function.symbol] = []
        with suppress(NoProof):
            if (summand := summand_of(function)) is not None:
                self.sum(function, summand)
            elif not is_multiplied(function):
                self.recursion(function)
        return bool(self.positions[function.symbol])

    def indices(self, call: Call) -> list[Term]:
        """Those at which a sum last had a positive or a negative term, or a recursion last changed."""
        if isinstance(function := self.prover.theory.functions[call.function.symbol], Defined):
            self.describe(function)
        return [symbol(*call.args) for symbol in self.positions.get(call.function.symbol, ())]

    def instances(self, call: Call, index: Term) -> list[tuple[str, dict[str, Value]]]:
        """What is known of a call and the term or step at one index."""
        outer = {f"a{number}": arg for number, arg in enumerate(call.args[:-1])}
        values: dict[str, Value] = {**outer, COUNT.name: call.args[-1], INDEX.name: index}
        alone = [x for x in self.prover.generals if x.anchored and len(x.patterns) == 1]
        return [(str(x.fact), values) for x in alone if x.patterns[0].function.symbol == call.function.symbol]

    def last(self, name: str, outer: Sequence[Var], test: Callable[[Term], Formula]) -> tuple[Last, Symbol]:
        prover, name = self.prover, self.prover.fresh(name)
        symbol = prover.symbol(name, *outer, COUNT)
        step = when(test(COUNT - 1), COUNT - 1, symbol(*outer, COUNT - 1))
        prover.define(name, [*outer, COUNT], when(COUNT <= 0, -1, step))
        return Last(lambda count: symbol(*outer, count), test), symbol

    def file(self, name: str, claim: Formula, about: Sequence[Term], unfold: Sequence[Term], *use: Instance) -> str:
        """Prove a fact by induction on the count."""
        prover, name = self.prover, self.prover.fresh(name)
        earlier = [{COUNT: COUNT - 1}]
        prover.prove(name, claim, use=use, unfold=unfold, measure=COUNT, induct=earlier, hide=prover.theory.functions)
        prover.generals.append(General(name, [call for call in about if isinstance(call, Call)], anchored=True))
        return name

    def sum(self, function: Defined, summand: Term) -> None:
        """A sum is positive only if a term is. If no term is negative, it is at least any two, and any shorter sum."""
        prover, name, outer = self.prover, str(function.symbol), arguments(function, "a")
        body = substitute(summand, function.params, [*outer, INDEX])
        symbol = prover.define(prover.fresh(f"term of {name}"), [*outer, INDEX], body, "real")
        self.terms[function.symbol] = symbol
        whole, term = function.symbol(*outer, COUNT), symbol(*outer, INDEX)
        positive, above = self.last(f"last positive term of {name}", outer, lambda i: symbol(*outer, i) > 0)
        negative, below = self.last(f"last negative term of {name}", outer, lambda i: symbol(*outer, i) < 0)
        self.positions[function.symbol] += [above, below]
        signs, each, shorter = [], [], []
        for sign, ours, theirs in ((1, positive, negative), (-1, negative, positive)):
            last, none_against = ours.at(COUNT), theirs.at(COUNT) < 0
            at_last = symbol(*outer, last)
            signs += [
                ours.meaning,
                implies(none_against, (sign * whole >= 0) & implies(last >= 0, sign * whole >= sign * at_last)),
            ]
            alone = implies(none_against, last >= 0, ours.at(last) < 0, whole == at_last)
            signs += [implies(last >= 0, substitute(ours.meaning, [COUNT], [last])), alone]
            each += [implies(ours.test(INDEX), INDEX <= last)]
            each += [implies(none_against, last >= 0, INDEX != last, sign * whole >= sign * (term + at_last))]
            shorter += [implies(none_against, sign * whole >= sign * function.symbol(*outer, INDEX))]
        unfold = [whole, symbol(*outer, COUNT - 1), positive.at(COUNT), negative.at(COUNT)]
        known = self.file(f"signs of {name}", all_of(*signs), [whole], unfold)
        use: list[Instance] = [known, (known, {COUNT: COUNT - 1})]
        self.file(f"terms of {name}", implies(INDEX >= 0, INDEX < COUNT, all_of(*each)), [whole], unfold, *use)
        both = [whole, function.symbol(*outer, INDEX)]
        self.file(f"parts of {name}", implies(INDEX >= 0, INDEX <= COUNT, all_of(*shorter)), both, unfold)

    def compare(self, first: Symbol, second: Symbol) -> bool:
        """One sum is above another only if one of its terms is. Both must have been described."""
        if (first, second) in self.compared or not {first, second} <= self.terms.keys():
            return False
        self.compared.add((first, second))
        ours, theirs = ([Var(f"{x}{n}") for n in range(len(f.takes) - 1)] for x, f in (("a", first), ("b", second)))
        sums, name = [first(*ours, COUNT), second(*theirs, COUNT)], f"{first} against {second}"

        def terms(index: Term) -> tuple[Term, Term]:
            return self.terms[first](*ours, index), self.terms[second](*theirs, index)

        above, _ = self.last(f"last lead of {name}", [*ours, *theirs], lambda i: terms(i)[0] > terms(i)[1])
        behind = implies(INDEX >= 0, INDEX < COUNT, terms(INDEX)[0] - terms(INDEX)[1] >= sums[0] - sums[1])
        unfold, none_above = [*sums, *terms(COUNT - 1), above.at(COUNT)], above.at(COUNT) < 0
        about = [sums[0], second(*theirs, 0)]  # the counts need only be equal in value
        known = self.file(name, above.meaning & implies(none_above, sums[0] <= sums[1]), about, unfold)
        self.file(f"terms of {name}", implies(none_above, behind), about, unfold, (known, {COUNT: COUNT - 1}))
        return True

    def recursion(self, function: Defined) -> None:
        """It keeps the value that it took at its last change. A running best is also at least each earlier one."""
        name, outer = str(function.symbol), arguments(function, "a")

        def value(count: Term) -> Term:
            return function.symbol(*outer, count)

        def step(index: Term) -> Formula:
            return value(index + 1) == substitute(function.body, function.params, [*outer, index + 1])

        change, symbol = self.last(f"last change of {name}", outer, lambda i: value(i + 1) != value(i))
        self.positions[function.symbol].append(symbol)
        now, last, inside = value(COUNT), change.at(COUNT), (INDEX >= 0) & (INDEX < COUNT)
        kept = change.meaning & implies(COUNT >= 0, now == value(last + 1)) & step(last)
        self.file(f"changes of {name}", kept, [now], [last, value(last + 1)])
        since = step(INDEX) & implies(INDEX > last, (value(INDEX) == now) & (value(INDEX + 1) == now))
        self.file(
            f"steps of {name}",
            implies(inside, since),
            [now],
            [last, value(INDEX + 1)],
            (f"changes of {name}", {COUNT: COUNT - 1}),
        )
        for way, sign in (("rises", 1), ("falls", -1)):
            with suppress(NoProof):
                ordered = implies(inside, (sign * value(INDEX) <= sign * now) & (sign * value(INDEX + 1) <= sign * now))
                self.file(f"{name} {way}", ordered, [now], [now])
                return


def is_multiplied(function: Defined) -> bool:
    """Such a recursion changes at nearly every step, so where it last did says nothing."""
    factors = [factor for x in subterms(function.body) if isinstance(x, Multiply) for factor in x.factors]
    return any(isinstance(x, Call) and x.function.symbol == function.symbol for x in factors)


def arguments(function: Defined, letter: str) -> list[Var]:
    """New names for all but the counter."""
    return [Var(f"{letter}{number}", param.sort) for number, param in enumerate(function.params[:-1])]


def remembers_one(function: Defined) -> bool:
    """Whether it is a recursion on its last argument that keeps the others, all integers, as they are."""
    counter = counter_of(function)
    if counter is None or counter.key != function.params[-1].key or not isinstance(function.body, If):
        return False
    calls = [x for x in subterms(function.body) if isinstance(x, Call) and x.function.symbol == function.symbol]
    kept = (zip(call.args[:-1], function.params, strict=False) for call in calls)
    is_kept = all(isinstance(arg, Var) and arg.key == param.key for pairs in kept for arg, param in pairs)
    return bool(calls) and is_kept and "real" not in function.symbol.takes
