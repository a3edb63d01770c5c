"""App. C, step 2, as terms: any live part of a net, any relabelling of its units, and the tuples that are left.

Every net has a live part and a relabelling. `prune` finds one of each, and a test checks that they meet these
assumptions and leave these tuples.
"""

from collections.abc import Callable

from verify import Formula, Size, Table, Term, Value, eq, forall, implies, minimum, recursive, total, when
from verify.hints import Forall

from .tuples import CHANNELS, Function, Tuples

PRUNE_IS_TESTED = (
    "that every net has a pruning which meets the assumptions, and that `prune` finds it, is not proved but tested, on"
    " small nets"
)


def is_channel(level: Term, unit: Term) -> Formula:
    return (level == 0) & (unit < CHANNELS)


def of_tuple(name: str, body: Callable[[object, Term], Term], count: Term) -> Function:
    """A function of each of the first `count` tuples."""
    return recursive(name, body, domain=lambda k: (count > k) & (k >= 0))


class LivePart:
    """The first V tuples of a net, which are the live ones, and the units and layers that they touch."""

    def __init__(self, net: Tuples) -> None:
        self.net, W, L = net, net.count, net.depth
        self.count = V = Size("V", min=0, max=W)
        layer, source, target, _ = net.fields
        self.level_after = after = recursive("level_after", lambda _, level: when(L > level + 1, level + 1, 0))

        # Of the first k tuples, those that write a unit and those that read it.
        self.writers = writers = total(
            "writers", lambda level, unit, k: (after(layer(k)) == level) & (target(k) == unit), up_to=W
        )
        self.readers = readers = total(
            "readers", lambda level, unit, k: (layer(k) == level) & (source(k) == unit + 1), up_to=W
        )
        self.kept = kept = recursive(
            "kept", lambda _, level, unit: is_channel(level, unit) | self.touched(level, unit, V)
        )
        self.kept_units = total("kept_units", lambda level, unit: kept(level, unit) == 1)
        self.first_layer = recursive(  # the least among the first k tuples: all layers before it are empty
            "first_layer",
            lambda first, k: when(k <= 0, L - 1, minimum(first(k - 1), layer(k - 1))),
            domain=lambda k: W >= k,
        )
        self.depth = L - self.first_layer(V)

        # No loose ends: a live tuple reads the bias or what a live one writes, and writes a channel or what one reads.
        self.is_written = forall([V], lambda k: implies(source(k) > 0, writers(layer(k), source(k) - 1, V) > 0))
        self.is_read = forall(
            [V], lambda k: is_channel(after(layer(k)), target(k)) | (readers(after(layer(k)), target(k), V) > 0)
        )

    def touched(self, level: Value, unit: Value, k: Value) -> Formula:
        return self.writers(level, unit, k) + self.readers(level, unit, k) > 0


class Pruning(LivePart):
    """Which tuples are live, and new labels for the units that are kept."""

    def __init__(self, net: Tuples) -> None:
        super().__init__(net)
        W, L, V, width = net.count, net.depth, self.count, net.width
        (layer, source, target, _), after, kept = net.fields, self.level_after, self.kept

        # `fed` marks at least the units that the bias reaches. A tuple may be left out if its source is not fed, since
        # that stays zero, or if its target is not kept, since no live tuple reads that.
        self.fed = fed = Table("fed", (L, width), below=2)
        self.reads_fed = reads_fed = of_tuple(
            "reads_fed", lambda _, k: when(source(k) == 0, 1, fed(layer(k), source(k) - 1)), W
        )
        self.feeds_on = forall([W], lambda k: implies(reads_fed(k) == 1, fed(after(layer(k)), target(k)) == 1))
        self.rest_is_dead = forall(
            [W], lambda k: implies(V <= k, reads_fed(k) == 1, kept(after(layer(k)), target(k)) == 0)
        )

        self.label = label = Table("label", (L, width), below=width)
        self.channels_stay = forall([CHANNELS], lambda unit: label(0, unit) == unit)
        self.injective = forall(
            [L, width, width],
            lambda level, i, j: implies(
                kept(level, i) == 1, kept(level, j) == 1, label(level, i) == label(level, j), eq(i, j)
            ),
        )
        self.assumptions = [self.feeds_on, self.rest_is_dead, self.is_written, self.channels_stay, self.injective]

        self.fields = (
            of_tuple("pruned_layer", lambda _, k: layer(k) - self.first_layer(V), V),
            of_tuple("pruned_source", lambda _, k: when(source(k) == 0, 0, label(layer(k), source(k) - 1) + 1), V),
            of_tuple("pruned_target", lambda _, k: label(after(layer(k)), target(k)), V),
            net.value,
        )

    def labels_below(self, bound: Callable[[Term], Term]) -> Forall:
        """The assumption that the labels of the units kept in each level are below its bound."""
        return forall(
            [self.net.depth, self.net.width],
            lambda level, unit: implies(self.kept(level, unit) == 1, self.label(level, unit) < bound(level)),
        )

    def pruned(self, width: Term) -> Tuples:
        """The live tuples, with their new labels and without the empty layers, in levels of this width."""
        return Tuples("pruned", self.count, self.depth, width, *self.fields)
