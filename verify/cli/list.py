from collections.abc import Sequence
from pathlib import Path

import click

from ..report.listing import listing
from . import _common as common
from ._claims import catalogue


@click.command("list")
@common.paths_argument
@common.only_option
@common.verbose_option
@common.json_option
def command(paths: Sequence[Path], only: Sequence[str], verbose: bool, as_json: bool) -> None:
    """List the claims with their expected verdicts, and the constructions. Nothing is checked."""
    common.emit(as_json, *listing(catalogue(paths), only, verbose))
