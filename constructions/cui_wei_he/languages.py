"""Four languages that are not regular, each as a test on words and as a Turing machine of ours that decides it.

A machine starts on the word's first letter, needs one blank cell on either side, and accepts in the state ACCEPT.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from verify.systems import Machine, Rule, parse_machine

ACCEPT = "halt-accept"


@dataclass(frozen=True)
class Language:
    name: str
    description: str
    letters: str
    has: Callable[[str], bool]
    machine: Callable[[], Machine]

    @property
    def short(self) -> str:
        return "binary addition" if self.name == "addition" else self.description


def is_copy(word: str) -> bool:
    return len(parts := word.split("#")) == 2 and parts[0] == parts[1]


def is_palindrome(word: str) -> bool:
    return len(parts := word.split("#")) == 2 and parts[0] == parts[1][::-1]


def is_sum(word: str) -> bool:
    found = re.fullmatch("([01]+)#([01]+)#([01]+)", word)
    return found is not None and int(found[1], 2) + int(found[2], 2) == int(found[3], 2)


def is_anbncn(word: str) -> bool:
    return word == "".join(letter * (len(word) // 3) for letter in "abc")


# In Morphett's text. Each letter of x is crossed out, carried past the #, and matched with the first one left there.
COPIES = """
0     0 X r have0
0     1 X r have1
0     # # r end
have0 0 0 r have0
have0 1 1 r have0
have0 # # r want0
have1 0 0 r have1
have1 1 1 r have1
have1 # # r want1
want0 X X r want0
want0 0 X l back
want1 X X r want1
want1 1 X l back
back  X X l back
back  # # l home
home  X X r 0
home  * * l home
end   X X r end
end   _ _ * halt-accept
"""

# Equal letters are erased from both ends until the # stands alone.
PALINDROMES = """
0     0 _ r have0
0     1 _ r have1
0     # # r end
have0 _ _ l want0
have0 * * r have0
have1 _ _ l want1
have1 * * r have1
want0 0 _ l back
want1 1 _ l back
back  _ _ r 0
back  * * l back
end   _ _ * halt-accept
"""

# Each sweep crosses out one a, one b and one c.
THREE_COUNTS = """
0    a A r b
0    B B r end
0    _ _ * halt-accept
b    a a r b
b    B B r b
b    b B r c
c    b b r c
c    C C r c
c    c C l back
back A A r 0
back * * l back
end  B B r end
end  C C r end
end  _ _ * halt-accept
"""


def adder() -> Machine:
    """Checks the form; then each sweep leftwards crosses out the last digits of z, y and x, and keeps the balance."""
    rules: dict[tuple[str, str | None], Rule | None] = {}
    for numeral, end, after in (("x", "#", "start y"), ("y", "#", "start z"), ("z", "_", "take z 0")):
        for state in (f"start {numeral}", f"in {numeral}"):
            rules |= {(state, digit): Rule(None, 1, f"in {numeral}") for digit in "01"}
        rules[f"in {numeral}", end] = Rule(None, 1 if end == "#" else -1, after)
    for numeral, sign, most, following in (
        ("z", -1, (0, 1), "y"),
        ("y", 1, (-1, 0, 1), "x"),
        ("x", 1, (-1, 0, 1, 2), ""),
    ):
        for balance in most:
            rules[f"take {numeral} {balance}", "X"] = Rule(None, -1, f"take {numeral} {balance}")
            for digit in (0, 1):
                new = balance + sign * digit
                rules[f"take {numeral} {balance}", str(digit)] = Rule("X", -1, f"skip {numeral} {new}")
                rules[f"skip {numeral} {new}", None] = Rule(None, -1, f"skip {numeral} {new}")
                turn = Rule(None, 1, f"done {new // 2}") if new % 2 == 0 else None
                edge = ("#", Rule(None, -1, f"take {following} {new}")) if following else ("_", turn)
                rules[f"skip {numeral} {new}", edge[0]] = edge[1]
                if digit == 0 and edge[1]:  # a missing digit is 0
                    rules[f"take {numeral} {balance}", edge[0]] = edge[1]
    for carry in (0, 1):
        rules |= {(f"done {carry}", digit): Rule(None, 1, f"more {carry}") for digit in "01"}
        rules |= {(state, None): Rule(None, 1, state) for state in (f"done {carry}", f"more {carry}")}
        rules[f"more {carry}", "_"] = Rule(None, -1, f"take z {carry}")
        rules[f"done {carry}", "_"] = None if carry else Rule(None, 0, ACCEPT)
    return Machine("start x", "_", rules)


COPY = Language("copy", "x#x", "01#", is_copy, lambda: parse_machine(COPIES))
PALINDROME = Language("palindrome", "x#x^R", "01#", is_palindrome, lambda: parse_machine(PALINDROMES))
ADDITION = Language("addition", "x#y#z for binary numerals with x + y = z", "01#", is_sum, adder)
ANBNCN = Language("anbncn", "a^n b^n c^n", "abc", is_anbncn, lambda: parse_machine(THREE_COUNTS))
