"""The authoring API on plain integers and Fractions, at one value of each unknown. It imports nothing of the product.

A program that runs against this means just what its Python says: every function is called at every index.
"""

from fractions import Fraction
from functools import cache
from itertools import product
from types import SimpleNamespace


class Block:
    def __init__(self, name, size):
        self.name, self.size = name, size

    def to(self, target, entry):
        return [[entry(i, j) for j in range(target.size)] for i in range(self.size)]

    def fill(self, entry):
        return [entry(j) for j in range(self.size)]


def times(vector, rows):
    return [sum(x * row[j] for x, row in zip(vector, rows, strict=True)) for j in range(len(rows[0]))]


def outputs(layers, *vector, name):
    for layer in layers[:-1]:
        vector = [max(0, x) for x in times(vector, layer)]
    return times(vector, layers[-1])


def recursive(name, body, *, sort, domain):
    @cache
    def itself(i):
        return body(itself, i) if domain(i) else 0  # `when` has worked out both of its branches

    return itself


def embedding(run, site, block):
    net, length, token = run
    return lambda p, j: net.embed[int(token(p))][j] + net.position(p, length)[j]


def api(values):
    return {
        "Fraction": Fraction,
        "Size": lambda name, **_: values[name],
        "Token": lambda name, **_: values[name],
        "Tokens": lambda name, length, **_: values[name].__getitem__,
        "known": lambda name, rows: lambda i, j: rows[i][j],
        "when": lambda test, yes, no: yes if test else no,
        "maximum": max,
        "relu": lambda x: max(0, x),
        "eq": lambda a, b: a == b,
        "ne": lambda a, b: a != b,
        "total": lambda name, summand, **_: lambda count: sum(summand(i) for i in range(count)),
        "recursive": recursive,
        "block": Block,
        "relu_net": lambda inputs, *layers: layers,
        "outputs": outputs,
        "positional": lambda vector: vector,
        "Transformer": lambda embed, layers, unembed, causal, position: SimpleNamespace(embed=embed, position=position),
        "run_word": lambda net, length, token, name: (net, length, token),
        "activation": embedding,
        "given": bool,
        "forall": lambda sizes, test: all(test(*index) for index in product(*map(range, sizes))),
        "holds": lambda test, where=(): ("holds", bool(test), all(where)),
        "exists": lambda test, where=(): ("exists", bool(test), all(where)),
    }
