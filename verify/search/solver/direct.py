"""Terms as z3 terms, with its own integers, products and functions, and none of the kernel's normal forms."""

from collections.abc import Mapping, Sequence

import z3

from ...kernel.language.terms import Add, And, AtMost, Call, Equal, Expr, If, Multiply, Not, Number, Sort, Symbol, Var
from . import smt

SORTS = {"int": z3.IntSort(), "real": smt.REAL}


def as_real(term: smt.Ast, sort: Sort) -> smt.Ast:
    return z3.ArithRef(z3.Z3_mk_int2real(smt.CONTEXT, term.ast)) if sort == "int" else term


class Translator:
    """Every z3 term is real. An integer is an integer variable or function, converted."""

    def __init__(self) -> None:
        self.declared: dict[Symbol, smt.Ast] = {}
        self.free: dict[Expr, smt.Ast] = {}

    def call(self, symbol: Symbol, args: Sequence[smt.Ast]) -> smt.Ast:
        if symbol not in self.declared:
            name = f"function {len(self.declared)}"
            self.declared[symbol] = z3.Function(name, *[smt.REAL] * len(args), SORTS[symbol.sort])
        applied = z3.ArithRef(z3.Z3_mk_app(smt.CONTEXT, self.declared[symbol].ast, *smt.array(args)))
        return as_real(applied, symbol.sort)

    def translate(self, root: Expr, values: Mapping[str, smt.Ast] | None = None) -> smt.Ast:
        """`values` replace variables, by key."""
        done, given = ({}, values) if values else (self.free, {})

        def visit(expr: Expr) -> smt.Ast:
            if expr not in done:
                is_given = isinstance(expr, Var) and expr.key in given
                done[expr] = given[expr.key] if is_given else self.build(expr, list(map(visit, expr.operands)))  # type: ignore[attr-defined]
            return done[expr]

        return visit(root)

    def build(self, expr: Expr, parts: Sequence[smt.Ast]) -> smt.Ast:
        match expr:
            case Number(value):
                return smt.numeral(value)
            case Var(sort=sort):
                return as_real(z3.Const(expr.key, SORTS[sort]), sort)
            case Add():
                return smt.total(parts)
            case Multiply():
                return smt.times(*parts)
            case If():
                return smt.choice(*parts)
            case Call(function):
                return self.call(function.symbol, parts)
            case AtMost():
                return smt.at_most(*parts)
            case Equal():
                return smt.equal(*parts)
            case And():
                return smt.both(parts)
            case Not():
                return smt.negation(*parts)
        raise TypeError(type(expr))
