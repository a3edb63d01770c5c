"""Our machine for binary addition, tested on words that between them need each of its rules."""

from collections.abc import Iterator
from itertools import product

from verify import Procedure, Tested, claim
from verify.systems import Lag, Machine, run_machine, words

from .. import PAPER
from ..languages import ACCEPT, ADDITION

MOST_STEPS = 1000  # the longest word takes under 300
ON_A_BOUNDED_TAPE = "", "#", "1#1#0", "1#1#10", "11#1#100", "1#111#0"


def cases() -> Iterator[str]:
    """Short words, and sums whose carries ripple through up to four places."""
    yield from words(ADDITION.letters, 5)
    for x, y in product(range(16), repeat=2):
        yield from (f"0{x:b}#00{y:b}#{x + y:06b}", f"0{x:b}#{y:b}#{(x + y) % 2}")
        yield from (f"{x:b}#{y:b}#{(x + y) ^ wrong:b}" for wrong in (0, 1, 2, 4, 8, 16, 32))


def sweeps(word: str) -> int | None:
    """For three numerals: one to check the form, and one each way for each column, until one is found wrong."""
    if len(numerals := word.split("#")) != 3 or not all(numerals):
        return None
    (x, y, z), columns = (int(numeral, 2) for numeral in numerals), max(map(len, numerals))
    return next((2 * column for column in range(1, columns + 1) if (x + y - z) % 2**column), 2 * columns + 1)


def failure(machine: Machine) -> str | None:
    for word in cases():
        ending = run_machine(machine, word, MOST_STEPS)
        if not ending.halts or (ending.state == ACCEPT) != ADDITION.has(word):
            return f"the machine is wrong on {word!r}"
        # The last step of the last sweep is made only in order to accept.
        if (wanted := sweeps(word)) and ending.steps + (ending.state != ACCEPT) != wanted * (len(word) + 1):
            return f"on {word!r} the machine does not halt after {wanted} sweeps"
    lag = Lag(machine, grows=False)
    table = lag.system()
    for word in ON_A_BOUNDED_TAPE:
        if lag.run(table, f"_{word}_", head=1).state != run_machine(machine, word).state:
            return f"the machine needs more than the cells of {word!r} and one on either side"
    return None


@claim(
    "append/addition-decides",
    title="our machine decides binary addition",
    source=f"{PAPER}, section 5.1, Prop. 5.4",
    expected="tested",
)
def addition_decides() -> Procedure:
    """Our Turing machine for binary addition, which the transformer simulates in append/addition, decides x#y#z for
    binary numerals with x + y = z, within the word's cells and one more on either side, and checks a sum in two sweeps
    for each column. Without any one of its rules, this test fails."""
    scope = (
        "every word of up to 5 letters; every sum of two numbers below 16: right, with each of six bits wrong, with "
        f"leading zeros, and cut short; {len(ON_A_BOUNDED_TAPE)} words on the bounded tape"
    )
    return Tested(scope, lambda: failure(ADDITION.machine()))
