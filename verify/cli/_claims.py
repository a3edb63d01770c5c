"""Where a command's claims come from."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..report.text import printable
from ..runner.catalogue import Catalogue, from_package, from_paths
from ..runner.results import Exit, worst
from ..runner.users.pool import Failure, Pool


def catalogue(paths: Sequence[Path], pool: Pool | None = None, only: Sequence[str] = ()) -> Catalogue:
    """The pool is closed when the command ends. Shipped claims that `only` does not need may be left out."""
    pool = pool or Pool()
    if context := click.get_current_context(silent=True):
        context.call_on_close(pool.close)
    if not paths:
        import constructions

        return from_package(constructions, pool, only)
    found = from_paths(paths, pool)
    for warning in found.warnings:
        click.echo(printable(f"warning: {warning}"), err=True)
    return found


def catalogue_with(name: str, path: Path | None, budget: float) -> Catalogue:
    """For a command about one name, which can do without the files that do not have it."""
    found = catalogue([path] if path else [], Pool(budget=budget))
    for failure in found.broken.values():
        if name not in found.claims and name not in found.constructions:
            failure.throw()
        click.echo(printable(f"warning: {failure.message}"), err=True)
    return found


def complained(failures: Sequence[Failure], code: Exit = Exit.AS_EXPECTED) -> Exit:
    """Report failures that are in no result, and give the exit code with theirs."""
    for message in dict.fromkeys(f"{'error' if f.bad_input else 'undecided'}: {f.message}" for f in failures):
        click.echo(printable(message), err=True)
    return worst([code, *(Exit.BAD_INPUT if failure.bad_input else Exit.UNDECIDED for failure in failures)])
