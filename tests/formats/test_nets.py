import json
import random
from pathlib import Path

import pytest

from tests.looped.dense import random_document
from verify.formats.nets import format_net, net_from_json, parse_net, read_net
from verify.kernel.errors import Malformed
from verify.kernel.looped.nets import Trace, run

FIXTURE = Path(__file__).parent / "net_files" / "looped-net-1.json"
TEXT = FIXTURE.read_text(encoding="utf-8")


def test_version_1_opens():
    assert run(read_net(FIXTURE), 100) == Trace("0" * 16, 19)


def test_writing_undoes_reading():
    draw = random.Random(2)
    for document in (random_document(draw) for _ in range(50)):
        assert json.loads(format_net(net_from_json(document))) == document


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(encoding):
    saved = json.dumps(json.loads(TEXT), indent="\t", sort_keys=True).replace("\n", "\r\n") + "\r\n\r\n"
    assert format_net(parse_net(saved.encode(encoding))) == TEXT.strip()


def test_a_listed_zero_is_not_counted():
    assert parse_net(TEXT.replace("[[1, 1]]", '[[1, "2/2"], [2, 0], [3, "0.0"]]')).nonzeros == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("net/1", "net/2", 'its format is "looped-net/2"'),
        ('"clip"', '"clips"', 'the key "clips" is not one of'),
        ("null", "0", "clip must be positive"),
        ("null", "true", "clip: expected an integer"),
        ("null", 'null, "clip": 1', "the same key twice"),
        (', "bias": [[1, 1]]', "", r'layers\[0\]: the key "bias" is missing'),
        ("[3, 0, 1]", "[3, 4, 1]", r"layers\[0\]: weights\[2\]: the source 4 is not one of the 4 units"),
        ("[3, 0, 1]", "[-1, 0, 1]", r"weights\[2\]: the target -1"),
        ("[3, 0, 1]", "[9, 0, 0]", r"weights\[2\]: the target 9"),
        ("[3, 0, 1]", "[0, 1, 0]", r"weights\[2\]: the slot \[0, 1\] is given twice, first as weights\[0\]"),
        ("[3, 0, 1]", "[3, 0]", r"weights\[2\]: expected \[target, source, value\]"),
        ("[3, 0, 1]", "[3.0, 0, 1]", r"weights\[2\]: expected an integer, found 3.0"),
        ("[3, 0, 1]", "[3, 0, 0.5]", r"weights\[2\]: expected an integer, or a fraction in a string"),
        ("[3, 0, 1]", "[3, 0, NaN]", r"weights\[2\]: .* found NaN"),
        ("[3, 0, 1]", '[3, 0, "1/00"]', r'weights\[2\]: .* found "1/00"'),
        ("[3, 0, 1]", '[3, 0, "1e999999999"]', r"weights\[2\]: expected"),
        ("[[1, 1]]", "[[1, 1], [1, -1]]", r"bias\[1\]: the slot \[1\] is given twice"),
        ('"outputs": 4', '"outputs": 5', r"layers\[0\] has 4 inputs, but layers\[0\] has 5 outputs"),
        ('"inputs": 4', f'"inputs": {10**15}', r"layers\[0\]: .* the limit of 10,000,000"),
        ("}]}", "}", "not complete, valid JSON"),
        (TEXT, "", "the file is empty"),
        (TEXT, "[" * 100_000, "not complete, valid JSON"),
        (TEXT, "[]", "expected an object"),
        (TEXT, '{"format": "looped-net/1", "layers": []}', "from 1 to"),
        (TEXT, '{"format":"looped-net/1","layers":[{"inputs":2,"outputs":2,"weights":[],"bias":[]}]}', "at least 3"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_net_is_refused_with_its_place(old, new, message):
    with pytest.raises(Malformed, match=message):
        parse_net(TEXT.replace(old, new))
