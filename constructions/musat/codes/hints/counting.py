"""Why a net has few units in all, and why there are few nets: each has a number of its own, and numbers are few."""

from collections.abc import Sequence
from typing import Any

from verify import Term, Value, all_of, implies, when
from verify.codes import floor_log2, power
from verify.hints import Forall

from ....hinting import Prover, at_least_zero, by_induction, example
from ..live import LivePart, is_channel
from ..logarithms import grows, logarithms
from ..tuples import CHANNELS, Function
from .sizes import ends_below, few_layers, marked_in_a_level, touching
from .tools import EXAMPLE, Assumed, definer, variables


def over_levels(p: Prover, live: LivePart, name: str, row: Function, new: Function, channels: int) -> Function:
    """Adds up a count of `marked_in_a_level` over the first levels. Tuple k marks at most `new(levels, k)` more."""
    (level, k), width = variables("level k"), live.net.width
    rows = definer(p)(
        f"all {name}", lambda rows, level, k: when(level <= 0, 0, rows(level - 1, k) + row(width, level - 1, k))
    )
    at = {"i": width, "level": level - 1}
    step = implies(k >= 1, k <= live.net.count, rows(level, k) <= rows(level, k - 1) + new(level, k - 1))
    unfold, use = [rows(level, k), rows(level, k - 1)], [(f"{name}: one more tuple", at)]
    by_induction(p, f"all {name}: one more tuple", step, level, *unfold, use=use)
    start = rows(level, 0) <= when(level >= 1, channels, 0)
    by_induction(p, f"all {name}: no tuple", start, level, rows(level, 0), use=[(f"{name}: no tuple", at)])
    return rows


def touched_are_few(p: Prover, live: LivePart, touched_units: Function, all_touched: Function) -> None:
    (level, k, i), net = variables("level k i"), live.net
    row = marked_in_a_level(p, live, "touched", live.touched, ends_below(live), 0)

    def ends(levels: Term, k: Term) -> Term:
        return when(net.layer(k) < levels, 1, 0) + (live.level_after(net.layer(k)) < levels)

    rows, W = over_levels(p, live, "touched", row, ends, 0), net.count
    bound = implies(k >= 0, k <= W, rows(level, k) <= 2 * k)
    by_induction(p, "two for each", bound, k, use=["all touched: one more tuple", "all touched: no tuple"])
    sides = touched_units(level, i), row(i, level, W)
    by_induction(p, "touched in a level", sides[0] == sides[1], i, *sides)
    sides, use = (all_touched(level), rows(level, W)), [("touched in a level", {"level": level - 1, "i": net.width})]
    by_induction(p, "touched in all", sides[0] == sides[1], level, *sides, use=use)


def kept_are_few(p: Prover, live: LivePart, assumed: Assumed, all_kept: Function, channel_writers: Function) -> None:
    """A kept unit is a channel or is written, and a tuple that writes a channel adds no unit."""
    (level, unit, k, i), net, V = variables("level unit k i"), live.net, live.count

    def writes_new(k: Term) -> tuple[Term, Any]:
        written = live.level_after(net.layer(k))
        return written, ~is_channel(written, net.target(k))

    row = marked_in_a_level(
        p,
        live,
        "written",
        lambda level, unit, k: is_channel(level, unit) | (live.writers(level, unit, k) > 0),
        lambda level, i, k: all_of(writes_new(k)[0] == level, writes_new(k)[1], net.target(k) < i),
    )
    rows = over_levels(
        p, live, "written", row, lambda levels, k: when(writes_new(k)[1] & (writes_new(k)[0] < levels), 1, 0), CHANNELS
    )
    by_induction(
        p,
        "one for each",
        implies(k >= 0, k <= V, rows(level, k) + channel_writers(k) <= k + CHANNELS),
        k,
        channel_writers(k),
        use=["all written: one more tuple", "all written: no tuple"],
    )
    readers = live.readers(level, unit, k)
    written = implies(k <= V, unit >= 0, readers > 0, live.writers(level, unit, V) > 0)
    by_induction(p, "what is read is written", written, k, readers, use=[assumed(live.is_written, k - 1)])
    sides, use = [live.kept_units(level, i), row(i, level, V)], [("what is read is written", {"unit": i - 1, "k": V})]
    by_induction(p, "kept in a level", sides[0] == sides[1], i, *sides, live.kept(level, i - 1), use=use)
    sides, use = [all_kept(level), rows(level, V)], [("kept in a level", {"level": level - 1, "i": net.width})]
    by_induction(p, "kept in all", sides[0] == sides[1], level, *sides, use=use)


def units_hints(p: Prover, live: LivePart, where: Sequence[Forall], counts: Sequence[Function]) -> None:
    touched_units, all_touched, all_kept, channel_writers = counts
    touching(p, live)
    few_layers(p, live, Assumed(where))
    touched_are_few(p, live, touched_units, all_touched)
    kept_are_few(p, live, Assumed(where), all_kept, channel_writers)
    L, W, V = live.net.depth, live.net.count, live.count
    facts = {"two for each": W, "touched in all": W, "one for each": V, "kept in all": V}
    use = [(name, {"level": L, "k": k}) for name, k in facts.items()]
    p.prove("the claim", unfold=[channel_writers(V)], use=["few layers", *use])
    example(p, **EXAMPLE)


