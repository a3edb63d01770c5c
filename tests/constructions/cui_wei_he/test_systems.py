"""Each theorem about a manager has a broken variant, which its stored proof does not cover and a replay refutes."""

from dataclasses import replace

import pytest

from constructions.cui_wei_he import append, memory, summarise, summarise_automata, two_token
from constructions.cui_wei_he.languages import ACCEPT, ADDITION
from tests.common import check, point, stored
from verify import Size, systems
from verify.kernel import codec
from verify.kernel.certificates import Witness
from verify.kernel.errors import Rejected


def rejected(claim, lemma):
    statement = codec.reread(claim.build())
    with pytest.raises(Rejected, match=f"lemma '{lemma}'"):
        check(statement, stored(claim.id).evidence)
    return statement


def refuted(statement, **values):
    return check(statement, Witness(point(statement, **values))).verdict == "refuted"


def test_a_manager_that_appends_twice_is_not_linear_space(monkeypatch):
    def twice(window, halting):
        return systems.control_tokens((0, 0), halting)

    monkeypatch.setattr(append, "appending", twice)
    statement = rejected(append.linear_space, "the length")
    assert refuted(statement, K=1, T=1, answers=[0], halting=[0], n=1, word=[0], t=0)


def test_a_budget_past_half_the_window_makes_no_progress(monkeypatch):
    def unbounded(name, min=1, max=None):
        return Size(name, min=min, max=max if name != "budget" else 2 * max)

    monkeypatch.setattr(summarise, "Size", unbounded)
    statement = rejected(summarise.progress, "(invariant|the claim)")
    assert refuted(statement, N=4, budget=3, K=2, T=2, answers=[0, 0], halting=[0, 1], n=1, word=[0], t=1)


def test_the_transducer_is_not_that_of_another_summary_token(monkeypatch):
    def other(window, summary, halting, pad):
        return systems.summarising(window, pad, halting, pad=pad)

    monkeypatch.setattr(summarise, "summarising", other)
    rejected(summarise.finite_state, "a summary")


def test_a_manager_that_forgets_to_stop_runs_no_automaton(monkeypatch):
    monkeypatch.setattr(summarise_automata, "MANAGER", systems.summarising(3, 3, [0], pad=2))
    statement = rejected(summarise_automata.every_dfa, "(the string|the claim)")
    assert refuted(statement, Letters=1, States=1, delta=[[0]], accepts=[1], n=1, word=[0])


def test_swapped_control_tokens_reproduce_another_system(monkeypatch):
    def swapped(controls, *settings, **more):
        return systems.control_tokens(controls[::-1], *settings, **more)

    monkeypatch.setattr(two_token, "control_tokens", swapped)
    statement = rejected(two_token.any_system, "the same answers")
    tables = {"f1": [[0, 0], [0, 0]], "f2": [[1, 1], [1, 1]], "halting": [0, 0]}
    assert refuted(statement, K=2, **tables, empty=0, pad=0, n=2, word=[0, 0], t=0, place=0)


def test_one_wrong_instruction_in_memory_is_rejected():
    values = memory.instructions(systems.parse_machine(two_token.U15_2))
    values["f"][3][1] += 1
    with pytest.raises(Rejected, match=r"break 'assumption 2' at \{'q': 3, 'a': 1\}"):
        check(systems.specialised(memory.any_machine(), values), stored("memory/u15-2").evidence)


def test_the_nearly_right_systems_are_right_on_shorter_words():
    claim = summarise_automata.nearly_right[0]
    statement, witness = codec.reread(claim.build()), stored(claim.id).evidence
    assert check(statement, witness).verdict == "refuted"
    for word in systems.words("012", 3):
        values = point(statement, n=len(word), word=[*map(int, word)] or [0])
        values = tuple(replace(v, shape=(0,), cells=()) if v.shape and not word else v for v in values)
        with pytest.raises(Rejected, match="finds nothing wrong"):
            check(statement, Witness(values))


def test_the_adder_on_longer_numerals():
    machine = ADDITION.machine()
    for x, y in ((0, 255), (37, 91), (255, 1), (6, 250)):
        for z in (x + y - 1, x + y, x + y + 256, (x + y) % 256):
            assert (systems.run_machine(machine, f"{x:b}#0{y:b}#{z:b}").state == ACCEPT) == (z == x + y)
