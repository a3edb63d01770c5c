"""Whatever a user's code does, it fails alone."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.common import command
from tests.users import bounded, save
from verify.runner.users import pool

FINE = bounded("t/fine", 1)
FAULT = "import os, sys, unittest\ndef fault(*_):\n    {}\n"  # the action is on line 4
PLACES = {
    "claim": 'Claim("t/bad", fault, "")',
    "tested": 'Claim("t/bad", lambda: Tested("", fault), "", expected="tested")',
    "computed": 'Claim("t/bad", lambda: Computed("", 1, {"a": fault, "b": fault}), "", expected="computed")',
    "opinion": 'Claim("t/bad", lambda: Cited(""), "", expected="cited", opinions={"mine": fault})',
    "hint": 'Claim("t/bad", lambda: holds(x <= 1), "", hints=fault)',
}
RAISED = ["sys.exit(0)", "unittest.main()", "raise KeyboardInterrupt", "1 / 0"]
DEATHS = ["os._exit(0)", "import faulthandler; faulthandler.disable(); os.abort()"]


@pytest.mark.parametrize("place", PLACES)
def test_a_claim_whose_code_fails_is_bad_input_and_the_rest_are_reported(verify, place):
    actions = [*RAISED, *DEATHS]
    for number, action in enumerate(actions):
        source = FAULT.format(action) + PLACES[place] + '\nClaim("t/after", lambda: Cited(""), "", expected="cited")'
        save(f"mine{number}.py", source.replace("t/", f"t{number}/"))
    done = verify("prove" if place == "hint" else "all", ".", "--jobs", 1, "--json")
    assert done.code == 2
    for number, action in enumerate(actions):
        line = 4 if action in RAISED else 3 if place == "claim" else 5
        assert done.claims[f"t{number}/bad"]["detail"].startswith(f"mine{number}.py:{line}: ")
        assert (done.verdicts[f"t{number}/bad"], done.verdicts[f"t{number}/after"]) == ("unknown", "cited")


def test_the_claims_beside_a_failure_are_stored_and_those_on_it_fall(verify):
    resting = '\nClaim("t/resting", lambda: Cited(""), "", expected="cited", assumes=["t/bad"])'
    unfounded = resting.replace("resting", "unfounded").replace("t/bad", "t/absent")
    save("mine.py", FAULT.format("1 / 0") + PLACES["claim"] + resting + unfounded + "\n" + FINE)
    done = verify("prove", "mine.py", "--json", "--junit", "j.xml")
    assert done.verdicts == {"t/bad": "unknown", "t/resting": "unknown", "t/unfounded": "unknown", "t/fine": "proved"}
    assert done.code == 2 and Path("proofs/t/fine.json.gz").exists()
    assert "mine.py:4: ZeroDivisionError" in ElementTree.parse("j.xml").find(".//error").text
    assert verify("all", "mine.py", "--only", "t/resting").refused("rests on t/bad: mine.py:4: ZeroDivisionError")


@pytest.mark.parametrize("action", ["sys.exit(0)", "os._exit(0)", "def ("])
def test_a_file_that_cannot_be_loaded_is_reported_beside_the_others(verify, action):
    save("fine.py", FINE)
    save("bad.py", bounded("t/bad", 1))
    verify("prove", ".")
    index = Path("proofs/README.md").read_bytes()
    save("bad.py", FAULT.format(action) + "fault()")
    for arguments in (["prove"], ["all", "--quick", "--html", "r.html"], ["all", "--quick", "--only", "t/*"]):
        done = verify(*arguments, ".", "--json")
        assert (done.code, done.verdicts) == (2, {"t/fine": "proved", "bad.py": "unknown"})
    assert Path("proofs/README.md").read_bytes() == index and "bad.py" in Path("r.html").read_text(encoding="utf-8")
    done = verify("list", ".", "--json")
    assert (done.code, list(done.claims)) == (2, ["t/fine"]) and "error: bad.py" in done.err
    assert verify("show", "t/fine", ".").code == 0 and verify("show", "t/bad", ".").refused("error: bad.py")


@pytest.mark.parametrize("action", ["sys.exit(0)", "os._exit(0)"])
@pytest.mark.parametrize("line", ["show t/bad", "counterexample t/bad", "show net", "export net --to n.onnx"])
def test_a_command_about_one_thing_that_fails_gives_one_message(verify, line, action):
    save("mine.py", FAULT.format(action) + PLACES["claim"] + '\nconstruction("net")(fault)')
    assert verify(*line.split(), "mine.py").refused("mine.py:")


def test_a_figure_that_fails_costs_only_itself(verify):
    cited = 'Claim("t/{}", lambda: Cited("so"), "", expected="cited", figures=[{}])\n'
    plot = 'lambda: Plot("across", "upward", {"line": [(1, 1)]})'
    source = FAULT.format("os._exit(0)") + "from verify.figures import Plot\n"
    save("mine.py", source + cited.format("bad", "fault") + cited.format("fine", plot))
    done = verify("all", "mine.py", "--html", "r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert done.code == 2 and "os._exit" in done.err and "os._exit" in page and "upward" in page


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("prove --set k=2", 'Claim("t/bad", lambda k=1: fault(), "")\n' + FINE),
        ("counterexample t/bad --set k=2", 'Claim("t/bad", lambda k=1: fault(), "")'),
        ("all", PLACES["tested"]),
        ("all --html r.html", 'Claim("t/bad", lambda: Cited(""), "", expected="cited", figures=[fault])'),
        ("show t/bad", PLACES["claim"]),
        ("export net --to n.onnx", 'construction("net")(fault)'),
        ("prove", "fault()"),
        ("list", "fault()"),
    ],
    ids=range(8),
)
def test_an_endless_loop_is_stopped_at_the_budget(verify, monkeypatch, line, source):
    if source == "fault()":
        monkeypatch.setattr(pool, "LEAST_TO_LOAD", 0)
    save("mine.py", FAULT.format("while True: __import__('time').sleep(1)") + source)
    done = verify(*line.split(), "mine.py", "--budget", "0.5")
    assert done.code == 3 and "in 0.5 s; try --budget 5" in " ".join((done.out + done.err).split())


def test_what_it_prints_and_where_it_goes_change_nothing(verify):
    noise = """import os, sys
