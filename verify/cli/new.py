import re
import shlex
from importlib.resources import files
from pathlib import Path

import click

from ..kernel.errors import Malformed
from ..support.files import Kind, Output
from . import _common as common

NEW = Kind("empty", None, advice="choose another name")


@click.command("new")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--kind",
    type=click.Choice(["transformer", "relu"], case_sensitive=False),
    default="transformer",
    show_default=True,
    help="A lookup transformer for every size, or a feed-forward ReLU net.",
)
@common.json_option
def command(file: Path, kind: str, as_json: bool) -> None:
    """Write a small working example to edit. Its claim and its construction are named after FILE."""
    if file.suffix != ".py" or "." in file.stem:
        raise Malformed(f"{file}: expected the name of a Python file, such as mine.py, with no dot before .py")
    if file.stem == "verify":
        raise Malformed(f"{file}: a file of that name would hide the package verify from Python; choose another")
    name = "-".join(re.findall(r"\w+", file.stem, re.ASCII))[:64] or "mine"
    example = files("verify.cli").joinpath("examples", f"{kind}.py.txt").read_text(encoding="utf-8")
    Output(file, NEW).write(example.replace('("mine', f'("{name}').encode())
    data = {"format": "new/1", "path": str(file), "construction": name}
    common.emit(as_json, data, f"wrote {file}; next, run: verify prove {shlex.quote(str(file))}")
