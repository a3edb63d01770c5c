"""The public API, and the reference corpus of compiled models."""

import json
import os
from fractions import Fraction
from pathlib import Path

import pytest

from tests.common import ROOT, claims_in, command
from tests.small_models import files, histogram, load, previous
from verify import Malformed, Procedure, Transformer, block, known
from verify.models import computes, model, read_model

CORPUS = Path(os.environ.get("VERIFY_REFERENCE_DATA", "none")) / "tracr"
VERDICTS = json.loads((CORPUS / "verdicts.json").read_text()) if CORPUS.is_dir() else {}
SLOWEST = {
    "sort_v16_n12",
    "shuffle_dyck2_n12",
    "hist_v26_n32",
    "sort_v8_n10",
    "softmax_leak_v100",
}  # benchmarks/models.py checks these too
UNCOUNTED = {"frac_prevs_maxlen64"}
with_corpus = pytest.mark.skipif(not VERDICTS, reason="VERIFY_REFERENCE_DATA is not set")


def test_the_claim_is_a_procedure_that_states_its_weights():
    statement = computes(previous(), where="n > 1")
    assert isinstance(statement, Procedure)
    text = "\n".join(statement.describe())
    for part in ("with `n > 1`", "x[i-1] if i else None", "['a', 'b', 'c']", "tok[i] -> out[j]: [i == j]"):
        assert part in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tokens": "ab"}, "the embedding has 3 rows, but there are 2 tokens"),
        ({"outputs": "ab"}, "the unembedding writes 3 numbers, but the output needs 2"),
        ({"numerical": True}, "the unembedding writes 3 numbers, but the output needs 1"),
        ({"bos": "BOS"}, "not one of the tokens"),
        ({"tokens": [1, 2, object()]}, "must be strings, exact numbers"),
        ({"max_len": 10**6}, "the limit of 1,024"),
    ],
)
def test_names_that_do_not_fit_the_weights(options, message):
    with pytest.raises(Malformed, match=message):
        model(previous().net, **{"max_len": 2, **options})


def test_the_example_in_the_manual_is_a_claim_that_holds(tmp_path):
    page = (ROOT / "docs" / "models.md").read_text("utf-8")
    (tmp_path / "mine.py").write_text(page.split("```python")[1].split("```")[0])
    done = command("all", tmp_path / "mine.py", "--json")
    assert (done.returncode, claims_in(done)["mine/previous"]["inputs"]) == (0, (3**21 - 3) // 2)


def test_two_tables_cannot_share_a_name():
    a = block("a", 1)
    net = Transformer(a.to(a, known("w", [[1]])), [], a.to(a, known("w", [[2]])), causal=False)
    with pytest.raises(Malformed, match="two different things are named w"):
        model(net, max_len=1)


def test_an_output_named_by_a_rounded_fraction_is_no_refutation():
    subject = model(previous().net, max_len=2, outputs=[0, 1 / 3, 2 / 3])
    with pytest.raises(Malformed, match=r"wants exactly 1/3, but that output is named 0\.3333"):
        computes(subject, "x[i-1] / 3 if i else None").settle()


def test_more_inputs_than_can_be_printed():
    vocab, out = block("vocab", 20_000), block("out")
    subject = model(Transformer(vocab.to(out, 0), [], out.to(out, 1), causal=False), max_len=1024, numerical=True)
    with pytest.raises(Malformed, match="more than the limit of 10"):
        computes(subject, "0")


def test_a_claim_needs_a_model_and_a_spec():
    with pytest.raises(Malformed, match="expected a model"):
        computes(histogram().net, "n")
    with pytest.raises(Malformed, match="comes with no spec"):
        computes(model(histogram().net, max_len=1))


@with_corpus
@pytest.mark.parametrize("name", sorted(VERDICTS.keys() - SLOWEST))
def test_the_reference_verdict(name):
    reference = VERDICTS[name]
    outcome = computes(read_model(CORPUS / name), count=name not in UNCOUNTED).settle()
    assert outcome.verdict == ("refuted" if reference["verdict"] == "refuted" else "proved")
    assert outcome.extra["all_inputs"] == reference["inputs"]
    assert outcome.extra["proved_up_to"] == (reference["shortest_length"] or reference["max_len"] + 1) - 1
    if name not in UNCOUNTED:
        assert outcome.extra["failing_inputs"] == (reference["failing_inputs"] or 0)
    if outcome.witness:
        rows = map(json.loads, (CORPUS / name / "expected.jsonl").read_text().splitlines())
        row = next(row for row in rows if row["input"] == outcome.witness["input"])
        assert not row["agree"]
        assert row["rasp"][outcome.witness["position"]] == outcome.witness["expected"]


@with_corpus
@pytest.mark.parametrize(
    ("name", "tokens", "wanted", "got"),
    [
        ("length_long", ["a"] * 10, 10, 9),
        ("negative_map", [1], -1, 0),
        ("agg_categorical_mean", [1, 2], Fraction(3, 2), 1),
    ],
)
def test_faults_that_users_reported(name, tokens, wanted, got):
    witness = computes(read_model(CORPUS / name)).settle().witness
    assert (witness["input"], witness["expected"], witness["got"]) == (tokens, wanted, got)


@with_corpus
def test_undefined_outputs_are_in_the_scope():
    assert "None accepts any output" in computes(read_model(CORPUS / "issue25_none")).settle().scope


@with_corpus
def test_reverse_read_from_the_first_coordinates_is_refuted():
    meta, arrays = files(CORPUS / "reverse")
    meta["output"]["residual_indices"] = [0, 1, 2]
    assert computes(load(meta, arrays)).settle().verdict == "refuted"


@with_corpus
def test_bfloat16_breaks_a_right_model():
    assert computes(read_model(CORPUS / "length_long_exact1000", dtype="bfloat16")).settle().verdict == "refuted"
