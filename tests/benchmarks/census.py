"""The census against a C++ baseline, and on two workers against one.

    python tests/benchmarks/census.py table [BASELINE]    all four rows to W = 7, with CPU time and memory
    python tests/benchmarks/census.py scaling             time on the clock; it needs two idle cores

BASELINE is a folder that holds census.cpp and nonhalting.py. With no command, both are run, without a baseline.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

NONZEROS = 7
TABLE = {
    (): {"longest": [0, 1, 2, 4, 16, 35, 54], "strings": [1, 1, 3, 5, 80, 375, 2268]},
    ("--clip", "1"): {"longest": [0, 1, 2, 3, 4, 7, 10]},
    ("--min-layers", "2"): {"longest": [0, 0, 1, 1, 2, 4, 7]},
}


@dataclass(frozen=True)
class Measured:
    output: str
    clock: float
    cpu: float
    megabytes: float  # of the largest process


def measure(command: list[str], folder: str | None = None) -> Measured:
    start = time.monotonic()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Measured(output, time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def census(jobs: int, *options: str) -> Measured:
    """A whole run of the command, from nothing, whose rows must be those of the table."""
    with tempfile.TemporaryDirectory() as folder:
        settings = ["--nonzeros", str(NONZEROS), "--jobs", str(jobs), "--checkpoint", f"{folder}/parts", *options]
        run = measure([sys.executable, "-m", "verify", "net", "census", "--json", *settings])
    rows = json.loads(run.output)["rows"]
    for key, wanted in (TABLE[options] | {"undecided": [0] * NONZEROS}).items():
        if (found := [row[key] for row in rows]) != wanted:
            sys.exit(f"{key} with {options}: wanted {wanted}, got {found}")
    return run


def baseline(source: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", "-O2", "-o", f"{folder}/census", source / "census.cpp"], check=True)
        search = measure(["./census", str(NONZEROS), "0", "1", str(NONZEROS)], folder)
        [holdouts] = Path(folder).glob("hold_*")
        return search.cpu + measure([sys.executable, str(source / "nonhalting.py"), str(holdouts)], folder).cpu


def table(source: str | None = None) -> bool:
    runs = {}
    for options, rows in TABLE.items():
        run = runs[options] = census(1, *options)
        print(f"{' '.join(options) or 'unclipped'}: {rows}, none undecided; {run.cpu:.1f} s, {run.megabytes:.0f} MB")
    passed = all(run.megabytes < 2000 for run in runs.values())
    if source:
        seconds = baseline(Path(source).resolve())
        print(f"baseline: {seconds:.1f} s; the census takes {runs[()].cpu / seconds:.1f} times as long (at most 100)")
        passed &= runs[()].cpu <= 100 * seconds
    return passed


def scaling() -> bool:
    one, two = census(1), census(2)
    print(f"one worker {one.clock:.1f} s, two {two.clock:.1f} s: {one.clock / two.clock:.2f} times (at least 1.6)")
    print(f"cores in use: {one.cpu / one.clock:.2f} and {two.cpu / two.clock:.2f}")
    return one.clock >= 1.6 * two.clock


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["table", *source] if len(source) < 2:
            sys.exit(not table(*source))
        case ["scaling"]:
            sys.exit(not scaling())
        case []:
            sys.exit(not all([table(), scaling()]))
        case _:
            sys.exit(__doc__)
