"""Why decoding undoes encoding: each field is read back from its own stretch of the tape."""

from collections.abc import Sequence
from typing import Any

from verify import Formula, Term, Value, all_of, implies, maximum, when
from verify.codes import (
    body_bits,
    ceil_log2,
    code_bits,
    floor_log2,
    gamma_bits,
    layer_bits,
    power,
    unit_bits,
    value_bits,
)

from ....hinting import Prover, at_least_zero, by_induction
from ..bits import Decoding, Encoding, digit, spans, tuple_bits, without_top
from ..logarithms import grows, logarithms
from ..tuples import CHANNELS, Function, Tuples
from .tools import called, definer, variables


def fits(tuples: Tuples, m: Value, k: Term) -> Formula:
    """The tuples are within App. C's address space: W layers, 2W + 3 units and the bias, and 2m values."""
    W, L = tuples.count, tuples.depth
    sizes = L, 2 * W + CHANNELS + 1, 2 * W + CHANNELS, 2 * m
    inside = [(of(k) >= 0) & (of(k) < size) for of, size in zip(tuples.fields, sizes, strict=True)]
    return all_of(L >= 1, L <= maximum(W, 1), implies(k >= 0, k < W, all_of(*inside)))


def field_widths(p: Prover) -> None:
    """What is needed of each width. After this, no proof looks inside them."""
    logarithms(p)
    W, m = variables("W m")
    for name, bits, values in (
        ("layer", layer_bits(W), W),
        ("unit", unit_bits(W), 2 * W + 4),
        ("value", value_bits(m), 2 * m),
    ):
        p.prove(f"the {name} field", (bits >= 0) & (values <= power(bits)), unfold=[bits], about=bits)
    log, gamma = floor_log2(W + 1), gamma_bits(W)
    p.prove(
        "the count field",
        implies(W >= 0, all_of(gamma == 2 * log + 1, log >= 0, W + 1 < power(gamma))),
        unfold=[gamma],
        use=[grows(log, gamma)],
        about=gamma,
    )
    p.prove(
        "the layout",
        code_bits(W, m) == gamma + layer_bits(W) + W * tuple_bits(W, m),
        unfold=[code_bits(W, m), body_bits(W, m), tuple_bits(W, m)],
        hide=[gamma_bits, layer_bits, unit_bits, value_bits],
        about=code_bits(W, m),
    )


def reading(p: Prover, decoding: Decoding) -> Function:
    """A stretch of tape reads as x if it has the digits of x. Returns the one place at which to check that."""
    bits, x, at, z = variables("bits x at z")
    tape, number = decoding.tape, decoding.number
    slip = definer(p)(  # the first place at which the tape differs from the digits, if there is one
        "slip",
        lambda slip, bits, x, at: when(
            bits <= 0,
            0,
            when(tape(at) == (power(bits - 1) <= x), 1 + slip(bits - 1, without_top(bits, x), at + 1), 0),
        ),
    )
    place = slip(bits, x, at)
    same = implies(place < bits, tape(at + place) == digit(bits, x, place))
    p.prove(
        "a field reads back",
        (place >= 0) & implies(x >= 0, x < power(bits), same, number(bits, at) == x),
        unfold=[place, number(bits, at), digit(bits, x, place), power(bits)],
        measure=bits,
        induct=[{"bits": bits - 1, "x": without_top(bits, x), "at": at + 1}],
        hide=[called(tape(at))],
    )
    p.prove(
        "leading zeros",
        implies(
            z >= 0, power(z) <= x, x < 2 * power(z), at >= 0, at < bits - z, digit(bits, x, at) == (at == bits - z - 1)
        ),
        unfold=[digit(bits, x, at)],
        use=[grows(z, bits - 1)],
        measure=at,
        induct=[{"bits": bits - 1, "at": at - 1}],
    )
    return slip


def on_the_tape(p: Prover, code: Encoding, decoding: Decoding) -> None:
    (at,) = variables("at")
    same = implies(at >= 0, at < code.length, decoding.tape(at) == code.bit(at))
    p.prove(f"{code.name} is on the tape", (code.length <= decoding.end) & same, hide=[code.body_bit])


