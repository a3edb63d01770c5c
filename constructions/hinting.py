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


def on_request(p: Prover, *assumptions: str) -> None:
    """Use these assumptions only where a lemma names them. One that leads from a step to the next would never end."""
    p.always[:] = [name for name in p.always if name not in assumptions]
    for triggers in p.filed.values():
        triggers[:] = [trigger for trigger in triggers if trigger.fact not in assumptions]


def example(p: Prover, /, **values: Any) -> None:
    """Give the point that shows that the assumptions can be met. The second opinions start from it too."""
    p.example = [replace(known(x.name, values[x.name]), role=x.role, sort=x.sort) for x in p.statement.unknowns]
