import json
from dataclasses import replace
from itertools import cycle, islice, permutations

import pytest

from constructions.musat import binary, permutation, precision
from constructions.musat.programs import loader, universal, universal_claims
from constructions.musat.programs.stack_machine import LEFT, RIGHT, bits_of, interpret, interpreter, pop
from constructions.musat.shipped import shipped_nets
from tests.common import check, point, stored
from tests.constructions.musat.faults import fault, verdict_at, without
from tests.looped.dense import dense_run, reference_nets
from verify import Malformed, Matrix, holds
from verify.formats.nets import net_to_json
from verify.kernel.certificates import Witness
from verify.kernel.codec import reread
from verify.kernel.errors import Rejected
from verify.looped import Trace, concrete, decide, loop, read_net, run, state_is


def test_every_small_permutation_by_dense_lists():
    for pi in (pi for size in range(1, 5) for pi in permutations(range(size))):
        net, matrix = concrete(permutation.permutation(pi)), "".join(str(int(j == i)) for i in pi for j in sorted(pi))
        assert dense_run(net_to_json(net), 100) == (matrix, len(pi) ** 2 + 2)
        assert net.nonzeros == 13 * len(pi) + 9


@pytest.mark.parametrize("pi", [(0, 0), (1, 2), (0, -1)])
def test_pi_must_be_a_permutation(pi):
    with pytest.raises(Malformed, match="each of the numbers from 0 to 1 once"):
        permutation.permutation(pi)


def test_the_omissions_fail_as_stated():
    def net(**options):
        return concrete(permutation.permutation_net(**options), N=3, pi=[1, 0, 2])

    assert not isinstance(decide(net(start_pulse=False), 1000), Trace)
    assert run(net(start_pulse=False), 20).output == "0" * 20
    assert run(net(halt_delay=False), 20) == Trace("01010000", 10)


def test_the_reference_nets_are_ours():
    def entries(net):
        return [(layer.inputs, sorted(layer.weights), sorted(layer.bias)) for layer in net.layers]

    folder = reference_nets()
    assert entries(concrete(precision.counter_net(2))) == entries(read_net(folder / "rescale_w4_after.json"))
    expected = json.loads((folder / "expected.json").read_text())
    for name, net in {
        "perm_n3": concrete(permutation.permutation((1, 2, 0))),
        "perm_n2_no_delay": concrete(permutation.permutation_net(halt_delay=False), N=2, pi=[1, 0]),
        "perm_binary_n8": concrete(binary.permutation_binary()),
    }.items():
        trace, wanted = run(net, 100), expected[f"{name}.json"]
        assert (trace.output, trace.steps, net.nonzeros) == (wanted["output"], wanted["steps"], wanted["nonzeros"])


@pytest.mark.parametrize(
    ("claim", "source", "target", "place"),
    [
        ("permutation/prints", "column", "keep", "keep from column"),
        ("permutation/prints", "pulse", "emit", "next net state emit"),
        ("permutation/nonzeros", "done", "delay", "parameters of net"),
        ("loader/gate", "counter", "gate", "next net state gate"),
        ("loader/routing", "zeros", "region", "region from zeros"),
        ("precision/rational-weight", "over_3", "rest", "next net state rest"),
        ("universal/step", "triple", "one", "layer 1 one"),
        ("universal/loads", "ended", "chaser", "next net state chaser"),
        ("universal/runs", "pushed_bit", "stack", "stack from pushed_bit"),
        ("sandwich/upper-for-machine", "shown", "bit", "parameters of net"),
        ("permutation/binary-prints", "low", "digits", "digits from low"),
        ("permutation/binary-nonzeros", "row", "high", "1 row high"),
    ],
)
def test_a_net_with_a_part_missing_is_rejected_at_that_part(claim, source, target, place):
    certificate = stored(claim)
    with pytest.raises(Rejected, match=f"lemma '.*{place}"):
        check(without(certificate.statement, source, target), certificate.evidence)


