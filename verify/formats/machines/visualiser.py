"""The YAML of turingmachine.io: an exported document, or the source code in it.

It is read as a tree of nodes, because its keys may be lists, and a symbol such as 0 or 010 must stay text.
"""

from dataclasses import dataclass, field
from string import digits
from typing import Any

import yaml

from ...kernel.errors import Malformed
from ...support import limits
from .description import Machine, Rule, Rules, character, check_pairs, multi_tape, nondeterministic, unknown_start
from .javascript_yaml import Document, Embedded

MOVES = {"L": -1, "N": 0, "R": 1}


def parse(text: str, blank: str | None, start: str | None) -> Machine:
    if len(text) > limits.YAML_BYTES:
        raise Malformed(f"it is larger than the limit of {limits.YAML_BYTES:,} bytes for YAML")
    reader = Reader(Document(text))
    fields = reader.fields(reader.document.compose())
    if (source := fields.get("source code")) is not None:
        reader.text(source)
        reader = Reader(Embedded(source, reader.document))
        fields = reader.fields(reader.document.compose())
    return reader.machine(fields, blank, start)


def is_null(node: Any) -> bool:
    return node is None or node.tag.endswith(":null")


def split_at_commas(key: str) -> list[str]:
    """Two empty pieces in a row are the comma itself, as in `0,1,,,x`."""
    symbols: list[str] = []
    for piece in key.split(","):
        if not piece and symbols[-1:] == [""]:
            symbols[-1] = ","
        else:
            symbols.append(piece)
    return symbols


@dataclass(frozen=True)
class Reader:
    document: Document
    warnings: list[str] = field(default_factory=list)

    def place(self, node: Any) -> str:
        return self.document.place(node.start_mark)

    def text(self, node: Any) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise Malformed(f"{self.place(node)}: expected a single value, found a {node.id}")
        return str(node.value)

    def pairs(self, node: Any) -> list[tuple[Any, Any]]:
        if is_null(node):
            return []
        if not isinstance(node, yaml.MappingNode):
            raise Malformed(f"{self.place(node)}: expected keys with values, found a {node.id}")
        for key, _ in node.value:
            if key.tag.endswith(":merge"):
                raise Malformed(f"{self.place(key)}: merging with << is not supported; write the keys out")
        return list(node.value)

    def fields(self, node: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in self.pairs(node):
            if (name := self.text(key)) in found:
                raise Malformed(f"{self.place(key)}: {name[:40]!r} is given twice")
            found[name] = value
        return found

    def machine(self, fields: dict[str, Any], blank: str | None, start: str | None) -> Machine:
        if "tapes" in fields and self.text(fields["tapes"]) != "1":
            raise multi_tape(self.place(fields["tapes"]))
        for name in ("table", *["start state"] * (start is None), *["blank"] * (blank is None)):
            if is_null(fields.get(name)):
                raise Malformed(f"it has no {name!r}")
        table, synonyms, rules = self.fields(fields["table"]), self.fields(fields.get("synonyms")), Rules()
        if start is None:
            start = self.state(fields["start state"], table)
        elif start not in table:
            raise unknown_start(start, table)
        read: set[str] = set()
        for state, row in table.items():
            for symbol, rule in self.row(row, state, table, synonyms).items():
                read.add(symbol)
                rules.put(state, symbol, rule)
            check_pairs(len(table), len(read))
        word = "" if is_null(fields.get("input")) else self.text(fields["input"])
        blank = self.symbol(fields["blank"]) if blank is None else blank
        return Machine(start, blank, rules, input=word, warnings=tuple(dict.fromkeys(self.warnings)))

    def row(self, node: Any, state: str, table: dict[str, Any], synonyms: dict[str, Any]) -> dict[str, Rule]:
        """The last key that names a symbol wins, in JavaScript's order of keys, where single digits come first."""
        keys: dict[str, tuple[Any, Rule]] = {}
        check_pairs(len(table), len(self.pairs(node)))
        for key, action in self.pairs(node):
            rule, name = self.rule(action, state, table, synonyms), self.key(key)
            if keys.setdefault(name, (key, rule))[1] != rule:
                raise nondeterministic(self.place(key), state, name)
        rules: dict[str, Rule] = {}
        for name in sorted(keys, key=lambda name: len(name) != 1 or name not in digits):
            key, rule = keys[name]
            for symbol in self.symbols(name, key):
                if symbol in keys and rules.get(symbol, rule) != rule and symbol != name:
                    self.warnings.append(
                        f"{self.place(keys[symbol][0])}: the rule for {symbol!r} has no effect, "
                        f"since turingmachine.io prefers the list on {self.place(key)}"
                    )
                rules[symbol] = rule
        return rules

    def state(self, node: Any, table: dict[str, Any]) -> str:
        if (name := self.text(node)) not in table:
            raise Malformed(f"{self.place(node)}: the state {name[:40]!r} is not in the table")
        return name

    def symbol(self, node: Any) -> str:
        if isinstance(node, yaml.SequenceNode):
            raise multi_tape(self.place(node))
        return character(self.text(node), self.place(node))

    def key(self, node: Any) -> str:
        """JavaScript's keys are text, so a list is its entries with commas between."""
        entries = node.value if isinstance(node, yaml.SequenceNode) else [node]
        for entry in entries:
            if isinstance(entry, yaml.SequenceNode) or entry.tag.endswith((":int", ":float")):
                self.symbol(entry)  # js-yaml would take 01 or 1.0 for 1
        return ",".join("" if is_null(entry) else self.text(entry) for entry in entries)

    def symbols(self, name: str, key: Any) -> list[str]:
        symbols = split_at_commas(name)
        for dead in (symbol for symbol in symbols if len(symbol) != 1):
            what = f"{dead[:20]!r} is not one character" if dead else "a symbol is missing (' ' and '~' need quotes)"
            self.warnings.append(f"{self.place(key)}: {what}, so no cell matches it")
        return [symbol for symbol in symbols if len(symbol) == 1]

    def rule(self, node: Any, state: str, table: dict[str, Any], synonyms: dict[str, Any]) -> Rule:
        place = self.place(node)
        if isinstance(node, yaml.SequenceNode):
            raise Malformed(
                f"{place}: a list of instructions makes the machine nondeterministic, which is not supported"
            )
        if isinstance(node, yaml.ScalarNode):
            if node.value in MOVES:
                return Rule(None, MOVES[node.value], state)
            if node.value not in synonyms:
                raise Malformed(f"{place}: expected L, R or a synonym, found {node.value[:40]!r}")
            return self.rule(synonyms[node.value], state, table, {})
        fields = self.fields(node)
        write = self.symbol(fields.pop("write")) if "write" in fields else None
        if len(fields) != 1 or not fields.keys() <= MOVES.keys():
            found = ", ".join(fields)[:60] or "none"
            raise Malformed(f"{place}: an instruction has one move, L or R, and perhaps a write; found: {found}")
        ((move, target),) = fields.items()
        return Rule(write, MOVES[move], state if is_null(target) else self.state(target, table))
