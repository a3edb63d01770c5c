"""Options and output that commands share. A command returns its exit code."""

import json
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..kernel.errors import Malformed
from ..report.data import document
from ..report.text import answers, printable
from ..runner.results import Exit, Result, exit_code
from ..support.files import JUNIT, Kind, Output, check_outputs
from ..support.settings import exact_number
from ..support.workers import BACKSTOP, cores

DEFAULT_BUDGET = 300
LONGEST_BUDGET = 10**6


class ExactNumber(click.ParamType):  # type: ignore[type-arg]
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Fraction:
        try:
            return Fraction(exact_number(str(value)))
        except Malformed as error:
            self.fail(str(error), param, ctx)


class OutputFile(click.ParamType):  # type: ignore[type-arg]
    """Gives an `Output`, which is checked as the command line is read, and so before any work."""

    name = "file"

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Output:
        if not os.path.basename(value):
            self.fail(f"expected the name of a file, found {value!r}", param, ctx)
        output = Output(Path(value), self.kind)
        outputs = ctx.meta.setdefault("outputs", []) if ctx else []
        outputs.append(output)
        check_outputs(*outputs)
        return output


def named_path(ctx: click.Context, param: click.Parameter, value: str | None) -> Path | None:
    """An empty name, as from a shell variable that is not set, does not mean the current folder."""
    if value == "":
        raise click.BadParameter("the name is empty")
    return None if value is None else Path(value)


def split_settings(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for name, equals, value in (setting.partition("=") for setting in values):
        if not equals or not name.strip():
            raise click.BadParameter(f"expected NAME=VALUE, found {name + equals + value!r}")
        if settings.setdefault(name.strip(), value.strip()) != value.strip():
            raise click.BadParameter(f"{name.strip()} is set twice")
    return settings


def seconds(ctx: click.Context, param: click.Parameter, value: Fraction) -> float:
    if not 0 < value <= LONGEST_BUDGET:
        raise click.BadParameter(f"expected more than 0 seconds and at most {LONGEST_BUDGET:,}")
    return float(value)


EXACT = ExactNumber()
json_option = click.option("--json", "as_json", is_flag=True, help="Put one JSON document on standard output.")
verbose_option = click.option("--verbose", is_flag=True, help="Add scopes and checkers.")
paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
only_option = click.option(
    "--only", multiple=True, metavar="GLOB", help="Only the claims whose id matches. Repeatable."
)
junit_option = click.option("--junit", type=OutputFile(JUNIT), help="Also write the results as JUnit XML.")
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=split_settings,
    help="Fix a parameter. Repeatable.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    default=lambda: min(cores(), 8),
    help="Worker processes. [default: one for each core, up to 8]",
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
budget_of = partial(click.option, "--budget", type=EXACT, callback=seconds, metavar="SECONDS", show_default=True)
budget_option = budget_of(default=DEFAULT_BUDGET, help="Stop each search after this long.")
backstop_option = budget_of(default=BACKSTOP, help="Stop the work on each file or claim after this long.")


def emit(as_json: bool, data: Mapping[str, Any], words: str) -> None:
    click.echo(json.dumps(data, indent=2) if as_json else words)


def emit_results(as_json: bool, results: Sequence[Result], junit: Output | None = None, words: str = "") -> Exit:
    """A lone result whose code failed is bad input like any other: one message, and no output."""
    if len(results) == 1 and results[0].failed:
        click.echo(printable(f"error: {results[0].outcome.detail}"), err=True)
    else:
        emit(as_json, document(results), words or answers(results))
    if junit:
        from ..report.junit import junit as as_junit

        junit.write(as_junit(results))
    return exit_code(results)
