"""Tries the limits through the real command, under caps: `python -m tests.soundness.limits [--seconds N] [GLOB ...]`.

A case passes if the command ends by itself inside the caps, with no traceback and no lack of memory.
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

from .common import ROOT, wait_if_paused
from .oversized import CASES, IN

MEMORY = 2**30


def write(content):
    if (data := content()) is not None:
        IN.write_bytes(data)


def attempt(line, content, seconds):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    if content:  # in another process, or the command would inherit this one's peak memory
        (writer := multiprocessing.get_context("fork").Process(target=write, args=(content,))).start()
        writer.join()
        if writer.exitcode:
            raise RuntimeError("the input could not be written")
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    with open("output", "wb") as output:
        command = [sys.executable, "-m", "verify", *line]
        child = subprocess.Popen(command, stdout=output, stderr=output, env=environment, preexec_fn=cap)
        _, status, usage = os.wait4(child.pid, 0)
    said = " ".join(Path("output").read_text(errors="replace").split())
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, said


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"], metavar="GLOB")
    parser.add_argument("--seconds", type=int, default=150, help="of CPU for each case")
    options, failures = parser.parse_args(), 0
    for name in (name for name in CASES if any(fnmatch(name, glob) for glob in options.globs)):
        wait_if_paused()
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            code, seconds, megabytes, said = attempt(*CASES[name], options.seconds)
        failed = code not in (0, 1, 2, 3) or bool(re.search("Traceback|MemoryError|enough memory", said))
        failures += failed
        reason = re.search(r".{0,60}(limit|memory).{0,40}|.{0,100}$", said[-2000:])[0]
        print(
            f"{'FAIL' if failed else 'ok  '} {name:44} exit {code:2} {seconds:5.1f} s {megabytes:4} MB  {reason}",
            flush=True,
        )
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
