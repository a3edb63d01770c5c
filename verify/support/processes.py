"""One worker process: it does one task at a time, and is killed when a task overruns its budget.

Whatever a task prints goes to standard error, and it has no standard input.
"""

import gc
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from math import inf
from types import ModuleType
from typing import Any

from .streams import text_stream

STARTING = threading.Lock()
to_parent: Any = None  # in a worker, its end of the connection


@dataclass(frozen=True)
class Lost:
    """In place of a result: the task was killed at its budget, or its process died."""

    reason: str
    timed_out: bool = False
    stage: Any = field(default=None, compare=False)  # the last that the task announced
    overran: float | None = field(default=None, compare=False)  # the budget, if it timed out
    exit_code: int | None = field(default=None, compare=False)  # negative for a signal


def announce(stage: object, budget: float | None = None) -> None:
    """Say how far this task is, in case it is lost. With a `budget`, its clock starts again."""
    if to_parent:
        to_parent.send(("stage", (stage, budget)))


class Worker:
    def __init__(self, start_method: str, group: Hashable) -> None:
        self.group = group
        self.budget: float | None = None
        self.deadline = inf
        self.stage: object = None
        context: Any = multiprocessing.get_context(start_method)
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, gc.get_threshold()), daemon=True)
        multiprocessing.current_process().daemon = False  # a worker is a daemon, and those may have no children
        with theirs, main_hidden() if start_method == "spawn" else nullcontext():
            self.process.start()

    def give(self, function: Callable[[Any], Any], item: Any, budget: float | None) -> None:
        self.deadline, self.stage = inf, None
        with suppress(ConnectionError):  # `answer` will find it dead
            self.connection.send((function, item, budget))

    def answer(self) -> list[Any]:
        """The task's result or a `Lost`, alone in a list; an empty list while it runs. What it raised is raised."""
        alive = self.process.is_alive()
        while self.connection.poll():
            try:
                kind, content = self.connection.recv()
            except (EOFError, OSError):
                self.process.join(1)
                alive = False
                break
            except Exception as error:
                return self.lost(f"its answer cannot be read: {error}")
            if kind == "result":
                return [content]
            if kind == "raised":
                raise content
            self.stage, budget = content
            if budget is not None:
                self.budget, self.deadline = budget, time.monotonic() + budget
        if not alive:
            return self.lost(f"its process died with exit code {self.process.exitcode}")
        return self.lost(f"no answer in {self.budget:g} s", timed_out=True) if time.monotonic() > self.deadline else []

    def lost(self, reason: str, timed_out: bool = False) -> list[Lost]:
        lost = Lost(reason, timed_out, self.stage, self.budget if timed_out else None, self.process.exitcode)
        self.kill()
        return [lost]

    def kill(self) -> None:
        """With all that it has started."""
        if self.process.is_alive():
            started = descendants(self.process.pid)
            self.process.kill()
            kill_all(started)
        self.process.join()


def descendants(pid: int) -> list[Any]:
    import psutil

    with suppress(psutil.Error):
        return list(psutil.Process(pid).children(recursive=True))
    return []


def kill_all(processes: list[Any]) -> None:
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.kill()


@contextmanager
def main_hidden() -> Iterator[None]:
    """A spawned process first runs the user's script again, unless it sees none. No task of ours needs it."""
    with STARTING:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def serve(connection: Any, thresholds: tuple[int, int, int]) -> None:
    global to_parent
    to_parent, pid = connection, os.getpid()
    gc.set_threshold(*thresholds)
    tie_to_parent()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    errors, encoding = os.dup(2), getattr(sys.stderr, "encoding", None)
    with suppress(EOFError, ConnectionError):
        while True:
            for descriptor in (1, 2):  # afresh, whatever the last task did to them
                os.dup2(errors, descriptor)
            sys.stdout = sys.stderr = stream = text_stream(2, encoding)
            reply = attempt(*connection.recv())
            with suppress(OSError, ValueError):
                stream.flush()
            if os.getpid() != pid:  # a copy that the task forked must not answer too
                os._exit(0)
            try:
                Plain(sent := io.BytesIO()).dump(reply)
                connection.send_bytes(sent.getbuffer())
            except Exception as error:
                connection.send(("result", Lost(f"its answer cannot be sent: {error}")))


class Plain(pickle.Pickler):
    """Text of a class that only this process may know, such as a user's enum, is sent as plain text."""

    def reducer_override(self, value: Any) -> Any:
        return (str, (str.__str__(value),)) if isinstance(value, str) else NotImplemented


def attempt(function: Callable[[Any], Any], item: Any, budget: float | None) -> tuple[str, Any]:
    announce(None, budget)
    try:
        return "result", function(item)
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return "raised", error


def tie_to_parent() -> None:
    """An interruption is for the parent to act on. A worker dies when told to, and when its parent dies."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            kill_all(descendants(os.getpid()))
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
