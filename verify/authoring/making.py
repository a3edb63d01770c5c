"""Each claim or construction is noted as it is made, so that none is lost for want of a Python name."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import CodeType, FunctionType
from typing import Any


@dataclasses.dataclass(frozen=True, eq=False)
class Making:
    value: Any
    spec: ModuleSpec  # of the module whose top level was running
    is_copy: bool  # made by `dataclasses.replace`
    surroundings: dict[str, object]  # what its function's outer names stood for at that moment


def note(value: Any) -> None:
    frame, is_copy = inspect.currentframe(), False
    while frame and (frame.f_code.co_name != "<module>" or frame.f_code.co_filename.startswith("<")):
        is_copy |= frame.f_globals is vars(dataclasses)
        frame = frame.f_back
    if frame and (spec := frame.f_globals.get("__spec__")) and frame.f_globals.get("__name__") != "__main__":
        making = vars(value)["_making"] = Making(value, spec, is_copy, surroundings(value.build))
        made_by(spec).append(making)


def made_by(spec: ModuleSpec) -> list[Making]:
    found: list[Making] = vars(spec).setdefault("_made", [])
    return found


def making_of(value: object) -> Making | None:
    making: Making | None = vars(value).get("_making")
    return making


def function_of(build: Callable[..., object]) -> FunctionType | None:
    function = inspect.unwrap(getattr(build, "func", build))
    return function if isinstance(function, FunctionType) else None


def surroundings(build: Callable[..., object]) -> dict[str, object]:
    if (function := function_of(build)) is None:
        return {}
    names = {name for code in codes_in(function.__code__) for name in code.co_names}
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    return found


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)
