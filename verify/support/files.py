"""The one rule for every file that we write: an output replaces only an empty file, or one of its own kind.

Each `Output` is checked before any work, and again when it is written.
A link, a pipe or a device is written through, and a file keeps its owner and its mode, as under a shell's `>`.
"""

import errno
import os
import re
import secrets
import shutil
import stat
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from ..kernel.errors import Malformed

OPENING_BYTES = 65536


@dataclass(frozen=True)
class Kind:
    """A kind of file, known by how it opens."""

    name: str  # as it stands in "it is not ..."
    opening: bytes | None  # a regular expression; none if no file is to be replaced
    packed: bool = False  # it may be gzipped
    advice: str = "move it, or choose another name"

    def admits(self, path: Path) -> bool:
        """Whether the file is of this kind, or holds nothing."""
        with path.open("rb") as file:
            start = file.read(OPENING_BYTES)
        if self.packed:
            with suppress(zlib.error):
                start = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, OPENING_BYTES)
        return not start or bool(self.opening and re.match(self.opening, start.removeprefix(BOM_UTF8), re.DOTALL))


CERTIFICATE = Kind("a certificate", rb'\s*\{\s*"format"\s*:\s*"(abridged-)?certificate/1"', packed=True)
JUNIT = Kind("a JUnit report", rb"\s*(<\?xml[^>]*>\s*)?<testsuites?[\s/>]")
REPORT = Kind("a report that `verify all` wrote", rb'\s*<!DOCTYPE html>.*<meta name="generator" content="weightproof ')
NET = Kind("a looped net", rb'\s*\{\s*"format"\s*:\s*"looped-net/1"')
PICTURE = Kind("a picture that `verify net audit` drew", rb'\s*<svg [^>]*data-generator="weightproof ')


@dataclass(frozen=True)
class Output:
    path: Path
    kind: Kind
    force: bool = False  # it may replace a file of any kind

    def check(self) -> None:
        """Refuse now whatever `write` would refuse."""
        with writing(self.path):
            found = status(self.path)
            if found and stat.S_ISDIR(found.st_mode):
                raise OSError(errno.EISDIR, "it is a folder")
            place = next(path for path in (real(self.path), *real(self.path).parents) if path.exists())
            if not os.access(self.path if found else place, os.W_OK):
                raise OSError(errno.EACCES, f"{'it' if found else place} is read-only")
            if found and holds_data(found) and not self.force and not self.kind.admits(self.path):
                raise Malformed(f"{self.path}: it is not {self.kind.name}, so it is left as it is; {self.kind.advice}")

    def refusal(self) -> str:
        """What `check` would say, if anything."""
        try:
            self.check()
        except Malformed as error:
            return str(error)
        return ""

    def write(self, data: bytes) -> None:
        self.check()
        with writing(self.path):
            found = status(self.path)
            if found is None:
                real(self.path).parent.mkdir(parents=True, exist_ok=True)
                swap_in(real(self.path), data)
            elif descriptor := standard_stream(found):
                with open(descriptor, "wb", closefd=False) as stream:
                    stream.write(data)
            elif not (stat.S_ISREG(found.st_mode) and found.st_nlink == 1 and swapped(real(self.path), data)):
                self.path.write_bytes(data)


def check_outputs(*outputs: Output | None) -> None:
    """Each can be written, and none would undo another. None stands for one that was not asked for."""
    wanted = [output for output in outputs if output]
    for output in wanted:
        output.check()
    for first, second in permutations((output.path for output in wanted), 2):
        if same_file(first, second) or real(first) in real(second).parents:
            names = first if first == second else f"{first} and {second}"
            raise Malformed(f"{names}: two outputs would be written to one place; give each a name of its own")


def same_file(first: Path, second: Path) -> bool:
    if found := status(first):
        return holds_data(found) and second.exists() and first.samefile(second)
    return str(real(first)).casefold() == str(real(second)).casefold()  # as on macOS and Windows


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def holds_data(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) and not standard_stream(found)


def standard_stream(found: os.stat_result) -> int | None:
    """The descriptor, if the file is our own standard output or error, as /dev/stdout is."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(found, os.fstat(descriptor)):
                return descriptor
    return None


def swap_in(path: Path, data: bytes) -> None:
    """A reader sees the old content or the new, never a part."""
    temporary, old = path.with_name(f".{secrets.token_hex(6)}.tmp"), status(path)
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            if old:
                if hasattr(os, "chown"):
                    os.chown(temporary, old.st_uid, old.st_gid)
                shutil.copystat(path, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def swapped(path: Path, data: bytes) -> bool:
    """False where the file can only be written in place: it is another user's, or mounted, or in a read-only folder."""
    try:
        swap_in(path, data)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS):
            raise
        return False
    return True


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Malformed(f"{path}: cannot be written: {error.strerror or error}") from error
