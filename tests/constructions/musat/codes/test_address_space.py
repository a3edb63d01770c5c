"""Each computed or tested claim about the code fails when a fault is planted in what it is about."""

import ast
from itertools import product
from pathlib import Path

import pytest

from constructions.musat.codes import address_space, graph_nets, prefix_code, small_nets
from verify.codes import PrefixCode, prefix, pruned_nets
from verify.graphs import classes, parameters
from verify.graphs.parameters import BIAS, CHANNELS

relabelling, live_units, widths = parameters.relabelling, parameters.live_units, PrefixCode.widths


def no_relabelling(edges, layers):
    names, kept = relabelling(edges, layers)
    return {unit: (name[0], unit[1]) for unit, name in names.items()}, kept


def empty_layers_kept(edges, layers):
    return {unit: (unit[0], name[1]) for unit, name in relabelling(edges, layers)[0].items()}, layers


def an_unused_channel_dropped(edges, layers):
    names, kept = relabelling(edges, layers)
    used = [channel for channel in CHANNELS if channel in names]
    return names | dict(zip(used, CHANNELS, strict=False)), kept


def searching(units):
    """Pruning that keeps these units."""

    def faulty(edges, layers):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(parameters, "live_units", units)
            return relabelling(edges, layers)

    return faulty


def unheard_units_kept(graph):
    return sorted(small_nets.closure([BIAS], list(graph.edges)) - {BIAS})


def unfed_units_kept(graph):
    return sorted(small_nets.closure(CHANNELS, [(b, a) for a, b in graph.edges]) - {BIAS})


def the_bit_channel_not_heard(graph):
    heard = small_nets.closure(CHANNELS[:2], [(b, a) for a, b in graph.edges])
    return [unit for unit in live_units(graph) if unit in heard]


def plant_in_pruning(monkeypatch, fault):
    """In the decoder's check too, so that the library agrees with itself."""
    for module in (parameters, prefix):
        monkeypatch.setattr(module, "relabelling", fault)


def narrow(monkeypatch, field):
    """One field loses a bit, and the length of the code follows."""

    def narrower(self, W):
        old = widths(self, W)
        new = old._replace(**{field: max(getattr(old, field) - 1, 0)})
        return new._replace(total=new.gamma + new.layer + W * sum(new.fields))

    monkeypatch.setattr(PrefixCode, "widths", narrower)


def failures(claim):
    """What each method gives, none of which is the claim's result."""
    statement = claim.build()
    found = [method() for method in statement.methods.values()]
    assert statement.result not in found
    assert statement.settle(quick=True).verdict == "error"
    return list(map(str, found))


@pytest.mark.parametrize(
    ("fault", "by_networkx", "by_brute_force"),
    [
        (no_relabelling, "does not fit a field", "does not fit a field"),
        (searching(unheard_units_kept), "are live", "the code of"),
        (searching(unfed_units_kept), "are live", "the code of"),
        (empty_layers_kept, "does not fit a field of 0 bits", "does not fit a field of 0 bits"),
        (an_unused_channel_dropped, "a channel has moved", "the code of"),
        (searching(the_bit_channel_not_heard), "0 non-zeros in widths [3] are written, and 1", "the code of"),
    ],
    ids=["no relabelling", "unheard kept", "unfed kept", "empty layers kept", "channel moved", "channel dropped"],
)
def test_a_fault_in_pruning_fails_the_address_space(monkeypatch, fault, by_networkx, by_brute_force):
    plant_in_pruning(monkeypatch, fault)
    first, second = failures(address_space.fits)
    assert by_networkx in first and by_brute_force in second


@pytest.mark.parametrize("field", ["layer", "unit", "value"])
def test_a_field_one_bit_too_narrow_fails_the_address_space(monkeypatch, field):
    narrow(monkeypatch, field)
    first, second = failures(address_space.fits)
    assert "bits" in first and ("the code of" in second or "does not fit" in second)


