"""Results in the terminal, and in the README of a folder of certificates."""

import re
import subprocess
import sys

import click
import pytest
from rich.cells import cell_len

import constructions
from tests.common import ROOT
from verify.authoring.claims import Outcome
from verify.report import text as terminal
from verify.report.index import index
from verify.runner.catalogue import from_package
from verify.runner.results import Result
from verify.runner.users.pool import Pool

SOURCE = '''
n = Size("n", max=9)

@claim("mine/small", source="Smith 2020, Lemma 10", title="n is a digit", caveat="only in base ten")
def small():
    """The size is below ten."""
    return holds(n < 10)

@claim("mine/tiny", source="Smith 2020, Lemma 9", expected="refuted", kind="finding", repaired_by=["mine/small"])
def tiny():
    """The size is below five."""
    return holds(n < 5)

@claim("mine/wrong")
def wrong():
    """The size is never three, however long this sentence goes on to say so, and it goes on for quite a while."""
    return holds(n != 3)
'''


@pytest.fixture(scope="module")
def shipped():
    """The shipped claims as a passing run would give them. Only their layout is tested here."""
    pool = Pool()
    claims = from_package(constructions, pool).claims.values()
    pool.close()
    keys = "expected", "sentence", "source", "location", "kind", "repaired_by", "title"
    return [Result(c.id, Outcome(c.expected, "a scope " * 400), **{k: getattr(c, k) for k in keys}) for c in claims]


def lines(results, verbose=False):
    return click.unstyle(terminal.text(results, verbose)).splitlines()


def test_a_passing_run_fits_and_ends_with_the_findings(shipped):
    found = lines(shipped)
    assert max(map(len, found + lines(shipped, verbose=True))) <= 100
    assert [line for line in found if "..." in line] == []  # no shipped title is cut
    ending = " ".join(" ".join(found[-30:]).split())
    assert "Cui, Wei and He, arXiv" in ending and "Musat, arXiv" in ending
    assert re.findall(r"finding (\S+) refutes", ending) == ["prior/normalises", "permutation/binary-needs-n-log-n"]
    assert all(result.id in ending for result in shipped if result.kind in ("reading", "answer"))
    assert all(result.id in ending for result in shipped if result.expected == "cited")


def test_each_shipped_refutation_has_a_kind_and_repairs_that_hold(shipped):
    holding = {result.id for result in shipped if result.expected != "refuted"}
    for result in shipped:
        assert result.title and bool(result.kind) == (result.expected == "refuted"), result.id
        assert set(result.repaired_by) <= holding and (result.repaired_by or result.kind in (None, "variant"))


def test_the_index_of_proofs_follows_the_terminal(shipped):
    order = [line.split()[1] for line in lines(shipped) if re.match(r"  \w+ +\S+/\S+  ", line)]
    page = (ROOT / "proofs" / "README.md").read_text(encoding="utf-8")
    assert len(order) == len(shipped) and re.findall(r"^- `(.*?)`: ", page, re.MULTILINE) == order


def test_users_text_is_no_markup_in_the_index():
    page = index([Result("a/b", Outcome("proved", ""), sentence="$5 ~~or~~ $6, *β*", source="_S_ 2020")])
    assert r"\$5 \~\~or\~\~ \$6, \*β\*" in page and r"## \_S\_ 2020" in page


def test_quiet_about_the_expected_and_full_about_the_rest(verify):
    done = verify("prove", "mine.py", "--jobs=1", source=SOURCE)
    assert done.code == 1
    assert re.sub(r"mine.py:\d+", "mine.py:N", done.out).splitlines() == [
        "Smith 2020, Lemma 9",
        "  refuted  mine/tiny   The size is below five. (finding)",
        "Smith 2020, Lemma 10",
        "  proved   mine/small  n is a digit",
        "mine.py",
        "  REFUTED  mine/wrong  The size is never three, however long this sentence goes on to say so, and...",
        "           n = 3: wanted n != 3, but n is 3; no smaller size fails (mine.py:N)",
        "           expected: proved",
        "           claim: The size is never three, however long this sentence goes on to say so, and it goes on for "
        "quite a while.",
        "           For every integer n in [1, 9]:",
        "             n != 3",
        "           scope: every n in the integers in [1, 9]; an arithmetic lemma, about numbers and not weights",
        "           checked by: kernel",
        "",
        "Other sources: 1 refuted",
        "Smith 2020",
        "  holds    1 proved",
        '  finding  mine/tiny refutes "The size is below five."',
        "           repair: mine/small (proved)",
        "",
        "1 proved, 2 refuted; 1 not as expected",
    ]
    loud = " ".join(verify("all", "mine.py", "--only=mine/small", "--verbose", "--jobs=1").out.split())
    assert "and not weights; only in base ten checked by: kernel, z3" in loud
    assert "only in base ten" in verify("list", "mine.py", "--verbose").out
    assert "with n set to 2" in " ".join(verify("prove", "mine.py", "--set", "n=2", "--jobs=1").out.split())
    (tiny,) = verify("all", "mine.py", "--only=mine/tiny", "--json", "--jobs=1").data["claims"]
    assert (tiny["kind"], tiny["repaired_by"], tiny["remarks"]) == ("finding", ["mine/small"], [])
    assert tiny["statement"][:2] == ["For every integer n in [1, 9]:", "  n < 5"]


def test_a_line_fits_a_narrow_terminal_whatever_its_letters(monkeypatch):
    monkeypatch.setattr(terminal, "screen", lambda: terminal.Screen(60, piped=False))
    outcome = Outcome("unknown", "", detail="no proof " * 30, remarks=("the weights read the word",))
    found = lines([Result("a/wide", Outcome("proved", ""), sentence="字" * 80), Result("a/open", outcome)])
    assert max(map(cell_len, found)) <= 60 and " ".join(found).count("proof") == 30
    assert "           warning: the weights read the word" in found


@pytest.mark.parametrize(
    "option", ['kind="mistake"', 'repaired_by="a/b"', "repaired_by=[3]", "title=3", "tokens=[0, 1]"]
)
def test_a_wrong_option_is_named(verify, option):
    done = verify("list", "mine.py", source=f'c = Claim("a", lambda: Cited("so"), "", {option})')
    assert done.code == 2 and "mine.py:3" in done.err and "Error" not in done.err


def test_check_gives_the_kernels_own_words_on_request(verify):
    file = ROOT / "proofs" / "relu" / "max.json.gz"
    done = subprocess.run([sys.executable, "-m", "verify.kernel", file], capture_output=True, text=True, cwd=ROOT)
    ours, theirs = (
        [line.strip() for line in out.splitlines()] for out in (verify("check", file, "--verbose").out, done.stdout)
    )
    assert ours[ours.index("As the kernel reads it:") + 1 : -1] == theirs[1:-1] and theirs[-1] in ours
