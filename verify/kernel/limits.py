"""Limits on size, nesting, digits and work. Each is well above real use.

One that only looped nets, machines or concrete weights need stands at the top of the module that enforces it.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from time import thread_time

from .errors import Undecided

FILE_BYTES = 64 * 2**20  # of a certificate, after decompression
FILE_LISTS = 2_000_000  # in a JSON file
NESTING = 200  # of one value inside another
DIGITS = 4000  # of a number in a file
NUMBER_BITS = 2**16  # of a number met while checking
MATRIX_PARTS = 10_000  # in one matrix, with its products written out
HEADS = 2_000  # and layers, in all, of a transformer
DEFINITIONS = 20_000  # that a statement comes to
CONJUNCTS = 1_000  # that read a table or divide, in one conjunction of a statement
DEGREE = 256  # of a monomial
EXACT_TERMS = 64  # in an exact number; a longer one becomes an interval
PRECISION = 2000  # decimal digits spent on finding a sign
PRINTED_NODES = 20_000  # of one term in words
WORK = 200_000_000  # steps in reading or checking a certificate
STEPS_A_SECOND = 30_000_000  # of CPU time, roughly
WORK_PER_ITEM = 10_000  # more steps in a check, for each step of its proof and each cell that its tables list
CHECK_SECONDS = 120  # of CPU time in reading or checking one certificate, for whatever the steps do not count


class Work:
    """Counts elementary steps, so that a small certificate cannot keep the checker busy for ever."""

    def __init__(self, limit: int = WORK) -> None:
        self.limit, self.spent = limit, 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self.limit:
            raise Undecided(f"checking takes more than the limit of {self.limit:,} steps")


class Meter(Work):
    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.charged, self.deadline = 0, thread_time() + WORK / STEPS_A_SECOND


METER = ContextVar[Meter | None]("METER", default=None)  # of the certificate that is being read or checked


def charge(steps: int) -> None:
    """Work that counts only in a certificate. Its nodes share terms, so a small file can ask for a great deal."""
    if meter := METER.get():
        meter.charged += steps
        if meter.spent + meter.charged > meter.limit:
            if thread_time() > meter.deadline:  # charges are estimates, and can be far too high, so ask the clock too
                meter.spend(meter.charged)
            meter.charged -= max(steps, WORK // 1000)  # the clock is slow to read


@contextmanager
def metered(items: int = 0) -> Iterator[Work]:
    token = METER.set(work := Meter(WORK + WORK_PER_ITEM * items))
    try:
        with timed():
            yield work
    finally:
        METER.reset(token)


def check_size(number: int | Fraction) -> int:
    """Repeated squaring would otherwise make one step arbitrarily slow. Gives the extra steps that it costs."""
    if (bits := number.numerator.bit_length() + number.denominator.bit_length()) > NUMBER_BITS:
        raise Undecided(f"a number has more than the limit of {NUMBER_BITS:,} bits")
    return bits > 256 and (bits >> 4) + (bits >> 8) ** 2


@contextmanager
def timed() -> Iterator[None]:
    """A backstop behind `Work`. Only the main thread of a Unix process can have it."""

    def stop(*_: object) -> None:
        raise Undecided(f"checking takes more than the limit of {CHECK_SECONDS} seconds")

    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "setitimer"):
        yield
        return
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, CHECK_SECONDS, 1)  # and again each second, in case it is caught
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
