"""Loading a file of claims. A user's file has a process to itself, and imports as it would if it were a script."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from ...authoring.lookups import no_lookups
from ...authoring.rehearsal import unrehearsed
from .blame import INSTALLED, short, users_code

PACKAGE = "_claims"  # the user's folder, under a name that hides no other package


@dataclass(frozen=True)
class Installed:
    """A module of ours. These may share a process."""

    name: str

    def load(self) -> ModuleType:
        with unrehearsed():
            return importlib.import_module(self.name)


@dataclass(frozen=True)
class File:
    path: Path
    above: tuple[Path, ...] = ()  # the folders from it up to the one that the user named; imports look there last

    @property
    def name(self) -> str:
        return short(self.path)

    @property
    def root(self) -> Path:
        """The folder that holds the file, or its outermost package."""
        root = self.path.parent
        while (root / "__init__.py").is_file() and root != root.parent and "." not in root.name:
            root = root.parent
        return root

    def load(self) -> ModuleType:
        self.prepare_imports()
        *packages, stem = PACKAGE, *self.path.relative_to(self.root).with_suffix("").parts
        with users_code(self.name, "it did not finish loading"), no_lookups():
            package = importlib.import_module(".".join(packages))
            if stem == "__init__" and len(packages) > 1:
                return package
            # By its path, since its name may have dots, or be that of a package beside it.
            name = f"{package.__name__}.{stem.replace('.', '_')}"
            if getattr(module := sys.modules.get(name), "__file__", None) == str(self.path) and module:
                return module
            loader = Uncached(name, str(self.path))
            spec = ModuleSpec(name, loader, origin=str(self.path))
            spec.has_location = True
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            loader.exec_module(module)
            return module

    def prepare_imports(self) -> None:
        if PACKAGE in sys.modules:
            return
        spec = ModuleSpec(PACKAGE, None, is_package=True)
        spec.submodule_search_locations = [str(self.root)]
        sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), Finder(list(sys.path), (self.root, *self.above)))
        sys.path[:] = [str(self.root), *sys.path, *map(str, self.above)]
        sys.argv[:] = [str(self.path)]
        sys.dont_write_bytecode = True
        importlib.invalidate_caches()


Module = Installed | File


class Uncached(SourceFileLoader):
    """Python takes bytecode for fresh if its source has the same size and second, and so can miss a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@dataclass(frozen=True)
class Finder:
    """A user's modules are read from their source, and none of them hides a library that we may yet import."""

    original_path: Sequence[str]
    folders: Sequence[Path]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not spec or not spec.origin or not self.is_users(spec.origin):
            return None
        if path is None and (library := self.library(name)):
            return library
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = Uncached(name, spec.origin)
        return spec

    def is_users(self, file: str) -> bool:
        return not file.startswith(INSTALLED) and any(map(Path(file).is_relative_to, self.folders))

    def library(self, name: str) -> ModuleSpec | None:
        is_known = name in sys.stdlib_module_names or name == "constructions"
        spec = PathFinder.find_spec(name, self.original_path if is_known else INSTALLED)
        return spec if spec and spec.origin else None
