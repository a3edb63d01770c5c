"""`verify all --html`, as text and in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.common import command

HOSTILE = "</pre></svg></title><script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp;{{7*7}}" + "W" * 150
SOURCE = f"""
from verify import *
from verify.figures import Plot, SpaceTime
from verify.looped import Affine, Net

TEXT = {HOSTILE!r}
x, y = Input("x", min=0, max=1), Input("y", min=0, max=1)
pair, hidden, out = block("pair", 2), block("hidden", 2), block("out")
net = relu_net(pair, from_rows([[1, 0], [-1, 1]], pair, hidden), hidden.to(out, 1))
(z,) = outputs(net, x, y)

def captioned(figure):
    def build():
        return figure
    build.__doc__ = TEXT
    return build

figures = [
    captioned(Plot(TEXT, TEXT, {{TEXT: [(0, 0), (2, 5)]}})),
    captioned(SpaceTime([[TEXT, None], ["b", "b"]])),
    captioned(Net((Affine(3, 3, ((0, 1, -1),), ((1, 1),)),))),
]
claims = [
    Claim("mine/max", lambda: holds(z == maximum(x, y)), TEXT, TEXT, figures=figures),
    Claim("mine/first", lambda: holds(z == x), "It gives x."),
    Claim("mine/sampled", lambda: Tested(TEXT, lambda: None, [TEXT]), "", expected="tested", assumes=["mine/max"]),
    Claim("other/argued", lambda: Cited(TEXT), "\\udc80", expected="cited", assumes=["mine/max", "mine/sampled"]),
]
"""
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
FLAGS += " --disable-component-update --allow-file-access-from-files --dump-dom"
# The report runs no script, so a page around it measures it, in frames as wide as a phone and a desktop.
HARNESS = """<body><script>
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  all("details").forEach(details => details.open = true);
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    loaded: frame.contentWindow.performance.getEntriesByType("resource").length,
    injected: all("script, img").length,
    claims: all("article .badge").map(badge => badge.innerText),
    painted: all("figure svg[role=img]").map(svg => svg.getBBox().width * svg.getBoundingClientRect().height > 0),
    clipped: all("#graph text, #weights text").filter(text => {
      const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
      return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.top < outer.top - 1;
    }).length,
    text: page.querySelector(".sentence").innerText,
  };
}));
</script>"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.source = [], path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]

    def part(self, id, tag="article"):
        return re.search(rf'<{tag} id="{id}".*?</{tag}>', self.source, re.DOTALL)[0]


def words(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(SOURCE, encoding="utf-8")
    assert command("prove", "mine.py", "--only", "mine/*", cwd=folder).returncode == 1
    done = command("all", "mine.py", "--quick", "--json", "--html", "mine.html", cwd=folder)
    assert done.returncode == 1 and len(json.loads(done.stdout)["claims"]) == 4
    only = [f"--only={name}" for name in ("lookup/bias-one-half", "two-token/bb4", "permutation/nonzeros")]
    assert command("all", *only, "--quick", "--html", folder / "shipped.html").returncode == 0
    return folder


def test_each_claim_is_given_in_words_with_its_replay(folder):
    page = Page(folder / "shipped.html")
    card = words(page.part("claim-lookup/bias-one-half"))
    for wanted in ("refuted", "as expected", "App. B", "every K >= 1", "Checked by kernel", "replayed K = 3", "logits"):
        assert wanted in card
    fingerprint = re.search(r"Fingerprint: \w+", card)[0]
    assert fingerprint in command("check", "proofs/lookup/bias-one-half.json.gz").stdout
    assert "without the second opinions" in page.source


def test_the_shipped_pictures_are_there(folder):
    page = Page(folder / "shipped.html")
    assert "Lag system" in words(page.part("claim-two-token/bb4")) and "symbol 1" in page.source
    permutation = page.part("claim-permutation/nonzeros")
    assert permutation.count(' edge"') == 13 * 3 + 9 and "Lehmer code" in permutation
    assert "Drawn at K = 3" in page.source and "not drawn" not in page.source


def test_the_weights_are_drawn_where_they_are(folder):
    first = re.search(r"<svg role.*?</svg>", Page(folder / "mine.html").part("weights", "section"), re.DOTALL)[0]
    corners = {
        style: [tuple(map(float, corner)) for corner in re.findall(r"M([\d.]+) ([\d.]+)", path)]
        for style, path in re.findall(r'class="(plus|minus)" d="([^"]*)"', first)
    }
    (left, top), (right, bottom) = corners["plus"]
    assert left < right and top < bottom and corners["minus"] == [(left, bottom)]


def test_the_graph_and_the_surprises(folder):
    page = Page(folder / "mine.html")
    graph = page.part("graph", "section")
    assert graph.count('class="wire"') == 2 and words(graph).endswith(
        "argued cited mine/sampled tested mine/max proved"
    )
    assert "Not as expected: mine/first" in words(page.source) and "expected: proved" in page.part("claim-mine/first")


@pytest.mark.parametrize("name", ["mine.html", "shipped.html"])
def test_it_is_self_contained_and_escaped(folder, name):
    page = Page(folder / name)
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "iframe", "object"}
    assert not page.values("src") and not page.values("onerror") and not re.search(r"url\(|@import", page.source)
    assert {href.removeprefix("#") for href in page.values("href")} <= set(page.values("id"))
    assert str(folder) not in page.source


def test_a_fault_in_a_figure_is_named_after_the_verdicts(verify):
    source = '@claim("mine/t", expected="cited", figures=[lambda: 3])\ndef t():\n    return Cited("so")'
    done = verify("all", "mine.py", "--html", "r.html", source=source)
    assert done.code == 2 and "cited" in done.out and "mine.py:3: a figure must be" in done.err


def test_a_certificate_with_no_claim_is_reported(verify):
    Path("proofs").mkdir()
    Path("proofs/<b>.json").touch()
    done = verify("all", ".", "--html", "r.html", source='c = Claim("t", lambda: Cited("so"), "", expected="cited")')
    page = Page(Path("r.html"))
    assert done.code == 2 and "a certificate with no claim" in page.source and "b" not in dict(page.tags)


@pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium")
def test_in_chromium_wide_and_narrow(folder):
    frames = [
        f'<iframe src="{name}.html" width="{width}"></iframe>' for name in ("mine", "shipped") for width in (340, 1280)
    ]
    (harness := folder / "harness.html").write_text(HARNESS + "".join(frames))
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    line = [CHROMIUM, *FLAGS.split(), *as_root, f"--user-data-dir={folder / 'profile'}", harness.as_uri()]
    done = subprocess.run(line, capture_output=True, text=True, timeout=180)
    seen = json.loads(unescape(re.search(r"<body>(.*)</body>", done.stdout, re.DOTALL)[1]))
    assert len(seen) == 4
    for frame in seen:
        assert (frame["overflow"], frame["loaded"], frame["injected"], frame["clipped"]) == (0, 0, 0, 0)
        assert len(frame["painted"]) >= 6 and all(frame["painted"])
    assert seen[0]["claims"] == ["PROVED", "REFUTED", "TESTED", "CITED"] and seen[0]["text"] == HOSTILE
