"""The census/1 file: one line of JSON for each finished part, appended as it comes.

Each line carries its own settings and checksum. So runs can share a file, and a line that was cut off is just redone.
"""

import hashlib
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..kernel.errors import Malformed
from ..kernel.limits import FILE_BYTES
from ..support.files import writing
from .parts import Part, Printer, Tally

FORMAT = "census/1"  # parts mean something only for one order of enumeration, so a new order is a new format
OPENING = json.dumps({"format": FORMAT})[:-1]


def key_of(part: Part) -> dict[str, Any]:
    return asdict(part) | {"clip": part.clip and str(part.clip)}


def checksum(*contents: object) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def save(path: Path, part: Part, tally: Tally) -> None:
    contents = {"part": key_of(part), "cores": tally.cores, "printers": tally.printers}
    line = json.dumps({"format": FORMAT, **contents, "sha256": checksum(*contents.values())})
    with writing(path), path.open("ab") as file:
        file.write(f"\n{line}".encode())  # the break comes first, to end a line that was cut off


def load(path: Path, parts: Iterable[Part]) -> Iterator[tuple[Part, Tally]]:
    """Those of the parts that the file holds, once each. It is created if need be, so that a bad path fails early."""
    wanted = {checksum(key_of(part)): part for part in parts}
    try:
        with path.open("a+", encoding="utf-8-sig", errors="replace") as file:
            file.seek(0)
            for number, line in enumerate(map(str.strip, iter(lambda: file.readline(FILE_BYTES), "")), 1):
                if not (entry := intact(line)) and not OPENING.startswith(line[: len(OPENING)]):
                    raise Malformed(f"{path}: line {number}: it is not a {FORMAT} checkpoint")
                if entry and (part := wanted.pop(checksum(entry["part"]), None)):
                    printers = {output: printer_from(*printer) for output, printer in entry["printers"].items()}
                    yield part, Tally(Counter(entry["cores"]), printers)
    except OSError as error:
        raise Malformed(f"{path}: cannot be opened: {error.strerror or error}") from error


def intact(line: str) -> Any:
    try:
        entry = json.loads(line)
        sealed = entry["sha256"] == checksum(entry["part"], entry["cores"], entry["printers"])
        return entry if sealed and entry["format"] == FORMAT else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def printer_from(steps: int, depth: int, edges: list[Any]) -> Printer:
    return Printer(steps, depth, tuple((tuple(source), tuple(target), value) for source, target, value in edges))


@contextmanager
def kept_until_done(chosen: Path | None, *settings: object) -> Iterator[Path | None]:
    """The chosen file; or one in the user's cache for these settings, which only an unfinished run leaves behind."""
    if chosen:
        yield chosen
        return
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "weightproof")
    path = folder / f"census-{checksum(FORMAT, *map(str, settings))[:16]}.jsonl"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        print(f"warning: {folder}: {error.strerror}; without --checkpoint this run cannot resume", file=sys.stderr)
        yield None
    else:
        yield path
        path.unlink(missing_ok=True)
