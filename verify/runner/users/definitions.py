"""The claims and constructions of a module that has been run."""

import dis
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os.path import realpath
from types import ModuleType
from typing import NamedTuple, TypeAlias

from ...authoring.claims import Claim, Construction
from ...authoring.making import Making, codes_in, function_of, made_by, making_of, surroundings
from ...kernel import codec
from ...kernel.errors import Malformed
from ...kernel.language.nodes import Node
from .blame import location

Definition: TypeAlias = Claim | Construction


class Name(NamedTuple):
    is_claim: bool
    text: str


@dataclass(frozen=True)
class Birth:
    """Tells one definition that two files import from two definitions with one name."""

    file: str
    number: int  # among those of its name that the file makes


def name_of(value: Definition) -> Name:
    return Name(True, value.id) if isinstance(value, Claim) else Name(False, value.name)


def birth_of(value: Definition) -> Birth:
    if (making := making_of(value)) is None:
        return Birth(location(value), id(value))
    namesakes = [other for other in made_by(making.spec) if name_of(other.value) == name_of(value)]
    return Birth(realpath(making.spec.origin or making.spec.name), namesakes.index(making))


def definitions_in(module: ModuleType) -> dict[Name, Definition]:
    """All that it makes, wherever it keeps them; and those that it imports, by name or in a list."""
    bound = {
        id(item): item
        for value in list(vars(module).values())
        for item in (value if isinstance(value, list | tuple) else [value])
        if isinstance(item, Definition)
    }
    makings = made_by(module.__spec__) if module.__spec__ else []
    made = {id(m.value): m.value for n, m in enumerate(makings) if id(m.value) in bound or not revised(m, makings[n:])}
    imported = {key: value for key, value in bound.items() if key not in made}
    found: dict[Name, Definition] = {}
    for value in (bound if made.keys() <= bound.keys() else imported | made).values():
        if (first := found.setdefault(name_of(value), value)) is not value and birth_of(first) != birth_of(value):
            raise defined_twice(name_of(value).text, location(first), location(value))
    return found


def revised(making: Making, later: Sequence[Making]) -> bool:
    """Whether a changed copy has taken its place."""
    return any(other.is_copy and name_of(other.value) == name_of(making.value) for other in later[1:])


def defined_twice(name: str, first: str, second: str) -> Malformed:
    if first == second:
        return Malformed(f"{second}: {name} is defined here more than once; give each an id of its own")
    return Malformed(f"{second}: {name} is already defined at {first}")


def check_loop_variables(value: Definition) -> None:
    """Functions made in a loop all see its last values, so each claim would be about the last case."""
    making, function = making_of(value), function_of(value.build)
    if making is None or function is None:
        return
    now, code = surroundings(function), function.__code__
    if not (changed := [name for name, then in making.surroundings.items() if not alike(then, now.get(name, then))]):
        return
    steps = (step for inner in codes_in(code) for step in dis.get_instructions(inner))
    read = {*code.co_freevars, *(step.argval for step in steps if step.opname == "LOAD_GLOBAL")}
    others = [m for m in made_by(making.spec) if getattr(function_of(m.value.build), "__code__", None) is code]
    for name in sorted(read.intersection(changed)):
        then = making.surroundings[name]
        if not all(alike(then, other.surroundings.get(name, then)) for other in others):
            raise Malformed(
                f"{location(value)}: {name_of(value).text} is made in a loop and reads {name}, which has changed "
                f"since; give its function the parameter {name}={name}"
            )


def alike(first: object, second: object) -> bool:
    if first is second:
        return True
    with suppress(Exception):
        if isinstance(first, Node) and isinstance(second, Node):
            return codec.encode(first) == codec.encode(second)
        return bool(first == second)
    return False
