"""`verify model` against running every input through numpy, on three models that this builds.

    python -m tests.benchmarks.models [CORPUS]

CORPUS is optional: a folder of model folders, with their reference verdicts in verdicts.json.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.small_models import files, histogram, previous, sorter
from verify.models import write_model

from .measure import command, seconds

BATCH, BATCHES = 512, 4
MAY_BE_UNCOUNTED = ("softmax_leak_v100", "frac_prevs_maxlen64", "agg_categorical_mean", "sort_minkey2")
# Each model, and the numbers of its right outputs for a batch of rows of its embedding. None is any output.
MODELS = {
    "histogram": (lambda: histogram("abcdefgh", 9), lambda x: (x[:, :, None] == x[:, None, :]).sum(-1)),
    "previous token": (lambda: previous("abcdefgh", 9), lambda x: x[:, :-1]),
    "sorting": (lambda: sorter(6, 8), lambda x: np.sort(x)),
}


def checked(folder, *options):
    run = command("model", folder, "--json", "--budget=3600", *options, exits=(0, 1, 3))
    return json.loads(run.output)["claims"][0], run


def logits(meta, w, ids):
    """The forward pass of a model with one head in each layer and no mask, in float32."""

    def linear(x, key):
        return (x.reshape(-1, x.shape[-1]) @ w[f"{key}/w"] + w[f"{key}/b"]).reshape(*x.shape[:-1], -1)

    x = w["token_embed/embeddings"][ids] + w["pos_embed/embeddings"][: ids.shape[1]]
    for layer in (f"transformer/layer_{n}" for n in range(meta["config"]["num_layers"])):
        q, k, v = (linear(x, f"{layer}/attn/{name}") for name in ("query", "key", "value"))
        scores = q @ k.transpose(0, 2, 1) / meta["config"]["key_size"] ** 0.5
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        x = x + linear(weights / weights.sum(-1, keepdims=True) @ v, f"{layer}/attn/linear")
        x = x + linear(np.maximum(linear(x, f"{layer}/mlp/linear_1"), 0), f"{layer}/mlp/linear_2")
    return linear(x, "unembed") if "unembed/w" in w else x[..., meta["output"]["residual_indices"]]


def enumeration(folder, right):
    """The number of inputs, and the seconds to run them all in batches, scaled from a sample of each length."""
    meta, arrays = files(folder)
    inputs, rng, count, total = meta["input"], np.random.default_rng(0), 0, 0.0
    rows, arrays = list(map(inputs["tokens"].index, inputs["vocab"])), {k: a.astype("f4") for k, a in arrays.items()}

    def run(batches):
        for words in batches:
            ids = words if inputs["bos_id"] is None else np.insert(words, 0, inputs["bos_id"], axis=1)
            got, wanted = logits(meta, arrays, ids).argmax(-1), right(words)
            if not (got[:, got.shape[1] - wanted.shape[1] :] == wanted).all():
                sys.exit(f"numpy does not get the right answers from {folder.name}")

    for length in range(1, inputs["max_len_without_bos"] + 1):
        batches = rng.choice(rows, (BATCHES, BATCH, length))
        total += seconds(lambda batches=batches: run(batches)) / (BATCHES * BATCH) * len(rows) ** length
        count += len(rows) ** length
    return count, total


def built_models() -> bool:
    passed = True
    for name, (build, right) in MODELS.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_model(build(), folder := Path(scratch, name))
            claim, run = min((checked(folder) for _ in range(3)), key=lambda found: found[1].cpu)
            count, slow = enumeration(folder, right)
        print(f"{name}: {claim['verdict']} on {count:,} inputs in {run.cpu:.2f} s and {run.megabytes} MB", end="; ")
        print(f"numpy takes {slow:,.0f} s (scaled), {slow / run.cpu:,.0f} times as long", flush=True)
        passed &= claim["verdict"] == "proved" and run.cpu < slow
    return passed


def mistakes(folder, reference, claim):
    if reference["verdict"] != "refuted":
        return [] if (claim["verdict"], claim["proved_up_to"]) == ("proved", reference["max_len"]) else ["verdict"]
    if claim["verdict"] != "refuted" or len(claim["witness"]["input"]) != reference["shortest_length"]:
        return ["verdict or shortest length"]
    count = checked(folder, "--count")[0]["failing_inputs"]
    if count is None and folder.name in MAY_BE_UNCOUNTED:
        print(f"{folder.name}: the failing inputs are not counted")
        return []
    return [] if count == reference["failing_inputs"] else ["count"]


def corpus(folder: Path) -> bool:
    runs, wrong = [], 0
    for name, reference in json.loads((folder / "verdicts.json").read_text()).items():
        claim, run = checked(folder / name)
        runs.append(run)
        wrong += bool(found := mistakes(folder / name, reference, claim))
        faults = "".join(f"  WRONG {what}" for what in found)
        print(f"{name:24} {claim['verdict']:8} {run.cpu:6.1f} s {run.megabytes:5} MB{faults}", flush=True)
    cpu, megabytes = sum(run.cpu for run in runs), max(run.megabytes for run in runs)
    print(f"{len(runs) - wrong} of {len(runs)} agree, in {cpu:.1f} s and at most {megabytes} MB")
    return not wrong


if __name__ == "__main__":
    if len(sys.argv) > 2 or sys.argv[-1].startswith("-"):
        sys.exit(__doc__)
    sys.exit(not all([built_models(), *(corpus(Path(folder)) for folder in sys.argv[1:])]))
