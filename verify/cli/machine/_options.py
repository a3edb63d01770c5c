"""What the two commands share."""

import click

from ...formats.machines import Machine, read_machine
from ...kernel.networks.transformers import Transformer

machine_argument = click.argument("source", metavar="MACHINE")
blank_option = click.option("--blank", metavar="C", help="The blank symbol, if it is not the format's usual one.")
start_option = click.option("--start", metavar="STATE", help="The state to start in, if it is not the file's own.")
MOST_WARNINGS = 10


def machine_from(source: str, blank: str | None, start: str | None) -> Machine:
    machine = read_machine(source, blank, start=start)
    for warning in machine.warnings[:MOST_WARNINGS]:
        click.echo(f"warning: {source}: {warning}", err=True)
    if (more := len(machine.warnings) - MOST_WARNINGS) > 0:
        click.echo(f"warning: {source}: and {more:,} more", err=True)
    if not machine.reads_blank:
        click.echo(
            f"warning: the machine never reads its blank, {machine.blank!r}; if it has another, use --blank", err=True
        )
    return machine


def transformer() -> Transformer:
    """The one that `verify machine prove` is about."""
    from constructions.cui_wei_he.control import two_outputs

    net: Transformer = two_outputs()
    return net
