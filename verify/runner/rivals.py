"""Two claims must not share a certificate, even if they are proved one at a time."""

from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from .catalogue import Catalogue, Entry, listed
from .store import Store
from .users.blame import short
from .users.folders import is_left_out, is_python, mentions
from .users.modules import File
from .users.pool import Failure


@dataclass
class Rivals:
    """The claims of the files beside those that were named. Such a file is run only if its text may have the id."""

    catalogue: Catalogue
    patterns: dict[Path, dict[Path, list[str]]] = field(default_factory=dict)  # by folder and file
    entries: dict[Path, list[Entry]] = field(default_factory=dict)

    def objection(self, claim: Entry, store: Store, computed: bool) -> Failure | None:
        """Why the claim's place in the store is not its own. `computed` looks at ids that are not spelt out too."""
        if not (stored := store.namesakes(claim.id)):
            return None
        for rival in self.beside(claim, computed):
            if rival.name.is_claim and rival.id.lower() == claim.id.lower() and rival.birth != claim.birth:
                why = f"{claim.id} would share its certificate with {rival.id} at {rival.location}"
                return Failure(f"{claim.location}: {why}; give one of them another id")
        if other := next((path for name, path in stored.items() if name != claim.id), None):
            why = f"{short(other)} differs from {claim.id} only in letter case, which macOS and Windows ignore"
            return Failure(f"{claim.location}: {why}; rename the claim, or delete that file")
        return None

    def beside(self, claim: Entry, computed: bool) -> list[Entry]:
        if not isinstance(claim.module, File):
            return []
        files = [
            file
            for file, patterns in self.patterns_in(claim.store.folder.parent).items()
            if any(fnmatchcase(claim.id.lower(), pattern) for pattern in patterns if computed or "*" not in pattern)
        ]
        for file, answer in listed([File(f) for f in files if f not in self.entries], self.catalogue.pool).items():
            self.entries[file.path] = [] if isinstance(answer, Failure) else answer
        return [entry for file in files for entry in self.entries[file]]

    def patterns_in(self, folder: Path) -> dict[Path, list[str]]:
        if folder not in self.patterns:
            self.patterns[folder] = {}
            with suppress(OSError):
                for file in filter(is_python, sorted(folder.iterdir())):
                    if file.is_file() and file.resolve() not in self.catalogue.files and not is_left_out(file):
                        self.patterns[folder][file] = [mention.pattern.lower() for mention in mentions(file)]
        return self.patterns[folder]
