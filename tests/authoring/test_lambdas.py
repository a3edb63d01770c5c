"""A function of indices means what its Python says, or is bad input."""

import functools
from collections import Counter, defaultdict
from fractions import Fraction

import numpy
import pytest
import sympy

from tests.common import check, point, settle
from verify import (
    Input,
    Length,
    Malformed,
    Size,
    Token,
    Tokens,
    Transformer,
    activation,
    block,
    blocks,
    eq,
    forall,
    from_rows,
    holds,
    known,
    lemma,
    outputs,
    positional,
    recursive,
    relu_net,
    run,
    run_word,
    total,
    when,
)
from verify.authoring.lookups import no_lookups
from verify.kernel import codec
from verify.kernel.certificates import Witness
from verify.kernel.errors import Rejected
from verify.looped import loop, looped_net, prints
from verify.systems import AnyAnswers, appending, decoded, memory, watch

W = known("W", [[0, 5], [7, 0]])
n, K, x = Length("n"), Size("K"), Input("x")
w = Tokens("w", n, below=2)
source, out = block("source", 3), block("out")
vocab, tok = blocks("vocab tok", 2)
echo = Transformer(vocab.to(tok, eq), [], tok.to(vocab, eq), causal=True)


def is_exactly(value, number):
    return [settle(holds(value == number + off)).verdict for off in (0, 1)] == ["proved", "refuted"]


def has_weights(entry, weights):
    (y,) = outputs(relu_net(source, source.to(out, entry)), 1, 100, 10_000)
    return is_exactly(y, sum(weight * 100**place for place, weight in enumerate(weights)))


def row_sum(r):
    return total("row", lambda i: W(r, i), up_to=2)(2)


def test_a_total_does_not_capture_the_index_of_one_around_it():
    assert is_exactly(total("all", lambda i: row_sum(i), up_to=2)(2), 12)


def test_three_totals_that_all_use_one_name():
    def inner(a, b):
        return total("inner", lambda i: 4 * a + 2 * b + i, up_to=2)(2)

    def middle(a):
        return total("middle", lambda i: inner(a, i), up_to=2)(2)

    assert is_exactly(total("cube", lambda i: middle(i), up_to=2)(2), 28)


def test_an_inner_range_may_depend_on_an_index_that_the_summand_does_not_mention():
    triangle = total("a", lambda r: total("b", lambda i: total("c", lambda k: i + k)(2), up_to=r)(r), up_to=3)
    assert is_exactly(triangle(3), 1 + (1 + 3))


def test_a_bound_and_a_recursion_may_mention_an_outer_index():
    def below(r):
        return total("below", lambda i: i + 1, up_to=r)(r)

    def power(r):
        return recursive("power", lambda power, i: when(i <= 0, 1, r * power(i - 1)))(2)

    assert is_exactly(total("sums", lambda i: below(i), up_to=3)(3), 0 + 1 + 3)
    assert is_exactly(total("squares", lambda i: power(i), up_to=3)(3), 0 + 1 + 4)


def test_a_total_does_not_capture_the_row_of_a_matrix():
    assert has_weights(lambda r: total("s", lambda i: r)(3), [0, 3, 6])


def test_a_total_does_not_capture_a_position_or_a_length():
    position = positional(lambda at, length: tok.fill(total("s", lambda p: at)(2) + total("t", lambda n: length)(2)))
    net = Transformer(vocab.to(tok, 0), [], tok.to(vocab, eq), causal=True, position=position)
    assert is_exactly(activation(run(net, 0, 0, 0), "embedding", tok)(2, 0), 2 * 2 + 2 * 3)


def test_a_total_does_not_capture_the_index_of_an_assumption():
    rows = forall([2], lambda i: row_sum(i) <= K)
    statement = holds(K < 0, where=[rows])
    assert check(statement, Witness(point(statement, K=7))).verdict == "refuted"
    with pytest.raises(Rejected, match="break 'assumption 1'"):
        check(statement, Witness(point(statement, K=6)))


