"""Small ternary nets by brute force, in plain Python: the second method of each count, beside `graph_nets`.

A unit is (level, index), where level l holds the inputs of layer l. A net is a set of (source, target, value).
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise, permutations, product
from typing import TypeAlias

from verify.codes import PrefixCode
from verify.looped import Affine, Net

Unit: TypeAlias = tuple[int, int]
Slot: TypeAlias = tuple[Unit, Unit]
Edges: TypeAlias = tuple[tuple[Unit, Unit, int | Fraction], ...]
BIAS, CHANNELS = (-1, 0), frozenset({(0, 0), (0, 1), (0, 2)})
FAR = 999_983  # where the labels of an unpruned net lie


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
    return tuple(edges), layers, bits[at:] if at <= len(bits) else "too few bits"


def classes(nonzeros: int, layers: int) -> set[Edges]:
    return set(map(canonical, signed(shape for _, shape in pruned_shapes(nonzeros, layers))))


def buried(edges: Edges, layers: int) -> Edges:
    """The net with labels near 10^6, and with units that are not fed or not heard in its later layers."""
    far = {unit: (unit[0], FAR + 11 - unit[1]) for edge in edges for unit in edge[:2] if unit not in (BIAS, *CHANNELS)}
    moved = [(far.get(source, source), far.get(target, target), value) for source, target, value in edges]
    for layer in range(layers > 1, layers):
        after = (layer + 1) % layers
        heard = [target for _, target, _ in moved if target[0] == after and target[1] > FAR] or [(after, 1)]
        moved += [((layer, FAR), heard[0], -1), (BIAS, (after, FAR - 1), 1), ((layer, FAR - 1), (after, FAR - 2), 1)]
    return tuple(moved)


def outline(edges: Edges) -> tuple[int, list[int], list[Unit]]:
    """The non-zeros, the number of units in each level that has any, and the channel that each non-zero writes."""
    used = CHANNELS.union(*(edge[:2] for edge in edges)) - {BIAS}
    widths = [count for _, count in sorted(Counter(level for level, _ in used).items())]
    return len(edges), widths, sorted(target for _, target, _ in edges if target in CHANNELS)


def written_sizes(edges: Edges, layers: int, code: PrefixCode) -> tuple[int, int, int] | str:
    """The non-zeros, units and layers that the encoder writes, or else how they differ from those of the live part."""
    arrows = [edge[:2] for edge in edges]
    fed, heard = closure([BIAS], arrows), closure(CHANNELS, [(target, source) for source, target in arrows])
    nonzeros, widths, _ = live = outline(tuple(edge for edge in edges if edge[0] in fed and edge[1] in heard))
    try:
        written, depth, rest = read_code(code.encode(as_net(edges, [FAR + 12] * layers)))
    except OverflowError as fault:
        return f"{fault}, for {edges}"
    if rest or (outline(written), depth) != (live, len(widths)):
        return f"the code of {edges} has {depth} layers and {written}, and then {rest!r}"
    if any(index >= widths[level] for edge in written for level, index in edge[:2] if level != BIAS[0]):
        return f"the code of {edges} leaves gaps in the labels of {written}"
    return nonzeros, sum(widths), depth


def survey(most_nonzeros: int, most_layers: int) -> object:
    """How many nets have each size once pruned, or else the first that the encoder gets wrong."""
    shapes, code = product(range(most_nonzeros + 1), range(1, most_layers + 1)), PrefixCode()
    found = [written_sizes(buried(edges, L), L, code) for W, L in shapes for edges in sorted(classes(W, L))]
    return next((fault for fault in found if isinstance(fault, str)), dict(Counter(found)))


def extremes(nonzeros: int) -> object:
    """The sizes of a net that passes its bias along a row of units, and of one that passes it through the layers."""
    row = [BIAS, *((0, 3 + at) for at in range(nonzeros - 1)), (0, 2)]
    column = [BIAS, *((1 + at, 0) for at in range(nonzeros - 1)), (0, 2)]
    return [
        written_sizes(tuple((source, target, 1) for source, target in pairwise(path)), layers, PrefixCode())
        for path, layers in ((row, 1), (column, nonzeros))
    ]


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
