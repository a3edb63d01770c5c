"""A folder of certificates, one for each claim id."""

import gzip
from dataclasses import dataclass
from pathlib import Path

from ..support.files import write_atomically

SUFFIXES = (".json.gz", ".json")


@dataclass(frozen=True)
class Store:
    folder: Path
    writable: bool = True

    def find(self, claim: str) -> Path | None:
        return next((path for suffix in SUFFIXES if (path := self.folder / f"{claim}{suffix}").is_file()), None)

    def save(self, claim: str, certificate: bytes) -> None:
        compressed, plain = (self.folder / f"{claim}{suffix}" for suffix in SUFFIXES)
        write_atomically(compressed, gzip.compress(certificate, mtime=0))
        plain.unlink(missing_ok=True)

    def certificates(self) -> dict[str, Path]:
        """Every certificate here, by the claim id that its path gives."""
        return {
            path.relative_to(self.folder).as_posix().removesuffix(suffix): path
            for suffix in SUFFIXES
            for path in sorted(self.folder.rglob(f"*{suffix}"))
        }
