"""The quick form of `python -m tests.soundness.fuzz`: a damaged input is read or refused, and nothing else."""

import random
from contextlib import suppress

import pytest

from tests.kernel.formulas import ROUNDS
from tests.soundness.parsers import PARSERS, damaged
from verify.kernel.errors import Refusal


@pytest.mark.parametrize("name", PARSERS)
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_damage_ends_in_a_value_or_a_refusal(name, seed):
    (parse, seeds), chance, read = PARSERS[name], random.Random(seed), 0
    good = seeds()
    for _ in range(200):
        data = chance.choice(good)
        for _ in range(chance.choice([1, 1, 2, 4])):
            data = damaged(data, chance)
        with suppress(Refusal):
            parse(data)
            read += 1
    assert read, "every input was refused, so the later checks were not tried"
