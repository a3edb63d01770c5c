"""What the kernel's replay of a witness found: a line for people, and the same in plain data."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..kernel import words
from ..kernel.errors import Refusal
from ..kernel.language.nodes import walk
from ..kernel.language.terms import And, Call, Equal, Formula, Not, Term, subterms
from ..kernel.looped.statements import Prints
from ..kernel.statements.runs import AboutRun, Decodes
from ..kernel.statements.specialised import Specialised
from ..kernel.statements.statement import Finding, Holds, Statement
from ..kernel.statements.worlds import Activation, World
from ..support.numerals import number

SHOWN_ACTIVATIONS = 12


@dataclass(frozen=True)
class Explanation:
    text: str
    details: Mapping[str, Any]


def explain(statement: Statement, world: World, found: Finding) -> Explanation:
    match statement:
        case Specialised():
            return explain(statement.general, world, found)
        case Holds():
            return false_formula(statement, world)
        case AboutRun():
            word, position = statement.run.word(world), world.integer(statement.position, "the position")
            why = wrong_token(**found) if isinstance(statement, Decodes) else wrong_coordinate(**found)
            place = {"input": word, "position": position}
            return Explanation(f"input {word}, position {position}: {why.text}", {**place, **why.details})
        case Prints():
            wanted = f"wanted {found['expected']!r} and a halt at iteration {world.value(statement.steps)}"
            ending = f"halted at iteration {found['steps']}" if found["steps"] else "had not halted by then"
            return Explanation(f"{wanted}; it printed {found['got']!r} and {ending}", found)
    if "got" not in found:
        return Explanation(f"the system does not show the machine's configuration at step {found['step']}", found)
    ending = f"the machine ends at step {found['step']} with {found['expected']}"
    return Explanation(f"{ending}, and the system does not", found)


def wrong_token(expected: int, got: int | None, logits: Any = ()) -> Explanation:
    if got is None:
        return Explanation(f"wanted {expected}, which is not an output", {"expected": expected, "got": None})
    tie, ours, theirs = logits[got] <= logits[expected], number(logits[expected]), number(logits[got])
    text = f"which ties with {got} at logit {ours}" if tie else f"got {got} (logit {theirs} against {ours})"
    details = {"expected": expected, "got": got, "tie": tie, "logits": list(map(number, logits))}
    return Explanation(f"wanted {expected}, {text}", details)


def wrong_coordinate(site: str, coordinate: Any, expected: Any, got: Any) -> Explanation:
    details = {"expected": number(expected), "got": number(got), "coordinate": f"{site} {words.indexed(*coordinate)}"}
    return Explanation("at {coordinate}, wanted {expected}, got {got}".format(**details), details)


def false_formula(statement: Holds, world: World) -> Explanation:
    calls = [x for x in subterms(statement.formula) if isinstance(x, Call) and isinstance(x.function, Activation)]
    read = {}
    for call in calls[:SHOWN_ACTIVATIONS]:
        with suppress(Refusal):  # a guard may keep the formula from reading it
            read[words.show(call)] = number(world.value(call))
    match culprit(world, statement.goal):
        case Equal(left, right) if statement.universal and reads_activation(left) != reads_activation(right):
            ours, theirs = (left, right) if reads_activation(left) else (right, left)
            wanted, got = number(world.value(theirs)), number(world.value(ours))
            place = f"at {words.show(ours)}, " * (len(read) > 1 or not isinstance(ours, Call))
            details = {"activations": read, "expected": wanted, "got": got}
            return Explanation(f"{place}wanted {wanted}, got {got}", details)
    values = "".join(f"; {name} = {value}" for name, value in read.items())
    return Explanation(f"the formula is {'false' if statement.universal else 'true'}{values}", {"activations": read})


def culprit(world: World, false: Formula) -> Formula:
    """The first conjunct, or the conclusion, that makes a false formula so."""
    match false:
        case And(parts):
            return culprit(world, next(part for part in parts if not world.holds(part)))
        case Not(And((*_, Not(conclusion)))):
            return culprit(world, conclusion)
    return false


def reads_activation(term: Term) -> bool:
    return any(isinstance(node, Activation) for node in walk(term))
