from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from ..kernel.errors import Malformed
from ..report.listing import claim_in_full, claim_latex, construction_in_full
from . import _common as common
from ._claims import catalogue_with, complained
from ._weights import path_argument, table_option


@click.command("show")
@click.argument("name")
@path_argument
@common.set_option
@table_option
@click.option("--latex", is_flag=True, help="Print the matrices and their theorems as LaTeX.")
@common.backstop_option
@common.json_option
def command(
    name: str,
    path: Path | None,
    settings: Mapping[str, str],
    tables: Sequence[str],
    latex: bool,
    budget: float,
    as_json: bool,
) -> int:
    """Show a claim in full, or a construction's weights.

    A construction is shown by the formulas of its entries, and once its sizes are set (--set K=3), by its exact
    matrices. Nothing is checked.
    """
    found = catalogue_with(name, path, budget)
    if name in found.constructions:
        data, words = construction_in_full(found, name, settings, tables, latex)
    elif name not in found.claims:
        raise Malformed(f"there is no claim or construction {name!r}{found.suggestion(name)}")
    elif tables:
        raise Malformed(f"--table is for a construction, and {name} is a claim")
    else:
        data, words = claim_in_full(found, name, settings)
        if latex:
            words = found.ask(found.claims[name], claim_latex, settings)
    common.emit(as_json, data | ({"latex": words} if latex else {}), words)
    return complained(found.faults)
