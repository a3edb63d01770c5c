"""Conveniences for stating what a system or a machine does, at every step and for all sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..authoring.lambdas import applied
from ..authoring.writing import Length, Size, Table, Token, Tokens
from ..kernel.errors import Malformed
from ..kernel.language.functions import Unknown, indices
from ..kernel.language.iterators import replayed
from ..kernel.language.matrices import POSITION
from ..kernel.language.terms import TRUE, Formula, Function, Term, Value, Var, formula, term
from ..kernel.machines.decoding import Greedy
from ..kernel.machines.processes import Execution, Let, Watched
from ..kernel.machines.simulation import Program
from ..kernel.networks.transformers import Transformer
from ..kernel.statements.specialised import Specialised
from ..kernel.statements.statement import Statement
from .managers import Manager, Model
from .running import Values, value_of

States, Symbols = Size("States", min=2), Size("Symbols")
write, move, follow = (
    Table(name, (States, Symbols), below=below) for name, below in (("write", Symbols), ("move", 3), ("follow", States))
)
n = Length("n")
tape, start = Tokens("tape", n, below=Symbols), Token("start", below=n)


@dataclass(frozen=True)
class Watch:
    """A run, for formulas. Each attribute is a function of the step, from 0: a register or value of the process, or

    `running` (1 if no earlier step stopped), `stops` (1 if this one does), `result`, or `cell`, which takes an address.
    The string is in the cells from `low` up to `high`.
    """

    execution: Execution

    def __getattr__(self, name: str) -> Function:
        if name.startswith("_"):
            raise AttributeError(name)
        watched: Function = self.__dict__.setdefault(name, Watched(self.execution, name))
        return watched

    def length(self, step: Value) -> Term:
        return self.high(step) - self.low(step)

    def token(self, step: Value, place: Value) -> Term:
        return self.cell(step, self.low(step) + place)


def watch(
    manager: Manager,
    model: Model | Sequence[Model],
    length: Value,
    token: Callable[[Term], Value],
    *,
    name: str = "system",
    **registers: Value,
) -> Watch:
    """The manager over a model, or one for each output, on the word with this length and token at each position."""
    if manager.tool is not None:
        raise Malformed("a tool is Python code, so nothing can be proved about a manager that calls one")
    models = replayed(model)
    process = manager.process(*(models if isinstance(models, Sequence) else [models]))
    first = tuple(Let(Var(register), term(value)) for register, value in registers.items())
    return Watch(Execution(process, term(length), applied(token, [POSITION], term, length), first, name))


@dataclass(frozen=True)
class AnyMachine:
    """Any Turing machine on any tape. A move is 0, 1 or 2 for left, stay or right; where `follow` is 0, it halts."""

    states: Term = States  # counting the unused state 0
    symbols: Term = Symbols
    write: Unknown = write
    move: Unknown = move
    follow: Unknown = follow
    length: Term = n
    tape: Unknown = tape
    start: Term = start

    def watch(self) -> Watch:
        """Its run on an infinite tape, with the registers `state` and `head`."""
        program = Program(self.write, self.move, self.follow, bounded=False)
        return Watch(program.on(term(self.length), term(self.tape(POSITION)), term(self.start)))


def decoded(net: Transformer, width: int, windows: Callable[..., Formula] | None = None) -> Function:
    """Greedy decoding, as a model: a function of a full window. `windows` may confine it to those that pass a test."""
    return Greedy(net, width, applied(windows, indices("w", width), formula) if windows else TRUE)


def specialised(general: Statement, values: Values) -> Statement:
    """The statement with a value for each parameter. Its proof is the general one, and the assumptions are computed."""
    parameters = {unknown.name: unknown for unknown in general.nodes if isinstance(unknown, Unknown)}
    return Specialised(general, tuple(value_of(u, values) for u in parameters.values() if u.role == "parameter"))
