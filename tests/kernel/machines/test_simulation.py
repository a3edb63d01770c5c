"""The simulation theorem at one machine's tables: what is accepted, and where each broken variant is rejected."""

from dataclasses import replace

import pytest

from tests.common import check, stored
from verify import Length, Malformed, Size, Table, Tokens, exists, given, holds
from verify.kernel import certificates, codec
from verify.kernel.errors import Rejected
from verify.kernel.language.functions import Given
from verify.kernel.limits import Work
from verify.kernel.machines.simulation import WIDTH
from verify.kernel.statements.specialised import Specialised
from verify.kernel.statements.worlds import World
from verify.systems import Lag, parse_machine, specialised
from verify.systems.hints import BLANK_TAPE
from verify.wording.counterexamples import explain

BB2 = parse_machine("1RB1LB_1LA1RZ")


@pytest.fixture(scope="module", params=["append/any-machine", "two-token/any-machine"])
def general(request):
    return stored(request.param)


def tables(general, machine=BB2):
    return Lag(machine, grows=not general.statement.program.bounded).values


def changed(table, index, value):
    return replace(table, cells=tuple({**table.table, index: value}.items()))


def judge(general, values, statement=None):
    instance = Specialised(statement or general.statement, tuple(values.values()))
    return certificates.check(certificates.Certificate("test", instance, replace(general.evidence, example=BLANK_TAPE)))


def replay(statement, values, tape=(0, 0, 0, 0), start=2):
    """With no check of the assumptions."""
    inputs = BLANK_TAPE[0], Given("input", "tape", (len(tape),), "int", ()), replace(BLANK_TAPE[2], default=start)
    point = [*values.values(), replace(inputs[0], default=len(tape)), *inputs[1:]]
    found = statement.replay(world := World(statement.functions, point, Work()))
    return found and explain(statement, world, found)


def test_a_new_machine_needs_only_the_general_proof(general):
    values = tables(general, parse_machine("1RB0LE_1RC1RB_1RD1LC_0LE0RB_---1LA"))
    statement = Specialised(general.statement, tuple(values.values()))
    assert check(statement, replace(general.evidence, example=BLANK_TAPE)).verdict == "proved"
    assert statement.scope.startswith("every step on every ") and "provided" not in statement.scope


def test_changing_any_one_rule_is_rejected(general):
    values, lag = tables(general), Lag(BB2)
    assert len(lag.rules) == 77
    for window in lag.rules:
        for table in (values[name] for name in ("f", "f1", "f2") if name in values):
            wrong = changed(table, window, (table.table.get(window, table.default) + 1) % len(lag.pieces))
            with pytest.raises(Rejected, match=r"break 'assumption [1-5]'"):
                judge(general, values | {table.name: wrong})


def test_another_machines_table_is_rejected(general):
    other = tables(general, parse_machine("1RB1LB_0LA1RZ"))
    with pytest.raises(Rejected, match="break 'assumption 1'"):
        judge(general, tables(general) | {"write": other["write"]})


def test_a_code_that_erases_the_tape_is_rejected(general):
    """One token for every cell, which cannot be read back."""
    values = tables(general)
    values["cell"] = replace(values["cell"], cells=(), default=values["K"].default - 1)
    assert replay(general.statement, values).text.endswith("configuration at step 0")
    unreadable = tables(general) | {"symbol_of": replace(values["symbol_of"], cells=())}
    with pytest.raises(Rejected, match="break 'assumption 6'"):
        judge(general, unreadable)


def test_a_token_outside_the_vocabulary_is_rejected(general):
    values = tables(general)
    table = values.get("f") or values["f1"]
    for wrong in (changed(table, (0, 0), table.shape[0]), replace(table, default=-1), replace(table, shape=(99, 99))):
        with pytest.raises(Rejected, match=f"break 'domain of {table.name}'"):
            judge(general, values | {table.name: wrong})


def test_the_proof_does_not_carry_over_to_a_faster_pace(general):
    faster = codec.reread(replace(general.statement, pace=WIDTH))
    with pytest.raises(Rejected, match="lemma 'it keeps pace'"):
        judge(general, tables(general), faster)
    assert "does not show" in replay(faster, tables(general)).text


def test_a_replay_finds_a_wrong_rule_and_a_wrong_verdict(general):
    values, lag = tables(general), Lag(BB2)
    table, start = values.get("f") or values["f1"], lag.encode("0000", 2)
    assert replay(general.statement, values) is None
    broken = values | {table.name: changed(table, tuple(start[:2]), start[1])}
    assert replay(general.statement, broken).text.endswith("configuration at step 1")
    misnamed = replace(table, cells=tuple((window, 1 if token == 3 else token) for window, token in table.cells))
    assert (
        replay(general.statement, values | {table.name: misnamed}).details.items() >= {"expected": 3, "got": 1}.items()
    )


K, n = Size("K"), Length("n")


def test_an_assumption_about_an_input_stays_a_proviso():
    statement = specialised(holds(n >= 2, where=[given(K >= 2), given(n >= K)]), {"K": 2})
    assert statement.scope.startswith("every n >= 1, provided that K <= n;")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: specialised(exists(K >= 2), {"K": 1}), "all values"),
        (lambda: Specialised(holds(K >= 2), ()).assumptions, "one value for each of: K"),
        (lambda: specialised(holds(Table("f", [n], below=2)(0) >= 0), {"f": [1]}).assumptions, "depends on an input"),
        (lambda: Specialised(holds(Tokens("w", 1, below=2)(0) == 0), BLANK_TAPE[:1]).assumptions, "each of: nothing"),
    ],
)
def test_what_cannot_be_specialised(build, message):
    with pytest.raises(Malformed, match=message):
        build()
