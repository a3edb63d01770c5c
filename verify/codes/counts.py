"""Counts of the address space, and networkx's recount of one net."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import comb, gcd, lcm

from ..graphs.classes import count_classes, representatives
from ..graphs.parameters import edges_of, prune
from ..kernel.errors import Malformed
from ..kernel.looped.nets import Net
from ..support import limits
from .audit import audit
from .prefix import PrefixCode


@dataclass(frozen=True)
class AddressSpace:
    """The ternary nets with W non-zeros and L layers."""

    classes: int | None  # of the pruned ones, up to isomorphism; None past the limit on W
    addressable: int  # the ways to place W signed parameters in L layers of W + 2 units
    code_bits: int


def check_shape(nonzeros: int, layers: int, most: int) -> None:
    if not 0 <= nonzeros <= most:
        raise Malformed(f"the number of non-zeros must be from 0 to the limit of {most:,}")
    if not 1 <= layers <= limits.COUNTED_SIZE:
        raise Malformed(f"the number of layers must be from 1 to the limit of {limits.COUNTED_SIZE:,}")


def address_space(nonzeros: int, layers: int) -> AddressSpace:
    check_shape(nonzeros, layers, limits.COUNTED_SIZE)
    units = nonzeros + 2
    return AddressSpace(
        count_classes(nonzeros, layers) if nonzeros <= limits.CLASS_NONZEROS else None,
        comb(layers * units * (units + 1), nonzeros) * 2**nonzeros,
        PrefixCode().widths(nonzeros).total,
    )


def pruned_nets(nonzeros: int, layers: int) -> Iterator[Net]:
    """One ternary net of each class that `address_space` counts. Empty leading layers are kept."""
    check_shape(nonzeros, layers, limits.CLASS_NONZEROS)
    return representatives(nonzeros, layers)


def coarsest_code(net: Net) -> PrefixCode:
    """The code with the smallest alphabet that holds the net."""
    values = {Fraction(value) for _, _, value in edges_of(net)} or {Fraction(1)}
    delta = Fraction(gcd(*(value.numerator for value in values)), lcm(*(value.denominator for value in values)))
    return PrefixCode(delta, max(map(abs, values)), net.clip)


def recount(net: Net, nonzeros: int | None = None, code: PrefixCode | None = None) -> str | None:
    """Has networkx count the net's non-zeros, units and layers, and describes a disagreement if there is one.

    The counts are compared with `nonzeros`, with the sizes of the pruned net, with the bounds 2W + 3 and W, and with
    the field widths and the length of the code, by default the one with the smallest alphabet that holds the net.
    """
    code, expected = code or coarsest_code(net), net.nonzeros if nonzeros is None else nonzeros
    counts, pruned = audit(net, code)[0], prune(net)
    if counts.nonzeros != expected:
        return f"networkx counts {counts.nonzeros:,} non-zeros, not {expected:,}"
    W, units, layers = counts.live_nonzeros, counts.live_units, counts.live_layers
    widths, found = code.widths(W), f"networkx counts {W:,} live non-zeros, {units:,} units and {layers:,} layers"
    if (W, units, layers) != (pruned.nonzeros, sum(layer.inputs for layer in pruned.layers), len(pruned.layers)):
        return f"{found}, and the pruned net declares other sizes"
    if units > 2 * W + 3 or layers > max(W, 1):
        return f"{found}, which is more than 2W + 3 units or W layers"
    if units >= 2**widths.unit or layers > 2**widths.layer:
        return f"{found}, and the fields have only {widths.unit} and {widths.layer} bits"
    if (length := len(code.encode(net))) != widths.total:
        return f"{found}: the code has {length:,} bits, and the formula gives {widths.total:,}"
    return None
