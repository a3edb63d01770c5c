"""The claims and constructions of a package, a user's file or a folder of them, as plain data.

This process never runs a user's code. Whatever needs a claim itself is sent to a worker, by `Catalogue.ask`.
"""

import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from ..authoring.claims import Claim, Expected, Kind, Origin
from ..kernel.errors import Malformed
from .store import Store
from .users.blame import location, short
from .users.definitions import Birth, Definition, Name, birth_of, defined_twice, definitions_in
from .users.folders import Survey, mentions, survey
from .users.modules import File, Installed, Module
from .users.pool import Failure, Job, Pool

T = TypeVar("T")
FAMILY = re.compile(r'[Cc]laim\(\s*f?"([\w.+-]+)/')


@dataclass(frozen=True)
class Entry:
    """A claim without its functions. Of a construction, only the fields that have no default."""

    name: Name
    sentence: str
    location: str
    birth: Birth
    module: Module
    store: Store
    source: str = ""
    origin: Origin = "ours"
    expected: Expected = "proved"
    assumes: tuple[str, ...] = ()
    reuses: tuple[str, ...] = ()
    kind: Kind | None = None
    repaired_by: tuple[str, ...] = ()
    title: str = ""
    caveat: str = ""

    @property
    def id(self) -> str:
        return self.name.text

    def job(self, work: Callable[[Any], T]) -> Job[T]:
        return Job(self.module, self.name, self.location or self.module.name, work)


def entries_of(module: Module, store: Store, definitions: Mapping[Name, Definition]) -> list[Entry]:
    def entry(name: Name, value: Definition) -> Entry:
        found = Entry(name, str(value.sentence or ""), location(value), birth_of(value), module, store)
        if not isinstance(value, Claim):
            return found
        return replace(
            found,
            source=str(value.source or ""),
            origin=value.origin,
            expected=value.expected,
            assumes=tuple(map(str, value.assumes)),
            reuses=tuple(map(str, [value.reuses] if isinstance(value.reuses, str) else value.reuses or ())),
            kind=value.kind,
            repaired_by=tuple(value.repaired_by),
            title=value.title,
            caveat=value.caveat,
        )

    return [entry(name, value) for name, value in definitions.items()]


@dataclass
class Catalogue:
    pool: Pool
    claims: dict[str, Entry] = field(default_factory=dict)
    constructions: dict[str, Entry] = field(default_factory=dict)
    files: set[Path] = field(default_factory=set)  # the user's that were run
    broken: dict[File, Failure] = field(default_factory=dict)  # those that could not be
    faults: list[Failure] = field(default_factory=list)  # met outside any verdict, as in drawing a figure
    whole: set[Store] = field(default_factory=set)  # the stores all of whose claims are here
    warnings: list[str] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        known = self.claims if entry.name.is_claim else self.constructions
        if (first := known.setdefault(entry.id, entry)).birth != entry.birth:
            raise defined_twice(entry.id, first.location, entry.location)
        # Its certificate is beside the first file that has it, but it is run with the modules of its own file.
        if isinstance(entry.module, File) and entry.module.path.resolve() == Path(entry.birth.file):
            known[entry.id] = replace(entry, store=first.store)

    def ask(self, entry: Entry, work: Callable[..., T], *arguments: object) -> T:
        """`work(definition, *arguments)`, done in a worker. The arguments and the answer must be picklable."""
        answer = self.ask_each([entry], work, *arguments)[entry.id]
        return answer.throw() if isinstance(answer, Failure) else answer

    def ask_each(
        self, entries: Sequence[Entry], work: Callable[..., T], *arguments: object, title: str = ""
    ) -> dict[str, T | Failure]:
        """The same of many at once, by id and in their order. A `title` shows progress."""
        jobs = [entry.job(partial(call, work, arguments)) for entry in entries]
        answers = dict(self.pool.map(jobs, title, here=True))
        return {entry.id: answers[job] for entry, job in zip(entries, jobs, strict=True)}

    def select(self, patterns: Sequence[str]) -> list[str]:
        """A pattern need not match while a file is broken, since that is then what to report."""
        if not self.claims and not self.broken:
            raise Malformed("no claims found: a claim is a function with the decorator @claim(...)")
        for pattern in patterns:
            if not self.broken and not any(fnmatchcase(name, pattern) for name in self.claims):
                raise Malformed(f"no claim matches {pattern!r}{self.suggestion(pattern)}")
        return [name for name in self.claims if not patterns or any(fnmatchcase(name, p) for p in patterns)]

    def suggestion(self, name: str) -> str:
        close = get_close_matches(name, [*self.claims, *self.constructions], n=1)
        return f"; did you mean {close[0]}?" if close else "; `verify list` lists them"

    def assumed(self, name: str) -> tuple[str, ...]:
        """The claims that this one rests on directly."""
        found = (other for pattern in self.claims[name].assumes for other in self.matches(name, pattern))
        return tuple(dict.fromkeys(found))

    def matches(self, name: str, pattern: str) -> list[str]:
        return [other for other in self.claims if other != name and fnmatchcase(other, pattern)]

    def unfounded(self, name: str) -> Failure | None:
        """Why the claim cannot stand, if it assumes one that is not here."""
        claim = self.claims[name]
        for pattern in claim.assumes:
            if not self.matches(name, pattern):
                return Failure(f"{claim.location}: {name} assumes {pattern!r}, and no such claim is loaded")
        return None


