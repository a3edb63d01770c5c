"""The loader and the step joined by induction: the universal net follows a stack machine through a whole run."""

from collections.abc import Callable

from verify import (
    Formula,
    Length,
    Matrix,
    Statement,
    Term,
    Token,
    Value,
    all_of,
    claim,
    eq,
    given,
    holds,
    implies,
    when,
)
from verify.hints import Var
from verify.looped import LoopedNet, invariant, loop, state

from ...hinting import Prover, by_induction, example, fact, on_request
from . import SOURCE
from . import universal as u
from .lemmas import Loading, at_after, basics, flag_after, machine_hidden, moved, stack_lemmas
from .runs import Run, any_run, assumed
from .stack_machine import EMIT, HALT, INPUT, pop
from .universal import channels, configuration


def channels_show(run: Run, net: LoopedNet, n: Term) -> Formula:
    """The channels show step n of the machine: whether it halts, whether it prints, and its flag."""
    halt, emit, bit = (state(loop(net), channel)(run.program.loaded_at + 2 + n) for channel in net.state[:3])
    return all_of(eq(halt > 0, run.command(n) == HALT), eq(emit > 0, run.command(n) == EMIT), eq(bit > 0, run.flag(n)))


def channels_rest(net: LoopedNet, time: Term) -> Formula:
    return all_of(*(state(loop(net), channel)(time) == 0 for channel in net.state[:3]))


def numerals(p: Prover, run: Run) -> Callable[[Term, Value, Term], Term]:
    """The first n digits of stack a after s steps, with the `stack_lemmas` about them."""
    n, s, a, place = map(Var, ("n", "s", "a", "place"))
    digits, excerpt = p.symbol("digits", n, s, a), run.program.excerpt(n, 0)
    p.define("digits", [n, s, a], when(n <= 0, 0, 3 * digits(n - 1, s, a) + 2 * run.stack_bit(s, a, n - 1)))
    p.prove(
        "finite",
        implies(s >= 0, place >= run.program.length + s, run.stack_bit(s, a, place) == 0),
        use=[fact("the stacks change", n=s)],
        measure=s,
        induct=[{"s": s - 1, "place": place + shift} for shift in (-1, 0, 1)],
    )
    first, at_first = digits(n, 0, a), fact("the stacks change", n=0, place=n - 1)
    by_induction(p, "loaded", first == when(a == INPUT, excerpt, 0), n, first, excerpt, use=[at_first])
    stack_lemmas(
        p,
        run.machine,
        run.command(s),
        run.flag(s),
        run.stack_bit(s, a, 0),
        old=lambda n: digits(n, s, a),
        new=lambda n: digits(n, s + 1, a),
        where=(s >= 0) & (s <= run.steps),
        use=lambda place: [fact("the stacks change", n=s + 1, place=place)],
    )
    return digits