def appending(p: Prover) -> Function:
    """x followed by y in this many bits. That needs no more bits than the two do, and determines both."""
    bits, n, x, y, u, v = variables("bits n x y u v")
    append = definer(p)("append", lambda _, bits, x, y: x * power(bits) + y)
    both, size = append(bits, x, y), power(bits)
    p.prove(
        "appending adds bits",
        implies(n >= 0, bits >= 0, x >= 0, x < power(n), y >= 0, y < size, (both >= 0) & (both < power(n + bits))),
        use=[("power of a sum", {"k": bits}), at_least_zero(p, x, size), at_least_zero(p, power(n) - 1 - x, size)],
    )
    p.prove(
        "appending loses nothing",
        implies(y >= 0, y < size, v >= 0, v < size, both == append(bits, u, v), (x == u) & (y == v)),
        use=[at_least_zero(p, x - u - 1, size), at_least_zero(p, u - x - 1, size)],
    )
    return append


def pigeonhole(p: Prover, N: Term, number: Function, holes: Term) -> None:
    """The lemma "pigeonhole", from "numbers are small" and "numbers differ", which are about `number(a)` for a < N."""
    a, b, h = variables("a b h")
    below = definer(p)("below", lambda below, a, h: when(a <= 0, 0, below(a - 1, h) + (number(a - 1) < h)))
    ends, opaque = [below(a, h), below(a, h - 1)], {"hide": [number]}
    at_h = ends[0] - ends[1]
    unused = implies(a <= b, b < N, number(b) == h - 1, at_h == 0)
    by_induction(p, "a number is new", unused, a, *ends, use=[("numbers differ", {"a": a - 1})], **opaque)
    new = [("a number is new", {"a": a - 1, "b": a - 1})]
    by_induction(p, "one in each hole", implies(a <= N, at_h <= 1), a, *ends, use=new, **opaque)
    ends, small = [below(a, 0), below(a, holes)], [("numbers are small", {"a": a - 1})]
    placed = implies(a >= 0, a <= N, (ends[0] == 0) & (ends[1] == a))
    by_induction(p, "each in a hole", placed, a, *ends, use=small, **opaque)
    use = [("one in each hole", {"a": N}), ("each in a hole", {"a": N})]
    by_induction(p, "so many holes", implies(h >= 0, below(N, h) <= h), h, use=use)
    p.prove("pigeonhole", N <= holes, use=[("so many holes", {"h": holes}), use[1]])


def counting_hints(
    p: Prover,
    sizes: Sequence[Term],
    last_layer: Function,
    fields: Sequence[Function],
    differences: Function,
    distinct: Forall,
) -> None:
    (N, W), (a, b, k) = sizes, variables("a b k")
    logarithms(p)
    log, append = floor_log2(W), appending(p)
    widths: list[Value] = [log + 1, log + 2, log + 2, 1]
    size, powers = 3 * log + 6, [power(log + 1), power(log + 2), power(1)]

    def stages(so_far: Term, a: Term, k: Term) -> list[Term]:
        """A number with each field of tuple k appended in turn."""
        found = [so_far]
        for bits, of in zip(widths, fields, strict=True):
            found.append(append(bits, found[-1], of(a, k)))
        return found

    prefix = definer(p)(
        "prefix", lambda prefix, k, a: when(k <= 0, last_layer(a), stages(prefix(k - 1, a), a, k - 1)[-1])
    )
    ours, theirs = (stages(prefix(k - 1, net), net, k - 1) for net in (a, b))
    steps = [
        {"bits": bits, "n": log + 1 + (k - 1) * size + sum(widths[:at]), "x": ours[at], "y": of(a, k - 1)}
        | {"u": theirs[at], "v": of(b, k - 1)}
        for at, (bits, of) in enumerate(zip(widths, fields, strict=True))
    ]
    listed = all_of(a >= 0, a < N, k >= 0, k <= W)
    by_induction(
        p,
        "prefixes are small",
        implies(listed, (prefix(k, a) >= 0) & (prefix(k, a) < power(log + 1 + k * size))),
        k,
        prefix(k, a),
        *powers,
        use=[at_least_zero(p, k - 1, log), *(("appending adds bits", step) for step in steps)],
        hide=[append],
    )
    same = (last_layer(a) == last_layer(b)) & (differences(a, b, k) == 0)
    by_induction(
        p,
        "prefixes differ",
        implies(listed, b >= 0, b < N, prefix(k, a) == prefix(k, b), same),
        k,
        prefix(k, a),
        prefix(k, b),
        differences(a, b, k),
        *powers,
        use=[("appending loses nothing", step) for step in steps],
        hide=[append],
    )
    number, bits = definer(p)("number", lambda _, a: prefix(W, a)), log + 1 + W * size
    small = implies(a >= 0, a < N, (number(a) >= 0) & (number(a) < power(bits)))
    p.prove("numbers are small", small, use=[("prefixes are small", {"k": W})])
    use: list[Any] = [("prefixes differ", {"k": W}), Assumed([distinct])(distinct, a, b)]
    p.prove("numbers differ", implies(a >= 0, a < b, b < N, number(a) != number(b)), use=use)
    pigeonhole(p, N, number, power(bits))
    p.prove("the claim", use=["pigeonhole", grows(bits, 3 * W * log + 7 * W), at_least_zero(p, W, log)])
