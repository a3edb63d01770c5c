"""Damaged certificates get a message, and small ones cannot make the checker run for ever."""

import ast
import gzip
import itertools
import json
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.common import ROOT, check, command, point
from tests.kernel.formulas import ROUNDS
from verify import Size, Table, Transformer, at, block, equals, forall, holds, recursive, run, when
from verify.kernel import certificates, codec, limits
from verify.kernel.certificates import Proof, Witness
from verify.kernel.errors import Malformed, Refusal, Rejected, Undecided
from verify.kernel.language.functions import Forall, Given
from verify.kernel.language.terms import ONE, ZERO, Add, And, Multiply, Number, Var, add, term
from verify.kernel.proof.theory import Computation, Lemma

FIXTURES = Path(__file__).parent / "fixtures"
GOOD = (FIXTURES / "certificate-1-witness.json").read_bytes()


def edited(change):
    document = json.loads(GOOD)
    change(document)
    return json.dumps(document).encode()


DAMAGED = {
    "empty": (b"", "is empty"),
    "cut off": (GOOD[: len(GOOD) // 2], "not complete, valid JSON"),
    "not text": (b"\xff\x00\xfe\x80" * 9, "not complete, valid JSON"),
    "a list": (b"[]", "expected a JSON object"),
    "no nodes": (b'{"format": "certificate/1", "nodes": []}', "expected a list of nodes"),
    "many lists": (b"[" + b"[]," * 2_000_001, "limit of 2,000,000 lists"),
    "deep": (b"[" * 100_000, "not complete, valid JSON"),
    "a repeated key": (GOOD.replace(b'{"format"', b'{"nodes": [], "format"'), "same key twice"),
    "an unknown key": (edited(lambda d: d.update(trusted=True)), "just the keys"),
    "a later format": (edited(lambda d: d.update(format="certificate/2")), "this version reads 'certificate/1'"),
    "an unknown node": (edited(lambda d: d["nodes"].insert(0, ["Admit"])), "no kind of node called 'Admit'"),
    "an abstract node": (edited(lambda d: d["nodes"].insert(0, ["Statement"])), "no kind of node"),
    "an extra field": (edited(lambda d: d["nodes"][-1].append(0)), "has 3 fields, not 4"),
    "NaN": (edited(lambda d: d["nodes"].insert(0, ["Number", float("nan")])), "expected int or Fraction"),
    "a decimal": (edited(lambda d: d["nodes"].insert(0, ["Number", "0.5"])), "expected int or Fraction"),
    "over zero": (edited(lambda d: d["nodes"].insert(0, ["Number", "1/0"])), "expected int or Fraction"),
    "too many digits": (edited(lambda d: d["nodes"].insert(0, ["Number", "9" * 5000])), "expected int or Fraction"),
    "no certificate at the end": (edited(lambda d: d["nodes"].pop()), "not a Certificate"),
    "an id that escapes": (edited(lambda d: d["nodes"][-1].__setitem__(1, "../x\nPROVED")), "not a claim id"),
    "nested": (
        edited(lambda d: d.update(nodes=[["Number", "1"]] + [["Add", [n]] for n in range(999)])),
        "nested deeper",
    ),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_named(name):
    data, reason = DAMAGED[name]
    with pytest.raises(Malformed, match=reason):
        certificates.loads(data)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("empty.json", b""),
        ("cut.json", GOOD[:500]),
        ("cut.json.gz", gzip.compress(GOOD, mtime=0)[:200]),
        ("plain.json.gz", GOOD),
    ],
)
def test_the_command_gives_one_message_and_exit_2(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    done = command("check", name, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {name}: ") and done.stderr.count("\n") == 1


def test_a_file_saved_by_another_editor_is_the_same():
    for data in (
        b"\xef\xbb\xbf" + GOOD.replace(b"\n", b"\r\n\r\n"),
        json.dumps(json.loads(GOOD), indent=4).encode("utf-16"),
    ):
        assert certificates.dumps(certificates.loads(data)) == certificates.dumps(certificates.loads(GOOD))


def test_a_compression_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    (bomb := tmp_path / "bomb.json.gz").write_bytes(gzip.compress(b"[" + b" " * 10**6))
    with pytest.raises(Malformed, match="larger than the limit"):
        certificates.load(bomb)


@pytest.mark.parametrize(
    ("name", "verdict"), [("certificate-1-witness.json", "refuted"), ("certificate-1-proof.json.gz", "proved")]
)
def test_certificates_of_every_format_version_still_open(name, verdict):
    assert certificates.check(certificates.load(FIXTURES / name)).verdict == verdict


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_random_edits_end_in_a_verdict_or_a_refusal(seed):
    """Whatever the edit, a statement that is still the false one is never proved."""
    chance, original = random.Random(seed), codec.encode(certificates.loads(GOOD).statement)
    for _ in range(150):
        document = json.loads(GOOD)
        row = chance.choice(document["nodes"])
        donor = chance.choice(chance.choice(document["nodes"]))
        row[chance.randrange(len(row))] = chance.choice(
            [donor, chance.randrange(len(document["nodes"])), "2", [], None]
        )
        with suppress(Refusal):
            certificate = certificates.loads(json.dumps(document).encode())
            assert certificate.statement.in_words()
            assert (
                certificates.check(certificate).verdict == "refuted" or codec.encode(certificate.statement) != original
            )


def tower(start, join, height):
    for _ in range(height):
        start = join((start, start))
    return start


x, i = Var("x", "real"), Var("i")
slow = recursive("slow", lambda slow, n, k: when(n <= 0, k, slow(n - 1, 2 * k) + slow(n - 1, 2 * k + 1)))
doubled = recursive("doubled", lambda doubled, n: when(n <= 0, 1, doubled(n - 1) + doubled(n - 1)))
BOMBS = {
    "squaring a number": Lemma("bomb", tower(Add((ONE, ONE)), Multiply, 99) >= 0, ZERO, ()),
    "squaring a variable": Lemma("bomb", tower(x, Multiply, 99) >= 0, ZERO, ()),
    "expanding a product": Lemma("bomb", add(*(Var(f"v{n}") for n in range(40))) ** 40 >= 0, ZERO, ()),
    "computing a square": Computation("bomb", Forall((), (), tower(Add((ONE, ONE)), Multiply, 17) >= 0)),
    "computing a doubled term": Computation("bomb", Forall((), (), tower(ONE, Add, 99) >= 0)),
    "a long range": Computation("bomb", Forall((i,), (Number(10**30),), i >= 0)),
    "a long range beside an empty one": Computation("bomb", Forall((i, Var("j")), (Number(10**30), ZERO), i >= 0)),
    "a number that doubles": Computation("bomb", Forall((i,), (Number(10**5),), doubled(i) >= 0)),
    "many long products": Computation("bomb", Forall((i,), (Number(10**4),), (i + 10**3999) ** 4 >= 0)),
    "a wide recursion": Computation("bomb", Forall((), (), slow(60, 0) >= 0)),
}


@pytest.fixture
def little_work(monkeypatch):
    monkeypatch.setattr(limits, "WORK", 2_000_000)


@pytest.mark.parametrize("name", BOMBS)
def test_work_is_limited(name, little_work):
    with pytest.raises(Rejected, match=r"lemma 'bomb': .*limit"):
        check(holds(slow(0, 0) + doubled(0) == 1), Proof((), (), (BOMBS[name],)))


def skipping(i):
    return when(i >= 0, i, add(*(k * (i == k) for k in range(100))))


QUICK = {  # each is charged for far more than it does, and version 0.1.0 checks it at once
    "a range": forall([2000], lambda i: skipping(i) >= 0),
    "calls": forall([1500], lambda i: recursive("skips", lambda _, n: skipping(n))(i) >= 0),
}


@pytest.mark.parametrize("name", QUICK)
def test_charges_refuse_a_check_only_once_it_has_taken_their_time(name, little_work, monkeypatch):
    size = Size("N")
    statement = holds(size < 0, where=[QUICK[name]])
    monkeypatch.setattr(limits, "thread_time", lambda: 0)
    assert check(statement, Witness(point(statement, N=1))).verdict == "refuted"
    monkeypatch.setattr(limits, "thread_time", itertools.count().__next__)
    with pytest.raises(Undecided, match="limit of 2,0"):
        check(statement, Witness(point(statement, N=1)))


def test_a_quick_proof_with_wide_lemmas_is_not_refused(little_work, monkeypatch):
    monkeypatch.setattr(limits, "thread_time", lambda: 0)
    wide = add(*(Var(f"v{n}") for n in range(20)), *[Add((ONE, Number(n))) for n in range(400)])
    lemmas = [Lemma(f"lemma {n}", wide <= wide, ZERO, ()) for n in range(30)]
    proof = Proof((), (), (*lemmas, Lemma("false", ONE <= ZERO, ZERO, ())))
    with pytest.raises(Rejected, match="lemma 'false'"):
        check(holds(ONE <= ZERO), proof)


def test_a_witness_cannot_be_arbitrarily_large_or_deep(little_work):
    size = Size("N")
    statement = holds(Table("f", (size, size), below=2)(0, 0) < 0)
    huge = Given("parameter", "N", (), "int", (), 10**9), Given("parameter", "f", (10**9, 10**9), "int", ())
    with pytest.raises(Undecided, match="limit"):
        check(statement, Witness(huge))
    count = recursive("count", lambda count, n: when(n <= 0, 0, count(n - 1) + 1))
    deep = holds(count(size) < 0, where=[forall([term(1)], lambda i: i >= 0)])
    with pytest.raises(Undecided, match=r"nested deeper|limit"):
        check(deep, Witness(point(deep, N=10**9)))


KERNEL = sorted((ROOT / "verify" / "kernel").rglob("*.py"))


@pytest.mark.parametrize("path", KERNEL, ids=lambda path: path.name)
def test_the_kernel_is_plain(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        assert not isinstance(node, ast.Assert)
        assert not (isinstance(node, ast.Name) and node.id in ("float", "eval", "exec", "compile", "__import__"))
        assert not (isinstance(node, ast.Constant) and isinstance(node.value, float))
        if isinstance(node, ast.ImportFrom) and node.level:
            assert node.level <= len(path.relative_to(ROOT / "verify" / "kernel").parts)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names - {"pickle", "marshal"}


def test_the_kernel_runs_alone(tmp_path):
    """With no site-packages and no assertions, in the package and as a folder copied out of it."""
    shutil.copytree(ROOT / "verify" / "kernel", tmp_path / "kernel")
    (tmp_path / "empty.json").touch()

    def alone(module, cwd, *files):
        line = [sys.executable, "-S", "-E", "-OO", "-B", "-m", module, *map(str, files)]
        return subprocess.run(line, cwd=cwd, capture_output=True, text=True, timeout=300)

    for module, cwd in (("verify.kernel", ROOT), ("kernel", tmp_path)):
        done = alone(module, cwd, FIXTURES / "certificate-1-proof.json.gz", FIXTURES / "certificate-1-witness.json")
        assert done.returncode == 0, done.stderr
        for words in (
            "PROVED   lookup/one-head",
            "every K >= 1",
            "the logit of f(a, b) is strictly the largest",
            "REFUTED",
        ):
            assert words in done.stdout
    done = alone("kernel", tmp_path, "empty.json")
    assert (done.returncode, done.stderr) == (2, "error: empty.json: the file is empty\n")
    assert alone("kernel", tmp_path).returncode == 2


def test_time_is_limited_where_steps_are_not_counted(monkeypatch):
    def for_ever(*_):
        while True:
            pass

    monkeypatch.setattr(limits, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(certificates, "world_at", for_ever)
    with pytest.raises(Undecided, match=r"limit of 0\.05 seconds"):
        certificates.check(certificates.loads(GOOD))


def test_a_long_conjunction_is_refused():
    table = Table("t", (2,), below=2)
    with pytest.raises(Undecided, match="limit of 1,000 parts"):
        _ = holds(And((table(0) >= 0,) * 40_000)).obligations


def test_a_number_too_long_for_python_to_print_is_shortened():
    only = block("only", 1)
    net = Transformer(only.to(only, 10**3000), [], only.to(only, 10**3000), causal=True)
    finding = check(equals(run(net, 0), at("logits", only.fill(0))), Witness(())).finding
    assert finding.details["got"] == "about 1.00000000000E+6000"


def test_a_matrix_that_doubles_is_refused():
    only = block("only", 1)
    matrix = only.to(only, 1)
    with pytest.raises(Malformed, match=r"limit of .* parts"):
        for _ in range(60):
            matrix = matrix @ matrix