class Running:
    """The machine by the net's time t. Until it starts its scale M is 0, and so are all its units."""

    def __init__(self, p: Prover, net: LoopedNet, run: Run, loading: Loading) -> None:
        t, a, three_to, digits = Var("t"), Var("a"), p.function("three_to"), numerals(p, run)
        self.net, self.machine, self.end = net, run.machine, loading.caught + 1 + run.steps
        machine, caught, step = run.machine, loading.caught, t - loading.caught - 1
        depth, inside, going = loading.depth + step, (t > caught) & (t <= self.end), (t > caught) & (t < self.end)
        self.M = M = p.define("scale", [t], when(t > caught, three_to(depth), 0))
        self.at = at = p.define("instruction", [t], when(inside, run.at(step), machine.entry))
        self.flag = flag = p.define("its flag", [t], when(inside, run.flag(step), 0))
        self.top = top = p.define("top", [t, a], when(inside, run.stack_bit(step, a, 0), 0))
        self.stack = stack = p.define("stack", [t, a], when(inside, digits(depth, step, a), 0))
        p.prove("deep enough", loading.depth >= run.program.length, use=[fact("lengths", t=caught)])

        now = machine.command(at(t))
        after = 3 * M(t), at_after(machine, at(t), flag(t)), flag_after(machine, now, flag(t), lambda a: top(t, a))
        p.prove(
            "control",
            implies(going, eq((M(t + 1), at(t + 1), flag(t + 1)), after)),
            use=[fact("the run goes on", n=step), "deep enough"],
            unfold=[three_to(depth + 1)],
        )
        moves = [fact("idle", s=step, n=depth + 1), fact("pop", s=step, n=depth + 1), fact("push", s=step, n=depth)]
        p.prove(
            "moves",
            implies(going, stack(t + 1, a) == moved(machine, now, flag(t), M(t), a, stack(t, a), top(t, a))),
            use=["deep enough", *moves, *(fact("finite", s=step, place=place) for place in (depth, depth + 1))],
            unfold=[digits(depth + 1, step, a), digits(depth + 2, step, a), three_to(depth + 1)],
        )
        handed = loading.unit(t), when(a == INPUT, loading.numeral(t), 0), machine.entry, 0
        p.prove(
            "handover",
            implies(t == caught, eq((M(t + 1), stack(t + 1, a), at(t + 1), flag(t + 1)), handed)),
            use=["the run starts", fact("loaded", n=loading.depth)],
            unfold=[loading.unit(t), loading.numeral(t)],
        )
        p.prove("shown", implies(inside, all_of(M(t) > 0, at(t) == run.at(step), flag(t) == run.flag(step))))

        # From here on, these bounds stand in place of the definitions.
        lead = when(top(t, a) == 1, 2 * M(t), 0)
        gap = (lead <= 3 * stack(t, a)) & (3 * stack(t, a) <= lead + M(t))
        p.prove("top digit", gap, use=["deep enough", fact("gap", s=step, n=depth)], about=stack(t, a))
        p.prove("scale is zero at first", (M(t) >= 0) & implies(t <= caught, M(t) == 0), about=M(t))
        for function, call, bound in ((at, at(t), machine.instructions), (flag, flag(t), 2), (top, top(t, a), 2)):
            p.prove(f"range of {function}", (call >= 0) & (call < bound), about=call)

    def state(self, t: Term) -> Matrix:
        held = configuration(self.net, self.machine, self.M(t), self.at(t), self.flag(t), lambda a: self.stack(t, a))
        return held + channels(self.net, self.machine.command(self.at(t - 1)), self.flag(t - 1), self.M(t - 1))

    def hidden(self, t: Term) -> Matrix:
        stack, top = (lambda a: self.stack(t, a)), (lambda a: self.top(t, a))
        return machine_hidden(self.net, self.machine, self.M(t), self.at(t), self.flag(t), stack, top)


def following(p: Prover, run: Run, net: LoopedNet) -> None:
    """Prove the lemmas "the channels rest", at time t, and "the channels show", of step n."""
    n, t, row, start = Var("n"), Var("t"), Var("j"), run.program.loaded_at + 1
    loading = Loading(p, net, run.program)
    running = Running(p, net, run, loading)
    invariant(
        p,
        loop(net),
        lambda t: loading.state(t) + running.state(t),
        hidden=lambda t: loading.hidden(t) + running.hidden(t),
        until=running.end,
        use=[*loading.facts, "control", fact("moves", a=row), fact("handover", a=row)],
    )
    p.prove("the channels rest", implies(t >= 0, t <= start, channels_rest(net, t)), use=["caught"])
    shows = implies(n >= 0, n < run.steps, channels_show(run, net, n))
    p.prove("the channels show", shows, use=["caught", fact("shown", t=start + n)])


run = any_run(u.machine, u.program, Length("steps"))
early, step = Length("early", min=0, max=u.program.loaded_at + 1), Token("step", below=run.steps)


def hints(p: Prover) -> None:
    on_request(p, "assumption 1", "assumption 2")
    basics(p, u.program)
    p.prove("well defined")
    assumed(p, run)
    following(p, run, u.net)
    p.prove("the claim", use=[fact("the channels rest", t=early), fact("the channels show", n=step)])
    # A machine that prints its program's second bit if the first is 1.
    tables = {"command": [pop(INPUT), pop(INPUT), EMIT, HALT], "if_zero": [1, 3, 3, 3], "if_one": [1, 2]}
    sizes = {"instructions": 4, "branching": 2, "stacks": 1, "entry": 0, "k": 1, "chunks": 2, "length": 2, "steps": 4}
    example(p, **tables, **sizes, program=[1, 1], at=[0, 1, 2, 3, 3], flag=[0, 1, 1, 0, 0], early=9, step=2)


@claim("universal/runs", title="the net follows the stack machine at every step", source=SOURCE, hints=hints)
def runs() -> Statement:
    """Ours: started from zero, the net keeps its channels at zero while it loads the program. From then on they show
    one step of the stack machine an iteration, for ever: whether it halts, whether it prints, and its flag. So the net
    prints what the machine prints, and halts if it does. The commands are 0 to halt, 1 to print the flag, 2 to flip
    it, 3 + a to pop stack a into it, and 3 + stacks + a to push it."""
    covered = given(u.program.k * u.program.chunks >= u.program.length)
    return holds(channels_rest(u.net, early) & channels_show(run, u.net, step), where=[*run.assumptions, covered])
