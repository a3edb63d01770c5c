"""Read/write memory, the first row of Table 2, with App. B's transformer as the model.

The transformer maps (state, symbol) to one token that means (write, move, next state). The manager only takes tokens
apart, by tables that depend on the numbers of states and symbols and not on the machine's rules.
"""

from typing import Any

from verify import Formula, Length, Statement, Table, Term, Value, all_of, claim, forall, given, holds, implies
from verify.hints import Var
from verify.systems import (
    AnyMachine,
    Machine,
    decoded,
    machine_tables,
    memory,
    parse_machine,
    prove_decoding,
    prove_machine,
    specialised,
    watch,
)

from ..hinting import Prover, process
from . import PAPER
from .lookup import K, f, lookup
from .two_token import U15_2

ANY = AnyMachine()
t, place = Length("t", min=0), Length("place", min=0)
REGISTERS = "low", "high", "state", "head"


def instructions(machine: Machine) -> dict[str, Any]:
    """The machine's tables; f, which gives the token (next state * 3 + move) * Symbols + write; and its parts."""
    tables = machine_tables(machine)
    states, symbols = tables["write"].shape
    tokens = range(states * 3 * symbols)

    def token(*at: int) -> int:
        write, move, follow = (int(tables[name].table.get(at, 0)) for name in ("write", "move", "follow"))
        return (follow * 3 + move) * symbols + write

    return {
        **tables,
        "K": len(tokens),
        "f": [[token(q, a) for a in tokens] for q in tokens],
        "write_of": [x % symbols for x in tokens],
        "move_of": [x // symbols % 3 for x in tokens],
        "follow_of": [x // symbols // 3 for x in tokens],
    }


def any_machine() -> Statement:
    bounds: dict[str, Value] = {"write_of": ANY.symbols, "move_of": 3, "follow_of": ANY.states}
    parts = [Table(name, [K], below=below) for name, below in bounds.items()]

    def encodes(q: Term, a: Term) -> Formula:
        tables = ANY.write, ANY.move, ANY.follow
        return all_of(*(part(f(q, a)) == table(q, a) for part, table in zip(parts, tables, strict=True)))

    machine = ANY.watch()
    system = watch(memory(*parts), decoded(lookup(), 2), ANY.length, ANY.tape, state=1, head=ANY.start)
    same = [getattr(system, name)(t) == getattr(machine, name)(t) for name in (*REGISTERS, "stops")]
    same += [system.token(t, place) == machine.token(t, place)]
    same += [implies(machine.stops(t) == 1, system.result(t) == machine.result(t))]
    where = [given((ANY.states <= K) & (ANY.symbols <= K)), forall([ANY.states, ANY.symbols], encodes)]
    return holds(all_of(*same), where=where)


def in_step(prover: Prover) -> None:
    def both(name: str, *args: Term) -> list[Term]:
        return [prover.function(f"process {run} {name}")(*args) for run in ("system", "machine")]

    def agree(name: str, *args: Term) -> Formula:
        ours, theirs = both(name, *args)
        return ours == theirs

    prove_decoding(prover, f)
    prove_machine(prover)
    s, x = Var("s"), Var("x")
    state, head, symbol = (both(name, s)[1] for name in ("state", "head", "symbol"))
    written, answer = (value(s) for value in process(prover, "system", "written answer"))
    reads = all_of(s >= 0, agree("state", s), agree("head", s), agree("cell", s, head))
    acts = all_of(agree("follow", s), agree("there", s), written == ANY.write(state, symbol), answer >= 0)
    prover.prove("the same action", implies(reads, acts), use=["a step", ("assumption 2", {"q": state, "a": symbol})])
    prover.prove(
        "the same configuration",
        implies(s >= 0, all_of(*(agree(name, s) for name in REGISTERS), agree("cell", s, x))),
        use=[("the same action", {"s": s - 1})],
        unfold=[*(call for name in REGISTERS for call in both(name, s)), *both("cell", s, x)],
        measure=s,
        induct=[{"s": s - 1, "x": at} for at in (x, both("head", s - 1)[1])],
        hide=prover.theory.functions,
    )
    use = [("the same configuration", {"s": t, "x": at}) for at in (both("head", t)[1], both("low", t)[1] + place)]
    prover.prove("the claim", use=[*use, ("the same action", {"s": t})])
    prover.prove("well defined", use=[("a step", {"s": Var("t")})])


@claim(
    "memory/u15-2",
    title="with read/write memory it runs the machine U15,2",
    source=f"{PAPER}, section 5.1, Table 2",
    hints=in_step,
)
def u15_2() -> Statement:
    """App. B's transformer maps (state, symbol) to one token meaning (write, move, next state), and a manager that
    holds no transition table applies it to addressed memory: at every step it has the configuration of U15,2."""
    return specialised(any_machine(), instructions(parse_machine(U15_2)))
