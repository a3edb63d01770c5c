"""The prefix code of a looped net.

The code is gamma(W + 1), then L - 1, then W tuples (layer, source, target, value) in rising order, all in binary with
the highest bit first. The source is 0 for the bias and i + 1 for unit i. The values count delta, -delta, 2 delta and
so on from 0. With W = 0 the code is the single bit 1.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..authoring.writing import number
from ..graphs.parameters import BIAS, Edge, edges_of, net_of, pruned_edges, relabelling
from ..kernel.errors import Malformed
from ..kernel.language.terms import Rational, simplest
from ..kernel.looped.nets import Net
from ..support import limits
from .lengths import code_bits, evaluate, gamma_bits, layer_bits, unit_bits, value_bits


class Widths(NamedTuple):
    """The bits that each field takes, and that the whole code takes."""

    gamma: int
    layer: int
    unit: int
    value: int
    total: int

    @property
    def fields(self) -> tuple[int, int, int, int]:
        return self.layer, self.unit, self.unit, self.value


@dataclass(frozen=True)
class PrefixCode:
    """The code for nets with this clip, whose parameters are multiples of `delta` within [-bound, bound]."""

    delta: Rational = 1
    bound: Rational = 1
    clip: Rational | None = None
    _widths: dict[int, Widths] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, value in (("delta", self.delta), ("bound", self.bound), ("clip", self.clip)):
            if value is not None and number(value, name) <= 0:
                raise Malformed(f"{name} must be positive, not {value}")
        if self.bound < self.delta:
            raise Malformed(f"bound is {self.bound} and delta is {self.delta}, which leaves no value but zero")
        if self.magnitudes >> limits.VALUE_BITS:
            raise Malformed(f"bound / delta must be below the limit of 2^{limits.VALUE_BITS}")

    @cached_property
    def magnitudes(self) -> int:
        """The number m of positive values."""
        return self.bound // self.delta

    def widths(self, nonzeros: int) -> Widths:
        """The layout of the code of a pruned net with this many non-zeros."""
        if nonzeros not in self._widths:
            W, m = nonzeros, self.magnitudes
            terms = gamma_bits(W), layer_bits(W), unit_bits(W), value_bits(m), code_bits(W, m)
            self._widths[W] = Widths(*map(evaluate, terms))
        return self._widths[nonzeros]

    def encode(self, net: Net) -> str:
        """The code of the pruned net, as 0s and 1s."""
        check_holds(self, net)
        edges, layers = pruned_edges(net)
        widths = self.widths(len(edges))
        rows = sorted(
            ((level - 1) % layers, 0 if source == BIAS else source[1] + 1, target, self._rank(value))
            for source, (level, target), value in edges
        )
        header = binary(len(edges) + 1, widths.gamma) + binary(layers - 1, widths.layer)
        return header + "".join("".join(map(binary, row, widths.fields)) for row in rows)

    def decode(self, text: str) -> Net:
        """The pruned net that has this code. It accepts just what `encode` can write, white space apart."""
        bits = bits_in(text)
        nonzeros = declared_nonzeros(bits)
        widths = self.widths(nonzeros)
        if len(bits) != widths.total:
            place = f"it stops after bit {len(bits):,}" if len(bits) < widths.total else f"bit {widths.total + 1:,}"
            raise Malformed(
                f"{place}: a code that declares {nonzeros:,} non-zeros, with delta {self.delta} and bound {self.bound},"
                f" has {widths.total:,} bits, not {len(bits):,}"
            )
        start, size = widths.gamma + widths.layer, sum(widths.fields)
        layers = 1 + int("0" + bits[widths.gamma : start], 2)
        spans = list(pairwise(accumulate(widths.fields, initial=0)))
        rows = [[int("0" + bits[at + a : at + b], 2) for a, b in spans] for at in range(start, len(bits), size)]
        try:
            edges = self._edges(rows, layers)
            check_pruned(edges, layers)
        except BadTuple as error:
            at, why = error.args
            raise Malformed(f"tuple {at + 1:,}, from bit {start + at * size + 1:,}: {why}") from None
        return net_of(edges, layers, self.clip)

    def _rank(self, value: Rational) -> int:
        return 2 * (abs(value // self.delta) - 1) + (value < 0)

    def _value(self, rank: int) -> Rational:
        return simplest((rank // 2 + 1) * (-self.delta if rank % 2 else self.delta))

    def _edges(self, rows: Sequence[Sequence[int]], layers: int) -> list[Edge]:
        edges: list[Edge] = []
        for at, (layer, source, target, rank) in enumerate(rows):
            if layer >= layers:
                raise BadTuple(at, f"its layer is {layer}, counted from 0, and the code declares only {layers}")
            if rank >= 2 * self.magnitudes:
                raise BadTuple(at, f"its value is {self._value(rank)}, which is beyond the bound {self.bound}")
            if at and [layer, source, target] <= list(rows[at - 1][:3]):
                raise BadTuple(at, "its slot does not come after that of the tuple before it")
            edges.append(((layer, source - 1) if source else BIAS, ((layer + 1) % layers, target), self._value(rank)))
        return edges


def check_holds(code: PrefixCode, net: Net) -> None:
    """Refuse a net that is too large for a code, or that does not have this code's constants."""
    if net.nonzeros > limits.CODE_NONZEROS:
        raise Malformed(f"the net has more than the limit of {limits.CODE_NONZEROS:,} non-zeros for a code")
    if net.clip != code.clip:
        raise Malformed(f"the net has {clip_in_words(net.clip)}, and the code is for {clip_in_words(code.clip)}")
    for source, (level, target), value in edges_of(net):
        if not -code.bound <= value <= code.bound or value % code.delta:
            slot = f"bias [{target}]" if source == BIAS else f"weight [{target}, {source[1]}]"
            raise Malformed(
                f"layers[{(level - 1) % len(net.layers)}]: the {slot} is {value}, and the code holds only"
                f" multiples of delta {code.delta} up to the bound {code.bound}"
            )


