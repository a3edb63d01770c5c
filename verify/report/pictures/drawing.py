"""A picture as a list of SVG shapes. Only the template turns it into markup, so only the template has to escape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]
LETTER = 6.7  # the width of a character in a label


@dataclass(frozen=True)
class Shape:
    tag: str
    attributes: Mapping[str, str]
    text: str = ""
    link: str = ""


@dataclass
class Drawing:
    """`legend` gives the meaning of each style that needs one."""

    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)

    def add(self, tag: str, style: str, text: str = "", link: str = "", **attributes: float | str) -> None:
        values = {name: value if isinstance(value, str) else f"{value:.5g}" for name, value in attributes.items()}
        self.shapes.append(Shape(tag, {"class": style, **values}, text, link))

    def label(self, x: float, y: float, text: str, style: str = "start", turned: bool = False, link: str = "") -> None:
        """`y` is the middle of the line. A turned label reads upwards."""
        self.add("text", style, text, link, transform=f"translate({x:.5g} {y:.5g})" + " rotate(-90)" * turned)

    def boxes(self, style: str, boxes: Sequence[tuple[float, float, float, float]]) -> None:
        """Many rectangles as one path, each by its corner, width and height."""
        if boxes:
            self.add("path", style, d="".join(f"M{x:.5g} {y:.5g}h{w:.4g}v{h:.4g}h{-w:.4g}z" for x, y, w, h in boxes))

    def line(self, style: str, *points: Point) -> None:
        self.add("path", style, d="M" + "L".join(f"{x:.5g} {y:.5g}" for x, y in points))

    def curve(self, style: str, *points: Point) -> None:
        """Level at each point."""
        bends = [
            f"C{(a + x) / 2:.5g} {b:.5g} {(a + x) / 2:.5g} {y:.5g} {x:.5g} {y:.5g}"
            for (a, b), (x, y) in pairwise(points)
        ]
        self.add("path", style, d=f"M{points[0][0]:.5g} {points[0][1]:.5g}{''.join(bends)}")


def text_width(*texts: str) -> float:
    return LETTER * max(map(len, texts), default=0)
