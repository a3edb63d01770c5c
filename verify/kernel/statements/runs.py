"""Statements about a transformer that is run on a word."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from .. import names, words
from ..arithmetic.reals import Scalar, compare
from ..arithmetic.rounding import FloatFormat
from ..errors import Malformed, Undecided
from ..language.functions import Forall, Observed
from ..language.matrices import POSITION, Block, Matrix, check_fixed, check_reads, column_indices
from ..language.nodes import Named, Node, check_name, frozen, walk
from ..language.terms import (
    ZERO,
    Equal,
    Formula,
    If,
    Number,
    Symbol,
    Term,
    Value,
    Var,
    all_of,
    check_closed,
    implies,
    integers,
    substitute,
    term,
    when,
    within,
)
from ..networks.instances import BIAS, Instance, Rows, Sparse
from ..networks.logic import Logic, Positions, Vector
from ..networks.sparse import Word
from ..networks.transformers import Transformer, forward, site_blocks
from .statement import Finding, Statement
from .worlds import Activation, World


@frozen
class Run(Named):
    """A transformer on the word of this length whose token at POSITION is `token`. Positions count from 0."""

    net: Transformer
    length: Term
    token: Term
    rounding: FloatFormat | None = None
    name: str = "net"

    def __post_init__(self) -> None:
        check_name(self.name)
        check_closed(self.length, (), "the length of the word")
        check_closed(self.token, [POSITION], "the word")
        if any(isinstance(node, Observed) for node in walk(self.length, self.token)):
            raise Malformed("a word may not depend on an activation")

    def blocks(self, site: str) -> tuple[Block, ...]:
        sites = site_blocks(self.net)
        if site not in sites:
            raise Malformed(f"there is no site {site!r}; there are: {', '.join(sites)}")
        return sites[site]

    def positions(self, logic: Logic) -> Positions:
        return Positions(logic, self.name, self.length, self.token)

    def define(self, logic: Logic) -> Mapping[str, Vector]:
        if self not in logic.built:
            if self.rounding is not None:
                raise Undecided(
                    "a statement in floating point can be refuted, but the logic has no rounding to prove one"
                )
            logic.require_meaning(self.length)
            logic.require_integer(self.length)
            logic.require(self.length >= 1)
            logic.built[self] = forward(self.net, self.positions(logic))
        return logic.built[self]

    def word(self, world: World) -> list[int]:
        length = world.integer(self.length, "the length of the word")
        world.work.spend(20 * abs(length))
        return [world.integer(self.token, "a token", {POSITION.key: p}) for p in range(length)]

    def read(self, world: World, site: str, position: int) -> Sparse:
        word = world.once((self, "word"), lambda: self.word(world))
        if not 0 <= position < len(word):
            raise Malformed(f"a word of {len(word)} tokens has no position {position}")
        return world.once(self, lambda: forward(self.net, Word(world.instance(self.rounding), word)))[site][position]

    def arithmetic(self) -> str:
        return str(self.rounding or "real arithmetic")

    def word_in_words(self) -> str:
        if isinstance(self.length, Number) and self.length.value in range(1, 9):
            listed = [token_at(self.token, position) for position in range(int(self.length.value))]
            return f"({', '.join(map(words.show, listed))})"
        return f"({words.show(self.token)} for p in {words.ranges([self.length])})"

    def in_words(self) -> list[str]:
        return [f"{self.name} is this softmax transformer, on the word {self.word_in_words()}:", *self.net.in_words()]


def word_of(tokens: Sequence[Value]) -> Term:
    """The term whose value at each POSITION is the token there."""
    token = term(tokens[-1])
    for at in reversed(range(len(tokens) - 1)):
        token = when(POSITION == at, tokens[at], token)
    return token


def token_at(token: Term, position: int) -> Term:
    match token:
        case If(Equal(Var(), Number(at)), yes, no):  # POSITION is the only variable of a word
            return token_at(yes if at == position else no, position)
    return substitute(token, [POSITION], [position])


@frozen
class Coordinate(Activation):
    """One block at one site of a run, as a function of the position and the block's indices."""

    run: Run
    site: str
    block: Block

    def __post_init__(self) -> None:
        if self.block not in self.run.blocks(self.site):
            raise Malformed(f"the site {self.site!r} has no block {self.block.name}")

    @cached_property
    def symbol(self) -> Symbol:
        path = names.ACTIVATION, self.block.name, names.AT, self.site, names.OF, self.run.name
        return Symbol(path, integers(1 + len(self.block.shape)), "real")

    def requires(self, args: tuple[Term, ...]) -> Formula:
        return within(args, (self.run.length, *self.block.shape))

    def define(self, logic: Logic) -> None:
        body = self.run.positions(logic).read(self.run.define(logic)[self.site], self.block)
        logic.observe(self, (POSITION, *column_indices(self.block)), body)

    def evaluate(self, world: World, args: tuple[int, ...]) -> Scalar:
        vector = self.run.read(world, self.site, args[0])
        return vector.get(world.instance(self.run.rounding).coordinate(self.block, args[1:]), 0)

    def setting(self) -> str:
        heads = " and ".join(str(len(layer.heads)) for layer in self.run.net.layers) or "no"
        return f"on the word {self.run.word_in_words()} at depth {len(self.run.net.layers)} with {heads} heads"

    def network(self) -> list[str]:
        return self.run.in_words()

    def arithmetic(self) -> str:
        return self.run.arithmetic()


