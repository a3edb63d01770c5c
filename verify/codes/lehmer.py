"""The Lehmer code: a permutation of 0 to N - 1 as its rank in dictionary order, in ceil(log2 N!) bits."""

from collections.abc import Sequence

from ..kernel.errors import Malformed
from ..support import limits
from .lengths import evaluate, lehmer_bits
from .prefix import binary, bits_in


class LehmerCode:
    """The code for permutations of this size. The size is a constant of the code, and is not written."""

    def __init__(self, size: int) -> None:
        if not 0 <= size <= limits.LEHMER_SIZE:
            raise Malformed(f"the size of a permutation must be from 0 to the limit of {limits.LEHMER_SIZE:,}")
        self.size, self.width = size, evaluate(lehmer_bits(size))

    def encode(self, permutation: Sequence[int]) -> str:
        unused, rank = list(range(self.size)), 0
        if sorted(permutation) != unused:
            raise Malformed(f"expected each of the integers from 0 to {self.size - 1} once")
        for image in permutation:
            rank = rank * len(unused) + unused.index(image)
            unused.remove(image)
        return binary(rank, self.width)

    def decode(self, text: str) -> tuple[int, ...]:
        if len(bits := bits_in(text)) != self.width:
            raise Malformed(f"the code of a permutation of {self.size} has {self.width:,} bits, not {len(bits):,}")
        rank, digits = int("0" + bits, 2), []
        for base in range(1, self.size + 1):
            rank, digit = divmod(rank, base)
            digits.append(digit)
        if rank:
            raise Malformed(f"the bits are a rank beyond the last permutation of {self.size}")
        unused = list(range(self.size))
        return tuple(unused.pop(digit) for digit in reversed(digits))
