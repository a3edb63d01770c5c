"""App. C's code: decoding undoes encoding and no code is a prefix of another, for every W and every alphabet."""

from fractions import Fraction
from itertools import pairwise
from random import Random

from verify import Length, Size, Statement, Tested, claim, forall, given, holds
from verify.codes import PrefixCode, prune
from verify.looped import Net, format_net

from ...hinting import Prover
from .. import PAPER
from .bits import CODE_IS_TESTED, Decoding, Encoding
from .hints.decoding import reads_back
from .hints.tools import definer
from .small_nets import as_net, channels, slots
from .tuples import any_listing

SOURCE = f"{PAPER}, App. C, for Lemma 6"
LARGER_NETS = 200

m, q = Size("m", min=1), Length("q", min=0)  # the alphabet has 2m values, and q is any tuple
code = Encoding(any_listing(m), m)
other = Encoding(any_listing(m, "2"), m, "code2")
decoding = Decoding(*code.on_a_tape(), m)
begins_other = forall([code.length], lambda p: code.bit(p) == other.bit(p))


@claim(
    "code/round-trip",
    title="decoding undoes encoding",
    source=SOURCE,
    origin="reconstructed",
    hints=lambda p: reads_back(p, decoding, [code], q),
    caveat=CODE_IS_TESTED,
    reuses="code/logarithms",
)
def round_trip() -> Statement:
    """Write any W tuples of App. C's address space on a tape, for any alphabet of 2m values, with any bits after them.
    The decoder reads back W, the depth and every tuple, and stops where the code ends."""
    return holds(code.tuples.equals(decoding.tuples, q) & (decoding.bits_read == code.length))


def prefix_hints(p: Prover) -> None:
    """A decoder of the longer code reads back both lists."""
    reads_back(p, Decoding(other.bit, other.length, m, definer(p)), [code, other], q)


@claim(
    "code/prefix-free",
    title="no code is a prefix of another",
    source=f"{PAPER}, section 5.2 and App. C",
    origin="reconstructed",
    hints=prefix_hints,
    caveat=CODE_IS_TESTED,
    reuses="code/round-trip",
)
def prefix_free() -> Statement:
    """If the code of one list of tuples begins that of another, for the same alphabet, then the two lists have the
    same length, the same depth and the same tuples. So no code is a prefix of another."""
    return holds(code.tuples.equals(other.tuples, q), where=[given(code.length <= other.length), begins_other])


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
    """In the code that runs, also with other alphabets and a clip, pruning keeps the channels, decoding gives back
    the pruned net, and no code is a prefix of another."""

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
