"""Why the matrices of a list of tuples compute its sums: a sum over sources is a sum over tuples, regrouped."""

from typing import Any

from verify import Formula, Term, Value, all_of, implies, when

from ....hinting import Prover, by_induction
from ..tuples import DEPTHS, Function, Tuples
from .tools import called, definer, variables


def in_range(tuples: Tuples, k: Term) -> Formula:
    sizes: tuple[Value, ...] = tuples.depth, tuples.width + 1, tuples.width, 2
    inside = [(of(k) >= 0) & (of(k) < size) for of, size in zip(tuples.fields, sizes, strict=True)]
    return all_of(tuples.count >= 0, tuples.depth >= 1, implies(k >= 0, k < tuples.count, all_of(*inside)))


class Run:
    """The run of a list of tuples, by its sums. The lemma "NAME step" adds one tuple to a sum, with no product.

    `why` are the hints that show the tuples to be in range.
    """

    def __init__(self, p: Prover, tuples: Tuples, sums: Function, **why: Any) -> None:
        self.tuples, self.sums, self.name = tuples, sums, tuples.name
        self.signal = definer(p)(
            f"{self.name} signal", lambda _, time, level, i: tuples.signal(sums, time, level, i), sort="real"
        )
        time, level, j, k = variables("time level j k")
        self.opaque: list[Any] = [
            self.signal,
            *tuples.fields,
            *map(called, filter(is_call, (tuples.count, tuples.depth))),
        ]
        p.prove(f"{self.name} in range", in_range(tuples, k), **why)
        p.prove(
            f"{self.name} step",
            implies(time <= 0, sums(time, level, j, k) == 0)
            & implies(k <= 0, sums(time, level, j, k) == 0)
            & implies(
                time >= 1,
                k >= 1,
                k <= tuples.count,
                sums(time, level, j, k) == sums(time, level, j, k - 1) + self.sent(time, level, j, k - 1),
            ),
            unfold=[sums(time, level, j, k), self.signal(time, level, tuples.source(k - 1))],
            use=[self.ranges(k - 1)],
            hide=self.opaque,
        )

    def sent(self, time: Term, level: Term, j: Term, k: Term) -> Term:
        """What tuple k adds to unit j."""
        tuples, x = self.tuples, self.signal(time, level, self.tuples.source(k))
        return when((tuples.layer(k) == level) & (tuples.target(k) == j), when(tuples.value(k) == 0, x, -x), 0)

    def ranges(self, k: Value) -> tuple[str, dict[str, Value]]:
        return f"{self.name} in range", {"k": k}

    def step(self, time: Value, level: Value, j: Value, k: Value) -> tuple[str, dict[str, Value]]:
        return f"{self.name} step", {"time": time, "level": level, "j": j, "k": k}

    def state(self, time: Value, j: Value) -> Term:
        return self.tuples.state_by(self.sums, time, j)


def is_call(term: Term) -> bool:
    return hasattr(term, "function") and hasattr(called(term), "body")


def regrouping(p: Prover, run: Run) -> Function:
    """The part of a sum that comes from the sources up to i. Each source adds its weight times its signal."""
    time, level, j, k, i = variables("time level j k i")
    tuples, name = run.tuples, run.name
    part = definer(p)(
        f"{name} part",
        lambda part, k, time, level, j, i: when(
            k <= 0,
            0,
            part(k - 1, time, level, j, i) + when(tuples.source(k - 1) <= i, run.sent(time, level, j, k - 1), 0),
        ),
        sort="real",
    )

    def upto(source: Value) -> Term:
        return part(k, time, level, j, source)

    weight, signal = tuples.weight(level, i, j, k), run.signal(time, level, i)
    hints = {"use": [run.ranges(k - 1)], "hide": run.opaque}
    listed = k <= tuples.count
    by_induction(p, f"{name} no source", implies(listed, upto(-1) == 0), k, upto(-1), **hints)
    grows = implies(listed, upto(i) == upto(i - 1) + signal * weight)
    by_induction(p, f"{name} one source", grows, k, upto(i), upto(i - 1), weight, **hints)
    by_induction(
        p,
        f"{name} all sources",
        implies(listed, time >= 1, upto(tuples.width) == run.sums(time, level, j, k)),
        k,
        upto(tuples.width),
        use=[run.ranges(k - 1), f"{name} step"],
        hide=run.opaque,
    )
    return part


