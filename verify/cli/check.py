from collections.abc import Sequence
from pathlib import Path

import click

from ..kernel.certificates import load
from ..report.text import answers
from ..runner.judging import check_file, literal
from ..support.files import Output
from . import _common as common


@click.command("check")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@common.junit_option
@click.option("--verbose", is_flag=True, help="Add each statement in the kernel's own, literal words.")
@common.json_option
def command(files: Sequence[Path], junit: Output | None, verbose: bool, as_json: bool) -> int:
    """Check certificates with the kernel alone, and print what each proves.

    It runs no user code. `python -m verify.kernel FILE...` does the same with no third-party package installed.
    """
    results = [check_file(file) for file in files]
    words = [
        [*result.theorem.lines, *(literal(load(file).statement) if verbose else ())] if result.theorem else []
        for file, result in zip(files, results, strict=True)
    ]
    return common.emit_results(as_json, results, junit, answers(results, words))
