from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.codes.nets import CHAMPION, CHAMPION_CODE, channel_history, nets
from verify import Malformed
from verify.codes import PrefixCode, prune
from verify.looped import Affine, Net, format_net, run
from verify.support import limits

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
TERNARY = PrefixCode()
CODES = [TERNARY, PrefixCode(1, 3), PrefixCode(1, 8, clip=2), PrefixCode(Fraction(1, 4), Fraction(9, 8))]


def bias_only(value, clip=None):
    return Net((Affine(3, 3, (), ((0, value),)),), clip)


def test_the_first_version_of_the_code_still_opens():
    assert TERNARY.encode(CHAMPION) == CHAMPION_CODE
    assert run(TERNARY.decode(CHAMPION_CODE), 100).output == "0" * 16


def test_the_empty_net_is_one_bit():
    assert TERNARY.encode(Net((Affine(9, 9),))) == "1"
    assert format_net(TERNARY.decode("1")) == format_net(Net((Affine(3, 3),)))


@pytest.mark.parametrize("code", CODES, ids=str)
@seeded
@given(data=st.data())
def test_decoding_undoes_encoding(code, data):
    values = [sign * k * code.delta for k in range(1, code.magnitudes + 1) for sign in (1, -1)]
    net = data.draw(nets(values, code.clip))
    bits, W = code.encode(net), prune(net).nonzeros
    back = code.decode(bits)
    assert format_net(back) == format_net(prune(net))
    assert channel_history(back, 6) == channel_history(net, 6)
    assert code.encode(back) == bits
    a, w, v = max(W - 1, 0).bit_length(), (2 * W + 3).bit_length(), (len(values) - 1).bit_length()
    assert len(bits) == 2 * (W + 1).bit_length() - 1 + a + W * (a + 2 * w + v)


def accepted(code, strings):
    for bits in strings:
        try:
            net = code.decode(bits)
        except Malformed:
            continue
        assert code.encode(net) == bits
        yield bits


def test_of_all_short_strings_just_the_codes_are_accepted():
    strings = ("".join(bits) for length in range(13) for bits in product("01", repeat=length))
    assert len(list(accepted(TERNARY, strings))) == 1 + 6


def test_a_code_with_one_bit_changed_is_refused_or_is_the_code_of_another_net():
    flipped = [CHAMPION_CODE[:at] + "10"[int(bit)] + CHAMPION_CODE[at + 1 :] for at, bit in enumerate(CHAMPION_CODE)]
    assert 5 <= len(list(accepted(TERNARY, flipped))) < len(flipped)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("010 000 0x0 0", "bit 8: expected 0 or 1, found 'x'"),
        ("000", "stops after bit 3, inside the number of non-zeros"),
        ("0001", "stops after bit 4, inside the number of non-zeros"),
        ("010 000 000", "stops after bit 9: .* has 10 bits, not 9"),
        ("010 000 000 0 1", "bit 11: .* has 10 bits, not 11"),
        ("10", "bit 2: "),
        ("010 000 011 0", "tuple 1, from bit 4: it lies on no walk"),
        ("010 001 000 0", "tuple 1, from bit 4: it lies on no walk"),
        ("011 0  0 000 000 0  1 000 001 0", "tuple 2, from bit 13: its layer is 1"),
        ("011 0  0 000 001 0  0 000 000 0", "tuple 2, from bit 13: its slot does not come after"),
        ("011 0  0 000 001 0  0 000 001 1", "tuple 2, from bit 13: its slot does not come after"),
        ("011 1  1 000 000 0  1 000 001 0", "tuple 1, from bit 5: the layers before its own are empty"),
        ("011 0  0 000 100 0  0 101 000 0", "tuple 1, from bit 5: its target is unit 4, which by first use is unit 3"),
        ("0" * 20 + "1" + "0" * 20, "bits 1 to 41 declare more than the limit"),
        pytest.param("0" * 10**5 + "1" * 10**6, "declare more than the limit", id="huge"),
    ],
)
def test_bits_that_are_no_code_are_refused_with_the_place(text, message):
    with pytest.raises(Malformed, match=message):
        TERNARY.decode(text)


def test_a_value_field_beyond_the_alphabet_is_refused():
    assert PrefixCode(1, 3).decode("010 000 000 101").layers[0].bias == ((0, -3),)
    with pytest.raises(Malformed, match="tuple 1, from bit 4: its value is 4, which is beyond the bound 3"):
        PrefixCode(1, 3).decode("010 000 000 110")


@pytest.mark.parametrize(
    ("code", "net", "message"),
    [
        (TERNARY, bias_only(2), r"layers\[0\]: the bias \[0\] is 2"),
        (TERNARY, bias_only(Fraction(-1, 2)), "is -1/2, and the code holds only multiples of delta 1"),
        (TERNARY, Net((Affine(3, 1), Affine(1, 3, ((2, 0, -5),)))), r"layers\[1\]: the weight \[2, 0\] is -5"),
        (TERNARY, bias_only(1, clip=1), "the net has clip 1, and the code is for no clip"),
        (PrefixCode(clip=2), bias_only(1), "the net has no clip, and the code is for clip 2"),
    ],
)
def test_a_net_that_does_not_fit_the_constants_is_refused(code, net, message):
    with pytest.raises(Malformed, match=message):
        code.encode(net)


def test_a_net_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "CODE_NONZEROS", 4)
    with pytest.raises(Malformed, match="more than the limit of 4 non-zeros"):
        TERNARY.encode(CHAMPION)


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ((0, 1), "delta must be positive"),
        ((1, -1), "bound must be positive"),
        ((1, 1, 0), "clip must be positive"),
        ((2, 1), "no value but zero"),
        ((0.5, 1), "not an exact number"),
        ((1, 2**5000), "below the limit"),
    ],
)
def test_constants_that_make_no_code_are_refused(constants, message):
    with pytest.raises(Malformed, match=message):
        PrefixCode(*constants)


@pytest.mark.parametrize(
    ("delta", "bound", "bits"),
    [(1, 1, 1), (1, 127, 8), (1, 128, 8), (Fraction(1, 16), 4, 7), (Fraction(1, 2**133), 2**128, 262)],
)
def test_other_alphabets_widen_the_value_field(delta, bound, bits):
    code = PrefixCode(delta, bound)
    assert len(bits_of := code.encode(bias_only(-bound))) == 9 + bits
    assert code.decode(bits_of).layers[0].bias == ((0, -bound),)
