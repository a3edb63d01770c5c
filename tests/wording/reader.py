"""Reads printed formulas back as a stranger would, with Python's own parser and none of our code."""

import ast
import math
import re
from fractions import Fraction


class Exactly(ast.NodeTransformer):
    def visit_Constant(self, node):
        return ast.Call(ast.Name("Fraction", ast.Load()), [node], [])

    def visit_List(self, node):
        return ast.Call(ast.Name("Fraction", ast.Load()), [self.visit(node.elts[0])], [])

    def visit_comprehension(self, node):
        node.iter = ast.Call(ast.Name("below", ast.Load()), [self.visit(node.iter.elts[0])], [])
        return node


NAMES = {"Fraction": Fraction, "true": True, "false": False, "product": math.prod, "relu": lambda x: max(x, 0)}
NAMES["below"] = lambda n: map(Fraction, range(int(n)))


def read(text, **values):
    python = text.replace("^", "**").replace("(if ", "(not (").replace(" then ", ") or ")
    tree = ast.fix_missing_locations(Exactly().visit(ast.parse(python, mode="eval")))
    return eval(compile(tree, "<words>", "eval"), {**NAMES, **values})


def read_latex(code, **values):
    code = re.sub(r"\\text\{(.*?)\}", r"\1", code).replace("{[}", "[").replace("{]}", "]")
    words = {r"\allowbreak": " ", r"\cdot": "*", r"\,": "*", r"\le": "<=", r"\ge": ">=", r"\ne": "!=", " = ": " == "}
    words |= {r"\max": "max", r"\min": "min", r"\lvert": "abs(", r"\rvert": ")"}
    for old, new in words.items():
        code = code.replace(old, new)
    for _ in range(code.count("{")):  # the innermost groups first: a fraction, or braces that only group
        code = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", code)
        code = re.sub(r"(?<!frac)(?<!\})\{([^{}]*)\}", r"\1", code)
    return read(" ".join(code.split()), **values)


def branches(lines):
    """The lines at the least indentation, each with those under it."""
    least, found = min(len(line) - len(line.lstrip()) for line in lines), []
    for line in lines:
        if line[least] != " ":
            found.append((line[least:].removeprefix("- "), []))
        else:
            found[-1][1].append(line)
    return found


def read_outline(first, under=(), **values):
    depths = [len(line) - len(line.lstrip()) for line in under]
    if under and under[then := depths.index(min(depths))].lstrip().startswith("then "):
        premise = read_outline(first.removeprefix("if "), under[:then], **values)
        return not premise or read_outline(under[then].lstrip().removeprefix("then "), under[then + 1 :], **values)
    if first.startswith("if "):
        premise, conclusion = first.removeprefix("if ").split(", then ", 1)
        return not read(premise, **values) or read_outline(conclusion, under, **values)
    if under:
        join = {"all of these hold:": all, "at least one of these holds:": any}[first]
        return join(read_outline(*branch, **values) for branch in branches(under))
    left, _, right = first.partition(" exactly when ")
    return read(left, **values) == read(right, **values) if right else read(first, **values)
