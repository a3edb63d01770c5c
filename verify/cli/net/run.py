import click

from ...formats.nets import read_net
from ...kernel.errors import Undecided
from ...kernel.looped.nets import Trace
from ...runner.results import Exit
from ...search.looped.nonhalting import decide
from .._common import emit, json_option

DEFAULT_STEPS = 1_000_000


@click.command()
@click.argument("file")
@click.option(
    "--max-steps",
    type=click.IntRange(0, 10**15),
    default=DEFAULT_STEPS,
    metavar="N",
    help=f"Stop after this many iterations. [default: {DEFAULT_STEPS:,}]",
)
@json_option
def command(file: str, max_steps: int, as_json: bool) -> Exit:
    """Run a looped net exactly, and prove that it never halts where that can be done.

    FILE may be - for standard input.
    """
    net = read_net(file)
    data: dict[str, object] = {"halts": None, "output": None, "steps": None, "nonzeros": net.nonzeros}
    try:
        result = decide(net, max_steps)
    except Undecided as error:
        words = f"UNDECIDED  no halt, and no proof that there is none: {error}"
    else:
        if not isinstance(result, Trace):
            data |= {"halts": False, "reason": result.says()}
            words = f"NEVER HALTS  {result.says()}"
        elif result.steps is None:
            words = (
                f"UNDECIDED  no halt in {max_steps:,} iterations, and no proof that there is none; raise --max-steps"
            )
        else:
            data |= {"halts": True, "output": result.output, "steps": result.steps}
            words = f"HALTS  at iteration {result.steps:,}\noutput: {result.output or '(empty)'}"
    emit(as_json, data, f"{words}\nnon-zeros: {net.nonzeros:,}")
    return Exit.UNDECIDED if data["halts"] is None else Exit.AS_EXPECTED