def call(work: Callable[..., T], arguments: Sequence[object], definition: Definition) -> T:
    return work(definition, *arguments)


def from_package(package: ModuleType, pool: Pool | None = None, only: Sequence[str] = ()) -> Catalogue:
    """The claims of a package of ours. Its certificates are inside it, or in a checkout beside it.

    With `only`, it may leave out claims that those patterns do not need, and so start sooner.
    """
    folder = Path(package.__path__[0])
    in_checkout = (folder.parent / "pyproject.toml").is_file() and not (folder / "proofs").is_dir()
    store = Store(folder.parent / "proofs") if in_checkout else Store(folder / "proofs", writable=False)
    files = {
        Installed(found.name): folder.parent.joinpath(*found.name.split(".")).with_suffix(".py")
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if not found.ispkg
    }
    entries = cache(lambda module: entries_of(module, store, definitions_in(module.load())))
    needed = modules_for(only, files, entries) if only else None
    catalogue = Catalogue(pool or Pool(), whole=set() if needed else {store})
    for entry in (entry for module in files if not needed or module in needed for entry in entries(module)):
        catalogue.add(entry)
    return catalogue


def modules_for(
    patterns: Sequence[str], files: Mapping[Installed, Path], entries: Callable[[Installed], list[Entry]]
) -> set[Installed] | None:
    """Those with a matching claim, or one that such a claim assumes; or None if that cannot be told by their text.

    An id may be computed, but its family, before the first slash, is always spelt out.
    """
    families = {module: set(FAMILY.findall(file.read_text("utf-8"))) for module, file in files.items()}
    needed, waiting = set[Installed](), list(patterns)
    for pattern in waiting:
        found = [module for module in files if pattern.partition("/")[0] in families[module]]
        claims = [entry for module in found for entry in entries(module) if fnmatchcase(entry.id, pattern)]
        if not claims:
            return None
        needed |= {module for module in found if any(claim.module == module for claim in claims)}
        waiting += {assumed for claim in claims for assumed in claim.assumes} - set(waiting)
    return needed


def from_paths(paths: Sequence[Path], pool: Pool) -> Catalogue:
    found = survey(paths)
    catalogue = Catalogue(pool, files=set(found.files), whole={Store(folder / "proofs") for folder in found.folders})
    for file, answer in listed(list(found.files.values()), pool).items():
        if isinstance(answer, Failure):
            catalogue.broken[file] = answer
            catalogue.whole.discard(store_beside(file))
        else:
            for entry in answer:
                catalogue.add(entry)
    check_letter_case([(entry, entry.store) for entry in catalogue.claims.values()])
    catalogue.warnings = [*found.warnings, *unreached(found, catalogue)]
    return catalogue


def store_beside(file: File) -> Store:
    return Store(file.path.parent / "proofs")


def listed(files: Sequence[File], pool: Pool) -> dict[File, list[Entry] | Failure]:
    jobs = [Job(file, None, file.name, partial(entries_of, file, store_beside(file))) for file in files]
    answers = {job.module: answer for job, answer in pool.map(jobs, "loading" * (len(jobs) > 1), here=True)}
    return {file: answers[file] for file in files}


def check_letter_case(claims: Sequence[tuple[Entry, Store]]) -> None:
    seen: dict[tuple[Store, str], Entry] = {}
    for entry, store in claims:
        if (first := seen.setdefault((store, entry.id.lower()), entry)) is not entry:
            raise Malformed(
                f"{entry.location}: {entry.id} and {first.id} ({first.location}) differ only in letter case, "
                "so on macOS and Windows they would share a certificate; rename one"
            )


def unreached(found: Survey, catalogue: Catalogue) -> Iterator[str]:
    """The claims that a file spells out, and that are not here."""
    run = [file.path for file in found.files.values()]
    for path in [*run, *found.left_out] if not catalogue.broken else ():
        why = "this line is not reached when the file is loaded" if path in run else "files of such a name are left out"
        for line, pattern in mentions(path):
            if "*" not in pattern and pattern not in catalogue.claims:
                yield f"{short(path)}:{line}: {pattern} is not among the claims: {why}"
