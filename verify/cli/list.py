from collections.abc import Sequence
from pathlib import Path

import click

from ..report.listing import listing
from ..runner.users.pool import Pool
from . import _common as common
from ._claims import catalogue, complained


@click.command("list")
@common.paths_argument
@common.only_option
@common.backstop_option
@common.verbose_option
@common.json_option
def command(paths: Sequence[Path], only: Sequence[str], budget: float, verbose: bool, as_json: bool) -> int:
    """List the claims with their expected verdicts, and the constructions. Nothing is checked."""
    found = catalogue(paths, Pool(budget=budget))
    if not found.broken or found.select(only) or (found.constructions and not only):
        common.emit(as_json, *listing(found, only, verbose))
    return complained([*found.broken.values(), *found.faults])
