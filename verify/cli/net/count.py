from dataclasses import asdict

import click

from ...codes import address_space
from ...runner.results import Exit
from ...support import limits
from .._common import emit, json_option


@click.command()
@click.option("--nonzeros", type=int, required=True, metavar="W", help="The number of non-zero parameters.")
@click.option("--layers", type=int, required=True, metavar="L", help="The number of layers.")
@json_option
def command(nonzeros: int, layers: int, as_json: bool) -> Exit:
    """Count the ternary nets with W non-zeros and L layers, and the bits that address one."""
    counts = address_space(nonzeros, layers)
    classes = (
        f"not counted: the limit is {limits.CLASS_NONZEROS} non-zeros"
        if counts.classes is None
        else f"{counts.classes:,} pruned nets, up to isomorphism"
    )
    lines = [
        f"classes      {classes}",
        f"addressable  {counts.addressable:,} ways to place the signed parameters in layers of {nonzeros + 2} units",
        f"code_bits    {counts.code_bits:,} in the prefix code of each pruned net",
    ]
    emit(as_json, {"nonzeros": nonzeros, "layers": layers, **asdict(counts)}, "\n".join(lines))
    return Exit.UNDECIDED if counts.classes is None else Exit.AS_EXPECTED
