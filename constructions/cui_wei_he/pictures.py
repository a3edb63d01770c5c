"""A Lag run in space and time, for the HTML report."""

from verify.figures import SpaceTime
from verify.systems import Lag, Machine

MOST_PASSES = 240


def lag_run(machine: Machine, cells: str, *, grows: bool) -> SpaceTime:
    """The queue after each pass over it, until the table halts or the picture is full. A cell keeps its place."""
    lag = Lag(machine, grows)

    def label(token: int) -> str:
        match lag.pieces[token]:
            case (_, int(symbol), state):
                return "head" if state else f"symbol {machine.symbols[symbol]}"
        return "end mark"

    running, leftwards = lag.system().start(lag.encode(cells)), True
    rows = [(0, running.string)]
    while len(rows) < MOST_PASSES and running.advance(len(running.string) - (not leftwards)):
        start, before = rows[-1]
        rows.append((start - leftwards * (len(running.string) - len(before)), running.string))
        leftwards = not leftwards
    return SpaceTime([[*[None] * (start - rows[-1][0]), *map(label, row)] for start, row in rows])
