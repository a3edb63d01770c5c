"""What the HTML report draws of a claim. These run where the claim's own code does, and give plain data."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import prod

from ..authoring.claims import Claim, Construction, sentence_of
from ..kernel.arithmetic.evaluation import Evaluator
from ..kernel.certificates import bounded
from ..kernel.errors import Refusal
from ..kernel.language.functions import Given, Unknown
from ..kernel.language.nodes import walk
from ..kernel.language.terms import Function, Symbol
from ..kernel.limits import Work
from ..kernel.looped.loops import LoopedNet
from ..kernel.looped.nets import Net
from ..kernel.statements.worlds import World
from ..runner.networks import Network, network, networks_in
from ..runner.tasks import statement_of
from ..runner.users.blame import location, users_code
from ..support.limits import SHOWN_WORK
from ..wording.formulas import printer_for
from ..wording.witnesses import value_in_words
from .pictures.blocks import block_diagram
from .pictures.drawing import Drawing
from .pictures.figures import draw
from .pictures.matrices import Grid, grid
from .sheets import open_sizes, sheets
from .weights import kind_in_words, names_of, network_key

SAMPLE_SIZES = (2, 3, 4, 1, 0, *range(5, 65))  # a size that is unknown is drawn at the first of these that it allows
NOT_DRAWN = "Its matrices are not drawn, since they cannot be laid out at a small size; each claim has them in words."
SAMPLE_CELLS, GRAPH_EDGES = 64, 120  # of the tables and the parameter graph of a net that is drawn as a graph


@dataclass(frozen=True)
class Figure:
    caption: str
    drawing: Drawing | None = None
    fault: str = ""  # why there is no drawing


@dataclass(frozen=True)
class Portrait:
    """A network at a small size."""

    kind: str
    note: str = ""
    grids: Sequence[Grid] = ()
    figures: Sequence[Figure] = ()


@dataclass(frozen=True)
class Exhibits:
    figures: int  # how many the claim gives of its own
    networks: Sequence[tuple[str, Sequence[str]]]  # the key of each, and what the statement calls it


def exhibits(claim: Claim) -> Exhibits:
    statement, _ = statement_of(claim, {})
    nets = {network_key(net): names_of(net, statement) for net in networks_in(claim, statement)}
    return Exhibits(len(claim.figures), list(nets.items()))


def figure(claim: Claim, number: int) -> Figure:
    with users_code(location(claim), "a figure was not drawn"):
        return Figure(sentence_of(claim.figures[number]), draw(claim.figures[number]()))


def portraits(claim: Claim, owners: Mapping[str, str]) -> dict[str, Portrait]:
    """Of the networks, by key, that this claim is the owner of."""
    nets = {network_key(net): net for net in networks_in(claim, statement_of(claim, {})[0])}
    return {key: portrait(net) for key, net in nets.items() if owners.get(key) == claim.id}


def construction_key(construction: Construction) -> str:
    return network_key(network(construction, {}))


def portrait(found: Network) -> Portrait:
    net, show = found.net, printer_for(walk(found.net))
    figures = []
    if isinstance(net, LoopedNet):
        figures.append(Figure("Its blocks, and which of them have weights into which.", block_diagram(net, show)))
    try:
        with bounded():
            sizes = sample_sizes(found)
            grids = [grid(sheet, show) for sheet in sheets(net, found.functions | {x.symbol: x for x in sizes})]
    except Refusal:
        return Portrait(kind_in_words(net), NOT_DRAWN, (), figures)
    with suppress(Refusal), bounded():  # the graph is one more view, of a net that can be made concrete
        figures += graph(found, sizes)
    note = f"Drawn at {', '.join(map(value_in_words, sizes))}." * bool(sizes)
    return Portrait(kind_in_words(net), note, grids, figures)


def sample_sizes(found: Network) -> list[Given]:
    functions, sizes, chosen = dict(found.functions), open_sizes(found.net, found.functions), []
    for unknown in found.unknowns:
        for size in SAMPLE_SIZES if unknown.name in sizes else ():
            value = Given(unknown.role, unknown.name, (), unknown.sort, (), size)
            if allows(unknown, functions | {unknown.symbol: value}):
                functions[unknown.symbol] = value
                chosen.append(value)
                break
    return chosen


def allows(unknown: Unknown, functions: Mapping[Symbol, Function]) -> bool:
    with suppress(Refusal):
        return not unknown.shape and Evaluator(functions, Work()).holds(unknown.domain.formula)
    return False


def graph(found: Network, sizes: Sequence[Given]) -> list[Figure]:
    """The parameter graph of a small looped net, with each unknown integer or table of them set to an example."""
    net, values = found.net, {value.symbol: value for value in sizes}
    if isinstance(net, LoopedNet):
        for unknown in found.unknowns:
            if unknown.symbol not in values:
                if (value := example(unknown, Evaluator(found.functions | values, Work(SHOWN_WORK)))) is None:
                    return []
                values[unknown.symbol] = value
        world = World(found.functions, list(values.values()), Work(SHOWN_WORK))
        world.check({unknown.name: unknown.domain for unknown in found.unknowns})
        net = net.flatten(world.instance())
    if not isinstance(net, Net) or net.nonzeros > GRAPH_EDGES:
        return []
    at = f" at {', '.join(map(value_in_words, values.values()))}" * bool(values)
    return [Figure(f"Its parameter graph{at}: an edge for each of the {net.nonzeros} non-zeros.", draw(net))]


def example(unknown: Unknown, evaluator: Evaluator) -> Given | None:
    if unknown.sort != "int" or unknown.low is None:
        return None
    shape = tuple(evaluator.integer(size, "a size") for size in unknown.shape)
    low = evaluator.integer(unknown.low, "a bound") + unknown.low_open
    value = Given(unknown.role, unknown.name, shape, "int", (), low)
    if not shape or unknown.high is None or prod(shape) > SAMPLE_CELLS:
        return value if prod(shape) <= SAMPLE_CELLS else None
    count = max(1, evaluator.integer(unknown.high, "a bound") + 1 - unknown.high_open - low)
    return replace(value, cells=tuple((at, low + (sum(at) + 1) % count) for at in product(*map(range, shape))))
