"""A user's claims under pytest."""

import os
import subprocess
import sys

import pytest

from tests.common import ROOT
from verify import Malformed
from verify.testing import claim_tests

CLAIMS = """
from verify import *

@claim("mine/fine", expected="tested")
def fine():
    return Tested("one case", lambda: None)

@claim("mine/unproved")
def unproved():
    return holds(Size("n") > 0)

@claim("mine/broken")
def broken():
    return holds(Size("n") > 0.5)
"""


def test_each_claim_is_a_test(tmp_path):
    (tmp_path / "mine.py").write_text(CLAIMS)
    (tmp_path / "proofs").mkdir()
    (tmp_path / "proofs" / "gone.json").touch()
    (tmp_path / "test_mine.py").write_text('from verify.testing import claim_tests\ntest_claims = claim_tests(".")')
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    line = [sys.executable, "-m", "pytest", "-v"]
    done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "3 failed, 1 passed" in done.stdout and "[mine/fine] PASSED" in done.stdout
    for message in ("certificate is missing", "mine.py:14: 0.5 is not an exact", "a certificate with no claim"):
        assert message in done.stdout


def test_it_is_never_green_with_nothing_run(tmp_path):
    with pytest.raises(Malformed, match="no claims found"):
        claim_tests(tmp_path)
    with pytest.raises(Malformed, match="needs a file"):
        claim_tests()
    (tmp_path / "mine.py").write_text(CLAIMS)
    with pytest.raises(Malformed, match="no claim matches 'nothing'"):
        claim_tests(tmp_path, only="nothing")
