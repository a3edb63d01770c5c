"""What a release stored and exported, as plain data.

The JSON files beside this one were written by running it on the release: `python record.py` with that on the path.
They are never rewritten to make a test pass.
"""

import hashlib
import inspect
import json
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
CERTIFICATES = sorted((HERE / "certificates").iterdir())
SUBJECTS = "systems", "looped", "codes", "census", "models", "hints", "figures", "testing"


def digest(*values):
    """A proof is used only as a node that can hold anything."""
    from verify.kernel import certificates, codec

    return hashlib.sha256(json.dumps(codec.encode(certificates.Proof((), (), values))).encode()).hexdigest()


def summary(certificate):
    from verify.kernel import certificates

    statement, obligations = certificate.statement, None
    if not any(getattr(node, "rounding", None) for node in statement.nodes):
        found = statement.obligations
        named = [tuple(formulas.items()) for formulas in (found.assumptions, found.goals)]
        obligations = digest(found.declared, found.definitions, *named)
    return {"fingerprint": certificates.fingerprint(statement), "obligations": obligations}


def signature(function):
    """Each parameter's name and kind, and its default if that is plain data."""

    def default(value):
        plain = value is None or type(value) in (bool, int, float, str) or (type(value) is tuple and not value)
        return "" if value is inspect.Parameter.empty else f" = {value!r}" if plain else " = ..."

    parameters = inspect.signature(function).parameters.values()
    return [f"{p.kind.name} {p.name}{default(p.default)}" for p in parameters]


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("verify.")]
    return sorted({name for base in ours for name in (*vars(base), *inspect.get_annotations(base)) if name[0] != "_"})


def interface():
    """The parameters of each public name, and of each member of a public class. None if it is not called."""
    found = {}
    for module in map(import_module, ["verify", *(f"verify.{subject}" for subject in SUBJECTS)]):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            made = inspect.isclass(value) and inspect.isfunction(value.__init__)
            found[path] = signature(value) if made or inspect.isfunction(value) else None
            for member in members(value) if inspect.isclass(value) else ():
                inner = getattr(value, member, None)
                found[f"{path}.{member}"] = signature(inner) if inspect.isroutine(inner) and callable(inner) else None
    return found


def save(name, entries):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    (HERE / name).write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    from verify.kernel.certificates import check, load

    loaded = {path.name: load(path) for path in CERTIFICATES}
    save("certificates.json", {name: {"verdict": check(c).verdict, **summary(c)} for name, c in loaded.items()})
    save("interface.json", interface())
