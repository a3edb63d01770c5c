"""A broken variant of a theorem is one that its stored proof does not cover, and that a replay refutes."""

import pytest

from tests.common import check, point, stored
from verify.kernel import codec
from verify.kernel.certificates import Witness, world_at
from verify.kernel.errors import Rejected
from verify.kernel.limits import Work


def rejected(claim, lemma):
    statement = codec.reread(claim.build())
    with pytest.raises(Rejected, match=f"lemma '{lemma}'"):
        check(statement, stored(claim.id).evidence)
    return statement


def refuted(statement, **values):
    return check(statement, Witness(point(statement, **values))).verdict == "refuted"


def world(statement, **values):
    """The kernel's evaluator at a point, which it has checked against every assumption."""
    statement = codec.reread(statement)
    return world_at(statement, point(statement, **values), Work())
