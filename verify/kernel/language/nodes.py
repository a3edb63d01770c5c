"""Immutable values. Everything that a certificate holds is a node."""

import re
from collections.abc import Iterator
from dataclasses import Field, dataclass, fields
from functools import cache
from typing import Any, ClassVar, TypeVar, cast, dataclass_transform

from .. import schema
from ..errors import Malformed
from ..limits import charge

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def frozen(cls: type[T]) -> type[T]:
    """A frozen dataclass compared by identity. The codec makes equal nodes identical."""
    return dataclass(frozen=True, eq=False, repr=False)(cls)


class Node:
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def contents(self) -> list[object]:
        """The values that a file holds: those of the fields, without later ones at the end that have their default."""
        stored, always = layout(cast("type", type(self)))
        values = [getattr(self, field.name) for field in stored]
        while len(values) > always and same(values[-1], stored[len(values) - 1].default):
            values.pop()
        return values

    def children(self) -> Iterator["Node"]:
        waiting = self.contents()[::-1]
        while waiting:
            value = waiting.pop()
            if isinstance(value, Node):
                yield value
            elif isinstance(value, (tuple, list)):
                waiting += reversed(value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.contents()))})"


@cache
def layout(cls: type[Node]) -> tuple[list[Field[Any]], int]:
    """The fields in a file's order, and how many are always written. One that the schema lacks comes last."""
    declared = {field.name: field for field in fields(cls)}
    if (name := schema.name_of(cls)) is None:
        return list(declared.values()), len(declared)
    always, later = schema.KINDS[name].fields.split(), schema.KINDS[name].later.split()
    return [declared[field] for field in dict.fromkeys([*always, *later, *declared])], len(always)


def same(a: object, b: object) -> bool:
    if isinstance(a, Node) and isinstance(b, Node):
        return type(a) is type(b) and same(a.contents(), b.contents())
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(same, a, b))
    return type(a) is type(b) and a == b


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
    charge(150 * len(order))
    return order


def check_name(name: str) -> None:
    """Names are printed inside statements, so none may read as a formula or a sentence."""
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d]\w{0,63}", name):
        raise Malformed(f"{name!r} is not a name: use up to 64 letters, digits and underscores, a letter first")
