"""The files of claims in a folder, and what can be told of them without running them."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...kernel.errors import Malformed
from .blame import short
from .modules import File


@dataclass
class Survey:
    files: dict[Path, File] = field(default_factory=dict)
    folders: set[Path] = field(default_factory=set)  # all of whose files are here
    left_out: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, path: Path) -> None:
        if path.is_dir():
            self.folders.add(path.resolve())
            self.add_folder(path.resolve(), ())
        elif not path.is_file():
            raise Malformed(f"{path}: there is no such file or folder")
        elif not is_python(path):
            raise Malformed(f"{path}: expected a Python file of claims, whose name ends in .py")
        else:
            self.files.setdefault(path.resolve(), File(path.resolve()))

    def add_folder(self, folder: Path, above: tuple[Path, ...]) -> None:
        """Hidden and private files, tests and virtual environments are left out."""
        for path in sorted(folder.iterdir()):
            if is_left_out(path):
                self.left_out += [path] * (is_python(path) and path.is_file())
            elif path.is_dir():
                leads_back = any(seen.is_relative_to(path.resolve()) for seen in (folder, *above))
                if not leads_back and not any((path / mark).exists() for mark in ("pyvenv.cfg", "conda-meta")):
                    self.add_folder(path.resolve(), (folder, *above))
            elif is_python(path):
                if not path.is_file():
                    raise Malformed(f"{short(path)}: it is neither a file nor a link to one")
                self.files.setdefault(path.resolve(), File(path, above))
                self.folders.add(folder)
            elif not path.exists():
                self.warnings.append(f"{short(path)}: this link leads nowhere, so no claims are read from it")


def survey(paths: Sequence[Path]) -> Survey:
    found = Survey()
    for path in paths:
        found.add(path)
    return found


def is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def is_left_out(path: Path) -> bool:
    if path.name == "__init__.py":
        return not mentions(path)
    return path.name.startswith((".", "_", "test_", "conftest."))


class Mention(NamedTuple):
    """A place where a file's text makes a claim."""

    line: int
    pattern: str  # the id, with * for each part that is computed


def mentions(file: Path) -> list[Mention]:
    with (
        suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        source = file.read_bytes()
        return list(mentions_in(ast.parse(source))) if b"laim" in source else []
    return []


def mentions_in(tree: ast.AST) -> Iterator[Mention]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("claim" | "Claim") | ast.Attribute(attr="claim" | "Claim"), arguments, keywords):
                for given in [*arguments[:1], *(keyword.value for keyword in keywords if keyword.arg == "id")]:
                    parts = given.values if isinstance(given, ast.JoinedStr) else [given]
                    texts = (str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
                    yield Mention(node.lineno, "".join(texts))
