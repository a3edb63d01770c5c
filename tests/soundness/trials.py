"""What a trial of a limit is: a command line, and a function that writes the file or folder IN that it names.

A trial's name begins with the limit that it passes. One that begins with "inside" passes none, and is only costly.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent, indent
from typing import NamedTuple

from verify.kernel import limits as kernel_limits
from verify.support import limits as other_limits

LIMITS = {
    name: x
    for module in (kernel_limits, other_limits)
    for name, x in vars(module).items()
    if name.isupper() and type(x) is int
}
TRIALS = {}
IN = Path("IN")


class Trial(NamedTuple):
    command: list[str]
    content: Callable[[], bytes | None] | None  # gives the bytes of IN, or writes it
    says: str | None  # part of the refusal


def trial(name, line, content=None, says=None, start=("-m", "verify")):
    """By default the refusal must give the value of the limit."""
    if not name.startswith("inside"):
        says = says or f"limit of {LIMITS[name.partition(':')[0]]:,}"
    TRIALS[name] = Trial([sys.executable, *start, *(line.split() if isinstance(line, str) else line)], content, says)


def program(name, text, content=None, says=None):
    """For a limit that only the Python API can reach."""
    code = f"from verify.kernel.errors import Refusal\ntry:\n{indent(dedent(text), ' ')}\n"
    code += "except Refusal as refusal: print(refusal)"
    trial(name, [code], content, says, start=["-c"])
