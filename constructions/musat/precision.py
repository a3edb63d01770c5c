"""What precision and clipping do to a looped net: section 2.3, and App. A's rescaling and finite alphabet."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import count as times
from typing import TYPE_CHECKING

from verify import (
    Block,
    Length,
    Matrix,
    Parameter,
    RealTable,
    Size,
    Statement,
    Table,
    Term,
    Tested,
    Value,
    all_of,
    block,
    blocks,
    claim,
    holds,
    implies,
    recursive,
    when,
)
from verify.codes import pruned_nets
from verify.looped import (
    Affine,
    Loop,
    LoopedNet,
    Net,
    invariant,
    loop,
    looped_net,
    misfits,
    nonzeros,
    prints,
    proportional,
    state,
)

from . import PAPER

if TYPE_CHECKING:
    from verify.hints import Prover

CHANNELS = halt, emit, bit = blocks("halt emit bit")

# One weight holds the string, as a fraction in base 4 with the digits 1 and 3. The net takes off a digit each time.
n = Size("n", min=0)
s = Table("s", (n,), below=2)
tail = recursive(
    "tail",
    lambda self, m: when(m <= 0, 0, (1 + 2 * s(n - m) + self(m - 1)) / 4),
    sort="real",
    domain=lambda m: m <= n,
)  # the last m bits
started, rest, gate, copy, over_1, over_2, over_3 = blocks("started rest gate copy over_1 over_2 over_3")
thresholds = [rest.to(unit, 4) - unit.fill(level) for level, unit in enumerate((over_1, over_2, over_3), 1)]
rational_net = looped_net(
    [*CHANNELS, started, rest],
    sum(thresholds, gate.fill(1) - started.to(gate, 1) + rest.to(copy, 1)),
    (started.fill(1) + copy.to(emit, 1) + over_2.to(bit, 1) + halt.fill(1) - gate.to(halt, 1) - copy.to(halt, 4))
    + (gate.to(rest, tail(n)) + over_1.to(rest, 1) - over_2.to(rest, 2) + over_3.to(rest, 2)),
)


def tails(p: Prover) -> None:
    from verify.hints import Var

    m = Var("m")
    bounded = implies(m <= n, all_of(tail(m) >= 0, tail(m) < 1, implies(m <= 0, tail(m) == 0)))
    p.prove("bounded", bounded, unfold=[tail(m)], measure=m, induct=[{"m": m - 1}], about=tail(m))
    p.prove("well defined")


def rational_hints(p: Prover) -> None:
    from verify.hints import Var

    t = Var("t")
    tails(p)

    def printing(t: Term) -> Matrix:
        shown = when(all_of(t >= 2, t <= n + 1, s(t - 2) == 1), 1 + tail(n + 1 - t), 0)
        channels = halt.fill(1 - 4 * tail(n + 2 - t)) + emit.fill(tail(n + 2 - t))
        return (started.fill(1) + rest.fill(tail(n + 1 - t))) * (t >= 1) + channels * (t >= 2) + bit.fill(shown)

    invariant(p, loop(rational_net), printing, unfold=[tail(n + 1 - t)])
    emitted, digits = p.function("net bits emitted"), [tail(n + 2 - t), tail(0)]
    total = implies(t >= 0, t <= n + 1, emitted(t) == when(t >= 1, t - 1, 0))
    p.prove("emitted", total, unfold=[emitted(t), *digits], measure=t, induct=[{"t": t - 1}], about=emitted(t))
    for goal in ("it halts on time", "it emits enough bits", "each bit is right"):
        p.prove(goal, unfold=digits)


@claim(
    "precision/rational-weight-is-small",
    title="the net with one rational weight has a small norm",
    source=f"{PAPER}, section 2.3",
    hints=tails,
)
def rational_weight_is_small() -> Statement:
    """Ours: whatever the string, the weight that holds it is in [0, 1), and the net has at most 19 non-zeros, of which
    the others are integers from -4 to 4."""
    return holds(all_of(tail(n) >= 0, tail(n) < 1, nonzeros(rational_net) <= 19, misfits(rational_net, bound=4) <= 1))


@claim(
    "precision/rational-weight",
    title="one rational weight lets a net print any string",
    source=f"{PAPER}, section 2.3",
    origin="reconstructed",
    assumes=["precision/rational-weight-is-small"],
    hints=rational_hints,
)
def rational_weight() -> Statement:
    """One bounded rational weight lets a net of constant size print any string. So without fixed precision, the norm
    does not bound the complexity."""
    return prints(loop(rational_net), 1, n, lambda _, j: s(j) == 1, steps=n + 2)


def counter_net(factor: Value = 1) -> LoopedNet:
    """At factor 1 the emit channel counts 1, 2, 2 and the halt channel is one less and one behind."""
    weights = emit.to(halt, 1) - halt.fill(1) + emit.to(emit, 1) + emit.fill(1)
    return looped_net(CHANNELS, factor * weights, clip=2 * factor)


@claim(
    "precision/rescaling",
    title="scaling the weights and the clip keeps the output",
    source=f"{PAPER}, App. A",
    origin="reconstructed",
    expected="refuted",
    kind="reading",
    repaired_by=["precision/rescaling-renormalised", "precision/rescaling-biases"],
)
def rescaling() -> Statement:
    """Read with ordinary multiplication, scaling the weights and the clip together changes behaviour: this net prints
    00, and at twice the scale prints 0. Behaviour is kept if products are renormalised, or if only the biases and the
    clip are scaled: see precision/rescaling-renormalised and precision/rescaling-biases.
    This rests on details that our copy of the paper may have lost with its formulas.
    """
    return prints(loop(counter_net(Size("factor"))), 1, 2, lambda i, j: ~all_of(), steps=3)


# The repairs, for any net with one hidden layer.
factor, clip = Parameter("factor", above=0), Parameter("clip", above=0)
x, y = block("x", Size("width", min=3)), block("y", Size("hidden_width"))


def any_net(name: str, weights: Value = 1, biases: Value = 1) -> Loop:
    """Its weights are multiplied by one number, and its biases and clip by the other."""

    def layer(name: str, source: Block, target: Block) -> Matrix:
        w, b = RealTable(name, (*source.shape, *target.shape)), RealTable(f"{name}_bias", target.shape)
        return weights * source.to(target, w) + biases * target.fill(b)

    return loop(looped_net([x], layer("up", x, y), layer("down", y, x), clip=biases * clip), name=name)


plain = any_net("plain")


def scales(scaled: Loop) -> Statement:
    time, j = Length("time", min=0), Length("index", min=0)
    return holds(implies(j < x.shape[0], state(scaled, x)(time, j) == factor * state(plain, x)(time, j)))


def scaling(scaled: Loop) -> Callable[[Prover], None]:
    def hints(p: Prover) -> None:
        p.prove("well defined")
        proportional(p, scaled, plain, factor)
        p.prove("the claim")

    return hints


by_biases, renormalised = any_net("scaled", biases=factor), any_net("scaled", factor / factor, factor)


@claim(
    "precision/rescaling-biases",
    title="scaling the biases and the clip keeps the output",
    source=f"{PAPER}, App. A, repaired",
    hints=scaling(by_biases),
)
def rescaling_biases() -> Statement:
    """Ours, a repair: in any net with one hidden layer, scaling only the biases and the clip scales every state by the
    same factor, so that the net halts and prints as before."""
    return scales(by_biases)


@claim(
    "precision/rescaling-renormalised",
    title="scaling all keeps it, with products renormalised",
    source=f"{PAPER}, App. A, repaired",
    hints=scaling(renormalised),
)
def rescaling_renormalised() -> Statement:
    """Ours, a repair: so does scaling every parameter and the clip, if each product is divided by the factor again, as
    in fixed-point arithmetic."""
    return scales(renormalised)


def nets_to_clip() -> Iterator[Net]:
    for size, layers, limit in ((w, depth, c) for w in (1, 2, 3) for depth in (1, 2) for c in (1, 2)):
        yield from (Net(net.layers, limit) for net in pruned_nets(size, layers))
    draw = random.Random(0)
    for _ in range(1000):
        slots = draw.sample([(target, source) for target in range(4) for source in range(5)], draw.randint(2, 7))
        values = {slot: draw.choice((-3, -2, -1, 1, 2, 3)) for slot in slots}
        weights = tuple((*slot, value) for slot, value in values.items() if slot[1] < 4)
        bias = tuple((target, value) for (target, source), value in values.items() if source == 4)
        yield Net((Affine(4, 4, weights, bias),), draw.randint(1, 9))


def halting_time(net: Net) -> int | None:
    """None if a state comes round again first, as one must in a clipped net of integers that never halts."""
    seen, current = {frozenset[object]()}, net.after({})
    for time in times(1):
        if current.get(0, 0) > 0:
            return time
        if (key := frozenset(current.items())) in seen:
            break
        seen.add(key)
        current = net.after(current)
    return None


@claim(
    "clipped/finite-state",
    title="a clipped net that halts takes <= (2c + 1)^W steps",
    source=f"{PAPER}, App. A and eq. (2)",
    expected="tested",
)
def finite_state() -> Tested:
    """Eq. (2) needs unbounded memory: with integer parameters, clip c and a state of fixed size, a halting net runs for
    at most (2c + 1)^W iterations, since at most W coordinates are ever non-zero. This does not touch App. A's growing
    sequence."""

    def failure() -> str | None:
        for net in nets_to_clip():
            if (time := halting_time(net)) and net.clip and time > (2 * net.clip + 1) ** net.nonzeros:
                return f"{net} halts at iteration {time}"
        return None

    scope = (
        "a net of each class of pruned ternary nets with up to 3 non-zeros and 2 layers, at clips 1 and 2, and 1,000 "
        "seeded one-layer integer nets at clips up to 9; each run until it halts or repeats a state"
    )
    return Tested(scope, failure)
