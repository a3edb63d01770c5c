import json

import pytest

from tests.common import ROOT, claims_in, command

FILES = ROOT / "tests" / "formats" / "machine_files"


@pytest.mark.parametrize("through", ["machine", "lag", "transformer"])
def test_run(through):
    done = command("machine", "run", "1RB1LB_1LA1RZ", "--through", through, "--max-steps", 6, "--json")
    assert done.returncode == 0
    assert json.loads(done.stdout) == {"halts": True, "state": "Z", "steps": 6, "nonblank": 4, "tape": "1111"}


def test_the_steps_run_out():
    done = command("machine", "run", FILES / "increment.yaml", "--max-steps", 5, "--through", "lag", "--json")
    assert done.returncode == 3
    assert json.loads(done.stdout) == {"halts": None, "state": "add", "steps": 5, "nonblank": 3, "tape": "010"}


def test_a_blank_that_is_never_read_is_warned_of(tmp_path):
    (path := tmp_path / "m.txt").write_text("0 a b r 0\n0 # \x1b * halt")
    assert "use --blank" in command("machine", "run", path, "--input", "aa").stderr
    done = command("machine", "run", path, "--input", "aa", "--blank", "#")
    assert (done.stderr, done.stdout) == ("", "HALTS  in state 'halt' after 3 steps\nnon-blank: 3\ntape: 'bb\\x1b'\n")


def test_another_start_and_a_rule_given_twice(tmp_path):
    (path := tmp_path / "m.txt").write_text("go a b r go\ngo a c r go\ngo _ _ * halt")
    refused = command("machine", "run", path)
    assert refused.returncode == 2 and "--start" in refused.stderr
    done = command("machine", "run", path, "--input", "aa", "--start", "go", "--json")
    assert json.loads(done.stdout)["tape"] == "cc" and f"warning: {path}: line 1: the rule has no effect" in done.stderr
    assert command("machine", "prove", path, "--start", "go").returncode == 0


def test_bad_input():
    done = command("machine", "prove", "1RB1LB_1LA1R")
    assert (done.returncode, done.stdout) == (2, "") and "state B" in done.stderr


@pytest.mark.parametrize(("flags", "tape"), [([], "infinite"), (["--bounded"], "bounded")])
def test_prove_needs_no_search_and_its_certificate_checks(flags, tape, tmp_path):
    (tmp_path / "z3.py").write_text("raise ImportError")
    out = tmp_path / "m.json.gz"
    done = command(
        "machine", "prove", FILES / "increment.jff", *flags, "--out", out, "--json", root=f"{tmp_path}:{ROOT}"
    )
    (result,) = claims_in(done).values()
    assert (done.returncode, result["verdict"], result["checked_by"]) == (0, "proved", ["kernel"])
    assert f"every step on every {tape} tape" in result["scope"]
    checked = command("check", out)
    assert checked.returncode == 0 and "the system simulates the machine" in checked.stdout
