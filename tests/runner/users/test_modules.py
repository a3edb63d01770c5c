"""Each file of a folder is run, and with its own modules."""

import os
import py_compile
from pathlib import Path

import pytest

from tests.users import bounded, save


def two_folders(source):
    for name, bound in (("a", 1), ("b", -1)):
        save(f"{name}/config.py", f"N = {bound}")
        save(f"{name}/claims.py", source.replace("ID", name))


@pytest.mark.parametrize(
    "source",
    [
        "from config import N\n" + bounded("ID", "N"),
        "from .config import N\n" + bounded("ID", "N"),
        bounded("ID", "__import__('config').N"),
    ],
    ids=["plain", "relative", "lazy"],
)
def test_two_modules_with_one_name(verify, source, monkeypatch):
    two_folders(source)
    save("config.py", "N = 5")
    monkeypatch.syspath_prepend(Path.cwd())  # as under `python -m verify`
    for command in ("prove", "all"):
        assert verify(command, ".", "--jobs", 1, "--json").verdicts == {"a": "proved", "b": "refuted"}


def test_a_claim_that_another_folder_imports_keeps_its_own_modules(verify):
    two_folders("from config import N\n" + bounded("ID", "N"))
    save("a/also.py", "import sys; sys.path.append('.')\nfrom b.claims import bounded")
    assert verify("prove", ".", "--json").verdicts == {"a": "proved", "b": "refuted"}


def test_an_edit_is_seen_through_bytecode_that_looks_fresh(verify):
    two_folders("from config import N\n" + bounded("ID", "N"))
    assert verify("prove", "a").code == 0
    py_compile.compile("a/config.py")
    before = os.stat("a/config.py")
    save("a/config.py", "N = 0")
    os.utime("a/config.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "stale" in verify("all", "a").out


def test_a_file_hides_no_library_and_may_import_from_the_folder_that_was_named(verify):
    for name in ("this", "ml_dtypes"):
        save(f"sub/{name}.py", "")
    save("shared.py", "N = 1")
    save("sub/mine.py", "from this import d; from ml_dtypes import bfloat16; from shared import N\n" + bounded("t", 1))
    assert list(verify("list", ".", "--json").claims) == ["t"]


def test_no_file_of_a_folder_is_passed_over(verify):
    names = [
        "model_v1.2.py",
        "model_v1_2.py",
        "v1.0.1/m.py",
        "v2.0/m.py",
        "p/__init__.py",
        "p/m.1.py",
        "p.py",
        "BIG.PY",
    ]
    for number, name in enumerate([*names, "../elsewhere/m.py"]):
        save(f"claims/{name}", bounded(f"t/{number}", 1))
    save("claims/v2.0/__init__.py", "")
    for link, target in (("linked", "../elsewhere"), ("twice", "../elsewhere"), ("up", ".."), ("p/round", "..")):
        Path("claims", link).symlink_to(target)
    done = verify("list", "claims", "--json")
    assert (done.code, sorted(done.claims)) == (0, [f"t/{number}" for number in range(len(names) + 1)])
    assert verify("prove", "claims/model_v1.2.py").code == 0
    Path("claims/gone.py").symlink_to("nowhere.py")
    assert verify("list", "claims").refused("gone.py")
