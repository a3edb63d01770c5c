"""Names and text in LaTeX, for a document that loads amsmath."""

import re
import unicodedata

SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi"
SMALL += " chi psi omega"
CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    key: "\\" + word
    for case, words in (("SMALL", SMALL), ("CAPITAL", CAPITAL))
    for word in words.split()
    for key in (word, unicodedata.lookup(f"GREEK {case} LETTER {word.upper().replace('LAMBDA', 'LAMDA')}"))
}
SIGNS = {
    "<=": "le", ">=": "ge", "!=": "ne", "->": "to", "≤": "le", "≥": "ge", "≠": "ne", "→": "to", "↦": "mapsto",
    "\u00d7": "times", "·": "cdot", "±": "pm", "≈": "approx", "∈": "in", "∉": "notin", "⊆": "subseteq", "\u222a": "cup",
    "∩": "cap", "∀": "forall", "∃": "exists", "∞": "infty", "∑": "sum", "∏": "prod", "√": "surd", "¬": "lnot",
    "∧": "land", "\u2228": "lor", "⇒": "Rightarrow", "⌈": "lceil", "⌉": "rceil", "⌊": "lfloor", "⌋": "rfloor",
}  # fmt: skip
SPECIAL = {
    **{c: "\\" + c for c in "#$%&_{}"},
    **{letter: rf"\ensuremath{{{code}}}" for letter, code in GREEK.items() if len(letter) == 1},
    **{sign: rf"\ensuremath{{\{name}}}" for sign, name in SIGNS.items()},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{MINUS SIGN}": r"\ensuremath{-}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LATIN SMALL LETTER SHARP S}": r"\ss{}",
}
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u0327", "`'^~\"vc", strict=True))


def text(words: str) -> str:
    """Users' text stays text. The result is ASCII, so it compiles whatever the document's encoding and fonts are."""
    parts = re.split(r"`([^`]*)`", words)
    parts = [re.sub(r"(?<![^\s(\[])'(?=\S)", "`", part) for part in parts]  # an opening quotation mark
    escaped = (re.sub(r"[<>!]=|->|.", lambda found: character(found[0]), part, flags=re.DOTALL) for part in parts)
    return "".join(rf"\texttt{{{part}}}" if number % 2 else part for number, part in enumerate(escaped))


def character(c: str) -> str:
    if c in SPECIAL:
        return SPECIAL[c]
    if c.isascii() or c.isspace():
        return c if c.isprintable() else " "
    parts = unicodedata.normalize("NFD", c)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in ACCENTS:
        return rf"\{ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"[U+{ord(c):04X}]"


def name(word: str) -> str:
    """K is italic, i2 is i with a subscript, pi is Greek, and anything longer is upright."""
    if match := re.fullmatch(r"([^\W\d_]+)_?(\d*)", word):
        stem, number = match.groups()
        if stem in GREEK or (len(stem) == 1 and stem.isascii()):
            return GREEK.get(stem, stem) + f"_{{{number}}}" * bool(number)
    return rf"\text{{{text(word)}}}"
