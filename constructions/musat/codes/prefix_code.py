"""App. C's code, run on every small net and on larger ones: pruning keeps the output, and decoding undoes encoding."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from random import Random

from verify import Computed, Tested, claim
from verify.codes import PrefixCode, prune
from verify.looped import Net, Trace, decide, format_net

from .. import PAPER
from .small_nets import Edges, as_edges, as_net, canonical, channels, pruned_shapes, read_code, signed, slots

SOURCE = f"{PAPER}, App. C, for Lemma 6"
SMALL = "every pruned ternary net with at most 4 non-zeros, of any depth, in every numbering of its units"
SMALL_NETS, SMALL_CODES = 13_151, 11_591  # numberings that differ only before relabelling share a code
MOST_NONZEROS = {(3,): 3, (3, 1): 3, (5,): 2, (4, 2): 2, (3, 2, 2): 2}  # by the sizes of the state and hidden layers
ITERATIONS = 8  # well past the last at which one of those nets halts
LARGER_NETS = 200


def small_codes() -> Iterator[tuple[Edges, int, str]]:
    """Each small pruned net whose first layer is not empty, with its number of layers and its code."""
    code = PrefixCode()
    for nonzeros in range(5):
        for layers in range(1, max(nonzeros, 1) + 1):
            for sizes, shape in pruned_shapes(nonzeros, layers):
                if layers == 1 or any(target[0] == 1 for _, target in shape):
                    yield from ((edges, layers, code.encode(as_net(edges, sizes))) for edges in signed([shape]))


def behaviour(net: Net) -> Trace | None:
    """The output and the halting time, or None if the net is proved never to halt."""
    result = decide(net, 100)
    return result if isinstance(result, Trace) else None


@claim(
    "code/prune-keeps-output",
    title="pruning and relabelling keep the output",
    source=SOURCE,
    origin="reconstructed",
    expected="computed",
)
def prune_keeps_output() -> Computed:
    """Pruning and relabelling keep the output and the halting time."""

    @cache
    def pairs() -> list[tuple[Net, Net]]:
        shapes = [
            (sizes, combinations(slots(sizes), W)) for sizes, most in MOST_NONZEROS.items() for W in range(most + 1)
        ]
        nets = [as_net(edges, sizes) for sizes, chosen in shapes for edges in signed(chosen)]
        return [(net, prune(net)) for net in nets]

    def decided_alike(net: Net, pruned: Net) -> bool:
        found = behaviour(net)
        return found == behaviour(pruned) and (found is None or found.steps is not None)

    def count(alike: Callable[[Net, Net], bool]) -> Callable[[], object]:
        return lambda: {"nets": len(pairs()), "changed": [format_net(a) for a, b in pairs() if not alike(a, b)][:3]}

    shapes = "; ".join(
        f"{most} in layers of {', '.join(map(str, sizes))} units" for sizes, most in MOST_NONZEROS.items()
    )
    return Computed(
        f"every unclipped ternary net with at most this many non-zeros: {shapes}",
        {"nets": 7039, "changed": []},
        {
            "runs and non-halting proofs": count(decided_alike),
            f"dense runs of {ITERATIONS} iterations": count(
                lambda net, pruned: channels(net, ITERATIONS) == channels(pruned, ITERATIONS)
            ),
        },
    )


@claim("code/round-trip", title="decoding undoes encoding", source=SOURCE, origin="reconstructed", expected="computed")
def round_trip() -> Computed:
    """Decoding undoes encoding: it gives back the pruned net, up to the numbering of its units."""
    code, cases = PrefixCode(), cache(lambda: list(small_codes()))

    def decoded(bits: str) -> tuple[Edges, int, str]:
        net = code.decode(bits)
        return as_edges(net), len(net.layers), ""

    def count(read: Callable[[str], tuple[Edges, int, str]]) -> object:
        def comes_back(edges: Edges, layers: int, bits: str) -> bool:
            found, depth, rest = read(bits)
            return (canonical(found), depth, rest) == (canonical(edges), layers, "")

        return {"nets": len(cases()), "lost": [case[2] for case in cases() if not comes_back(*case)][:3]}

    methods = {"the decoder": lambda: count(cache(decoded)), "a second decoder": lambda: count(read_code)}
    return Computed(SMALL, {"nets": SMALL_NETS, "lost": []}, methods)


@claim(
    "code/prefix-free",
    title="no code is a prefix of another",
    source=f"{PAPER}, section 5.2 and App. C",
    origin="reconstructed",
    expected="computed",
)
def prefix_free() -> Computed:
    """No code is a prefix of another."""
    codes = cache(lambda: {bits for _, _, bits in small_codes()})

    def by_sorting() -> object:  # a code that starts any other starts the next in dictionary order
        return {"codes": len(codes()), "prefixes": [a for a, b in pairwise(sorted(codes())) if b.startswith(a)][:3]}

    def by_cutting() -> object:
        found = codes()
        return {"codes": len(found), "prefixes": [b[:n] for b in found for n in range(len(b)) if b[:n] in found][:3]}

    methods = {"sorting": by_sorting, "every prefix": by_cutting}
    return Computed(SMALL, {"codes": SMALL_CODES, "prefixes": []}, methods)


def random_net(random: Random, code: PrefixCode) -> Net:
    sizes = [random.randint(3, 9), *(random.randint(1, 8) for _ in range(random.randrange(4)))]
    chosen = random.sample(free := slots(sizes), random.randint(5, min(40, len(free))))
    values = [sign * k * code.delta for k in range(1, code.bound // code.delta + 1) for sign in (1, -1)]
    return as_net(tuple((source, target, random.choice(values)) for source, target in chosen), sizes, code.clip)


@claim(
    "code/larger-nets",
    title="pruning and the code also work on larger nets",
    source=SOURCE,
    origin="reconstructed",
    expected="tested",
)
def larger_nets() -> Tested:
    """Beyond the small nets, pruning keeps the channels, decoding gives back the pruned net, and no code is a prefix
    of another."""

    def failure() -> str | None:
        random = Random(0)
        for code in (PrefixCode(), PrefixCode(clip=1), PrefixCode(1, 127), PrefixCode(Fraction(1, 8), 2, 3)):
            codes = set()
            for net in (random_net(random, code) for _ in range(LARGER_NETS // 4)):
                codes.add(bits := code.encode(net))
                back = code.decode(bits)
                if format_net(back) != format_net(prune(net)) or channels(back, 12) != channels(net, 12):
                    return f"the code changes {format_net(net)}"
            if any(b.startswith(a) for a, b in pairwise(sorted(codes))):
                return f"under {code}, one code is a prefix of another"
        return None

    return Tested(
        f"{LARGER_NETS} seeded nets with 5 to 40 non-zeros and 1 to 4 layers, for 12 iterations: ternary, clipped"
        " ternary, 8-bit integer and clipped dyadic",
        failure,
    )
