"""`verify show`."""

import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy
import pytest

from tests.users import table

AWKWARD = r'''
K, c = Size("K"), Parameter("c", above=0)
g = RealTable("g", [K])
vocab, x_1, π = blocks("vocab x_1 π", K)
steps = recursive("steps", lambda self, n: when(n <= 0, c, 2 * self(n - 1)))

@construction("awkward")
def awkward():
    r"""100% of $5 & {more}: a_b ^ ~ # \input{secret} \end{document} λ ≤ β ~~ é 中 "q" `x_$`"""
    inner = x_1.to(π, lambda i, j: when((i > j) | ~(i <= 0), g(i) / c, -sqrt(2) * exp(Fraction(1, 2)))) + π.fill(3)
    up = inner @ π.to(π, eq) + x_1.to(π, lambda i, j: steps(i) * (i == j)) + π.fill(sqrt(E))
    position = positional(lambda p, n: x_1.fill(lambda j: p / n + known("t", [5, 7])(0) * j))
    layers = [Layer(up=up, down=π.to(x_1, eq))]
    return Transformer(vocab.to(x_1, eq), layers, x_1.to(vocab, eq), False, position)
'''


def dense(matrix, **names):
    array = numpy.zeros((len(matrix["rows"]), len(matrix["columns"])))
    for i, j, entry in matrix["entries"]:
        array[i, j] = eval(entry.replace("[", "(").replace("]", ")"), {"e": math.e, **vars(math), **names})
    return array


def by_name(done):
    return {matrix["name"]: matrix for matrix in done.data["matrices"]}


def appendix_b(K):
    eye, ones, e = numpy.eye(K), numpy.ones((1, K)), math.e
    unmix = numpy.kron([[e, -1], [-1, e]], eye) / (e - 1)
    return {
        "layer 1 head 1 q": math.sqrt(K) * (1 - eye),
        "layer 1 head 2 q": math.sqrt(K) * eye,
        "layer 1 up": unmix @ numpy.vstack([numpy.kron(eye, ones), numpy.kron(ones, eye)]),
        "layer 1 down": numpy.eye(K * K),
    }


def test_a_claim_is_shown_in_full(verify):
    done = verify("show", "lookup/computes-f", "--set", "bias=-9/10")
    assert done.code == 0 and "Lemma 5.3" in done.out and "unit[j, j2]: -9/10" in done.out
    assert verify("show", "lookup/computes-f", "--json").data["format"] == "claim/1"


def test_without_sizes_the_entries_are_formulas(verify):
    done = verify("show", "lookup")
    assert "tok[i] -> h[j]: sqrt(K) * [i != j]" in done.out and "--set K=" in done.out


@pytest.mark.parametrize("K", [1, 3])
def test_the_matrices_are_those_of_the_paper(verify, K):
    found = by_name(verify("show", "lookup", "--set", f"K={K}", "--json"))
    for name, wanted in appendix_b(K).items():
        assert numpy.allclose(dense(found[name]), wanted), name
    assert found["layer 1 up"]["bias"] == [[j, "-1"] for j in range(K * K)]


def test_entries_stay_symbolic_until_a_table_is_given(verify):
    def f(a, b):
        return (2 * a + b * b) % 3

    symbolic = by_name(verify("show", "lookup", "--set", "K=3", "--json"))["unembed"]
    given = by_name(verify("show", "lookup", "--table", table(Path("f.csv"), range(3), f), "--json"))["unembed"]
    assert [5, 0, "[f(1, 2) == 0]"] in symbolic["entries"]
    assert given["entries"] == [[3 * a + b, f(a, b), "1"] for a in range(3) for b in range(3)]
    assert (dense(symbolic, f=f) == dense(given)).all()


def test_the_text_is_a_labelled_grid_or_else_a_list(verify):
    small, large = (verify("show", "lookup", "--set", f"K={K}").out for K in (2, 6))
    assert re.search(r"prev\[0\] +1 +e / \(e - 1\) +-1 / \(e - 1\) +0\n", small)
    assert "  prev[0] -> unit[0,1]: e / (e - 1)\n" in large


def test_what_is_known_is_worked_out_around_what_is_not(verify):
    found = by_name(verify("show", "awkward", "mine.py", "--set", "K=2", "--json", source=AWKWARD))
    root = -math.sqrt(2 * math.e)
    up = dense(found["layer 1 up"], c=4, g=lambda i: 12, steps=lambda n: 4 * 2**n)
    assert numpy.allclose(up, [[root + 4, root], [3, 3 + 8]])
    assert found["position"]["bias"] == [[0, "p / n"], [1, "p / n + 5"]]
    assert "about 4.6487212707" in found["layer 1 up"]["bias"][0][1]
    assert verify("show", "awkward", "mine.py", "--set", "K=2").out.count("steps(n) = c * 2^n, or c if n < 0") == 1


