from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from ..report.index import write_indexes
from ..report.text import text
from ..runner.runs import prove_all
from ..runner.users.pool import Pool
from ..support.files import Output
from . import _common as common
from ._claims import catalogue


@click.command("prove")
@common.paths_argument
@common.only_option
@common.set_option
@common.budget_option
@click.option("--out", metavar="DIR", callback=common.named_path, help="Store the certificates here instead.")
@common.jobs_option
@common.scheduler_option
@common.junit_option
@common.verbose_option
@common.json_option
def command(
    paths: Sequence[Path],
    only: Sequence[str],
    settings: Mapping[str, str],
    budget: float,
    out: Path | None,
    jobs: int,
    scheduler: str | None,
    junit: Output | None,
    verbose: bool,
    as_json: bool,
) -> int:
    """Search for a proof or a counterexample, and store the certificate.

    Certificates go to proofs/ beside the file of claims, and one that still checks is kept. With --set, or for the
    shipped claims outside a checkout, they are stored only if --out is given.
    """
    claims = catalogue(paths, Pool(jobs, scheduler, budget))
    results = prove_all(claims, only, settings, out)
    if not (only or settings or out):
        write_indexes(claims, results)
    # Under --set a title may claim more than was proved, so the scope is shown.
    return common.emit_results(as_json, results, junit, text(results, verbose or bool(settings)))