def test_a_total_of_two_arguments_is_bounded_where_its_summand_needs_that():
    ones = total("ones", lambda i: w(i), up_to=n)
    repeated = total("repeated", lambda t, i: ones(t), up_to=n)
    p = Token("p", below=n)
    assert settle(holds(repeated(p, 1) == ones(p))).verdict == "proved"
    with pytest.raises(Malformed, match="no meaning"):
        settle(holds(repeated(n + 1, 1) >= 0))


@pytest.mark.parametrize(
    "build",
    [
        lambda: total("s", lambda j: outputs(relu_net(source, source.to(out, 1)), j, 0, 0)[0], sort="real"),
        lambda: total("s", lambda p: activation(run(echo, p, 0), "logits", vocab)(1, 0), sort="real"),
        lambda: total("s", lambda p: activation(run_word(echo, 2, lambda i: p), "logits", vocab)(1, 0), sort="real"),
        lambda: forall([2], lambda i: outputs(relu_net(source, source.to(out, 1) * i), 1, 0, 0)[0] >= 0),
    ],
)
def test_a_network_cannot_depend_on_an_outer_index(build):
    with pytest.raises(Malformed, match="not bound there"):
        build()


def test_an_index_that_escapes_its_function_is_refused():
    kept = []
    source.fill(lambda j: kept.append(j) or 1)
    with pytest.raises(Malformed, match="not bound there"):
        source.fill(lambda j: kept[0])


def or_zero(i):
    try:
        return [4, 5, 6][i]
    except Exception:
        return 0


@functools.cache
def cached_question(i):
    return 1 if i in {1} else 0


ZERO = 0
COUNTER = iter(range(10**6))
LOOKUPS = [
    lambda i: 1 if i in {0, 1} else 0,
    lambda i: 1 if i + 1 not in {1000} else 0,
    lambda i: {0: 5, 1: 7}.get(i, 0),
    lambda i: {0: 5, 1: 7}[i],
    lambda i: defaultdict(int, {77: 5})[i],
    lambda i: Counter([1, 1])[i],
    lambda i: 1 if (i, 0) in {(2, 0)} else 0,
    lambda i: 1 if W(0, 1) in {5} else 0,
    lambda i: 1 if K in frozenset([1]) else i,
    cached_question,
    lambda i: int({77}.issuperset([i])),
]
OTHER_QUESTIONS = [
    lambda i: 1 if i is ZERO else 0,
    lambda i: when(i >= 0, 1 if i is ZERO else 0, 0),
    lambda i: (i > 1) * (5 if isinstance(i, int) else 0),
    lambda i: 1 if type(i) is int else 0,
    lambda i: 1 if str(i) == "2" else 0,
    lambda i: ~(i == 0) + len(f"{i + 1}"),
    lambda i: len({i} & {1}),
    lambda i: K * len({i, 1}),
    lambda i: next(COUNTER),
    lambda i: int(numpy.isscalar(i)),
    lambda i: total("s", lambda k: 1 if k is i else 0)(3),
    lambda i: when(K == 1000, 4 if str(i) == "0" else 1, 0),
    lambda i: total("s", lambda k: when(k == 70, 1 if i is ZERO else 0, 0))(K),
    or_zero,
]
BINDERS = {
    "matrix": lambda f: source.to(out, f),
    "vector": source.fill,
    "total": lambda f: total("t", f),
    "recursive": lambda f: recursive("r", lambda _, i: f(i)),
    "domain": lambda f: recursive("r", lambda _, i: i, domain=lambda i: eq(f(i), 0) | eq(f(i), 2)),
    "position": lambda f: positional(lambda p, _: out.fill(f(p))),
    "word": lambda f: run_word(echo, n, f),
    "watched word": lambda f: watch(appending(1, [0]), AnyAnswers(known("answers", [1])), n, f),
    "memory": lambda f: memory(f, lambda t: t, lambda t: t).process(W),
}
TESTS = {
    "forall": lambda f: forall([K], f),
    "lemma": lambda f: lemma(lambda i: f(i) & (w(i) >= 0)),
    "prints": lambda f: prints(loop(looped_net(blocks("a b c"), block("a").fill(1))), 1, 3, lambda _, j: f(j), steps=1),
    "halting": lambda f: appending(2, f).process(W),
    "windows": lambda f: decoded(echo, 1, f),
}


