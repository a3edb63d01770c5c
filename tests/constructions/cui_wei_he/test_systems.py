"""Control tokens, memory and one model under every manager: each claim fails on a broken variant."""

import pytest

from constructions.cui_wei_he import managers, memory, two_token
from tests.common import check, stored
from tests.constructions.cui_wei_he.variants import refuted, rejected
from verify import systems
from verify.kernel.errors import Rejected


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


OTHER = systems.parse_machine("1RB0LB_1LA1RZ")  # BB(2) with one symbol changed


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        ("summarising", lambda window, _, halting, pad: systems.summarising(window, 25, halting, pad=pad), "parity"),
        ("Lag", lambda machine, grows=True: systems.Lag(machine if grows else OTHER, grows), "appending"),
        ("Lag", lambda machine, grows=True: systems.Lag(OTHER if grows else machine, grows), "control tokens"),
        ("memory", lambda write, move, follow, window: systems.memory(write, write, follow, window=window), "memory"),
        ("interpret", lambda machine, string, answer: 0, "with a tool"),
    ],
)
def test_one_model_fails_with_a_fault_under_any_manager(monkeypatch, name, fault, message):
    monkeypatch.setattr(managers, name, fault)
    outcome = managers.same_model.build().settle(quick=True)
    assert outcome.verdict == "error" and message in outcome.detail
