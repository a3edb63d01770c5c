"""The schema lists every kind of node with its fields, and a later field is stored whenever it says something."""

import importlib
import pkgutil
from copy import deepcopy
from dataclasses import MISSING, fields
from itertools import product

import pytest

import verify.kernel
from verify import Layer, Matrix, block
from verify.kernel import codec, schema
from verify.kernel.language.nodes import Node, layout, same
from verify.kernel.language.terms import Add, Multiply, Var, variables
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


def test_only_an_equal_value_is_taken_for_a_default():
    x, y = Var("x"), Var("y")
    nodes = [x, y, Add((x,)), Multiply((x,)), Add((x, y)), Add((x, x)), Add(())]
    values = [None, False, 0, 1, "", "x", (), (0,), (0, 0), (0, 1), *nodes]
    for a, b in product(values, repeat=2):
        assert same(a, deepcopy(b)) == (a is b)
    assert same([0, [x]], (0, (x,))) and same((0, (x,)), [0, [x]])


def test_each_later_field_is_compared_with_its_own_default(monkeypatch, request):
    monkeypatch.setitem(schema.KINDS, "Layer", schema.KINDS["Layer"]._replace(fields="heads", later="up down"))
    layout.cache_clear()
    request.addfinalizer(layout.cache_clear)
    up = block("only").fill(1)
    assert Layer([], Matrix(), Matrix()).contents() == [[]]
    assert Layer([], up).contents() == [[], up]
    assert len(Layer([], Matrix(), up).contents()) == 3


def test_the_released_axioms_keep_their_names_and_variables():
    released = {"times zero": "xy", "times positive": "xy", "inverse": "x", "square root": "x", "exp of zero": ""}
    released |= {"exp of a sum": "xy", "exp from below": "x"}
    assert {name: "".join(var.name for var in variables(AXIOMS[name])) for name in released} == released
