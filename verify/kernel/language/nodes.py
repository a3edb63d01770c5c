"""Immutable values. Everything that a certificate holds is a node."""

import re
from collections.abc import Iterator
from dataclasses import Field, dataclass, fields
from typing import Any, ClassVar, TypeVar, dataclass_transform

from ..errors import Malformed

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def frozen(cls: type[T]) -> type[T]:
    """A frozen dataclass compared by identity. The codec makes equal nodes identical."""
    return dataclass(frozen=True, eq=False, repr=False)(cls)


class Node:
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def contents(self) -> list[object]:
        return [getattr(self, field.name) for field in fields(self)]

    def children(self) -> Iterator["Node"]:
        waiting = self.contents()[::-1]
        while waiting:
            value = waiting.pop()
            if isinstance(value, Node):
                yield value
            elif isinstance(value, tuple | list):
                waiting += reversed(value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.contents()))})"


class Named(Node):
    """A node that a statement's words refer to by name, so that no other of its kind may have the same one."""

    name: str


def walk(*roots: Node) -> list[Node]:
    """Every node inside the roots, once, each after the nodes that it holds."""
    order: list[Node] = []
    seen: set[int] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            stack.append((node, True))
            stack += [(child, False) for child in node.children()][::-1]
    return order


def check_name(name: str) -> None:
    """Names are printed inside statements, so none may read as a formula or a sentence."""
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d]\w{0,63}", name):
        raise Malformed(f"{name!r} is not a name: use up to 64 letters, digits and underscores, a letter first")
