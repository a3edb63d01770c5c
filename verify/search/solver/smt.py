"""z3 terms, built through its C interface: the operators of its Python one cost ten times as much."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import z3

from ...kernel.language.terms import Rational

Ast: TypeAlias = Any
REAL = z3.RealSort()
CONTEXT = z3.main_ctx().ref()


def array(args: Sequence[Ast]) -> tuple[int, Any]:
    return len(args), (z3.Ast * len(args))(*[arg.ast for arg in args])


def numeral(value: Rational) -> Ast:
    return z3.ArithRef(z3.Z3_mk_numeral(CONTEXT, str(value), REAL.ast))


def total(terms: Sequence[Ast]) -> Ast:
    if len(terms) < 2:
        return terms[0] if terms else numeral(0)
    return z3.ArithRef(z3.Z3_mk_add(CONTEXT, *array(terms)))


def times(*factors: Ast) -> Ast:
    return z3.ArithRef(z3.Z3_mk_mul(CONTEXT, *array(factors))) if factors else numeral(1)


def scaled(coefficient: Rational, term: Ast) -> Ast:
    return term if coefficient == 1 else times(numeral(coefficient), term)


def relation(make: Callable[..., Any]) -> Callable[[Ast, Ast], Ast]:
    return lambda left, right: z3.BoolRef(make(CONTEXT, left.ast, right.ast))


at_most, at_least, equal = relation(z3.Z3_mk_le), relation(z3.Z3_mk_ge), relation(z3.Z3_mk_eq)


def negation(formula: Ast) -> Ast:
    return z3.BoolRef(z3.Z3_mk_not(CONTEXT, formula.ast))


def either(formulas: Sequence[Ast]) -> Ast:
    return z3.BoolRef(z3.Z3_mk_or(CONTEXT, *array(formulas)))


def both(formulas: Sequence[Ast]) -> Ast:
    return z3.BoolRef(z3.Z3_mk_and(CONTEXT, *array(formulas)))


def choice(test: Ast, yes: Ast, no: Ast) -> Ast:
    return z3.ArithRef(z3.Z3_mk_ite(CONTEXT, test.ast, yes.ast, no.ast))


def require(solver: Ast, formula: Ast) -> None:
    z3.Z3_solver_assert(CONTEXT, solver.solver, formula.ast)


def value_in(model: Ast, term: Ast) -> Rational:
    """The value of a term in a model. An algebraic number is replaced by a rational close to it."""
    result = (z3.Ast * 1)()
    z3.Z3_model_eval(CONTEXT, model.model, term.ast, True, result)
    value = z3.ArithRef(result[0])
    if not z3.Z3_is_numeral_ast(CONTEXT, value.ast):
        value = z3.AlgebraicNumRef(value.ast).approx(30)
    return number(value)


def number(value: Ast) -> Rational:
    text = z3.Z3_get_numeral_string(CONTEXT, value.ast)
    return Fraction(text) if "/" in text else int(text)
