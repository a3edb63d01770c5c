"""What the second opinions have agreed with in this run, so that what several claims share is decided once."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Agreed:
    """Each key is an empty file in a folder that lasts for one run, which all its processes see."""

    folder: Path | None = None  # with none, nothing is remembered

    def __contains__(self, key: str) -> bool:
        return self.folder is not None and (self.folder / key).exists()

    def add(self, key: str) -> None:
        if self.folder is not None:
            (self.folder / key).touch()