def test_a_pop_that_keeps_the_top_digit_is_refuted():
    u, claims = universal, universal_claims
    up, down = u.net.layers
    rest = Matrix(
        tuple(p for p in down.parts if p.source is None or (p.source.name, p.target.name) != ("over_1", "stack"))
    )
    sizes = {"instructions": 1, "stacks": 1, "branching": 1, "entry": 0, "k": 1, "chunks": 1, "length": 1, "depth": 2}
    tables = {"command": [3], "if_zero": [0], "if_one": [0], "program": [1], "bits": [[1, 0]]}
    values = {**sizes, **tables, "at": 0, "flag": 0, "h": 0, "e": 0, "b": 0, "index": 0, "index2": 0}

    def replay(net):
        statement = reread(holds(state_is(loop(net, claims.running.start), 1, claims.stepped)))
        return check(statement, Witness(point(statement, **values)))

    assert replay(replace(u.net, layers=(up, rest))).verdict == "refuted"
    with pytest.raises(Rejected, match="finds nothing wrong"):
        replay(u.net)


def test_200_programs_print_the_same_on_the_ternary_net():
    programs = list(islice(universal_claims.seeded_programs(1), 200))
    assert len(set(programs)) > 190
    assert sum(interpret(program, program.index("!")) is None for program in programs) > 100  # these jump back
    for program, size in zip(programs, cycle([3, 1, 1, 2, 1, 1, 1]), strict=False):
        assert universal_claims.interpreting_failure(program, size) is None


def test_the_plain_interpreter():
    assert interpret(",[>,.<,] ! 11 10 11 0", 100) == "101"
    assert interpret("+>+<[.>]<<<.", 100) == "110"
    assert interpret("+[]", 100) is None
    assert bits_of("+.!01") == [0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 1]


def test_the_constant_is_met():
    assert (len(interpreter().command), len(interpreter().if_one)) == (88, 27)
    assert concrete(universal.universal("!1")).nonzeros == 4 + universal_claims.CONSTANT


def test_a_program_that_loops_for_ever_does_not_halt():
    trace = run(concrete(universal.universal("+[.]")), 400)
    assert trace.steps is None and trace.output.startswith("111")


@pytest.mark.parametrize(
    ("program", "message"), [("+-", "symbol 2 is '-'"), ("+!2", "symbol 3 is '2'"), ("[", "never closed"), ("]", "no")]
)
def test_a_bad_program_is_refused(program, message):
    with pytest.raises(Malformed, match=message):
        universal.universal(program)


def test_an_interpreter_that_moves_the_wrong_way_fails_its_claim(monkeypatch):
    machine = interpreter()
    commands = tuple(pop(RIGHT) if command == pop(LEFT) else command for command in machine.command)
    monkeypatch.setattr(universal, "interpreter", lambda: replace(machine, command=commands))
    monkeypatch.setattr(universal_claims, "run", lambda net, _: run(net, 3000))
    assert "and the net gives" in fault(universal_claims.interprets)


@pytest.mark.parametrize(
    ("name", "matrix", "message"),
    [
        ("gate_up", loader.gate_up + loader.counter.to(loader.first, 2), "the two regions and the gate are"),
        ("gate_down", loader.gate_down + loader.counter.fill(1), "'2'"),  # the clip hides it from the run
        ("gate_down", loader.gate_down + loader.first.to(loader.CHANNELS[2], -1), "has the non-zeros"),  # one too many
    ],
)
def test_a_fault_in_the_looped_transformer_fails_its_claim(monkeypatch, name, matrix, message):
    monkeypatch.setattr(loader, name, matrix)
    assert message in fault(loader.in_a_transformer)


def test_rescaling_without_renormalising_is_refuted():
    tables = {"up": [[1], [0], [0]], "up_bias": [1], "down": [[1, 0, 0]], "down_bias": [0, 0, 0]}
    values = {**tables, "width": 3, "hidden_width": 1, "clip": 5, "factor": 2, "time": 0, "index": 0}
    assert verdict_at(precision.FixedPoint(unit=1).keeps_in_step(), **values) == "refuted"
    assert verdict_at(precision.rescaling_renormalised.build(), **values) is None


def test_the_shipped_nets_are_ternary_where_they_say_so():
    for name, net in shipped_nets().items():
        values = {entry[-1] for layer in net.layers for entry in (*layer.weights, *layer.bias)}
        assert (values <= {-1, 1}) == (name not in ("rational weight", "rescaled counter")), name
