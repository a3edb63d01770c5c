from dataclasses import asdict

import click

from ...runner.results import Exit
from ...systems.lag import MAX_CALLS, run_lag
from ...systems.turing import MAX_STEPS, run_machine
from .._common import emit, json_option
from ._options import blank_option, machine_argument, machine_from, start_option, transformer

SHOWN = 2000  # cells of the tape, in the text


@click.command()
@machine_argument
@click.option("--input", "word", metavar="WORD", help="The tape. [default: the file's own input, if it has one]")
@blank_option
@start_option
@click.option(
    "--through",
    type=click.Choice(["machine", "lag", "transformer"], case_sensitive=False),
    default="machine",
    show_default=True,
    help="Run it directly, as a Lag system, or through the transformer's matrices in exact arithmetic.",
)
@click.option(
    "--max-steps",
    type=click.IntRange(0, 10**15),
    metavar="N",
    help=f"Stop after this many steps of the machine. [default: {MAX_STEPS:,}, or {MAX_CALLS:,} of the manager]",
)
@json_option
def command(
    source: str,
    word: str | None,
    blank: str | None,
    start: str | None,
    through: str,
    max_steps: int | None,
    as_json: bool,
) -> Exit:
    """Run a Turing machine.

    MACHINE is standard text such as 1RB1LB_1LA1RZ, or a file: standard text, turingmachine.io's YAML, Morphett's text
    or JFLAP's XML.
    """
    machine = machine_from(source, blank, start)
    if through == "machine":
        ending = run_machine(machine, word, MAX_STEPS if max_steps is None else max_steps)
    else:
        ending = run_lag(machine, word, max_steps, transformer() if through == "transformer" else None)
    data, remark = asdict(ending), ""
    if machine.accepting is not None:
        data["accepts"] = ending.halts and ending.state in machine.accepting
        remark = ", and accepts" if data["accepts"] else ", and rejects"
    if ending.halts:
        first = f"HALTS  in state {ending.state!r} after {ending.steps:,} steps{remark}"
    else:
        first = f"UNDECIDED  the steps ran out: in state {ending.state!r} after {ending.steps:,}; raise --max-steps"
    tape = repr(ending.tape[:SHOWN]) + " ... (--json has all of it)" * (len(ending.tape) > SHOWN)
    emit(as_json, data, f"{first}\nnon-blank: {ending.nonblank:,}\ntape: {tape}")
    return Exit.AS_EXPECTED if ending.halts else Exit.UNDECIDED