def round_trip(p: Prover, code: Encoding, decoding: Decoding, slip: Function) -> None:
    """The lemma "NAME reads back", from "NAME fits" and "NAME is on the tape", for the code of that name."""
    k, n, at, left = variables("k n at left")
    name, ours, theirs, m, tape = code.name, code.tuples, decoding.tuples, code.m, decoding.tape
    W, size = ours.count, tuple_bits(ours.count, code.m)
    gamma, header, log = gamma_bits(W), gamma_bits(W) + layer_bits(W), floor_log2(W + 1)
    fitting, inside = f"{name} fits", (k >= 0) & (k < W)
    opaque: list[Any] = [tape, code.bit, code.tuple_bit, *ours.fields, ceil_log2]

    def on_tape(place: Value) -> tuple[str, dict[str, Value]]:
        return f"{name} is on the tape", {"at": place}

    def read_back(bits: Term, x: Term, start: Value) -> tuple[str, dict[str, Value]]:
        return "a field reads back", {"bits": bits, "x": x, "at": start}

    p.prove(
        f"{name} header",
        implies(at >= 0, at < gamma, tape(at) == digit(gamma, W + 1, at))
        & implies(at >= gamma, at < header, tape(at) == digit(layer_bits(W), ours.depth - 1, at - gamma))
        & (header <= decoding.end),
        unfold=[code.bit(at)],
        use=[on_tape(at), at_least_zero(p, W, size)],
        hide=opaque,
    )
    p.prove(
        f"{name} zeros",
        implies(at >= 0, at <= log, left >= log - at, decoding.zeros(left, at) == log - at),
        unfold=[decoding.zeros(left, at)],
        use=[f"{name} header", ("leading zeros", {"bits": gamma, "x": W + 1, "z": log})],
        measure=left,
        induct=[{"left": left - 1, "at": at + 1}],
        hide=opaque,
    )
    from_the_start: dict[str, Value] = {"left": decoding.end, "at": 0}
    p.prove(
        f"{name} count",
        theirs.count == W,
        use=[
            (f"{name} zeros", from_the_start),
            (f"{name} header", {"at": slip(gamma, W + 1, 0)}),
            read_back(gamma, W + 1, 0),
        ],
        hide=opaque,
    )
    opaque.append(called(theirs.count))
    p.prove(
        f"{name} depth",
        theirs.depth == ours.depth,
        use=[
            f"{name} count",
            (fitting, {"k": 0}),
            (f"{name} header", {"at": gamma + slip(layer_bits(W), ours.depth - 1, gamma)}),
            read_back(layer_bits(W), ours.depth - 1, gamma),
        ],
        hide=opaque,
    )
    opaque.append(called(theirs.depth))
    p.prove(f"{name} start", decoding.start(k) == header + k * size, use=[f"{name} count"], hide=[*opaque, tuple_bits])
    in_tuple = (at >= 0) & (at < size)
    by_induction(
        p,
        f"{name} body",
        implies(k >= 0, k < n, in_tuple, code.body_bit(n, k * size + at) == code.tuple_bit(k, at)),
        n,
        code.body_bit(n, k * size + at),
        use=[at_least_zero(p, n - 2 - k, size), ("times zero", {"x": n - 1 - k, "y": size})],
        hide=[*opaque, tuple_bits],
    )
    start = decoding.start(k)
    opaque.append(decoding.start)
    p.prove(
        f"{name} tuple",
        implies(inside, in_tuple, tape(start + at) == code.tuple_bit(k, at)),
        unfold=[code.bit(start + at)],
        use=[
            f"{name} start",
            (f"{name} body", {"n": W}),
            on_tape(start + at),
            at_least_zero(p, k, size),
            at_least_zero(p, W - 1 - k, size),
        ],
        hide=[*opaque, tuple_bits],
    )
    fields = [f"{name} field {number}" for number in range(len(ours.fields))]
    for field, written, read, (offset, bits) in zip(fields, ours.fields, theirs.fields, spans(W, m), strict=True):
        place = offset + slip(bits, written(k), start + offset)
        p.prove(
            field,
            implies(inside, read(k) == written(k)),
            unfold=[code.tuple_bit(k, place)],
            use=[
                f"{name} count",
                fitting,
                (f"{name} tuple", {"at": place}),
                read_back(bits, written(k), start + offset),
            ],
            hide=opaque,
        )
    opaque += theirs.fields
    p.prove(
        f"{name} reads back",
        ours.equals(theirs, k) & (decoding.bits_read == code.length),
        use=[f"{name} count", f"{name} depth", (f"{name} start", {"k": W}), *fields],
        hide=[*opaque, tuple_bits],
    )


def reads_back(p: Prover, decoding: Decoding, codes: Sequence[Encoding], q: Term) -> None:
    """Proves a claim about tuple q from the round trip of each code, all of which begin the decoder's tape."""
    (k,), theirs = variables("k"), decoding.tuples
    field_widths(p)
    slip = reading(p, decoding)
    for code in codes:
        p.prove(f"{code.name} fits", fits(code.tuples, code.m, k))
        on_the_tape(p, code, decoding)
        round_trip(p, code, decoding, slip)
    opaque: list[Any] = [*theirs.fields, called(theirs.count), called(theirs.depth), decoding.start]
    p.prove("the claim", use=[(f"{code.name} reads back", {"k": q}) for code in codes], hide=opaque)


def short_code(p: Prover, name: str, V: Term, W: Term) -> None:
    """The ternary code of V <= W tuples has at most 3 W floor(log2 W) + 11 W bits."""
    log, size = floor_log2(W), tuple_bits(V, 1)
    above = [power(log + 1), power(log + 2), power(log + 3)]
    p.compute("one bit for a sign", value_bits(1) == 1)
    p.prove(
        f"{name}: fields",
        (layer_bits(V) <= log + 1) & (unit_bits(V) <= log + 3),
        unfold=[layer_bits(V), unit_bits(V), *above],
        use=[grows(log + 1, ceil_log2(V)), grows(log + 3, ceil_log2(2 * V + 4))],
    )
    header = (floor_log2(V + 1) <= W) & (layer_bits(V) < W)
    p.prove(f"{name}: header", header, unfold=[layer_bits(V), power(ceil_log2(V))])
    p.prove(f"{name}: tuple", (size >= 0) & (size <= 3 * log + 8), use=[f"{name}: fields", "one bit for a sign"])
    p.prove(
        name,
        code_bits(V, 1) <= 3 * W * log + 11 * W,
        use=[
            f"{name}: header",
            f"{name}: tuple",
            at_least_zero(p, W - V, size),
            at_least_zero(p, W, 3 * log + 8 - size),
        ],
        hide=[tuple_bits],
    )