def noise():
    os.system("echo hi; cat"); os.write(1, b"raw"); print("plain", file=sys.__stdout__)
    os.chdir("away"); sys.stdout.close(); os.close(1)
os.chdir("deep")
"""
    save("mine.py", noise + "".join(bounded(name, "(noise() or 1)") for name in ("t/a", "t/b")))
    Path("deep/away").mkdir(parents=True)
    done = command("prove", "mine.py", "--json", "--out", "out", "--junit", "j.xml", "--jobs", 1, cwd=Path.cwd())
    assert [claim["verdict"] for claim in json.loads(done.stdout)["claims"]] == ["proved"] * 2 and "hi" in done.stderr
    assert Path("out/t/b.json.gz").exists() and Path("j.xml").exists() and not list(Path("deep/away").iterdir())


def test_a_table_and_a_target_are_where_the_user_meant(verify):
    save("mine.py", "import os; os.chdir('away')\nfrom constructions.cui_wei_he.lookup import *")
    Path("away").mkdir()
    Path("f.csv").write_text("a,b,f\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert verify("export", "lookup", "mine.py", "--table", "f.csv", "--to", "model").code == 0
    assert Path("model/meta.json").exists()


def test_values_of_the_users_own_classes_come_back_as_text(verify):
    source = """import enum
class Id(enum.StrEnum):
    MINE = "t/mine"
Claim(Id.MINE, lambda: Tested(Id.MINE, lambda: None, [Id.MINE]), Id.MINE, Id.MINE, expected="tested")
"""
    save("mine.py", source)
    assert verify("all", "mine.py", "--json", "--html", "r.html").verdicts == {"t/mine": "tested"}
    assert verify("show", "t/mine", "mine.py").code == 0


def test_under_spawn(verify, monkeypatch):
    monkeypatch.setattr("verify.support.workers.START_METHOD", "spawn")
    for name, bound in (("a", 1), ("b", -1)):
        save(f"{name}/config.py", f"N = {bound}")
        save(f"{name}/claims.py", "from config import N\n" + bounded(name, "N"))
    save("bad.py", FAULT.format("os._exit(0)") + PLACES["tested"])
    done = verify("prove", "a/claims.py", "b/claims.py", "bad.py", "--json", "--jobs", 3)
    assert (done.code, done.verdicts) == (2, {"a": "proved", "b": "refuted", "t/bad": "unknown"})