def test_pruning_that_loses_a_unit_of_a_chain_fails_the_extremes(monkeypatch):
    plant_in_pruning(monkeypatch, searching(lambda graph: live_units(graph)[:4]))
    first, second = failures(address_space.extremal)
    assert "(4, 6, 4)" in first and "(4, 6, 4)" in second and "(5, 7, 5)" not in first + second


@pytest.mark.parametrize("fault", [searching(unheard_units_kept), empty_layers_kept])
def test_the_recount_of_a_net_sees_a_fault_in_pruning(monkeypatch, fault):
    net = graph_nets.unpruned(next(pruned_nets(1, 2)))
    monkeypatch.setattr(address_space, "shipped_nets", lambda: {"a net": net})
    assert address_space.recount_shipped() is None
    plant_in_pruning(monkeypatch, fault)
    assert "the pruned net declares other sizes" in address_space.recount_shipped()


def test_the_nets_that_the_methods_start_from_need_pruning():
    pruned = next(pruned_nets(2, 3))
    edges = small_nets.buried(tuple(parameters.edges_of(pruned)), 3)
    for net in (graph_nets.unpruned(pruned), small_nets.as_net(edges, [10**6] * 3)):
        graph = parameters.parameter_graph(net)
        live = set(live_units(graph))
        assert set(unheard_units_kept(graph)) > live < set(unfed_units_kept(graph)) - set(CHANNELS) | live
        assert max(index for _, index in graph) > 999_900
        assert net.layers[0].weights == net.layers[0].bias == ()


@pytest.mark.parametrize("module", [graph_nets, small_nets])
def test_the_two_methods_share_only_the_code_under_test(module):
    imports = [node for node in ast.walk(ast.parse(Path(module.__file__).read_text())) if hasattr(node, "level")]
    ours = {alias.name for node in imports if node.level or node.module.startswith("verify") for alias in node.names}
    allowed = {"PrefixCode", "Affine", "Net"}
    assert ours == allowed | ({"Malformed", "format_net", "pruned_nets"} if module is graph_nets else set())


def test_a_count_that_forgets_symmetries_fails_the_classes(monkeypatch):
    monkeypatch.setattr(classes, "signings", lambda graph: product((1, -1), repeat=graph.number_of_edges()))
    outcome = address_space.classes.build().settle(quick=True)
    assert outcome.verdict == "error" and "networkx gives [6, 60, " in outcome.detail


def test_codes_too_short_for_the_classes_fail_them(monkeypatch):
    monkeypatch.setattr(PrefixCode, "widths", lambda self, W: widths(self, W)._replace(total=2 * W))
    outcome = address_space.classes.build().settle(quick=True)
    assert outcome.verdict == "error" and "classes=6, addressable=24, code_bits=2" in outcome.detail


def larger_nets():
    outcome = prefix_code.larger_nets.build().settle(quick=True)
    assert outcome.verdict == "error"
    return outcome.detail


def test_an_encoder_that_forgets_signs_fails_on_larger_nets(monkeypatch):
    monkeypatch.setattr(PrefixCode, "_rank", lambda self, value: 0)
    assert "the code changes" in larger_nets()


def test_pruning_that_drops_a_channel_fails_on_larger_nets(monkeypatch):
    plant_in_pruning(monkeypatch, searching(the_bit_channel_not_heard))
    assert "the code changes" in larger_nets()


def test_a_code_without_its_leading_zeros_fails_on_larger_nets(monkeypatch):
    encode, decode, whole = PrefixCode.encode, PrefixCode.decode, {}

    def short(self, net):
        bits = encode(self, net)
        whole[bits.lstrip("0")] = bits
        return bits.lstrip("0")

    monkeypatch.setattr(PrefixCode, "encode", short)
    monkeypatch.setattr(PrefixCode, "decode", lambda self, bits: decode(self, whole[bits]))
    assert "one code is a prefix of another" in larger_nets()
