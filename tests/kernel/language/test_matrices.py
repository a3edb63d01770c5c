"""Ill-formed matrices and nets, the rows of a matrix at one size, and what weights may depend on."""

from fractions import Fraction

import pytest

from tests.kernel.points import LOGIT, N, failing_goal, i, replay, tok, vocab
from verify import Token, Transformer, activation, block, eq, holds, known, run, when
from verify.kernel import words
from verify.kernel.arithmetic.evaluation import Evaluator
from verify.kernel.arithmetic.reals import rational
from verify.kernel.arithmetic.rounding import FloatFormat
from verify.kernel.errors import Malformed
from verify.kernel.language.functions import Unknown
from verify.kernel.language.matrices import POSITION, Block
from verify.kernel.language.terms import INV, term
from verify.kernel.limits import Work
from verify.kernel.networks.instances import Instance
from verify.kernel.statements.feedforward import Application, ReluNet, Unit

COPY, BACK = vocab.to(tok, eq), tok.to(vocab, eq)
NET = ReluNet([vocab], [COPY, -BACK])
APPLIED = Application(NET, vocab.fill(lambda j: 2 - 5 * j))
TABLE = known("t", [[0, 5], [7, 0]])


def rows(matrix, rounding=None):
    instance = Instance(Evaluator({TABLE.symbol: TABLE}, Work()), rounding)
    flat = instance.flatten(matrix, matrix.sources, matrix.targets)
    return [{column: rational(value) for column, value in row.items()} for row in flat]


ILL_FORMED = {
    "a block's name": (lambda: block("a b"), "not a name"),
    "a size that varies": (lambda: Block("b", (i,)), "not bound"),
    "a negative size": (lambda: rows(block("b", -1).fill(1)), "negative size"),
    "an entry of too few indices": (lambda: vocab.to(tok, lambda i: i), "function of 2 arguments"),
    "a bias inside a product": (lambda: COPY @ (BACK + vocab.fill(1)), "cannot have a bias"),
    "factors that do not meet": (lambda: COPY @ COPY, "reads the block"),
    "a number added": (lambda: COPY + 1, "only a matrix"),
    "a number added first": (lambda: 1 + COPY, "only a matrix"),
    "False added first": (lambda: False + COPY, "only a matrix"),
    "a product with *": (lambda: COPY * BACK, "with @"),
    "no layer": (lambda: ReluNet([vocab], []), "at least one layer"),
    "an input twice": (lambda: ReluNet([vocab, vocab], [COPY]), "each block once"),
    "a layer that peeks": (lambda: ReluNet([vocab], [COPY * Token("a", below=2)]), "layer 1 depends on the input"),
    "layers that do not meet": (lambda: ReluNet([vocab], [COPY, COPY]), "layer 2 reads the block"),
    "an application's name": (lambda: Application(NET, vocab.fill(1), "a b"), "not a name"),
    "a matrix as an input": (lambda: Application(NET, BACK), "reads the block"),
    "an input of another block": (lambda: Application(NET, tok.fill(1)), "not in the net's inputs"),
    "a position in an input": (lambda: Application(NET, vocab.fill(POSITION)), "not bound"),
    "an activation in an input": (lambda: Application(NET, vocab.fill(LOGIT(0, 0))), "depend on an activation"),
    "a site that is not there": (lambda: Unit(APPLIED, "layer 2", vocab), "no site"),
    "a block that is not there": (lambda: Unit(APPLIED, "layer 1", vocab), "no block"),
}


@pytest.mark.parametrize("name", ILL_FORMED)
def test_ill_formed(name):
    make, reason = ILL_FORMED[name]
    with pytest.raises(Malformed, match=reason):
        make()


def test_sums_and_multiples_list_no_zero():
    assert rows(sum([COPY, COPY])) == [{0: 2}, {1: 2}] and rows(COPY - COPY) == [{}, {}]
    assert rows((COPY @ BACK) * 3) == [{0: 3}, {1: 3}]


def test_a_weight_is_rounded_once_after_its_products():
    small, third = FloatFormat(3, -6, 448), Fraction(1, 3)
    assert rows(COPY * third, small)[0] == {0: Fraction(11, 32)}
    assert rows((COPY * third) @ (BACK * 45), small)[0] == rows((COPY * 45) @ (BACK * third), small)[0] == {0: 15}
    assert rows((COPY * third) @ (BACK * 9) + vocab.to(vocab, -3), small)[0] == {1: -3}
    assert rows((COPY * 9) @ (BACK * third) + vocab.to(vocab, -3), small)[0] == {1: -3}


