"""From Turing machines to nets, against a plain interpreter of Turing machines."""

import random
from collections import defaultdict
from dataclasses import replace
from itertools import islice

import pytest

from constructions.musat.programs import following, turing, universal, upper
from tests.common import check, stored
from tests.constructions.musat.faults import changed, verdict_at, without
from verify.kernel.codec import reread
from verify.kernel.errors import Rejected
from verify.kernel.language.terms import Number
from verify.looped import Trace, concrete, run

TABLES = ("writes", "moves_right", "advances", "prints", "prints_bit")


def interpret(machine, p):
    """The rules applied and the bits printed, or None if it runs for more than 12 steps."""
    state = head = read = 0
    tape, rules, output = defaultdict(int), [], []
    while state != machine["states"]:
        if len(rules) == 12:
            return None
        rules.append(rule := 4 * state + 2 * tape[head] + [*p, *[0] * 12][read])
        tape[head] = machine["writes"][rule]
        head += 1 if machine["moves_right"][rule] else -1
        read += machine["advances"][rule]
        output += [machine["prints_bit"][rule]] * machine["prints"][rule]
        state = machine["next_state"][rule]
    return rules, output


def halting_runs():
    """Seeded machines that print both bits, and read back a 1 that they wrote."""
    draw = random.Random(0)
    while True:
        states, p = draw.randint(2, 3), draw.choices((0, 1), k=draw.randint(0, 7))
        machine = {name: draw.choices((0, 1), k=4 * states) for name in TABLES}
        machine |= {"states": states, "next_state": draw.choices(range(states + 1), k=4 * states)}
        rules, s = interpret(machine, p) or ([], [])
        if set(s) == {0, 1} and any(rule & 2 for rule in rules):
            yield machine | {"p": p, "length": len(p)}, {"rule": rules, "steps": len(rules), "s": s, "s_length": len(s)}


def test_the_net_prints_what_the_turing_machine_prints():
    for machine, ran in islice(halting_runs(), 12):
        net, chunks = concrete(upper.net, **machine), machine["length"] // 3 + 1
        assert run(net, 1000) == Trace("".join(map(str, ran["s"])), 4 * chunks + 10 * ran["steps"] + 8)
        values = [entry[-1] for layer in net.layers for entry in (*layer.weights, *layer.bias)]
        assert set(values) == {-1, 1} and len(values) == 3 * chunks + 500 * machine["states"] + 2209


def test_the_assumptions_say_that_the_machine_prints_s_and_halts():
    statement = upper.upper_for_machine.build()
    for machine, ran in islice((case for case in halting_runs() if case[1]["steps"] <= 4), 2):
        assert verdict_at(statement, **machine, **ran, time=30) is None
        rules, s = ran["rule"], ran["s"]
        for number, wrong in (
            (1, {"rule": [rules[0] ^ 1, *rules[1:]]}),
            (2, {"rule": rules[:-1], "steps": len(rules) - 1}),
            (2, {"s": [*s, 0], "s_length": len(s) + 1}),
            (3, {"s": [1 - s[0], *s[1:]]}),
        ):
            with pytest.raises(Rejected, match=f"assumption {number}"):
                verdict_at(statement, **machine, **ran | wrong, time=1)


COPYING = turing.COPYING | {"s": [1, 0], "s_length": 2, "time": 20}


def test_the_constant_cannot_be_lowered():
    lowered = changed(upper.upper_for_machine.build(), lambda x: Number(2211) if is_number(x, 2212) else x)
    assert verdict_at(lowered, **COPYING) is None
    assert verdict_at(lowered, **COPYING | {"length": 3, "p": [1, 0, 0]}) == "refuted"


def is_number(node, value):
    return isinstance(node, Number) and node.value == value


def test_a_net_that_does_not_show_the_bit_is_refuted():
    assert verdict_at(without(reread(upper.upper_for_machine.build()), "shown", "bit"), **COPYING) == "refuted"


def test_a_net_that_does_not_branch_is_refuted():
    tables = {"command": [3, 3, 1, 0], "if_zero": [1, 3, 3, 3], "if_one": [1, 2], "program": [1, 1]}
    sizes = {"instructions": 4, "branching": 2, "stacks": 1, "entry": 0, "k": 1, "chunks": 2, "length": 2, "steps": 4}
    values = {**tables, **sizes, "at": [0, 1, 2, 3, 3], "flag": [0, 1, 1, 0, 0], "early": 0, "step": 2}
    statement = reread(following.runs.build())
    assert verdict_at(statement, **values) is None
    assert verdict_at(without(statement, "flag", "one"), **values) == "refuted"


@pytest.mark.parametrize(("table", "phase"), [("moves_right", 4), ("prints", 8)])
def test_a_compiler_that_looks_up_the_wrong_table_is_rejected_at_that_phase(table, phase):
    certificate = stored("universal/compiles")  # in its example, these tables are equal to `advances`
    named = {str(symbol): function for symbol, function in certificate.statement.functions.items()}
    command = changed(named["command"], lambda node: named["advances"] if node is named[table] else node)
    broken = changed(certificate.statement, lambda node: command if node is named["command"] else node)
    with pytest.raises(Rejected, match=f"lemma '(range of command|command {phase})'"):
        check(broken, certificate.evidence)


def test_a_long_program_has_a_net_below_two_non_zeros_a_bit():
    """The shortest that the refutation covers at c = 2. The example in its certificate has c = 1000."""
    machine = {"instructions": 2, "branching": 0, "stacks": 1, "entry": 0}
    machine |= {"command": [3, 1], "if_zero": [1, 0], "if_one": []}  # it prints its program
    p = random.Random(0).choices((0, 1), k=1662)
    net = concrete(universal.net, **machine, k=3, chunks=554, length=len(p), program=p)
    assert sum(len(layer.weights) + len(layer.bias) for layer in net.layers) == 2 * len(p) - 3
    short = concrete(universal.net, **machine, k=3, chunks=7, length=20, program=p[:20])
    assert run(short, 4 * 7 + 8 + 2 * 20).output == "".join(map(str, p[:20]))


def test_the_upper_bound_is_tight_for_chunks_of_one_bit():
    """Without its assumption that k grows as c falls, the refuted statement is true."""
    statement = upper.upper_is_tight.build()
    machine = {"instructions": 1, "branching": 0, "stacks": 1, "entry": 0, "command": [0], "if_zero": [0], "if_one": []}
    values = {**machine, "c": 3, "k": 1, "chunks": 250, "length": 250, "program": [1] * 250}
    assert verdict_at(replace(statement, where=statement.where[:2] + statement.where[3:]), **values) == "proved"
    with pytest.raises(Rejected, match="assumption 3"):
        verdict_at(statement, **values)
