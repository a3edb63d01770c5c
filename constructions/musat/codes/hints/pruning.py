"""Why pruning keeps the channels: a unit that is not fed stays zero, and a kept unit keeps its sum."""

from typing import Any

from verify import Formula, Term, all_of, implies, minimum
from verify.hints import Forall

from ....hinting import Prover, at_least_zero, example
from ..live import Pruning
from ..tuples import Function, Tuples, c, t
from .runs import Run, matrices_compute_the_sums
from .sizes import touching
from .tools import EXAMPLE, Assumed, definer, unfold_everywhere, variables


def kept_ends(p: Prover, pruning: Pruning, assumed: Assumed) -> None:
    """The lemma "a live tuple": its ends are kept, and neither its layer nor one that it reads is dropped."""
    (k,), (layer, source, target, _), V = variables("k"), pruning.net.fields, pruning.count
    level, first = pruning.level_after(layer(k)), pruning.first_layer(V)
    unfold_everywhere(p, [pruning.reads_fed(k)])
    reads = all_of(pruning.kept(layer(k), source(k) - 1) == 1, implies(layer(k) >= 1, first < layer(k)))
    p.prove(
        "a live tuple",
        all_of(
            first >= 0,
            first < pruning.net.depth,
            implies(
                k >= 0,
                k < V,
                all_of(first <= layer(k), pruning.kept(level, target(k)) == 1, implies(source(k) > 0, reads)),
            ),
        ),
        unfold=[pruning.kept(level, target(k)), pruning.kept(layer(k), source(k) - 1)],
        use=[
            ("its own ends", {"q": k, "k": V}),
            ("the first layer", {"q": k, "k": V}),
            ("a written level", {"level": layer(k), "unit": source(k) - 1, "k": V}),
            assumed(pruning.is_written, k),
        ],
    )


def labelled(pruning: Pruning, assumed: Assumed, labels: Forall, k: Term) -> list[Any]:
    """The facts that put the labels of a live tuple's ends below their bound."""
    layer, source, target, _ = pruning.net.fields
    ends = (layer(k), source(k) - 1), (pruning.level_after(layer(k)), target(k))
    return ["a live tuple", *(assumed(labels, *end) for end in ends)]


def clock(p: Prover, net: Tuples) -> Function:
    """A number that rises from each tuple to the next, from each layer to the next, and with each iteration."""
    time, level, k = variables("time level k")
    W, L = net.count, net.depth
    tick = definer(p)("tick", lambda _, time, level, k: (time * L + level) * (W + 1) + k)
    now = tick(time, level, k)
    p.prove(
        "the clock starts at zero",
        implies(time >= 0, level >= 0, k >= 0, now >= 0),
        use=[at_least_zero(p, time, L), at_least_zero(p, time * L + level, W + 1)],
    )
    p.prove(
        "the clock runs",
        all_of(tick(time, level, k - 1) < now, implies(k >= 0, tick(time, level - 1, W) < now))
        & implies(k >= 0, level == 0, tick(time - 1, L - 1, W) < now),
    )
    return tick


