"""The upper side of the sandwich as one theorem, from a Turing machine to a ternary net, and its slack."""

from typing import Any

from verify import (
    Formula,
    Length,
    Malformed,
    Parameter,
    Statement,
    Term,
    Tokens,
    all_of,
    claim,
    eq,
    exists,
    forall,
    given,
    holds,
    implies,
    total,
    when,
)
from verify.hints import Var
from verify.looped import count, loop, misfits, nonzeros, state

from ...hinting import TALLY, Prover, at_least_zero, by_induction, example, fact, on_request
from .. import PAPER
from . import turing as m
from . import universal as u
from .following import following
from .lemmas import basics
from .runs import defined_run
from .turing import PHASES, PRINTING, rule, steps
from .universal_claims import enough, no_more, overhead

# The Turing machine halts after `steps` steps, and has then printed s.
s_length = Length("s_length", min=0)
s = Tokens("s", s_length, below=2)
bits_printed = total("bits_printed", lambda t: m.prints(rule(t)), up_to=steps)
halts = given((m.state(steps) == m.states) & (bits_printed(steps) == s_length))


def comes_next(place: Term, bit: Term | Formula) -> Formula:
    return (place < s_length) & eq(s(place), bit)


prints_s = forall(
    [steps], lambda t: implies(m.prints(rule(t)) == 1, comes_next(bits_printed(t), m.prints_bit(rule(t))))
)

# The net, whose weights may depend on the machine and the program, but not on the run.
net = u.universal_net(m.compiled, m.program)
CHANNELS = halt, emit, bit = [state(loop(net), channel) for channel in net.state[:3]]
first = m.program.loaded_at + 2  # the iteration that shows the stack machine's first step
last = first + PHASES * steps
time = Length("time", max=last - 1)
bits_emitted = total("bits_emitted", lambda t: emit(t) > 0)  # before iteration t


def emitting(p: Prover) -> list[Any]:
    """Iteration first + n shows a phase of the Turing machine's step `tens(n)`. Returns the facts for the claim."""
    n, t = Var("n"), Var("t")
    tens = p.symbol("tens", n)
    p.define("tens", [n], when(n <= 0, 0, tens(n - 1) + (n == PHASES * tens(n - 1) + PHASES)))
    now, step, phase = first + n, tens(n), n - PHASES * tens(n)
    by_induction(p, "tens", implies(n >= 0, (phase >= 0) & (phase < PHASES)), n, step, about=step)

    prints = m.prints(rule(step)) == 1
    due = (phase == PRINTING) & prints
    shown = all_of(halt(now) <= 0, eq(emit(now) > 0, due), implies(due, eq(bit(now) > 0, m.prints_bit(rule(step)))))
    alike = fact("prints alike", t=step, phase=phase)
    p.prove("a step", implies(n >= 0, n < PHASES * steps, shown), use=["the channels show", alike], hide=CHANNELS)

    silent, rest = implies(t <= first, bits_emitted(t) == 0), fact("the channels rest", t=t - 1)
    by_induction(p, "nothing at first", silent, t, bits_emitted(t), use=[rest], hide=CHANNELS)
    ours, theirs = bits_emitted(now), bits_printed(step)
    as_many = implies(n >= 0, n <= PHASES * steps, ours == theirs + ((phase > PRINTING) & prints))
    before = [fact("nothing at first", t=first), fact("a step", n=n - 1)]
    by_induction(p, "as many", as_many, n, ours, theirs, use=before, hide=CHANNELS)
    return [
        *(fact(name, n=time - first) for name in ("a step", "as many")),
        *(fact(name, n=PHASES * steps) for name in ("the channels show", "as many")),
        *(fact("the channels rest", t=time), "halts alike", fact("assumption 3", t=tens(time - first))),
    ]


def joining(p: Prover) -> None:
    n, t = Var("n"), Var("t")
    on_request(p, "assumption 1", "assumption 3")
    m.in_range(p)
    chunks, printed, emitted = m.chunks(n), bits_printed(t), bits_emitted(t)
    thirds = (chunks >= 1) & implies(n >= 0, (3 * chunks > n) & (3 * chunks <= n + 3))
    by_induction(p, "chunks", thirds, n, chunks, about=chunks)
    by_induction(p, "range of bits_printed", implies(t <= steps, printed >= 0), t, printed, about=printed)
    by_induction(p, "range of bits_emitted", emitted >= 0, t, emitted, about=emitted, hide=CHANNELS)
    basics(p, m.program)
    count(p)
    p.prove("well defined", hide=CHANNELS)
    run = defined_run(p, m.compiled, m.program, PHASES * steps + 1)
    m.simulating(p, run, "assumption 1")
    following(p, run, net)
    p.prove("the claim", use=emitting(p), hide=CHANNELS)
    example(p, **m.COPYING, s_length=2, s=[1, 0], time=20)


