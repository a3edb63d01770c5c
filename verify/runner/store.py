"""A folder of certificates, one for each claim id."""

import gzip
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..kernel import certificates
from ..kernel.errors import Malformed
from ..support.files import CERTIFICATE, Output

SUFFIXES = (".json.gz", ".json")


@dataclass(frozen=True)
class Store:
    folder: Path
    writable: bool = True
    dedicated: bool = True  # it is a proofs/ folder, and not one that the user named, which may hold anything

    def find(self, claim: str) -> Path | None:
        return next((path for suffix in SUFFIXES if (path := self.folder / f"{claim}{suffix}").is_file()), None)

    def namesakes(self, claim: str) -> dict[str, Path]:
        """The certificates whose ids are this one, in any letter case."""
        pattern = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in claim)
        found = ((path, suffix) for suffix in SUFFIXES for path in self.folder.glob(pattern + suffix) if path.is_file())
        return {self.id_at(path, suffix): path for path, suffix in found if not Output(path, CERTIFICATE).refusal()}

    def id_at(self, path: Path, suffix: str) -> str:
        return path.relative_to(self.folder).as_posix().removesuffix(suffix)

    def output(self, claim: str) -> Output:
        path = self.folder / f"{claim}{SUFFIXES[0]}"
        return Output(path, CERTIFICATE, force=self.dedicated and is_damaged(path))

    def save(self, claim: str, certificate: bytes) -> None:
        """It takes the place of the claim's unpacked certificate too."""
        self.output(claim).write(gzip.compress(certificate, mtime=0))
        with suppress(Malformed, OSError):
            if (plain := self.folder / f"{claim}{SUFFIXES[1]}").is_file() and certificates.load(plain).claim == claim:
                plain.unlink()

    def certificates(self) -> dict[str, Path]:
        """Every certificate here, by the claim id that its path gives. No id has a hidden part, such as macOS's ._*."""
        found = {
            self.id_at(path, suffix): path for suffix in SUFFIXES for path in sorted(self.folder.rglob(f"*{suffix}"))
        }
        return {name: path for name, path in found.items() if "/." not in f"/{name}"}


def is_damaged(path: Path) -> bool:
    """Whether it is a file that does not unpack."""
    try:
        if path.is_file() and not path.is_symlink():
            with gzip.open(path) as file:
                while file.read(2**20):
                    pass
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return True
    except OSError:
        pass
    return False
