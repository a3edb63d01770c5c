import json
import re
import textwrap
from pathlib import Path

import pytest
import yaml

from tests.kernel.formulas import ROUNDS
from tests.systems import plain
from verify import Malformed
from verify.systems import Lag, parse_machine, read_machine, run_lag, run_machine, words

FILES = Path(__file__).parent / "machine_files"
YAML, JFLAP = (FILES / "increment.yaml").read_text(), (FILES / "increment.jff").read_text()
INNER = textwrap.dedent(YAML.partition("|\n")[2].partition("positions:")[0])


def as_saved(path, folder):
    """The file with CRLF, a byte-order mark, and for Morphett's text tabs and upper-case moves."""
    text = path.read_text(encoding="utf-8")
    forms = [text.replace("\n", "\r\n"), f"\ufeff{text}", f"\n{text}\n\n"]
    if path.suffix == ".txt":
        forms.append("\n".join(x if ";" in x else x.replace(" ", "\t") for x in text.split("\n")))
        forms.append(re.sub(r"(?m)^(\S+ \S \S) ([lr]) ", lambda found: f"{found[1]} {found[2].upper()} ", text))
    for number, form in enumerate(forms):
        (saved := folder / f"{number}{path.suffix.upper()}").write_bytes(form.encode())
        yield saved


@pytest.mark.parametrize("name", ["increment.yaml", "increment.txt", "increment.jff"])
def test_each_format(name, tmp_path):
    machine = read_machine(FILES / name)
    for number in range(20):
        ending = run_machine(machine, f"{number:b}")
        assert (ending.halts, ending.tape) == (True, f"{number + 1:b}")
        assert run_lag(machine, f"{number:b}") == ending
    assert machine.input == ("" if name.endswith("jff") else "011")
    assert all(read_machine(saved) == machine for saved in as_saved(FILES / name, tmp_path))


def test_standard_text(tmp_path):
    machine = read_machine("1RB1LB_1LA1RZ")
    assert machine == read_machine("1rb1lb_1la---") == read_machine(FILES / "beaver.txt")
    assert all(read_machine(saved) == machine for saved in as_saved(FILES / "beaver.txt", tmp_path))


@pytest.mark.parametrize("letter", "CDHYZ")
def test_any_letter_past_the_last_state_halts(letter):
    ending = run_machine(parse_machine(f"1RB1LB_1LA1R{letter}"))
    assert (ending.halts, ending.state, ending.steps, ending.nonblank) == (True, letter, 6, 4)


def test_the_inner_yaml_alone():
    assert parse_machine(INNER) == parse_machine(YAML) == parse_machine(INNER.replace("[0, 1]", "'0,1'"))


def with_rows(*rows):
    return parse_machine("blank: ' '\nstart state: s\ntable:\n  s:\n    " + "\n    ".join(rows) + "\n  done?:")


@pytest.mark.parametrize(
    ("rows", "left", "right", "warning"),
    [
        (["[a,b]: R", "b: L"], "b", "a", None),
        (["[a,b]: R", "[b,c]: L"], "bc", "a", None),
        (["b: L", "[a,b]: R"], "", "ab", "line 5: the rule for 'b' has no effect.* line 6"),
        (["[0,1]: R", "1: L"], "", "01", "line 6: the rule for '1' has no effect.* line 5"),
        (["[0,1]: R", "'1': L"], "", "01", "line 6: the rule for '1' has no effect"),
        (["[0,1]: R", "[1]: L"], "", "01", "line 6: the rule for '1' has no effect"),
        (["[0,1]: R", "[1,2]: L"], "12", "0", None),
        (["[0,1]: R", "1: R"], "", "01", None),
        (["[,a,b]: R"], "", "ab", "line 5: a symbol is missing"),
        (["[a, ,b]: R"], "", "ab", "line 5: a symbol is missing"),
        (["[a, ~]: R"], "", "a", "line 5: a symbol is missing"),
        (["[a,b,]: R"], "", "ab", None),
        (["[a,,,b]: R"], "", ",ab", None),
        (["[',', a]: R"], "", ",a", None),
        (["',': R", "[a, ':']: L"], ":a", ",", None),
        (["'a, b': R"], "", "a", "line 5: ' b' is not one character"),
        (["a:\tR\t# why", "\t", "\t# and", "[b,\t'\t']\t:\t{L:\tdone?}\t"], "\tb", "a", None),
    ],
)
def test_keys_mean_what_they_do_on_turingmachine_io(rows, left, right, warning):
    machine = with_rows(*rows)
    moves = {symbol: rule.move for (_, symbol), rule in machine.rules.items()}
    assert moves == dict.fromkeys(left, -1) | dict.fromkeys(right, 1)
    assert re.fullmatch(f"{warning}.*" if warning else "", "\n".join(machine.warnings))


