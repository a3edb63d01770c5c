"""App. B's loader: a gate that fires once, and one routing weight for each bit of the program."""

from itertools import islice, product

from verify import (
    Head,
    Layer,
    Length,
    Matrix,
    Size,
    Statement,
    Table,
    Term,
    Tested,
    all_of,
    blocks,
    claim,
    eq,
    holds,
    positional,
    when,
)
from verify.codes import recount
from verify.looped import (
    LoopedNet,
    LoopedTransformer,
    concrete,
    count,
    invariant,
    loop,
    looped_net,
    misfits,
    nonzeros,
    state_is,
)

from ...hinting import Prover
from .. import PAPER

length = Size("length")
program = Table("program", (length,), below=2)
time = Length("time")

CHANNELS = blocks("halt emit bit")
counter, gate = blocks("counter gate")  # c and g
region, ones, zeros = blocks("region ones zeros", length)  # the program region, and its two signs


def sign(place: Term) -> Term:  # sigma_i
    return when(program(place) == 1, 1, -1)


# (i) c' = c + 1 and g' = 1 - c, with activations clipped at 1.
recurrences = (counter.to(counter, 1) + counter.fill(1)) + (gate.fill(1) - counter.to(gate, 1))
gate_net = looped_net([*CHANNELS, counter, gate], recurrences, clip=1)

# (ii) Here the gate is a hidden unit, so that the program lands at iteration 1, as in the paper's trace.
routing = gate.to(region, sign)


def routing_net(residual: bool = True) -> LoopedNet:
    """Definition 1 has no residual stream, so the region is carried over by weights, one unit for each sign."""
    up, down = recurrences, counter.to(counter, 1) + routing
    if residual:
        up += region.to(ones, eq) - region.to(zeros, eq)
        down += ones.to(region, eq) - zeros.to(region, eq)
    return looped_net([*CHANNELS, counter, region], up, down, clip=1)


def fires_once(t: Term) -> Matrix:
    return counter.fill(t >= 1) + gate.fill(t == 1)


def gate_hints(p: Prover) -> None:
    invariant(p, loop(gate_net), fires_once)
    count(p)
    p.prove("well defined")
    p.prove("the claim")


@claim(
    "loader/gate",
    title="the gate fires at iteration 1 and never again",
    source=f"{PAPER}, App. B (i)",
    origin="reconstructed",
    hints=gate_hints,
    opinions={"networkx": lambda: recount(concrete(gate_net), nonzeros=4)},
)
def gate_fires_once() -> Statement:
    """With clip 1, the four-parameter gate c' = c + 1, g' = 1 - c has g = 1 at iteration 1 and 0 ever after."""
    four = (nonzeros(gate_net) == 4) & (misfits(gate_net) == 0)
    return holds(state_is(loop(gate_net), time, fires_once(time)) & four)


def routing_hints(p: Prover) -> None:
    invariant(p, loop(routing_net()), lambda t: (counter.fill(1) + region.fill(sign)) * (t >= 1))
    count(p)
    p.prove("well defined")
    p.prove("the claim")


@claim(
    "loader/routing",
    title="one weight a bit loads the program, and it stays",
    source=f"{PAPER}, App. B (ii)",
    origin="reconstructed",
    hints=routing_hints,
)
def routing_loads() -> Statement:
    """In a clipped looped net whose state carries over, as a residual stream does, one ternary weight per bit loads the
    program at iteration 1, and it stays. The weights that stand in for the residual stream are not counted."""
    stays = state_is(loop(routing_net()), time, region.fill(sign), blocks=[region])
    return holds(all_of(stays, nonzeros([routing], name="routing") == length, misfits(routing_net()) == 0))


@claim(
    "loader/without-residual",
    title="the program stays loaded with no residual stream",
    source=f"{PAPER}, section 4.1, Lemma 5",
    origin="reconstructed",
    expected="refuted",
    kind="reading",
    repaired_by=["loader/routing"],
)
def without_residual() -> Statement:
    """The proof of Lemma 5 uses a residual stream, which Definition 1 lacks. Read without one, the program is gone at
    t = 2. With one it stays (loader/routing), and the lemma holds under Definition 1 too, by
    sandwich/upper-for-machine."""
    return holds(state_is(loop(routing_net(residual=False)), time, region.fill(sign), blocks=[region]))


