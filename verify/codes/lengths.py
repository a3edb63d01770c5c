"""The lengths of the codes, as terms. The encoders evaluate these terms, and the arithmetic lemmas are about them."""

from ..authoring.writing import recursive
from ..kernel.arithmetic.evaluation import Evaluator
from ..kernel.arithmetic.reals import Scalar
from ..kernel.language.functions import Defined
from ..kernel.language.nodes import walk
from ..kernel.language.terms import Symbol, Term, when
from ..kernel.limits import Work

power = recursive("power", lambda power, n: when(n <= 0, 1, 2 * power(n - 1)))  # of two
factorial = recursive("factorial", lambda factorial, n: when(n <= 0, 1, n * factorial(n - 1)))

# The least exponent from k upwards whose power reaches n. The kernel wants a counter that falls, and n tries suffice.
exponent = recursive(
    "exponent",
    lambda exponent, tries, k, n: when(tries <= 0, k, when(n <= power(k), k, exponent(tries - 1, k + 1, n))),
)
ceil_log2 = recursive("ceil_log2", lambda _, n: exponent(n, 0, n))
floor_log2 = recursive("floor_log2", lambda _, n: ceil_log2(n + 1) - 1)

# A net has W non-zeros. Its alphabet is the multiples of delta from -m delta to m delta, and zero needs no code.
gamma_bits = recursive("gamma_bits", lambda _, W: 2 * floor_log2(W + 1) + 1)  # Elias's gamma code of W + 1
layer_bits = recursive("layer_bits", lambda _, W: ceil_log2(W))
unit_bits = recursive("unit_bits", lambda _, W: ceil_log2(2 * W + 4))  # 2W + 3 units, and the bias
value_bits = recursive("value_bits", lambda _, m: ceil_log2(2 * m))
body_bits = recursive(
    "body_bits", lambda _, W, m: layer_bits(W) + W * (layer_bits(W) + 2 * unit_bits(W) + value_bits(m))
)
code_bits = recursive("code_bits", lambda _, W, m: gamma_bits(W) + body_bits(W, m))

lehmer_bits = recursive("lehmer_bits", lambda _, N: ceil_log2(factorial(N)))

DEPTH = 24  # of the calls that are in progress at once


class Postponed(Exception):
    """A call, by its symbol and arguments, that must be evaluated first."""


class Shallow(Evaluator):
    """The kernel's evaluator, which remembers each call. This one gives up on a call that lies too deep."""

    depth = 0

    def apply(self, symbol: Symbol, args: tuple[Scalar, ...]) -> Scalar:
        if self.depth == DEPTH:
            raise Postponed(symbol, args)
        self.depth += 1
        try:
            return super().apply(symbol, args)
        finally:
            self.depth -= 1


def evaluate(length: Term) -> int:
    """The value of a term with no unknowns, however deep its recursion goes."""
    evaluator = Shallow({node.symbol: node for node in walk(length) if isinstance(node, Defined)}, Work())
    waiting: list[Postponed] = []
    while True:
        try:
            while waiting:
                symbol, args = waiting[-1].args
                evaluator.callable(symbol)(*args)
                waiting.pop()
            return evaluator.integer(length, "a length")
        except Postponed as call:
            waiting.append(call.with_traceback(None))
