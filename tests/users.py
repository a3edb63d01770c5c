"""The command line in this process, run from an empty folder."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from verify.cli import run


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def data(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def claims(self):
        return {claim["id"]: claim for claim in json.loads(self.out)["claims"]}

    @property
    def verdicts(self):
        return {name: claim["verdict"] for name, claim in self.claims.items()}

    def refused(self, *words):
        return self.code == 2 and not self.out and self.err.count("\n") == 1 and all(w in self.err for w in words)


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    """`verify(*arguments, source=...)` first saves the source as mine.py."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, source=None):
        if source is not None:
            (tmp_path / "mine.py").write_text(
                f"from fractions import Fraction\nfrom verify import *\n{source}", encoding="utf-8"
            )
        return Done(run(list(map(str, arguments))), *capsys.readouterr())

    return call


def table(path, tokens, f):
    path.write_text("a,b,f(a,b)\n" + "".join(f"{a},{b},{f(a, b)}\n" for a in tokens for b in tokens), encoding="utf-8")
    return path


def save(name, source):
    """A file of claims in the current folder, in which `x` is between 0 and 1."""
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'from verify import *; x = Input("x", min=0, max=1)\n{source}\n', encoding="utf-8")


def bounded(name, bound):
    """The source of a claim that x is at most the bound."""
    return f'@claim("{name}")\ndef bounded():\n    return holds(x <= {bound})\n'
