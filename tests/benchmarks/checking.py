"""The CPU time of `verify all --quick` on three claims, start-up included, and the time and memory of whole runs.

    python tests/benchmarks/checking.py [--baseline COMMAND] [--whole]

COMMAND is another checker of the same three theorems, run by the shell. Each side's best of five runs is taken.
"""

import argparse
import os
import subprocess
import sys
from time import perf_counter

CLAIMS = "lookup/computes-f", "permutation/prints", "append/anbncn"
VERIFY = [sys.executable, "-m", "verify", "all"]


def measure(command: list[str] | str) -> tuple[float, float, int]:
    """CPU seconds of the process and its workers, seconds on the clock, and the megabytes of the largest process."""
    start = perf_counter()
    with subprocess.Popen(command, shell=isinstance(command, str), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, perf_counter() - start, usage.ru_maxrss // 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", metavar="COMMAND")
    parser.add_argument("--whole", action="store_true", help="also run every claim, with and without --quick")
    options, met = parser.parse_args(), True
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # both sides start from bytecode, as an installed package does
    commands = [[*VERIFY, "--quick", *(f"--only={claim}" for claim in CLAIMS)], *filter(None, [options.baseline])]
    rounds = [[measure(command)[0] for command in commands] for _ in range(5)]
    ours, *theirs = map(min, zip(*rounds, strict=True))
    print(f"three claims: {ours:.2f} s of CPU")
    for baseline in theirs:
        print(f"baseline: {baseline:.2f} s; ours takes {ours / baseline:.2f} of that (target: at most 0.5)")
        met &= ours <= baseline / 2
    for flags in (["--quick"], []) if options.whole else ():
        cpu, clock, megabytes = measure([*VERIFY, *flags])
        print(f"verify all {' '.join(flags):8} {clock:.0f} s, {cpu:.0f} s of CPU, {megabytes} MB (target: under 1,024)")
        met &= megabytes < 1024
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
