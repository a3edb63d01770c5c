import random
from functools import partial
from itertools import islice

import numpy as np
import pytest

from verify import Head, Layer, Malformed, block, blocks, known, positional
from verify.looped import LoopedTransformer, Trace


def test_it_agrees_with_numpy():
    draw, moved = random.Random(4), 0
    x, h, u = block("x", 3), block("h", 2), block("u", 4)
    shapes = {"q": (3, 2), "k": (3, 2), "v": (3, 3), "up": (3, 4), "b": (4,), "down": (4, 3), "at": (3, 3)}
    for causal in (False, True) * 8:
        w = {name: np.reshape(draw.choices([-1, 0, 1], k=np.prod(shape)), shape) for name, shape in shapes.items()}
        t = {name: known(name, values.tolist()) for name, values in w.items()}
        head = Head(q=x.to(h, t["q"]), k=x.to(h, t["k"]), v=x.to(x, t["v"]))
        layer = Layer([head], x.to(u, t["up"]) + u.fill(t["b"]), u.to(x, t["down"]))
        position = positional(lambda p, _, at=t["at"]: x.fill(partial(at, p)))
        net, state = LoopedTransformer([x], layer, 3, causal, 2, position), np.zeros((3, 3))

        def fit(values):
            return np.clip(np.round(np.round(values, 9)), -2, 2)

        for rows in islice(net.states(), 3):
            state = fit(state + w["at"])
            weights = np.exp(state @ w["q"] @ (state @ w["k"]).T / np.sqrt(2))
            weights = np.tril(weights) if causal else weights
            state = fit(state + fit(weights @ state @ w["v"] / weights.sum(1, keepdims=True)))
            state = fit(state + fit(np.maximum(state @ w["up"] + w["b"], 0)) @ w["down"])
            assert [[row.get(("x", (j,)), 0) for j in range(3)] for row in rows] == state.tolist()
            moved += state.any()
    assert moved > 40


def test_the_channels_are_those_of_the_control_row():
    halt, emit, bit, late = blocks("halt emit bit late")
    layer = Layer(up=emit.to(late, 1) - late.fill(2), down=emit.fill(1) + late.to(halt, 1))
    position = positional(lambda p, _: bit.fill(p == 0) + halt.fill(p == 1))
    assert LoopedTransformer([halt, emit, bit], layer, 2, True, 3, position).run(10) == Trace("111", 4)
    with pytest.raises(Malformed, match="bit is written, but is not in the state"):
        LoopedTransformer([halt, emit], layer, 2, True, 3, position)


def test_the_parameters_include_each_head_and_each_row_of_the_position_term():
    x, h, u = blocks("x h u")
    head = Head(q=x.to(h, 2), k=x.to(h, 0), v=x.to(h, 3), o=h.to(x, 4))
    layer = Layer([head], x.to(u, 5) + u.fill(6) + x.to(u, 2), u.to(x, -1))
    net = LoopedTransformer([x], layer, 3, True, 1, positional(lambda p, _: x.fill(10 * p)))
    assert sorted(net.parameters()) == [-1, 2, 3, 4, 6, 7, 10, 20]
