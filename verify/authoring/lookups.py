"""Catches `x in {0, 1}` and `{0: 5}.get(x)`: Python looks a symbol up by its identity, and so never finds it.

Hashing cannot simply be refused, since a dict whose keys are terms is right, and so is `functools.cache`. What is
refused is to look up a term that nobody uses as a key. The two are told apart by the instruction that does the hashing.
"""

import dis
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from threading import Lock
from types import CodeType
from typing import Literal

from ..kernel.errors import Malformed
from ..kernel.language.terms import Expr

STORES = {"STORE_SUBSCR", "MAP_ADD", "SET_ADD", "SET_UPDATE", "BUILD_MAP", "BUILD_SET"}
STORES |= {"dict", "set", "frozenset", "Counter", "OrderedDict", "add", "update", "fromkeys"}
LOOKUPS = {"CONTAINS_OP", "BINARY_SUBSCR", "BINARY_OP"}
LOOKUPS |= {"get", "pop", "setdefault", "isdisjoint", "intersection", "contains", "__contains__", "__getitem__"}

looked_up: ContextVar[list[tuple[Expr, str]] | None] = ContextVar("looked_up", default=None)


@lru_cache(1024)
def purpose(code: CodeType, offset: int) -> Literal["store", "lookup", "other"]:
    """What the instruction at this offset hashes for. A call goes by the name of what it calls."""
    *earlier, current = (x for x in dis.get_instructions(code) if x.offset <= offset)
    name = current.opname
    if "CALL" in name:
        callees = [x.argval for x in earlier if x.opname.startswith("LOAD_") and start(x) == start(current)]
        name = str(callees[-1]) if callees else name
    return "store" if name in STORES else "lookup" if name in LOOKUPS else "other"


def start(instruction: dis.Instruction) -> object:
    return instruction.positions and (instruction.positions.lineno, instruction.positions.col_offset)


def watched_hash(expr: Expr) -> int:
    frame = sys._getframe(1)
    if not frame.f_globals.get("__name__", "").startswith("verify.") and (found := looked_up.get()) is not None:
        match purpose(frame.f_code, frame.f_lasti):
            case "store":
                vars(expr)["is_key"] = True
            case "lookup":
                found.append((expr, f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"))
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
    found: list[tuple[Expr, str]] = []
    outside = looked_up.set(found)
    WATCHERS.change(+1)
    try:
        yield
    finally:
        WATCHERS.change(-1)
        looked_up.reset(outside)
        for place in [place for expr, place in found if "is_key" not in vars(expr)]:
            raise Malformed(
                f"at {place} a symbolic value is looked up in a set or dict, where Python can never find it: "
                "write a test as (i == 0) | (i == 1), and a table as known(name, values)"
            )
