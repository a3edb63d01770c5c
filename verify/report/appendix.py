"""What `verify show CONSTRUCTION --latex` prints: a fragment for `\\input`, in a document that loads amsmath."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, count
from math import prod

from ..formats import latex
from ..kernel.exhaustive.models import shown
from ..kernel.language.functions import Defined, Given
from ..kernel.language.matrices import Block, Matrix, Part, Product, column_indices, row_indices
from ..kernel.language.terms import Number, Term, add
from ..kernel.networks.transformers import Transformer
from .sheets import Axis, Sheet, blocks_of, matrices, spaces
from .weights import Showing, definitions, fits_grid, kind_in_words, token_names

HEADER = r"""% Written by `verify show --latex`. It needs \usepackage{amsmath,graphicx}.
\providecommand{\fitmath}[1]{\sbox0{$\displaystyle #1$}%
  \ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}"""
SUBSCRIPTS = {
    "embed": "E",
    "position": "P",
    "unembed": "U",
    "up": "1",
    "down": "2",
    "q": "Q",
    "k": "K",
    "v": "V",
    "o": "O",
}
LAYER = r"""Each head adds $\operatorname{softmax}(X W_Q (X W_K)^\top / \sqrt{d})\, X W_V W_O$ to the stream $X$,
where $d$ is the width of $W_Q$; a head with no $W_O$ writes the blocks of $W_V$. Each layer then adds
$\operatorname{relu}(X W_1) W_2$. A bias $b$ is added to the product with its matrix."""
TALLEST = 40  # rows that fit on a page


def decoration(name: str) -> str:
    """The scripts of the matrix of this name: layer 1 head 2 q is W_Q^(1,2)."""
    numbers, letter = ",".join(re.findall(r"\d+", name)), SUBSCRIPTS.get(name.split()[-1])
    return f"_{{{letter}}}" * bool(letter) + f"^{{({numbers})}}" * bool(numbers)


def display(code: str) -> str:
    return f"\\[ \\fitmath{{{code}}} \\]"


def names(blocks: Sequence[Block]) -> str:
    return ", ".join(f"${latex.name(block.name)}$" for block in blocks)


def coordinate(block: Block, index: Sequence[Term]) -> str:
    return f"{{{latex.name(block.name)}}}" + f"_{{{', '.join(map(latex.formula, index))}}}" * bool(index)


def preamble(view: Showing) -> list[str]:
    network, net = view.network, view.network.net
    blocks = [f"${latex.name(b.name)}$" + f" over ${latex.ranges(b.shape)}$" * bool(b.shape) for b in blocks_of(net)]
    lines = [
        rf"\paragraph{{{latex.text(network.construction.name)}.}} {latex.text(network.construction.sentence)}",
        f"{latex.text(kind_in_words(net))}. Vectors are rows, and blocks that are not shown are zero.",
        r"We write $[n]$ for $\{0, \dots, n - 1\}$, and $[P]$ for $1$ if $P$ holds and $0$ if not.",
        f"The blocks of coordinates are {', '.join(blocks)}; the last index runs fastest.",
        *(f"The {name} is ({names(space)})." for name, space in spaces(net).items()),
        *(f"Here ${latex.formula(value())} = {value.default}$." for value in network.values if not value.shape),
        *(f"The tokens, from 0, are {latex.text(', '.join(map(shown, row)))}." for row in token_names(network)),
    ]
    if network.unknowns:
        lines.append(f"It is given for every {', '.join(f'${latex.domain(u)}$' for u in network.unknowns)}.")
    if isinstance(net, Transformer):
        lines.append(LAYER)
    if isinstance(net, Transformer) and net.position.terms:
        lines.append("In the position term, $p$ is the position, from 0, and $n$ is the length of the word.")
    return lines


def array(rows: Sequence[Mapping[int, Term]], ends: set[int], columns: Axis) -> str:
    """Rules stand between the blocks."""
    code, lines = cache(latex.formula), []
    for number, row in enumerate(rows):
        cells = " & ".join(code(row[j]) if j in row else "0" for j in range(len(columns)))
        lines.append(r"\hline " * (number in ends and number > 0) + cells)
    layout = "|".join("c" * prod(shape) for _, shape in columns.blocks if prod(shape))
    return f"\\left(\\begin{{array}}{{{layout}}}\n" + " \\\\\n".join(lines) + "\n\\end{array}\\right)"


def laid_out(sheet: Sheet) -> Iterator[str]:
    scripts, rows, columns = decoration(sheet.name), sheet.rows, sheet.columns
    sources, targets = (names([block for block, _ in axis.blocks]) for axis in (rows, columns))
    yield rf"\par\noindent {sheet.name.capitalize()}: " + f"rows {sources}; " * bool(sources) + f"columns {targets}."
    if fits_grid(sheet) and len(rows) <= TALLEST:
        ends = set(accumulate(prod(shape) for _, shape in rows.blocks))
        yield from [display(f"W{scripts} = {array(sheet.entries, ends, columns)}")] * bool(len(rows))
        yield from [] if sheet.bias is None else [display(f"b{scripts} = {array([sheet.bias], set(), columns)}")]
        return
    code = cache(latex.formula)
    cells = [f"$W{scripts}[{i}, {j}] = {code(x)}$" for i, row in enumerate(sheet.entries) for j, x in row.items()]
    cells += [f"$b{scripts}[{j}] = {code(x)}$" for j, x in (sheet.bias or {}).items()]
    yield f"It is ${len(rows) or 1} \\times {len(columns)}$, and its non-zeros, indexed from 0, are:"
    yield "\\begin{flushleft}\n" + (",\n".join(cells) or "none") + ".\n\\end{flushleft}"


def by_formulas(matrix: Matrix, symbol: str, bias: str, numbers: Iterator[int]) -> Iterator[str]:
    """One equation for each pair of blocks. The factors of a product get names of their own."""
    factors = [
        [(f"M_{{{next(numbers)}}}", side) for side in (term.left, term.right)]
        for term in matrix.terms
        if isinstance(term, Product)
    ]
    entries: dict[tuple[Block | None, Block], list[Term]] = {}
    for part in matrix.terms:
        if isinstance(part, Part):
            entries.setdefault((part.source, part.target), []).append(part.entry)
    if factors:
        products = [f"{left} {right}" for (left, _), (right, _) in factors]
        rest = [f"M_{{{next(numbers)}}}"] if any(source for source, _ in entries) else []
        yield display(f"{symbol} = {' + '.join(products + rest)}")
        symbol = rest[0] if rest else symbol
        # A left factor's bias passes through the right factor.
        if carried := [f"b_{{{left}}} {right}" for (left, side), (right, _) in factors if None in side.sources]:
            own = [f"{{{bias}}}'"] * any(source is None for source, _ in entries)
            yield display(f"{bias} = {' + '.join(carried + own)}")
            bias = f"{{{bias}}}'"
    for letter, side in (factor for pair in factors for factor in pair):
        yield from by_formulas(side, letter, f"b_{{{letter}}}", numbers)
    for (source, target), terms in entries.items():
        row = f"{symbol}[{coordinate(source, row_indices(source))}, " if source else f"{bias}["
        yield display(f"{row}{coordinate(target, column_indices(target))}] = {latex.formula(add(*terms))}")


def definition(function: Given | Defined) -> str:
    if isinstance(function, Defined):
        return display(f"{latex.formula(function(*function.params))} = {latex.formula(function.body)}")
    cells = [f"${latex.formula(function(*index))} = {latex.formula(Number(x))}$,\n" for index, x in function.cells]
    otherwise = f"${latex.name(function.name)} = {latex.formula(Number(function.default))}$ at every other index"
    return f"\\begin{{flushleft}}\n{''.join(cells)}{otherwise}.\n\\end{{flushleft}}"


def as_latex(view: Showing) -> str:
    lines, numbers = [HEADER, *preamble(view)], count(1)
    for sheet in view.sheets or ():
        lines += laid_out(sheet)
    for name, matrix in matrices(view.network.net).items() if view.sheets is None else ():
        lines.append(rf"\par\noindent {name.capitalize()}:")
        lines += by_formulas(matrix, f"W{decoration(name)}", f"b{decoration(name)}", numbers)
    if functions := definitions(view):
        lines += [r"\par\noindent Here", *map(definition, functions)]
    return "\n".join(lines)