class BadTuple(Exception):
    """The place of a tuple, from 0, and what is wrong with it."""


def clip_in_words(clip: Rational | None) -> str:
    return "no clip" if clip is None else f"clip {clip}"


def binary(value: int, width: int) -> str:
    if value >> width:
        raise OverflowError(f"{value} does not fit a field of {width} bits")
    return format(value, f"0{width}b") if width else ""


def bits_in(text: str) -> str:
    bits = "".join(text.split())
    if stray := re.search("[^01]", bits):
        raise Malformed(f"bit {stray.start() + 1:,}: expected 0 or 1, found {stray.group()!r}")
    return bits


def declared_nonzeros(bits: str) -> int:
    """Read the gamma code: as many zeros as W + 1 has bits after its first, then those bits."""
    if not bits:
        raise Malformed("it is empty: expected 0s and 1s")
    zeros = bits.find("1")
    if zeros < 0 or len(bits) <= 2 * zeros:
        raise Malformed(f"it stops after bit {len(bits):,}, inside the number of non-zeros")
    if (nonzeros := int(bits[: 2 * zeros + 1], 2) - 1) > limits.CODE_NONZEROS:
        raise Malformed(
            f"bits 1 to {2 * zeros + 1:,} declare more than the limit of {limits.CODE_NONZEROS:,} non-zeros"
        )
    return nonzeros


def check_pruned(edges: Sequence[Edge], layers: int) -> None:
    names, kept = relabelling(edges, layers)
    for at, (source, target, _) in enumerate(edges):
        if source not in names or target not in names:
            raise BadTuple(at, "it lies on no walk from the bias to a channel, so the net is not pruned")
    if kept < layers:
        raise BadTuple(0, "the layers before its own are empty, so the net is not pruned")
    for at, (_, target, _) in enumerate(edges):
        if names[target] != target:
            raise BadTuple(at, f"its target is unit {target[1]}, which by first use is unit {names[target][1]}")
