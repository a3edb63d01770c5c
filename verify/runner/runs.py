"""Runs over many claims: `verify all`, `verify prove` and `verify counterexample`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory

from ..authoring.claims import Outcome
from ..kernel.errors import Malformed
from ..support.progress import progress
from ..support.workers import Lost, workers
from .catalogue import Catalogue, location, short
from .results import Exit, Result
from .store import Store
from .tasks import Report, Task, recheck_task, search_task, statement_of


@dataclass(frozen=True)
class Pool:
    jobs: int = 1
    scheduler: str | None = None
    budget: float | None = None  # seconds for each claim

    def perform(
        self, work: Callable[[Task], Report], tasks: Sequence[Task], title: str
    ) -> Iterator[tuple[Task, Report]]:
        with workers(min(self.jobs, len(tasks)), self.scheduler) as pool, progress(title, len(tasks)) as advance:
            for task, report in pool.map(work, tasks, budget=self.budget):
                advance()
                yield task, self.explain(task, report) if isinstance(report, Lost) else report

    def explain(self, task: Task, lost: Lost) -> Report:
        stage = task.status.read_text(encoding="utf-8") if task.status and task.status.is_file() else ""
        if lost.timed_out and self.budget:
            why = f"{stage or 'no answer'} in {self.budget:g} s; try --budget {10 * self.budget:g}"
        else:
            why = f"its process was lost ({lost.reason}); run it again"
        return Report(Outcome("unknown", "", detail=why), (self.budget or 0) * lost.timed_out)


def check_all(catalogue: Catalogue, only: Sequence[str], quick: bool, pool: Pool) -> list[Result]:
    chosen = catalogue.select(only)
    order = with_assumptions(catalogue, chosen)
    with TemporaryDirectory(prefix="weightproof-") as folder:
        notes = Path(folder) if pool.scheduler is None else None  # a worker elsewhere could not write here
        entries = [catalogue.entries[name] for name in order]
        tasks = [Task(entry, entry.module.store, quick=quick, notes=notes) for entry in entries]
        reports = {task.entry.id: report for task, report in pool.perform(recheck_task, tasks, "checking")}
    results = results_of(catalogue, order, reports)
    return [results[name] for name in chosen] + ([] if only else orphans(catalogue))


def prove_all(
    catalogue: Catalogue, only: Sequence[str], settings: Mapping[str, str], out: Path | None, pool: Pool
) -> list[Result]:
    """Each certificate is stored as soon as it is found, so an interrupted run loses none."""
    chosen = catalogue.select(only)
    check_settings(catalogue, chosen, settings)

    def task_for(name: str) -> Task:
        entry = catalogue.entries[name]
        if name not in chosen:
            return Task(entry, entry.module.store)
        store = (
            Store(out.absolute(), dedicated=False)
            if out
            else entry.module.store
            if entry.module.store.writable and not settings
            else None
        )
        return Task(entry, store, settings, earlier=earlier_certificates(catalogue, name, store))

    order, reports = with_assumptions(catalogue, chosen), {}
    depths = {name: len(reused(catalogue, name)) for name in order}  # a claim reuses more than any that it reuses
    for depth in sorted(set(depths.values())):
        for task, report in searched([task_for(name) for name in order if depths[name] == depth], pool):
            reports[task.entry.id] = report
            if report.certificate and task.entry.id in chosen and task.store:
                task.store.save(task.entry.id, report.certificate)
    results = results_of(catalogue, order, reports)
    return [results[name] for name in chosen]


def counterexample(catalogue: Catalogue, name: str, settings: Mapping[str, str], budget: float) -> Result:
    """Searches afresh, and stores nothing. The result is as expected only if it is a refutation."""
    if name not in catalogue.claims:
        catalogue.select([])
        raise Malformed(f"there is no claim {name!r}{catalogue.suggestion(name)}")
    check_settings(catalogue, [name], settings)
    task = Task(catalogue.entries[name], None, settings, earlier=earlier_certificates(catalogue, name, None))
    ((_, report),) = searched([task], Pool(budget=budget))
    return result_of(catalogue, name, report)


def reused(catalogue: Catalogue, name: str) -> list[str]:
    """The claims whose lemmas this one may take over: those that it reuses, those that they do, and so on."""
    found = [name]
    for each in found:
        claim = catalogue.claims[each]
        for other in [claim.reuses] if isinstance(claim.reuses, str) else claim.reuses or ():
            if other not in catalogue.entries:
                raise Malformed(f"{location(claim)}: {each} reuses {other!r}, and no such claim is loaded")
            if other not in found:
                found.append(other)
    return found[1:]


def earlier_certificates(catalogue: Catalogue, name: str, store: Store | None) -> dict[str, Path]:
    def find(other: str) -> Path | None:
        return (store and store.find(other)) or catalogue.entries[other].module.store.find(other)

    # Two certificates that left lemmas to each other could never both be up to date.
    others = [other for other in reused(catalogue, name) if name not in reused(catalogue, other)]
    return {other: path for other in others if (path := find(other))}


def searched(tasks: Sequence[Task], pool: Pool) -> Iterator[tuple[Task, Report]]:
    with TemporaryDirectory(prefix="weightproof-") as folder:
        tasks = [replace(task, budget=pool.budget) for task in tasks]
        if pool.scheduler is None:  # a worker elsewhere could not write here
            tasks = [replace(task, status=Path(folder, str(number))) for number, task in enumerate(tasks)]
        yield from pool.perform(search_task, tasks, "searching")


def check_settings(catalogue: Catalogue, names: Sequence[str], settings: Mapping[str, str]) -> None:
    unused = set(settings)
    for name in names:
        if unused:
            unused -= statement_of(catalogue.claims[name], settings)[1]
    if unused:
        subject = f"{names[0]} has no" if len(names) == 1 else "none of these claims has a"
        raise Malformed(f"--set {min(unused)}: {subject} parameter of that name")


def with_assumptions(catalogue: Catalogue, names: Sequence[str]) -> list[str]:
    """The claims and all that they rest on, each after those that it rests on."""
    graph: dict[str, tuple[str, ...]] = {}
    waiting = list(names)
    for name in waiting:
        if name not in graph:
            graph[name] = catalogue.assumed(name)
            waiting += graph[name]
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise Malformed(f"claims rest on each other in a circle: {', '.join(error.args[1])}") from error


def result_of(catalogue: Catalogue, name: str, report: Report) -> Result:
    claim = catalogue.claims[name]
    return Result(
        name,
        report.outcome,
        claim.expected,
        report.seconds,
        catalogue.assumed(name),
        claim.sentence,
        claim.source,
        claim.origin,
        location(claim),
        report.theorem,
        bad_input=report.damaged,
        kind=claim.kind,
        repaired_by=tuple(claim.repaired_by),
        title=claim.title,
    )


def results_of(catalogue: Catalogue, order: Sequence[str], reports: Mapping[str, Report]) -> dict[str, Result]:
    """A claim stands only while all that it rests on does."""
    results: dict[str, Result] = {}
    for name in order:
        result = result_of(catalogue, name, reports[name])
        fallen = [results[other] for other in result.assumes if results[other].exit != Exit.AS_EXPECTED]
        if fallen and result.exit == Exit.AS_EXPECTED:
            why = f"it rests on {fallen[0].id}, which is {fallen[0].outcome.verdict}; settle that first"
            result = replace(result, outcome=Outcome("unknown", result.outcome.scope, detail=why))
        results[name] = result
    return results


def orphans(catalogue: Catalogue) -> list[Result]:
    """The certificates that no claim accounts for, which may be all that is left of a deleted claim."""
    results = []
    for store in sorted(catalogue.whole, key=lambda store: store.folder):
        for name, path in store.certificates().items():
            if name not in catalogue.entries or catalogue.entries[name].module.store != store:
                why = f"{short(str(path))} is a certificate with no claim; restore the claim or delete the file"
                results.append(Result(name, Outcome("unknown", "", detail=why), bad_input=True))
    return results
