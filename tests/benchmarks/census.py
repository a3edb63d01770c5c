"""The census against its known rows, and on two workers against one.

    python -m tests.benchmarks.census table      every row to W = 7, with CPU time and memory
    python -m tests.benchmarks.census scaling    time on the clock; it needs two idle cores

With no command, both are run.
"""

import json
import sys
import tempfile

from .measure import Measured, command

NONZEROS = 7
TABLE = {
    (): {"longest": [0, 1, 2, 4, 16, 35, 54], "strings": [1, 1, 3, 5, 80, 375, 2268]},
    ("--clip", "1"): {"longest": [0, 1, 2, 3, 4, 7, 10]},
    ("--min-layers", "2"): {"longest": [0, 0, 1, 1, 2, 4, 7]},
}


def census(jobs: int, *options: str) -> Measured:
    """A whole run of the command, from nothing, whose rows must be those of the table."""
    with tempfile.TemporaryDirectory() as folder:
        settings = ["--nonzeros", str(NONZEROS), "--jobs", str(jobs), "--checkpoint", f"{folder}/parts", *options]
        run = command("net", "census", "--json", *settings)
    rows = json.loads(run.output)["rows"]
    for key, wanted in (TABLE[options] | {"undecided": [0] * NONZEROS}).items():
        if (found := [row[key] for row in rows]) != wanted:
            sys.exit(f"{key} with {options}: wanted {wanted}, got {found}")
    return run


def table() -> bool:
    runs = {}
    for options, rows in TABLE.items():
        run = runs[options] = census(1, *options)
        print(f"{' '.join(options) or 'unclipped'}: {rows}, none undecided; {run.cpu:.1f} s, {run.megabytes:.0f} MB")
    return all(run.megabytes < 2000 for run in runs.values())


def scaling() -> bool:
    one, two = census(1), census(2)
    print(f"one worker {one.clock:.1f} s, two {two.clock:.1f} s: {one.clock / two.clock:.2f} times (at least 1.6)")
    print(f"cores in use: {one.cpu / one.clock:.2f} and {two.cpu / two.clock:.2f}")
    return one.clock >= 1.6 * two.clock


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["table"]:
            sys.exit(not table())
        case ["scaling"]:
            sys.exit(not scaling())
        case []:
            sys.exit(not all([table(), scaling()]))
        case _:
            sys.exit(__doc__)
