"""Turing machines from bbchallenge's standard text, turingmachine.io's YAML, Morphett's text and JFLAP's XML."""

import os
import re
from pathlib import Path

from ...kernel.errors import Malformed
from ...support import limits
from . import morphett, standard
from .description import Machine, Rule

__all__ = ["Machine", "Rule", "parse_machine", "read_machine"]
LOOKS_LIKE_YAML = re.compile(r"""^[ \t]*(table:|["']?(source code|start state)["']?[ \t]*:)""", re.MULTILINE)


def parse_machine(text: str, blank: str | None = None, *, start: str | None = None) -> Machine:
    """The format is told from the text. `blank` replaces the format's own blank symbol, and `start` its first state."""
    text = text.replace("\r\n", "\n")
    if not (bare := text.strip()):
        raise Malformed("it is empty")
    if standard.LOOKS_STANDARD.fullmatch(bare):
        return standard.parse(bare, blank, start)
    if re.match(r"<(\?xml|!|structure)", bare):
        from . import jflap

        return jflap.parse(text, blank, start)
    if LOOKS_LIKE_YAML.search(text):
        from . import visualiser

        return visualiser.parse(text, blank, start)
    return morphett.parse(text, blank, start)


def read_machine(source: str | Path, blank: str | None = None, *, start: str | None = None) -> Machine:
    """From a file, or from standard text if no file has that name."""
    try:
        if not os.path.exists(source) and standard.LOOKS_STANDARD.fullmatch(str(source).strip()):
            return parse_machine(str(source), blank, start=start)
        with open(source, encoding="utf-8-sig") as file:
            text = file.read(limits.MACHINE_BYTES + 1)
        if len(text) > limits.MACHINE_BYTES:
            raise Malformed(f"it is larger than the limit of {limits.MACHINE_BYTES:,} bytes")
        return parse_machine(text, blank, start=start)
    except FileNotFoundError as error:
        raise Malformed(
            f"{source}: there is no such file, and it is not standard text such as 1RB1LB_1LA1RZ"
        ) from error
    except OSError as error:
        raise Malformed(f"{source}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise Malformed(f"{source}: it is not UTF-8 text; save it as UTF-8") from error
    except Malformed as error:
        raise Malformed(f"{source}: {error}") from error
