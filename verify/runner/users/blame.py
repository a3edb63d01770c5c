"""Saying where in a user's code something went wrong."""

import site
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from ...authoring.claims import Claim, Construction
from ...kernel.errors import Malformed, Refusal
from ...support.processes import announce

OURS = Path(__file__).parents[2]
INSTALLED = tuple(dict.fromkeys([*map(sysconfig.get_path, ("purelib", "platlib")), site.getusersitepackages()]))
LIBRARIES = (sysconfig.get_path("stdlib"), *INSTALLED)
HOME: ContextVar[Path] = ContextVar("home")  # in a worker, whose own folder is for the user's code to change


@dataclass(frozen=True)
class Stage:
    """How far a task is, for when it is killed or dies."""

    unfinished: str = "no answer"  # as in "no answer in 2 s"
    theirs: bool = False  # a crash now is the fault of the user's code


def home() -> Path:
    """The folder in which the command was given."""
    return HOME.get(None) or Path.cwd()


def short(file: str | Path) -> str:
    path = Path(file)
    return str(path.relative_to(home()) if path.is_relative_to(home()) else file)


def location(value: Claim | Construction) -> str:
    code = getattr(getattr(value.build, "func", value.build), "__code__", None)
    return f"{short(code.co_filename)}:{code.co_firstlineno}" if code else ""


def frames_of(error: BaseException) -> list[traceback.FrameSummary]:
    """Ours and the user's, without those of the libraries."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if is_ours(frame) or not frame.filename.startswith((*LIBRARIES, "<"))]


def is_ours(frame: traceback.FrameSummary) -> bool:
    return Path(frame.filename).is_relative_to(OURS)


def is_users_fault(error: BaseException) -> bool:
    """We never exit, and a want of memory is nobody's mistake."""
    if not isinstance(error, Exception):
        return True
    return not isinstance(error, MemoryError) and not is_ours(frames_of(error)[-1])


def blamed(error: BaseException, where: str) -> Malformed:
    """One message, with the user's file and line."""
    if isinstance(error, SyntaxError):
        return Malformed(f"{short(error.filename or where)}:{error.lineno or 1}: {error.msg}")
    frames = [frame for frame in frames_of(error) if not is_ours(frame)]
    place = f"{short(frames[-1].filename)}:{frames[-1].lineno}" if frames else where
    if isinstance(error, SystemExit):
        return Malformed(f"{place}: SystemExit: the code ends the program here, as sys.exit() and unittest.main() do")
    cause = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}".removesuffix(": ")
    return Malformed(f"{place}: {cause}")


@contextmanager
def users_code(where: str, unfinished: str = "its function did not return") -> Iterator[None]:
    """Whatever it raises is bad input. Workers ignore Ctrl-C, so even a `KeyboardInterrupt` is its own."""
    announce(Stage(unfinished, theirs=True))
    try:
        yield
    except BaseException as error:
        raise blamed(error, where) from error
    finally:
        announce(Stage())
