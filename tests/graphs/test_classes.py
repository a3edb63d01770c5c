from itertools import combinations

import networkx
import pytest

from constructions.musat.codes.small_nets import canonical, pruned_shapes, signed
from verify.codes import address_space, parameter_graph, prune, pruned_nets
from verify.graphs.parameters import edges_of

PUBLISHED = {1: [1, 6, 60, 680, 8014], 2: [1, 6, 24, 224, 1822]}


@pytest.mark.parametrize("layers", PUBLISHED)
def test_the_table_of_classes(layers):
    assert [address_space(nonzeros, layers).classes for nonzeros in range(5)] == PUBLISHED[layers]


@pytest.mark.parametrize(("nonzeros", "layers"), [(0, 2), (3, 1), (4, 2), (4, 3), (4, 4), (3, 6), (5, 4)])
def test_there_is_one_net_of_each_class_that_brute_force_finds(nonzeros, layers):
    found = sorted(canonical(tuple(edges_of(net))) for net in pruned_nets(nonzeros, layers))
    assert found == sorted(set(map(canonical, signed(shape for _, shape in pruned_shapes(nonzeros, layers)))))


def test_no_two_nets_are_isomorphic_as_signed_graphs():
    graphs = [parameter_graph(net) for net in pruned_nets(3, 1) if net.layers[0].inputs == 5]
    for graph in graphs:
        networkx.set_node_attributes(graph, {unit: min(unit, (0, 3)) for unit in graph}, "kind")
    assert graphs
    assert not any(networkx.is_isomorphic(a, b, dict.__eq__, dict.__eq__) for a, b in combinations(graphs, 2))


def test_the_nets_are_pruned_and_keep_their_empty_leading_layers():
    nets = list(pruned_nets(3, 3))
    assert {(len(net.layers), prune(net).nonzeros) for net in nets} == {(3, 3)}
    assert {len(prune(net).layers) for net in nets} == {1, 2, 3}


def test_depth_beyond_the_number_of_non_zeros_adds_no_class():
    assert address_space(4, 500).classes == address_space(4, 4).classes
