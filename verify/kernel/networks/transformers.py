"""Softmax transformers as data, and the graph that each comes to."""

from collections.abc import Sequence
from functools import cached_property

from .. import limits, names, words
from ..errors import Malformed
from ..language.iterators import replay_fields
from ..language.matrices import Block, Matrix, check_fixed, check_reads, unique, width
from ..language.nodes import Node, frozen
from ..language.terms import SQRT, Term
from .graph import RECTIFY, Add, Affine, Attend, Embed, Graph, Map, Operation

NOTHING = Matrix()


@frozen
class Head(Node):
    """softmax(q . k / sqrt(d)) v, where d is the width of the blocks that q and k write.

    `o` is the output projection. Without one, the blocks that v writes are added to the residual stream as they are.
    """

    q: Matrix
    k: Matrix
    v: Matrix
    o: Matrix | None = None

    def __post_init__(self) -> None:
        if set(self.q.targets) != set(self.k.targets) or not self.q.targets:
            raise Malformed("q and k must write the same blocks; for uniform attention use block.to(other, 0) for both")
        if self.o is not None:
            if not self.o.terms:
                raise Malformed("the output projection has no weights: leave it out, or write block.to(other, 0)")
            check_reads(self.o, self.v.targets, "the output projection")

    @cached_property
    def scale(self) -> Term:
        return 1 / SQRT(width(self.q.targets))


@frozen
class Layer(Node):
    """Attention, then relu(x up) down, each added to the residual stream. There is no normalisation."""

    heads: Sequence[Head] = ()
    up: Matrix = NOTHING
    down: Matrix = NOTHING

    def __post_init__(self) -> None:
        replay_fields(self, "heads")
        if isinstance(self.heads, Node):
            raise Malformed("heads must be a list of heads")
        check_reads(self.down, self.up.targets, "the matrix `down`")

    @property
    def writes(self) -> list[Block]:
        return [*(block for head in self.heads for block in (head.o or head.v).targets), *self.down.targets]


@frozen
class Transformer(Node):
    """`embed` reads one block, the vocabulary. `position` is a vector whose entries may use POSITION and LENGTH."""

    embed: Matrix
    layers: Sequence[Layer]
    unembed: Matrix
    causal: bool
    position: Matrix = NOTHING

    def __post_init__(self) -> None:
        replay_fields(self, "layers")
        if isinstance(self.layers, Node):
            raise Malformed("layers must be a list of layers")
        if sum(1 + len(layer.heads) for layer in self.layers) > limits.HEADS:
            raise Malformed(f"a transformer has more than the limit of {limits.HEADS:,} heads and layers")
        vocabulary = self.embed.sources
        if len(vocabulary) != 1 or vocabulary[0] is None or len(vocabulary[0].shape) != 1:
            raise Malformed("the embedding must read one block with one index, the vocabulary, and have no bias")
        check_reads(self.position, (), "the position term")
        for name, matrix in self.matrices.items():
            check_fixed(matrix, f"the matrix {name!r}", positional=name == "position")
            if name.endswith((" q", " k", " v", " up", "unembed")):
                check_reads(matrix, self.stream, f"the matrix {name!r}")

    @cached_property
    def vocabulary(self) -> Block:
        return next(block for block in self.embed.sources if block)

    @cached_property
    def outputs(self) -> Block:
        """The tokens that it can decode."""
        if [len(block.shape) for block in self.unembed.targets] != [1]:
            raise Malformed("to decode, the unembedding must write one block with one index")
        return self.unembed.targets[0]

    @cached_property
    def stream(self) -> tuple[Block, ...]:
        """The blocks of the residual stream, in the order in which they are first written."""
        return unique([*self.embed.targets, *self.position.targets, *(b for x in self.layers for b in x.writes)])

    @cached_property
    def matrices(self) -> dict[str, Matrix]:
        named = {"embed": self.embed, "position": self.position}
        for number, layer in enumerate(self.layers, 1):
            for count, head in enumerate(layer.heads, 1):
                weights = {"q": head.q, "k": head.k, "v": head.v, "o": head.o}
                named |= {f"layer {number} head {count} {name}": w for name, w in weights.items() if w is not None}
            named |= {f"layer {number} up": layer.up, f"layer {number} down": layer.down}
        return named | {"unembed": self.unembed}

    @cached_property
    def graph(self) -> Graph:
        graph: list[Operation] = [Embed(names.EMBEDDING, self.embed, self.position)]
        for number, layer in enumerate(self.layers, 1):
            graph += layer_graph(names.layer(number), layer, graph[-1], self.causal)
        return [*graph, Affine(names.LOGITS, graph[-1], self.unembed)]

    def in_words(self) -> list[str]:
        lines = [
            f"  Each head is softmax(q . k / sqrt(the width of q)) v, with {'a causal' if self.causal else 'no'} mask, "
            "times o if there is one.",
            "  The heads, and then relu(x up) down, are added to the stream. A position term is of p and the length n.",
        ]
        for name, matrix in self.matrices.items():
            lines += [f"  {name}", *words.weights(matrix, "    ")] if matrix.terms else []
        return lines


def layer_graph(site: str, layer: Layer, x: Operation, causal: bool) -> Graph:
    graph: list[Operation] = []
    written = []
    for number, head in enumerate(layer.heads, 1):
        name = names.head(site, number)
        q = Affine(names.query(name), x, head.q)
        k = Affine(names.key(name), x, head.k)
        v = Affine(names.value(name), x, head.v)
        graph += [q, k, v, Attend(name, q, k, v, head.scale, causal)]
        if head.o is not None:
            graph.append(Affine(names.output(name), graph[-1], head.o))
        written.append(graph[-1])
    z = Add(names.attention(site), (x, *written))
    up = Affine(names.pre_activation(names.hidden(site)), z, layer.up)
    hidden = Map(names.hidden(site), up, RECTIFY)
    down = Affine(names.feed_forward(site), hidden, layer.down)
    return [*graph, z, up, hidden, down, Add(site, (z, down))]


def site_blocks(net: Transformer) -> dict[str, tuple[Block, ...]]:
    """The sites that a statement may read, with the blocks of the vector at each."""
    blocks = {names.EMBEDDING: net.stream, names.LOGITS: net.unembed.targets}
    for number, layer in enumerate(net.layers, 1):
        site = names.layer(number)
        blocks |= {names.head(site, count): head.v.targets for count, head in enumerate(layer.heads, 1)}
        blocks |= {names.attention(site): net.stream, names.hidden(site): layer.up.targets, site: net.stream}
    return blocks
