"""The claims about the appending manager say what they seem to, and each fails on a broken variant."""

from dataclasses import replace

import pytest

from constructions.cui_wei_he.append import addition, deciders, folding, raw_input, raw_rules, simulation
from constructions.cui_wei_he.languages import ACCEPT, ADDITION
from tests.constructions.cui_wei_he.variants import refuted, rejected, world
from verify import holds, systems
from verify.systems import Machine, Rule

DECIDERS = {"copy": deciders.copy, "palindrome": deciders.palindrome, "anbncn": deciders.anbncn}


def test_a_manager_that_appends_twice_is_not_linear_space(monkeypatch):
    def twice(window, halting):
        return systems.control_tokens((0, 0), halting)

    monkeypatch.setattr(simulation, "appending", twice)
    statement = rejected(simulation.linear_space, "the length")
    assert refuted(statement, K=1, T=1, answers=[0], halting=[0], n=1, word=[0], t=0)


@pytest.mark.parametrize("name", DECIDERS)
def test_the_formula_is_the_language(name):
    decider = DECIDERS[name]()
    statement, letters = holds(decider.member), decider.language.letters
    members = filter(decider.language.has, systems.words(letters, 7))
    for word in [*systems.words(letters, 4), *(near for x in members for near in (x, x[::-1], x[1:]))]:
        at = world(statement, n=len(word), word=list(map(letters.index, word)))
        assert at.holds(decider.member) == decider.language.has(word), word


@pytest.mark.parametrize(
    ("name", "situation", "rule", "word"),
    [
        ("copy", ("want1", "0"), Rule("X", -1, "back"), "1#0"),
        ("palindrome", ("end", "0"), Rule("0", 1, "end"), "#0"),
        ("anbncn", ("end", "b"), Rule("b", 1, "end"), "abcb"),
    ],
)
def test_a_machine_with_one_rule_more_decides_another_language(name, situation, rule, word):
    decider = DECIDERS[name]()
    machine = replace(decider.machine, rules={**decider.machine.rules, situation: rule})
    broken = replace(decider, language=replace(decider.language, machine=lambda: machine))
    statement = rejected(deciders.decides(broken), f"the rules of {situation[0]}")
    ending = systems.run_machine(machine, word)
    assert ending.state == ACCEPT
    assert refuted(statement, n=len(word), word=list(map(decider.language.letters.index, word)), t=ending.steps)


def test_the_adder_needs_each_of_its_rules():
    machine = ADDITION.machine()
    for situation in machine.rules:
        others = {other: rule for other, rule in machine.rules.items() if other != situation}
        assert addition.failure(replace(machine, rules=others)), situation


def test_an_adder_that_loses_a_rippling_carry_fails():
    machine = ADDITION.machine()
    lossy = {**machine.rules, ("take x 2", "0"): Rule("X", -1, "skip x 0")}
    assert "is wrong on" in addition.failure(replace(machine, rules=lossy))


def test_the_adder_on_longer_numerals():
    machine = ADDITION.machine()
    for x, y in ((0, 255), (37, 91), (255, 1), (6, 250)):
        for z in (x + y - 1, x + y, x + y + 256, (x + y) % 256):
            assert (systems.run_machine(machine, f"{x:b}#0{y:b}#{z:b}").state == ACCEPT) == (z == x + y)


# The last cell is marked as a blank. The machine walks to it, and then halts if the letter before is a 1.
LOOKS_BACK = Machine("go", "_", {("go", "1"): Rule("1", 1, "go"), ("go", "_"): Rule("1", -1, "done")})


def raw_values():
    values = raw_rules.compiled(LOOKS_BACK, lambda letter, first, last: "_" if last else letter)
    tables = {name: values[name] for name in ("write", "move", "follow")}
    cells = {name: [[x.table.get((q, a), 0) for a in range(2)] for q in range(3)] for name, x in tables.items()}
    return values | cells | {"States": 3, "Symbols": 2}


def test_a_compiled_table_meets_the_rules_and_runs_from_the_raw_word():
    values = raw_values()
    world(raw_input.raw_input.build(), **values, n=0, word=[], step=0, place=0)
    table = {(a, b): token for a, row in enumerate(values["f"]) for b, token in enumerate(row)}
    system = systems.System(table, systems.appending(2, [3, 4], pad=2))
    for length in range(2, 7):
        running = system.run([1] * length)
        assert (running.result, running.steps) == (4, (length + 1) * (2 * length - 1) + 2 * length - 2)


def test_the_raw_word_needs_the_rule_for_the_empty_one(monkeypatch):
    monkeypatch.setattr(raw_input, "rules", lambda: [*raw_rules.rules()[:-1], raw_rules.rules()[0]])
    statement = rejected(raw_input.raw_input, "no word")
    values = raw_rules.compiled(raw_input.RUNS_RIGHT, lambda letter, first, last: letter)
    values |= {"States": 2, "Symbols": 1, "write": [[0], [0]], "move": [[0], [2]], "follow": [[0], [1]]}
    values["f"][1][1] = 0
    assert refuted(statement, **values, n=0, word=[], step=0, place=0)


def test_a_tape_of_one_track_is_too_short_for_the_mirror(monkeypatch):
    monkeypatch.setattr(folding, "RawInput", lambda machine, tracks=1: systems.RawInput(machine))
    assert "palindromes is wrong" in folding.longer_tape.build().settle(quick=True).detail
