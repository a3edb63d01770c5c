"""Two outputs per step make the system universal: section 5.1 and Appendix C.

The manager asks the transformer of `control` twice for each window, and appends both answers.
"""

from verify import Cited, Formula, Length, Procedure, Size, Statement, Table, Term, Tokens, all_of, claim, holds, when
from verify.figures import Figure
from verify.hints import Var
from verify.systems import (
    control_tokens,
    decoded,
    for_machine,
    parse_machine,
    prove_decoding,
    prove_simulation,
    restricted,
    simulation,
    watch,
)

from ..hinting import Prover
from . import PAPER
from .control import K, f1, f2, two_outputs
from .pictures import lag_run

BB4 = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA"
U15_2 = "0RB1RA_1RC1RA_0LG0LE_0LF1LE_1RA1LD_1LD1LD_0LH1LG_1LI1LG_0RA1LJ_1LK---_0RL1RN_0RM1RL_0LB1RL_0LC0RO_0RN1RN"
n, t, place = Length("n", min=0), Length("t", min=0), Length("place", min=0)


def in_step(prover: Prover) -> None:
    def both(name: str, *args: Term) -> list[Term]:
        return [prover.function(f"process {run} {name}")(*args) for run in ("system", "lag")]

    def agree(name: str, *args: Term) -> Formula:
        ours, theirs = both(name, *args)
        return ours == theirs

    prove_decoding(prover, lambda control, a, b: when(control == K, f1(a, b), f2(a, b)))
    u, p = Var("u"), Var("p")
    low = both("low", u)[0]
    reads = all_of(agree("low", u), agree("cell", u, low), agree("cell", u, low + 1))
    prover.prove("the same answers", ~reads | agree("answer", u) & agree("answer2", u))
    before = both("low", u - 1)[0]
    prover.prove(
        "the same strings",
        all_of(agree("low", u), agree("high", u), agree("cell", u, p)),
        use=[("the same answers", {"u": u - 1})],
        unfold=[*both("low", u), *both("high", u), *both("cell", u, p)],
        measure=u,
        induct=[{"u": u - 1, "p": at} for at in (p, before, before + 1)],
        hide=[prover.function(f"process {run} {name}") for run in ("system", "lag") for name in ("answer", "answer2")],
    )
    now = both("low", t)[0]
    use = [("the same strings", {"u": t, "p": now + at}) for at in (0, 1, place)]
    prover.prove("the claim", use=[*use, ("the same answers", {"u": t})])
    prover.prove("well defined")


@claim(
    "two-token/any-system",
    title="control tokens give any (2,2)-restricted system",
    source=f"{PAPER}, App. C",
    origin="printed",
    hints=in_step,
)
def any_system() -> Statement:
    """App. C's manager, with the transformer of control/two-outputs, reproduces any (2,2)-restricted system step for
    step, empty outputs included."""
    halting, word = Table("halting", [K], below=2), Tokens("word", n, below=K)
    empty, pad = (Size(name, min=0, max=K - 1) for name in ("empty", "pad"))

    def halts(token: Term) -> Formula:
        return halting(token) == 1

    model = decoded(two_outputs(), 3, lambda control, a, b: (control >= K) & (a < K) & (b < K))
    system = watch(control_tokens((K, K + 1), halts, empty=empty, pad=pad), model, n, word)
    lag = watch(restricted(2, 2, halts, empty=empty, pad=pad), (f1, f2), n, word, name="lag")
    strings = (system.length(t) == lag.length(t)) & (system.token(t, place) == lag.token(t, place))
    return holds(strings & (system.stops(t) == lag.stops(t)) & (system.result(t) == lag.result(t)))


@claim(
    "two-token/any-machine",
    title="control tokens simulate any Turing machine",
    source=f"{PAPER}, App. C and Table 2",
    hints=prove_simulation,
)
def any_machine() -> Statement:
    """For any machine on an infinite tape, and any tables that meet our Lag rules for it, the transformer of
    control/two-outputs under App. C's manager simulates the machine."""
    return simulation(two_outputs(), f1, f2)


def bb4_run() -> Figure:
    """The four-state busy beaver as a Lag system, from a blank tape until it halts: the queue after each pass."""
    machine = parse_machine(BB4)
    return lag_run(machine, machine.blank, grows=True)


@claim(
    "two-token/bb4",
    title="control tokens simulate the 4-state busy beaver",
    source=f"{PAPER}, App. C",
    hints=prove_simulation,
    reuses="two-token/any-machine",
    figures=[bb4_run],
)
def bb4() -> Statement:
    """So it simulates the four-state busy beaver, on an infinite tape."""
    return for_machine(simulation(two_outputs(), f1, f2), parse_machine(BB4))


@claim(
    "two-token/u15-2",
    title="control tokens simulate the universal machine U15,2",
    source=f"{PAPER}, App. C",
    hints=prove_simulation,
    reuses="two-token/any-machine",
)
def u15_2() -> Statement:
    """So it simulates Neary and Woods's machine U15,2, on an infinite tape."""
    return for_machine(simulation(two_outputs(), f1, f2), parse_machine(U15_2))


@claim(
    "two-token/universal",
    title="control tokens make one transformer Turing-complete",
    source=f"{PAPER}, App. C and Table 2",
    origin="printed",
    expected="cited",
    assumes=["two-token/u15-2"],
)
def universal() -> Procedure:
    """One fixed transformer under that manager is therefore Turing-complete."""
    return Cited(
        'U15,2 is universal (Neary and Woods, "Four Small Universal Turing Machines", 2009); our copy of its table '
        "matches public code, and has not been compared with that paper"
    )
