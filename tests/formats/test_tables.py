"""A function as a CSV file, as people and spreadsheets save it."""

import pytest

from constructions.cui_wei_he.lookup import lookup
from verify import Malformed
from verify.runner.networks import network
from verify.support import limits

CLEAN = "a,b,f\nno,no,no\nno,yes,yes\nyes,no,no\nyes,yes,no\n"
CELLS = {(0, 0): 0, (0, 1): 1, (1, 0): 0, (1, 1): 0}


def numbered(table, start=0, title=""):
    """As pandas' `to_csv` writes it."""
    header, *rows = table.splitlines()
    return f"{title},{header}\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows, start))


@pytest.fixture
def read(tmp_path):
    def tokens_and_cells(content):
        (path := tmp_path / "f.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        found = network(lookup, {}, [str(path)])
        return found.names["K"], found.values[-1].table

    return tokens_and_cells


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n;;\r\n\r\n").replace("f", "f(a,b)"),
        CLEAN.replace("f", "f(a,b)"),
        CLEAN.replace("f", '"F(A, B)"').replace("a,b", "A,B"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("a , b , f", "first,second,result").rstrip(),
        CLEAN.replace(",", ', "')
        .replace("\n", '"\n')
        .replace('"no,', '"no",')
        .replace('"yes,', '"yes",')
        .replace('"b,', '"b",'),
        "sep=;\nMy function;;\n" + CLEAN.replace(",", ";"),
        "".join(f",{line},,\n" for line in CLEAN.splitlines()),
        numbered(CLEAN),
        numbered(CLEAN).replace("\n1,", "\nsecond,"),
        numbered(CLEAN.replace("a,b,f", "x,y,z"), start=7).replace(",", ";"),
        numbered(numbered(CLEAN.replace("a,b,f", "x,y,z"), title="Unnamed: 0")),
        "My function,version,2\n" + CLEAN,
        "My function,by me,2024-05-01\nSecond line\n\n" + CLEAN.replace("a,b,f", "x,y,z"),
        "Sheet,1,of 2\n" + numbered(CLEAN.replace("f", "f(a,b)")),
        "notes,b,a,f(a,b)\n,no,no,no\nodd,yes,no,yes\n,no,yes,no\n,yes,yes,no\n",
    ],
)
def test_every_spelling_gives_the_same_function(read, content):
    assert read(content) == (("no", "yes"), CELLS)


@pytest.mark.parametrize("above", ["a,b,f\n", "x,y,z\n", "My function,by me,today\nx,y,z\n"])
def test_a_case_that_reads_like_a_header_is_a_case(read, above):
    pairs = [(a, b) for a in "abf" for b in "baf"]
    tokens, cells = read(above + "".join(f"{a},{b},f\n" for a, b in pairs))
    assert (tokens, cells) == (tuple("abf"), {(a, b): 2 for a in range(3) for b in range(3)})


def test_a_title_above_tokens_that_are_called_a_and_b(read):
    assert read("My function,by me,today\n" + CLEAN.replace("no", "a").replace("yes", "b")) == (("a", "b"), CELLS)


def test_ids_follow_the_first_column(read):
    assert read("a,b,f\n1,0,0\n0,0,0\n1,1,0\n0,1,1\n") == ((1, 0), {(0, 0): 1, (0, 1): 1, (1, 0): 0, (1, 1): 1})


def test_names_are_kept_as_they_are_but_numbers_have_one_spelling(read):
    assert read(CLEAN.replace("no", "0.0").replace("yes,", "1E+00,").replace("yes", "1")) == ((0, 1), CELLS)
    for no, yes in (("01", "1"), ("x", "X"), ("1,5", "猫")):
        assert read(CLEAN.replace(",", ";").replace("no", no).replace("yes", yes)) == ((no, yes), CELLS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("yes,no,no\n", ""), r"the pair \(yes, no\) is missing"),
        (CLEAN.removeprefix("a,b,f\n"), r"the pair \(no, no\) is missing from the rows below the header"),
        (CLEAN + "\nno,yes,yes\n", r"line 7: the pair \(no, yes\) is repeated; it is first on line 3"),
        (CLEAN.replace("yes,yes,no", "yes,yes,No"), "line 5: 'No' is not a token"),
        (CLEAN.replace("yes,yes,no", "yes,,no"), "line 5: expected 3 cells, found 2: column 2 is empty"),
        (CLEAN.replace("\n", ",no\n").replace("f,no", "g,h"), "line 2: expected 3 cells, found 4"),
        ("x(,y(,z\ny\ny\n", "line 1: the header has 1 titles, not 3"),
        (CLEAN.replace("no,no,no", "no,no,No"), "line 2: 'No' is not a token"),
        (CLEAN.replace("a,b,f", ",b,f,notes").replace("o\n", "o,no\n"), "line 2: .*column 1 is not under"),
        (CLEAN.replace("a,b,f", "x,y,z") + "p,q,r\n0,0,0\n", r"line 6: 'q' is not a token"),
        ("", "expected a header row"),
        ("a,b,f\n", "expected a header row"),
        (CLEAN.encode("utf-16"), "save the table as CSV UTF-8"),
        (CLEAN + '"' + "x" * 200_000, "line 6: field larger"),
    ],
    ids=range(14),
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(Malformed, match=f"f.csv: .*{message}"):
        read(content)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_BYTES", len(CLEAN) - 1)
    with pytest.raises(Malformed, match="larger than the limit"):
        read(CLEAN)
