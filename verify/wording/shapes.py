"""The kernel has only conditionals and recursion. These find the sums and tables that were written with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..kernel.language.functions import Defined
from ..kernel.language.terms import (
    Add,
    And,
    AtMost,
    Call,
    Equal,
    Expr,
    Formula,
    If,
    Multiply,
    Not,
    Number,
    Rational,
    Term,
    Var,
    add,
    multiply,
    subterms,
    variables,
)

Cells: TypeAlias = list[tuple[dict[str, Rational], Term]]  # the value that each index must have, and the entry there
TABLE_NESTING = 6  # `from_rows` nests four deep, and a factor adds one


def conjuncts(formula: Formula) -> list[Formula]:
    """Its parts, each once, with those of inner conjunctions in their place."""
    found: dict[Formula, None] = {}
    seen, waiting = set[Formula](), [formula]
    while waiting:
        if (part := waiting.pop()) not in seen:
            seen.add(part)
            if isinstance(part, And):
                waiting += reversed(part.parts)
            else:
                found[part] = None
    return list(found)


def is_implication(parts: Sequence[Formula]) -> bool:
    """Whether "not all of these" reads better as "if ... then" than as "or". The two say the same."""
    return any(not isinstance(part, Not) or isinstance(part.formula, AtMost) for part in parts[:-1])


@dataclass(frozen=True)
class Fold:
    """A function that is `start` where `count` <= 0, and from there adds, or multiplies by, `step` at each count."""

    kind: Literal["sum", "product"]
    count: Var
    start: Term
    step: Term


def fold(function: Defined) -> Fold | None:
    match function.body:
        case If(AtMost(Var() as count, Number(0)), start, Add() | Multiply() as later):
            parts = later.terms if isinstance(later, Add) else later.factors
        case _:
            return None
    rest = [part for part in parts if not is_previous(part, function, count)]
    recurses = any(isinstance(x, Call) and x.function.symbol == function.head for x in subterms(start, *rest))
    if len(rest) != len(parts) - 1 or recurses or count.key in [var.key for var in variables(start)]:
        return None
    return (
        Fold("sum", count, start, add(*rest))
        if isinstance(later, Add)
        else Fold("product", count, start, multiply(*rest))
    )


def is_previous(part: Term, function: Defined, count: Var) -> bool:
    """Whether it is the function itself, at the same arguments but for a count that is one less."""

    def fits(arg: Term, param: Var) -> bool:
        match arg:
            case Var():
                return arg.key == param.key != count.key
            case Add((Var() as var, Number(-1))):
                return var.key == param.key == count.key
        return False

    return (
        isinstance(part, Call) and part.function.symbol == function.head and all(map(fits, part.args, function.params))
    )


def table(entry: Term, index: Sequence[Var]) -> dict[tuple[Rational, ...], Term] | None:
    """The entry by its index, if it only lists a value for each of some indices. It is 0 at the others."""
    keys, found = [var.key for var in index], dict[tuple[Rational, ...], Term]()
    for at, value in cells(entry, set(keys), TABLE_NESTING) or ():
        if len(at) != len(keys) or (place := tuple(at[key] for key in keys)) in found:
            return None
        found[place] = value
    return found or None


def cells(entry: Term, keys: set[str], depth: int) -> Cells | None:
    def varies(expr: Expr) -> bool:
        return any(var.key in keys for var in variables(expr))

    if not varies(entry):
        return [({}, entry)]
    match entry if depth else None:
        case Add(terms):
            found: Cells = []
            for part in terms:
                if (inner := cells(part, keys, depth - 1)) is None:
                    return None
                found += inner
            return found
        case Multiply(factors) if sum(map(varies, factors)) == 1:
            fixed = [factor for factor in factors if not varies(factor)]
            inner = cells(next(filter(varies, factors)), keys, depth - 1)
            return inner and [(at, multiply(*fixed, value)) for at, value in inner]
        case If(test, yes, Number(0)):
            here: dict[str, Rational] = {}
            for equation in conjuncts(test):
                match equation:
                    case Equal(Var() as var, Number(number)) if var.key in keys - here.keys():
                        here[var.key] = number
                    case _:
                        return None
            inner = cells(yes, keys, depth - 1)
            if inner is not None and not any(here.keys() & at.keys() for at, _ in inner):
                return [(here | at, value) for at, value in inner]
    return None
