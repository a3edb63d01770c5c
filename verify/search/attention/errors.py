"""Forms with an error. A head that selects stands for itself, with lemmas that say what it is near, and how near.

Later layers have exact forms in terms of it. Where a ReLU rounds it, they no longer mention it.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from time import monotonic

from ...kernel.language.functions import Defined
from ...kernel.language.matrices import POSITION
from ...kernel.language.terms import (
    Call,
    Expr,
    Formula,
    Number,
    Symbol,
    Term,
    implies,
    substitute,
    subterms,
    term,
    variables,
    when,
)
from ..closed_forms.forms import Forms, Pattern
from ..closed_forms.oracle import Path
from ..closed_forms.sums import ENDS, Summation
from ..closed_forms.trees import Leaf, NoForm, Tree, is_exact, mentions
from ..lemmas.basic import BasicProver
from ..lemmas.shapes import replaced
from ..lemmas.witnesses import Witnesses
from ..solver.problem import OUT_OF_TIME, NoProof
from .guesses import Guesses
from .heads import KEY, Selection, Softmax, at, softmax
from .leaks import Leak, Lemmas, between


@dataclass
class Described:
    """What is known of one head: where it selects, and the share of its weight that leaks, if a number bounds that."""

    head: Softmax
    leaks: list[tuple[Leak, Fraction | None]] = field(default_factory=list)
    selects: bool = False  # somewhere that it sees more than one position
    is_sharp: bool = False  # its leaks are filed as formulas, and not only as numbers
    trouble: str = ""


class Approximations(Forms):
    def __init__(self, prover: BasicProver, witnesses: Witnesses) -> None:
        super().__init__(prover)
        self.witnesses = witnesses
        self.heads: dict[tuple[Symbol, Pattern], Described] = {}
        self.told: dict[tuple[str, ...], list[tuple[Term, Formula]]] = {}  # by hints: what a head selects, and where
        self.prefers_exact, self.has_quotients = True, False

    def start_again(self) -> None:
        """An exact quotient of exponentials can be harder to use than a bound. Forget those, and what came after."""
        self.forget()
        self.heads, self.prefers_exact, self.has_quotients = {}, False, False

    def derive(self, function: Defined, pattern: Pattern, summand: Term | None) -> Tree | Summation | None:
        functions = self.prover.theory.functions
        if summand is not None or (general := softmax(functions, function, function.params)) is None:
            return super().derive(function, pattern, summand)
        outer = {var.key for var in variables(general.score)}  # one proof serves for all the coordinates of the value
        shared = tuple(at if param.key in outer else None for param, at in zip(function.params, pattern, strict=True))
        if (function.symbol, shared) in self.heads:
            return None
        exact, head = (softmax(functions, function, self.arguments(function, x)) or general for x in (pattern, shared))
        path = Path({(exact.domain & exact.in_sight, True)})
        is_uniform = not mentions(self.evaluate(exact.score, {}, path), self.algebra.variable(KEY))
        if is_uniform or (function.symbol.path[1:3] not in self.told and self.prefers_exact and self.is_closed(exact)):
            self.has_quotients |= not is_uniform
            return super().derive(function, pattern, summand)
        self.heads[function.symbol, shared] = self.describe(Guesses(self, head, self.ideal))
        return None

    def is_closed(self, head: Softmax) -> bool:
        """Whether both sums of a head have closed forms."""

        def closes(total: Term) -> bool:
            form = self.evaluate(at(total, head.seen), {}, Path({(head.domain, True)}))
            calls = subterms(self.term(form)) if is_exact(form) else [total]
            return not any(isinstance(x, Call) and x.function.symbol.path[:3] == site for x in calls)

        site = head.mean.function.symbol.path[:3]
        return closes(head.weights) and closes(head.mix)

    def describe(self, guesses: Guesses) -> Described:
        head, prover, described = guesses.head, self.prover, Described(guesses.head)
        symbol = head.mean.function.symbol
        try:
            low, high = self.range_of(guesses)
        except NoForm:
            return Described(head, trouble="its values have no known bounds")
        values, in_range = Lemmas(prover, head).range(low, high)
        self.sums.ranges[symbol], facts = (head.mean.args, low, high), [in_range]
        spread = self.term(self.evaluate(high - low, {}, guesses.path))
        for selection in self.selections(guesses):
            with suppress(NoProof):
                leak = Leak(prover, head, selection, values, spread)
                name, share = leak.in_numbers() or (leak.in_full(), None)
                described.leaks.append((leak, share))
                described.selects |= self.is_telling(head, selection.premise)
                facts.append(name)
        if monotonic() > prover.deadline:
            raise NoProof(str(symbol), OUT_OF_TIME)
        for name in facts:
            prover.file(name, head.mean)
        if not described.selects:
            prover.file(symbol, symbol(*prover.theory.facts[symbol].variables))
        self.proved |= {*facts, symbol}
        return described

    def range_of(self, guesses: Guesses) -> tuple[Term, Term]:
        """Bounds on the values, by numbers if the usual ones will do."""
        head = guesses.head
        with suppress(NoForm):
            tree = self.sums.bounded(
                guesses.values, guesses.key, guesses.path, self.evaluate(head.seen, {}, guesses.path)
            )
            if isinstance(tree, Leaf) and tree.low.is_Rational and tree.high.is_Rational:
                return self.trees.term(tree, ENDS[0]), self.trees.term(tree, ENDS[1])
        for low, high in ((term(0), term(1)), (term(-1), term(1))):
            if self.prover.plainly(implies(head.domain, head.in_sight, between(head.value, low, high))):
                return low, high
        tree = self.sums.bounded(guesses.values, guesses.key, guesses.path, self.evaluate(head.seen, {}, guesses.path))
        return self.trees.term(tree, ENDS[0]), self.trees.term(tree, ENDS[1])

    def selections(self, guesses: Guesses) -> list[Selection]:
        """By the hints; or else by the usual candidates; or else by where the statement's recursions last changed."""
        head, found = guesses.head, list[Selection]()
        for chosen, where in self.told.get(head.mean.function.symbol.path[1:3], ()):
            cases = [substitute(where, [POSITION], [head.position]) & case for case in guesses.cases()]
            found += guesses.selections([substitute(chosen, [POSITION], [head.position])], cases)
        found = found or list(guesses.selections(guesses.candidates(), guesses.cases()))
        if any(self.is_telling(head, selection.premise) for selection in found):
            return found
        lasts = [when(last < 0, 0, last) for call in guesses.recursions() for last in self.witnesses.indices(call)]
        for call, index in product(guesses.recursions(), (KEY, term(0))):
            guesses.facts += self.witnesses.instances(call, index)
        candidates = guesses.candidates([*lasts, *guesses.positions()]) if lasts else []
        return list(guesses.selections(candidates, guesses.cases()[::-1])) or found

    def is_telling(self, head: Softmax, premise: Formula) -> bool:
        """A head that sees one position selects it, which says little."""
        return not self.prover.plainly(implies(premise, head.seen <= 1))

    def sharpen(self) -> bool:
        """File the leaks as formulas too, and not only as numbers. Says whether there were any."""
        rough = [(x, leak) for x in self.heads.values() if not x.is_sharp for leak, share in x.leaks if share]
        for described, leak in rough:
            described.is_sharp = True
            self.prover.file(name := leak.in_full(), described.head.mean)
            self.proved.add(name)
        return bool(rough)

    def ideal(self, value: Term) -> Term:
        """The term as it would be if no head had a leak."""

        def selected(call: Expr) -> Expr:
            for (symbol, pattern), described in self.heads.items():
                if isinstance(call, Call) and call.function.symbol == symbol and described.selects:
                    fixed = [(at, arg) for at, arg in zip(pattern, call.args, strict=True) if at is not None]
                    if all(isinstance(arg, Number) and arg.value == at for at, arg in fixed):
                        form = described.leaks[-1][0].centre
                        for leak, _ in described.leaks[-2::-1]:
                            form = when(leak.premise, leak.centre, form)
                        return substitute(form, self.prover.theory.facts[symbol].variables, call.args)
            return call

        if (exact := replaced(value, selected)) is value:
            return value
        return self.ideal(self.term(self.evaluate(exact, {}, Path())))

    def relu(self, x: Leaf, path: Path) -> Tree:
        """Split first on the sign that it would have with no leak. That settles its own, if the error is small."""
        plain = super().relu
        if not self.heads or not x.is_exact or (ideal := self.ideal(value := self.algebra.term(x.value))) is value:
            return plain(x, path)
        return self.trees.simplified(self.condition(ideal <= 0, {}, path, *[lambda at: plain(x, at)] * 2), path)
