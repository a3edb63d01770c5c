"""Feed-forward ReLU nets as data, their one forward pass, and their activations for use in formulas."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol, TypeVar

from .. import words
from ..arithmetic.reals import Scalar
from ..errors import Malformed
from ..language.functions import Observed
from ..language.matrices import Block, Matrix, Part, check_fixed, check_reads, column_indices
from ..language.nodes import Node, check_name, frozen, walk
from ..language.terms import TRUE, Formula, Symbol, Term, check_closed, integers, within
from ..networks.instances import Sparse
from ..networks.logic import Logic, Vector, Vectors
from ..networks.sparse import Lazy, Word
from .worlds import Activation, World

V = TypeVar("V")


class Layers(Protocol[V]):
    """The part of a transformer's back end that a feed-forward net needs."""

    def affine(self, site: str, x: V, matrix: Matrix) -> V: ...

    def rectify(self, site: str, x: V, matrix: Matrix) -> V: ...


@frozen
class ReluNet(Node):
    """Each layer reads what the one before it writes. ReLU stands between the layers, and there is no residual."""

    inputs: Sequence[Block]
    layers: Sequence[Matrix]

    def __post_init__(self) -> None:
        if not self.layers or len(set(self.inputs)) != len(self.inputs):
            raise Malformed("a ReLU net needs at least one layer, and inputs that list each block once")
        for number, (layer, given) in enumerate(zip(self.layers, self.sites.values(), strict=False), 1):
            check_fixed(layer, f"layer {number}")
            check_reads(layer, given, f"layer {number}")

    @cached_property
    def sites(self) -> dict[str, Sequence[Block]]:
        """The blocks at "input", "layer 1" and so on after each ReLU, and "output", in the order first written."""
        hidden = {f"layer {number}": layer.targets for number, layer in enumerate(self.layers[:-1], 1)}
        return {"input": self.inputs, **hidden, "output": self.layers[-1].targets}


@frozen
class Application(Node):
    """A ReLU net on one vector, whose entries may mention the inputs of a statement."""

    net: ReluNet
    vector: Matrix
    name: str = "net"

    def __post_init__(self) -> None:
        check_name(self.name)
        check_reads(self.vector, (), "the input vector")
        for block in set(self.vector.targets) - set(self.net.inputs):
            raise Malformed(f"the input vector has the block {block.name}, which is not an input of the net")
        for node in walk(self.vector):
            if isinstance(node, Part):
                check_closed(node.entry, node.indices, "the input vector")
            if isinstance(node, Observed):
                raise Malformed("the input vector may not depend on an activation")

    def forward(self, backend: Layers[V], zero: V) -> dict[str, V]:
        x = backend.affine("input", zero, self.vector)
        sites = {"input": x}
        for number, layer in enumerate(self.net.layers[:-1], 1):
            x = sites[f"layer {number}"] = backend.rectify(f"layer {number}", x, layer)
        return sites | {"output": backend.affine("output", x, self.net.layers[-1])}

    def define(self, logic: Logic) -> Mapping[str, Vector]:
        if self not in logic.built:
            logic.built[self] = self.forward(Vectors(logic, self.name, (), TRUE), {})
        return logic.built[self]

    def read(self, world: World, site: str) -> Sparse:
        return world.once(self, lambda: self.forward(Word(world.instance(), ()), Lazy(lambda _: {})))[site][0]

    def in_words(self) -> list[str]:
        lines = [f"{self.name} is this feed-forward net, on the vector", *words.weights(self.vector, "    ")]
        for number, layer in enumerate(self.net.layers, 1):
            lines += [f"  layer {number}" + ", then ReLU" * (number < len(self.net.layers))]
            lines += words.weights(layer, "    ")
        return lines


@frozen
class Unit(Activation):
    """One block at one site of an application, as a function of the block's indices."""

    application: Application
    site: str
    block: Block

    def __post_init__(self) -> None:
        sites = self.application.net.sites
        if self.site not in sites:
            raise Malformed(f"there is no site {self.site!r}; there are: {', '.join(sites)}")
        if self.block not in sites[self.site]:
            raise Malformed(f"the site {self.site!r} has no block {self.block.name}")

    @cached_property
    def symbol(self) -> Symbol:
        path = "activation", self.application.name, self.site, self.block.name
        return Symbol(path, integers(len(self.block.shape)), "real")

    def requires(self, args: tuple[Term, ...]) -> Formula:
        return within(args, self.block.shape)

    def define(self, logic: Logic) -> None:
        vector = self.application.define(logic)[self.site]
        body = Vectors(logic, self.application.name, (), TRUE).read(vector, self.block)
        logic.observe(self, column_indices(self.block), body)

    def evaluate(self, world: World, args: tuple[int, ...]) -> Scalar:
        return self.application.read(world, self.site).get(world.instance().coordinate(self.block, args), 0)

    def network(self) -> list[str]:
        return self.application.in_words()
