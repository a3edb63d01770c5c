"""Making a node again with some of the nodes inside it replaced."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..kernel.language.nodes import Node, layout, walk

N = TypeVar("N", bound=Node)


def rewritten(root: N, replace: Callable[[Node], Node]) -> N:
    """`replace` is given each node once its own parts have been replaced."""
    done: dict[int, Node] = {}

    def part(value: Any) -> Any:
        if isinstance(value, tuple | list):
            return tuple(map(part, value))
        return done[id(value)] if isinstance(value, Node) else value

    for node in walk(root):
        stored, _ = layout(cast("type", type(node)))
        parts = {field.name: value for field, value in zip(stored, part(node.contents()), strict=False)}
        done[id(node)] = replace(type(node)(**parts))
    return cast("N", done[id(root)])
