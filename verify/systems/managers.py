"""Context managers. Each is written once, as the kernel's data: that value is what runs and what is proved about.

Tokens are integers from 0. A manager stops at a halting token, and at NO_TOKEN, which stands for a tie among the logits
or a window that the model has no answer for. Without a `pad` token, a short window is one of those for a table.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ..authoring.lambdas import applied
from ..kernel.errors import Malformed
from ..kernel.language.functions import define, indices
from ..kernel.language.iterators import listed
from ..kernel.language.terms import TRUE, Formula, Function, Number, Term, Value, Var, any_of, formula, term, when
from ..kernel.machines.decoding import NO_TOKEN, WINDOW
from ..kernel.machines.processes import HIGH, LOW, Let, Process, Read, Write
from ..kernel.machines.simulation import HEAD, STATE

Halting: TypeAlias = Collection[Value] | Callable[[Term], Formula]  # the halting tokens, or a test for one
Part: TypeAlias = Callable[[Term], Value]
Tool: TypeAlias = Callable[[list[int], int], Sequence[int] | int]
LENGTH = HIGH - LOW


@dataclass(frozen=True)
class AnyAnswers:
    """In place of a model: the answer at step t is `answers(t)`. That covers every model, with any window."""

    answers: Function


Model: TypeAlias = Function | AnyAnswers  # a function takes the tokens of the window


class Step:
    """Gathers one step of a manager."""

    def __init__(self, name: str, models: Sequence[Model], pad: Value | None) -> None:
        self.name, self.pad = name, term(NO_TOKEN if pad is None else pad)
        self.models = list(map(total, models))
        self.values: list[Let] = []
        self.writes: list[Write] = []
        self.registers: dict[str, Term] = {"low": LOW, "high": HIGH}
        self.window: dict[int, Term] = {}

    def let(self, name: str, value: Value) -> Var:
        self.values.append(Let(Var(name), term(value)))
        return Var(name)

    def read(self, name: str, address: Value) -> Var:
        self.values.append(Read(Var(name), term(address)))
        return Var(name)

    def front(self, at: int) -> Term:
        """The token at this place in the string, or the pad."""
        if at not in self.window:
            self.window[at] = self.read(f"token{at}", LOW + at)
        return self.window[at]

    def ask(self, size: Value, token: Callable[[int], Value], output: int = 0) -> Term:
        """The model's answer to the window of this size. A model that takes more tokens has the rest padded."""
        model, size = self.models[output], term(size)
        if isinstance(model, AnyAnswers):
            self.registers["clock"] = Var("clock") + 1
            return model.answers(Var("clock"))
        places = range(len(model.symbol.takes))
        if not isinstance(size, Number):
            answer = model(*(when(at < size, token(at), self.pad) for at in places))
            return when(size <= len(places), answer, NO_TOKEN)
        if size.value != len(places):
            raise Malformed(f"the manager shows {size.value} tokens, and the model takes {len(places)}")
        return model(*map(token, places))

    def write(self, address: Value, token: Value, test: Formula = TRUE) -> None:
        self.writes.append(Write(test, term(address), term(token)))

    def append(self, tokens: Sequence[Term], empty: Value | None) -> None:
        """Add the tokens at the back, but for those that are `empty`."""
        high: Term = HIGH
        for token in tokens:
            kept = TRUE if empty is None else token != empty
            self.write(high, token, kept)
            high += 1 if empty is None else kept
        self.registers["high"] = high

    def slide(self) -> None:
        self.registers["low"] = LOW + (LOW < HIGH)

    def done(self, stop: Formula, result: Value) -> Process:
        registers = tuple(Let(Var(name), value) for name, value in self.registers.items())
        return Process(self.name, tuple(self.values), stop, term(result), tuple(self.writes), registers, self.pad)


