"""The claims about the summarising manager say what they seem to, and each fails on a broken variant."""

import random
from dataclasses import replace
from itertools import product

import pytest

from constructions.cui_wei_he.languages import ADDITION, COPY, PALINDROME
from constructions.cui_wei_he.summarise import automaton, choices, converse, finite_state, only_regular, progress
from tests.common import check, point, stored
from tests.constructions.cui_wei_he.variants import refuted, rejected, world
from verify import Size, systems
from verify.kernel import codec
from verify.kernel.certificates import Witness
from verify.kernel.errors import Rejected


def numbered(tokens, longest):
    """Every string, in the order of its number."""
    return [string for length in range(longest + 1) for string in product(range(tokens), repeat=length)]


def answers_of(model, window, summary, halting, word):
    """Those of the running manager's first steps."""
    running, answers = systems.System(model, systems.summarising(window, summary, halting)).start(word), []
    while running.result is None and len(answers) < 30:
        shortens = len(running.string) >= window - 1
        answers.append(running.string[0 if shortens else -1] if running.step() else running.result)
    return answers


@pytest.mark.parametrize("window", [3, 4, 5, 7])
def test_the_statements_windows_are_those_of_the_manager_that_runs(window):
    strings, chance, statement = numbered(2, window), random.Random(window), finite_state.finite_state.build()
    run = automaton.Run("system", finite_state.n, finite_state.word)
    for length in range(2 * window):
        table, word = [chance.choice([0, 0, 1]) for _ in strings], chance.choices([0, 1], k=length)
        model, summary = dict(zip(strings, table, strict=True)), length % 2
        answers = answers_of(model, window, summary, [1], word)
        values = {"K": 2, "N": window, "Windows": len(table), "table": table, "summary": summary, "halting": [0, 1]}
        values |= {"T": len(answers), "n": length, "word": word, "t": 0}
        reached = run.reaches(len(answers) - 1)
        assert world(statement, **values, system_answers=answers).holds(reached)
        answers[chance.randrange(len(answers))] ^= 1
        assert not world(statement, **values, system_answers=answers).holds(reached)


def test_the_automaton_is_not_that_of_a_wider_window(monkeypatch):
    monkeypatch.setattr(automaton, "summarising", lambda window, *rest: systems.summarising(window + 1, *rest))
    statement = rejected(finite_state.finite_state, "system: answers")
    # The manager decodes after the two letters, where the automaton has summarised them.
    values = {"K": 2, "N": 3, "Windows": 6, "table": [0, 0, 0, 0, 0, 1], "summary": 0, "halting": [0, 1], "T": 1}
    assert refuted(statement, **values, system_answers=[1], n=2, word=[1, 0], t=0)


def two_words(table, is_sum):
    values = {"K": 3, "N": 3, "Windows": len(table), "table": table, "summary": 0, "halting": [1, 1, 1]}
    values |= {"zero": 0, "one": 1, "mark": 2, "is_sum": is_sum, "t": 0, "t2": 0}
    return values | {"T": 1, "member_answers": [0], "other_answers": [0]}


@pytest.mark.parametrize("seed", range(4))
def test_a_system_does_stop_on_the_two_words_and_just_the_first_is_in_each_language(seed):
    table, statement = random.Random(seed).choices(range(3), k=40), only_regular.only_regular.build()
    model, runs = dict(zip(numbered(3, 3), table, strict=True)), (only_regular.member, only_regular.other)
    for is_sum, languages in enumerate([(COPY, PALINDROME), (ADDITION,)]):
        at = world(statement, **two_words(table, is_sum))
        words = [[at.value(run.letter(p)) for p in range(at.value(run.n))] for run in runs]
        for language in languages:
            assert [language.has("".join("01#"[letter] for letter in word)) for word in words] == [True, False]
        ours, theirs = (answers_of(model, 3, 0, range(3), word) for word in words)
        given = {"T": 30, "member_answers": (ours + [0] * 30)[:30], "other_answers": (theirs + [0] * 30)[:30]}
        at = world(statement, **two_words(table, is_sum) | given)
        for run, last in zip(runs, (len(ours) - 1, len(theirs) - 1), strict=True):
            assert at.holds(run.reaches(last) & (run.system.stops(last) == 1))
        assert ours[-1] == theirs[-1]


