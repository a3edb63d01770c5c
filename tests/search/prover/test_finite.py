"""Claims whose cases the kernel computes."""

import pytest

from tests.common import check, settle
from tests.search.others import soft_and_small
from verify import Length, Token, Tokens, blocks, forall, holds, known, recursive, total, when
from verify.kernel import codec
from verify.looped import loop, looped_net, prints
from verify.search.counterexamples.smallest import Hunt
from verify.search.prover.finite import Fails
from verify.search.prover.prover import Prover


def computed(statement):
    prover = Prover(statement := codec.reread(statement))
    for goal in prover.goals:
        prover.unaided.finite.prove(goal, None)
    return check(statement, prover.proof(Hunt(statement).example())).verdict


def test_a_softmax_that_selects_nothing():
    assert computed(soft_and_small.build()) == "proved"
    with pytest.raises(Fails) as failure:
        computed(soft_and_small.build(broken=1))
    assert failure.value.point == {"n": 4, "x": [0, 0, 0, 0]}


def test_an_assumption_leaves_cases_out():
    w = Tokens("w", n := Length("n", max=3), below=4)
    squares = total("squares", lambda i: w(i) * w(i), up_to=n)
    assert computed(holds(squares(n) <= 14, where=[forall([n, n], lambda i, j: (i == j) | (w(i) != w(j)))])) == "proved"
    with pytest.raises(Fails):
        computed(holds(squares(n) <= 14))


def test_the_search_falls_back_on_it():
    power, k = recursive("power", lambda power, i: when(i <= 0, 1, 3 * power(i - 1))), Token("k", below=300)
    assert settle(holds(power(k) > k * k)).verdict == "proved"


def test_a_claim_with_no_unknowns():
    table = known("T", [[i * j + 1 for j in range(40)] for i in range(40)])
    assert [settle(holds(table(3, 4) == value)).verdict for value in (13, 12)] == ["proved", "refuted"]


def test_what_a_concrete_net_prints():
    halt, emit, bit, clock = blocks("halt emit bit clock")
    counts = clock.to(clock, 1) + clock.fill(1) + emit.fill(1)
    run = loop(
        looped_net(
            [halt, emit, bit, clock], counts + clock.to(halt, 1) + halt.fill(-3) + clock.to(bit, 1) + bit.fill(-1)
        )
    )
    verdicts = [settle(prints(run, 1, 4, bits, steps=5)).verdict for bits in (lambda _, j: j >= 2, lambda _, j: j >= 1)]
    assert verdicts == ["proved", "refuted"]
