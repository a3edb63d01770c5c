"""`verify all --html`: what the page says, and how it behaves in Chromium."""

import datetime
import json
import re
import shutil
from html import unescape
from html.parser import HTMLParser
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.common import ROOT, claims_in, command
from verify.report.cards import without_installation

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
SHIPPED = ["lookup/bias-one-half", "lookup/computes-f", "two-token/bb4", "permutation/nonzeros", "permutation/prints"]
SHIPPED += ["prior/normalises", "universal/step"]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
FLAGS += " --disable-component-update"
MEASURE = """() => {
  const all = selector => [...document.querySelectorAll(selector)], page = document.documentElement;
  return {
    overflow: page.scrollWidth - page.clientWidth,
    loaded: performance.getEntriesByType("resource").length,
    injected: all("script, img").length,
    blank: all("figure .scroll svg").filter(svg => !(svg.getBBox().width * svg.clientHeight)).length,
    clipped: all("#graph text, #weights text").filter(text => {
      const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
      return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.top < outer.top - 1;
    }).length,
  };
}"""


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
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", re.sub(r"</?(code|a|b)\b[^>]*>", "", markup))).split())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(SOURCE, encoding="utf-8")
    assert command("prove", "mine.py", "--only", "mine/*", "--jobs=1", cwd=folder).returncode == 1
    done = command("all", "mine.py", "--quick", "--jobs=1", "--json", "--html", "mine.html", cwd=folder)
    assert done.returncode == 1 and len(claims_in(done)) == 4
    only = [f"--only={name}" for name in SHIPPED]
    done = command("all", *only, "--quick", "--jobs=1", "--json", "--html", folder / "shipped.html")
    assert done.returncode == 0
    (folder / "shipped.json").write_text(json.dumps(claims_in(done)), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def shipped(folder):
    return Page(folder / "shipped.html")


def network(page, name):
    return re.search(rf'<section class="network" id="[^"]*">\s*<h3>{name}</h3>.*?</section>', page.source, re.DOTALL)[0]


def test_it_opens_with_the_version_the_date_and_what_was_found(shipped):
    opening = words(shipped.source[shipped.source.index("<body>") : shipped.source.index('<section id="claims">')])
    assert f"weightproof {version('weightproof')}" in opening and "without the second opinions" in opening
    made = datetime.date.fromisoformat(shipped.values("datetime")[0])
    assert abs(datetime.date.today() - made).days <= 1
    assert "Musat, arXiv 2605.10878v1, reconstructed from the prose 1 finding against it" in opening
    assert "Finding: prior/normalises Claim the weight-decay prior has finite total mass false Finding" in opening


def test_a_refuted_claim_is_apart_from_its_finding_and_leads_to_its_repair(shipped):
    markup = shipped.part("claim-lookup/bias-one-half")
    card = words(markup)
    assert "Claim the transformer gives f(a, b) with a bias of -1/2 false Kind variant" in card
    assert "Finding Not against the source. Ours, broken on purpose" in card
    assert "Counterexample K = 3" in card and "logits = (3/2, 2, 0)" in card
    assert '<a href="#claim-lookup/computes-f">' in markup and 'href="#claim-lookup/bias-one-half"' in markup
    assert "Repairs lookup/bias-one-half" in words(shipped.part("claim-lookup/computes-f"))


def test_only_a_finding_is_called_one_in_text_and_latex(verify):
    for flags in ([], ["--latex"]):
        reading, finding = (verify("show", name, *flags).out for name in ("precision/rescaling", "prior/normalises"))
        assert "Finding: " in finding and "Finding" not in reading and "false under one reading" in reading


def test_a_claim_has_what_it_rests_on_and_what_uses_it(shipped):
    assert "Rests on permutation/prints, permutation/nonzeros" in words(shipped.part("claim-prior/normalises"))
    assert "Used by prior/normalises" in words(shipped.part("claim-permutation/prints"))


def test_each_verdict_and_origin_is_explained_where_it_first_appears(folder, shipped):
    for page, word, meaning in (
        (shipped, "proved", "the trusted core checked it"),
        (shipped, "refuted", "false: a counterexample"),
        (shipped, "Origin printed", "(the source prints this statement)"),
        (shipped, "Origin reconstructed", "(the source leaves out"),
        (Page(folder / "mine.html"), "cited", "it rests on the literature"),
    ):
        text = words(page.source[page.source.index("<body>") :])
        assert text[text.index(f" {word} ") + len(word) + 2 :].startswith(meaning), word


@pytest.mark.parametrize("name", ["lookup/bias-one-half", "prior/normalises", "two-token/bb4"])
def test_every_output_states_the_same_theorem(folder, shipped, name, verify):
    lines = json.loads((folder / "shipped.json").read_text(encoding="utf-8"))[name]["statement"]
    certificate = ROOT / "proofs" / f"{name}.json.gz"
    assert verify("check", certificate, "--json").data["claims"][0]["statement"] == lines
    for text in (verify("check", certificate).out, verify("show", name).out, words(shipped.part(f"claim-{name}"))):
        assert re.search(".*?".join(re.escape(" ".join(line.split())) for line in lines), text, re.DOTALL)
    shown = verify("show", name, "--latex", "--json").data
    assert shown["statement"] == lines and lines[-1].startswith("Fingerprint: ") and lines[-1] in shown["latex"]


def test_a_net_and_its_broken_variant_look_different(shipped):
    right, broken = network(shipped, "lookup"), network(shipped, "the net of lookup/bias-one-half")
    assert broken.count(">-1/2</text>") == right.count(">-1</text>") == 4 and ">-1/2<" not in right
    assert "It differs from lookup in: layer 1 up." in words(broken) and 'class="marked"' not in right
    assert "A = e / (e - 1)" in right and "Drawn at K = 2" in right and "not drawn" not in shipped.source


def test_the_shipped_pictures_are_there(shipped):
    assert "Lag system" in words(shipped.part("claim-two-token/bb4")) and "symbol 1" in shipped.source
    assert "Lehmer code" in shipped.part("claim-permutation/nonzeros")
    assert network(shipped, "permutation").count(' edge"') == 13 * 2 + 9
    blocks = network(shipped, "the net of universal/step")
    assert blocks.count('class="wire"') > 50 and "stack [stacks] x [3]" in blocks


def test_the_weights_are_drawn_where_they_are(folder):
    first = re.search(r"<svg role.*?</svg>", Page(folder / "mine.html").part("weights", "section"), re.DOTALL)[0]
    entries = re.findall(r'class="middle entry" transform="translate\(([\d.]+) ([\d.]+)\)">(.*?)<', first)
    (left, top, one), (x, bottom, minus), (right, y, other) = ((float(x), float(y), text) for x, y, text in entries)
    assert (one, minus, other) == ("1", "-1", "1") and left == x < right and top < bottom == y


def test_the_graph_and_the_surprises(folder):
    page = Page(folder / "mine.html")
    graph = page.part("graph", "section")
    assert graph.count('class="wire"') == 2
    assert words(graph).endswith("argued cited mine/sampled tested mine/max proved")
    assert "Not as expected: mine/first" in words(page.source)
    assert "expected: proved Claim It gives x. false Finding" in words(page.part("claim-mine/first"))


@pytest.mark.parametrize("name", ["mine.html", "shipped.html"])
def test_it_is_self_contained_and_escaped(folder, name):
    page = Page(folder / name)
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "iframe", "object"}
    assert not page.values("src") and not page.values("onerror") and not re.search(r"url\(|@import", page.source)
    assert {href.removeprefix("#") for href in page.values("href")} <= set(ids := page.values("id"))
    assert len(ids) == len(set(ids)) and str(folder) not in page.source and "{'" not in unescape(page.source)


