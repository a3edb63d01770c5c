"""Long chains such as Python's `sum` builds, as one wide term, since the kernel limits how deeply values nest."""

from collections import Counter
from typing import Any, TypeVar, cast

from ..kernel import limits
from ..kernel.language.nodes import Node, walk
from ..kernel.language.terms import Add, And, Expr, Multiply

N = TypeVar("N", bound=Node)


def shallow(root: N) -> N:
    """The same value, with its chains flattened if it is nested too deeply. Any other keeps its fingerprint."""
    if isinstance(root, Expr):  # the functions that it calls were flattened when they were made
        return flattened(root) if is_deep(root) else root
    depths: dict[int, int] = {}
    for node in walk(root):
        depths[id(node)] = 1 + max((depths[id(child)] for child in node.children()), default=0)
    return flattened(root) if depths[id(root)] >= limits.NESTING else root


def is_deep(root: Expr) -> bool:
    level = [root]
    for _ in range(limits.NESTING):
        if not (level := list({id(inner): inner for expr in level for inner in expr.operands}.values())):
            return False
    return True


def flattened(root: N) -> N:
    nodes, done = walk(root), dict[int, Node]()
    uses = Counter(id(child) for node in nodes for child in node.children())
    # A link that something else uses too stays as it is, or each use would copy it.
    links = {id(link) for node in nodes if (link := previous_link(node)) is not None and uses[id(link)] == 1}

    def rebuilt(value: Any) -> Any:
        if isinstance(value, tuple | list):
            new = tuple(map(rebuilt, value))
            return value if all(a is b for a, b in zip(new, value, strict=True)) else new
        return done[id(value)] if isinstance(value, Node) else value

    for node in [node for node in nodes if id(node) not in links]:
        contents = before = node.contents()
        if isinstance(node, Expr) and id(previous_link(node)) in links:
            chain = [node]
            while id(previous_link(chain[-1])) in links:
                chain.append(chain[-1].operands[0])
            contents = [(chain[-1].operands[0], *(x for link in reversed(chain) for x in link.operands[1:]))]
        contents = rebuilt(contents)
        done[id(node)] = node if contents is before else type(node)(*contents)
    return cast("N", done[id(root)])


def previous_link(node: Node) -> Expr | None:
    """In `a + b + c`, it is `a + b`."""
    if isinstance(node, Add | Multiply | And) and node.operands and type(first := node.operands[0]) is type(node):
        return first if first.operands else None
    return None
