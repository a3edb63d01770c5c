"""Systems of a model, a decoding rule and a context manager; Turing machines; and proofs about both."""

from ..formats.machines import Machine, Rule, parse_machine, read_machine
from ..kernel.machines.decoding import NO_TOKEN
from .automata import Automaton, automaton, disagreement, words
from .hints import prove_decoding, prove_simulation
from .lag import Lag, for_machine, run_lag
from .managers import AnyAnswers, Manager, appending, control_tokens, memory, restricted, summarising, tool_calling
from .passes import prove_machine
from .raw import RawInput
from .running import Running, System, greedy
from .stating import AnyMachine, Watch, decoded, specialised, watch
from .theorem import simulation
from .turing import Ending, machine_tables, run_machine

__all__ = [
    "NO_TOKEN",
    "AnyAnswers",
    "AnyMachine",
    "Automaton",
    "Ending",
    "Lag",
    "Machine",
    "Manager",
    "RawInput",
    "Rule",
    "Running",
    "System",
    "Watch",
    "appending",
    "automaton",
    "control_tokens",
    "decoded",
    "disagreement",
    "for_machine",
    "greedy",
    "machine_tables",
    "memory",
    "parse_machine",
    "prove_decoding",
    "prove_machine",
    "prove_simulation",
    "read_machine",
    "restricted",
    "run_lag",
    "run_machine",
    "simulation",
    "specialised",
    "summarising",
    "tool_calling",
    "watch",
    "words",
]
