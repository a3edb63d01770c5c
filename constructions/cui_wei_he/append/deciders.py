"""Our machines for x#x, x#x^R and a^n b^n c^n decide those languages, on every word and within its cells.

With the simulation of each machine, that is Proposition 5.4 at work: the appending manager decides languages that no
summarising one can.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from verify import Claim, Formula, Term, Value, all_of, implies, recursive, when
from verify.hints import Var

from ...hinting import Prover, by_induction
from .. import PAPER
from ..languages import ACCEPT, ANBNCN, COPY, PALINDROME
from .invariants import Decider, Now, Phase, letter, n


@dataclass(frozen=True)
class Stretch:
    """The longest stretch of letters from `start` that pass a test. It ends just before `end`."""

    name: str
    start: Value
    test: Callable[[Term], Formula]

    @cached_property
    def up_to(self) -> Callable[[Value], Term]:
        def end(end: Callable[[Term], Term], p: Term) -> Term:
            return when(p <= 0, self.start, when((end(p - 1) == p - 1) & self.test(letter(p - 1)), p, end(p - 1)))

        return recursive(self.name, end)

    @property
    def end(self) -> Term:
        return self.up_to(n)

    def prove(self, prover: Prover, earlier: list[str]) -> str:
        p, x = Var("p"), Var("x")

        def facts(p: Term) -> Formula:
            end = self.up_to(p)
            inside, longest = (x >= self.start) & (x < end), implies(end < p, ~self.test(letter(end)))
            return all_of(
                end >= self.start, (end <= p) | (end == self.start), implies(inside, self.test(letter(x))), longest
            )

        so_far = f"{self.name} so far"
        by_induction(prover, so_far, implies(p >= 0, facts(p)), p, self.up_to(p), use=earlier, hide=[letter])
        prover.prove(self.name, facts(n), use=[(so_far, {"p": n})], hide=[letter])
        return self.name


BEFORE_MARK = Stretch("end_of_x", 0, lambda letter: letter != 2)  # the letters are 0, 1 and #
half = BEFORE_MARK.end


def two_halves(
    partner: Callable[[Term], Term],
) -> tuple[Callable[[Value], Term], Formula, Callable[[Prover], list[str]]]:
    """The word is x, # and as many letters again, among which each letter of x has an equal partner."""
    mismatches = recursive(
        "mismatches", lambda count, k: when(k <= 0, 0, count(k - 1) + (letter(k - 1) != letter(partner(k - 1))))
    )

    def facts(prover: Prover) -> list[str]:
        j, k = Var("j"), Var("k")
        rising = implies(k >= 0, k <= j, mismatches(k) <= mismatches(j))
        prover.prove("ever more", rising, unfold=[mismatches(j)], measure=j - k, induct=[{j: j - 1}], hide=[letter])
        one_more = mismatches(k + 1) == mismatches(k) + (letter(k) != letter(partner(k)))
        claim = implies(k >= 0, one_more & implies(k < half, mismatches(k + 1) <= mismatches(half)))
        prover.prove(
            "a round", claim, use=[("ever more", {"k": k + 1, "j": half})], unfold=[mismatches(k + 1)], hide=[letter]
        )
        return [BEFORE_MARK.prove(prover, []), "a round"]

    return mismatches, (n == 2 * half + 1) & (mismatches(half) == 0), facts


def copy() -> Decider:
    mismatches, member, facts = two_halves(lambda i: half + 1 + i)

    def phases(now: Now) -> dict[str, Phase]:
        head, x, k, _ = now
        matched = all_of(k <= half, mismatches(k) == 0, (k == 0) | (half + k < n))

        def phase(*tests: Formula, carries: int = 0, steps: Term = head) -> Phase:
            crossed = (x >= 0) & (x < k + carries) | (x > half) & (x <= half + k)
            return Phase(all_of(matched, *tests), {"X": crossed}, steps)

        found = {
            "0": phase(head == k),
            "back": phase(k >= 1, half <= head, head < half + k, steps=-head - 2),
            "home": phase(k >= 1, k - 1 <= head, head < half, steps=-head - 2),
            "end": phase(k == half, half < head, head <= 2 * half + 1),
            ACCEPT: phase(member, steps=head + 1),
        }
        for bit in (0, 1):
            carrying = (k < half) & (letter(k) == bit)
            found[f"have{bit}"] = phase(carrying, k < head, head <= half, carries=1)
            found[f"want{bit}"] = phase(carrying, half < head, head <= half + k + 1, carries=1)
        return found

    return Decider(COPY, member, phases, facts)


