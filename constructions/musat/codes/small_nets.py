"""Small ternary nets by brute force, in plain Python: the second method beside networkx and the library's decoder.

A unit is (level, index), where level l holds the inputs of layer l. A net is a set of (source, target, value).
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, permutations, product
from typing import TypeAlias

from verify.looped import Affine, Net

Unit: TypeAlias = tuple[int, int]
Slot: TypeAlias = tuple[Unit, Unit]
Edges: TypeAlias = tuple[tuple[Unit, Unit, int | Fraction], ...]
BIAS, CHANNELS = (-1, 0), frozenset({(0, 0), (0, 1), (0, 2)})


def units(sizes: Sequence[int]) -> list[Unit]:
    return [(level, index) for level, size in enumerate(sizes) for index in range(size)]


def slots(sizes: Sequence[int]) -> list[Slot]:
    pairs = product([BIAS, *units(sizes)], units(sizes))
    return [(source, target) for source, target in pairs if source == BIAS or target[0] == (source[0] + 1) % len(sizes)]


def signed(shapes: Iterable[Sequence[Slot]]) -> Iterator[Edges]:
    for shape in shapes:
        yield from product(*(((source, target, 1), (source, target, -1)) for source, target in shape))


def closure(start: Iterable[Unit], arrows: Sequence[Slot]) -> set[Unit]:
    found = set(start)
    for _ in arrows:
        found.update([head for tail, head in arrows if tail in found])
    return found


def pruned_shapes(nonzeros: int, layers: int) -> Iterator[tuple[list[int], Sequence[Slot]]]:
    """The sizes and slots of every pruned net in which only a channel may be unused, in every numbering of its units.

    Each unit beyond the channels is the target of a non-zero, and so is some channel: that bounds the sizes.
    """
    for extra in product(range(nonzeros or 1), repeat=layers):
        if sum(extra) < (nonzeros or 1):
            sizes = [extra[0] + len(CHANNELS), *extra[1:]]
            others = set(units(sizes)) - CHANNELS
            into = [[slot for slot in slots(sizes) if slot[1] == unit] for unit in others]
            chosen = {
                frozenset((*first, *rest))
                for first in product(*into)
                for rest in combinations([slot for slot in slots(sizes) if slot not in first], nonzeros - len(others))
            }
            for shape in chosen:
                sources, targets = {source for source, _ in shape}, {target for _, target in shape}
                if (
                    others <= sources
                    and sources <= closure([BIAS], list(shape))
                    and targets <= closure(CHANNELS, [(target, source) for source, target in shape])
                ):
                    yield sizes, sorted(shape)


def canonical(edges: Edges) -> Edges:
    """The least renumbering of the units beyond the channels, each within its level."""
    others = sorted({unit for source, target, _ in edges for unit in (source, target)} - CHANNELS - {BIAS})
    orders = (order for order in permutations(others) if all(a[0] == b[0] for a, b in zip(order, others, strict=True)))
    renamings = (dict(zip(others, order, strict=True)) for order in orders)
    return min(tuple(sorted((to.get(a, a), to.get(b, b), value) for a, b, value in edges)) for to in renamings)


def as_net(edges: Edges, sizes: Sequence[int], clip: int | Fraction | None = None) -> Net:
    layers = []
    for level, size in enumerate(sizes):
        after = (level + 1) % len(sizes)
        weights = tuple((b[1], a[1], value) for a, b, value in edges if b[0] == after and a != BIAS)
        bias = tuple((b[1], value) for a, b, value in edges if b[0] == after and a == BIAS)
        layers.append(Affine(size, sizes[after], weights, bias))
    return Net(tuple(layers), clip)


def as_edges(net: Net) -> Edges:
    found: list[tuple[Unit, Unit, int | Fraction]] = []
    for level, layer in enumerate(net.layers):
        after = (level + 1) % len(net.layers)
        found += [(BIAS, (after, target), value) for target, value in layer.bias]
        found += [((level, source), (after, target), value) for target, source, value in layer.weights]
    return tuple(found)


def read_code(bits: str) -> tuple[Edges, int, str]:
    """The ternary net whose code starts these bits, its number of layers, and the bits that are left."""
    at = 0

    def take(width: int) -> int:
        nonlocal at
        at += width
        return int("0" + bits[at - width : at], 2)

    nonzeros = take(2 * bits.index("1") + 1) - 1
    layer_width, unit_width = max(nonzeros - 1, 0).bit_length(), (2 * nonzeros + 3).bit_length()
    layers, edges = take(layer_width) + 1, []
    for _ in range(nonzeros):
        layer, source, target, negative = map(take, (layer_width, unit_width, unit_width, 1))
        edges.append(((layer, source - 1) if source else BIAS, ((layer + 1) % layers, target), 1 - 2 * negative))
    return tuple(edges), layers, bits[at:]


def channels(net: Net, iterations: int) -> list[list[int | Fraction]]:
    """The values of the three channels after each iteration, by dense arithmetic."""
    x: list[int | Fraction] = [0] * net.layers[0].inputs
    seen = []
    for _ in range(iterations):
        for number, layer in enumerate(net.layers, 1):
            y: list[int | Fraction] = [0] * layer.outputs
            for target, value in layer.bias:
                y[target] += value
            for target, source, value in layer.weights:
                y[target] += value * x[source]
            x = y if number == len(net.layers) else [max(value, 0) for value in y]
            x = x if net.clip is None else [max(-net.clip, min(value, net.clip)) for value in x]
        seen.append(x[:3])
    return seen
