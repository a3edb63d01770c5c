"""Context managers and Turing machines, stepped apart from the kernel, so that a model in them is sympy's matrices."""

from dataclasses import dataclass
from itertools import count

from ...kernel.language.matrices import POSITION
from ...kernel.machines.processes import Execution, Read
from ...kernel.machines.simulation import WIDTH, Simulates
from .arithmetic import Point

STEPS_A_STEP = 100  # the effort of one step of a process
SIMULATED_STEPS = 4  # of a machine


@dataclass(frozen=True)
class Moment:
    values: dict[str, int]  # the registers and values, and "running", "stops" and "result"
    cells: dict[int, int]

    @property
    def addresses(self) -> range:
        return range(self.values["low"], self.values["high"])


class Moments:
    def __init__(self, execution: Execution, point: Point) -> None:
        self.process, self.point = execution.process, point
        self.blank, length = point.value(self.process.blank), point.value(execution.length)
        point.arithmetic.spend(length)
        registers = {let.var.key: 0 for let in self.process.registers}
        registers |= {let.var.key: length for let in self.process.registers if let.var.name == "high"}
        registers |= {let.var.key: point.value(let.value) for let in execution.start}
        self.next = registers, {p: point.value(execution.token, {POSITION.key: p}) for p in range(length)}
        self.past: list[Moment] = []

    def at(self, time: int) -> Moment:
        while len(self.past) <= time:
            self.point.arithmetic.spend(STEPS_A_STEP)
            self.step()
        return self.past[time]

    def cell(self, time: int, address: int) -> int:
        return self.at(time).cells.get(address, self.blank)

    def step(self) -> None:
        process, value, (at, cells) = self.process, self.point.value, self.next
        for let in process.values:
            found = value(let.value, at)
            at[let.var.key] = cells.get(found, self.blank) if isinstance(let, Read) else found
        running = not self.past or (self.past[-1].values["running"] and not self.past[-1].values["stops"])
        ending = {"running": int(running), "stops": int(value(process.stop, at)), "result": value(process.result, at)}
        after = {let.var: value(let.value, at) for let in process.registers}
        written = {value(x.address, at): value(x.token, at) for x in process.writes if value(x.test, at)}
        low, high = ({var.name: new for var, new in after.items()}[name] for name in ("low", "high"))
        self.past.append(Moment({var.name: at[var.key] for var in process.variables} | ending, cells))
        kept = {address: token for address, token in (cells | written).items() if low <= address < high}
        self.next = {var.key: new for var, new in after.items()}, kept


def simulates(statement: Simulates, point: Point) -> bool:
    """Whether the system shows the machine's first configurations in turn and in time, and ends as it does."""
    machine, system, code = Moments(statement.machine, point), Moments(statement.system, point), statement.code

    def shows(time: int, step: int) -> bool:
        tape, string, now = machine.at(step).addresses, system.at(time).addresses, machine.at(step).values
        wanted = [(machine.cell(step, x), now["state"] * (x == now["head"])) for x in tape]
        tokens = [system.cell(time, address) for address in string[1:-1]]
        read = [(point.call(code.symbol_of.symbol, x), point.call(code.state_of.symbol, x)) for x in tokens]
        return system.at(time).values["running"] == 1 and read == wanted

    earliest = deadline = 0
    for step in range(SIMULATED_STEPS):
        if (time := next((time for time in range(earliest, deadline + 1) if shows(time, step)), None)) is None:
            return False
        now = machine.at(step)
        earliest, deadline = time + 1, deadline + point.value(statement.pace, {WIDTH.key: len(now.addresses)})
        if now.values["stops"]:
            end = next(end for end in count(time) if end > deadline or system.at(end).values["stops"])
            return end <= deadline and system.at(end).values["result"] == now.values["result"]
    return True
