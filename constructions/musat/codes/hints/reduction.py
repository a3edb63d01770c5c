"""How the pieces join: the pruned tuples fit the code, so they read back, so the decoded net has the same channels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ....hinting import Prover, example
from ..tuples import Function, c, t
from .decoding import field_widths, fits, on_the_tape, reading, round_trip, short_code
from .pruning import kept_ends, labelled, same_channels
from .runs import Run, matrices_compute_the_sums
from .sizes import few_layers, few_units_in_a_level, touching
from .tools import EXAMPLE, Assumed, called, definer, variables

if TYPE_CHECKING:
    from ..lower_bound import Reduction


def reduction_hints(p: Prover, reduction: Reduction, sums: Sequence[Function] | None = None) -> None:
    """With `sums`, the claim is about those of the net and of the decoded net; without, it is about their matrices."""
    (k,), pruning, assumed = variables("k"), reduction.pruning, Assumed(reduction.where)
    code, decoding, decoded = reduction.code, reduction.decoding, reduction.decoded
    touching(p, pruning)
    kept_ends(p, pruning, assumed)
    few_layers(p, pruning, assumed)
    few_units_in_a_level(p, pruning)
    field_widths(p)
    layer = reduction.net.layer(k)
    p.prove(
        "code fits",
        fits(code.tuples, 1, k),
        use=[
            *labelled(pruning, assumed, reduction.no_gaps, k),
            *(("few units in a level", {"level": level}) for level in (layer, pruning.level_after(layer))),
            "few layers",
        ],
        hide=[pruning.kept],
    )
    on_the_tape(p, code, decoding)
    round_trip(p, code, decoding, reading(p, decoding))
    opaque: list[Any] = [
        *decoded.fields,
        *pruning.fields[:3],
        called(decoded.count),
        called(decoded.depth),
        decoding.start,
    ]
    p.prove("decoded is pruned", code.tuples.equals(decoded, k), use=["code reads back"], hide=opaque)
    net_sums, decoded_sums = sums or [tuples.sums(definer(p)) for tuples in (reduction.net, decoded)]
    before = Run(p, reduction.net, net_sums)
    after = Run(p, decoded, decoded_sums, use=["decoded is pruned", "code fits"], hide=opaque)
    same_channels(p, pruning, assumed, before, after)
    short_code(p, "a short code", pruning.count, reduction.net.count)
    facts: list[Any] = ["a short code", "same channels", "few layers"]
    facts += [(name, {"k": 0}) for name in ("code reads back", "a live tuple")]
    for run in () if sums else (before, after):
        facts.append((matrices_compute_the_sums(p, run), {"time": t, "j": c}))
        opaque.append(p.function(f"{run.name}_state"))
    p.prove("the claim", use=facts, hide=opaque)
    p.prove("well defined", use=[("decoded is pruned", {"k": 0})], hide=after.opaque)
    example(p, **EXAMPLE)
