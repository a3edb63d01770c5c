"""Claims that are proved one at a time never share a certificate."""

from pathlib import Path

import pytest

from tests.users import bounded, save, verify

__all__ = ["verify"]


@pytest.mark.parametrize("out", [(), ("--out", "proofs")])
@pytest.mark.parametrize(
    "first",
    [bounded("t/max", 1), bounded("t/Max", 1), 'ID = "t/max"\nc = Claim(ID, lambda: holds(x <= 1), "")'],
    ids=["same", "case", "computed"],
)
def test_another_files_certificate_is_not_taken_over(verify, first, out):
    save("a.py", first)
    save("b.py", bounded("t/max", 2))
    assert verify("prove", "a.py", *out).code == 0
    assert verify("prove", "b.py", *out).refused("b.py:2: t/max would share its certificate", "a.py:")
    assert verify("all", "a.py", "--quick").code == 0 and len(list(Path("proofs/t").iterdir())) == 1


def test_a_claim_may_move_to_another_file_but_not_change_only_its_case(verify):
    save("a.py", bounded("t/max", 1))
    verify("prove", "a.py")
    save("a.py", "open('run', 'w').close()\n" + bounded("t/other", 1))
    save("b.py", bounded("t/max", 2))
    assert verify("prove", "b.py").code == 0 and not Path("run").exists()
    save("b.py", bounded("t/MAX", 2))
    assert verify("prove", "b.py").refused("max.json.gz differs from t/MAX only in letter case")
