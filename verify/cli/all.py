from collections.abc import Sequence
from pathlib import Path

import click

from ..report.text import text
from ..runner.runs import check_all
from ..runner.users.pool import Pool
from ..support.files import REPORT, Output
from . import _common as common
from ._claims import catalogue, complained


@click.command("all")
@common.paths_argument
@common.only_option
@click.option("--quick", is_flag=True, help="Leave out the second opinions.")
@common.backstop_option
@common.jobs_option
@common.scheduler_option
@common.junit_option
@click.option("--html", type=common.OutputFile(REPORT), help="Also write a report: one page that needs no network.")
@common.verbose_option
@common.json_option
def command(
    paths: Sequence[Path],
    only: Sequence[str],
    quick: bool,
    budget: float,
    jobs: int,
    scheduler: str | None,
    junit: Output | None,
    html: Output | None,
    verbose: bool,
    as_json: bool,
) -> int:
    """Check every claim against its stored certificate.

    Each statement is rebuilt from its source, the kernel checks its certificate, and z3, sympy or networkx gives a
    second opinion. PATH is a Python file of claims, or a folder of them; without one, the shipped claims.
    """
    claims = catalogue(paths, Pool(jobs, scheduler, budget), () if html else only)
    results = check_all(claims, only, quick)
    code = common.emit_results(as_json, results, junit, text(results, verbose))
    if html:
        from ..report.html import page

        html.write(page(results, claims, quick))
    return complained(claims.faults, code)
