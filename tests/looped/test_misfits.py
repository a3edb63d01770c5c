"""Alphabets of hundreds of values, with weights that are unknown."""

from fractions import Fraction

import pytest

from verify import Size, blocks, holds
from verify.kernel import codec
from verify.kernel.certificates import Certificate, check
from verify.looped import looped_net, misfits
from verify.search.solve import solve


@pytest.mark.parametrize(
    ("delta", "bound", "least_misfit"), [(1, 128, None), (Fraction(1, 16), 8, None), (1, 127, 128)]
)
def test_a_weight_that_is_a_size(delta, bound, least_misfit):
    halt, emit, bit, clock = blocks("halt emit bit clock")
    net = looped_net([halt, emit, bit, clock], clock.to(clock, delta * Size("n", max=128)))
    statement = codec.reread(holds(misfits(net, delta=delta, bound=bound) == 0))
    evidence, _ = solve(statement)
    verdict = check(codec.reread(Certificate("misfits", statement, evidence))).verdict
    assert verdict == ("proved" if least_misfit is None else "refuted")
    if least_misfit:
        assert [value.default for value in evidence.values] == [least_misfit]