@claim(
    "sandwich/upper-for-machine",
    title="if M prints s from p, so does a net of len(p) + c_M",
    source=f"{PAPER}, section 4.1, Lemma 5",
    origin="reconstructed",
    hints=joining,
    caveat="the machine has one work tape, of bits",
)
def upper_for_machine() -> Statement:
    """If a Turing machine prints s from the program p and halts, then a ternary looped net with at most
    len(p) + 500 * states + 2,212 non-zeros prints s and halts. The machine has a one-way program tape, which holds p
    and then zeros, an output tape and one two-way work tape of bits. In state q, over the work bit w and the program
    bit b, it applies rule 4q + 2w + b: the tables give that rule's next state, the bit that it writes, its move,
    whether and what it prints, and whether it advances on the program tape. It starts in state 0 and halts in state
    `states`. The three assumptions say that rule(t) is its rule at step t, that it halts after `steps` steps, and that
    it has then printed s. The net's weights depend only on the tables and p. It is a net of Definition 1, with
    unbounded integer activations: it stops when halt > 0, and until then emits [bit > 0] whenever emit > 0. `time` is
    any iteration before it stops."""
    is_small = (misfits(net) == 0) & (nonzeros(net) <= m.length + 500 * m.states + 2212)
    first_halts = (halt(time) <= 0) & (halt(last) > 0)
    emits_s = (bits_emitted(last) == s_length) & implies(emit(time) > 0, comes_next(bits_emitted(time), bit(time) > 0))
    return holds(all_of(is_small, first_halts, emits_s), where=[m.obeys, halts, prints_s])


c = Parameter("c", above=0)
k, chunks, length = u.program.k, u.program.chunks, u.length
fixed_cost = overhead(u.machine.instructions, u.machine.branching, u.machine.stacks, u.program.radix)


def undercutting(p: Prover) -> None:
    basics(p, u.program)
    p.prove("well defined")
    counted = nonzeros(u.net) == 3 * chunks + fixed_cost
    try:  # by the lemma of universal/nonzeros, if that has been proved
        p.prove("counted", counted, use=[f"<{TALLY}>"], hide=[p.function(TALLY)])
    except Malformed:
        count(p)
        p.prove("counted", counted)
    signs = [at_least_zero(p, c * k - 6, chunks - 1), fact("times positive", x=c, y=length + k - k * chunks)]
    p.prove("few chunks", 6 * (chunks - 1) < c * length, use=signs)
    p.prove("the claim", use=["counted", "few chunks"], hide=[p.function(TALLY)])
    machine = {"instructions": 1, "branching": 0, "stacks": 1, "entry": 0, "command": [0], "if_zero": [0], "if_one": []}
    example(p, **machine, c=1000, k=1, chunks=2, length=2, program=[1, 0])


@claim(
    "sandwich/upper-is-tight",
    title="a net needs some fixed share of len(p) non-zeros",
    source=f"{PAPER}, section 4.2",
    origin="reconstructed",
    expected="refuted",
    kind="reading",
    repaired_by=["sandwich/upper-for-machine"],
    assumes=["universal/runs"],
    reuses="universal/nonzeros",
    hints=undercutting,
    caveat="this counts the net; that it runs the program is universal/runs, which needs unbounded activations, so"
    " nothing is shown of App. A's clipped transformer",
)
def upper_is_tight() -> Statement:
    """Section 4.2 calls the upper bound tight, meaning that a construction meets it, and that is so. Read in the usual
    sense, that no smaller order of growth will do, it fails. For every c > 0 and every stack machine, with chunks of
    k >= 6 / c bits, the universal net of every long enough program has fewer than c len(p) non-zeros. Long enough is
    about 9^k / c, from which it follows on paper that O(len(p) / log len(p)) non-zeros suffice. Theorem 4 is
    unaffected. The model is Definition 1 with unbounded integer activations."""
    long_enough = given(c * length >= 2 * (fixed_cost + 3))
    return exists(nonzeros(u.net) >= c * length, where=[enough, no_more, given(c * k >= 6), long_enough])
