"""Standard streams that cannot end a run: not when closed, nor by a reader that leaves, nor by a narrow encoding."""

import io
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class Unread(io.FileIO):
    """What is written after the reader has gone, as `head` goes, is dropped."""

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(bytes(data))


def text_stream(descriptor: int, encoding: str | None) -> io.TextIOWrapper:
    raw = Unread(descriptor, "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True)


def steady_streams() -> None:
    # A descriptor that was left closed would go to the next file that is opened.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper) and stream.isatty():
            stream.reconfigure(errors="backslashreplace")
        else:
            setattr(sys, name, text_stream(descriptor, stream and stream.encoding))