@pytest.mark.parametrize(
    "spell",
    [
        json.dumps,
        lambda code: yaml.dump(code, default_style='"', width=30).strip().replace("\n", "\n  "),
        lambda code: yaml.dump(code, default_style="'").strip(),
        lambda code: ">\n" + textwrap.indent(code.replace("\n", "\n\n", 5), "  "),
    ],
)
@pytest.mark.parametrize("fault", ["{L: nowhere}", "{L: @nowhere}"])
def test_a_fault_in_quoted_source_code_is_on_its_line(spell, fault):
    document = f"name: x\nsource code: {spell(INNER.replace('Adds', 'Ädds').replace('{L: add}', fault))}\n"
    line = next(n for n, text in enumerate(document.split("\n"), 1) if "nowhere" in text)
    with pytest.raises(Malformed, match=rf"^line {line} \(line 1[01] of the source code\)"):
        parse_machine(document)


def test_morphett_takes_the_later_of_two_rules():
    machine = parse_machine("0 a b r 0\n\n0 a c r 0")
    assert run_machine(machine, "aa").tape == "cc"
    assert re.fullmatch("line 1: the rule has no effect, since line 3 .*", *machine.warnings)


@pytest.mark.parametrize(
    ("text", "start", "word", "tape"),
    [
        ("q a b r q\nq _ c * halt", "q", "aa", "bbc"),
        ("0 a b r 0\n1 a c r 0", "1", "aa", "cb"),
        ("1RB---_0RA1RZ", "b", "1", "1"),
        (YAML, "add", "10", "100"),
        (YAML.replace("start state: scan", ""), "add", "10", "100"),
        (JFLAP, "add", "10", "100"),
    ],
    ids=range(6),
)
def test_another_start(text, start, word, tape):
    machine = parse_machine(text, start=start)
    assert run_machine(machine, word).tape == run_lag(machine, word).tape == tape
    with pytest.raises(Malformed, match=r"cannot start in the state 'W': its states are '"):
        parse_machine(text, start="W")


def test_morphett_prefers_a_states_own_wildcard():
    machine = parse_machine("0 * x r 1\n* a y r *\n* * z * halt\n1 b b r 1")
    assert run_machine(machine, "aabc").tape == "xybz"


def test_morphett_input_has_spaces_and_a_head():
    machine = parse_machine("0 * x * HALT\nHALT * y r 0")
    assert [run_machine(machine, word).tape for word in ("a b", "a *b", "ab*")] == ["x_b", "a_x", "abx"]
    with pytest.raises(Malformed, match="more than one"):
        run_machine(machine, "*a*")


def test_any_alphabet_and_another_blank():
    machine = parse_machine("0 ж 😀 r 0\n0 · · * halt", blank="·")
    assert machine.reads_blank and not parse_machine("0 ж 😀 r 0\n0 · · * halt").reads_blank
    assert run_lag(machine, "жж") == run_machine(machine, "жж")
    assert (run_lag(machine, "жж").state, run_lag(machine, "жж").nonblank) == ("halt", 2)


