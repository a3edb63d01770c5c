"""A system is a model, a decoding rule and a manager. This runs one, step by step."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeAlias

from ..authoring.writing import known
from ..kernel import codec
from ..kernel.arithmetic.reals import Real, Scalar
from ..kernel.errors import Malformed
from ..kernel.language.functions import Given, Unknown
from ..kernel.language.nodes import Node, walk
from ..kernel.language.terms import Function, Symbol, Value, integers, term
from ..kernel.limits import Work
from ..kernel.machines.decoding import NO_TOKEN, leader, next_logits
from ..kernel.machines.processes import Configuration
from ..kernel.networks.transformers import Transformer
from ..kernel.statements.specialised import fits
from ..kernel.statements.worlds import World
from .managers import Manager

Window: TypeAlias = tuple[int, ...]
Model: TypeAlias = Transformer | Function | Mapping[Window, Any] | Callable[[Window], Any]
Values: TypeAlias = Mapping[str, Any]  # of unknowns, by name: a number, nested lists, or a `known` table
MAX_STEPS = 1_000_000
REMEMBERED = 2**16  # windows whose answers are kept
UNLIMITED = 10**18  # a run is bounded by its steps instead


def greedy(logits: Sequence[Any]) -> int:
    """The token whose logit is strictly the largest, or NO_TOKEN if there is a tie."""
    if all(isinstance(logit, int | Real) for logit in logits):
        return leader(logits)
    top = max(logits)
    return list(logits).index(top) if sum(logit == top for logit in logits) == 1 else NO_TOKEN


def value_of(unknown: Unknown, values: Values) -> Given:
    if unknown.name not in values:
        raise Malformed(f"there is no value for {unknown.name}")
    value = values[unknown.name]
    table = value if isinstance(value, Given) else known(unknown.name, value)
    if len(table.shape) != len(unknown.shape):
        raise Malformed(f"{unknown.name} has {len(unknown.shape)} indices, and its value has {len(table.shape)}")
    return replace(table, role=unknown.role, name=unknown.name, sort=unknown.sort)


def world_of(node: Node, values: Values) -> World:
    functions = {x.symbol: x for x in walk(node) if isinstance(x, Function) and not isinstance(x, Symbol)}
    fixed = {x: value_of(x, values) for x in functions.values() if isinstance(x, Unknown)}
    world = World(functions, list(fixed.values()), Work(UNLIMITED))
    for unknown, value in fixed.items():
        if world.exception(fits(unknown, value)) is not None:
            raise Malformed(f"the value of {unknown.name} is outside its domain, or has the wrong shape")
    return world


class Decoder:
    """A transformer at given values of its unknowns: the exact logits after a window, if it can read that window."""

    def __init__(self, net: Transformer, values: Values) -> None:
        self.net = codec.reread(net)
        self.instance = world_of(self.net, values).instance()
        self.tokens = len(self.instance.coordinates(self.net.vocabulary))

    def __call__(self, window: Window) -> list[Scalar] | None:
        return next_logits(self.instance, self.net, window) if window and max(window) < self.tokens else None


class System:
    """The model is a transformer, a table, a mapping from windows, or a function of a window, which is a tuple.

    A mapping or function gives a token, or logits for `decode`; under a manager with several outputs, it gives a
    sequence of tokens. It must be deterministic. `values` fixes the unknowns of the transformer and the manager.
    """

    def __init__(
        self,
        model: Model,
        manager: Manager,
        decode: Callable[[Sequence[Any]], int] = greedy,
        values: Values | None = None,
    ) -> None:
        self.model, self.manager, self.decode, self.values = model, manager, decode, values or {}
        if isinstance(model, Transformer):
            self.model = Decoder(model, self.values)
        if isinstance(self.model, Decoder) and manager.outputs > 1:
            raise Malformed("a transformer gives one token at a time: use control_tokens for more")
        width, *self.empty = (self.number(value) for value in (manager.window, manager.empty) if value is not None)
        outputs = [Symbol(("run", str(n)), integers(width), "int") for n in range(manager.outputs)]
        self.process = manager.process(model) if isinstance(model, Function) else manager.process(*outputs)
        self.world = world_of(self.process, self.values)
        answers = lru_cache(REMEMBERED)(self.answers)
        for n, output in enumerate(outputs):
            self.world.callables[output] = lambda *window, n=n: answers(window)[n]

    def under(self, manager: Manager) -> "System":
        """The same model and decoding rule under another manager. A transformer's matrices are not built again."""
        return System(self.model, manager, self.decode, self.values)

    def number(self, value: Value) -> int:
        return world_of(term(value), self.values).integer(term(value), "a setting of the manager")

    def answers(self, padded: Window) -> list[int]:
        window, count = tuple(token for token in padded if token != NO_TOKEN), self.manager.outputs
        answer: Any = self.model.get(window) if isinstance(self.model, Mapping) else self.model(window)  # type: ignore[arg-type, operator]
        if answer is None:
            return [NO_TOKEN] * count
        if isinstance(answer, Integral):
            tokens: list[Any] = [answer]
        elif isinstance(answer, str) or not isinstance(answer, Iterable):
            raise Malformed(f"on the window {window} the model gives {answer!r}; tokens are integers")
        else:
            tokens = list(answer) if count > 1 else [self.decode(list(answer))]
        tokens += self.empty * (count - len(tokens))
        if len(tokens) != count or not all(isinstance(token, Integral) for token in tokens):
            raise Malformed(f"on the window {window} the model gives {tokens}; expected {count} integers")
        return [max(int(token), NO_TOKEN) for token in tokens]

    def start(self, word: Iterable[int], **registers: int) -> "Running":
        """Registers, such as the memory manager's `state` and `head`, start at 0 unless they are given."""
        return Running(self, word, registers)

    def run(self, word: Iterable[int], max_steps: int = MAX_STEPS, **registers: int) -> "Running":
        """Step until the manager stops, or for `max_steps` steps."""
        running = self.start(word, **registers)
        running.advance(max_steps)
        return running


