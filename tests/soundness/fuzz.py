"""Coverage-guided fuzzing of the parsers: `python -m tests.soundness.fuzz [--seconds N] [PARSER ...]`.

A finding is any exception but a `Refusal`, or an input that takes too long. The first input for each place is kept.
"""

import argparse
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import atheris

from .common import wait_if_paused

HANG, MEMORY = 5, 2 * 2**30  # seconds of CPU for one input; bytes


class Hang(BaseException):
    pass


def hang(*_):
    raise Hang


def fuzz(name, parse, seeds, damaged, seconds, out):
    """Never returns, because libFuzzer does not."""
    from verify.kernel.errors import Refusal

    counts, places, corpus = Counter(), set(), out / f"{name}-corpus"

    def one(data):
        wait_if_paused()
        signal.setitimer(signal.ITIMER_PROF, HANG)
        try:
            parse(data)
            counts["read"] += 1
        except Refusal:
            counts["refused"] += 1
        except (Exception, Hang) as error:
            ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "/verify/" in frame.filename]
            place = type(error).__name__, *(f"{Path(frame.filename).name}:{frame.lineno}" for frame in ours[-1:])
            counts["failed"] += 1
            if place not in places:
                places.add(place)
                (kept := out / f"{name}-{len(places)}").write_bytes(data)
                print(f"FINDING {kept}: {' at '.join(place)}: {str(error)[:100]!a}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() > seconds:
            print(f"{name}: {counts.total():,} inputs, {dict(counts)}, {len(places)} findings", flush=True)
            os._exit(bool(places))

    def mutate(data, size, seed):
        chance = random.Random(seed)
        return atheris.Mutate(data, size) if chance.random() < 0.3 else damaged(data, chance)[:size]

    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    signal.signal(signal.SIGPROF, hang)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    os.dup2(os.open(out / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.stderr.fileno())
    flags = ["-seed=1", "-max_len=30000", "-timeout=86400", f"-artifact_prefix={out}/"]
    atheris.Setup([name, str(corpus), *flags], one, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", metavar="PARSER")
    parser.add_argument("--seconds", type=float, default=60, help="of CPU for each parser")
    parser.add_argument("--out", type=Path, help="a folder for the findings and the corpus, from which it resumes")
    options = parser.parse_args()
    out = options.out or Path(tempfile.mkdtemp(prefix="fuzz-"))
    out.mkdir(exist_ok=True)
    with atheris.instrument_imports(include=["verify"]):
        from .parsers import PARSERS, damaged
    failed = False
    for name in options.parsers or PARSERS:
        parse, seeds = PARSERS[name]
        if not (child := os.fork()):
            fuzz(name, parse, seeds(), damaged, options.seconds, out)
        failed |= os.waitpid(child, 0)[1] != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