def palindrome() -> Decider:
    mismatches, member, facts = two_halves(lambda i: n - 1 - i)

    def phases(now: Now) -> dict[str, Phase]:
        head, x, k, _ = now
        matched = all_of(k <= half, mismatches(k) == 0, 2 * k <= n)

        def phase(*tests: Formula, carries: int = 0, steps: Term = head) -> Phase:
            return Phase(all_of(matched, *tests), {"_": (x < k + carries) | (x >= n - k)}, steps)

        found = {
            "0": phase(head == k),
            "back": phase(k >= 1, k - 1 <= head, head < n - k, steps=-head - 2),
            "end": phase(k == half, 2 * k < n, head == k + 1),
            ACCEPT: phase(member, steps=head + 1),
        }
        for bit in (0, 1):
            carrying = all_of(k < half, 2 * k < n, letter(k) == bit)
            found[f"have{bit}"] = phase(carrying, k < head, head <= n - k, carries=1)
            found[f"want{bit}"] = phase(carrying, head == n - 1 - k, carries=1, steps=head + 2)
        return found

    return Decider(PALINDROME, member, phases, facts)


def anbncn() -> Decider:
    a_s = Stretch("end_of_as", 0, lambda letter: letter == 0)
    b_s = Stretch("end_of_bs", a_s.end, lambda letter: letter == 1)
    c_s = Stretch("end_of_cs", b_s.end, lambda letter: letter == 2)
    A, B, C = a_s.end, b_s.end, c_s.end
    member = all_of(2 * A == B, 3 * A == C, n == C)

    def facts(prover: Prover) -> list[str]:
        names: list[str] = []
        for stretch in (a_s, b_s, c_s):
            names.append(stretch.prove(prover, names))
        return names

    def phases(now: Now) -> dict[str, Phase]:
        head, x, k, turn = now
        reached = when(k == 0, B, turn + 1)  # the c's before this place are crossed out
        # In looking for a c it passes b's, as in aabbcbc. Such a b is never crossed out, so the word is rejected.
        stray = all_of(B < C, n > C, letter(C) == 1)
        counted = all_of(k <= A, A + k <= B, reached <= n, (reached == B + k) & (reached <= C) | stray & (reached > C))

        def phase(*tests: Formula, extra: int = 0, steps: Term = head) -> Phase:
            """`extra` letters are crossed out in this round so far."""
            marks = {
                "A": (x >= 0) & (x < k + min(extra, 1)),
                "B": (x >= A) & (x < A + k + extra // 2),
                "C": all_of(x >= B, x < reached, letter(x) == 2),
            }
            return Phase(all_of(counted, *tests), marks, steps)

        passed = implies(reached <= x, x < head, letter(x) != 2)
        return {
            "0": phase(head == k),
            "b": phase(k < A, k < head, head <= A + k, extra=1),
            "c": phase(k < A, A + k < B, A + k < head, (head <= reached) | stray & (head > C), passed, extra=2),
            "back": phase(k >= 1, k - 1 <= head, steps=-head - 2),
            "end": phase(k == A, k >= 1, head > A, head <= reached, head <= C, (head <= 2 * A) | (2 * A == B)),
            ACCEPT: phase(member, steps=head + 1),
        }

    return Decider(ANBNCN, member, phases, facts)


def decides(decider: Decider) -> Claim:
    language = decider.language
    sentence = (
        f"Our Turing machine for {language.description}, which the transformer simulates in append/{language.name}, "
        "decides that language: on every word it stays within the word's cells and one more on either side, halts "
        "within (length + 1)(2 length + 4) steps, and accepts just if it should. The letters "
        f"{', '.join(language.letters)} are 0, 1, 2, and the machine accepts in the state {decider.state(ACCEPT)}."
    )
    return Claim(
        f"append/{language.name}-decides",
        decider.statement,
        sentence,
        f"{PAPER}, section 5.1, Prop. 5.4",
        hints=decider.hints,
        tokens=language.letters,
        title=f"our machine decides {language.short}",
    )


claims = [decides(decider()) for decider in (copy, palindrome, anbncn)]