class Running:
    """A run so far. `result` is None until the manager stops, and the step at which it does changes nothing."""

    def __init__(self, system: System, word: Iterable[int], registers: Mapping[str, int]) -> None:
        self.system, self.steps = system, 0
        self.result: int | None = None
        self.keys = {let.var.name: let.var.key for let in system.process.registers}
        if unknown := registers.keys() - (self.keys.keys() - {"low", "high"}):
            raise Malformed(f"the manager {system.manager.name} has no register {min(unknown)!r} to set")
        self.load(word, registers)

    def load(self, word: Iterable[int], registers: Mapping[str, int]) -> None:
        tokens = list(word)
        if not all(isinstance(token, Integral) and token >= 0 for token in tokens):
            raise Malformed("the tokens of a word must be integers from 0")
        start = {self.keys[name]: value for name, value in registers.items()}
        self.now = Configuration(self.system.process, self.system.world, list(map(int, tokens)), start)

    @property
    def string(self) -> list[int]:
        return self.now.string()

    @property
    def registers(self) -> dict[str, int]:
        return {name: self.now.values[key] for name, key in self.keys.items()}

    def step(self) -> bool:
        """Take one step, and say whether the run goes on."""
        if self.result is None:
            answer, tool = self.now.look(), self.system.manager.tool
            if answer is None:
                self.now.advance()
            elif isinstance(outcome := tool(self.string, answer) if tool else answer, int):
                self.result = outcome
            else:
                self.load(outcome, {})
            self.steps += 1
        return self.result is None

    def advance(self, steps: int) -> bool:
        """Take up to this many steps, and say whether the run goes on."""
        return all(self.step() for _ in range(steps)) and self.result is None