def test_no_path_leads_into_an_installation():
    text = "at .venv/lib/python3.11/site-packages/constructions/a.py:3 (/usr/lib/python3/dist-packages/b.py)"
    assert without_installation(text) == "at constructions/a.py:3 (b.py)"


def test_a_figure_that_fails_costs_only_itself(verify):
    source = """
from verify.figures import Plot

@claim("mine/t", expected="cited", figures=[lambda: 3, lambda: Plot("across", "up", {"line": [(1, 1)]}), lambda: 1 / 0])
def t():
    return Cited("so")
"""
    done = verify("all", "mine.py", "--html", "r.html", source=source)
    assert done.code == 2 and "cited" in done.out and "a figure must be" in done.err
    card = words(Page(Path("r.html")).part("claim-mine/t"))
    assert card.count("A figure is missing here") == 2 and "across" in card and "Not checked here: so" in card


def test_a_certificate_with_no_claim_is_reported(verify):
    Path("proofs").mkdir()
    Path("proofs/<b>.json").touch()
    done = verify("all", ".", "--html", "r.html", source='c = Claim("t", lambda: Cited("so"), "", expected="cited")')
    page = Page(Path("r.html"))
    assert done.code == 2 and "a certificate with no claim" in page.source and "/<b>" not in page.source


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS.split(), timeout=180_000)
        (tab := browser.new_page()).set_default_timeout(120_000)
        yield tab
        browser.close()


