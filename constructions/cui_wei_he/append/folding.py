"""A machine that uses c n cells, from the raw word: its tape is folded back and forth over c tracks."""

from verify import Procedure, Tested, claim
from verify.systems import RawInput, parse_machine, words

from .. import PAPER
from ..languages import ACCEPT, ANBNCN, COPIES

# Writes x#x^R for the word x, in 2n + 1 cells, and hands it to the machine for x#x: so it accepts palindromes.
MIRRORS = """
0       _ # l pick
0       * * r 0
pick    0 o r put0
pick    1 i r put1
pick    _ _ r restore
pick    * * l pick
put0    _ 0 l seek
put0    * * r put0
put1    _ 1 l seek
put1    * * r put1
seek    # # l pick
seek    * * l seek
restore o 0 r restore
restore i 1 r restore
restore # # l rewind
rewind  _ _ r compare
rewind  * * l rewind
""" + COPIES.replace("\n0 ", "\ncompare ").replace("r 0\n", "r compare\n")


def failure() -> str | None:
    counter, mirror = RawInput(ANBNCN.machine()), RawInput(parse_machine(MIRRORS), tracks=2)
    for word in [*words("abc", 3), "aabbcc", "aabcbc"]:
        if (counter.run(word) == ACCEPT) != ANBNCN.has(word):
            return f"the system for a^n b^n c^n is wrong on {word!r}"
    for word in words("01", 4):
        if (mirror.run(word) == ACCEPT) != (word == word[::-1]):
            return f"the system for palindromes is wrong on {word!r}"
    return None


@claim(
    "append/longer-tape",
    title="appending simulates a machine that uses c n cells",
    source=f"{PAPER}, section 5.1, Prop. 5.4",
    expected="tested",
)
def longer_tape() -> Procedure:
    """A machine that uses c n cells on a word of n letters also runs from the raw word, with c of its cells in each
    token. That is the usual compression of a tape, which append/raw-input leaves out."""
    scope = (
        "as tables, a^n b^n c^n on every word of up to 3 letters and two of 6, and a machine that uses 2n + 1 cells on "
        "every word of up to 4"
    )
    return Tested(scope, failure)
