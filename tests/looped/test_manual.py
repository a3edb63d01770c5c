import re

from tests.common import ROOT, claims_in, command


def test_the_example_in_the_manual_is_proved(tmp_path):
    page = (ROOT / "docs" / "looped-nets.md").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1], encoding="utf-8")
    assert claims_in(command("prove", "mine.py", "--json", cwd=tmp_path))["mine/fires"]["verdict"] == "proved"
