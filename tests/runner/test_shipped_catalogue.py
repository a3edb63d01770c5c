"""`verify all --only` loads just the shipped modules that it needs, and loses no claim by that."""

import pytest

import constructions
from verify.runner.catalogue import from_package
from verify.runner.runs import with_assumptions


@pytest.fixture(scope="module")
def whole():
    return from_package(constructions)


def test_every_claim_is_found_by_its_id_or_its_family(whole):
    for pattern in {"*", "*s", *whole.claims, *(f"{name.partition('/')[0]}/*" for name in whole.claims)}:
        part = from_package(constructions, only=[pattern])
        chosen = part.select([pattern])
        assert chosen == whole.select([pattern])
        assert set(with_assumptions(part, chosen)) == set(with_assumptions(whole, chosen))


def test_other_modules_are_left_out(whole):
    assert len(from_package(constructions, only=["relu/max"]).claims) < len(whole.claims) / 4


def test_a_pattern_that_matches_nothing_can_be_compared_with_every_id(whole):
    assert from_package(constructions, only=["relu/mx"]).claims.keys() == whole.claims.keys()