@pytest.mark.parametrize(
    ("entry", "wanted"),
    [
        (lambda i, j: when(j == i, 3, 1), [{0: 3, 1: 1}, {0: 1, 1: 3}]),
        (lambda i, j: (j == i - 1) + (j == i + 1), [{1: 1}, {0: 1}]),
        (lambda i, j: (j == i) + j, [{0: 1, 1: 1}, {1: 2}]),
        (lambda i, j: i == 0, [{0: 1, 1: 1}, {}]),
        (lambda i, j: term(0) == i, [{0: 1, 1: 1}, {}]),
        (lambda i, j: j + 1 == i + 1, [{0: 1}, {1: 1}]),
        (lambda i, j: j == i / 2, [{0: 1}, {}]),
        (lambda i, j: i / 2 == Fraction(1, 2), [{}, {0: 1, 1: 1}]),
        (lambda i, j: TABLE(0, i), [{}, {0: 5, 1: 5}]),
        (lambda i, j: TABLE(i, j), [{1: 5}, {0: 7}]),
        (lambda i, j: TABLE(i, i) + TABLE(0, i), [{}, {0: 5, 1: 5}]),
        (lambda i, j: TABLE(j, j) + TABLE(1 - j, j), [{0: 7, 1: 5}] * 2),
    ],
)
def test_only_zeros_are_skipped(entry, wanted):
    assert rows(vocab.to(tok, entry)) == wanted


def test_each_site_of_a_relu_net():
    given, hidden, output = (Unit(APPLIED, *x) for x in (("input", vocab), ("layer 1", tok), ("output", vocab)))
    statement = holds((given(1) == -3) & (hidden(0) == 2) & (hidden(1) == 0) & (output(0) == -2))
    assert replay(statement) is None and failing_goal(statement) is None
    assert failing_goal(holds(0 * output(N) == 0), N=2) == "well defined"
    assert APPLIED.in_words()[2:] == [
        "  layer 1, then ReLU",
        "    vocab[i] -> tok[j]: [i == j]",
        "  layer 2",
        "    tok[i] -> vocab[j]: -[i == j]",
    ]


def test_a_unit_that_the_input_does_not_reach_keeps_its_bias():
    layers = [vocab.to(tok, lambda i, j: j == 0) + tok.fill(lambda j: 4 * j), BACK, COPY]
    hidden = Unit(applied := Application(ReluNet([vocab], layers), vocab.fill(1)), "layer 1", tok)
    assert replay(holds((hidden(0) == 2) & (hidden(1) == 4) & (Unit(applied, "layer 2", vocab)(1) == 4))) is None


def test_a_position_term_is_rounded_before_it_is_added():
    net = Transformer(embed=COPY * -3, layers=[], unembed=BACK, causal=True, position=tok.fill(Fraction(301, 100)))
    assert replay(holds(activation(run(net, 0, rounding=FloatFormat(3, -6, 448)), "embedding", tok)(0, 0) == 0)) is None


def test_a_row_past_the_end_of_a_table_is_not_zero():
    with pytest.raises(Malformed, match="has no cell"):
        rows(vocab.to(tok, lambda i, j: TABLE(i + 1, j)))


def test_words_that_could_mislead():
    assert words.show(INV(Fraction(1, 2))) == "1 / (1/2)"
    assert words.show(LOGIT(0, 1)) == "<vocab at logits of net>(0, 1)"
    assert words.meaning(TABLE) == "t is the table on [2] x [2]: 0,1: 5; 1,0: 7; else 0"
    assert (
        words.domain(Unknown("input", "u", (), "int", term(1), False, term(3), True)) == "u in the integers in [1, 3)"
    )


def test_a_product_of_exact_factors_is_rounded():
    net = Transformer(embed=COPY * 3, layers=[], unembed=BACK * Fraction(11, 8), causal=True)
    assert replay(holds(activation(run(net, 0, rounding=FloatFormat(3, -6, 448)), "logits", vocab)(0, 0) == 4)) is None
