"""`python -m tests.soundness.limits` tries every limit, and can tell a failure."""

import pytest

from tests.soundness.limits import attempt
from tests.soundness.trials import LIMITS, TRIALS


def test_every_limit_has_a_trial():
    assert {name.partition(":")[0] for name in TRIALS} - {"inside"} == LIMITS.keys()


@pytest.mark.parametrize("name", ["NESTING", "MACHINE_PAIRS", "LEHMER_SIZE"])
def test_a_trial_passes_only_with_its_own_refusal(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert attempt(TRIALS[name], 60)[0] is None
    assert attempt(TRIALS[name]._replace(says="another"), 60)[0] == "it does not say 'another'"
