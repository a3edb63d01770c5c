"""How much there is to address, for every W: the units and layers of one net, and the number of nets."""

from verify import Size, Statement, Table, all_of, claim, forall, holds, implies, recursive, total, when
from verify.codes import floor_log2, power

from .. import PAPER
from .hints.counting import counting_hints, units_hints
from .live import PRUNE_IS_TESTED, LivePart, is_channel
from .tuples import any_net

net = any_net()
live = LivePart(net)
W, L, V = net.count, net.depth, live.count

touched_units = total("touched_units", lambda level, unit: live.touched(level, unit, W))
all_touched = total("all_touched", lambda level: touched_units(level, net.width))
all_kept = total("all_kept", lambda level: live.kept_units(level, net.width))
channel_writers = total("channel_writers", lambda k: is_channel(live.level_after(net.layer(k)), net.target(k)), up_to=W)
pruned_well = [live.is_written, live.is_read]


@claim(
    "count/units",
    title="W tuples touch at most 2W units; pruned, W + 2",
    source=f"{PAPER}, App. C, step 2",
    origin="reconstructed",
    hints=lambda p: units_hints(p, live, pruned_well, (touched_units, all_touched, all_kept, channel_writers)),
    caveat=PRUNE_IS_TESTED,
)
def units() -> Statement:
    """W tuples touch at most 2W units, at any depth and width. Ours: let the first V of them be a pruned net, so that
    each reads the bias or a unit that one of them writes, each writes a channel or a unit that one of them reads, and
    some channel is written. Then they keep at most V + 2 units, the channels included, and at most V layers."""
    few = implies(channel_writers(V) >= 1, (all_kept(L) <= V + 2) & (live.depth <= V))
    return holds((all_touched(L) <= 2 * W) & few, where=pruned_well)


# N nets of W tuples each, within the bounds of count/units. Net a has last_layer(a) + 1 layers.
N = Size("N", min=0)
last_layer = Table("last_layer", (N,), below=W)
fields = [
    Table(name, (N, W), below=size) for name, size in (("layer", W), ("source", W + 3), ("target", W + 2), ("sign", 2))
]
differences = recursive(  # between nets a and b, among their first k tuples
    "differences",
    lambda so_far, a, b, k: when(
        k <= 0, 0, so_far(a, b, k - 1) + ~all_of(*(of(a, k - 1) == of(b, k - 1) for of in fields))
    ),
    domain=lambda a, b, k: all_of(a >= 0, a < N, b >= 0, b < N, k <= W),
)
distinct = forall([N, N], lambda a, b: implies(a < b, last_layer(a) == last_layer(b), differences(a, b, W) > 0))


@claim(
    "prior/counting-bound",
    title="at most 2^O(W log W) pruned nets have W non-zeros",
    source=f"{PAPER}, App. H",
    origin="reconstructed",
    assumes=["count/units"],
    hints=lambda p: counting_hints(p, (N, W), last_layer, fields, differences, distinct),
    reuses="code/logarithms",
    caveat="it counts lists of tuples; the step from pruned nets to lists, by count/units, is on paper",
)
def counting_bound() -> Statement:
    """There are at most 2^(3 W log2 W + 7 W) pruned ternary nets with W >= 1 non-zeros. By count/units each is a list
    of W tuples in at most W layers and W + 2 units, and that bounds any number N of such lists that all differ."""
    return holds(N <= power(3 * W * floor_log2(W) + 7 * W), where=[distinct])
