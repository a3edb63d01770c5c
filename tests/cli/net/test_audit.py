"""`verify net audit`."""

import io
import json
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

from tests.codes.nets import CHAMPION, nets
from verify.cli import run
from verify.codes import PrefixCode, prune
from verify.codes.audit import audit
from verify.looped import Affine, Net, format_net

# Layer 0 is empty once pruned. Unit 1 of level 1 is not fed, and unit 3 of the state is not heard.
MESSY = Net(
    (
        Affine(5, 2, ((0, 4, 1),)),
        Affine(2, 4, ((3, 1, 1),), ((3, 1),)),
        Affine(4, 5, ((0, 3, -1), (3, 3, 1)), ((2, 1),)),
    )
)


@pytest.fixture
def net(capsys, monkeypatch):
    def call(command, subject, *options):
        text = subject if isinstance(subject, str) else format_net(subject)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        code = run(["net", command, "-", *map(str, options)])
        return code, *capsys.readouterr()

    return call


def test_the_counts_of_a_net_worked_out_by_hand(net):
    code, out, _ = net("audit", MESSY, "--json")
    assert code == 0
    assert json.loads(out) == {
        "nonzeros": 6,
        "units": 11,
        "layers": 3,
        "live_nonzeros": 3,
        "live_units": 4,
        "live_layers": 2,
        "code_bits": 40,
        "dense_bits": 2 * (6 * 2 + 3 * 4 + 5 * 5),
    }
    lines = [" ".join(line.split()) for line in net("audit", MESSY)[1].splitlines()]
    assert lines[1].startswith("non-zeros 6 3 ")
    assert lines[5] == "code_bits 40 = 7 for the header + 3 x 11 for the tuples (layer 2, source 4, target 4, value 1)"


def test_a_net_with_nothing_live_keeps_its_channels_and_one_layer(net):
    counts = json.loads(net("audit", Net((Affine(4, 1, ((0, 3, 1),)), Affine(1, 4))), "--json")[1])
    assert [counts[key] for key in ("live_nonzeros", "live_units", "live_layers", "code_bits")] == [0, 3, 1, 1]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(nets(values=(1, -1, 2, -3)))
def test_it_agrees_with_the_encoder(subject):
    code, pruned = PrefixCode(1, 3), prune(subject)
    counts, _ = audit(subject, code)
    assert counts.code_bits == len(code.encode(subject))
    sizes = pruned.nonzeros, sum(layer.inputs for layer in pruned.layers), len(pruned.layers)
    assert (counts.live_nonzeros, counts.live_units, counts.live_layers) == sizes


def test_it_takes_the_options_of_encode_and_refuses_what_that_refuses(net):
    subject = Net((Affine(3, 3, ((0, 1, 2),), ((1, 1),)),), clip=4)
    options = "--delta", "1/2", "--bound", 2, "--clip", 4, "--json"
    counts = json.loads(net("audit", subject, *options)[1])
    assert counts["code_bits"] == json.loads(net("encode", subject, *options)[1])["code_bits"]
    assert counts["dense_bits"] == 12 * 4  # nine values, zero among them
    for bad, wrong in ((subject, ()), (subject, ("--clip", 4)), ("{", ())):
        assert net("audit", bad, *wrong) == net("encode", bad, *wrong)
        assert net("audit", bad, *wrong)[:2] == (2, "")


def drawn(path):
    shapes = list(ElementTree.parse(path).iter())
    return [shape.get("class") for shape in shapes], [shape.text for shape in shapes if shape.tag.endswith("text")]


def test_the_picture_has_an_edge_for_each_non_zero_and_greys_the_dead_ones(net, tmp_path):
    path = tmp_path / "net.svg"
    assert net("audit", MESSY, "--svg", path) == net("audit", MESSY)
    styles, texts = drawn(path)
    assert [styles.count(f"{style} edge") for style in ("plus", "minus", "dead")] == [2, 1, 3]
    assert {"halt", "emit", "bit", "pruned away", "Live: 3 of 6 non-zeros, 4 of 11 units, 2 of 3 layers"} <= set(texts)


@pytest.mark.parametrize(
    ("subject", "bar"),
    [
        (Net((Affine(2100, 2100, (), tuple((unit, 1) for unit in range(2100))),)), "3 of 2,100"),
        (Net((*[Affine(3, 3)] * 999, Affine(3, 3, (), ((0, 1),)))), "layers[975] to [999]"),
    ],
    ids=["wide", "deep"],
)
def test_a_large_net_is_drawn_by_its_layers(net, tmp_path, subject, bar):
    path = tmp_path / "net.svg"
    assert net("audit", subject, "--svg", path)[0] == 0
    assert bar in drawn(path)[1] and path.stat().st_size < 20_000


def test_a_picture_replaces_only_a_picture(net, tmp_path):
    path = tmp_path / "net.svg"
    assert [net("audit", subject, "--svg", path)[0] for subject in (MESSY, CHAMPION)] == [0, 0]
    assert "pruned away" not in drawn(path)[1]
    path.write_text(theirs := '<svg xmlns="http://www.w3.org/2000/svg"/>')
    code, out, err = net("audit", MESSY, "--svg", path)
    assert (code, out, path.read_text()) == (2, "", theirs) and "left as it is" in err


@pytest.mark.skipif("VERIFY_REFERENCE_DATA" not in os.environ, reason="needs the reference nets")
def test_it_agrees_with_the_encoder_on_the_reference_nets(net):
    folder = Path(os.environ["VERIFY_REFERENCE_DATA"]) / "nets"
    for name in json.loads((folder / "expected.json").read_text()):
        clip = json.loads(text := (folder / name).read_text()).get("clip")
        options = ["--delta", "1/2", "--bound", "2", "--json"] + ["--clip", clip] * bool(clip)
        audited, encoded = (json.loads(net(command, text, *options)[1]) for command in ("audit", "encode"))
        assert audited["code_bits"] == encoded["code_bits"]
