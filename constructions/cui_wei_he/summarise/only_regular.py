"""What follows from Proposition 5.1: no summarising system decides x#x, x#x^R or binary addition.

Two of the words 1, 11, 111, ... lead its automaton to one state, since there are finitely many. Call them 1^i and 1^j.
Then it treats 1^i # 1^i, which is x#x and x#x^R, as it does 1^j # 1^i, which is neither; and 1^i # 0 # 1^i, which is a
right sum, as it does 1^j # 0 # 1^i, which is a wrong one.
"""

from typing import Any

from verify import Length, Size, Statement, Term, Token, all_of, claim, holds, implies, recursive, when
from verify.hints import Var

from ...hinting import Prover
from .. import PAPER
from .automaton import STATES, K, Run, decoding, goes_on, halts, model, move
from .finite_state import CAVEAT, induction, prove_the_automaton, prove_the_run

zero, one, mark = (Size(name, min=0, max=K - 1) for name in ("zero", "one", "mark"))  # the tokens for 0, 1 and #
is_sum = Token("is_sum", below=2)

after_ones = recursive("after_ones", lambda after, p: when(p <= 0, 0, move(after(p - 1), one)))
# The last i from 1 to p - 1 at which the state is b, and the last j up to p whose state came before; or else 0.
earlier = recursive(
    "earlier", lambda earlier, p, b: when(p <= 0, 0, when(after_ones(p - 1) == b, p - 1, earlier(p - 1, b)))
)
repeat = recursive("repeat", lambda repeat, p: when(p <= 0, 0, when(earlier(p, after_ones(p)) > 0, p, repeat(p - 1))))
j = recursive("j", lambda _: repeat(STATES + 1))()
i = recursive("i", lambda _: earlier(j, after_ones(j)))()
MIDDLE = 1 + 2 * is_sum  # the length of # or of #0#
t, t2 = Length("t", min=0), Length("t2", min=0)


def run_on(name: str, ones: Term) -> Run:
    """The word of this many ones, then # or #0#, then i ones."""

    def letter(_: object, p: Term) -> Term:
        return when((p < ones) | (p >= ones + MIDDLE), one, when(p == ones + 1, zero, mark))

    return Run(name, recursive(f"{name}_length", lambda _: ones + MIDDLE + i)(), recursive(f"{name}_letter", letter))


member, other = run_on("member", i), run_on("other", j)


def pigeonhole(prover: Prover) -> None:
    """While no state comes twice, each further 1 adds to the states that have been seen."""
    b, m, p = map(Var, "bmp")
    seen, now = prover.symbol("seen", p, m), after_ones(p)
    prover.define("seen", [p, m], when(m <= 0, 0, seen(p, m - 1) + (earlier(p, m - 1) > 0)))
    by_p, by_m = induction(p, move), induction(m, move)

    use: list[Any] = [("states", {"b": after_ones(p - 1), "a": one}), "three or more"]
    prover.prove("ones", (now >= 0) & (now < STATES), use=use, unfold=[now], **by_p)
    found = all_of(earlier(p, b) < p, after_ones(earlier(p, b)) == b)
    prover.prove("earlier", implies(earlier(p, b) > 0, found), unfold=[earlier(p, b)], **by_p)
    prover.prove(
        "repeat", implies(repeat(p) > 0, earlier(repeat(p), after_ones(repeat(p))) > 0), unfold=[repeat(p)], **by_p
    )
    prover.prove("at most all", implies(m >= 0, (seen(p, m) >= 0) & (seen(p, m) <= m)), unfold=[seen(p, m)], **by_m)
    new = all_of(now >= 0, now < m, earlier(p, now) <= 0)
    unfold = [seen(p + 1, m), seen(p, m), earlier(p + 1, m - 1)]
    prover.prove("one more", implies(p >= 1, seen(p + 1, m) >= seen(p, m) + new), unfold=unfold, **by_m)
    use = [("one more", {"m": STATES}), "ones", ("at most all", {"p": 1, "m": STATES})]
    prover.prove(
        "all new", implies(p >= 0, repeat(p) <= 0, seen(p + 1, STATES) >= p), use=use, unfold=[repeat(p)], **by_p
    )
    use = [("all new", {"p": STATES + 1}), ("at most all", {"p": STATES + 2, "m": STATES}), "three or more"]
    use += [("repeat", {"p": STATES + 1}), ("earlier", {"p": j, "b": after_ones(j)})]
    prover.prove("a state comes twice", all_of(i >= 1, i < j, after_ones(i) == after_ones(j)), use=use, hide=[move])


def same_state(prover: Prover) -> None:
    b, p, u, u2 = map(Var, ("b", "p", "u", "u2"))
    prove_the_automaton(prover)
    pigeonhole(prover)
    prover.always.append("a state comes twice")
    for name in "ij":
        prover.file("a state comes twice", prover.function(name)())
    by_p = induction(p, move)
    for run, ones in ((member, i), (other, j)):
        state = run.state(p)
        prover.prove(
            f"{run.name}: ones", implies(p <= ones, state == after_ones(p)), unfold=[state, after_ones(p)], **by_p
        )
    ours, theirs = member.state(i + p), other.state(j + p)
    use: list[Any] = [("member: ones", {"p": i}), ("other: ones", {"p": j})]
    prover.prove("the same state", implies(p >= 0, ours == theirs), use=use, unfold=[ours, theirs], **by_p)
    prover.prove(
        "the first halt",
        implies(u >= 0, u < u2, goes_on(b, u2) == 1, ~halts(model(decoding(b, u)))),
        unfold=[goes_on(b, u2)],
        measure=u2,
        induct=[{u2: u2 - 1}],
    )
    ours, theirs = member.system.high(t) - member.n, other.system.high(t2) - other.n
    use = [(prove_the_run(prover, member), {"t": t}), (prove_the_run(prover, other), {"t": t2})]
    use += [("the same state", {"p": MIDDLE + i}), "domain of is_sum", "domain of t", "domain of t2"]
    use += [
        ("the first halt", {"b": member.state(member.n), "u": x, "u2": y}) for x, y in ((ours, theirs), (theirs, ours))
    ]
    prover.prove("the claim", use=use, unfold=[member.n, other.n], hide=prover.theory.functions)
    prover.prove("well defined")


@claim(
    "summarise/only-regular",
    title="no summarising system decides x#x, x#x^R or sums",
    source=f"{PAPER}, section 5.1, Prop. 5.1, its consequence",
    origin="printed",
    hints=same_state,
    caveat=f"a verdict is the halting token on which the system stops; {CAVEAT}",
)
def only_regular() -> Statement:
    """No summarising system decides x#x, x#x^R or binary addition, whatever its model and its window of N >= 3 tokens.
    For some i < j, if it stops on both it gives one result on 1^i#1^i, which is in the first two, and 1^j#1^i, which is
    not; and likewise, if is_sum is 1, on the right sum 1^i#0#1^i and the wrong one 1^j#0#1^i. `member` is its run on
    the first word and `other` on the second, each as in summarise/finite-state."""
    stop = [run.reaches(at) & (run.system.stops(at) == 1) for run, at in ((member, t), (other, t2))]
    last = member.state(member.n)  # the claim also gives the reason: one state, and the automaton's run from it
    alike = member.system.result(t) == other.system.result(t2), goes_on(last, member.system.high(t) - member.n) == 1
    return holds(all_of(i >= 1, i < j, last == other.state(other.n), implies(*stop, all_of(*alike))))
