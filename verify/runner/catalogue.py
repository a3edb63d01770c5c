"""Finding the claims and constructions in a package, a user's file or a folder of them."""

import hashlib
import importlib
import importlib.machinery
import importlib.util
import pkgutil
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from types import ModuleType

from ..authoring.claims import Claim, Construction
from ..kernel.errors import Malformed, Refusal
from .store import Store

LIBRARIES = tuple(map(str, (Path(__file__).parents[1], *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))))


@dataclass(frozen=True)
class Module:
    """Where claims are defined, in a form that another process can load."""

    name: str
    root: Path | None  # the folder that holds a user's module; none for an installed one
    store: Store

    def load(self) -> ModuleType:
        if self.root is None:
            return importlib.import_module(self.name)
        # Each folder gets a package name of its own, since ours would hide a user's folder called `constructions`.
        if (package := alias(self.root)) not in sys.modules:
            spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
            spec.submodule_search_locations = [str(self.root)]
            sys.modules[package] = importlib.util.module_from_spec(spec)
        if str(self.root) not in sys.path:
            sys.path.append(str(self.root))
        with users_code(str(self.root / self.name)):
            return importlib.import_module(f"{package}.{self.name}")

    def values(self) -> Iterator[Claim | Construction]:
        for value in list(vars(self.load()).values()):
            for item in value if isinstance(value, list | tuple) else [value]:
                if isinstance(item, Claim | Construction):
                    yield item


@dataclass(frozen=True)
class Entry:
    """A claim, by its module and id."""

    module: Module
    id: str

    @property
    def claim(self) -> Claim:
        return next(value for value in self.module.values() if isinstance(value, Claim) and value.id == self.id)


@dataclass
class Catalogue:
    entries: dict[str, Entry] = field(default_factory=dict)
    claims: dict[str, Claim] = field(default_factory=dict)
    constructions: dict[str, Construction] = field(default_factory=dict)
    whole: set[Store] = field(default_factory=set)  # the stores all of whose claims are here

    def add(self, module: Module) -> None:
        for value in module.values():
            name = value.id if isinstance(value, Claim) else value.name
            if isinstance(value, Claim):
                first: Claim | Construction = self.claims.setdefault(name, value)
                self.entries.setdefault(name, Entry(module, name))
            else:
                first = self.constructions.setdefault(name, value)
            # A file that another one imports by its plain name is run twice, and gives the same claims twice.
            if first is not value and (
                location(first) != location(value) or first.build.__module__ == value.build.__module__
            ):
                raise Malformed(f"{location(value)}: {name} is already defined at {location(first)}")

    def select(self, patterns: Sequence[str]) -> list[str]:
        if not self.claims:
            raise Malformed("no claims found: a claim is a function with the decorator @claim(...)")
        for pattern in patterns:
            if not any(fnmatchcase(name, pattern) for name in self.claims):
                raise Malformed(f"no claim matches {pattern!r}{self.suggestion(pattern)}")
        return [name for name in self.claims if not patterns or any(fnmatchcase(name, p) for p in patterns)]

    def suggestion(self, name: str) -> str:
        close = get_close_matches(name, [*self.claims, *self.constructions], n=1)
        return f"; did you mean {close[0]}?" if close else "; `verify list` lists them"

    def assumed(self, name: str) -> tuple[str, ...]:
        """The claims that this one rests on directly. `assumes` may hold globs."""
        claim, found = self.claims[name], list[str]()
        for pattern in claim.assumes:
            if not (matches := [other for other in self.claims if other != name and fnmatchcase(other, pattern)]):
                raise Malformed(f"{location(claim)}: {name} assumes {pattern!r}, and no such claim is loaded")
            found += matches
        return tuple(dict.fromkeys(found))


def alias(root: Path) -> str:
    return f"_claims_{hashlib.sha256(bytes(root)).hexdigest()[:12]}"


def short(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file


def location(value: Claim | Construction) -> str:
    code = getattr(getattr(value.build, "func", value.build), "__code__", None)
    return f"{short(code.co_filename)}:{code.co_firstlineno}" if code else ""


@contextmanager
def users_code(where: str) -> Iterator[None]:
    """Whatever a user's code raises becomes one message with their file and line; what it prints is not output."""
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # a quick edit must not meet stale bytecode
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SyntaxError as error:
        raise Malformed(f"{short(error.filename or where)}:{error.lineno or 1}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith((*LIBRARIES, "<"))]
        place = f"{short(frames[-1].filename)}:{frames[-1].lineno}" if frames else where
        cause = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
        raise Malformed(f"{place}: {cause}") from error
    finally:
        sys.dont_write_bytecode = caching


def from_package(package: ModuleType) -> Catalogue:
    """The claims of an installed package. Its certificates are inside it, or in a checkout beside it."""
    folder = Path(package.__path__[0])
    in_checkout = (folder.parent / "pyproject.toml").is_file() and not (folder / "proofs").is_dir()
    store = Store(folder.parent / "proofs") if in_checkout else Store(folder / "proofs", writable=False)
    catalogue = Catalogue(whole={store})
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        catalogue.add(Module(module.name, None, store))
    return catalogue


def from_paths(paths: Sequence[Path]) -> Catalogue:
    catalogue, files = Catalogue(), list[Path]()
    for path in paths:
        if path.is_dir():
            found = list(python_files(path.resolve()))
            catalogue.whole |= {Store(folder / "proofs") for folder in (path.resolve(), *(f.parent for f in found))}
            files += found
        elif not path.is_file():
            raise Malformed(f"{path}: there is no such file or folder")
        elif path.suffix != ".py" or "." in path.stem:
            raise Malformed(f"{path}: expected a Python file of claims, with no dot in its name before .py")
        else:
            files.append(path.resolve())
    modules = [module_at(file) for file in dict.fromkeys(files)]
    for name in [name for name in sys.modules if name.partition(".")[0] in {alias(m.root) for m in modules if m.root}]:
        del sys.modules[name]  # the file may have changed since this process last read it
    importlib.invalidate_caches()
    for module in modules:
        catalogue.add(module)
    return catalogue


def python_files(folder: Path) -> Iterator[Path]:
    """Hidden and private files, tests and virtual environments are left out."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "_", "test_", "conftest.")) or "." in path.stem:
            continue
        if path.is_dir() and not path.is_symlink() and not (path / "pyvenv.cfg").exists():
            yield from python_files(path)
        elif path.suffix == ".py":
            yield path


def module_at(file: Path) -> Module:
    root = file.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return Module(".".join(file.relative_to(root).with_suffix("").parts), root, Store(file.parent / "proofs"))