@pytest.mark.parametrize("entry", LOOKUPS)
def test_a_symbol_cannot_be_looked_up(entry):
    with pytest.raises(Malformed, match=r"test_lambdas.py:\d+ a symbolic value is looked up.*known\(name, values\)"):
        source.to(out, entry)


@pytest.mark.parametrize("entry", OTHER_QUESTIONS)
def test_a_function_that_differs_from_its_term_is_named(entry):
    with pytest.raises(Malformed, match=r"the (lambda|function or_zero) at test_lambdas.py:\d+ .*write when"):
        source.to(out, entry)


@pytest.mark.parametrize("binder", BINDERS.values(), ids=BINDERS)
def test_every_function_of_indices_is_tried(binder):
    binder(lambda i: when(i == 0, 1, 0))
    with pytest.raises(Malformed, match="called once, with symbols"):
        binder(lambda i: 1 if i is ZERO else 0)


@pytest.mark.parametrize("binder", TESTS.values(), ids=TESTS)
def test_every_test_of_indices_is_tried(binder):
    binder(lambda i: i == 0)
    with pytest.raises(Malformed, match="called once, with symbols"):
        binder(lambda i: eq(1 if i is ZERO else 0, 1))


@pytest.mark.parametrize(
    "entry",
    [
        lambda i: int(i),
        lambda i: [1, 2, 3][i],
        lambda i: max(i, 1),
        lambda i: sorted([i, 1])[0],
        lambda i: i in (0, 1),
        lambda i: i in range(2),
        lambda i: 0 <= i < 2,
        lambda i: numpy.where(i == 0, 1, 0).item(),
        lambda i: int(numpy.isin(i, [0, 1])),
        lambda i: int(numpy.argmax([i, 1])),
        lambda i: int(numpy.count_nonzero([i])),
        lambda i: numpy.maximum(i, 1),
        lambda i: numpy.sign(i),
    ],
)
def test_other_questions_get_no_answer(entry):
    with pytest.raises((Malformed, ValueError)):  # NumPy may put an error of its own in place of ours
        source.to(out, entry)


@functools.cache
def shifted(i):
    return i + 1


def remembered_by_default(i):
    memory, lists = {}, defaultdict(list)
    lists[i].append(i)
    return memory.setdefault(i, 2 * i) + sum(lists[i])


def remembered(i):
    memory = {}
    if i not in memory:
        memory[i] = 2 * i
    return memory[i]


@pytest.mark.parametrize(
    ("entry", "weights"),
    [
        (lambda i: ~(i == 0), [0, 1, 1]),
        (lambda i: ~(Fraction(1, 2) * i == 1) * 3, [3, 3, 0]),
        (lambda i: ~((i == 0) | (i == 2)), [0, 1, 0]),
        (lambda i: i / 3, [0, Fraction(1, 3), Fraction(2, 3)]),
        (lambda i: i / 10 + Fraction(2, 10) == Fraction(3, 10), [0, 1, 0]),
        (lambda i: when(i == 0, 0, 2 / i), [0, 2, 1]),
        (lambda i: when(i < 2, W(i, 1 - i), 9), [5, 7, 9]),
        (lambda i: numpy.uint8(200) * i, [0, 200, 400]),
        (lambda i: -(i > 0) + (1 - i) ** 2, [1, -1, 0]),
        (lambda i: [4, 5, 6][i] if isinstance(i, int) else known("T", [4, 5, 6])(i), [4, 5, 6]),
        (lambda i, scale=2: scale * i, [0, 2, 4]),
        (lambda i: when(i == K, i, i), [0, 1, 2]),
        (shifted, [1, 2, 3]),
        (remembered, [0, 2, 4]),
        (remembered_by_default, [0, 3, 6]),
        (lambda i: ~(i == sympy.Integer(1)), [1, 0, 1]),
        (lambda i: sum(numpy.array([100, 1], dtype=numpy.int8) * i), [0, 101, 202]),
        (lambda i: sum(numpy.array([1], dtype=numpy.uint8) - i), [1, 0, -1]),
    ],
)
def test_what_is_right_on_symbols_stays_right(entry, weights):
    assert has_weights(entry, weights)


