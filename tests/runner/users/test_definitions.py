"""No claim that a file makes is lost."""

import pytest

from tests.users import bounded, save

MAKE = 'def make(k):\n    return Claim(f"t/{k}", lambda: holds(x <= k), "")\n'
DECORATED = '@claim(f"t/{k}")\n    def c(k=k):\n        return holds(x <= k)\n'


@pytest.mark.parametrize(
    "source",
    [
        bounded("t/0", 0) + bounded("t/1", 1),
        "for k in (0, 1):\n    " + DECORATED,
        "def outer(k):\n    " + DECORATED + "outer(0); outer(1)",
        MAKE + "table = {k: make(k) for k in (0, 1)}",
        MAKE + "nested = [[make(0)], (make(1),)]",
        MAKE + "class Mine:\n    c = make(0)\n    d = staticmethod(make(1))",
        MAKE + "make(0); c = make(1)",
        MAKE + "c, d = make(0), make(1); del c",
        MAKE + "exec('make(0)'); c = make(1)",
        "from _factory import make\nmake(0); make(1)",
        MAKE + "from dataclasses import replace\nc = make(0); c = replace(c, source='mine'); make(1)",
    ],
    ids=range(11),
)
def test_a_claim_is_found_wherever_it_is_kept(verify, source):
    save("_factory.py", MAKE)
    save("mine.py", source)
    done = verify("list", "mine.py", "--json")
    assert (done.code, sorted(done.claims), done.err) == (0, ["t/0", "t/1"], "")


def test_each_claim_of_a_loop_gets_its_own_verdict(verify):
    save("mine.py", 'for k in (0, 1):\n    x = Input("x", min=0, max=1)\n    ' + DECORATED)
    assert verify("prove", "mine.py", "--json").verdicts == {"t/0": "refuted", "t/1": "proved"}


@pytest.mark.parametrize(
    "source",
    [
        "for k in (0, 1):\n    " + DECORATED.replace("k=k", ""),
        'claims = [Claim(f"t/{k}", lambda: holds(x <= k), "") for k in (0, 1)]',
    ],
)
def test_a_claim_is_not_proved_with_the_last_value_of_its_loop(verify, source):
    save("mine.py", source)
    done = verify("prove", "mine.py", "--json")
    assert (done.code, done.verdicts) == (2, {"t/0": "unknown", "t/1": "proved"})
    assert "the parameter k=k" in done.claims["t/0"]["detail"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (bounded("t", 0) + bounded("t", 1), "mine.py:5: t is already defined at mine.py:2"),
        ("for k in (0, 1):\n    " + DECORATED.replace("{k}", "k"), "mine.py:3: t/k is defined here more than once"),
        (bounded("t/Max", 0) + bounded("t/max", 1), "differ only in letter case"),
    ],
)
def test_two_claims_with_one_id_are_refused(verify, source, message):
    save("mine.py", source)
    assert verify("prove", "mine.py").refused(message)


def test_of_another_files_claims_only_those_imported_by_name_are_taken(verify):
    save("other.py", bounded("other/named", 1) + 'unnamed = Claim("other/unnamed", bounded.build, "")')
    save("mine.py", "from other import bounded")
    assert list(verify("list", "mine.py", "--json").claims) == ["other/named"]
    assert list(verify("list", ".", "--json").claims) == ["other/named", "other/unnamed"]


def test_two_files_that_give_one_factory_the_same_id_are_refused(verify):
    save("_factory.py", MAKE.replace("{k}", "k"))
    for k in (0, 1):
        save(f"mine{k}.py", f"from _factory import make\nc = make({k})")
    assert verify("list", ".").refused("t/k is defined here more than once")


def test_a_claim_that_is_written_but_never_made_is_named(verify):
    save("mine.py", bounded("t/made", 1) + 'if __name__ == "__main__":\n    Claim("t/guarded", bounded.build, "")')
    save("_draft.py", bounded("t/private", 0))
    done = verify("list", ".")
    assert "mine.py:6: t/guarded is not among" in done.err and "_draft.py:2: t/private is not among" in done.err
