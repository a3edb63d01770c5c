"""App. C, steps 3 and 4, as terms: each bit of the code of a list of tuples, and what a decoder reads from a tape.

A test checks that these are the bits that `PrefixCode.encode` writes, and the tuples that `PrefixCode.decode` reads.
"""

from verify import Size, Table, Term, Value, eq, recursive, when
from verify.codes import code_bits, gamma_bits, layer_bits, power, unit_bits, value_bits

from .tuples import CHANNELS, Definer, Function, Tuples

CODE_IS_TESTED = "that `net encode` and `net decode` write and read these very bits is tested, on small nets"


def without_top(bits: Term, x: Term) -> Term:
    return when(power(bits - 1) <= x, x - power(bits - 1), x)


# Bit p of the number x, written in this many bits with the highest first.
digit = recursive(
    "digit",
    lambda digit, bits, x, p: when(
        bits <= 0, 0, when(eq(p, 0), power(bits - 1) <= x, digit(bits - 1, without_top(bits, x), p - 1))
    ),
)
tuple_bits = recursive("tuple_bits", lambda _, W, m: layer_bits(W) + 2 * unit_bits(W) + value_bits(m))


def spans(W: Term, m: Value) -> list[tuple[Value, Term]]:
    """Where the layer, the source, the target and the value start within a tuple, and the bits that each takes."""
    layer, unit = layer_bits(W), unit_bits(W)
    return [(0, layer), (layer, unit), (layer + unit, unit), (layer + 2 * unit, value_bits(m))]


class Encoding:
    """The gamma code of W + 1, then L - 1, then the tuples, for an alphabet of 2m values. `bit(p)` is bit p of it."""

    def __init__(self, tuples: Tuples, m: Value = 1, name: str = "code") -> None:
        self.tuples, self.m, self.name, W = tuples, m, name, tuples.count
        self.length, size = code_bits(W, m), tuple_bits(W, m)
        gamma, header = gamma_bits(W), gamma_bits(W) + layer_bits(W)

        def in_tuple(_: object, k: Term, p: Term) -> Term:
            starts, widths = zip(*spans(W, m), strict=True)
            layer, source, target, value = (
                digit(bits, of(k), p - start) for of, start, bits in zip(tuples.fields, starts, widths, strict=True)
            )
            return when(p < starts[1], layer, when(p < starts[2], source, when(p < starts[3], target, value)))

        self.tuple_bit = one = recursive(f"{name}_tuple_digit", in_tuple, domain=lambda k, p: (W > k) & (k >= 0))
        self.body_bit = body = recursive(  # of the first k tuples, end to end
            f"{name}_body_digit",
            lambda body, k, p: when(
                k <= 0, 0, when((k - 1) * size > p, body(k - 1, p), one(k - 1, p - (k - 1) * size))
            ),
            domain=lambda k, p: W >= k,
        )
        self.bit = recursive(
            f"{name}_digit",
            lambda _, p: when(
                gamma > p,
                digit(gamma, W + 1, p),
                when(header > p, digit(layer_bits(W), tuples.depth - 1, p - gamma), body(W, p - header)),
            ),
        )

    def on_a_tape(self) -> tuple[Function, Term]:
        """The bits of a tape that holds the code and then any R more, and their number."""
        R = Size("R", min=0)
        rest = Table("rest", (R,), below=2)
        end = recursive("tape_length", lambda _: self.length + R)()
        tape = recursive(
            "tape", lambda _, p: when(self.length > p, self.bit(p), when(end > p, rest(p - self.length), 0))
        )
        return tape, end


class Decoding:
    """The tuples that the start of a tape declares. It knows only the tape and the alphabet, which has 2m values."""

    def __init__(self, tape: Function, end: Term, m: Value = 1, define: Definer = recursive) -> None:
        self.tape, self.end = tape, end
        self.number = number = define(
            "number", lambda number, bits, p: when(bits <= 0, 0, tape(p) * power(bits - 1) + number(bits - 1, p + 1))
        )
        self.zeros = zeros = define(  # before the first 1 from p on
            "zeros", lambda zeros, left, p: when(left <= 0, 0, when(tape(p) == 1, 0, 1 + zeros(left - 1, p + 1)))
        )
        W = define("decoded_W", lambda _: number(2 * zeros(end, 0) + 1, 0) - 1)()
        L = define("decoded_L", lambda _: number(layer_bits(W), gamma_bits(W)) + 1)()
        self.start = start = define("tuple_start", lambda _, k: gamma_bits(W) + layer_bits(W) + k * tuple_bits(W, m))

        def field(name: str, offset: Value, bits: Term) -> Function:
            return define(f"decoded_{name}", lambda _, k: number(bits, start(k) + offset))

        names = "layer", "source", "target", "value"
        fields = [field(name, *span) for name, span in zip(names, spans(W, m), strict=True)]
        self.tuples = Tuples("decoded", W, L, 2 * W + CHANNELS, *fields)
        self.bits_read = start(W)
