"""The schema lists every kind of node with its fields, and a later field is stored whenever it says something."""

import importlib
import pkgutil
from dataclasses import MISSING, fields

import pytest

import verify.kernel
from verify.kernel import codec, schema
from verify.kernel.language.nodes import Node, layout
from verify.kernel.language.terms import Var, variables
from verify.kernel.proof.theory import AXIOMS


def test_the_schema_has_each_class_of_the_kernel_with_each_field():
    for module in pkgutil.walk_packages(verify.kernel.__path__, "verify.kernel."):
        importlib.import_module(module.name)
    classes = [Node]
    for cls in classes:
        classes += cls.__subclasses__()
    ours = {
        cls for cls in classes if cls.__module__.startswith("verify.kernel.") and "__dataclass_fields__" in vars(cls)
    }
    assert sorted(map(str, map(schema.name_of, ours))) == sorted(schema.KINDS)
    for cls in ours:
        kind = schema.KINDS[schema.name_of(cls)]
        assert sorted(f"{kind.fields} {kind.later}".split()) == sorted(field.name for field in fields(cls))
        assert all(field.default is not MISSING for field in fields(cls) if field.name in kind.later.split())


@pytest.mark.parametrize("later", ["sort", ""], ids=["listed", "forgotten"])
def test_a_later_field_is_written_unless_it_has_its_default(monkeypatch, request, later):
    monkeypatch.setitem(schema.KINDS, "Var", schema.KINDS["Var"]._replace(fields="name", later=later))
    layout.cache_clear()
    request.addfinalizer(layout.cache_clear)
    assert codec.encode(Var("x")) == [["Var", "x"]]
    assert codec.encode(Var("x", "real")) == [["Var", "x", "real"]]
    assert codec.reread(Var("x", "real")).sort == "real"


def test_the_released_axioms_keep_their_names_and_variables():
    released = {"times zero": "xy", "times positive": "xy", "inverse": "x", "square root": "x", "exp of zero": ""}
    released |= {"exp of a sum": "xy", "exp from below": "x"}
    assert {name: "".join(var.name for var in variables(AXIOMS[name])) for name in released} == released
