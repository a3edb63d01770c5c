"""The one way to run tasks: in this process, in local processes, or on a Dask cluster.

    with workers(jobs, scheduler) as pool:
        for item, result in pool.map(function, items, budget=seconds):
            ...

Results come in order of completion. An exception raised by a task is raised again here, and ends the other tasks.
The function, the items and the results must be picklable.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol, TypeVar

from ..kernel.errors import Malformed, Undecided

Item = TypeVar("Item")
Result = TypeVar("Result")

START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # forking is cheap, and safe only there
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Lost:
    """In place of a result: the task was killed at its budget, or its process died."""

    reason: str
    timed_out: bool = False


class Pool(Protocol):
    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], budget: float | None = None
    ) -> Iterator[tuple[Item, Result | Lost]]:
        """Each item with its result. `budget` is in seconds on the clock, for each task from its start."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Pool]:
    """`jobs` local processes, by default one a core; or the Dask cluster whose scheduler has that address."""
    if jobs is not None and jobs < 1:
        raise Malformed(f"the number of jobs must be at least 1, not {jobs}")
    pool = Processes(jobs or cores()) if scheduler is None else Cluster(scheduler)
    try:
        yield pool
    finally:
        pool.close()


class Processes:
    """Local processes, started for each `map`. One job with no budget needs none."""

    def __init__(self, jobs: int, start_method: str = START_METHOD) -> None:
        self.jobs, self.start_method = jobs, start_method
        self.running: list[Any] = []

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], budget: float | None = None
    ) -> Iterator[tuple[Item, Result | Lost]]:
        if self.jobs == 1 and budget is None:
            yield from ((item, function(item)) for item in items)
            return
        from concurrent.futures import FIRST_COMPLETED, wait

        jobs = min(self.jobs, len(items)) if isinstance(items, Sized) else self.jobs
        waiting, pending = iter(items), dict[Any, Item]()
        pool = None
        try:
            while True:
                for item in islice(waiting, 2 * jobs - len(pending)):
                    if pool is None or not pool.active:  # a process that dies while idle breaks its pool
                        self.stop(pool)
                        pool = self.start(jobs)
                    pending[pool.schedule(function, (item,), timeout=budget)] = item
                if not pending:
                    return
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    yield pending.pop(future), local_result(future, budget)
        finally:
            self.stop(pool)

    def start(self, jobs: int) -> Any:
        import multiprocessing

        import pebble

        pebble.CONSTS.sleep_unit = 0.01  # its default adds a tenth of a second to every run
        multiprocessing.current_process().daemon = False  # a Dask worker is a daemon, and those may have no children
        context: Any = multiprocessing.get_context(self.start_method)
        self.running.append(pool := pebble.ProcessPool(jobs, initializer=tie_to_parent, context=context))
        return pool

    def stop(self, pool: Any) -> None:
        if pool in self.running:
            self.running.remove(pool)
            pool.stop()
            pool.join()

    def close(self) -> None:
        while self.running:
            self.stop(self.running[-1])


def tie_to_parent() -> None:
    """A worker dies at once when told to, even inside a solver, and when its parent dies."""
    import multiprocessing
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


def local_result(future: Any, budget: float | None) -> Any:
    from concurrent.futures import BrokenExecutor

    from pebble import ProcessExpired

    error = future.exception()
    if hasattr(error, "traceback"):  # Pebble marks what the task itself raised
        raise error
    if isinstance(error, TimeoutError):
        return Lost(f"no answer in {budget:g} s", timed_out=True)
    if isinstance(error, ProcessExpired):
        return Lost(f"its process died with exit code {error.exitcode}")
    if isinstance(error, BrokenExecutor):
        return Lost(f"its pool of processes broke: {error}")
    return future.result()


class Cluster:
    """A Dask cluster whose workers have this package. Dask itself runs a task again if its worker dies."""

    def __init__(self, scheduler: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise Malformed(
                "--scheduler needs the extra weightproof[dask]: in a clone, pip install '.[dask]'"
            ) from error
        self.dask: Any = distributed
        try:
            self.client = self.dask.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Malformed(f"no Dask scheduler answers at {scheduler!r}: {error}") from error

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], budget: float | None = None
    ) -> Iterator[tuple[Item, Result | Lost]]:
        waiting, pending = iter(items), dict[Any, Item]()
        finished = self.dask.as_completed(loop=self.client.loop)
        try:
            while True:
                for item in islice(waiting, max(0, 4 * self.threads() - len(pending))):
                    pending[future := self.client.submit(within, budget, function, item, pure=False)] = item
                    finished.add(future)
                if not pending:
                    return
                for future in finished.next_batch():
                    yield pending.pop(future), self.result(future)
        finally:
            if pending and self.client.status == "running":
                self.client.cancel(list(pending))

    def threads(self) -> int:
        """At least 1: with no workers, tasks wait for one to join."""
        try:
            if self.client.status == "running":
                return max(1, int(sum(self.client.nthreads().values())))
        except OSError:
            pass
        raise Undecided("the connection to the Dask scheduler was lost")

    def result(self, future: Any) -> Any:
        from concurrent.futures import CancelledError

        try:
            return future.result()
        except self.dask.KilledWorker:
            return Lost("every Dask worker that ran it died")
        except CancelledError:
            return Lost("the Dask scheduler dropped it")

    def close(self) -> None:
        self.client.close()


def within(budget: float | None, function: Callable[[Item], Result], item: Item) -> Result | Lost:
    """Dask cannot stop a task, so one with a budget gets its own process: spawned, since the worker has threads."""
    [(_, result)] = Processes(1, "spawn").map(function, [item], budget)
    return result