def test_a_concrete_looped_net_is_shown(verify):
    source = """
from verify.looped import Affine, Net

@construction("tiny")
def tiny():
    return Net((Affine(3, 3, ((0, 1, Fraction(1, 2)),), ((1, -1),)),))
"""
    layer = by_name(verify("show", "tiny", "mine.py", "--json", source=source))["layer 1"]
    assert (layer["entries"], layer["bias"]) == ([[1, 0, "1/2"]], [[1, "-1"]])
    assert "tiny" in verify("list", "mine.py").out


def test_the_latex_holds_the_same_matrices(verify):
    code = verify("show", "lookup", "--set", "K=3", "--latex").out
    names = {"W_{Q}^{(1,1)}": "layer 1 head 1 q", "W_{1}^{(1)}": "layer 1 up", "W_{2}^{(1)}": "layer 1 down"}
    for symbol, name in names.items():
        body = re.search(re.escape(symbol) + r" = [^\n]*\n(.*?)\n\\end\{array", code, re.DOTALL)[1]
        body = re.sub(r"\\frac\{(.*?)\}\{(.*?)\}", r"(\1)/(\2)", re.sub(r"\\sqrt\{(\d)\}", r"\1**.5", body))
        rows = [row.split("&") for row in body.replace(r"\hline", "").split("\\\\")]
        assert numpy.allclose([[eval(x.strip(), {"e": math.e}) for x in row] for row in rows], appendix_b(3)[name])


def test_the_latex_of_a_claim_is_that_of_its_own_weights(verify):
    code = verify("show", "lookup/bias-one-half", "--latex").out
    assert r"b_{1}^{(1)}[{\text{unit}}_{j, j_{2}}] = -\frac{1}{2}" in code
    assert r"W_{1}^{(1)} = M_{1} M_{2}" in code and r"\sqrt{K}\,{[i \ne j]}" in code


def test_a_construction_comes_with_the_theorems_that_cover_it(verify):
    def theorems(*arguments):
        return re.findall(r"paragraph\{(.*?) \(\\texttt\{(.*?)\}", verify("show", *arguments, "--latex").out)

    source = """
K = Size("K", max=5)
x, one, out = Input("x", min=0), block("one"), block("out")

@construction("scale")
def scale(bias=0):
    return relu_net(one, one.to(out, K) + out.fill(bias))

grows = Claim("grows", lambda: holds(outputs(scale(), x)[0] >= x), "")
stays = Claim("stays", lambda: holds(outputs(scale(), x)[0] == x), "", expected="refuted")
other = Claim("other", lambda: holds(outputs(scale(1), x)[0] > x), "")
"""
    both, latex = (
        [("Theorem", "grows"), ("Refuted claim", "stays")],
        verify("show", "grows", "mine.py", "--latex", source=source),
    )
    assert r"For every integer $K \in [1, 5]$ and every real $x \ge 0$:" in latex.out
    assert theorems("scale", "mine.py") == theorems("scale", "mine.py", "--set", "K=2") == both
    assert theorems("scale", "mine.py", "--set", "bias=1") == [("Theorem", "other")]
    assert theorems("grows", "mine.py", "--set", "K=2") == [("Statement with K = 2", "grows")]
    assert {name for _, name in theorems("permutation")} >= {"permutation/prints", "permutation/nonzeros"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_the_latex_compiles_and_fits_the_page(verify):
    parts = [
        verify("show", "awkward", "mine.py", "--latex", source=AWKWARD),
        verify("show", "awkward", "mine.py", "--latex", "--set", "K=2"),
        verify("show", "lookup", "--latex", "--set", "K=4"),
        verify("show", "permutation", "--latex", "--set", "pi=1,2,3,4,5,6,7,8,0"),
        *(verify("show", name, "--latex") for name in ("relu/max", "code/kraft", "two-token/bb4", "count/classes")),
    ]
    assert all(part.code == 0 for part in parts) and r"\input" not in parts[0].out
    body = "\n".join(part.out for part in parts)
    assert body.isascii() and r"\ensuremath{\lambda} \ensuremath{\le}" in body
    document = rf"\documentclass{{article}}\usepackage{{amsmath,graphicx}}\begin{{document}}{body}\end{{document}}"
    Path("paper.tex").write_text(document, encoding="utf-8")
    line = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lokup"], "did you mean lookup"),
        (["lookup", "--set", "k=3"], "--set k: lookup has no parameter"),
        (["lookup", "--set", "K=0"], "out of range"),
        (["lookup", "--set", "K=1000000000000"], "set smaller sizes"),
        (["lookup/computes-f", "--table", "f.csv"], "is a claim"),
    ],
)
def test_bad_input_is_named(verify, arguments, message):
    assert verify("show", *arguments).refused(message)
