from fractions import Fraction
from pathlib import Path

import click

from ...census import Row, census
from ...census.checkpoint import kept_until_done
from ...census.table import DEFAULT_STEPS
from ...formats.nets import net_to_json
from ...runner.results import Exit
from ...support.progress import progress
from .._common import EXACT, emit, jobs_option, json_option, named_path, scheduler_option


@click.command()
@click.option("--nonzeros", type=int, required=True, metavar="W", help="Decide every net with up to so many.")
@click.option("--clip", type=EXACT, metavar="C", help="Clip the activations. [default: unbounded]")
@click.option("--min-layers", type=int, default=1, show_default=True, metavar="L", help="Leave out shallower nets.")
@click.option(
    "--max-steps", type=int, default=DEFAULT_STEPS, show_default=True, metavar="N", help="Give up on a net after these."
)
@click.option(
    "--checkpoint",
    metavar="FILE",
    callback=named_path,
    help="Keep finished work in this file, and resume from it. [default: one in the user's cache, until the run ends]",
)
@click.option(
    "--strings", "listed", is_flag=True, help="List each string under its complexity; with --json, its net too."
)
@jobs_option
@scheduler_option
@json_option
def command(
    nonzeros: int,
    clip: Fraction | None,
    min_layers: int,
    max_steps: int,
    checkpoint: Path | None,
    listed: bool,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
) -> Exit:
    """Decide every pruned ternary net up to a size, and count the strings that they print.

    After an interruption, the same command goes on from where it stopped.
    """
    with kept_until_done(checkpoint, nonzeros, clip, min_layers, max_steps) as path:
        rows = census(
            nonzeros,
            clip=clip,
            min_layers=min_layers,
            max_steps=max_steps,
            jobs=jobs,
            scheduler=scheduler,
            checkpoint=path,
            progress=progress,
        )
    settings = {"clip": clip and str(clip), "min_layers": min_layers, "max_steps": max_steps}
    scope = f"Ternary nets of depth {min_layers} or more, " + (f"clipped at {clip}." if clip else "unclipped.")
    emit(as_json, {**settings, "rows": [data(row, listed) for row in rows]}, "\n".join([scope, *lines(rows, listed)]))
    return Exit.UNDECIDED if rows[-1].undecided else Exit.AS_EXPECTED


def data(row: Row, listed: bool) -> dict[str, object]:
    counts = {"nonzeros": row.nonzeros, "longest": row.longest, "strings": len(row.strings), "undecided": row.undecided}
    nets = {"nets": {output: net_to_json(net) for output, net in row.strings.items()}} if listed else {}
    return {**counts, "cores": row.cores, **nets}


def lines(rows: list[Row], listed: bool) -> list[str]:
    found = ["non-zeros  longest output  new strings  undecided"]
    found += [f"{row.nonzeros:9}{row.longest:16,}{len(row.strings):13,}{row.undecided:11,}" for row in rows]
    if rows[-1].undecided:
        found.append("A row with undecided nets counts only what was found; raise --max-steps.")
    return found + [f"{row.nonzeros}  {output or '(empty)'}" for row in rows if listed for output in row.strings]
