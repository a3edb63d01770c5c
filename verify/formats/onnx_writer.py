"""A transformer or a feed-forward net as an ONNX graph in float32, by one more back end of the vector graph."""

import json
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from importlib.util import find_spec
from math import prod
from typing import Any, NamedTuple

from ..kernel.arithmetic.reals import Scalar
from ..kernel.errors import Malformed
from ..kernel.exhaustive.models import Model
from ..kernel.language.matrices import LENGTH, Block, Matrix, unique
from ..kernel.language.terms import variables
from ..kernel.limits import Work
from ..kernel.networks.graph import Add, Affine, Attend, Backend, Embed, Map, Operation, Results
from ..kernel.networks.instances import Instance, Sparse
from ..kernel.statements.feedforward import ReluNet, relu_graph
from ..support import limits

FORMAT = "weightproof-onnx/1"
OPSET, IR_VERSION = 18, 8  # old enough for the runtimes in common use


class Tensor(NamedTuple):
    """Its last axis has the coordinates of these blocks. With no coordinates, it is zero whatever `name` holds."""

    name: str
    blocks: tuple[Block, ...]


class Graph(Backend[Tensor]):
    """Each operation adds nodes. `exact` stays true while float32 holds every weight."""

    def __init__(self, instance: Instance, max_len: int = 1) -> None:
        if find_spec("onnx") is None:
            raise Malformed(
                'ONNX export needs the extra onnx: run pip install ".[onnx]" in a clone, or pip install onnx'
            )
        self.instance, self.max_len, self.exact = instance, max_len, True
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.room = limits.MODEL_BYTES // 4
        self.nearest: dict[Scalar, float] = {}

    @cached_property
    def length(self) -> str:
        return self.node("length", "Gather", self.node("shape", "Shape", "tokens"), self.integers(1))

    @cached_property
    def places(self) -> str:
        return self.node("positions", "Range", self.integers(0), self.length, self.integers(1))

    def node(self, name: str, operator: str, *inputs: str, **attributes: Any) -> str:
        from onnx.helper import make_node

        output = f"{name}/{len(self.nodes)}"
        self.nodes.append(make_node(operator, inputs, [output], output, **attributes))
        return output

    def constant(self, name: str, array: Any) -> str:
        from onnx.numpy_helper import from_array

        self.constants.append(from_array(array, name := f"{name}/c{len(self.constants)}"))
        return name

    def integers(self, values: int | Sequence[int]) -> str:
        import numpy

        return self.constant("integers", numpy.array(values, numpy.int64))

    def number(self, name: str, value: float) -> str:
        import numpy

        return self.constant(name, numpy.array(value, numpy.float32))

    def zeros(self, *shape: int) -> Any:
        import numpy

        self.room -= prod(shape)
        if self.room < 0:
            raise Malformed(f"the model's tensors are larger than the limit of {limits.MODEL_BYTES:,} bytes")
        return numpy.zeros(shape, numpy.float32)

    def filled(self, array: Any, rows: Sequence[Sparse]) -> Any:
        for i, row in enumerate(rows):
            array[i, list(row)] = list(map(self.float32, row.values()))
        return array

    def float32(self, value: Scalar) -> float:
        import numpy

        if value not in self.nearest:
            low, high = self.instance.evaluator.reals.bounds(value)
            if max(-low, high) > float(numpy.finfo(numpy.float32).max):
                raise Malformed("a weight is too large for float32")
            self.nearest[value] = float(numpy.float32(float(Fraction(low + high, 2))))
            self.exact &= low == high == self.nearest[value]
        return self.nearest[value]

    def width(self, blocks: Sequence[Block]) -> int:
        """Runtimes differ on axes of size zero, so there is always one column."""
        return max(1, sum(prod(self.instance.place(block)[1]) for block in blocks))

    def weights(self, name: str, matrix: Matrix, sources: Sequence[Block], targets: Sequence[Block]) -> str:
        array = self.zeros(self.width(sources), self.width(targets))
        return self.constant(name, self.filled(array, self.instance.flatten(matrix, sources, targets)))

    def arranged(self, x: Tensor, blocks: tuple[Block, ...]) -> str:
        """x over other blocks, with zeros in those that it lacks."""
        ours, wanted = self.instance.layout(x.blocks), list(self.instance.layout(blocks))
        if list(ours) == wanted and wanted:
            return x.name
        columns, name = [ours.get(c, -1) for c in wanted] or [-1], x.name
        if -1 in columns:
            name = self.node("padded", "Pad", name, self.integers([0, 1]), "", self.integers([-1]))
        return self.node("arranged", "Gather", name, self.integers(columns), axis=-1)

    def embed(self, op: Embed, results: Results[Tensor]) -> Tensor:
        site, tokens, position = op.site, op.tokens, op.position
        blocks, vocabulary = unique([*tokens.targets, *position.targets]), list(filter(None, tokens.sources))
        x = self.node(site, "Gather", self.weights(f"{site}/w", tokens, vocabulary, blocks), "tokens")
        return Tensor(self.node(site, "Add", x, self.offsets(position, blocks)) if position.terms else x, blocks)

    def offsets(self, position: Matrix, blocks: Sequence[Block]) -> str:
        """A table of the position term, for each length if it depends on that. A longer word is out of its bounds."""
        by_length = LENGTH.key in {var.key for var in variables(*(part.entry for part in position.parts))}
        lengths = range(1 if by_length else self.max_len, self.max_len + 1)
        table, column = self.zeros(len(lengths), self.max_len, self.width(blocks)), self.instance.layout(blocks)
        for page, n in zip(table, lengths, strict=True):
            rows = [self.instance.position_term(position, p, n) for p in range(n)]
            self.filled(page, [{column[c]: value for c, value in row.items()} for row in rows])
        name = self.constant("position/w", table if by_length else table[0])
        if by_length:
            name = self.node("position", "Gather", name, self.node("last", "Sub", self.length, self.integers(1)))
        return self.node("position", "Gather", name, self.places)

    def affine(self, op: Affine, results: Results[Tensor]) -> Tensor:
        site, x, matrix = op.site, results[op.x], op.matrix
        sources, targets = tuple(filter(None, matrix.sources)), matrix.targets
        if not targets:
            return Tensor(x.name, ())
        weights = self.weights(f"{site}/w", matrix, sources, targets)
        y = self.node(site, "MatMul", self.arranged(x, sources), weights)
        if None in matrix.sources:
            bias = self.filled(self.zeros(1, self.width(targets)), self.instance.flatten(matrix, [None], targets))
            y = self.node(site, "Add", y, self.constant(f"{site}/b", bias[0]))
        return Tensor(y, targets)

    def map(self, op: Map, results: Results[Tensor]) -> Tensor:
        x = results[op.rectified()]
        return Tensor(self.node(op.site, "Relu", x.name), x.blocks) if x.blocks else x

    def add(self, op: Add, results: Results[Tensor]) -> Tensor:
        parts = [results[part] for part in op.parts]
        blocks = unique(block for part in parts for block in part.blocks)
        names = [self.arranged(part, blocks) for part in parts if part.blocks]
        return Tensor(self.node(op.site, "Sum", *names), blocks) if names[1:] else parts[0]

    def attend(self, op: Attend, results: Results[Tensor]) -> Tensor:
        site, q, k, v = op.site, results[op.q], results[op.k], results[op.v]
        keys = self.node(site, "Transpose", self.arranged(k, q.blocks), perm=[0, 2, 1])
        factor, _ = self.instance.evaluator.reals.bounds(self.instance.evaluator.value(op.scale))
        scores = self.node(site, "Mul", self.node(site, "MatMul", q.name, keys), self.number("scale", float(factor)))
        if op.causal:
            queries = self.node("mask", "Unsqueeze", self.places, self.integers([1]))
            seen = self.node("mask", "LessOrEqual", self.places, queries)
            scores = self.node(site, "Where", seen, scores, self.number("masked", -float("inf")))
        return Tensor(self.node(site, "MatMul", self.node(site, "Softmax", scores, axis=-1), v.name), v.blocks)

    def file(self, x: tuple[str, str, Sequence[str | int]], name: str, y: Tensor, about: Mapping[str, Any]) -> bytes:
        """`x` is the name, type and axes of the input. `about` goes into the metadata, each value as JSON."""
        from onnx import TensorProto, checker, helper

        if not (width := len(self.instance.layout(y.blocks))):
            raise Malformed("the net has no output")
        nodes = [*self.nodes, helper.make_node("Identity", [y.name], [name], name)]
        input = helper.make_tensor_value_info(x[0], getattr(TensorProto, x[1]), x[2])
        output = helper.make_tensor_value_info(
            name, TensorProto.FLOAT, [*(a for a in x[2] if isinstance(a, str)), width]
        )
        model = helper.make_model(
            helper.make_graph(nodes, "net", [input], [output], self.constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="weightproof",
        )
        metadata = {key: json.dumps(value, default=str) for key, value in {"format": FORMAT, **about}.items()}
        helper.set_model_props(model, metadata)
        checker.check_model(model)
        data: bytes = model.SerializeToString()
        return data


def transformer_file(model: Model) -> tuple[bytes, bool]:
    """From `tokens` to `logits`. It gives the file, and whether its weights are exact."""
    graph = Graph(model.instance(Work()), len(model.prefix) + model.max_len)
    logits = graph.run(model.checked.graph)["logits"]
    about = {"tokens": model.tokens, "outputs": model.outputs, "bos_id": model.bos}
    about |= {"positions": graph.max_len if model.net.position.terms else None}
    return graph.file(("tokens", "INT64", ["batch", "length"]), "logits", logits, about), graph.exact


def relu_net_file(net: ReluNet, instance: Instance) -> tuple[bytes, bool]:
    """From `inputs` to `outputs`."""
    graph, x = Graph(instance), Operation("inputs")
    y = graph.run(relu_graph(net, x), {x: Tensor("inputs", tuple(net.inputs))})["output"]
    return graph.file(("inputs", "FLOAT", ["batch", graph.width(net.inputs)]), "outputs", y, {}), graph.exact
