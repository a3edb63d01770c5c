"""The theorems are about terms. These tests hold those terms to the code that runs, on every small case."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product
from random import Random

import pytest

from constructions.musat.codes import counting, graph_nets, lower_bound, prefix_code, pruning
from constructions.musat.codes.small_nets import BIAS, CHANNELS, as_net, channels, closure, slots
from tests.constructions.musat.codes.points import world
from verify.codes import PrefixCode, prune, pruned_nets
from verify.graphs import parameters
from verify.kernel import codec
from verify.kernel.arithmetic.reals import rational
from verify.kernel.errors import Rejected

CODE = PrefixCode()
SHAPES = (4,), (3, 1), (3, 1, 1)  # the widths of the state and of the hidden layers


@cache
def statement_of(build):
    return codec.reread(build())


@cache
def symbols(statement):
    return {str(symbol): symbol for symbol in statement.functions}


def small_nets():
    """Every placement of one or two non-zeros in those shapes, every class of pruned nets with up to two, and every
    class with three, signs apart. Pruning does not look at signs."""
    for sizes, nonzeros in product(SHAPES, (1, 2)):
        for chosen in combinations(slots(sizes), nonzeros):
            yield as_net(tuple((*slot, sign) for slot, sign in zip(chosen, (-1, 1), strict=False)), sizes)
    for layers in (1, 2, 3):
        yield from (*pruned_nets(1, layers), *pruned_nets(2, layers))
        yield from {
            tuple(edge[:2] for edge in parameters.edges_of(net)): net for net in pruned_nets(3, layers)
        }.values()


def larger_nets(count, depths):
    random = Random(0)
    for _ in range(count):
        sizes = [random.randint(3, 5), *(random.randint(1, 3) for _ in range(random.choice(depths) - 1))]
        chosen = random.sample(free := slots(sizes), min(len(free), 4 * len(sizes) + random.randint(0, 5)))
        yield as_net(tuple((*slot, random.choice((1, 1, -1))) for slot in chosen), sizes)


def row(edge, depth):
    source, (level, target), value = edge
    return (level - 1) % depth, 0 if source == BIAS else source[1] + 1, target, int(value < 0)


def rows_of(net):
    return sorted(row(edge, len(net.layers)) for edge in parameters.edges_of(net))


def as_pruned(net):
    """The values of the unknowns for this net: its tuples in the encoder's order, and the labels that `prune` gives."""
    edges, depth = list(parameters.edges_of(net)), len(net.layers)
    names, kept = parameters.relabelling(edges, depth)
    live = [edge for edge in edges if edge[0] in names and edge[1] in names]
    live.sort(key=lambda edge: row((names[edge[0]], names[edge[1]], edge[2]), kept))
    labels = {unit: unit[1] for unit in CHANNELS} | {unit: name[1] for unit, name in names.items() if unit != BIAS}
    return {
        "rows": [row(edge, depth) for edge in live + [edge for edge in edges if edge not in live]],
        "V": len(live),
        "L": depth,
        "width": (width := max(layer.inputs for layer in net.layers)),
        "pruned_width": width,
        "fed": dict.fromkeys(closure([BIAS], [edge[:2] for edge in edges]) - {BIAS}, 1),
        "label": labels,
        "R": 2,
        "rest": [1, 0],
        "t": 0,
        "c": 0,
        "u": 0,
    }


class Terms:
    """The functions of a claim's statement, by name, at one point."""

    def __init__(self, claim, **values):
        self.statement = statement_of(claim.build)
        self.world = world(self.statement, **values)

    def __getattr__(self, name):
        function = self.world.callable(symbols(self.statement)[name])
        return lambda *args: rational(function(*args))

    def code(self, nonzeros, magnitudes=1):
        return "".join(map(str, map(self.code_digit, range(self.code_bits(nonzeros, magnitudes)))))

    def decoded(self):
        fields = [getattr(self, f"decoded_{name}") for name in ("layer", "source", "target", "value")]
        return [tuple(field(k) for field in fields) for k in range(self.decoded_W())], self.decoded_L()


def disagreement(net):
    values = as_pruned(net)
    try:
        terms = Terms(lower_bound.lower_for_code, **values)
    except Rejected as error:
        return str(error)
    pruned, bits = prune(net), CODE.encode(net)
    if terms.code(values["V"]) != bits:
        return "the bits differ"
    decoded = CODE.decode(bits)
    if not terms.decoded() == (rows_of(decoded), len(decoded.layers)) == (rows_of(pruned), len(pruned.layers)):
        return "the tuples differ"
    return None