def matrices_compute_the_sums(p: Prover, run: Run) -> str:
    """The state of the looped net at the declared depth is that of the sums. Returns that lemma's name."""
    time, j = variables("time j")
    part = regrouping(p, run)
    lemmas = [at_depth(p, run, part, depth) for depth in range(1, DEPTHS + 1)]
    tuples, state = run.tuples, p.function(f"{run.name}_state")(time, j)
    p.prove(
        f"{run.name} runs",
        implies(tuples.depth <= DEPTHS, time >= 0, tuples.has_unit(j), state == run.state(time, j)),
        use=[run.ranges(0), *lemmas],
        hide=run.opaque,
    )
    return f"{run.name} runs"


def at_depth(p: Prover, run: Run, part: Function, depth: int) -> str:
    time, j, i = variables("time j i")
    tuples, net = run.tuples, f"{run.name}_of_depth_{depth}"
    width, count, declared = tuples.width, tuples.count, tuples.depth == depth
    blocks = [f"{run.name}_level{level % depth}" for level in range(depth + 1)]
    state = p.function(f"{net} state {blocks[0]}")
    agrees = definer(p)(  # whether the first i units of the state are those of the sums
        f"{net} agrees",
        lambda agrees, i, time: when(
            i <= 0, 1, when(state(time, i - 1) == run.state(time, i - 1), agrees(i - 1, time), 0)
        ),
    )
    held = implies(agrees(i, time) == 1, j >= 0, j < i, state(time, j) == run.state(time, j))
    by_induction(p, f"{net} each unit", held, i, agrees(i, time), hide=[*run.opaque, state])
    so_far = all_of(declared, time >= 0, agrees(width, time) == 1)
    opaque, inputs, before = [*run.opaque, state], state, (f"{net} each unit", {"i": width, "j": i - 1})
    for level in range(depth):
        site = f"{net} layer {level + 1} pre-activation {blocks[level + 1]}"
        dense = p.function(f"{site} from {blocks[level]}")
        at: dict[str, Value] = {"time": time + 1, "level": level, "k": count}
        by_induction(
            p,
            f"{site}, in part",
            implies(
                so_far,
                i >= 0,
                i <= width,
                dense(time, j, i) + tuples.weight(level, 0, j, count) == part(count, time + 1, level, j, i),
            ),
            i,
            dense(time, j, i),
            run.signal(time + 1, level, i),
            inputs(time, i - 1),
            use=[before, (f"{run.name} no source", at), (f"{run.name} one source", at)],
            hide=opaque,
        )
        p.prove(
            site,
            implies(so_far, p.function(site)(time, j) == run.sums(time + 1, level, j, count)),
            use=[(f"{site}, in part", {"i": width}), (f"{run.name} all sources", at), run.ranges(0)],
            hide=run.opaque,
        )
        opaque.append(p.function(site))
        inputs, before = p.function(f"{net} layer {level + 1} {blocks[level + 1]}"), (site, {"j": i - 1})
    earlier = implies(time >= 1, agrees(width, time - 1) == 1)
    by_induction(
        p,
        f"{net} one iteration",
        implies(declared, time >= 0, earlier, agrees(i, time) == 1),
        i,
        agrees(i, time),
        state(time, i - 1),
        use=[(site, {"time": time - 1, "j": i - 1}), run.step(time, tuples.depth - 1, i - 1, count)],
        hide=opaque,
    )
    always = implies(declared, time >= 0, agrees(width, time) == 1)
    by_induction(p, f"{net} always", always, time, use=[(f"{net} one iteration", {"i": width})], hide=run.opaque)
    p.prove(
        f"{net} runs",
        implies(declared, time >= 0, tuples.has_unit(j), state(time, j) == run.state(time, j)),
        use=[f"{net} always", (f"{net} each unit", {"i": width})],
        hide=[*run.opaque, state],
    )
    return f"{net} runs"
