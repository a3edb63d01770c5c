from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from ..kernel.errors import Malformed
from ..report.listing import claim_in_full, claim_latex, construction_latex
from ..report.weights import as_data, as_text, showing
from ..runner.networks import network
from . import _common as common
from ._claims import catalogue
from ._weights import path_argument, table_option


@click.command("show")
@click.argument("name")
@path_argument
@common.set_option
@table_option
@click.option("--latex", is_flag=True, help="Print the matrices and their theorems as LaTeX.")
@common.json_option
def command(
    name: str, path: Path | None, settings: Mapping[str, str], tables: Sequence[str], latex: bool, as_json: bool
) -> None:
    """Show a claim in full, or a construction's weights.

    A construction is shown by the formulas of its entries, and once its sizes are set (--set K=3), by its exact
    matrices. Nothing is checked.
    """
    found = catalogue([path] if path else [])
    if name in found.constructions:
        view = showing(network(found.constructions[name], settings, tables))
        data, words = as_data(view), construction_latex(found, view, settings) if latex else as_text(view)
    elif name not in found.claims:
        raise Malformed(f"there is no claim or construction {name!r}{found.suggestion(name)}")
    elif tables:
        raise Malformed(f"--table is for a construction, and {name} is a claim")
    else:
        data, words = claim_in_full(found, name, settings)
        if latex:
            words = claim_latex(found.claims[name], settings)
    common.emit(as_json, data | ({"latex": words} if latex else {}), words)
