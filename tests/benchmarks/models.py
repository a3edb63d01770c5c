"""`verify model` on a corpus of compiled models: every verdict, and CPU time against two baselines.

    python tests/benchmarks/models.py CORPUS [BASELINE]

CORPUS is a folder of model folders, with their reference verdicts in verdicts.json. BASELINE is a script that takes a
model folder and prints its verdict as JSON. Times are those of whole processes, start-up included.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would count as CPU time

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

LARGE = ("hist_v26_n32", "reverse_v26_n16", "shuffle_dyck2_n12", "sort_v8_n10")
MAY_BE_UNCOUNTED = ("softmax_leak_v100", "frac_prevs_maxlen64", "agg_categorical_mean", "sort_minkey2")
ENUMERATED, BATCH, BATCHES = "hist_big", 512, 40


class Measured(NamedTuple):
    result: Any
    cpu: float
    megabytes: float


def measure(*arguments: object) -> Measured:
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, _, usage = os.wait4(process.pid, 0)
    return Measured(json.loads(output), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ours(folder: Path, *options: str) -> Measured:
    run = measure("-m", "verify", "model", folder, "--json", "--budget", "3600", *options)
    return run._replace(result=run.result["claims"][0])


def mistakes(folder: Path, reference: dict[str, Any], claim: dict[str, Any]) -> list[str]:
    if reference["verdict"] != "refuted":
        return [] if (claim["verdict"], claim["proved_up_to"]) == ("proved", reference["max_len"]) else ["verdict"]
    if claim["verdict"] != "refuted" or len(claim["witness"]["input"]) != reference["shortest_length"]:
        return ["verdict or shortest length"]
    count = ours(folder, "--count").result["failing_inputs"]
    if count is None and folder.name in MAY_BE_UNCOUNTED:
        print(f"{folder.name}: the failing inputs are not counted")
        return []
    return [] if count == reference["failing_inputs"] else ["count"]


def enumeration_seconds(folder: Path) -> float:
    """Batched float32 forward passes over every input of a one-head model, scaled from a sample of each length."""
    meta, w = json.loads((folder / "meta.json").read_text()), safetensors.numpy.load_file(folder / "model.safetensors")
    config, inputs, rng, total = meta["config"], meta["input"], np.random.default_rng(0), 0.0
    rows = [inputs["tokens"].index(token) for token in inputs["vocab"]]

    def linear(x: Any, layer: int, name: str) -> Any:
        key = f"transformer/layer_{layer}/{name}"
        return (x.reshape(-1, x.shape[-1]) @ w[f"{key}/w"] + w[f"{key}/b"]).reshape(*x.shape[:-1], -1)

    for length in range(1, inputs["max_len_without_bos"] + 1):
        batches = rng.choice(rows, (BATCHES, BATCH, length + 1))
        batches[:, :, 0] = inputs["bos_id"]
        start = time.process_time()
        for ids in batches:
            x = w["token_embed/embeddings"][ids] + w["pos_embed/embeddings"][: length + 1]
            for layer in range(config["num_layers"]):
                q, k, v = (linear(x, layer, f"attn/{name}") for name in ("query", "key", "value"))
                scores = q @ k.transpose(0, 2, 1) / config["key_size"] ** 0.5
                weights = np.exp(scores - scores.max(-1, keepdims=True))
                x = x + linear(weights / weights.sum(-1, keepdims=True) @ v, layer, "attn/linear")
                x = x + linear(np.maximum(linear(x, layer, "mlp/linear_1"), 0), layer, "mlp/linear_2")
            answers = x[:, 1:, meta["output"]["residual_indices"]].argmax(-1)
            if not (answers == (ids[:, 1:, None] == ids[:, None, 1:]).sum(-1)).all():
                sys.exit("the enumeration does not compute the histogram")
        total += (time.process_time() - start) / (BATCHES * BATCH) * len(rows) ** length
    return total


def main(corpus: Path, baseline: Path | None = None) -> int:
    references, wrong = json.loads((corpus / "verdicts.json").read_text()), 0
    runs, theirs = dict[str, Measured](), dict[str, Measured]()
    for name, reference in references.items():
        run = runs[name] = ours(corpus / name)
        line = f"{name:24} {run.result['verdict']:8} {run.cpu:6.1f} s {run.megabytes:5.0f} MB"
        if baseline:
            theirs[name] = measure(baseline, corpus / name)
            line += f"   baseline {theirs[name].result['verdict']:8} {theirs[name].cpu:6.1f} s"
        found = mistakes(corpus / name, reference, run.result)
        wrong += bool(found)
        print(line, *(f"WRONG {what}" for what in found), flush=True)
    print(f"{len(runs) - wrong} of {len(runs)} agree; at most {max(run.megabytes for run in runs.values()):.0f} MB")
    for title, names in (("the corpus", list(runs)), (", ".join(LARGE), LARGE)):
        seconds = sum(runs[name].cpu for name in names)
        other = sum(theirs[name].cpu for name in names) if baseline else None
        print(f"{title}: {seconds:.1f} s" + (f", baseline {other:.1f} s, {other / seconds:.1f} times" if other else ""))
    slow, fast = enumeration_seconds(corpus / ENUMERATED), runs[ENUMERATED].cpu
    print(f"{ENUMERATED}: {fast:.2f} s, numpy enumeration {slow:,.0f} s (scaled), {slow / fast:,.0f} times")
    return int(wrong > 0)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(*map(Path, sys.argv[1:])))