@pytest.mark.parametrize("name", ["mine", "shipped"])
def test_it_fits_a_desktop_and_a_phone(browser, folder, name):
    browser.goto((folder / f"{name}.html").as_uri())
    browser.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert browser.locator("figure .scroll svg").count() >= 6
    for width in (1280, 340):
        browser.set_viewport_size({"width": width, "height": 800})
        assert browser.evaluate(MEASURE) == dict.fromkeys(("overflow", "loaded", "injected", "blank", "clipped"), 0)
    assert name != "mine" or browser.locator(".sentence").first.inner_text() == HOSTILE


def test_the_keyboard_leads_from_the_summary_to_a_claim_and_its_weights(browser, folder):
    def tab_to(selector):
        for _ in range(60):
            browser.keyboard.press("Tab")
            if browser.evaluate("selector => document.activeElement.matches(selector)", selector):
                assert browser.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return
        pytest.fail(f"the keyboard does not reach {selector}")

    browser.set_viewport_size({"width": 340, "height": 800})
    browser.goto("about:blank")
    browser.goto((folder / "shipped.html").as_uri())
    tab_to('a[href="#claim-lookup/bias-one-half"]')
    browser.keyboard.press("Enter")
    card = browser.locator("article:target")
    weight = card.get_by_text("unit[j, j2]: -1/2")
    assert abs(card.bounding_box()["y"]) < 5 and not weight.is_visible()
    tab_to(":target summary")
    browser.keyboard.press("Enter")
    assert weight.is_visible()
    tab_to(':target a[href^="#network"]')
    browser.keyboard.press("Enter")
    assert browser.locator(".network:target h3").inner_text() == "the net of lookup/bias-one-half"
    hidden = "[...document.querySelectorAll('figure .scroll')].filter(box => box.scrollWidth > box.clientWidth + 1)"
    assert set(browser.evaluate(hidden + ".map(box => box.tabIndex)")) == {0}


def test_it_prints_whole(browser, folder):
    import pypdfium2

    browser.goto("about:blank")
    browser.goto((folder / "shipped.html").as_uri())
    pages = pypdfium2.PdfDocument(browser.pdf(format="A4"))
    printed = "".join("".join(page.get_textpage().get_text_range().split()) for page in pages)
    for claim in json.loads((folder / "shipped.json").read_text(encoding="utf-8")).values():
        assert claim["statement"][-1].replace(" ", "") in printed  # it stands last, in a part that is folded on screen
    assert "unit[j,j2]:-1/2" in printed
    browser.set_viewport_size({"width": 700, "height": 1000})
    browser.emulate_media(media="print")
    cut_off = "[...document.querySelectorAll('svg')].filter(svg => svg.getBoundingClientRect().right > 701).length"
    assert browser.evaluate(cut_off) == 0
    browser.emulate_media(media="screen")
