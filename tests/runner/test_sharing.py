"""A lemma is stored once, and a certificate that shares it is checked as if it held it."""

import gzip
import json
import shutil
from dataclasses import replace

import pytest

from tests.common import ROOT, claims_in, command, stored
from verify.kernel import certificates, sharing
from verify.kernel.__main__ import main
from verify.kernel.certificates import Certificate
from verify.kernel.errors import Malformed, Rejected
from verify.kernel.sharing import Abridged, Shared
from verify.runner.sharing import abridged
from verify.runner.store import Store

JOINED = """
from verify import Length, claim, holds, lemma, lemmas, recursive, when

n = Length("n", min=0)
twos = recursive("twos", lambda twos, i: when(i <= 0, 1, 2 * twos(i - 1)))
threes = recursive("threes", lambda threes, i: when(i <= 0, 1, 3 * threes(i - 1)))
steps = [lemma(lambda i: twos(i) > i, induction="i"), lemma(lambda i: threes(i) > 2 * i, induction="i")]
two = claim("powers/two", hints=lemmas(steps[0]))(lambda: holds(twos(n) > n))
three = claim("three", hints=lemmas(steps[1]))(lambda: holds(threes(n) > 2 * n))
both = claim("joined/both", hints=lemmas(*steps), reuses=["powers/two", "three"])(
    lambda: holds(twos(n) + threes(n) > 3 * n)
)
more = claim("joined/more", hints=lemmas(*steps), reuses="joined/both")(lambda: holds(2 * twos(n) + threes(n) > 4 * n))
"""


def as_stored(path):
    return certificates.parse(certificates.read(path))


def sources(path):
    return {part.claim for part in as_stored(path).lemmas if isinstance(part, Shared)}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "append").mkdir()
    for name in ("copy", "any-machine"):
        shutil.copy(ROOT / f"proofs/append/{name}.json.gz", tmp_path / "append")
    return tmp_path


def test_the_simulation_theorems_are_stored_once():
    for general, names in (("append", "copy palindrome addition anbncn"), ("two-token", "bb4 u15-2")):
        for name in names.split():
            (only,) = as_stored(ROOT / f"proofs/{general}/{name}.json.gz").lemmas
            assert only.claim == f"{general}/any-machine"


def test_a_claim_joins_two_proofs_and_carries_neither(tmp_path):
    (tmp_path / "joined.py").write_text(JOINED)
    assert command("prove", "joined.py", "--jobs", 1, cwd=tmp_path).returncode == 0
    for name in ("both", "more"):
        assert sources(tmp_path / f"proofs/joined/{name}.json.gz") == {"powers/two", "three"}
    assert command("check", "more.json.gz", cwd=tmp_path / "proofs/joined").returncode == 0

    (tmp_path / "proofs/three.json.gz").unlink()
    said = claims_in(command("all", "joined.py", "--quick", "--json", "--jobs", 1, cwd=tmp_path))["joined/both"]
    assert said["verdict"] == "unknown" and "three.json.gz, which cannot be read" in said["detail"]
    assert command("prove", "joined.py", "--jobs", 1, cwd=tmp_path).returncode == 0


def test_a_folder_without_the_other_certificate_gets_a_whole_one(tmp_path):
    certificate = stored("append/copy")
    assert abridged(certificate, Store(tmp_path), ["append/any-machine"]) is certificate


def test_the_kernel_alone_follows_the_reference_in_files_as_people_save_them(folder, capsys):
    packed = folder / "append/any-machine.json.gz"
    packed.with_suffix("").write_bytes(b"\xef\xbb\xbf" + gzip.decompress(packed.read_bytes()).replace(b"\n", b"\r\n"))
    packed.unlink()
    assert main([str(folder / "append/copy.json.gz")]) == 0
    assert capsys.readouterr().out.startswith("PROVED   append/copy")


def test_a_missing_or_altered_source_is_named(folder):
    source = folder / "append/any-machine.json.gz"
    document = json.loads(gzip.decompress(source.read_bytes()))
    source.write_bytes(gzip.compress(json.dumps({**document, "nodes": document["nodes"][:-1]}).encode()))
    with pytest.raises(Malformed, match=r"shares lemmas with .*any-machine.json.gz, which has changed"):
        certificates.load(folder / "append/copy.json.gz")
    source.unlink()
    with pytest.raises(Malformed, match=r"shares lemmas with .*any-machine.json.gz, which cannot be read"):
        certificates.load(folder / "append/copy.json.gz")


def test_a_shared_lemma_is_checked_and_not_trusted(folder):
    general, (store, path) = stored("append/any-machine"), (Store(folder), folder / "append/copy.json.gz")
    lemmas = [replace(x, steps=()) if x.name == "the head" else x for x in general.evidence.lemmas]
    store.save(general.claim, certificates.dumps(replace(general, evidence=replace(general.evidence, lemmas=lemmas))))
    ours, digest = as_stored(path), sharing.digest(certificates.read(store.find(general.claim)))
    store.save("append/copy", certificates.dumps(replace(ours, lemmas=(replace(ours.lemmas[0], digest=digest),))))
    with pytest.raises(Rejected, match="lemma 'the head'"):
        certificates.check(certificates.load(path))


def test_bad_references_are_refused(folder):
    path = folder / "append/copy.json.gz"
    ours, witness = as_stored(path), stored("lookup/bias-one-half")
    with pytest.raises(Malformed, match="not a claim id"):
        replace(ours.lemmas[0], claim="../outside")
    with pytest.raises(Malformed, match="must be read from its folder"):
        certificates.loads(certificates.read(path))
    for wrong, message in (
        (replace(ours, lemmas=(replace(ours.lemmas[0], lemmas=("no such",)),)), "which has no lemma 'no such'"),
        (Abridged(Certificate("append/copy", witness.statement, witness.evidence), ours.lemmas), "only a proof"),
    ):
        Store(folder).save("append/copy", certificates.dumps(wrong))
        with pytest.raises(Malformed, match=message):
            certificates.load(path)
