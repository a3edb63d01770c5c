"""The pages that list things list what is there."""

import re

import pytest

import constructions
from tests.common import ROOT
from verify.kernel.proof.theory import AXIOMS
from verify.runner.catalogue import from_package

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TRUST = (ROOT / "docs" / "trust.md").read_text(encoding="utf-8")


def test_the_trust_page_gives_each_trusted_file():
    rows = re.findall(r"^\| `(\.|\w+/)` \| (.*?) \|", TRUST, re.M)
    kernel = ROOT / "verify" / "kernel"
    listed = [kernel / folder / f"{name}.py" for folder, files in rows for name in re.findall(r"`(\w+)`", files)]
    assert sorted(listed) == sorted(kernel.rglob("[a-z]*.py"))


def test_the_trust_page_gives_each_axiom():
    assert all(f"| {name} |" in TRUST for name in AXIOMS)


def test_the_index_of_proofs_has_each_claim_with_its_verdict():
    listed = dict(
        re.findall(r"^- `(.*?)`: \*\*(\w+)", (ROOT / "proofs" / "README.md").read_text(encoding="utf-8"), re.M)
    )
    assert listed == {name: claim.expected for name, claim in from_package(constructions).claims.items()}


def test_the_certificates_are_small():
    assert sum(path.stat().st_size for path in (ROOT / "proofs").rglob("*") if path.is_file()) < 5 * 10**6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    links = [link for link in re.findall(r"\]\(([^)#]+)", prose) if "://" not in link]
    assert [link for link in links if not (page.parent / link).exists()] == []
