"""An iterator is as good as a list, however often it is read."""

import pytest

from verify import (
    Head,
    Input,
    Layer,
    ReluNet,
    Size,
    Table,
    Transformer,
    blocks,
    claim,
    eq,
    exists,
    forall,
    from_rows,
    given,
    holds,
    known,
    relu_net,
)
from verify.kernel import codec
from verify.looped import Affine, LoopedNet, Net, loop, looped_net, nonzeros, state_is
from verify.systems import appending, control_tokens, summarising, watch

K, x = Size("K"), Input("x")
a, b = blocks("a b", 2)
channels, wire = list(blocks("halt emit bit")), a.to(a, eq)
head, model = Head(wire, wire, wire), Table("f", [K, K, K], below=K)
looped = looped_net([*channels, a], wire)

USES = {
    "shape": (lambda it: Table("f", it, below=K), [K, K]),
    "known": (lambda it: known("T", it), [[1, 2], [3, 4]]),
    "a row of known": (lambda it: known("T", [it]), [1, 2]),
    "rows": (lambda it: from_rows(it, a, b), [[1, 2], [3, 4]]),
    "inputs": (lambda it: relu_net(it, wire), [a, b]),
    "ReluNet": (lambda it: ReluNet([a], it), [wire, wire]),
    "heads": (lambda it: Layer(heads=it), [head, head]),
    "layers": (lambda it: Transformer(b.to(a, eq), it, wire, True), [Layer([head])]),
    "forall": (lambda it: forall(it, lambda i: i >= 0), [K]),
    "holds": (lambda it: holds(x >= 0, where=it), [given(x >= 1)]),
    "exists": (lambda it: exists(x <= 0, where=it), [given(x >= 1)]),
    "state": (lambda it: looped_net(it, wire), [*channels, a]),
    "LoopedNet": (lambda it: LoopedNet([*channels, a], it), [wire]),
    "blocks": (lambda it: holds(state_is(loop(looped), 1, a.fill(7), blocks=it)), [a]),
    "nonzeros": (nonzeros, [wire]),
    "weights": (lambda it: Affine(3, 3, it), [(0, 1, 1)]),
    "Net": (Net, [Affine(3, 3)]),
    "halting": (lambda it: appending(3, it).process(model), [0, 1]),
    "halting of a summary": (lambda it: summarising(3, 2, it).process(model), [0, 1]),
    "controls": (lambda it: control_tokens(it, [0]).process(model), [1, 2]),
    "models": (lambda it: watch(appending(3, [0]), it, 3, lambda p: 1).execution, [model]),
}


@pytest.mark.parametrize(("use", "items"), USES.values(), ids=USES)
def test_an_iterator_is_as_good_as_a_list(use, items):
    generator = (item for item in items)
    assert codec.encode(use(generator)) == codec.encode(use(generator)) == codec.encode(use(items))


def test_a_manager_keeps_its_halting_tokens():
    manager = appending(3, iter([0, 1]))
    first, second = manager.process(model), manager.process(model)
    assert codec.encode(first) == codec.encode(second) == codec.encode(appending(3, [0, 1]).process(model))


def test_a_claim_keeps_what_it_rests_on():
    made = claim("a/b", assumes=iter(["c/d"]))(lambda: holds(x == x))
    assert list(made.assumes) == list(made.assumes) == ["c/d"]
