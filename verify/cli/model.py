"""`verify model`."""

import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import click

from ..formats.model_layout import DTYPES
from ..models import computes, read_model
from ..runner.results import Exit, Result
from ..support.progress import progress
from ..wording.theorems import theorem
from ._common import EXACT, budget_option, emit_results, json_option


@click.command("model")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--spec", metavar="EXPR", help="The output wanted at position i of the input x, of length n.")
@click.option("--where", metavar="EXPR", help="Only the inputs x, of length n, for which this is true.")
@click.option("--tol", type=EXACT, metavar="Q", help="The error allowed in a numerical output. [default: 1/1000]")
@click.option("--max-len", type=int, metavar="N", help="The greatest length. [default: the model's]")
@click.option("--dtype", type=click.Choice(list(DTYPES), case_sensitive=False), help="Round the weights first.")
@click.option("--count", is_flag=True, help="Count the failing inputs.")
@click.option("--jobs", type=click.IntRange(1, 1024), default=1, metavar="N", help="Lengths to work on at once.")
@budget_option
@json_option
def command(
    folder: Path,
    spec: str | None,
    where: str | None,
    tol: Fraction | None,
    max_len: int | None,
    dtype: str | None,
    count: bool,
    jobs: int,
    budget: float,
    as_json: bool,
) -> Exit:
    """Prove or refute a transformer's weights on every input up to a length.

    DIR holds model.safetensors and meta.json, whose spec_expr and where_expr are the defaults of --spec and --where.
    """
    start, model = time.monotonic(), read_model(folder, dtype=dtype)
    statement = computes(model, spec, where=where, tol=tol, max_len=max_len, count=count, budget=budget, jobs=jobs)
    with progress("lengths", statement.claim.max_len) as tick:
        outcome = replace(statement, tick=tick).settle()
    result = Result(folder.resolve().name, outcome, seconds=time.monotonic() - start, theorem=theorem(statement))
    return emit_results(as_json, [result])
