"""Softmax attention over diagrams of boxes: add up a term for each position that is seen, then divide."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import chain
from typing import TypeAlias

from .boxes import ORIGIN, TOTAL, Box, Boxes, Ends, ends
from .diagrams import Diagram, Forest, Merge

Offer: TypeAlias = tuple[Box, Box] | None  # a key and its value, or nothing to attend to
Offers: TypeAlias = tuple[tuple[Diagram[Offer], ...], ...]  # in groups, which only decide the order of the sum


def pair(key: Box, value: Box) -> Offer:
    return key, value


def only(present: bool, offer: Offer) -> Offer:
    return offer if present else None


def offers(
    forest: Forest, pairs: Sequence[Iterable[tuple[Diagram[Box], Diagram[Box]]]], start: int
) -> list[list[tuple[int, Diagram[Offer]]]]:
    """From the key and value of each token at each position, groups in which each position offers once on every word.

    If the tokens at a position depend on the word in different ways, one diagram of them all would be large. Then each
    token has a group, and offers nothing where another token stands.
    """
    cases = [[forest.apply(pair, *case) for case in at] for at in pairs]
    if all(len({case.shape for case in at if len(case.shape.levels) > 2}) < 2 for at in cases):
        return [[(u, forest.select(u - start, at)) for u, at in enumerate(cases)]]
    groups: dict[int, list[tuple[int, Diagram[Offer]]]] = {}
    for u, at in enumerate(cases):
        for token, case in enumerate(at):
            present = forest.variable(u - start, [other == token for other in range(len(at))])
            groups.setdefault(token, []).append((u, forest.apply(only, present, case)))
    return list(groups.values())


class Softmax:
    """Subtracting one number from all scores leaves their softmax as it is, so every `shift` is sound."""

    def __init__(self, boxes: Boxes, forest: Forest, add: Callable[..., Box], merge: Merge, scale: Ends) -> None:
        self.boxes, self.forest, self.add, self.merge = boxes, forest, add, merge
        self.score, self.weighted = forest.bound(boxes.score, scale), forest.bound(boxes.weighted)
        self.mean, self.sums = cache(self._mean), cache(self._sums)

    def _mean(self, query: Diagram[Box], offered: Offers) -> Diagram[Box]:
        sums = self.sums(self.shift(query, offered), query, offered)
        return self.forest.apply(self.forest.bound(self.boxes.mean), sums)

    def _sums(self, shift: int, query: Diagram[Box], offered: Offers) -> Diagram[Box]:
        """The weighted sum of the values, with the sum of the weights at TOTAL."""
        apply, term, sums = partial(self.forest.apply, merge=self.merge), self.forest.bound(self.term, shift), []
        for group in offered:
            constants_first = sorted([apply(term, query, offer) for offer in group], key=lambda d: len(d.leaves) > 1)
            sums.append(reduce(partial(apply, self.add), constants_first))
        return self.forest.fold(self.add, sums, self.merge)

    def term(self, shift: int, query: Box, offer: Offer) -> Box:
        if offer is None:
            return ORIGIN
        low, high = self.score(query, offer[0])
        term: Box = self.weighted((low - shift, high - shift), offer[1])
        return term

    def shift(self, query: Diagram[Box], offered: Offers) -> int:
        """Fixed point loses small weights, so look for a shift that keeps the total weight near 1 or above."""
        word: Mapping[int, int] = {}
        for _ in range(2):  # the top score on any word, and then on the word where that did worst
            top = max(self.scores([query.at(word)], [offer.at(word) for offer in chain(*offered)]))
            sums = self.sums(top, query, offered)
            lightest = min(sums.leaves, key=lambda box: ends(box)[TOTAL])
            if ends(lightest)[TOTAL][0] >= self.boxes.one // 4:
                return top
            word = sums.example(lightest)
        return min(self.scores(query.leaves, {leaf for offer in chain(*offered) for leaf in offer.leaves}))

    def scores(self, queries: Sequence[Box], offered: Iterable[Offer]) -> Iterable[int]:
        return (self.score(query, offer[0])[0] for offer in offered if offer for query in queries)
