"""A transformer as dense sympy matrices, run by sympy's own arithmetic.

It is a second forward pass on purpose: it takes the weights from the statement, and nothing else from the kernel.
"""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

import sympy

from ...kernel.arithmetic.rounding import FloatFormat
from ...kernel.language.functions import RELU, Defined, Given
from ...kernel.language.matrices import LENGTH, POSITION, Block, Matrix, Part
from ...kernel.language.terms import (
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
    Symbol,
    Var,
)
from ...kernel.networks.transformers import Head
from ...kernel.statements.feedforward import Application
from ...kernel.statements.runs import Run

Coordinate = tuple[Block, tuple[int, ...]]
Site = tuple[Any, Sequence[Block]]  # one row for each position, and the blocks of its columns
DIGITS = 60


class TooClose(Exception):
    """sympy can neither cancel a number to zero nor find its sign."""


class Arithmetic:
    def __init__(self, functions: Mapping[Symbol, object]) -> None:
        self.functions = functions
        self.tidy = cache(sympy.cancel)  # `==` and `is_zero` miss identities in e that `cancel` finds
        self.sign, self.call = cache(self._sign), cache(self._call)

    def _sign(self, x: Any) -> int:
        x = self.tidy(x)
        if not x.is_Rational and abs(x := x.evalf(DIGITS)) < sympy.Rational(1, 10**DIGITS):
            raise TooClose
        return int(sympy.sign(x))

    def relu(self, x: Any) -> Any:
        return self.tidy(x) if self.sign(x) > 0 else sympy.S.Zero

    def value(self, expr: Expr, at: Mapping[str, Any]) -> Any:
        match expr:
            case Var():
                return sympy.Integer(at[expr.key]) if isinstance(at[expr.key], int) else at[expr.key]
            case Number(number):
                return sympy.Rational(number.numerator, number.denominator)
            case Add() | Multiply():
                return (sympy.Add if isinstance(expr, Add) else sympy.Mul)(*(self.value(x, at) for x in expr.operands))
            case If(test, yes, no):
                return self.value(yes if self.value(test, at) else no, at)
            case Call(function, args):
                return self.call(function.symbol, *(self.value(arg, at) for arg in args))
            case AtMost(left, right) | Equal(left, right):
                holds = operator.le if isinstance(expr, AtMost) else operator.eq
                return holds(self.sign(self.value(left, at) - self.value(right, at)), 0)
            case And(parts):
                return all(self.value(part, at) for part in parts)
            case Not(inner):
                return not self.value(inner, at)
        raise TypeError(type(expr))

    def _call(self, symbol: Symbol, *args: Any) -> Any:
        builtins = {INV: lambda x: 1 / x, SQRT: sympy.sqrt, EXP: sympy.exp, RELU.symbol: self.relu}
        match self.functions.get(symbol):
            case Given() as table:
                return self.value(Number(table.table.get(tuple(map(int, args)), table.default)), {})
            case Defined(params=params, body=body):
                return self.value(body, {param.key: arg for param, arg in zip(params, args, strict=True)})
            case observed if callable(observed):
                return observed(*map(int, args))
        return builtins[symbol](self.tidy(*args))

    def nearest(self, x: Any, numbers: FloatFormat) -> Any:
        """Round to the nearest floating-point number, ties to even."""
        if self.sign(x) <= 0:
            return -self.nearest(-x, numbers) if self.sign(x) else sympy.S.Zero
        exponent = numbers.least_exponent
        while self.sign(x - sympy.Integer(2) ** (exponent + 1)) >= 0:
            exponent += 1
        spacing = sympy.Integer(2) ** (exponent - numbers.mantissa_bits)
        below = sympy.floor(self.tidy(x) / spacing)
        side = self.sign(x - (below + sympy.S.Half) * spacing)
        return (below + (below % 2 if side == 0 else int(side > 0))) * spacing


