import click

from ...census import Bounds, Levin, complexity
from ...census.bounds import DEFAULT_NONZEROS
from ...formats.codes import read_code
from ...formats.nets import format_net, net_to_json
from ...runner.results import Exit
from ...support.files import NET, Output
from ...support.progress import progress
from .._common import OutputFile, emit, jobs_option, json_option, scheduler_option

LARGEST_SHOWN = 60  # non-zeros of a net that is printed for people


@click.command()
@click.argument("bits")
@click.option(
    "--max-nonzeros",
    type=int,
    default=DEFAULT_NONZEROS,
    show_default=True,
    metavar="W",
    help="Search the nets with up to so many. Each one more takes about nine times as long.",
)
@click.option(
    "--max-steps", type=int, metavar="T", help="Count only nets that halt by then, and give Levin's minimum too."
)
@click.option("--to", type=OutputFile(NET), help="Also write the best net to this file.")
@jobs_option
@scheduler_option
@json_option
def command(
    bits: str,
    max_nonzeros: int,
    max_steps: int | None,
    to: Output | None,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
) -> Exit:
    """Bound N(s), the fewest non-zeros of a ternary net that prints a string and halts.

    BITS may be - for standard input.
    """
    string = "".join(read_code(bits).split())
    if bits == "-" and not string:
        raise click.BadParameter("standard input is empty; for the empty string, give ''", param_hint="BITS")
    bounds = complexity(
        string, max_nonzeros=max_nonzeros, max_steps=max_steps, jobs=jobs, scheduler=scheduler, progress=progress
    )
    data = {
        "lower": bounds.lower,
        "upper": bounds.upper,
        "net": net_to_json(bounds.net),
        "steps": bounds.steps,
        "found_by": bounds.found_by,
        "undecided": bounds.undecided,
        "max_steps": max_steps,
        "levin": bounds.levin and vars(bounds.levin) | {"net": net_to_json(bounds.levin.net)},
    }
    if to:
        to.write(f"{format_net(bounds.net)}\n".encode())
    emit(as_json, data, "\n".join(lines(bounds, max_steps)))
    return Exit.UNDECIDED if bounds.undecided else Exit.AS_EXPECTED


def lines(bounds: Bounds, max_steps: int | None) -> list[str]:
    name, within = ("N(s)", "") if max_steps is None else ("N_T(s)", f" within T = {max_steps:,} iterations")
    if bounds.undecided:
        below = f"{bounds.undecided:,} nets below the upper bound are undecided"
    else:
        below = f"no net with fewer than {bounds.lower} non-zeros prints it{within}"
    return [
        between(name, f"{bounds.lower:,}", f"{bounds.upper:,}"),
        f"lower  {below}",
        f"upper  from {bounds.found_by}; it halts at iteration {bounds.steps:,}",
        *([levin_line(bounds.levin)] if bounds.levin else []),
        f"net    {format_net(bounds.net) if bounds.upper <= LARGEST_SHOWN else 'write it with --to FILE'}",
    ]


def levin_line(levin: Levin) -> str:
    value = between("min of N_T(s) + log2 T", f"{levin.lower:.3f}", f"{levin.upper:.3f}")
    return f"Levin  {value}, by {levin.net.nonzeros:,} non-zeros at T = {levin.steps:,}"


def between(name: str, lower: str, upper: str) -> str:
    return f"{name} = {upper}" if lower == upper else f"{lower} <= {name} <= {upper}"
