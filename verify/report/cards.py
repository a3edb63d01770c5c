"""What the HTML report shows of each claim and each network."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, TypeVar
from zlib import crc32

from ..runner.catalogue import Catalogue
from ..runner.results import Exit, Result
from ..runner.users.pool import Failure
from ..wording.theorems import plain
from .exhibits import Exhibits, Figure, Portrait, construction_key, exhibits, figure, portraits
from .pictures.matrices import Picture, differences, picture
from .text import printable

T = TypeVar("T")
MOST_CHARACTERS, LARGEST_GRID = 2000, 16


@dataclass
class Network:
    """One network, and the claims that are about it."""

    name: str
    sentence: str
    portrait: Portrait
    claims: list[str] = field(default_factory=list)
    repair: "Network | None" = None  # whose weights it is compared with

    @property
    def anchor(self) -> str:
        return anchor("network", self.name)

    @property
    def changes(self) -> dict[str, set[tuple[str, str]]]:
        """For each matrix that its repair has too, the entries that differ."""
        theirs = {grid.name: grid for grid in self.repair.portrait.grids} if self.repair else {}
        pairs = [(grid, theirs[grid.name]) for grid in self.portrait.grids if grid.name in theirs]
        return {ours.name: differences(ours, other) for ours, other in pairs if ours.labelled != other.labelled}

    @property
    def pictures(self) -> list[Picture]:
        changes = self.changes
        return [picture(grid, changes.get(grid.name, ())) for grid in self.portrait.grids]

    def legend(self, pictures: Sequence[Picture]) -> dict[str, str]:
        styles = {style: meaning for one in pictures for style, meaning in one.drawing.legend.items()}
        changes = self.changes
        marked = any(grid.small and changes.get(grid.name) for grid in self.portrait.grids)
        return styles | ({"marked": f"differs from {self.repair.name}"} if marked and self.repair else {})


@dataclass
class Card:
    result: Result
    caveat: str = ""
    figures: list[Figure] = field(default_factory=list)
    networks: list[Network] = field(default_factory=list)
    used_by: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    @property
    def source(self) -> str:
        return self.result.source

    @property
    def surprising(self) -> bool:
        return self.result.exit != Exit.AS_EXPECTED

    @property
    def location(self) -> str:
        """The page is for handing on, so it does not say where its author keeps things."""
        place = PurePath(without_installation(self.result.location))
        return place.name if place.is_absolute() else place.as_posix() * bool(place.name)

    @property
    def witness(self) -> list[tuple[str, Any]]:
        """Its tables and logits by name, each as text or as a grid. The replay's line has the single numbers."""
        found = self.result.outcome.witness or {}
        named = [*(found.get("parameters") or {}).items(), *(found.get("inputs") or {}).items()]
        named += [("logits", found.get("logits"))]
        return [(name, cell(value)) for name, value in named if isinstance(value, list | dict)]


def without_installation(text: str) -> str:
    return re.sub(r"(?<![^\s(\"'])[^\s(\"']*\b(?:site|dist)-packages[/\\]", "", text)


def cell(value: Any) -> Any:
    def text(item: Any) -> str:
        words = f"{item:.9g}" if isinstance(item, float) else plain(item)
        return words if len(words) <= MOST_CHARACTERS else f"{words[:MOST_CHARACTERS]} ... (--json has all of it)"

    if not isinstance(value, list) or not 0 < len(value) <= LARGEST_GRID:
        return text(value)
    if all(isinstance(record, dict) for record in value):
        return [[key, *(text(record.get(key, "")) for record in value)] for key in value[0]]
    is_grid = all(isinstance(row, list) and len(row) <= LARGEST_GRID for row in value)
    return [list(map(text, row)) for row in value] if is_grid else text(value)


class Gallery:
    """Asks the claims for their pictures. One that cannot be drawn costs only itself, and is a fault of the run."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    def ask(self, cards: Sequence[Card], work: Callable[..., T], *arguments: object) -> Iterator[tuple[Card, T]]:
        entries = [self.catalogue.claims[card.result.id] for card in cards]
        answers = self.catalogue.ask_each(entries, work, *arguments, title="drawing")
        for card in cards:
            if isinstance(answer := answers[card.result.id], Failure):
                self.catalogue.faults.append(answer)
                card.figures.append(Figure("", fault=answer.detail.replace(card.result.location, card.location)))
            else:
                yield card, answer

    def hang(self, cards: Sequence[Card]) -> None:
        found = list(self.ask(cards, exhibits))
        for number in range(max((its.figures for _, its in found), default=0)):
            for card, drawn in self.ask([card for card, its in found if number < its.figures], figure, number):
                card.figures.append(drawn)
        self.hang_networks(found)

    def hang_networks(self, found: Sequence[tuple[Card, Exhibits]]) -> None:
        """A network has the name of its construction, or else of the first claim about it that is meant to hold."""
        owners: dict[str, tuple[Card, str]] = {}
        for card, its in sorted(found, key=lambda pair: pair[0].result.expected == "refuted"):
            for key, names in its.networks:
                which = f" ({' and '.join(names)})" * (len(its.networks) > 1)
                owners.setdefault(key, (card, f"the net of {card.result.id}{which}"))
        built = list(self.catalogue.constructions.values()) if owners else []
        keys = self.catalogue.ask_each(built, construction_key)  # one that fails only lends no name
        named = {keys[entry.id]: (entry.id, entry.sentence) for entry in reversed(built)}
        holders = list({card.result.id: card for card, _ in owners.values()}.values())
        networks = {
            key: Network(*named.get(key, (owners[key][1], "")), portrait)
            for _, drawn in self.ask(holders, portraits, {key: card.result.id for key, (card, _) in owners.items()})
            for key, portrait in drawn.items()
        }
        for card, its in found:
            card.networks = [networks[key] for key, _ in its.networks if key in networks]
            for network in card.networks:
                network.claims.append(card.result.id)


def link(cards: Mapping[str, Card]) -> None:
    refuted = {name for name, card in cards.items() if card.result.expected == "refuted"}
    for card in cards.values():
        for name in filter(cards.__contains__, card.result.assumes):
            cards[name].used_by.append(card.result.id)
        for name in filter(cards.__contains__, card.result.repaired_by):
            cards[name].repairs.append(card.result.id)
            for ours, theirs in zip(card.networks[:1], cards[name].networks, strict=False):
                if ours is not theirs and set(ours.claims) <= refuted and alike(ours.portrait, theirs.portrait):
                    ours.repair = ours.repair or theirs


def alike(ours: Portrait, theirs: Portrait) -> bool:
    return ours.note == theirs.note and [grid.name for grid in ours.grids] == [grid.name for grid in theirs.grids]


def anchor(*words: str) -> str:
    """Of a heading. The hash keeps apart two that differ only in their punctuation."""
    text = " ".join(words)
    return f"{re.sub(r'[^a-z0-9]+', '-', text.lower())[:60]}-{crc32(printable(text).encode()):08x}"
