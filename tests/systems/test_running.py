import re
from fractions import Fraction

import pytest

from constructions.cui_wei_he.lookup import lookup
from tests.common import ROOT
from verify import Malformed, known
from verify.systems import NO_TOKEN, System, appending, restricted, summarising

F = [[1, 2, 2], [2, 2, 1], [1, 0, 1]]
MANAGER = appending(2, [0])


def strings(system, word):
    running, seen = system.start(word), []
    while running.step() and len(seen) < 20:
        seen.append(running.string)
    return seen, running.result


def test_every_kind_of_model_runs_alike():
    models = [
        known("f", F),
        {(a, b): F[a][b] for a in range(3) for b in range(3)},
        lambda window: [Fraction(token == F[window[0]][window[1]]) for token in range(3)],
        lambda window: [0.5 * (token == F[window[0]][window[1]]) for token in range(3)],
        lookup(),
    ]
    for model in models:
        system = System(model, MANAGER, values={"K": 3, "f": F})
        assert strings(system, [1, 1, 2]) == ([[1, 2, 2], [2, 2, 1], [2, 1, 1]], 0)


def test_a_transformer_summarises():
    system = System(lookup(), MANAGER, values={"K": 3, "f": F}).under(summarising(3, 0, [0, 1, 2]))
    assert system.run([2]).result == F[2][2]


def test_a_tie_and_a_missing_window_stop_the_run():
    assert System(lambda window: [1, 1, 0], MANAGER).run([1, 1]).result == NO_TOKEN
    assert System({}, MANAGER).run([1, 1]).result == NO_TOKEN
    assert System(known("f", F), MANAGER).run([1, 3]).result == NO_TOKEN
    assert System(lookup(), MANAGER, values={"K": 3, "f": F}).run([1, 3]).result == NO_TOKEN


def test_the_decoding_rule_is_part_of_the_system():
    def least(logits):
        return logits.index(min(logits))

    assert System(lambda window: [-1, 5, 2], MANAGER, decode=least).run([1, 1]).result == 0


def test_a_run_holds_only_its_string():
    running = System(lambda window: 1, MANAGER).run([1] * 5, max_steps=3000)
    assert (running.result, running.steps, len(running.now.cells)) == (None, 3000, 5)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: System(lookup(), MANAGER, values={"K": 3}), "no value for f"),
        (lambda: System(lookup(), MANAGER, values={"K": 2, "f": F}), "value of f is outside its domain"),
        (lambda: System(lookup(), restricted(2, 2, [0]), values={"K": 3, "f": F}), "one token at a time"),
        (lambda: System(known("f", F), appending(3, [0])), "shows 3 tokens, and the model takes 2"),
        (lambda: System(lambda window: "yes", MANAGER).run([1]), "tokens are integers"),
        (lambda: System(lambda window: (1,), restricted(2, 2, [0])).run([1]), "expected 2 integers"),
        (lambda: System({}, MANAGER).run("ab"), "integers from 0"),
        (lambda: System({}, MANAGER).run([1], state=1), "no register 'state'"),
    ],
)
def test_bad_input(act, message):
    with pytest.raises(Malformed, match=message):
        act()


def test_the_example_in_the_manual():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "machines.md").read_text(), re.DOTALL)
    exec(example, {})
