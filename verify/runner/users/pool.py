"""The one way to run a user's code: in a worker process that knows no other file, under a budget."""

import os
import signal
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, NoReturn, TypeVar

from ...kernel.errors import Malformed, Undecided
from ...support import workers
from ...support.processes import Lost, announce
from ...support.progress import progress
from .blame import HOME, Stage, home
from .definitions import Definition, Name, check_loop_variables, definitions_in
from .modules import File, Module

T = TypeVar("T")
LEAST_TO_LOAD = 5  # seconds: a small budget for the search still leaves time for a file's imports
FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGXCPU")


@dataclass(frozen=True)
class Failure:
    """In place of a job's answer."""

    detail: str
    bad_input: bool = True  # or else it ran out of time, or its process was taken away
    seconds: float = 0.0
    where: str = ""  # unless the detail says

    @property
    def message(self) -> str:
        return f"{self.where}: {self.detail}" if self.where else self.detail

    def throw(self) -> NoReturn:
        raise (Malformed if self.bad_input else Undecided)(self.message)


@dataclass(frozen=True, eq=False)
class Job(Generic[T]):
    """`work` is given the definition of that name, or with no name, all those of the module."""

    module: Module
    name: Name | None
    where: str  # for messages
    work: Callable[[Any], T]


@dataclass
class Pool:
    jobs: int = 1
    scheduler: str | None = None
    budget: float = workers.BACKSTOP  # seconds, for each job and for loading each file
    start_method: str | None = None
    opened: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def processes(self) -> workers.Processes:
        processes = workers.Processes(self.jobs, self.start_method)
        self.opened.callback(processes.close)
        return processes

    @cached_property
    def cluster(self) -> workers.Pool:
        return self.opened.enter_context(workers.workers(scheduler=self.scheduler))

    def map(
        self, jobs: Sequence[Job[T]], title: str = "", here: bool = False
    ) -> Generator[tuple[Job[T], T | Failure], None, None]:
        """The answers as they come. `here` keeps the jobs off the cluster."""
        groups: dict[File | None, list[Job[T]]] = {}
        for job in jobs:
            groups.setdefault(group_of(job), []).append(job)
        pool = self.cluster if self.scheduler is not None and not here else self.processes
        work = partial(perform, home(), max(self.budget, LEAST_TO_LOAD), self.budget)
        if any(groups):
            import_api()
        with progress(title, len(jobs)) if title else nullcontext() as advance:
            for job, answer in pool.map(work, [job for group in groups.values() for job in group], group=group_of):
                if advance:
                    advance()
                yield job, explain(job.where, answer) if isinstance(answer, Lost) else answer

    def preload(self, jobs: Iterable[Job[Any]], modules: Iterable[str]) -> None:
        """Import here what a fork for each of many files would otherwise import anew."""
        forks = self.scheduler is None and self.processes.start_method == "fork"
        if forks and len(set(map(group_of, jobs))) > self.jobs:
            for module in modules:
                import_module(module)

    def close(self) -> None:
        """It can be used again, and then starts afresh."""
        self.opened.close()
        for name in ("processes", "cluster"):
            vars(self).pop(name, None)


def group_of(job: Job[Any]) -> File | None:
    return job.module if isinstance(job.module, File) else None


def import_api() -> None:
    """Ahead of the user's file: once for all forked workers, and off that file's clock."""
    dir(import_module("verify"))


def explain(where: str, lost: Lost) -> Failure:
    stage, code = lost.stage or Stage(), lost.exit_code
    if lost.overran is not None:
        why = f"{stage.unfinished} in {lost.overran:g} s; try --budget {10 * lost.overran:g}"
        return Failure(why, bad_input=False, seconds=lost.overran, where=where)
    if lost.stage and code is not None and code >= 0:
        return Failure(f"{where}: the code ended its process, with exit code {code}, as os._exit() does")
    name = next((known.name for known in signal.Signals if -known == code), None)
    if stage.theirs and name and name not in FROM_OUTSIDE:
        return Failure(f"{where}: the code crashed its process ({name})")
    return Failure(f"its process was lost ({lost.reason}); run it again", bad_input=False, where=where)


def perform(folder: Path, to_load: float, budget: float, job: Job[T]) -> T | Failure:
    """In the worker."""
    HOME.set(folder)
    enter(folder)
    import_api()
    announce(Stage(), to_load)
    try:
        definitions, its_folder = loaded(job.module)
        enter(its_folder or folder)
        announce(Stage(), budget)
        if job.name is None:
            return job.work(definitions)
        if job.name not in definitions:
            raise Malformed(f"{job.where}: {job.name.text} was not made when the file was run again")
        check_loop_variables(definitions[job.name])
        return job.work(definitions[job.name])
    except Malformed as error:
        return Failure(str(error))


@cache
def loaded(module: Module) -> tuple[dict[Name, Definition], Path | None]:
    """Its definitions; and the folder that it moved to, if it did, in which each of them then starts."""
    before, definitions = current_folder(), definitions_in(module.load())
    return definitions, None if current_folder() == before else current_folder()


def current_folder() -> Path | None:
    with suppress(OSError):
        return Path.cwd()
    return None


def enter(folder: Path) -> None:
    with suppress(OSError):  # a cluster's workers may lack it, and all our own paths are absolute
        os.chdir(folder)
