import pytest

from verify.authoring.claims import Outcome
from verify.runner.results import Result, exit_code


def result(verdict, expected="proved", **more):
    return Result("a", Outcome(verdict, ""), expected, **more)


@pytest.mark.parametrize(
    ("verdict", "expected", "code"),
    [
        ("proved", "proved", 0),
        ("refuted", "refuted", 0),
        ("proved", "tested", 0),
        ("refuted", None, 0),
        ("refuted", "proved", 1),
        ("proved", "refuted", 1),
        ("refuted", "cited", 1),
        ("tested", "proved", 3),
        ("cited", "computed", 3),
        ("unknown", "refuted", 3),
        ("unknown", None, 3),
        ("error", "proved", 4),
    ],
)
def test_the_exit_code_of_one_result(verdict, expected, code):
    assert result(verdict, expected).exit == code


def test_of_several_codes_the_order_is_4_2_1_3():
    results = [
        result("error"),
        result("unknown", bad_input=True),
        result("refuted"),
        result("unknown"),
        result("proved"),
    ]
    assert [exit_code(results[start:][::-1]) for start in range(5)] == [4, 2, 1, 3, 0]
