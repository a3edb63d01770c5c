import click

from ...runner.machines import prove_for
from ...support.files import CERTIFICATE, Output
from .._claims import catalogue
from .._common import OutputFile, emit_results, json_option, junit_option
from ._options import blank_option, machine_argument, machine_from, start_option


@click.command()
@machine_argument
@blank_option
@start_option
@click.option("--letters", default="", metavar="TEXT", help="More symbols that a tape may hold.")
@click.option("--bounded", is_flag=True, help="Prove it for App. B's transformer, appending, on a bounded tape.")
@click.option("--out", type=OutputFile(CERTIFICATE), help="Write the certificate here, for `verify check`.")
@junit_option
@json_option
def command(
    source: str,
    blank: str | None,
    start: str | None,
    letters: str,
    bounded: bool,
    out: Output | None,
    junit: Output | None,
    as_json: bool,
) -> int:
    """Prove that a transformer with its context manager simulates the machine on every tape.

    The machine is compiled to a Lag table. The kernel checks the table against the Lag rules, and then the stored
    general proof, so there is no search. MACHINE is as for `verify machine run`.
    """
    machine = machine_from(source, blank, start)
    name = "append/any-machine" if bounded else "two-token/any-machine"
    general = catalogue((), only=[name]).claims[name]
    return emit_results(as_json, [prove_for(machine.over(letters + machine.tape()[0]), general, out)], junit)
