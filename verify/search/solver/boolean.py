"""Clause learning that remembers what each learned clause was derived from."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ...kernel.proof.literals import Literal


class Refutation:
    """Refutes a set of clauses. Where an assignment satisfies them all, `explain` gives one more that it breaks."""

    def __init__(self, clauses: Iterable[Iterable[Literal]], explain: Callable[[list[Literal]], Iterable[Literal]]):
        self.clauses, self.explain = [sorted(clause) for clause in clauses], explain
        self.parents: dict[int, set[int]] = {}  # of each learned clause
        self.watching: defaultdict[Literal, list[int]] = defaultdict(list)
        self.trail: list[Literal] = []
        self.decisions: list[int] = []  # where each level begins on the trail
        self.level: dict[Literal, int] = {}  # of the literals that are true
        self.reason: dict[Literal, int] = {}
        self.support: dict[Literal, set[int]] = {}  # the clauses behind each literal of level 0
        self.propagated = 0
        self.activity = {abs(literal): 0.0 for clause in self.clauses for literal in clause}
        self.queue = [(0.0, variable) for variable in sorted(self.activity)]
        self.phase: dict[int, Literal] = {}
        self.bump = 1.0

    def core(self) -> list[int]:
        """The clauses that a refutation needs, in order. Those in `parents` follow by unit propagation."""
        needed = self.search()
        for index in reversed(range(len(self.clauses))):
            if index in needed:
                needed |= self.parents.get(index, set())
        return sorted(needed)

    def search(self) -> set[int]:
        for index, clause in enumerate(self.clauses):
            self.watch(index)
            if len(clause) == 1 and clause[0] not in self.level and -clause[0] not in self.level:
                self.assign(clause[0], index)
        while True:
            conflict = self.propagate()
            if conflict is None:
                if self.decide():
                    continue
                conflict = self.attach(self.explain(self.trail))
                self.backtrack(self.level[-self.clauses[conflict][0]])
            if not self.decisions:
                return {conflict}.union(*(self.support[-literal] for literal in self.clauses[conflict]))
            self.learn(conflict)

    def watch(self, index: int) -> None:
        for literal in self.clauses[index][:2]:
            self.watching[literal].append(index)

    def attach(self, false_clause: Iterable[Literal]) -> int:
        self.clauses.append(sorted(false_clause, key=lambda literal: -self.level[-literal]))
        self.watch(len(self.clauses) - 1)
        return len(self.clauses) - 1

    def assign(self, literal: Literal, reason: int) -> None:
        self.trail.append(literal)
        self.level[literal], self.reason[literal], self.phase[abs(literal)] = len(self.decisions), reason, literal
        if not self.decisions:
            self.support[literal] = {reason}.union(*(self.support[-x] for x in self.clauses[reason] if x != literal))

    def decide(self) -> bool:
        while self.queue:
            _, variable = heapq.heappop(self.queue)
            if variable not in self.level and -variable not in self.level:
                self.decisions.append(len(self.trail))
                self.assign(self.phase.get(variable, -variable), -1)
                return True
        return False

    def backtrack(self, level: int) -> None:
        if level < len(self.decisions):
            for literal in self.trail[self.decisions[level] :]:
                del self.level[literal]
                heapq.heappush(self.queue, (-self.activity[abs(literal)], abs(literal)))
            del self.trail[self.decisions[level] :], self.decisions[level:]
            self.propagated = min(self.propagated, len(self.trail))

    def propagate(self) -> int | None:
        """Follow the two watched literals of each clause. Returns a clause that is false, if one becomes so."""
        true = self.level
        while self.propagated < len(self.trail):
            false = -self.trail[self.propagated]
            self.propagated += 1
            watchers, self.watching[false] = self.watching[false], []
            for place, index in enumerate(watchers):
                clause = self.clauses[index]
                if len(clause) > 1 and clause[0] == false:
                    clause[0], clause[1] = clause[1], false
                if clause[0] not in true and self.move_watch(clause):
                    self.watching[clause[1]].append(index)
                    continue
                self.watching[false].append(index)
                if -clause[0] in true:
                    self.watching[false] += watchers[place + 1 :]
                    return index
                if clause[0] not in true:
                    self.assign(clause[0], index)
        return None

    def move_watch(self, clause: list[Literal]) -> bool:
        for place in range(2, len(clause)):
            if -clause[place] not in self.level:
                clause[1], clause[place] = clause[place], clause[1]
                return True
        return False

    def learn(self, conflict: int) -> None:
        """Resolve back to the first literal through which this level's conflict passes."""
        parents: set[int] = set()
        seen: set[Literal] = set()
        earlier: list[Literal] = []
        open_here, reason, trail = 0, conflict, reversed(self.trail)
        while True:
            parents.add(reason)
            for literal in self.unseen(self.clauses[reason], seen):
                if (level := self.level[-literal]) == 0:
                    parents |= self.support[-literal]
                elif level < len(self.decisions):
                    earlier.append(literal)
                else:
                    open_here += 1
            last = next(literal for literal in trail if -literal in seen)
            if (open_here := open_here - 1) == 0:
                break
            reason = self.reason[last]
        index = self.attach([-last, *earlier])
        self.parents[index], self.bump = parents, self.bump * 1.03
        if self.bump > 1e100:
            self.activity = {variable: score / self.bump for variable, score in self.activity.items()}
            self.queue, self.bump = sorted((-score, variable) for variable, score in self.activity.items()), 1.0
        self.backtrack(max((self.level[-literal] for literal in earlier), default=0))
        self.assign(-last, index)

    def unseen(self, clause: Sequence[Literal], seen: set[Literal]) -> list[Literal]:
        """The false literals of the clause that this conflict has not met yet."""
        found = [literal for literal in clause if literal not in seen and -literal in self.level]
        seen.update(found)
        for literal in found:
            self.activity[abs(literal)] += self.bump
        return found
