"""Each theorem about pruning and the code, broken: the kernel refutes it, and rejects the proof where it differs."""

from dataclasses import replace

import pytest

from constructions.musat.codes import bits, counting, lower_bound, prefix_code, pruning, tuples
from constructions.musat.codes.tuples import c, t
from tests.common import check, stored
from tests.constructions.musat.codes.points import point, world
from verify import Table, forall, given, holds
from verify.codes import floor_log2, power
from verify.kernel.certificates import Witness
from verify.kernel.errors import Rejected

LABELS = {(0, 1): 1, (0, 2): 2}
HALTS = {"rows": [(0, 0, 0, 0)], "fed": {(0, 0): 1}, "label": LABELS, "t": 1, "c": 0, "pruned_width": 3}
RELAY = {**HALTS, "rows": [(0, 0, 3, 0), (0, 4, 0, 0)], "fed": {(0, 0): 1, (0, 3): 1}, "width": 9}

# For each assumption, a net that breaks it alone and whose channels then change, and the lemma that needs it.
NEEDED = {
    "feeds_on": ({**HALTS, "rows": [(0, 0, 0, 0), (0, 1, 1, 0)], "V": 1, "fed": {}, "t": 2, "c": 1}, "not fed"),
    "rest_is_dead": ({**HALTS, "V": 0}, "a dead tuple"),
    "is_written": ({**HALTS, "rows": [(1, 0, 0, 0), (1, 1, 0, 1)], "L": 2, "t": 2}, "a live tuple"),
    "channels_stay": ({**HALTS, "label": {(0, 0): 1, (0, 2): 2}}, "same channels"),
    "injective": (RELAY, "a live tuple sends the same"),
}
NEEDED_BY_THE_CODE = {
    "is_read": ({**HALTS, "L": 3, "fed": {(1, 0): 1}}, "the next layer"),
    "no_gaps": ({**RELAY, "label": {**LABELS, (0, 3): 8}, "t": 2}, "code fits"),
}
THEOREMS = [
    (pruning.prune_keeps_output, pruning.pruning, NEEDED),
    (lower_bound.lower_for_code, lower_bound.shallow, NEEDED | NEEDED_BY_THE_CODE),
    (lower_bound.lower_at_any_depth, lower_bound.deep, NEEDED | NEEDED_BY_THE_CODE),
]


def without(statement, assumption):
    """The others keep their numbers, by which a proof names them."""
    assert assumption in statement.where
    empty = replace(assumption, sizes=tuple(0 * size for size in assumption.sizes))
    return replace(statement, where=tuple(empty if kept is assumption else kept for kept in statement.where))


def refuted(statement, **values):
    return check(statement, Witness(point(statement, **values))).verdict == "refuted"


def breaks_at(lemma, statement, claim):
    with pytest.raises(Rejected, match=f"lemma '{lemma}'"):
        check(statement, stored(claim.id).evidence)


@pytest.mark.parametrize(
    ("claim", "setting", "name"),
    [pytest.param(*case[:2], name, id=f"{case[0].id} {name}") for case in THEOREMS for name in case[2]],
)
def test_each_assumption_is_needed(claim, setting, name):
    (values, lemma), statement = (NEEDED | NEEDED_BY_THE_CODE)[name], claim.build()
    assumption = getattr(setting, name, None) or getattr(setting.pruning, name)
    with pytest.raises(Rejected, match=f"break 'assumption {statement.where.index(assumption) + 1}'"):
        world(statement, **values)
    assert refuted(without(statement, assumption), **values)
    if claim is lower_bound.lower_for_code:
        breaks_at(lemma, without(statement, assumption), claim)


def test_the_constant_11_cannot_be_10():
    reduction = lower_bound.shallow
    W, rows = reduction.net.count, [(0, 0, channel, 0) for channel in range(3)]
    shorter = holds(reduction.code.length <= 3 * W * floor_log2(W) + 10 * W, where=reduction.where)
    assert refuted(shorter, rows=rows, fed={(0, channel): 1 for channel in range(3)}, label=LABELS)