class Weights:
    """The matrices at one value of the parameters."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.matrix = cache(self._matrix)

    def coordinates(self, blocks: Iterable[Block]) -> list[Coordinate]:
        sizes = {block: [range(self.arithmetic.value(size, {})) for size in block.shape] for block in blocks}
        return [(block, index) for block, ranges in sizes.items() for index in product(*ranges)]

    def _matrix(
        self, matrix: Matrix, sources: tuple[Block, ...], targets: tuple[Block, ...], *outer: tuple[str, int]
    ) -> Any:
        """The last row is the bias."""
        rows, columns = [*self.coordinates(sources), (None, ())], self.coordinates(targets)
        total = sympy.zeros(len(rows), len(columns))
        for term in matrix.terms:
            if isinstance(term, Part):
                keys = [var.key for var in term.indices]
                for (r, (source, i)), (c, (target, j)) in product(enumerate(rows), enumerate(columns)):
                    if source == term.source and target == term.target:
                        total[r, c] += self.arithmetic.value(term.entry, dict([*outer, *zip(keys, i + j, strict=True)]))
            else:
                left = self.matrix(term.left, sources, term.left.targets, *outer)
                total += left * self.matrix(term.right, term.left.targets, targets, *outer)[:-1, :]
        return total.applyfunc(self.arithmetic.tidy)


def dense_sites(application: Application, weights: Weights, inputs: Arithmetic) -> dict[str, Site]:
    """The activations of a feed-forward net, each as one row."""
    net, names = application.net, list(application.net.sites)
    sites = {"input": (Weights(inputs).matrix(application.vector, (), tuple(net.inputs)), net.inputs)}
    for layer, before, after in zip(net.layers, names, names[1:], strict=False):
        x, blocks = sites[before]
        x = x.row_join(sympy.ones(1, 1)) * weights.matrix(layer, tuple(blocks), layer.targets)
        sites[after] = x if after == "output" else x.applyfunc(inputs.relu), layer.targets
    return sites


class DenseRun:
    """`sites` holds the activations, under the same names as the kernel's."""

    def __init__(self, run: Run, weights: Weights, inputs: Arithmetic) -> None:
        self.run, self.weights, self.arithmetic = run, weights, weights.arithmetic
        net, stream = run.net, run.net.stream
        self.tokens = [int(inputs.value(run.token, {POSITION.key: p})) for p in range(inputs.value(run.length, {}))]
        length, rows = len(self.tokens), self.rounded(weights.matrix(net.embed, (net.vocabulary,), stream))
        offsets = [
            weights.matrix(net.position, (), stream, (POSITION.key, p), (LENGTH.key, length)) for p in range(length)
        ]
        x = self.rounded(rows[self.tokens, :] + self.rounded(sympy.Matrix.vstack(*offsets)))
        self.sites: dict[str, Site] = {"embedding": (x, stream)}
        for number, layer in enumerate(net.layers, 1):
            name = f"layer {number}"
            written = [self.head(f"{name} head {count}", head, x) for count, head in enumerate(layer.heads, 1)]
            z = self.rounded(sum(written, x))
            hidden = self.affine(z, layer.up, stream, layer.up.targets).applyfunc(self.arithmetic.relu)
            x = self.rounded(z + self.affine(hidden, layer.down, layer.up.targets, stream))
            self.sites |= {
                f"{name} attention": (z, stream),
                f"{name} hidden": (hidden, layer.up.targets),
                name: (x, stream),
            }
        self.sites["logits"] = self.affine(x, net.unembed, stream, net.unembed.targets), net.unembed.targets

    def rounded(self, matrix: Any) -> Any:
        numbers = self.run.rounding
        return matrix.applyfunc(
            cache(lambda x: self.arithmetic.nearest(x, numbers)) if numbers else self.arithmetic.tidy
        )

    def affine(self, x: Any, matrix: Matrix, sources: Sequence[Block], targets: Sequence[Block]) -> Any:
        weights = self.weights.matrix(matrix, tuple(sources), tuple(targets))
        weights = self.rounded(weights) if self.run.rounding else weights
        return self.rounded(x.row_join(sympy.ones(x.rows, 1)) * weights)

    def head(self, site: str, head: Head, x: Any) -> Any:
        stream = self.run.net.stream
        q, k = (self.affine(x, matrix, stream, head.q.targets) for matrix in (head.q, head.k))
        scores = (q * k.T / sympy.sqrt(q.cols)).applyfunc(self.arithmetic.tidy).applyfunc(sympy.exp)
        scores = scores.lower_triangular() if self.run.net.causal else scores
        attention = sympy.diag(*[1 / sum(scores.row(p)) for p in range(scores.rows)]) * scores
        mean = self.rounded(attention * self.affine(x, head.v, stream, head.v.targets))
        self.sites[site] = mean, head.v.targets
        if head.o is not None:
            return self.affine(mean, head.o, head.v.targets, stream)
        ours, all_ = self.weights.coordinates(head.v.targets), self.weights.coordinates(stream)
        return mean * sympy.Matrix(len(ours), len(all_), lambda r, c: int(ours[r] == all_[c]))
