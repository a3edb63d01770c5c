"""`--set NAME=VALUE`: a setting goes to the parameter of that name, or else fixes the unknown of that name."""

import inspect
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TypeVar, cast

from ..kernel import codec, limits, words
from ..kernel.arithmetic.evaluation import Evaluator
from ..kernel.errors import Malformed
from ..kernel.language.functions import Defined, Given, Unknown
from ..kernel.language.nodes import Node, walk
from ..kernel.language.terms import Call, Number, Rational, simplest
from .rewriting import rewritten

T = TypeVar("T")
N = TypeVar("N", bound=Node)
NUMBER = re.compile(r"[+-]?(\d+/\d+|(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?)", re.ASCII)


def exact_number(text: str) -> Rational:
    """-9/10 and -0.9 are the same number."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if len(text) > limits.DIGITS // 2 or not NUMBER.fullmatch(text) or re.search(r"/0+$", text):
        raise Malformed(f"{text[:40]!r} is not a number such as 3, -9/10 or -0.9")
    return simplest(Fraction(text))


def parse(name: str, text: str, default: object) -> object:
    """Text stays text, a tuple is numbers with commas between them, and anything else is one number."""
    try:
        if isinstance(default, str):
            return text
        if isinstance(default, tuple) or "," in text:
            if not isinstance(default, tuple | None):
                raise Malformed(f"expected one number, found {text[:40]!r}")
            return tuple(map(exact_number, text.strip("()[]").split(",")))
        return exact_number(text)
    except Malformed as error:
        raise Malformed(f"--set {name}: {error}") from error


def settled(build: Callable[..., T], settings: Mapping[str, str]) -> tuple[T, set[str]]:
    """Build a value with those of the settings that apply to it, and say which did."""
    parameters = inspect.signature(build).parameters
    passed = {
        name: parse(name, text, parameters[name].default) for name, text in settings.items() if name in parameters
    }
    value = build(**passed)
    if not isinstance(value, Node):
        return value, set(passed)
    value = codec.reread(value)
    unknowns = {node.name for node in walk(value) if isinstance(node, Unknown)}
    fixed = {name: text for name, text in settings.items() if name in unknowns and name not in passed}
    return (fix(value, fixed) if fixed else value), {*passed, *fixed}


def fix(root: N, settings: Mapping[str, str]) -> N:
    """Put numbers in place of the unknown numbers that the settings name."""

    def put(node: Node) -> Node:
        if isinstance(node, Call) and isinstance(node.function, Unknown) and node.function.name in settings:
            return Number(value_of(node.function, settings[node.function.name]))
        return node

    return codec.reread(rewritten(root, put))


def value_of(unknown: Unknown, text: str) -> Rational:
    name = unknown.name
    if unknown.shape:
        raise Malformed(f"--set {name}: it is a table, and only single numbers can be set")
    value = cast("Rational", parse(name, text, 0))
    nodes = walk(unknown)
    if others := [node.name for node in nodes[:-1] if isinstance(node, Unknown)]:
        raise Malformed(f"--set {name}: its range depends on {others[0]}, so set that too")
    if unknown.sort == "real" or value.denominator == 1:
        functions = {node.symbol: node for node in nodes if isinstance(node, Given | Defined)}
        functions[unknown.symbol] = Given(unknown.role, name, (), unknown.sort, (), value)
        if Evaluator(functions, limits.Work()).holds(unknown.domain.formula):
            return value
    kind = "an integer " * (unknown.sort == "int")
    raise Malformed(f"--set {name}: {value} is out of range; expected {kind}{words.domain(unknown)}")