class AboutRun(Statement):
    """A statement about one position of one run."""

    run: Run
    position: Term

    def inputs(self, domains: str) -> str:
        word = self.run.word_in_words()
        return f"every input {word} with {domains}" if domains else f"the input {word}"

    def arithmetic(self) -> str:
        return self.run.arithmetic()

    def sites(self, logic: Logic) -> Mapping[str, Vector]:
        sites = self.run.define(logic)
        logic.require_meaning(self.position)
        logic.require_integer(self.position)
        logic.require(within([self.position], [self.run.length]))
        return sites

    def finding(self, world: World, text: str, **details: object) -> Finding:
        word, position = self.run.word(world), world.integer(self.position, "the position")
        return Finding(f"input {word}, position {position}: {text}", {"input": word, "position": position, **details})


@frozen
class Decodes(AboutRun):
    """The logit of the wanted token is strictly above every other. A tie is a failure."""

    run: Run
    position: Term
    wanted: Term
    where: tuple[Forall, ...] = ()

    def __post_init__(self) -> None:
        check_closed(self.position + self.wanted, (), "the claim")
        _ = self.outputs

    @property
    def outputs(self) -> Block:
        return self.run.net.outputs

    def build(self, logic: Logic) -> None:
        logit, (rival,) = self.sites(logic)[names.LOGITS][self.outputs], column_indices(self.outputs)
        logic.require_meaning(self.wanted)
        behind = logit(self.position, rival) < logit(self.position, self.wanted)
        leads = implies(within([rival], self.outputs.shape), rival != self.wanted, behind)
        logic.goal(names.Goal.WANTED_LEADS, within([self.wanted], self.outputs.shape) & leads)

    def replay(self, world: World) -> Finding | None:
        vector = self.run.read(world, names.LOGITS, world.integer(self.position, "the position"))
        coordinates = world.instance(self.run.rounding).coordinates(self.outputs)
        world.work.spend(100 * (coordinates.stop - coordinates.start))
        logits, wanted = [vector.get(c, 0) for c in coordinates], world.integer(self.wanted, "the wanted token")
        if not 0 <= wanted < len(logits):
            return self.finding(world, f"wanted {wanted}, which is not an output", expected=wanted, got=None)
        got = wanted
        for rival, logit in enumerate(logits):
            if rival != wanted and compare(logit, logits[got]) >= (0 if got == wanted else 1):
                got = rival
        if got == wanted:
            return None
        tie = compare(logits[got], logits[wanted]) == 0
        ours, theirs = words.number(logits[wanted]), words.number(logits[got])
        text = f"wanted {wanted}, " + (
            f"which ties with {got} at logit {ours}" if tie else f"got {got} (logit {theirs} against {ours})"
        )
        return self.finding(world, text, expected=wanted, got=got, tie=tie, logits=list(map(words.number, logits)))

    def says(self) -> list[str]:
        at, wanted = words.show(self.position), words.show(self.wanted)
        return [f"Claim: at position {at}, the logit of {wanted} is strictly the largest.", *self.run.in_words()]