def test_a_cache_is_not_left_with_samples():
    source.fill(lambda i: ~(shifted(i + 40) == 0))
    assert type(shifted(40)) is int


def test_an_unknown_cannot_be_looked_up_outside_a_function_either():
    with pytest.raises(Malformed, match="looked up"), no_lookups():
        holds(x <= {1: 5}.get(K, 0))
    with no_lookups():
        coefficients = dict(zip([x, K], [2, 3], strict=True))
        assert coefficients[x] + coefficients.get(K, 0) == 5


NUMBERS, TALLY = {1: 5, 2: 7}, Counter([1])


@pytest.mark.parametrize(
    "question",
    [
        lambda size: size in {1, 2},
        lambda size: size not in NUMBERS,
        lambda size: (size, 0) in {(1, 0), (2, 0)},
        lambda size: NUMBERS.get(size, 0),
        lambda size: {1: 5}.get(size, 0),
        lambda size: {1: 5, 2: 7}.get(size, 0),
        lambda size: TALLY[size],
        lambda size, table=NUMBERS: table.get(size),
    ],
)
def test_a_key_of_one_dict_is_still_not_found_among_numbers(question):
    size = Size("size")
    with no_lookups():
        labels, nested, memo = {size: "size"}, {0: {size: 1}}, {0: 0}
        assert (labels.get(size, NUMBERS[1]), nested[0][size], nested[0].get(size)) == ("size", 1, 1)
        assert {size: 1, 2: 3}.get(size) == 1
        assert size in (labels if labels else NUMBERS)
        if size not in memo:
            memo[size] = 1
    with pytest.raises(Malformed, match="looked up"), no_lookups():
        question(size)


def test_the_kernel_gets_its_own_hash_back():
    with pytest.raises(Malformed):
        source.to(out, LOOKUPS[0])
    assert type(x).__hash__ is object.__hash__


def test_pythons_own_truth_values_are_refused():
    with pytest.raises(Malformed, match="expected a test"):
        source.to(out, lambda i: when(i is ZERO, 1, 0))


@pytest.mark.parametrize("count", [200, 1100])
def test_a_long_sum_is_not_too_deep(count):
    inputs = [Input(f"x{k}", min=0, max=1) for k in range(count)]
    either = functools.reduce(lambda a, b: a | b, [y > 0 for y in inputs])
    assert len(codec.reread(holds((sum(inputs) > 0) | ~either)).unknowns) == count
    assert len(codec.reread(source.fill(lambda j: sum(j * y for y in inputs))).parts[0].entry.operands) == count


def test_a_long_sum_keeps_its_value():
    assert is_exactly(sum(when(x > k, k, k) for k in range(200)), 199 * 100)


def test_many_weights_written_out_become_a_table(monkeypatch):
    monkeypatch.setattr("verify.authoring.writing.LARGEST_SPELT_OUT", 3)
    grid = block("grid", 2, 1)
    net = relu_net(source, from_rows([[1, 2], [0, 3], [Fraction(1, 2), 5]], source, grid))
    assert is_exactly(outputs(net, 1, 10, 100)[0], 51) and is_exactly(outputs(net, 1, 10, 100)[1], 532)
    with pytest.raises(Malformed, match="must be a number"):
        from_rows([[1, 2], [K, 3], [4, 5]], source, grid)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: forall(K, lambda i: i >= 0), r"must be a list, such as \[K\]"),
        (lambda: forall([K, K], lambda i: i >= 0), "as many indices"),
        (lambda: holds(x >= 0, where=[x >= 1]), r"given\(test\)"),
        (lambda: total("s", 3), "lambda i"),
        (lambda: settle(holds(y(0) == y(1))), "name="),
    ],
)
def test_a_mistake_is_told_what_to_write(mistake, advice):
    with pytest.raises(Malformed, match=advice):
        mistake()


def y(first):
    return outputs(relu_net(source, source.to(out, 1)), first, 0, 0)[0]
