from collections.abc import Sequence
from pathlib import Path

import click

from ..runner.judging import check_file
from ..support.files import Output
from . import _common as common


@click.command("check")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@common.junit_option
@common.json_option
def command(files: Sequence[Path], junit: Output | None, as_json: bool) -> int:
    """Check certificates with the kernel alone, and print what each proves.

    It runs no user code. `python -m verify.kernel FILE...` does the same with no third-party package installed.
    """
    return common.emit_results(as_json, [check_file(file) for file in files], junit)
