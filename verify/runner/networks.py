"""A construction with its settings and tables applied: what `verify show` prints and `verify export` writes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from ..authoring.claims import Claim, Construction, Procedure
from ..authoring.lookups import no_lookups
from ..formats import tables
from ..kernel import codec, words
from ..kernel.arithmetic.evaluation import Evaluator
from ..kernel.errors import Malformed
from ..kernel.exhaustive.models import Label, Model
from ..kernel.language.functions import Given, Unknown
from ..kernel.language.nodes import walk
from ..kernel.language.terms import Call, Function, Symbol, Term
from ..kernel.limits import Work
from ..kernel.looped.loops import LoopedNet
from ..kernel.looped.nets import Net
from ..kernel.networks.transformers import Transformer
from ..kernel.statements.feedforward import ReluNet
from ..kernel.statements.statement import Statement, called_functions
from ..models.behaviours import Computes
from ..support.settings import exact_number, fix, settled
from .catalogue import Catalogue, Entry
from .users.blame import home, location, users_code

Kind: TypeAlias = Transformer | ReluNet | LoopedNet | Net
Names: TypeAlias = tuple[Label, ...]


@dataclass(frozen=True)
class Network:
    construction: Construction
    net: Kind
    values: tuple[Given, ...] = ()  # of its unknowns
    names: Mapping[str, Names] = field(default_factory=dict)  # the tokens of the tables, by their size in words
    model: Model | None = None  # if the construction gave one
    settings: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def functions(self) -> dict[Symbol, Function]:
        return called_functions(walk(self.net)) | {value.symbol: value for value in self.values}

    @cached_property
    def unknowns(self) -> list[Unknown]:
        """Those that still have no value."""
        return [function for function in self.functions.values() if isinstance(function, Unknown)]

    def names_for(self, size: Term | None) -> Names | None:
        return None if size is None else self.names.get(words.show(size))


def construction_named(catalogue: Catalogue, name: str) -> Entry:
    if name not in catalogue.constructions:
        known = ", ".join(catalogue.constructions) or "none; decorate a function with @construction(NAME)"
        raise Malformed(f"there is no construction {name!r}; there are: {known}")
    return catalogue.constructions[name]


def network(construction: Construction, settings: Mapping[str, str], files: Sequence[str] = ()) -> Network:
    """Each of the `files` is FILE, or NAME=FILE if the construction has several tables."""
    with users_code(location(construction)):
        built, used = settled(no_lookups()(construction.build), settings)
        model = built if isinstance(built, Model) else None
        if not isinstance(net := model.net if model else built, Kind):
            raise Malformed(f"{construction.name} must return a network or a model, not {type(net).__name__}")
        found = Network(construction, codec.reread(net), model.values if model else (), model=model, settings=settings)
        unknowns = {unknown.name: unknown for unknown in found.unknowns}
    for name in settings.keys() - used:
        raise Malformed(f"--set {name}: {construction.name} has no parameter of that name")
    # A function's parameter may share its name with an unknown that the rest of the net is built from.
    if shared := {name: text for name, text in settings.items() if name in unknowns}:
        found = replace(found, net=fix(found.net, shared))
    for argument in files:
        unknown, path = table_named(found, argument)
        try:
            with chdir(home()):
                found = with_table(found, unknown, path)
        except Malformed as error:
            raise Malformed(f"{path}: {error}") from error
    return found


def networks_in(claim: Claim, statement: Statement | Procedure) -> list[Network]:
    """The networks that a statement is about."""

    def named(net: Kind) -> Construction:
        return Construction(claim.id, lambda: net, claim.sentence)

    if isinstance(statement, Computes):
        model = statement.claim.model
        return [Network(named(model.checked), model.checked, model.values, model=model)]
    nodes = statement.nodes if isinstance(statement, Statement) else []
    return [Network(named(net), net) for net in nodes if isinstance(net, Kind)]


def table_named(found: Network, argument: str) -> tuple[Unknown, Path]:
    open_tables = {unknown.name: unknown for unknown in found.unknowns if unknown.shape}
    name, _, file = argument.partition("=")
    if name in open_tables and file:
        return open_tables[name], Path(file)
    if len(open_tables) == 1:
        return next(iter(open_tables.values())), Path(argument)
    choice = f"the tables {', '.join(open_tables)}: write --table NAME=FILE" if open_tables else "no table to fill"
    raise Malformed(f"--table {argument}: {found.construction.name} has {choice}")


def with_table(found: Network, unknown: Unknown, path: Path) -> Network:
    """Arguments of one size share their tokens, and so does the value if that size is its bound."""
    rows, names = tables.read_rows(path, unknown.name, len(unknown.shape)), dict(found.names)
    for column, size in enumerate(unknown.shape):
        names.setdefault(words.show(size), labels(tables.first_appearance(rows, column)))
    found = replace(found, names=names)
    tokens = [list(map(str, found.names_for(size) or ())) for size in unknown.shape]
    ids = {str(name): n for n, name in enumerate(value_names(found, unknown) or ())}
    cells = []
    for index, (line, (*_, text)) in tables.numbered(rows, tokens).items():
        try:
            value = None if ids else exact_number(text)
        except Malformed as error:
            raise Malformed(f"line {line}: {error}") from error
        cells.append((index, tables.token_id(ids, text, line) if value is None else value))
    table = Given(unknown.role, unknown.name, tuple(map(len, tokens)), unknown.sort, tuple(sorted(cells)))
    for size, count in zip(unknown.shape, table.shape, strict=True):
        if isinstance(size, Call) and size.function in found.unknowns and not size.args:
            given = Given("parameter", str(size.function.symbol), (), size.function.symbol.sort, (), count)
            found = with_value(found, given, f"{count} tokens, which is")
        if (wanted := Evaluator(found.functions, Work()).integer(size, f"a size of {unknown.name}")) != count:
            raise Malformed(f"it has {count} tokens, but {unknown.name} is a table over {wanted}")
    return with_value(found, table, "a value")


def with_value(found: Network, value: Given, what: str) -> Network:
    (unknown,) = (unknown for unknown in found.unknowns if unknown.symbol == value.symbol)
    found = replace(found, values=(*found.values, value))
    if (case := Evaluator(found.functions, Work()).exception(unknown.domain)) is not None:
        tokens = [str((found.names_for(size) or ())[i]) for size, i in zip(unknown.shape, case.values(), strict=True)]
        place = f" at ({', '.join(tokens)})" * bool(tokens)
        raise Malformed(f"it has {what}{place} outside the range {words.domain(unknown)}")
    return found


def value_names(found: Network, unknown: Unknown) -> Names | None:
    """The names of a table's values, if they are tokens."""
    return found.names_for(unknown.high) if unknown.sort == "int" and unknown.high_open else None


def labels(names: Sequence[str]) -> Names:
    """Tokens that are all integers stay integers, so that a spec can add them."""
    return tuple(map(int, names) if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names) else names)