@pytest.mark.parametrize("is_sum", [0, 1])
def test_a_system_that_runs_and_stops_on_both_words_meets_the_premise(is_sum):
    """The model counts ones modulo 2, and halts on that count."""
    strings, statement = numbered(3, 3), only_regular.only_regular.build()
    table = [string.count(1) % 2 for string in strings]
    system = systems.System(dict(zip(strings, table, strict=True)), systems.summarising(3, 0, [0, 1, 2]))
    values, runs = two_words(table, is_sum) | {"T": 30}, {"t": only_regular.member, "t2": only_regular.other}
    at, results = world(statement, **values | dict.fromkeys(["member_answers", "other_answers"], [0] * 30)), set()
    for time, run in runs.items():
        running, answers = system.start([at.value(run.letter(0 * run.n + p)) for p in range(at.value(run.n))]), []
        while running.step():
            answers.append(running.string[0])
        values |= {time: len(answers), f"{run.name}_answers": [*answers, running.result, *[0] * 30][:30]}
        results.add(running.result)
    at = world(statement, **values)
    for time, run in runs.items():
        assert values[time] >= 2 and at.holds(run.reaches(values[time]) & (run.system.stops(values[time]) == 1))
    assert results == {0}


def test_not_any_two_numbers_of_ones_lead_to_one_state(monkeypatch):
    monkeypatch.setattr(only_regular, "other", only_regular.run_on("other", only_regular.j + 1))
    statement = rejected(only_regular.only_regular, "other: ones")
    parity = [string[1:] in ((0, 1), (1, 0), (1, 2)) for string in numbered(3, 3)]
    assert refuted(statement, **two_words(list(map(int, parity)), 0))


@pytest.mark.parametrize(
    "fault",
    [
        lambda window, summary, halting: systems.summarising(window + 1, summary, halting),
        lambda window, summary, halting: systems.summarising(window, summary, [*halting, choices.NOTES[0]]),
    ],
    ids=["summarises late", "halts early"],
)
def test_choices_under_a_faulty_manager_differ_from_the_automaton(monkeypatch, fault):
    monkeypatch.setattr(choices, "summarising", fault)
    assert "the automaton and the manager differ" in choices.nondeterministic.build().settle(quick=True).detail


def test_a_system_that_takes_only_the_first_choice_differs_from_the_automaton(monkeypatch):
    made = []
    monkeypatch.setattr(
        choices, "System", lambda *parts: made.append(parts) or systems.System(*made[(len(made) - 1) // 2 * 2])
    )
    assert "the automaton and the manager differ" in choices.nondeterministic.build().settle(quick=True).detail


def test_a_budget_past_half_the_window_makes_no_progress(monkeypatch):
    def unbounded(name, min=1, max=None):
        return Size(name, min=min, max=max if name != "budget" else 2 * max)

    monkeypatch.setattr(progress, "Size", unbounded)
    statement = rejected(progress.progress, "(invariant|the claim)")
    assert refuted(statement, N=4, budget=3, K=2, T=2, answers=[0, 0], halting=[0, 1], n=1, word=[0], t=1)


def test_a_manager_that_forgets_to_stop_runs_no_automaton(monkeypatch):
    monkeypatch.setattr(converse, "MANAGER", systems.summarising(3, 3, [0], pad=2))
    statement = rejected(converse.every_dfa, "(the string|the claim)")
    assert refuted(statement, Letters=1, States=1, delta=[[0]], accepts=[1], n=1, word=[0])


def test_the_nearly_right_systems_are_right_on_shorter_words():
    claim = converse.nearly_right[0]
    statement, witness = codec.reread(claim.build()), stored(claim.id).evidence
    assert check(statement, witness).verdict == "refuted"
    for word in systems.words("012", 3):
        values = point(statement, n=len(word), word=[*map(int, word)] or [0])
        values = tuple(replace(v, shape=(0,), cells=()) if v.shape and not word else v for v in values)
        with pytest.raises(Rejected, match="finds nothing wrong"):
            check(statement, Witness(values))