def test_prune_encode_and_decode_are_the_terms_on_every_small_net():
    nets = list(small_nets())
    assert len(nets) == 343 + 126 + 129
    assert [(net, found) for net in nets if (found := disagreement(net))] == []


def test_they_are_the_terms_on_larger_nets_too():
    assert [(net, found) for net in larger_nets(20, (1, 2, 3)) if (found := disagreement(net))] == []


@pytest.mark.parametrize(
    ("where", "name", "fault", "message"),
    [
        (parameters, "live_units", lambda graph: list(graph)[1:], "the values break"),
        (PrefixCode, "_rank", lambda self, value: int(value > 0), "the bits differ"),
        (PrefixCode, "_value", lambda self, rank: 1, "the tuples differ"),
    ],
)
def test_a_fault_in_the_running_code_parts_it_from_the_terms(monkeypatch, where, name, fault, message):
    monkeypatch.setattr(where, name, fault)
    assert message in next(filter(None, map(disagreement, small_nets())))


def test_the_other_theorems_have_those_same_terms_and_no_further_assumption():
    def texts(claim):
        statement = statement_of(claim.build)
        defined = {str(symbol): codec.encode(f) for symbol, f in statement.functions.items() if hasattr(f, "body")}
        return defined, [codec.encode(assumption) for assumption in statement.where]

    (ours, assumed), (theirs, their_assumptions) = texts(lower_bound.lower_for_code), texts(pruning.prune_keeps_output)
    assert all(theirs[name] == ours[name] for name in ("pruned_layer", "pruned_source", "pruned_target"))
    assert all(assumption in assumed for assumption in their_assumptions[:-1])  # the last is that the labels fit


def test_the_counts_of_units_are_those_of_the_pruned_net():
    for net in [*larger_nets(30, (1, 2, 4)), *map(prune, graph_nets.chains(4))]:
        values, pruned = as_pruned(net), prune(net)
        terms, depth = Terms(counting.units, **values), len(net.layers)
        touched = {unit for edge in parameters.edges_of(net) for unit in edge[:2]} - {BIAS}
        assert terms.all_touched(depth) == len(touched)
        assert terms.all_kept(depth) == sum(layer.inputs for layer in pruned.layers)
        assert (terms.channel_writers(values["V"]) > 0) == (pruned.nonzeros > 0)


@pytest.mark.parametrize("code", [PrefixCode(1, 3), PrefixCode(Fraction(1, 2), 2)])
def test_the_terms_are_the_code_for_other_alphabets(code):
    """Every class of pruned nets with up to two non-zeros, with the values taken from the alphabet in turn."""
    values = [sign * step * code.delta for step in range(1, code.magnitudes + 1) for sign in (1, -1)]
    for turn, net in enumerate(net for W, L in product(range(3), (1, 2)) for net in pruned_nets(W, L)):
        net, sizes = prune(net), [layer.inputs for layer in prune(net).layers]
        edges = sorted(parameters.edges_of(net), key=lambda edge: row(edge, len(sizes)))
        ranks = [(turn + 3 * at) % len(values) for at in range(len(edges))]
        bits = code.encode(as_net(tuple((*e[:2], values[rank]) for e, rank in zip(edges, ranks, strict=True)), sizes))
        rows = [(*its[:3], rank) for its, rank in zip(rows_of(net), ranks, strict=True)]
        terms = Terms(prefix_code.round_trip, rows=rows, value=ranks, L=len(sizes), m=code.magnitudes, q=0)
        assert terms.code(len(rows), code.magnitudes) == bits
        assert terms.decoded() == (rows, len(sizes))


def test_the_matrices_of_the_tuples_are_the_net():
    for net in larger_nets(4, (1, 2, 3)):
        terms = Terms(lower_bound.lower_for_code, **as_pruned(net))
        for state in (terms.net_state, terms.decoded_state):
            assert [[state(time, unit) for unit in range(3)] for time in range(1, 5)] == channels(net, 4)


def test_the_recursion_is_the_run_of_deeper_nets():
    moving = 0
    for net in larger_nets(25, (4, 5, 6)):
        values, wanted = as_pruned(net), channels(net, 4)
        terms, last = Terms(lower_bound.lower_at_any_depth, **values), len(net.layers) - 1
        for time, level, unit in product(range(1, 5), range(last + 1), range(values["width"])):
            terms.net_sum(time, level, unit, net.nonzeros)  # in this order, no call goes deep
        assert [[terms.net_sum(time, last, unit, net.nonzeros) for unit in range(3)] for time in range(1, 5)] == wanted
        assert terms.code(values["V"]) == CODE.encode(net)
        moving += wanted[0] != wanted[1]
    assert moving >= 3  # the state passes through every layer of those
