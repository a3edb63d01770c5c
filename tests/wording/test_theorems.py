"""The theorem in words, held to the statement."""

from dataclasses import fields, replace

import pytest

from tests.common import stored
from verify import (
    Computed,
    Input,
    Length,
    Size,
    block,
    exists,
    forall,
    from_rows,
    given,
    holds,
    known,
    maximum,
    outputs,
    relu_net,
)
from verify.kernel import codec
from verify.kernel.errors import Refusal
from verify.kernel.language.functions import Defined
from verify.kernel.language.nodes import Node, walk
from verify.kernel.language.terms import Formula, Number, Symbol, Term
from verify.kernel.machines.decoding import Greedy
from verify.kernel.machines.simulation import Code, Program, Simulates
from verify.wording.theorems import theorem


def words(statement):
    """As text and as LaTeX, without the fingerprint, which would change whatever the words did."""
    found = theorem(statement)
    lines = *found.claim, *found.terms, *found.networks
    return "\n".join(line.text for line in lines), "\n".join(f"{line.depth} {line.latex}" for line in lines)


def text(statement):
    return words(codec.reread(statement))[0]


def changes(value):
    """Other values for a field."""
    if isinstance(value, Term | Formula):
        yield Number(977) if isinstance(value, Term) else ~value
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        yield value + 1
    elif value in ("int", "real"):
        yield "real" if value == "int" else "int"
    elif isinstance(value, tuple | list) and value and isinstance(value[0], Node):
        yield tuple(value[:-1])
        yield from ((other, *value[1:]) for other in changes(value[0]))


def swapped(root, old, new):
    done = {id(old): new}

    def rebuilt(value):
        if isinstance(value, tuple | list):
            return tuple(map(rebuilt, value))
        return done[id(value)] if isinstance(value, Node) else value

    for node in walk(root):
        if id(node) not in done:
            touched = any(done[id(child)] is not child for child in node.children())
            done[id(node)] = type(node)(*map(rebuilt, node.contents())) if touched else node
    return done[id(root)]


def says_nothing(node, field):
    """A bound variable, the sort or domain of a definition, or a side of a bound that is not there."""
    if field in ("params", "variables", "var") or isinstance(node, Symbol):
        return True
    open_end = field.endswith("_open") and getattr(node, field.removesuffix("_open")) is None
    return open_end or (isinstance(node, Defined) and field == "domain")


@pytest.mark.parametrize(
    "claim",
    [
        "lookup/recovers-tokens",
        "dyck/accepts",
        "relu/conditional",
        "permutation/no-halt-delay",
        "loader/gate",
        "prior/normalises",
        "append/linear-space",
        "append/any-machine",
    ],
)
def test_change_the_statement_and_the_words_change(claim):
    statement, changed, unnoticed = stored(claim).statement, 0, []
    before, nodes = words(statement), walk(statement)
    domains = {
        id(x) for node in nodes if isinstance(node, Defined) for x in walk(node.domain) if isinstance(x, Formula)
    }
    terms = [node for node in nodes if isinstance(node, Term | Formula) and id(node) not in domains]
    if isinstance(statement, Simulates):  # its other parts are of kinds that the smaller statements have
        nodes, terms = [node for node in nodes if isinstance(node, Simulates | Program | Code | Greedy)], []
    # Every field of every part that is not a term, and a sample of the terms, which the tests of formulas cover.
    for node in [node for node in nodes if not isinstance(node, Term | Formula)] + terms[:: 1 + len(terms) // 25]:
        for field in (field.name for field in fields(node) if not says_nothing(node, field.name)):
            for value in changes(getattr(node, field)):
                try:
                    after = words(mutant := swapped(statement, node, replace(node, **{field: value})))
                    _ = mutant.functions
                except Refusal:
                    continue
                changed += 1
                if any(ours == theirs for ours, theirs in zip(after, before, strict=True)):
                    unnoticed.append((type(node).__name__, field))
    assert changed > 5 and not unnoticed


def test_the_lookup_theorem():
    assert theorem(stored("lookup/computes-f").statement).lines[:2] == [
        "For every integer K >= 1, every f: [K] x [K] -> [K] and all a, b in [K]:",
        "  on the word (a, b), the last position of net decodes f(a, b)",
    ]


def test_maxima_and_tables_are_not_conditionals():
    pair, hidden, out = block("pair", 2), block("hidden", 2), block("out")
    net = relu_net(pair, 3 * from_rows([[1, 0], [-1, 1]], pair, hidden), from_rows([[1], [2]], hidden, out))
    x, y = Input("x", min=0, below=1), Input("y", above=0)
    said = text(holds(outputs(net, x, y)[0] == maximum(x, y, known("t", [5, 7])(1))))
    assert said.startswith("For every real x in [0, 1) and every real y > 0:\n  net.output.out == max(x, y, t(1))\n")
    assert "pair: (x, y)" in said and "pair -> hidden: the rows (3, 0), (-3, 3)" in said
    assert "t is the table on [2] with the values (5, 7)" in said and " else " not in said.replace("and else 0", "")


def test_some_is_not_every_and_assumptions_are_stated():
    n, k = Size("n", max=9), Length("k", min=0)
    provisos = [given(k < n), forall([n], lambda i: i < 9)]
    assert text(exists(k == 3, where=provisos)).splitlines()[:6] == [
        "For some integer n in [1, 9] and some integer k >= 0",
        "such that all of these hold:",
        "  - k < n",
        "  - for all i in [n]: i < 9",
        "it holds that:",
        "  k == 3",
    ]


def test_a_computed_result_is_no_python_dict():
    statement = Computed("two cases", {"counts": {1: [2, 3]}}, {"one": int, "another": int})
    assert theorem(statement).lines[1:] == ["Each gives:", "  counts: (1: (2, 3))"]