def test_the_theorem_fails_beyond_the_depths_that_have_matrices():
    """A net of four layers is not the net of depth 3 with the same tuples."""
    net = lower_bound.deep.net
    statement = holds(net.state()(t, c) == net.state_by(lower_bound.sums[0], t, c))
    assert refuted(statement, rows=[(3, 0, 0, 0)], L=4, t=1, c=0)


def test_a_recursion_without_the_relu_is_not_the_run(monkeypatch):
    monkeypatch.setattr(tuples, "relu", lambda x: x)
    net = lower_bound.shallow.net
    statement = holds(net.state()(t, lower_bound.unit) == net.state_by(net.sums(), t, lower_bound.unit))
    assert refuted(statement, rows=[(0, 0, 0, 1), (1, 1, 0, 0)], L=2, t=1, u=0)
    breaks_at("net step", statement, lower_bound.sums_are_the_run)


def test_one_unit_more_than_the_address_space_does_not_read_back():
    listing, m, q = prefix_code.code.tuples, prefix_code.m, prefix_code.q
    wider = replace(listing, source=Table("source", (listing.count,), below=2 * listing.count + 5))
    code = bits.Encoding(wider, m)
    decoding = bits.Decoding(*code.on_a_tape(), m)
    statement = holds(wider.equals(decoding.tuples, q) & (decoding.bits_read == code.length))
    assert refuted(statement, rows=[(0, 8, 0, 0), (0, 0, 0, 0)], value=[0, 0], m=1, q=0)
    breaks_at("code fits", statement, prefix_code.round_trip)


def test_without_its_leading_zeros_the_code_is_not_prefix_free():
    first, second = prefix_code.code, prefix_code.other
    zeros = [floor_log2(code.tuples.count + 1) for code in (first, second)]
    begins = forall([first.length - zeros[0]], lambda p: first.bit(p + zeros[0]) == second.bit(p + zeros[1]))
    where = [given(first.length - zeros[0] <= second.length - zeros[1]), begins]
    statement = holds(first.tuples.equals(second.tuples, prefix_code.q), where=where)
    other = {f"{name}2": [0] for name in ("layer", "source", "target", "value")}
    assert refuted(statement, value=[], m=1, q=0, W2=1, L2=1, **other)
    breaks_at(
        "code is on the tape",
        without(prefix_code.prefix_free.build(), prefix_code.begins_other),
        prefix_code.prefix_free,
    )


def test_the_counts_of_units_and_layers_cannot_be_lowered():
    L, V, W, where = counting.L, counting.V, counting.W, counting.pruned_well
    chain = {"rows": [(0, 0, 0, 0), (1, 1, 0, 0)], "L": 2}
    assert refuted(holds(counting.all_touched(L) < 2 * W, where=where), rows=[(0, 1, 1, 0)], V=0)
    assert refuted(holds(counting.all_kept(L) <= V + 1, where=where), **chain)
    assert refuted(holds(counting.live.depth < V, where=where), **chain)


@pytest.mark.parametrize(
    ("name", "values", "lemma"),
    [
        ("is_written", {"rows": [(0, 4, 0, 0)], "width": 4}, "what is read is written"),
        ("is_read", {"rows": [(0, 0, 0, 0), (2, 0, 0, 0)], "L": 3}, "the next layer"),
    ],
)
def test_a_net_with_loose_ends_has_more_units_or_layers(name, values, lemma):
    statement = without(counting.units.build(), getattr(counting.live, name))
    assert refuted(statement, **values)
    breaks_at(lemma, statement, counting.units)


def test_nets_that_need_not_differ_are_not_few():
    statement, many = without(counting.counting_bound.build(), counting.distinct), 2**7 + 1
    tables = {name: {} for name in ("layer", "source", "target", "sign")}
    assert refuted(statement, N=many, W=1, last_layer=[0] * many, shape=(many, 1), **tables)
    breaks_at("numbers differ", statement, counting.counting_bound)


def test_the_count_of_nets_needs_its_linear_term():
    statement = holds(counting.N <= power(3 * counting.W * floor_log2(counting.W)), where=[counting.distinct])
    tables = {"layer": {}, "source": {}, "target": {}, "sign": {(1, 0): 1}}
    assert refuted(statement, N=2, W=1, last_layer=[0, 0], shape=(2, 1), **tables)
