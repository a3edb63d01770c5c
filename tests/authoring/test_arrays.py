import subprocess
import sys
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from verify import Head, Layer, Malformed, Size, Transformer, block, blocks, from_array, position_table
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.reals import rational
from verify.kernel.language.functions import Given
from verify.kernel.language.nodes import walk
from verify.kernel.limits import Work
from verify.kernel.networks.instances import Instance
from verify.models import computes, model

a, b, ab = block("a", 2), block("b", 3), block("ab", 2, 3)


class Tensor:
    """All that is used of a torch tensor."""

    def __init__(self, rows):
        self.shape, self.tolist = (len(rows), len(rows[0])), lambda: rows


def tensor(rows):
    try:
        import torch
    except ImportError:
        return Tensor(rows)
    return torch.tensor(rows, requires_grad=True)


def rows_of(matrix):
    instance = Instance(Evaluator({node.symbol: node for node in walk(matrix) if isinstance(node, Given)}, Work()))
    rows = instance.flatten(matrix, matrix.sources, matrix.targets)
    return [{column: rational(value) for column, value in row.items()} for row in rows]


@pytest.mark.parametrize(
    ("dtype", "exact"),
    [
        (np.float16, Fraction(819, 8192)),
        (ml_dtypes.bfloat16, Fraction(205, 2048)),
        (np.float32, Fraction(13421773, 134217728)),
        (np.float64, Fraction(3602879701896397, 2**55)),
    ],
)
def test_a_weight_has_its_exact_stored_value(dtype, exact):
    assert rows_of(from_array(np.array([0.1, -0.0], dtype), None, a)) == [{0: exact}]


def test_extremes_are_kept():
    assert rows_of(from_array(np.array([5e-324, 2.0**1000]), None, a)) == [{0: Fraction(1, 2**1074), 1: 2**1000}]
    assert rows_of(from_array(np.array([2**62, 0]), None, a) * 2**62) == [{0: 2**124}]


def test_tensors_and_arrays_give_the_same_rows():
    rows = [[0.5, 0.0, -2.0], [0.0, 3.0, 0.0]]
    for array in (tensor(rows), np.array(rows), np.array(rows).T.copy().T):
        assert rows_of(from_array(array, a, b)) == [{0: Fraction(1, 2), 2: -2}, {1: 3}]


def test_a_block_with_several_indices_or_none():
    values, single = np.arange(12).reshape(2, 3, 2), block("single")
    wanted = [{j: v for j, v in enumerate(row) if v} for row in values.reshape(6, 2).tolist()]
    assert rows_of(from_array(values, ab, a)) == rows_of(from_array(values.reshape(6, 2), ab, a)) == wanted
    assert rows_of(from_array(np.array([1, 2]), a, single)) == rows_of(from_array(np.array([[1], [2]]), a, single))
    assert rows_of(from_array(np.float32(2), None, single)) == [{0: 2}]


@pytest.mark.parametrize(
    ("array", "source", "message"),
    [
        (np.zeros((3, 2)), a, r"shape \(3, 2\), but its blocks need \(2, 3\).*transpose"),
        (np.zeros((4, 4)), a, "but its blocks need"),
        (np.array([0, np.nan, 0]), None, r"the array w holds nan at \[1\]"),
        (np.array([0, 0, -np.inf]), None, r"holds -inf at \[2\]"),
        (np.array([0, 1j, 0]), None, "finite real numbers"),
        (np.ma.masked_array([1.0, 2, 3], [0, 1, 0]), None, "holds None"),
        ([0.1, 0.2, 0.3], None, "must be a NumPy array or a torch tensor"),
        (np.zeros((2, 3)), block("k", Size("K")), "the size of the block k must be a number"),
    ],
)
def test_bad_arrays(array, source, message):
    with pytest.raises(Malformed, match=message):
        from_array(array, source, b, name="w")


def test_a_model_made_of_arrays():
    vocab, tok, out = blocks("vocab tok out", 2)
    place, key = blocks("place key", 4)
    head = Head(
        q=from_array(50 * np.eye(4, k=-1), place, key),
        k=from_array(np.eye(4), place, key),
        v=from_array(np.eye(2), tok, out),
    )
    embed, unembed = from_array(np.eye(2), vocab, tok), from_array(tensor([[1.0, 0.0], [0.0, 1.0]]), out, vocab)
    net = Transformer(embed, [Layer([head])], unembed, causal=True, position=position_table(np.eye(4), place))
    assert computes(model(net, max_len=4), "x[max(i-1, 0)]").settle().verdict == "proved"
    assert computes(model(net, max_len=4), "x[i]").settle().witness["input"] == [0, 1]
    with pytest.raises(Malformed, match="the position term does not reach inputs of length 5"):
        model(net, max_len=5)


def test_importing_the_package_loads_no_array_library():
    code = "import sys, verify.models; sys.exit(bool({'numpy', 'torch', 'jax', 'safetensors'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