def total(model: Model) -> Model:
    """The model, with NO_TOKEN wherever it has no answer."""
    function = model.answers if isinstance(model, AnyAnswers) else model
    window = indices("w", len(function.symbol.takes))
    if (defined := function.requires(window)) is not TRUE:
        name = "_".join(["ask", *function.symbol.path[1:]])
        function = define(("statement", name), window, when(defined, function(*window), NO_TOKEN), sort="int")
    return AnyAnswers(function) if isinstance(model, AnyAnswers) else function


def ends(token: Var, halting: Halting) -> Formula:
    if callable(halting):
        return any_of(token < 0, applied(halting, [token], formula))
    return any_of(token < 0, *(token == halt for halt in listed(halting, "the halting tokens", "[0, 1]")))


@dataclass(frozen=True)
class Manager:
    """`window` is the most tokens that it shows the model at once, and `outputs` how many the model gives back."""

    name: str
    window: Value
    pad: Value | None
    step: Callable[[Step], Process]
    outputs: int = 1
    empty: Value | None = None  # stands for each output that a model leaves out
    trigger: Term | None = None  # the length of string from which it summarises
    tool: Tool | None = None

    def process(self, *models: Model) -> Process:
        """The manager over a model, given as one function for each output."""
        if len(models) != self.outputs:
            raise Malformed(f"the manager {self.name} needs one function for each of {self.outputs} outputs")
        return self.step(Step(self.name, models, self.pad))


def check_range(what: str, value: Value, least: int, most: Value = WINDOW) -> None:
    """Symbolic sizes pass: a claim has to give them a domain on which it holds."""
    match term(value), term(most):
        case Number(number), Number(bound) if not isinstance(number, int) or not least <= number <= bound:
            raise Malformed(f"{what} must be an integer from {least} to {bound // 1}, not {number}")


def summarising(
    window: Value, summary: Value, halting: Halting, *, budget: Value | None = None, pad: Value | None = None
) -> Manager:
    """Decodes onto the end of a short string, and replaces the front of a long one by the model's summary of it.

    The model is asked for a summary by the token `summary` at the start of the window. A summary is one token, or with
    a budget up to `budget` - 1 tokens, ended early by a halting token.
    """
    check_range("the window of a summarising manager", window, 3)

    def one_token(step: Step) -> Process:
        full = step.let("full", LENGTH >= window - 1) == 1

        def token(at: int) -> Term:
            return when(full, step.front(at - 1) if at else summary, step.front(at))

        answer = step.let("answer", step.ask(window, token))
        last = LOW + window - 2  # of the summarised tokens
        step.write(when(full, last, HIGH), answer)
        step.registers |= {"low": when(full, last, LOW), "high": when(full, HIGH, HIGH + 1)}
        return step.done((answer < 0) | (~full & ends(answer, halting)), answer)

    if budget is None:
        return Manager("summarising", window, pad, one_token, trigger=term(window) - 1)
    check_range("the budget", budget, 2, term(window) / 2)

    def several_tokens(step: Step) -> Process:
        # The summary is decoded onto the back like any text, and then moved to the front one token at a step.
        made, moving, prefix = Var("made"), Var("moving"), term(window) - budget
        carrying = moving > 0
        full = step.let("full", ~carrying & (LENGTH - made >= prefix)) == 1
        shown = step.let("shown", when(carrying, 0, when(full, 1 + prefix + made, LENGTH)))

        def token(at: int) -> Term:
            own = when(at <= prefix, LOW + at - 1, HIGH - made + at - 1 - prefix)
            found = step.read(f"token{at}", when(full, own, LOW + at))
            return found if at else when(full, summary, found)

        answer = step.let("answer", when(carrying, NO_TOKEN, step.ask(shown, token)))
        back = step.read("back", HIGH - 1)
        kept = step.let("kept", ~carrying & ~ends(answer, halting))
        closes = step.let("closes", full & ((kept == 0) | (made + 2 >= budget))) == 1
        step.write(HIGH, answer, kept == 1)
        step.write(LOW - 1, back, carrying)
        step.registers |= {
            "low": LOW + when(closes, prefix, 0) - carrying,
            "high": HIGH + kept - carrying,
            "made": when(full & ~closes, made + 1, 0),
            "moving": when(closes, made + kept, moving - carrying),
        }
        return step.done(~carrying & (kept == 0) & (~full | (answer < 0)), answer)

    return Manager("summarising", window, pad, several_tokens, trigger=term(window) - budget)


