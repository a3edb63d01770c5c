"""Pictures that a claim can add to the HTML report, as data. A concrete looped net is drawn as its parameter graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .kernel.errors import Malformed
from .kernel.language.iterators import replay_fields, replayed
from .kernel.language.terms import Rational
from .kernel.looped.nets import Net

__all__ = ["Figure", "Plot", "SpaceTime"]


@dataclass(frozen=True)
class Plot:
    """Named lines through points (x, y). Both axes start at zero."""

    x_label: str
    y_label: str
    lines: Mapping[str, Sequence[tuple[Rational | float, Rational | float]]]

    def __post_init__(self) -> None:
        object.__setattr__(self, "lines", {name: replayed(line) for name, line in self.lines.items()})
        numbers = [number for line in self.lines.values() for point in line for number in point]
        if not numbers or not all(0 <= number < 10**300 for number in numbers):
            raise Malformed("a plot needs at least one point, and coordinates that are finite and not negative")


@dataclass(frozen=True)
class SpaceTime:
    """One row of cells for each time. Cells with the same label get the same colour, and None is left empty."""

    rows: Sequence[Sequence[str | None]]

    def __post_init__(self) -> None:
        replay_fields(self, "rows")
        if not any(self.rows):
            raise Malformed("a picture in space and time needs at least one cell")


Figure: TypeAlias = Plot | SpaceTime | Net
