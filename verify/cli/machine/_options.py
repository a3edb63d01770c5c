"""What the two commands share."""

import click

from ...formats.machines import Machine, read_machine
from ...kernel.networks.transformers import Transformer

machine_argument = click.argument("source", metavar="MACHINE")
blank_option = click.option("--blank", metavar="C", help="The blank symbol, if it is not the format's usual one.")


def machine_from(source: str, blank: str | None) -> Machine:
    machine = read_machine(source, blank)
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
