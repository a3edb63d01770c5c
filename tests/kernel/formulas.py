"""Random formulas, and their meaning in plain Python, which shares no code with the kernel."""

import os
from fractions import Fraction
from math import prod

from verify.kernel.language import terms as t

ROUNDS = int(os.environ.get("VERIFY_TEST_ROUNDS", "1"))  # a campaign multiplies the seeded cases by this
INTEGERS, REALS = [t.Var("i"), t.Var("j")], [t.Var("x", "real")]


def random_term(chance, leaves, depth, linear=False):
    kind = chance.choice(
        ["leaf", "number"] + ["add", "add", "scale", "scale" if linear else "multiply", "if"] * (depth > 0)
    )
    if kind == "leaf":
        return chance.choice(leaves)
    if kind == "number":
        return t.term(Fraction(chance.randint(-4, 4), chance.choice([1, 1, 1, 2, 3])))
    left, right = (random_term(chance, leaves, depth - 1, linear) for _ in range(2))
    if kind == "if":
        return t.If(random_formula(chance, leaves, depth - 1, linear), left, right)
    if kind == "scale":
        return t.Multiply((t.Number(chance.randint(-3, 3)), left))
    return (t.Add if kind == "add" else t.Multiply)((left, right))


def random_formula(chance, leaves, depth, linear=False):
    kind = chance.choice(["<=", "<=", "=="] + ["and", "not", "not"] * (depth > 0))
    if kind == "not":
        return t.Not(random_formula(chance, leaves, depth - 1, linear))
    if kind == "and":
        return t.And(tuple(random_formula(chance, leaves, depth - 1, linear) for _ in range(chance.randint(0, 3))))
    return (t.AtMost if kind == "<=" else t.Equal)(*(random_term(chance, leaves, depth, linear) for _ in range(2)))


def meaning(expr, values):
    """`values` has each variable and each unknown by its name."""
    parts = [meaning(operand, values) for operand in expr.operands]
    return {
        "Number": lambda: expr.value,
        "Var": lambda: values[expr.name],
        "Call": lambda: values[expr.function.name],
        "Add": lambda: sum(parts),
        "Multiply": lambda: prod(parts),
        "If": lambda: parts[1] if parts[0] else parts[2],
        "AtMost": lambda: parts[0] <= parts[1],
        "Equal": lambda: parts[0] == parts[1],
        "And": lambda: all(parts),
        "Not": lambda: not parts[0],
    }[type(expr).__name__]()
