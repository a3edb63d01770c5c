"""What precision does to a looped net: section 2.3, and App. A's rescaling."""

from collections.abc import Callable
from typing import Any

from verify import (
    Block,
    Formula,
    Length,
    Matrix,
    Parameter,
    RealTable,
    Size,
    Statement,
    Table,
    Term,
    Value,
    all_of,
    block,
    blocks,
    claim,
    holds,
    implies,
    maximum,
    minimum,
    recursive,
    total,
    when,
)
from verify.hints import Var
from verify.looped import (
    Loop,
    LoopedNet,
    invariant,
    loop,
    looped_net,
    misfits,
    nonzeros,
    prints,
    proportional,
    state,
)

from ..hinting import Prover, by_induction
from . import PAPER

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
    m = Var("m")
    bounded = implies(m <= n, all_of(tail(m) >= 0, tail(m) < 1, implies(m <= 0, tail(m) == 0)))
    by_induction(p, "bounded", bounded, m, tail(m), about=tail(m))
    p.prove("well defined")


def rational_hints(p: Prover) -> None:
    t = Var("t")
    tails(p)

    def printing(t: Term) -> Matrix:
        shown = when(all_of(t >= 2, t <= n + 1, s(t - 2) == 1), 1 + tail(n + 1 - t), 0)
        channels = halt.fill(1 - 4 * tail(n + 2 - t)) + emit.fill(tail(n + 2 - t))
        return (started.fill(1) + rest.fill(tail(n + 1 - t))) * (t >= 1) + channels * (t >= 2) + bit.fill(shown)

    invariant(p, loop(rational_net), printing, unfold=[tail(n + 1 - t)])
    emitted, digits = p.function("net bits emitted"), [tail(n + 2 - t), tail(0)]
    total = implies(t >= 0, t <= n + 1, emitted(t) == when(t >= 1, t - 1, 0))
    by_induction(p, "emitted", total, t, emitted(t), *digits, about=emitted(t))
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


def parameters(name: str, source: Block, target: Block) -> tuple[Any, Any]:
    return RealTable(name, (*source.shape, *target.shape)), RealTable(f"{name}_bias", target.shape)


LAYERS = {"up": (x, y), "down": (y, x)}


def any_net(name: str, biases: Value = 1) -> Loop:
    """Its biases and its clip are multiplied by this number."""

    def layer(name: str) -> Matrix:
        (source, target), (weight, bias) = LAYERS[name], parameters(name, *LAYERS[name])
        return source.to(target, weight) + biases * target.fill(bias)

    return loop(looped_net([x], *map(layer, LAYERS), clip=biases * clip), name=name)


plain = any_net("plain")
by_biases = any_net("scaled", biases=factor)
time, index = Length("time", min=0), Length("index", min=0)


def scaling(p: Prover) -> None:
    p.prove("well defined")
    proportional(p, by_biases, plain, factor)
    p.prove("the claim")


@claim(
    "precision/rescaling-biases",
    title="scaling the biases and the clip keeps the output",
    source=f"{PAPER}, App. A, repaired",
    hints=scaling,
)
def rescaling_biases() -> Statement:
    """Ours, a repair: in any net with one hidden layer, scaling only the biases and the clip scales every state by the
    same factor, so that the net halts and prints as before."""
    return holds(implies(index < x.shape[0], state(by_biases, x)(time, index) == factor * state(plain, x)(time, index)))


def scaled(name: str, plain: Callable[..., Term], *sizes: Value | None) -> Any:
    """`factor` times a table of weights or biases, or the state. The time has no size."""

    def inside(*index: Term) -> Formula:
        return all_of(*((i >= 0) if n is None else (i >= 0) & (i < n) for i, n in zip(index, sizes, strict=True)))

    if len(sizes) == 1:
        return recursive(name, lambda _, j: factor * plain(j), sort="real", domain=lambda j: inside(j))
    return recursive(name, lambda _, i, j: factor * plain(i, j), sort="real", domain=lambda i, j: inside(i, j))


class FixedPoint:
    """One iteration with every parameter and the clip scaled, from `factor` times the plain net's state at time t.

    The kernel's nets multiply in the ordinary way, so this arithmetic is written out. Products are divided by `unit`.
    """

    def __init__(self, unit: Value) -> None:
        self.unit, self.sums = unit, list[Any]()
        self.state = scaled("scaled_state", state(plain, x), None, *x.shape)
        self.hidden = self.layer("scaled_hidden", "up", self.state, low=0)
        self.next = self.layer("scaled_next", "down", self.hidden, low=-factor * clip)

    def layer(self, name: str, matrix: str, inputs: Callable[[Term, Term], Term], low: Value) -> Any:
        (rows,), (columns,) = (block.shape for block in LAYERS[matrix])
        weights, biases = parameters(matrix, *LAYERS[matrix])
        weight, bias = (
            scaled(f"scaled_{matrix}", weights, rows, columns),
            scaled(f"scaled_{matrix}_bias", biases, columns),
        )
        products = total(
            f"{matrix}_products", lambda t, j, i: inputs(t, i) * weight(i, j) / self.unit, up_to=rows, sort="real"
        )
        self.sums.append(products)
        return recursive(
            name,
            lambda _, t, j: minimum(factor * clip, maximum(low, products(t, j, rows) + bias(j))),
            sort="real",
            domain=lambda t, j: all_of(t >= 0, j >= 0, j < columns),
        )

    def keeps_in_step(self) -> Statement:
        starts, follows = self.state(0, index) == 0, self.next(time, index) == self.state(time + 1, index)
        return holds(implies(index < x.shape[0], starts & follows))


renormalised = FixedPoint(unit=factor)


def renormalising(p: Prover) -> None:
    t, j, i = Var("t"), Var("j"), Var("i")
    p.prove("well defined")
    layers = zip(LAYERS.values(), renormalised.sums, (renormalised.hidden, renormalised.next), strict=True)
    for number, ((source, target), products, output) in enumerate(layers, 1):
        site = f"plain layer {number}"
        ours, theirs = products(t, j, i), p.function(f"{site} pre-activation {target.name} from {source.name}")(t, j, i)
        by_induction(p, f"products {number}", ours == factor * theirs, i, ours, theirs, about=ours)
        before, after = (p.function(f"{site}{stage} {target.name}")(t, j) for stage in (" pre-activation", ""))
        gaps = [side * (before - corner) for corner in (0, clip, -clip) for side in (1, -1)]
        zeros = [after - before, *(value - corner for value in (before, after) for corner in (0, clip, -clip))]
        signs = [
            (fact, {"x": gap, "y": factor})
            for fact, some in (("times positive", gaps), ("times zero", zeros))
            for gap in some
        ]
        p.prove(f"layer {number}", output(t, j) == factor * after, use=signs, about=output(t, j))
    p.prove("the claim", unfold=[p.function("plain state x")(t, index) for t in (0, time + 1)])


@claim(
    "precision/rescaling-renormalised",
    title="scaling all keeps it, with products renormalised",
    source=f"{PAPER}, App. A, repaired",
    hints=renormalising,
)
def rescaling_renormalised() -> Statement:
    """Ours, a repair: in any net with one hidden layer, scale every weight, every bias and the clip, and divide each
    product of a scaled weight and a scaled activation by the factor, as fixed-point arithmetic does. That takes the
    factor times each state to the factor times the next, from zero, so the net halts and prints as before."""
    return renormalised.keeps_in_step()
