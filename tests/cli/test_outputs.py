"""No command loses a file, and no state of the standard streams changes its answer."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.common import ROOT
from tests.small_models import fraction
from verify import Malformed
from verify.models import write_model

CLAIM = '''
@claim("net")
def net():
    """Every \N{GREEK SMALL LETTER ALPHA} is small."""
    open("built", "w").close()
    return holds(Input("\N{GREEK SMALL LETTER ALPHA}", min=0, max=1) <= 1)
'''
IDLE = """
from verify.looped import Affine, Net
idle = construction("idle")(lambda: Net((Affine(3, 3),)))
"""
CERTIFICATE = ROOT / "proofs" / "lookup" / "one-head.json.gz"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("all mine.py --html mine.py", "mine.py: it is not a report"),
        ("all mine.py --html index.html", "index.html: it is not a report"),
        ("all mine.py --junit x --html x", "two outputs"),
        ("all mine.py --junit mine.py/x", "cannot be written"),
        ("all mine.py --junit other", "it is a folder"),
        ("prove mine.py --junit mine.py", "it is not a JUnit report"),
        ("check --junit a.json.gz a.json.gz", "a.json.gz: it is not a JUnit report"),
        ("machine prove 1RB1LB_1LA1RZ --out mine.py", "it is not a certificate"),
        ("machine prove 1RB1LB_1LA1RZ --out x --junit x", "two outputs"),
        ("net complexity 01 --to mine.py", "it is not a looped net"),
        ("net census --nonzeros 1 --checkpoint mine.py", "it is not a census/1"),
        ("export histogram --to other", "--force"),
        ("export histogram --to other.onnx", "--force"),
        ("export permutation --to net.json", "--force"),
    ],
)
def test_a_file_of_another_kind_is_refused_before_any_work(verify, line, message):
    verify("list", "mine.py", source=CLAIM)
    Path("a.json.gz").write_bytes(CERTIFICATE.read_bytes())
    Path("index.html").write_text("<!DOCTYPE html><title>weightproof and I</title>")
    Path("net.json").write_text('{\n "format": "looped-net/1",\n "layers": []\n}')
    Path("other").mkdir()
    for name in ("other/model.safetensors", "other.onnx"):
        Path(name).write_text("weights")
    before = contents()
    assert verify(*line.split()).refused(message) and contents() == before


@pytest.mark.parametrize("line", ["all --html", "all --junit", "prove --out", "export histogram --to"])
def test_an_empty_name_is_refused(verify, line):
    assert verify(*line.split(), "").code == 2 and not contents()


def test_our_own_outputs_are_replaced(verify):
    for _ in range(2):
        assert verify("all", "mine.py", "--html", "r.html", "--junit", "r.xml", source=CLAIM + IDLE).code == 3
        for target in ("model", "model.onnx"):
            assert verify("export", "histogram", "--to", target).code == 0
        assert verify("export", "idle", "mine.py", "--to", "net.json").code == 0
    failure = ElementTree.parse("r.xml").find(".//failure")
    assert "certificate is missing" in failure.text and failure.text == failure.get("message")


def test_someone_elses_model_is_replaced_only_by_force(verify):
    write_model(fraction(), "model")
    meta = Path("model/meta.json")
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"format": "tracr-corpus/1"}, indent=1))
    before = contents()
    with pytest.raises(Malformed, match="force=True"):
        write_model(fraction(), "model")
    assert verify("export", "histogram", "--to", "model").refused("--force") and contents() == before
    assert verify("export", "histogram", "--to", "model", "--force").code == 0 and contents() != before


def test_a_certificate_leaves_the_users_files_of_that_name_alone(verify):
    Path("net.json").write_text('{"mine": 1}')
    assert verify("prove", "mine.py", "--out", ".", source=CLAIM).code == 0
    assert Path("net.json").read_text() == '{"mine": 1}'
    Path("net.json").write_bytes(gzip.decompress(Path("net.json.gz").read_bytes()))
    Path("net.json.gz").write_bytes(packed := gzip.compress(b'{"mine": 2}'))
    assert verify("prove", "mine.py", "--out", ".").refused("net.json.gz: it is not a certificate")
    assert Path("net.json.gz").read_bytes() == packed
    Path("net.json.gz").unlink()
    assert verify("prove", "mine.py", "--out", ".", source=CLAIM.replace("<= 1", "<= 2")).code == 0
    assert not Path("net.json").exists()  # by now it was the claim's own stale certificate


def test_hidden_files_in_proofs_are_not_certificates(verify):
    verify("prove", ".", source=CLAIM)
    Path("proofs/._net.json.gz").write_bytes(b"\0\5\26\7")
    assert verify("all", ".", "--quick").code == 0


@pytest.mark.parametrize("program", ["verify check", "verify.kernel"])
def test_a_letter_that_the_encoding_lacks_is_escaped(verify, program):
    verify("prove", "mine.py", source=CLAIM)
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"}
    line = [sys.executable, "-m", *program.split(), "proofs/net.json.gz"]
    done = subprocess.run(line, env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0 and rb"\u03b1 <= 1" in done.stdout


@pytest.mark.parametrize("ending", ["| true", "2>&1 | true", "2>&-", ">&- <&-", "--html /dev/stdout >> page"])
def test_the_state_of_the_streams_changes_neither_the_exit_code_nor_the_files(verify, ending):
    verify("prove", "mine.py", source=CLAIM + "print('loading')")
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"}
    line = f'set -o pipefail; "$0" -m verify all mine.py --quick --junit j.xml {ending}'
    done = subprocess.run(["bash", "-c", line, sys.executable], env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0 and b"Error" not in done.stderr and b"loading" not in done.stdout
    assert ElementTree.parse("j.xml").find("testsuite").get("tests") == "1"
    if "page" in ending:
        assert b"all as expected\n" in (page := Path("page").read_bytes()) and b"</html>" in page
