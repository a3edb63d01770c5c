"""Catches `x in {0, 1}` and `{0: 5}.get(x)`: Python looks a symbol up by its identity, and so never finds it.

Hashing cannot simply be refused, since a dict whose keys are terms is right, and so is `functools.cache`. What is
refused is to look up a term among numbers, or one that nobody uses as a key. The instruction that does the hashing
tells a lookup from a store, and often names the container.
"""

import dis
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import takewhile
from numbers import Number
from pathlib import Path
from threading import Lock
from types import CodeType, FrameType
from typing import Literal, NamedTuple

from ..kernel.errors import Malformed
from ..kernel.language.terms import Expr

STORES = {"STORE_SUBSCR", "MAP_ADD", "SET_ADD", "SET_UPDATE", "BUILD_MAP", "BUILD_SET"}
STORES |= {"dict", "set", "frozenset", "Counter", "OrderedDict", "add", "update", "fromkeys"}
LOOKUPS = {"CONTAINS_OP", "BINARY_SUBSCR", "BINARY_OP"}
LOOKUPS |= {"get", "pop", "setdefault", "isdisjoint", "intersection", "contains", "__contains__", "__getitem__"}
LOOKUPS |= {"issuperset", "issubset"}
# Prefixes: Python 3.13 may load two variables at once, and 3.14 has more kinds of each instruction.
VARIABLES, CONSTANTS = ("LOAD_FAST", "LOAD_DEREF", "LOAD_NAME", "LOAD_GLOBAL"), ("LOAD_CONST", "LOAD_SMALL_INT")


class Lookup(NamedTuple):
    expr: Expr
    place: str
    keys: Collection[object]  # the container itself, or empty if the code does not show which it is

    def is_in_vain(self) -> bool:
        """Asked once the code has run, when a memo has the term as a key."""
        if self.keys and all(map(is_numeric, self.keys)):
            return True
        if "is_key" in vars(self.expr):
            return False
        return any(map(is_numeric, self.keys)) or not any(key is self.expr for key in self.keys)


def is_numeric(key: object) -> bool:
    return all(map(is_numeric, key)) if isinstance(key, tuple) else isinstance(key, Number)


looked_up: ContextVar[list[Lookup] | None] = ContextVar("looked_up", default=None)


@lru_cache(1024)
def purpose(code: CodeType, offset: int) -> Literal["store", "lookup", "other"]:
    """What the instruction at this offset hashes for. A call goes by the name of what it calls."""
    *earlier, current = (x for x in dis.get_instructions(code) if x.offset <= offset)
    name = current.opname
    if "CALL" in name:
        callees = [x.argval for x in earlier if x.opname.startswith("LOAD_") and start(x) == start(current)]
        name = str(callees[-1]) if callees else name
    return "store" if name in STORES else "lookup" if name in LOOKUPS else "other"


def start(instruction: dis.Instruction) -> tuple[int, int]:
    place = instruction.positions or dis.Positions()
    return place.lineno or 0, place.col_offset or 0


@lru_cache(1024)
def container(code: CodeType, offset: int) -> str | Collection[object]:
    """The name of the set or dict that a lookup is in; or some of its keys, if it is written out in constants."""
    *earlier, current = (x for x in dis.get_instructions(code) if x.offset <= offset)
    if current.opname == "CONTAINS_OP":
        found = [] if current.is_jump_target else earlier[-1:]
    else:
        found = [x for x in earlier if start(x) == start(current) and x.opname not in ("PRECALL", "PUSH_NULL")]
        found = found[:-1] if "CALL" in current.opname else found  # without the method
    match found:
        case [load] if load.opname.startswith(VARIABLES):
            names = load.argval if isinstance(load.argval, tuple) else (load.argval,)
            return str(names[-1 if current.opname == "CONTAINS_OP" else 0])
        case [load] if isinstance(load.argval, frozenset):
            return load.argval
        case [*_, display] if display.opname in ("BUILD_MAP", "BUILD_CONST_KEY_MAP"):
            items = list(takewhile(lambda x: start(x) >= start(display), earlier[: earlier.index(display)][::-1]))
            if all(item.opname in CONSTANTS for item in items):
                return [item.argval for item in items if is_numeric(item.argval)]
    return ()


def keys_in(frame: FrameType) -> Collection[object]:
    if not isinstance(name := container(frame.f_code, frame.f_lasti), str):
        return name
    value = frame.f_locals.get(name, frame.f_globals.get(name))
    return value if isinstance(value, dict | set | frozenset) else ()


def watched_hash(expr: Expr) -> int:
    frame = sys._getframe(1)
    if not frame.f_globals.get("__name__", "").startswith("verify.") and (found := looked_up.get()) is not None:
        match purpose(frame.f_code, frame.f_lasti):
            case "store":
                vars(expr)["is_key"] = True
            case "lookup":
                found.append(Lookup(expr, f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}", keys_in(frame)))
    return object.__hash__(expr)


class Watchers:
    """The hash is replaced only while users' code runs, since the kernel hashes terms all the time."""

    def __init__(self) -> None:
        self.count, self.lock = 0, Lock()

    def change(self, by: int) -> None:
        with self.lock:
            self.count += by
            if self.count in (0, by):
                Expr.__hash__ = watched_hash if self.count else object.__hash__  # type: ignore[assignment, method-assign]


WATCHERS = Watchers()


@contextmanager
def no_lookups() -> Iterator[None]:
    """Runs code that builds terms, and refuses it if it looked one up in vain, whatever it then made of that."""
    found: list[Lookup] = []
    outside = looked_up.set(found)
    WATCHERS.change(+1)
    try:
        yield
    finally:
        WATCHERS.change(-1)
        looked_up.reset(outside)
        for place in (lookup.place for lookup in found if lookup.is_in_vain()):
            raise Malformed(
                f"at {place} a symbolic value is looked up in a set or dict, where Python can never find it: "
                "write a test as (i == 0) | (i == 1), and a table as known(name, values)"
            )
