from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from ..report.text import counterexample_text
from ..runner.runs import counterexample
from . import _common as common
from ._claims import catalogue_with


@click.command("counterexample")
@click.argument("claim")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@common.set_option
@common.budget_option
@common.json_option
def command(claim: str, path: Path | None, settings: Mapping[str, str], budget: float, as_json: bool) -> int:
    """Find the smallest counterexample to a claim, and show its replay.

    Exit 0 if one is found, 1 if there is provably none, and 3 otherwise.
    """
    result = counterexample(catalogue_with(claim, path, budget), claim, settings)
    common.emit_results(as_json, [result], words=counterexample_text(result))
    verdict = result.outcome.verdict
    return replace(result, expected="refuted" if verdict in ("proved", "refuted") else "proved").exit
