"""Results as one HTML page that needs no network and runs no script."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from ..authoring.claims import Claim, Procedure, sentence_of
from ..kernel.arithmetic.evaluation import Evaluator
from ..kernel.certificates import bounded, fingerprint
from ..kernel.errors import Refusal
from ..kernel.language.functions import Given, Unknown
from ..kernel.limits import Work
from ..runner.catalogue import Catalogue
from ..runner.networks import Network, networks_in
from ..runner.results import Exit, Result
from ..runner.tasks import statement_of
from ..runner.users.blame import location, users_code
from ..runner.users.pool import Failure
from ..wording.theorems import theorem
from .pictures.dependencies import dependencies
from .pictures.drawing import Drawing
from .pictures.figures import block_structure, draw
from .sheets import open_sizes, sheets
from .text import printable, summary
from .weights import kind_in_words, network_key

SAMPLE_SIZES = (3, 4, 2, 1, 0, *range(5, 65))  # a size that is unknown is drawn at the first of these that it allows
MOST_LINES, MOST_CHARACTERS, LARGEST_GRID = 400, 2000, 16
MEANINGS = {
    "proved": "The trusted core checked it on the whole printed scope.",
    "refuted": "False: a witness was replayed against the claim itself, or the kernel checked a proof of the negation.",
    "computed": "It held on every case of a finite scope, enumerated outside the trusted core, by two methods.",
    "tested": "It held on the listed cases only.",
    "cited": "It rests on the literature or on an argument on paper. Only the claims listed with it are checked here.",
    "unknown": "There is no answer. The claim may be true or false.",
    "error": "A fault in the checker, such as two checkers that disagree. It says nothing about the claim.",
}


@dataclass
class Weights:
    """The picture of one network, and the claims that are about it."""

    number: int
    kind: str
    note: str
    drawings: Mapping[str, Drawing]
    claims: list[str] = field(default_factory=list)

    @property
    def legend(self) -> dict[str, str]:
        return {style: meaning for drawing in self.drawings.values() for style, meaning in drawing.legend.items()}


@dataclass
class Card:
    result: Result
    statement: Sequence[str] = ()
    fingerprint: str = ""
    figures: Sequence[tuple[str, Drawing]] = ()
    weights: list[Weights] = field(default_factory=list)

    @property
    def surprising(self) -> bool:
        return self.result.exit != Exit.AS_EXPECTED

    @property
    def location(self) -> str:
        """The page is for handing on, so it does not say where its author keeps things."""
        place = PurePath(self.result.location)
        return place.name if place.is_absolute() else self.result.location

    @property
    def witness(self) -> list[tuple[str, Any]]:
        """Its values by name, each as text or as a small table."""
        rest = dict(self.result.outcome.witness or {})
        parameters, inputs, activations = (rest.pop(key, None) or {} for key in ("parameters", "inputs", "activations"))
        if rest.get("position") is None and rest.get("input") == list(inputs.values()):
            del rest["input"]
        named = [item for values in (parameters, inputs, activations, rest) for item in values.items()]
        return [(name, cell(value)) for name, value in named if value is not None and value is not False]


def cell(value: Any) -> Any:
    if not isinstance(value, list) or not 0 < len(value) <= LARGEST_GRID:
        return plain(value)
    if all(isinstance(record, dict) for record in value):
        return [[key, *(plain(record.get(key, "")) for record in value)] for key in value[0]]
    is_grid = all(isinstance(row, list) and len(row) <= LARGEST_GRID for row in value)
    return [list(map(plain, row)) for row in value] if is_grid else plain(value)


def plain(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.9g}"
    text = f"[{', '.join(map(plain, value))}]" if isinstance(value, list | tuple) else str(value)
    return text if len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]} ... (--json has all of it)"


def pictured(network: Network, number: int) -> Weights:
    functions, sample = dict(network.functions), []
    sizes = open_sizes(network.net, functions)
    try:
        with bounded():
            for unknown in network.unknowns:
                for size in SAMPLE_SIZES if unknown.name in sizes else ():
                    functions[unknown.symbol] = Given(unknown.role, unknown.name, (), unknown.sort, (), size)
                    if allows(unknown, functions):
                        sample.append(f"{unknown.name} = {size}")
                        break
                    functions[unknown.symbol] = unknown
            drawings = {sheet.name: block_structure(sheet) for sheet in sheets(network.net, functions)}
    except Refusal as error:
        return Weights(number, kind_in_words(network.net), f"It is not drawn: {error}.", {})
    return Weights(number, kind_in_words(network.net), f"Drawn at {', '.join(sample)}." * bool(sample), drawings)


def allows(unknown: Unknown, functions: Any) -> bool:
    with suppress(Refusal):
        return not unknown.shape and Evaluator(functions, Work()).holds(unknown.domain.formula)
    return False


def contents_of(claim: Claim, known: Collection[str]) -> tuple[list[str], str, dict[str, Weights | None]]:
    """In a worker: its words, its fingerprint, and the pictures of its networks that are not yet known."""
    statement, _ = statement_of(claim, {})
    words = [line for line in theorem(statement).lines if not line.startswith("Fingerprint")]
    more = [f"... and {len(words) - MOST_LINES:,} more lines, which `verify show` prints"] * (len(words) > MOST_LINES)
    mark = "" if isinstance(statement, Procedure) else fingerprint(statement)
    networks = {network_key(network): network for network in networks_in(claim, statement)}
    return [*words[:MOST_LINES], *more], mark, {k: None if k in known else pictured(n, 0) for k, n in networks.items()}


def figures_of(claim: Claim) -> list[tuple[str, Drawing]]:
    with users_code(location(claim), "a figure was not drawn"):
        return [(sentence_of(figure), draw(figure())) for figure in claim.figures]


def card_of(result: Result, catalogue: Catalogue, pictures: dict[str, Weights]) -> Card:
    if result.theorem is None:
        return Card(result)
    entry = catalogue.claims[result.id]
    words, mark, networks = catalogue.ask(entry, contents_of, set(pictures))
    if isinstance(figures := catalogue.ask_each([entry], figures_of)[entry.id], Failure):
        catalogue.faults.append(figures)
        words, figures = [*words, f"Its figures are missing: {figures.detail}"], []
    card = Card(result, words, mark, figures)
    for key, picture in networks.items():
        if picture:
            picture.number, pictures[key] = len(pictures) + 1, picture
        pictures[key].claims.append(result.id)
        card.weights.append(pictures[key])
    return card


def page(results: Sequence[Result], catalogue: Catalogue, quick: bool) -> bytes:
    import jinja2

    pictures, families = dict[str, Weights](), dict[str, list[Card]]()
    for result in results:
        families.setdefault(result.id.partition("/")[0], []).append(card_of(result, catalogue, pictures))
    counts = Counter[str](result.outcome.verdict for result in results)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    text = environment.get_template("report.html").render(
        summary=summary(results),
        quick=quick,
        ids={result.id for result in results},
        verdicts=[(verdict, counts[verdict], meaning) for verdict, meaning in MEANINGS.items() if counts[verdict]],
        families=families,
        surprises=[card for cards in families.values() for card in cards if card.surprising],
        graphs=dependencies(results),
        pictures=list(pictures.values()),
    )
    return text.encode()