def restricted(
    window: Value, outputs: int, halting: Halting, *, empty: Value | None = None, pad: Value | None = None
) -> Manager:
    """The (N, K)-restricted system: show the first N tokens, append the K outputs, and drop the first token.

    An output that is `empty` is not appended. It halts if the first output is a halting token.
    """
    check_range("the window", window, 1)
    check_range("the number of outputs", outputs, 1)

    def slide(step: Step) -> Process:
        return finish(step, [step.ask(window, step.front, n) for n in range(outputs)], halting, empty)

    return Manager("appending" if outputs == 1 else "restricted", window, pad, slide, outputs, empty)


def appending(window: Value, halting: Halting, *, empty: Value | None = None, pad: Value | None = None) -> Manager:
    """Shows the first `window` tokens, appends the answer, and drops the first token."""
    return restricted(window, 1, halting, empty=empty, pad=pad)


def control_tokens(
    controls: Sequence[Value], halting: Halting, *, empty: Value | None = None, pad: Value | None = None
) -> Manager:
    """Shows the first two tokens after each control token in turn, appends the answers, and drops the first token."""
    controls = listed(controls, "the control tokens", "[K, K + 1]")
    check_range("the number of control tokens", len(controls), 1)

    def slide(step: Step) -> Process:
        def ask(control: Value) -> Term:
            return step.ask(3, lambda at: step.front(at - 1) if at else control)

        return finish(step, list(map(ask, controls)), halting, empty)

    return Manager("control_tokens", 3, pad, slide)


def finish(step: Step, calls: Sequence[Term], halting: Halting, empty: Value | None) -> Process:
    answers = [step.let(var.name, call) for var, call in zip(indices("answer", len(calls)), calls, strict=True)]
    step.append(answers, empty)
    step.slide()
    first, *others = answers
    if not others:
        return step.done(ends(first, halting), first)
    failed = any_of(*(answer < 0 for answer in others))
    return step.done(ends(first, halting) | failed, when(failed, NO_TOKEN, first))


def memory(write: Part, move: Part, follow: Part, *, window: int = 2) -> Manager:
    """Read/write memory. It shows its state and the token at its address, and carries out the answer.

    The three functions take the answer apart: the token to write, the move (0 left, 1 stay, 2 right), and the next
    state. Where that is 0 it halts, with its state as the result. New cells, and the rest of the window, hold 0.
    """
    check_range("the window of a memory manager", window, 2)

    def carry_out(step: Step) -> Process:
        symbol = step.read("symbol", HEAD)
        answer = step.let("answer", step.ask(window, lambda at: (STATE, symbol, 0)[min(at, 2)]))
        functions = {"written": write, "move": move, "follow": follow}
        parts = {name: applied(function, [answer], term) for name, function in functions.items()}
        written, way, after = (step.let(name, when(answer < 0, 0, part)) for name, part in parts.items())
        there = step.let("there", HEAD + way - 1)
        step.write(HEAD, written)
        step.registers |= {"low": when(there < LOW, there, LOW), "high": when(there < HIGH, HIGH, there + 1)}
        step.registers |= {"state": after, "head": there}
        return step.done(after == 0, when(answer < 0, NO_TOKEN, STATE))

    return Manager("memory", window, 0, carry_out)


def tool_calling(window: int, tool: Tool, *, pad: Value | None = None) -> Manager:
    """Shows the first `window` tokens, and calls `tool(string, answer)`, which gives the next string or the result.

    The tool is any Python code, so this manager runs, and nothing can be proved about it.
    """
    check_range("the window", window, 1)
    return Manager("tool_calling", window, pad, lambda step: step.done(TRUE, step.ask(window, step.front)), tool=tool)