# App. A's model. The residual stream keeps c, so its update is a bias; g is replaced by relu(1 - c).
own_bit, loaded, query, mean = blocks("own_bit loaded query mean")
first, old_gate, is_one, is_zero = blocks("first old_gate is_one is_zero")
gate_up = first.fill(1) - counter.to(first, 1) + gate.to(old_gate, 1)
gate_down = counter.fill(1) + first.to(gate, 1) - old_gate.to(gate, 1)
watcher = Head(q=counter.to(query, 0), k=counter.to(query, 0), v=counter.to(mean, 1))  # stands for the simulator


def in_the_control_row(rows: int, causal: bool) -> LoopedTransformer:
    """The routing weights lead from the gate to the program region. Every row has them, the control row too."""
    layer = Layer([watcher], gate_up, gate_down + first.to(region, sign))
    return LoopedTransformer([*CHANNELS, counter, gate, mean, region], layer, rows=rows, causal=causal, clip=1)


def spread_over_positions(rows: int, causal: bool) -> LoopedTransformer:
    """The width is constant, and each routing weight is a bias of one position: row i + 1 gets bit i."""
    position = positional(lambda p, _: own_bit.fill(when((p >= 1) & (p <= length), sign(p - 1), 0)))
    up = own_bit.to(is_one, 1) - own_bit.to(is_zero, 1) - counter.to(is_one, 1) - counter.to(is_zero, 1)
    layer = Layer([watcher], gate_up + up, gate_down + is_one.to(loaded, 1) - is_zero.to(loaded, 1))
    state = [*CHANNELS, counter, gate, mean, own_bit, loaded]
    return LoopedTransformer(state, layer, rows=rows, causal=causal, clip=1, position=position)


def transformer_failure(bits: tuple[int, ...], rows: int, causal: bool, steps: int) -> str | None:
    signs, runs = [2 * bit - 1 for bit in bits], []
    for layout, others in ((in_the_control_row, 7), (spread_over_positions, 13)):
        transformer = layout(rows, causal)
        values = transformer.parameters(length=len(bits), program=bits)
        if not set(values) <= {-1, 1} or len(values) != len(bits) + others:
            return f"for the program {bits}, {layout.__name__} has the non-zeros {sorted(map(str, values))}"
        runs.append(transformer.states(length=len(bits), program=bits))
    for t, (narrow, spread) in enumerate(islice(zip(*runs, strict=True), steps), 1):
        found = (
            [narrow[0].get(("region", (i,)), 0) for i in range(len(bits))],
            [row.get(("loaded", ()), 0) for row in spread],
            {row.get(("gate", ()), 0) for row in (*narrow, *spread)},
        )
        if found != (signs, [0, *signs] + [0] * (rows - len(bits) - 1), {int(t == 1)}):
            return f"for the program {bits} on {rows} rows, the two regions and the gate are {found} at iteration {t}"
    return None


def by_sympy() -> str | None:
    from verify.testing import sympy_disagrees

    nets = (
        layout(*shape) for layout in (in_the_control_row, spread_over_positions) for shape in ((4, False), (6, True))
    )
    return next(filter(None, (sympy_disagrees(net, 4, length=3, program=[1, 0, 1]) for net in nets)), None)


@claim(
    "loader/looped-transformer",
    title="the loader works in the looped transformer too",
    source=f"{PAPER}, App. A and B",
    origin="reconstructed",
    expected="tested",
    opinions={"sympy": by_sympy},
)
def in_a_transformer() -> Tested:
    """In App. A's ternary looped transformer too, the gate fires once, and one parameter per bit loads the program,
    which stays: in the control row, or one bit to a position. Every parameter is -1, 0 or 1, and the non-zeros are
    len(p) + 7 in the first layout and len(p) + 13 in the second, with one head standing in for the simulator."""

    def failure() -> str | None:
        programs = [bits for size in range(1, 5) for bits in product((0, 1), repeat=size)]
        cases = product(programs, ((1, False), (3, True)))
        return next(filter(None, (transformer_failure(p, len(p) + more, mask, 4) for p, (more, mask) in cases)), None)

    scope = (
        "every program of 1 to 4 bits, in both layouts, for 4 iterations, on len(p) + 1 rows with no mask and on "
        "len(p) + 3 rows with a causal mask; clip 1, with head outputs, ReLUs and residual sums rounded to integers"
    )
    return Tested(scope, failure)
