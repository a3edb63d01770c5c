"""Each idea of the search on a construction of its own, with no hints, and with a broken variant that is refuted."""

import pytest

from tests.common import check, settle
from tests.search import others
from verify.kernel import codec
from verify.kernel.certificates import Witness
from verify.search.counterexamples.smallest import Hunt

QUICK = [
    (others.first_token, {}),
    (others.one_hot_again, {}),
    (others.geometric_error, {}),
    (others.running_least, {}),
    (others.ever_ahead, {}),
    (others.sums_compare, {}),
    (others.shifted_assumption, {}),
    (others.least_of_many, {"count": 4}),
    (others.zigzag, {"depth": 3}),
]


@pytest.mark.parametrize(("claim", "sizes"), QUICK, ids=[claim.id for claim, _ in QUICK])
def test_it_is_proved_and_its_broken_variant_is_refuted(claim, sizes):
    assert settle(claim.build(**sizes)).verdict == "proved"
    broken = codec.reread(claim.build(broken=1, **sizes))
    assert check(broken, Witness(Hunt(broken).smallest(None, lambda _: None).point)).verdict == "refuted"