def test_jflap_states_saved_as_empty_blocks_and_a_final_state_stops():
    blocks = JFLAP.replace('<state id="1" name="add"/>', '<block id="1" name="add"><tag>M1</tag></block><M1/>')
    onwards = "<transition><from>2</from><to>0</to><read>1</read><write>1</write><move>R</move></transition>"
    assert parse_machine(blocks.replace("</automaton>", f"{onwards}</automaton>")) == parse_machine(JFLAP)
    with pytest.raises(Malformed, match="building block"):
        parse_machine(blocks.replace("<M1/>", '<M1><block id="0"/></M1>'))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("; nothing", "no rule"),
        ("1RB1LB_1LA", "state B: expected 6 characters"),
        ("1RB1LB_1LA1R1", "state B, symbol 1"),
        ("1RB2LB_1LA1RZ", "state A, symbol 1"),
        ("1XB1LB_1LA1RZ", "L or R"),
        ("0 a b r", "line 1: expected a state"),
        ("0 a b up 0", "line 1: a move must be"),
        ("0 ab b r 0", "line 1: a symbol must be one character"),
        ("0 a b r \x1b[0m0", "line 1: the name of a state"),
        ("q a b r q", "no rule for the state 0.*--start: its states are 'q'"),
        (YAML.replace("1: {write: 0, L}", "1: L\n      '1': R"), "line 15: the machine is nondeterministic"),
        (YAML.replace("1: {write: 0, L}", "01: L"), "line 14: a symbol must be one character, not '01'"),
        (YAML.replace("1: {write: 0, L}", "<<: {1: L}"), "line 14: merging with << is not supported"),
        (YAML.replace("      1: {", "    \t1: {"), "line 14: it is indented with a tab"),
        (YAML.replace("{L: add}", "[L, R]"), "line 12: .*nondeterministic"),
        (YAML.replace("write: 0", "write: [0, 1]"), "line 14: the machine is multi-tape"),
        (YAML.replace("  table:", "  tapes: 2\n  table:"), "multi-tape"),
        (YAML.replace("{L: add}", "{L: ad}"), "line 12: the state 'ad' is not in the table"),
        (YAML.replace("{L: add}", "{L: add, R}"), "one move"),
        (YAML.replace("{L: add}", "{L: add"), "not valid YAML"),
        (YAML.replace(": finish", ": finnish"), "line 15: expected L, R or a synonym"),
        (YAML.replace("{write: 1, N: done}", "finish"), "expected L, R or a synonym"),
        (YAML.replace("  blank: ' '\n", ""), "no 'blank'"),
        ("table: " + "[" * 600, "not valid YAML"),
        (JFLAP.replace("<read>!1</read>", "<read>1</read>"), "transition 4: the machine is nondeterministic"),
        (JFLAP.replace("<automaton>", "<tapes>2</tapes><automaton>"), "multi-tape"),
        (JFLAP.replace("turing", "fa"), "type 'turing', found 'fa'"),
        (JFLAP.replace("<initial/>", ""), "one initial state"),
        (JFLAP.replace("<to>2</to>", "<to>9</to>"), "transition 4: there is no state with the id '9'"),
        (JFLAP.replace("<read>1</read>", "<read>0,1}w</read>"), "variables"),
        (JFLAP.replace("<move>S</move>", ""), "transition 4: it has no <move>"),
        (JFLAP[:300], "valid XML"),
        (JFLAP.replace("<structure>", '<!DOCTYPE s [<!ENTITY a "b">]><structure>'), "plain, valid XML"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(Malformed, match=message):
        parse_machine(text)


def test_files_that_cannot_be_read(tmp_path):
    (tmp_path / "wide").write_text("0 a b r 0", encoding="utf-16")
    (tmp_path / "long").write_text(";" * 2**23)
    for name, message in (
        ("wide", "not UTF-8"),
        ("long", "limit"),
        ("absent", "no such file"),
        (".", "cannot be read"),
    ):
        with pytest.raises(Malformed, match=message):
            read_machine(tmp_path / name)


def accepted(state, test, letters, longest):
    return lambda: [
        (word, lambda end, word=word: (end.state == state) == test(word)) for word in words(letters, longest)
    ]


def leaves(cases):
    return lambda: [(word, lambda end, tape=tape: end.tape == tape) for word, tape in cases]


def counts(steps, nonblank):
    return lambda: [("", lambda end: (end.steps, end.nonblank) == (steps, nonblank))]


def is_palindrome(word):
    return word == word[::-1]


def is_anbncn(word):
    return word != "" and word == "".join(letter * (len(word) // 3) for letter in "abc")


def is_balanced(word):
    return is_balanced(word.replace("()", "")) if "()" in word else not word


PAIRS = [(a, b) for a in range(32) for b in range(32)]
PUBLISHED = {
    "turingmachine_io/palindrome.yaml": accepted("accept", is_palindrome, "ab", 10),
    "turingmachine_io/matchThreeLengths.yaml": accepted("accept", is_anbncn, "abc", 9),
    "turingmachine_io/binaryAdd.yaml": leaves([(f"{a:b}+{b:b}", f"{a + b:b} {b:b}") for a, b in PAIRS]),
    "turingmachine_io/binaryIncrement.yaml": leaves([(f"{a:b}", f"{a + 1:b}") for a in range(256)]),
    "turingmachine_io/divisibleBy3.yaml": accepted("accept", lambda word: int("0" + word, 2) % 3 == 0, "01", 8),
    "turingmachine_io/busyBeaver3.yaml": counts(13, 6),
    "turingmachine_io/busyBeaver4.yaml": counts(107, 13),
    "morphett/palindrome.txt": accepted("halt-accept", is_palindrome, "01", 10),
    "morphett/binaryadd.txt": leaves([(f"{a:b} {b:b}", f"{a + b:b}") for a, b in PAIRS]),
    "morphett/parentheses.txt": accepted("halt-accept", is_balanced, "()", 10),
    "morphett/4statebeaver.txt": counts(108, 13),
    "jflap/TManbncn.jff": accepted("q6", is_anbncn, "abc", 9),
    "jflap/TMabc.jff": accepted("q3", lambda word: sorted(word) == list(word), "abc", 8),
    "jflap/TMPlusone.jff": leaves([("I" * n, "I" * (n + 1)) for n in range(20)]),
}


@plain.needs_data
@pytest.mark.parametrize("name", [row[0] for row in plain.rows("formats_expected.tsv")])
def test_published_files(name, tmp_path):
    blank = "#" if name in ("jflap/TManbncn.jff", "jflap/TMPlusone.jff") else None
    machine, cases = read_machine(plain.DATA / name, blank), PUBLISHED[name]()
    assert all(read_machine(saved, blank) == machine for saved in as_saved(plain.DATA / name, tmp_path))
    for word, is_right in cases:
        ending = run_machine(machine, word)
        assert ending.halts and is_right(ending), word
    sample = [word for word, _ in cases[:8] + cases[:: len(cases) // 12 + 1]] + ["aabbcc"] * ("abc" in dict(cases))
    sample = [word for word, _ in cases] if ROUNDS > 1 else sample
    lag = Lag(machine.over(letter for word in sample for letter in machine.tape(word)[0]))
    system = lag.system()
    for word in sample:
        assert lag.run(system, *machine.tape(word)) == run_machine(machine, word), word
