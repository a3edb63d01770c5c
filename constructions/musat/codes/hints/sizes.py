"""Why few tuples touch few units and layers: each tuple adds at most one to a count for each of its ends."""

from collections.abc import Callable
from typing import Any

from verify import Formula, Term, Value, all_of, implies, maximum, minimum, when

from ....hinting import Prover, by_induction
from ..live import LivePart, is_channel
from ..tuples import CHANNELS, Function
from .tools import Assumed, definer, unfold_everywhere, variables


def touching(p: Prover, live: LivePart) -> None:
    """A tuple counts among the writers of its target and the readers of its source, and no layer precedes the first."""
    level, unit, k, q = variables("level unit k q")
    (layer, source, target, _), after, first = live.net.fields, live.level_after, live.first_layer
    unfold_everywhere(p, [after(level)])
    writers, readers = live.writers(level, unit, k), live.readers(level, unit, k)
    for name, count in (("writers", writers), ("readers", readers)):
        by_induction(p, f"{name} are counted", (count >= 0) & implies(k <= 0, count == 0), k, count, about=count)
    ends = live.writers(after(layer(q)), target(q), k), live.readers(layer(q), source(q) - 1, k)
    by_induction(p, "its own ends", implies(q >= 0, q < k, (ends[0] > 0) & (ends[1] > 0)), k, *ends)
    listed = k <= live.net.count
    by_induction(
        p,
        "the first layer",
        implies(listed, all_of(first(k) >= 0, first(k) < live.net.depth, implies(q >= 0, q < k, first(k) <= layer(q)))),
        k,
        first(k),
    )
    written = implies(listed, writers > 0, level >= 1, first(k) < level)
    by_induction(p, "a written level", written, k, writers, first(k))


def few_layers(p: Prover, live: LivePart, assumed: Assumed) -> None:
    """Each layer from the first has a live tuple, since what one writes is read in the next."""
    level, unit, k = variables("level unit k")
    (layer, _, target, _), V, L, first = live.net.fields, live.count, live.net.depth, live.first_layer
    onwards = definer(p)("onwards", lambda f, k, level: when(k <= 0, 0, f(k - 1, level) + (layer(k - 1) >= level)))

    def inside(level: Term, k: Term) -> Term:
        return onwards(k, level) - onwards(k, level + 1)

    def both(level: Term) -> list[Term]:
        return [onwards(k, level), onwards(k, level + 1)]

    readers = live.readers(level, unit, k)
    bounded = all_of(onwards(k, level) >= 0, implies(k >= 0, onwards(k, level) <= k), readers <= inside(level, k))
    by_induction(p, "readers are in the layer", bounded, k, *both(level), readers)
    by_induction(
        p,
        "the next layer",
        implies(k <= V, inside(level, k) > 0, level + 1 < L, inside(level + 1, V) > 0),
        k,
        *both(level),
        use=[
            assumed(live.is_read, k - 1),
            ("readers are in the layer", {"level": level + 1, "unit": target(k - 1), "k": V}),
        ],
    )
    by_induction(
        p,
        "the first layer is used",
        implies(k >= 1, k <= V, level == first(k), inside(level, k) > 0),
        k,
        *both(level),
        first(k),
        first(k - 1),
        use=[("readers are in the layer", {"k": k - 1})],
    )
    by_induction(
        p,
        "layers so far",
        implies(
            V >= 1,
            level >= first(V),
            level < L,
            (inside(level, V) > 0) & (onwards(V, level) + level - first(V) <= V),
        ),
        level,
        use=[
            ("the first layer is used", {"k": V}),
            ("the next layer", {"k": V, "level": level - 1}),
            ("readers are in the layer", {"k": V, "unit": 0}),
            ("the first layer", {"k": V, "q": 0}),
        ],
    )
    use: list[Any] = [
        ("layers so far", {"level": L - 1}),
        ("readers are in the layer", {"k": V, "level": L, "unit": 0}),
        ("the first layer", {"k": V, "q": 0}),
    ]
    p.prove("few layers", (live.depth >= 1) & (live.depth <= maximum(V, 1)), unfold=[first(V)], use=use)


def marked_in_a_level(
    p: Prover,
    live: LivePart,
    name: str,
    marked: Callable[..., Formula],
    new: Callable[..., Value],
    channels: int = CHANNELS,
) -> Function:
    """Counts the units below i that the first k tuples mark. Tuple k marks at most `new(level, i, k)` more."""
    level, k, i = variables("level k i")
    row = definer(p)(name, lambda row, i, level, k: when(i <= 0, 0, row(i - 1, level, k) + marked(level, i - 1, k)))
    by_induction(
        p,
        f"{name}: one more tuple",
        implies(k >= 1, k <= live.net.count, row(i, level, k) <= row(i, level, k - 1) + new(level, i, k - 1)),
        i,
        row(i, level, k),
        row(i, level, k - 1),
        live.writers(level, i - 1, k),
        live.readers(level, i - 1, k),
    )
    start = implies(i >= 0, row(i, level, 0) <= when(level == 0, minimum(i, channels), 0))
    by_induction(p, f"{name}: no tuple", start, i, row(i, level, 0))
    return row


def ends_below(live: LivePart) -> Callable[..., Value]:
    """How many of the two ends of tuple k are among the first i units of a level."""
    layer, source, target, _ = live.net.fields

    def ends(level: Term, i: Term, k: Term) -> Value:
        reads = all_of(layer(k) == level, source(k) >= 1, source(k) <= i)
        return reads + ((live.level_after(layer(k)) == level) & (target(k) < i))

    return ends


def few_units_in_a_level(p: Prover, live: LivePart) -> None:
    (level, k, i), V, width = variables("level k i"), live.count, live.net.width
    row = marked_in_a_level(
        p, live, "kept", lambda level, unit, k: is_channel(level, unit) | live.touched(level, unit, k), ends_below(live)
    )
    by_induction(
        p,
        "two units for each tuple",
        implies(k >= 0, k <= V, row(width, level, k) <= 2 * k + CHANNELS),
        k,
        use=[("kept: one more tuple", {"i": width}), ("kept: no tuple", {"i": width})],
    )
    units = live.kept_units(level, i)
    unfold = [units, row(i, level, V), live.kept(level, i - 1)]
    by_induction(p, "the kept units", units == row(i, level, V), i, *unfold)
    p.prove(
        "few units in a level",
        live.kept_units(level, width) <= 2 * V + CHANNELS,
        use=[("two units for each tuple", {"k": V}), ("the kept units", {"i": width})],
    )
