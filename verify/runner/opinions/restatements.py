"""Other ways to put a question to z3, for when it gives up on the plain one. Each keeps any model that there is."""

from collections.abc import Sequence
from math import prod

import z3

from ...kernel.language.terms import AtMost, Call, Equal, Expr, If, Multiply, Number, Symbol, Term, Var, integers
from ...search.solver import smt
from ...search.solver.direct import Translator


class AsReals(Translator):
    """Integers as reals, with nothing to branch on. By `gaps`, two that are compared are equal or at least 1 apart."""

    def __init__(self) -> None:
        super().__init__()
        self.whole: dict[int, smt.Ast] = {}  # by id, which lasts only while the term does
        self.gaps: list[smt.Ast] = []

    def build(self, expr: Expr, parts: Sequence[smt.Ast]) -> smt.Ast:
        whole = all(part.get_id() in self.whole for part in parts[isinstance(expr, If) :])
        match expr:
            case Var():
                built, whole = z3.Real(expr.key), expr.sort == "int"
            case Call(function):
                symbol = function.symbol
                built = self.call(Symbol((symbol.sort, *symbol.path), symbol.takes, "real"), parts)
                whole = symbol.sort == "int"
            case Number(value):
                built, whole = super().build(expr, parts), value.denominator == 1
            case _:
                built = super().build(expr, parts)
        if whole and isinstance(expr, Term):
            self.whole[built.get_id()] = built
        elif whole and isinstance(expr, AtMost | Equal):
            left, right = parts
            self.gaps.append(z3.Or(built, left >= right + 1, *[left <= right - 1] * isinstance(expr, Equal)))
        return built


class OpaqueProducts(Translator):
    """A product of unknowns is any function of its factors, which is enough where equal factors are the whole point."""

    def build(self, expr: Expr, parts: Sequence[smt.Ast]) -> smt.Ast:
        if isinstance(expr, Multiply) and sum(not isinstance(factor, Number) for factor in expr.factors) > 1:
            return self.call(Symbol(("z3", "product"), integers(len(parts)), "real"), parts)
        return super().build(expr, parts)


def same_products(formula: smt.Ast) -> list[smt.Ast]:
    """Equations that give each product a name, by its factors.

    Left alone, a product of integers is one unknown to z3, and the same product among reals is another.
    """
    waiting, seen, equations = [formula], {formula.get_id()}, []
    for node in waiting:
        waiting += [child for child in node.children() if child.get_id() not in seen]
        seen |= {child.get_id() for child in node.children()}
        numbers = [x for x in node.children() if z3.is_int_value(x) or z3.is_rational_value(x)]
        if z3.is_mul(node) and node.num_args() - len(numbers) > 1:
            factors = [x.arg(0) if z3.is_to_real(x) else x for x in node.children() if not any(map(x.eq, numbers))]
            sort = z3.IntSort() if all(map(z3.is_int, factors)) else z3.RealSort()
            named = z3.Const(f"product of {sorted(x.get_id() for x in factors)}", sort)
            equations.append(node == prod(numbers, start=named))
    return equations
