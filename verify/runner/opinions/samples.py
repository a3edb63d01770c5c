"""sympy tries a proved statement at its four smallest sizes, and replays a witness, on dense exact matrices."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

from ...kernel.certificates import Proof, Witness
from ...kernel.errors import Refusal
from ...kernel.language.matrices import Block
from ...kernel.statements.feedforward import Unit
from ...kernel.statements.runs import Coordinate, Decodes, Equals, Run
from ...kernel.statements.statement import Holds, Statement
from ...search.counterexamples.points import Domain, Point, scalar
from ..judging import value_in_words
from .dense import Arithmetic, DenseRun, Site, TooClose, Weights, dense_sites

SIZES = 4
MOST_POINTS = 16  # at one size, which for two tokens is every input up to K = 4
MOST_COORDINATES = 400  # in all the blocks of a statement
LONGEST_WORD = 12


def disagreement(statement: Statement, evidence: Proof | Witness) -> str | bool | None:
    if isinstance(statement, Holds):
        if not all(isinstance(activation, Coordinate | Unit) for activation in statement.activations):
            return False
    elif not isinstance(statement, Decodes | Equals):
        return False
    checker, tried = Checker(statement), 0
    for point in [evidence.values] if isinstance(evidence, Witness) else samples(Domain(statement)):
        try:
            holds = checker.goal_holds(point)
        except (TooClose, RecursionError):
            continue
        if holds is not None and holds == isinstance(evidence, Witness):
            return f"at {', '.join(map(value_in_words, point))} it finds the opposite"
        tried += holds is not None
    return None if tried else False


def samples(domain: Domain) -> Iterator[Point]:
    """Every value of a bounded integer input, with a seeded random table for each table of parameters."""

    def extend(known: Point) -> Iterator[Point]:
        if not (rest := domain.others[len(known) - len(domain.sizes) :]):
            yield known
            return
        try:
            unknown, (low, high), choices = rest[0], domain.ends(rest[0], known), domain.choices(rest[0], known)
        except Refusal:
            return
        if unknown.shape:
            choices = choices[::-1][: 1 if unknown.role == "parameter" else None]
        elif unknown.sort == "int" and low is not None and high is not None:
            choices = [scalar(unknown, value) for value in islice(range(int(low), int(high) + 1), MOST_POINTS)]
        for choice in choices:
            yield from extend((*known, choice))

    for sizes in islice(domain.rising(), SIZES):
        yield from islice(filter(domain.world, islice(extend(sizes), 16 * MOST_POINTS)), MOST_POINTS)


class Checker:
    def __init__(self, statement: Decodes | Equals | Holds) -> None:
        self.statement = statement
        self.weights: dict[object, Weights] = {}

    def goal_holds(self, point: Point) -> bool | None:
        """None if the point is too large for dense matrices."""
        statement = self.statement
        functions: dict[Any, Any] = {**statement.functions, **{value.symbol: value for value in point}}
        parameters = tuple(tuple(value.contents()) for value in point if value.role == "parameter")
        weights = self.weights.setdefault(parameters, Weights(Arithmetic(functions)))
        inputs = Arithmetic(functions)
        if len(weights.coordinates(node for node in statement.nodes if isinstance(node, Block))) > MOST_COORDINATES:
            return None
        if any(inputs.value(node.length, {}) > LONGEST_WORD for node in statement.nodes if isinstance(node, Run)):
            return None
        dense = cache(lambda run: DenseRun(run, weights, inputs))
        if isinstance(statement, Holds):
            functions |= {c.symbol: reader(c, dense) for c in statement.activations if isinstance(c, Coordinate)}
            for unit in [unit for unit in statement.activations if isinstance(unit, Unit)]:
                site = dense_sites(unit.application, weights, inputs)[unit.site]
                functions[unit.symbol] = partial(unit_at, site, weights, unit.block)
            return bool(inputs.value(statement.goal, {}))
        run, position = dense(statement.run), int(inputs.value(statement.position, {}))
        if isinstance(statement, Decodes):
            logits, wanted = list(run.sites["logits"][0].row(position)), int(inputs.value(statement.wanted, {}))
            rivals = logits[:wanted] + logits[wanted + 1 :]
            return 0 <= wanted < len(logits) and all(inputs.sign(logits[wanted] - rival) > 0 for rival in rivals)
        for equation in statement.equations:
            found, blocks = run.sites[equation.site]
            if equation.through is not None:
                found, blocks = (
                    run.affine(found, equation.through, blocks, equation.through.targets),
                    equation.through.targets,
                )
            if any(map(inputs.sign, found.row(position) - Weights(inputs).matrix(equation.wanted, (), tuple(blocks)))):
                return False
        return True


def unit_at(site: Site, weights: Weights, block: Block, *index: int) -> Any:
    return site[0][weights.coordinates(site[1]).index((block, index))]


def reader(coordinate: Coordinate, dense: Callable[[Run], DenseRun]) -> Callable[..., Any]:
    def read(position: int, *index: int) -> Any:
        run = dense(coordinate.run)
        matrix, blocks = run.sites[coordinate.site]
        return matrix[position, run.weights.coordinates(blocks).index((coordinate.block, index))]

    return read
