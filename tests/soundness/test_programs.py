"""The quick form of `python -m tests.soundness.programs`."""

from collections import Counter

import pytest

from tests.soundness.programs import judged, replayed
from verify.kernel.language.terms import Var


def test_random_programs_mean_what_their_python_says():
    assert Counter(map(replayed, range(60)))["agrees"] >= 45


def test_random_programs_get_the_right_verdict_from_the_commands(tmp_path):
    verdicts = judged(range(12), tmp_path)
    assert verdicts["proved"] >= 2 and verdicts["refuted"] >= 2


@pytest.mark.parametrize("shared_names", [False, True])
def test_it_notices_when_the_guards_are_taken_away(shared_names, monkeypatch):
    monkeypatch.setattr("verify.authoring.lambdas.rehearse", lambda *_: None)
    if shared_names:
        monkeypatch.setattr("verify.authoring.lambdas.placeholder", Var)
        monkeypatch.setattr("tests.soundness.programs.QUESTIONS", ["{0}"])
    with pytest.raises(AssertionError):
        for seed in range(200):
            replayed(seed)