@frozen
class Equation(Node):
    """The vector at a site, times the matrix `through` if there is one, is `wanted`; other blocks are zero."""

    site: str
    wanted: Matrix
    through: Matrix | None = None


@frozen
class Equals(AboutRun):
    """Each equation holds exactly."""

    run: Run
    position: Term
    equations: tuple[Equation, ...]
    where: tuple[Forall, ...] = ()

    def __post_init__(self) -> None:
        check_closed(self.position, (), "the position")
        if not self.equations or not all(map(self.blocks, self.equations)):
            raise Malformed("there is no coordinate to compare")
        for equation in self.equations:
            check_reads(equation.wanted, (), "the wanted vector")
            for part in equation.wanted.parts:
                check_closed(part.entry, part.indices, "the wanted vector")
            for block in set(equation.wanted.targets) - set(self.blocks(equation)):
                raise Malformed(f"the vector at {equation.site!r} has no block {block.name}")
            if equation.through is not None:
                check_fixed(equation.through, "the matrix `through`")
                check_reads(equation.through, self.run.blocks(equation.site), "the matrix `through`")

    def blocks(self, equation: Equation) -> tuple[Block, ...]:
        at_site = self.run.blocks(equation.site)
        return at_site if equation.through is None else equation.through.targets

    def build(self, logic: Logic) -> None:
        sites = self.sites(logic)
        for number, equation in enumerate(self.equations, 1):
            name, vector, goals = names.equation(number), sites[equation.site], []
            if equation.through is not None:
                vector = self.run.positions(logic).affine(name, vector, equation.through)
            wanted = logic.entries((self.run.name, names.wanted(name)), equation.wanted)
            for block in self.blocks(equation):
                j = column_indices(block)
                found = vector[block](self.position, *j) if block in vector else ZERO
                goals.append(implies(within(j, block.shape), found == wanted.get((None, block), ZERO)))
            logic.goal(name, all_of(*goals))

    def replay(self, world: World) -> Finding | None:
        instance, position = world.instance(self.run.rounding), world.integer(self.position, "the position")
        for equation in self.equations:
            found, wanted = self.sides(instance, self.run.read(world, equation.site, position), equation)
            for coordinate in sorted(found.keys() | wanted.keys()):
                if compare(got := found.get(coordinate, 0), expected := wanted.get(coordinate, 0)):
                    place = f"{equation.site} {words.indexed(*instance.locate(coordinate))}"
                    details = {"expected": words.number(expected), "got": words.number(got), "coordinate": place}
                    return self.finding(
                        world, "at {coordinate}, wanted {expected}, got {got}".format(**details), **details
                    )
        return None

    def sides(self, instance: Instance, vector: Sparse, equation: Equation) -> tuple[Sparse, Sparse]:
        if equation.through is not None:
            vector = instance.affine(vector, instance.rows(equation.through))
        return vector, Rows(instance, equation.wanted, {}, rounded=False)[BIAS]

    def says(self) -> list[str]:
        lines = []
        for equation in self.equations:
            lines.append(f"Claim: at position {words.show(self.position)}, the vector at {equation.site!r}")
            lines += [] if equation.through is None else ["times the matrix", *words.weights(equation.through)]
            lines += ["is zero in every block, except:", *words.weights(equation.wanted)]
        return [*lines, *self.run.in_words()]
