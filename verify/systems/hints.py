"""Hints for proofs about systems. Like all hints, they are not trusted."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..formats.machines import Machine
from ..kernel import names
from ..kernel.errors import Malformed
from ..kernel.language.functions import Given
from ..kernel.language.terms import Term, Value, Var, all_of, implies, when, within
from ..kernel.machines.decoding import Greedy
from ..kernel.machines.simulation import Simulates
from ..kernel.networks.argmax import leads
from .lag import Lag
from .passes import lemma, prove_machine

if TYPE_CHECKING:
    from ..search.prover.prover import Prover

BLANK_TAPE = (  # one point of the simulation theorem's inputs
    Given("input", "n", (), "int", (), 1),
    Given("input", "tape", (1,), "int", ()),
    Given("input", "start", (), "int", ()),
)


def prove_decoding(prover: Prover, wanted: Callable[..., Value]) -> None:
    """Prove from its weights that the statement's transformer decodes `wanted(*window)`, and use that from then on."""
    found = [function for function in prover.statement.functions.values() if isinstance(function, Greedy)]
    if len(found) != 1:
        raise Malformed(f"expected a statement that decodes one transformer, and this one decodes {len(found)}")
    (model,), j = found, Var("j")
    w, block = model.window, model.net.outputs
    logits, top, leader = (
        prover.function(f"{model.name} {x}") for x in (f"{names.LOGITS} {block.name}", names.TOP_LOGIT, names.LEADER)
    )
    token = prover.define("wanted token", w, wanted(*w))(*w)  # one name for it keeps its cases out of the induction
    shown, output = model.requires(w), within([j], block.shape)

    def logit(of: Term) -> Term:
        return logits(*w, model.width - 1, of)

    prover.derive(logit(j))
    prover.prove("the wanted token leads", implies(shown, leads(logit, token, *block.shape)))
    found_it = (top(*w, j) == logit(token)) & (leader(*w, j) == token)
    lemma(
        prover,
        "the leader so far",
        implies(shown, output, implies(j < token, top(*w, j) < logit(token)) & implies(j >= token, found_it)),
        use=["the wanted token leads"],
        unfold=[top(*w, j), leader(*w, j)],
        measure=j,
        induct=[{"j": j - 1}],
    )
    use = [("the leader so far", {"j": block.shape[0] - 1}), "the wanted token leads"]
    lemma(prover, "it decodes", implies(shown, model(*w) == token), [model], use=use, about=model(*w))


def prove_simulation(prover: Prover) -> None:
    """The whole proof of a statement from `simulation`, or of one for a machine."""
    from . import calls, passes

    statement = prover.statement
    if not isinstance(statement, Simulates):
        raise Malformed("these hints are for a statement made by simulation(...)")
    grows, (a, b) = not statement.program.bounded, (calls.a, calls.b)
    tables = [prover.function(name) for name in (("f1", "f2") if grows else ("f",))]
    proof, model = passes.Passes(prover, tables), prover.function("ask_net_decodes")
    if grows:
        prove_decoding(prover, lambda control, a, b: when(control == proof.K, tables[0](a, b), tables[1](a, b)))
        answers = all_of(*(model(proof.K + n, a, b) == table(a, b) for n, table in enumerate(tables)))
    else:
        prove_decoding(prover, tables[0])
        answers = model(a, b) == tables[0](a, b)
    prover.prove("the model", implies(within([a, b], [proof.K, proof.K]), answers))
    prover.always.clear()
    prove_machine(prover)
    stepwise = [symbol for symbol in prover.theory.functions if symbol.path[:2] == ("model", "process")]
    prover.prove("well defined", use=[("a step", {"s": calls.t})], hide=stepwise)
    proof.define()
    proof.prove_rows()
    proof.prove_outputs()
    for part in (calls.prove_a_call, calls.prove_clock, calls.prove_turns, calls.prove_every_call, calls.prove_goals):
        part(proof)
    prover.example = (*Lag(Machine("halt", "0", {}), grows).values.values(), *BLANK_TAPE)
