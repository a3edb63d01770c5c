"""From a net for all sizes to the net at one: give each of its unknowns a value."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar, cast

from ..authoring.writing import known
from ..kernel.certificates import bounded
from ..kernel.errors import Malformed, Rejected
from ..kernel.language.functions import Given, Unknown
from ..kernel.language.nodes import Node, walk
from ..kernel.language.terms import Function, Rational, Symbol
from ..kernel.limits import Work
from ..kernel.looped.loops import LoopedNet
from ..kernel.looped.nets import Net
from ..kernel.statements.worlds import World
from ..support.rewriting import rewritten

Setting: TypeAlias = Rational | Sequence[Any]  # a number, or a table as nested sequences
N = TypeVar("N", bound=Node)


def concrete(net: LoopedNet | Net, /, **values: Setting) -> Net:
    """The exact weights of a net, given a value for each unknown in it. A concrete net is returned as it is."""
    if isinstance(net, Net):
        return net
    if not isinstance(net, LoopedNet):
        raise Malformed(f"expected a looped net, found a {type(net).__name__}")
    with bounded():
        return net.flatten(world_of(walk(net), values).instance())


def fixed(value: N, /, **values: Setting) -> N:
    """The same net or statement, with these values in place of all its unknowns."""
    givens = world_of(walk(value), values).values
    return rewritten(value, lambda node: givens[node.symbol] if isinstance(node, Unknown) else node)


def world_of(nodes: Sequence[Node], values: Mapping[str, Setting]) -> World:
    functions = {node.symbol: node for node in nodes if isinstance(node, Function) and not isinstance(node, Symbol)}
    unknowns = {function.name: function for function in functions.values() if isinstance(function, Unknown)}
    if missing := [name for name in unknowns if name not in values]:
        raise Malformed(f"the net depends on {', '.join(missing)}, and no value is given")
    if extra := [name for name in values if name not in unknowns]:
        raise Malformed(f"the net does not depend on {', '.join(extra)}")
    world = World(functions, [given_for(unknown, values[name]) for name, unknown in unknowns.items()], Work())
    try:
        world.check({f"the range of {name}": unknown.domain for name, unknown in unknowns.items()})
    except Rejected as error:
        raise Malformed(str(error)) from error
    return world


def given_for(unknown: Unknown, value: Setting) -> Given:
    return replace(known(unknown.name, cast("Sequence[Any]", value)), role=unknown.role, sort=unknown.sort)
