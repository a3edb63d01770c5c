from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from ..kernel.exhaustive.models import MODEL_LENGTH
from ..report.listing import exported
from ..runner.exports import MAX_LEN, export_of, outputs_at
from ..runner.networks import construction_named
from ..support.files import check_outputs
from . import _common as common
from ._claims import catalogue_with
from ._weights import path_argument, table_option


@click.command("export")
@click.argument("construction")
@path_argument
@common.set_option
@table_option
@click.option("--to", "target", required=True, metavar="TARGET", callback=common.named_path, help="What to write.")
@click.option("--force", is_flag=True, help="Replace a file or a model that `verify export` did not write.")
@click.option(
    "--max-len",
    type=click.IntRange(1, MODEL_LENGTH),
    metavar="N",
    help=f"A transformer's longest input. [default: the construction's, or else {MAX_LEN}]",
)
@common.backstop_option
@common.json_option
def command(
    construction: str,
    path: Path | None,
    settings: Mapping[str, str],
    tables: Sequence[str],
    target: Path,
    force: bool,
    max_len: int | None,
    budget: float,
    as_json: bool,
) -> None:
    """Write a construction's weights.

    TARGET is *.onnx or a model folder for a transformer, and *.json for a looped net. `verify list` names the
    constructions.
    """
    check_outputs(*(outputs := outputs_at(target, force)))
    found = catalogue_with(construction, path, budget)
    made = found.ask(construction_named(found, construction), export_of, settings, tables, target, max_len)
    for output, data in zip(outputs, made.contents, strict=True):
        output.write(data)
    common.emit(as_json, *exported(made, target))