def same_channels(p: Prover, pruning: Pruning, assumed: Assumed, before: Run, after: Run) -> None:
    """The lemma "same channels", from "NAME is pruned", which says that the tuples of `after` are the pruned ones."""
    time, level, j, k = variables("time level j k")
    net, V, first, label = pruning.net, pruning.count, pruning.first_layer(pruning.count), pruning.label
    (layer, source, target, _), W, L = net.fields, net.count, net.depth
    tick, written, unit = clock(p, net), pruning.level_after(level), source(k - 1) - 1
    opaque: list[Any] = [*before.opaque, *after.opaque, tick, pruning.fed, pruning.kept]
    inside = all_of(time >= 0, level >= 0, level < L, net.has_unit(j), k >= 0, k <= W)
    earlier: list[dict[str, Term]] = [
        {"k": k - 1},
        {"level": level - 1, "j": unit, "k": W},
        {"time": time - 1, "level": L - 1, "j": unit, "k": W},
    ]
    ticking: list[Any] = ["the clock runs", *(("the clock starts at zero", at) for at in earlier)]
    signal = before.signal(time, level, source(k - 1))
    p.prove(
        "not fed",
        implies(inside, pruning.fed(written, j) != 1, before.sums(time, level, j, k) == 0),
        unfold=[signal],
        use=[*ticking, "net step", before.ranges(k - 1), assumed(pruning.feeds_on, k - 1)],
        measure=tick(time, level, k),
        induct=earlier,
        hide=opaque,
    )
    kept = pruning.kept(written, j) == 1
    p.prove(
        "a dead tuple",
        implies(inside, time >= 1, k > V, kept, before.sent(time, level, j, k - 1) == 0),
        unfold=[signal],
        use=[*(("not fed", at) for at in earlier[1:]), before.ranges(k - 1), assumed(pruning.rest_is_dead, k - 1)],
        hide=opaque,
    )
    tuples, its_level, its_unit = after.tuples, level - first, label(written, j)
    its_signal, listed = after.signal(time, its_level, tuples.source(k - 1)), (f"{after.name} is pruned", {"k": k - 1})
    live: list[Any] = [listed, ("a live tuple", {"k": k - 1}), before.ranges(k - 1)]
    wanted, hit = inside & kept, (layer(k - 1) == level) & (target(k - 1) == j)
    definitions = [field(k - 1) for field in pruning.fields[:3]]
    p.prove(
        "a live tuple sends the same",
        implies(
            wanted,
            k >= 1,
            k <= V,
            implies(hit, its_signal == signal),
            after.sent(time, its_level, its_unit, k - 1) == before.sent(time, level, j, k - 1),
        ),
        unfold=definitions,
        use=[*live, assumed(pruning.injective, written, j, target(k - 1))],
        hide=opaque,
    )

    def same(at: dict[str, Term]) -> Formula:
        time_, level_, j_, k_ = (at.get(var.name, var) for var in (time, level, j, k))
        after_ = pruning.level_after(level_)
        return implies(
            all_of(time_ >= 0, level_ >= 0, L > level_, net.has_unit(j_), k_ >= 0, W >= k_),
            first <= level_,
            pruning.kept(after_, j_) == 1,
            after.sums(time_, level_ - first, label(after_, j_), minimum(k_, V)) == before.sums(time_, level_, j_, k_),
        )

    so_far = same(earlier[1]) & implies(level == 0, same(earlier[2]))
    p.prove(
        "a live tuple reads the same",
        implies(wanted, time >= 1, k >= 1, k <= V, hit, so_far, its_signal == signal),
        unfold=[signal, its_signal, *definitions],
        use=live,
        hide=opaque,
    )
    p.prove(
        "the same sums",
        same({}),
        use=[
            *ticking,
            "net step",
            after.step(time, its_level, its_unit, minimum(k, V)),
            listed,
            "a dead tuple",
            "a live tuple sends the same",
            "a live tuple reads the same",
        ],
        measure=tick(time, level, k),
        induct=earlier,
        hide=opaque,
    )
    p.prove(
        "same channels",
        after.state(t, c) == before.state(t, c),
        unfold=[pruning.kept(0, c)],
        use=[
            ("the same sums", {"time": t, "level": L - 1, "j": c, "k": W}),
            (f"{after.name} is pruned", {"k": 0}),
            ("a live tuple", {"k": 0}),
            assumed(pruning.channels_stay, c),
        ],
        hide=opaque,
    )


def pruning_hints(p: Prover, pruning: Pruning, labels: Forall, pruned: Tuples) -> None:
    (k,), assumed, define = variables("k"), Assumed([*pruning.assumptions, labels]), definer(p)
    touching(p, pruning)
    kept_ends(p, pruning, assumed)
    p.prove("pruned is pruned", pruned.equals(pruned, k))
    before = Run(p, pruning.net, pruning.net.sums(define))
    after = Run(p, pruned, pruned.sums(define), use=labelled(pruning, assumed, labels, k), hide=[pruning.kept])
    same_channels(p, pruning, assumed, before, after)
    ran = [(matrices_compute_the_sums(p, run), {"time": t, "j": c}) for run in (before, after)]
    states = [p.function(f"{run.name}_state") for run in (before, after)]
    p.prove("the claim", use=["same channels", ("a live tuple", {"k": 0}), *ran], hide=states)
    example(p, **EXAMPLE)
