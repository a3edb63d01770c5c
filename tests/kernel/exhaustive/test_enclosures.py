"""A high-precision forward pass lies inside the intervals, however coarsely they are merged."""

import itertools

import pytest

from tests.small_models import Oracle, dense, files, load, previous, sorter
from verify.kernel.exhaustive.boxes import TooWide, ends
from verify.kernel.exhaustive.diagrams import Forest
from verify.kernel.exhaustive.enclosures import Enclosures, Words
from verify.kernel.limits import Work
from verify.models import write_model


def widest(meta, arrays, length, rungs):
    """For each rung that gives intervals: the greatest width, once every true output is seen to be inside."""
    model, oracle, widths = load(meta, arrays), Oracle(meta, arrays), {}
    words = itertools.product(range(len(model.vocab)), repeat=length)
    truth = {word: oracle([model.vocab[t] for t in word]) for word in words}
    for precision, resolution in rungs:
        work, start, one = Work(), len(model.prefix), 2**precision
        enclosures = Enclosures(model.instance(work), Forest(work), precision, resolution)
        choices = [[row] for row in model.prefix] + [model.rows] * length
        try:
            logits = Words(enclosures, choices, start).run(model.checked.graph)["logits"]
            logits = [logits(start + i) for i in range(length)]
        except TooWide:
            continue
        for (word, rows), i in itertools.product(truth.items(), range(length)):
            box = ends(enclosures.total(logits[i][word[i]]).at(dict(enumerate(word))))
            for coordinate, value in zip(model.logits(enclosures.instance), rows[i], strict=True):
                low, high = box.get(coordinate, (0, 0))
                assert min(value * one - low, high - value * one) > -(2**-200)  # the oracle rounds too
                widths[precision, resolution] = max(widths.get((precision, resolution), 0), (high - low) / one)
    return widths


@pytest.mark.parametrize("seed", range(6))
def test_random_models(seed):
    meta, arrays = dense(seed, causal=seed % 2 == 0, bos=seed % 3 > 0, width=6, density=[1, 0.5, 0.3][seed // 2])
    widths = widest(meta, arrays, 3, [(128, 1), (128, 4), (40, 12), (128, 100)])
    assert widths[128, 100] < 2**-80
    assert len(widths) > 2


@pytest.mark.parametrize("build", [lambda: previous("abc", 3, coldness=3), lambda: sorter(2, 3)])
def test_compiled_models_whose_boxes_merge(tmp_path, build):
    write_model(build(), tmp_path)
    widths = widest(*files(tmp_path), 3, [(128, 0), (128, 3), (128, 100)])
    assert widths[128, 100] < 2**-80 < widths[128, 3]
