"""Tries the limits through the real command, under caps: `python -m tests.soundness.limits [--seconds N] [GLOB ...]`.

A trial passes if the command ends by itself inside the caps, and gives the refusal that is wanted.
"""

import argparse
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from fnmatch import fnmatch
from pathlib import Path

from . import oversized, oversized_certificates  # noqa: F401  (they list the trials)
from .common import ROOT, wait_if_paused
from .trials import IN, TRIALS

MEMORY = 2**30


def write(content):
    if (data := content()) is not None:
        IN.write_bytes(data)


def attempt(trial, seconds):
    """In the current folder. Gives what went wrong, if anything, the CPU seconds, the megabytes and the output."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    if trial.content:  # in another process, or the command would inherit this one's peak memory
        (writer := multiprocessing.get_context("fork").Process(target=write, args=(trial.content,))).start()
        writer.join()
        if writer.exitcode:
            raise RuntimeError("the input could not be written")
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    with open("output", "wb") as output:
        child = subprocess.Popen(trial.command, stdout=output, stderr=output, env=environment, preexec_fn=cap)
        _, status, usage = os.wait4(child.pid, 0)
    said = " ".join(Path("output").read_text(errors="replace").split())
    spent, fault = usage.ru_utime + usage.ru_stime, None
    if os.waitstatus_to_exitcode(status) not in (0, 1, 2, 3) or spent > seconds:
        fault = "it did not end in time, or crashed"
    elif re.search("Traceback|MemoryError|enough memory", said):
        fault = "it crashed, or ran out of memory"
    elif trial.says and trial.says not in said:
        fault = f"it does not say {trial.says!r}"
    return fault, spent, usage.ru_maxrss // 1024, said


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"], metavar="GLOB")
    parser.add_argument("--seconds", type=int, help="of CPU for each trial, in place of its own")
    options, results = parser.parse_args(), {}
    for name in (name for name in TRIALS if any(fnmatch(name, glob) for glob in options.globs)):
        wait_if_paused()
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            fault, seconds, megabytes, said = results[name] = attempt(
                TRIALS[name], options.seconds or TRIALS[name].seconds
            )
        why = f"  {fault}: ...{said[-300:]}" if fault else ""
        print(f"{'FAIL' if fault else 'ok  '} {seconds:5.1f} s {megabytes:4} MB  {name}{why}", flush=True)
    failures = sum(result[0] is not None for result in results.values())
    slowest, largest = (max(results, key=lambda name: results[name][part]) for part in (1, 2))
    print(f"{len(results) - failures} of {len(results)} pass")
    print(f"slowest: {slowest}, {results[slowest][1]:.1f} s; largest: {largest}, {results[largest][2]} MB")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
