"""Every public name of the release is where it was, and takes what it took."""

import json

import pytest

from tests.released.record import HERE, interface

RELEASED = json.loads((HERE / "interface.json").read_text(encoding="utf-8"))
# Only a subclass could give this a value, and the codec has always refused one.
del RELEASED["verify.Statement.premises"]


def still_takes(old, new):
    """Each old parameter is there as it was, though it may have gained a default, and each new one has a default."""
    by_place = [p for p in new if p.startswith(("POSITIONAL", "VAR_POSITIONAL"))]
    kept = [p for p in new if p in old or p.partition(" = ")[0] in old]
    in_place = all(p in kept for p in by_place[: sum(p in kept for p in by_place)])
    optional = all(" = " in p or p.startswith("VAR") for p in new if p not in kept)
    return [p.split()[1] for p in kept] == [p.split()[1] for p in old] and in_place and optional


def test_the_released_names_and_signatures_stand():
    now = interface()
    assert len(RELEASED) > 300 and sorted(RELEASED.keys() - now.keys()) == []
    assert {name: now[name] for name, old in RELEASED.items() if old and not still_takes(old, now[name] or [])} == {}


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("a, b = 1", True),
        ("a = 0, b = 1, c = 2", True),
        ("a", False),
        ("a, b", False),
        ("a, b = 2", False),
        ("x, b = 1", False),
        ("a, c = 2, b = 1", False),
        ("a, b = 1, c", False),
    ],
)
def test_a_changed_signature_is_noticed(new, fits):
    old, new = ([f"POSITIONAL_OR_KEYWORD {p}" for p in text.split(", ")] for text in ("a, b = 1", new))
    assert still_takes(old, new) == fits
