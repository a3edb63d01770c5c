"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import secrets
from pathlib import Path

from ..kernel.errors import Malformed


def write_atomically(path: Path, data: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(6)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise Malformed(f"{path}: cannot be written: {error.strerror or error}") from error
