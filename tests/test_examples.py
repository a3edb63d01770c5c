"""The examples of the manual. Those of a page run in order, in one empty folder.

In a `console` block, each `$ command` must exit with 0, or with N if it ends in `# exit N`. Any lines under it must be
its output, where `...` stands for anything. A `python` block is run, unless its first line is `# NAME.py`: then it is
saved under that name, or added to that file if the line goes on `, continued`. Of a workflow in `yaml`, the steps that
call `verify` are run. Other blocks are not run.
"""

import os
import re
import shlex
import subprocess
import sys

import pytest
import yaml

from tests.common import ROOT

PAGES = ["README.md", "docs/tutorial.md", "docs/exports.md", "docs/commands.md", "docs/one-proof.md"]
PYTHON = f"{shlex.quote(sys.executable)} -P"
PRELUDE = (
    f'verify() {{ {PYTHON} -m verify "$@"; }}; pytest() {{ {PYTHON} -m pytest "$@"; }}; python() {{ {PYTHON} "$@"; }}'
)


def shell(line, folder, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(
        ["sh", "-c", f"{PRELUDE}\n{line}"], cwd=folder, env=environment, timeout=600, **streams, **options
    )


def matches(shown, output):
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
    return re.fullmatch(pattern, " ".join(output.split())) is not None


def run_examples(text, folder):
    """Gives the number of examples that were run."""
    count = 0
    for language, body in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE):
        if language == "python" and (file := re.match(r"# (\w+\.py)(, continued)?\n", body)):
            with (folder / file[1]).open("a" if file[2] else "w", encoding="utf-8") as saved:
                saved.write(body)
        elif language == "python":
            done, count = shell("python -", folder, input=body), count + 1
            assert done.returncode == 0, done.stdout
        elif language == "yaml" and "\njobs:" in body:
            steps = [step.get("run", "") for job in yaml.safe_load(body)["jobs"].values() for step in job["steps"]]
            assert {shell(step, folder).returncode for step in steps if step.startswith("verify ")} == {0}
        elif language == "console":
            for example in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                line, _, shown = example.partition("\n")
                done, code, count = shell(line, folder), re.search(r"# exit (\d+)$", line), count + 1
                assert done.returncode == int(code[1] if code else 0), f"$ {line}\n{done.stdout}"
                assert not shown.strip() or matches(shown, done.stdout), f"$ {line}\n{done.stdout}"
    return count


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run_as_printed(page, tmp_path):
    assert run_examples((ROOT / page).read_text(encoding="utf-8"), tmp_path) > 0


@pytest.mark.parametrize(
    "block", ["console\n$ false", "console\n$ true  # exit 1", "console\n$ echo a b\na ... c", "python\n1 / 0"]
)
def test_a_wrong_example_fails(block, tmp_path):
    with pytest.raises(AssertionError):
        run_examples(f"```{block}\n```\n", tmp_path)
