"""Small conveniences for the hints of the shipped claims."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from verify import Formula, Term, Value, known
from verify.hints import Var

if TYPE_CHECKING:
    from verify.hints import Prover as Prover
else:
    Prover = object  # only annotations name it, and the class itself would load z3 for every command

TALLY = "the number of parameters of net outside {0}"  # what a proof calls `nonzeros(net)`


def fact(name: str, /, **values: Value) -> tuple[str, dict[str, Value]]:
    """An earlier lemma at these values of its variables. The others stand for themselves."""
    return name, values


def by_induction(p: Prover, name: str, claim: Formula, n: Var, *unfold: Term, **hints: Any) -> None:
    p.prove(name, claim, unfold=unfold, measure=n, induct=[{n: n - 1}], **hints)


def at_least_zero(p: Prover, x: Value, y: Value) -> tuple[str, dict[str, Value]]:
    """The fact that x y >= 0 if both are."""
    return fact(p.standard("times non-negative"), x=x, y=y)


def process(p: Prover, run: str, names: str) -> list[Any]:
    """Registers and values of a manager's or a machine's run, by their names with spaces between."""
    return [p.function(f"process {run} {name}") for name in names.split()]


def on_request(p: Prover, *assumptions: str) -> None:
    """Use these assumptions only where a lemma names them. One that leads from a step to the next would never end."""
    p.always[:] = [name for name in p.always if name not in assumptions]
    for triggers in p.filed.values():
        triggers[:] = [trigger for trigger in triggers if trigger.fact not in assumptions]


def example(p: Prover, /, **values: Any) -> None:
    """Give the point that shows that the assumptions can be met. The second opinions start from it too."""
    tables = {name: value if hasattr(value, "cells") else known(name, value) for name, value in values.items()}
    p.example = [replace(tables[x.name], role=x.role, sort=x.sort) for x in p.statement.unknowns]
