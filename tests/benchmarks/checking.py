"""Checking three stored proofs against finding them, and the time and memory of whole runs.

python -m tests.benchmarks.checking [--whole]
"""

import argparse
import sys
import tempfile

from .measure import command

CLAIMS = [f"--only={claim}" for claim in ("lookup/computes-f", "permutation/prints", "append/anbncn")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true", help="also run every claim, with and without --quick")
    options, met = parser.parse_args(), True
    checking = min(command("all", "--quick", "--jobs=1", *CLAIMS).cpu for _ in range(5))
    with tempfile.TemporaryDirectory() as folder:
        finding = command("prove", "--jobs=1", "--budget=600", "--out", folder, *CLAIMS).cpu
    print(f"three claims: {checking:.2f} s to check, {finding:.1f} s to find: {finding / checking:.0f} times")
    for flags in (["--quick"], []) if options.whole else ():
        _, clock, cpu, megabytes = command("all", *flags)
        print(f"verify all {' '.join(flags):8} {clock:.0f} s, {cpu:.0f} s of CPU, {megabytes} MB (target: under 1,024)")
        met &= megabytes < 1024
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
