"""A user's claims under pytest."""

import os
import subprocess
import sys

import pytest

from tests.common import ROOT
from tests.users import save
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


def under_pytest(folder):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    line = [sys.executable, "-m", "pytest", "-v"]
    return subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


def test_each_claim_is_a_test(tmp_path):
    (tmp_path / "mine.py").write_text(CLAIMS)
    (tmp_path / "proofs").mkdir()
    (tmp_path / "proofs" / "gone.json").touch()
    (tmp_path / "test_mine.py").write_text('from verify.testing import claim_tests\ntest_claims = claim_tests(".")')
    done = under_pytest(tmp_path)
    assert done.returncode == 1 and "3 failed, 1 passed" in done.stdout and "[mine/fine] PASSED" in done.stdout
    for message in ("certificate is missing", "mine.py:14: 0.5 is not an exact", "a certificate with no claim"):
        assert message in done.stdout


def test_each_file_has_its_own_modules_and_fails_alone(tmp_path):
    tested = 'Claim("{}", lambda: Tested("", lambda: {}), "", expected="tested")\n'
    for name, bound in (("a", 1), ("b", -1)):
        save(tmp_path / name / "config.py", f"N = {bound}")
        save(tmp_path / name / "claims.py", tested.format(name, "'negative' * (__import__('config').N < 0)"))
    save(tmp_path / "exits.py", tested.format("exits", "__import__('os')._exit(0)"))
    save(tmp_path / "broken.py", "raise SystemExit(0)")
    source = """if True:
        import sys; sys.path.insert(0, "a")
        import config
        from verify.testing import claim_tests
        test_claims = claim_tests("a/claims.py", "b/claims.py", "exits.py", "broken.py")
    """
    (tmp_path / "test_mine.py").write_text(source)
    done = under_pytest(tmp_path)
    assert "3 failed, 1 passed" in done.stdout and "[a] PASSED" in done.stdout
    assert all(words in done.stdout for words in ("negative", "exits.py:2: ", "broken.py:2: SystemExit"))


def test_it_is_never_green_with_nothing_run(tmp_path):
    with pytest.raises(Malformed, match="no claims found"):
        claim_tests(tmp_path)
    with pytest.raises(Malformed, match="needs a file"):
        claim_tests()
    (tmp_path / "mine.py").write_text(CLAIMS)
    with pytest.raises(Malformed, match="no claim matches 'nothing'"):
        claim_tests(tmp_path, only="nothing")
