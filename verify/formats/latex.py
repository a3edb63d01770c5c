"""Terms, names and text in LaTeX, for a document that loads amsmath."""

import re
import unicodedata
from collections.abc import Iterable

from ..kernel import limits
from ..kernel.language.functions import Unknown
from ..kernel.language.terms import (
    EXP,
    INV,
    SQRT,
    Add,
    And,
    AtMost,
    Call,
    Equal,
    Expr,
    If,
    Multiply,
    Not,
    Number,
    Term,
    Var,
)
from ..kernel.words import is_call

LOGIC, SUM, PRODUCT, ATOM = range(4)  # how tightly each form binds
SPECIAL = {
    **{c: "\\" + c for c in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
GREEK = {
    key: "\\" + word
    for letter in map(chr, range(ord("\N{GREEK SMALL LETTER ALPHA}"), ord("\N{GREEK SMALL LETTER OMEGA}") + 1))
    if (word := unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")) != "omicron"
    for key in (letter, word)
}


def text(words: str) -> str:
    """Users' text stays text."""
    escaped = "".join(SPECIAL.get(c, c) if c.isprintable() else " " for c in words)
    return re.sub(r"`([^`]*)`", r"\\texttt{\1}", escaped)


def name(word: str) -> str:
    """K is italic, i2 is i with a subscript, pi is Greek, and anything longer is upright."""
    if match := re.fullmatch(r"([^\W\d_]+)_?(\d*)", word):
        stem, number = match.groups()
        if stem in GREEK or (len(stem) == 1 and stem.isascii()):
            return GREEK.get(stem, stem) + f"_{{{number}}}" * bool(number)
    return rf"\text{{{text(word)}}}"


def formula(root: Expr) -> str:
    """[test] is 1 where the test holds and 0 elsewhere."""
    visited = 0

    def at(level: int, expr: Expr) -> str:
        nonlocal visited
        visited += 1
        binding, code = form(expr) if visited <= limits.PRINTED_NODES else (ATOM, r"\text{too long to print}")
        return code if binding >= level else rf"\left({code}\right)"

    def quotient(factors: Iterable[Term]) -> tuple[int, str]:
        negative, above, below = False, list[Term](), list[Term]()
        for factor in flattened(factors):
            if isinstance(factor, Number):
                negative ^= factor.value < 0
                above += [Number(abs(factor.value.numerator))] * (abs(factor.value.numerator) != 1)
                below += [Number(factor.value.denominator)] * (factor.value.denominator != 1)
            elif isinstance(factor, Call) and is_call(factor, INV):
                below += factor.args
            else:
                above.append(factor)
        code = rf"\frac{{{side(above, SUM)}}}{{{side(below, SUM)}}}" if below else side(above, PRODUCT)
        return (SUM, f"-{code}") if negative else (PRODUCT, code)

    def side(factors: list[Term], alone: int) -> str:
        first, *rest = [at(PRODUCT if factors[1:] else alone, factor) for factor in factors] or ["1"]
        return first + "".join((r" \cdot " if re.match(r"\d|\\text", code) else r"\,") + code for code in rest)

    def form(expr: Expr) -> tuple[int, str]:
        match expr:
            case Number(value) if value.denominator == 1:
                return ATOM if value >= 0 else SUM, str(value)
            case Number():
                return quotient([expr])
            case Var(word):
                return ATOM, name(word)
            case Add(terms):
                return SUM, " + ".join(at(SUM, term) for term in terms).replace(" + -", " - ") or "0"
            case Multiply(factors):
                return quotient(factors)
            case If(test, Number(1), Number(0)):
                return ATOM, f"{{[{at(LOGIC, test)}]}}"
            case If(test, yes, no):
                cases = rf"{at(SUM, yes)} & \text{{if }} {at(LOGIC, test)} \\ {at(SUM, no)} & \text{{otherwise}}"
                return SUM, rf"\left.\begin{{cases}} {cases} \end{{cases}}\right\}}"
            case Call() if is_call(expr, INV):
                return quotient([expr])
            case Call(_, (arg,)) if is_call(expr, SQRT):
                return ATOM, rf"\sqrt{{{at(SUM, arg)}}}"
            case Call(_, (arg,)) if is_call(expr, EXP):
                return ATOM, "e" if (power := at(SUM, arg)) == "1" else f"e^{{{power}}}"
            case Call(function, args):
                return ATOM, name(str(function.symbol)) + f"({', '.join(at(SUM, arg) for arg in args)})" * bool(args)
            case AtMost(left, right) | Equal(left, right):
                relation = "=" if isinstance(expr, Equal) else r"\le"
                return SUM, f"{at(SUM, left)} {relation} {at(SUM, right)}"
            case Not(AtMost(left, right) | Equal(left, right) as negated):
                relation = r"\ne" if isinstance(negated, Equal) else ">"
                return SUM, f"{at(SUM, left)} {relation} {at(SUM, right)}"
            case And(parts):
                return LOGIC, r" \land ".join(at(SUM, part) for part in parts) or r"\text{true}"
            case Not(And(parts)) if parts:
                return LOGIC, r" \lor ".join(at(SUM, ~part) for part in parts)
        return SUM, rf"\lnot {at(ATOM, expr.operands[0])}"

    return at(LOGIC, root)


def flattened(factors: Iterable[Term]) -> list[Term]:
    return [x for factor in factors for x in (flattened(factor.factors) if isinstance(factor, Multiply) else [factor])]


def ranges(sizes: Iterable[Term]) -> str:
    return r" \times ".join(f"[{formula(size)}]" for size in sizes)


def domain(unknown: Unknown) -> str:
    low = r"(-\infty" if unknown.low is None else "[("[unknown.low_open] + formula(unknown.low)
    high = r"\infty)" if unknown.high is None else formula(unknown.high) + "])"[unknown.high_open]
    values = f"{low}, {high}" + r" \cap \mathbf{Z}" * (unknown.sort == "int")
    if unknown.sort == "int" and low == "[0" and unknown.high is not None and unknown.high_open:
        values = ranges([unknown.high])
    return name(unknown.name) + (rf" \colon {ranges(unknown.shape)} \to " if unknown.shape else r" \in ") + values
