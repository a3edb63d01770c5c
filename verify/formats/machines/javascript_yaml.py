"""YAML as turingmachine.io's parser, js-yaml, takes it, and the lines of a file on which its nodes stand."""

import re
from bisect import bisect_left
from functools import cached_property
from typing import Any

import yaml

from ...kernel.errors import Malformed

TABS = re.compile(r"^( *\t[ \t]*)(?=[^\s#])|\t", re.MULTILINE)  # the group is an indentation
CHARACTERS = {'"': r"\\(?:x..|u.{4}|U.{8}|.|\n)|\S", "'": r"''|\S"}  # as each style of quotes spells them
ESCAPED_SPACE = re.compile(r"\\[\snrt]")


class Loader(yaml.SafeLoader):
    """Unlike PyYAML, js-yaml takes a tab for a space, a `?` inside any word, and an empty entry in a list."""

    def __init__(self, text: str) -> None:
        self.seen = re.sub(r"(?<=\w)\?", "_", TABS.sub(lambda found: found[1] or " ", text)) + "\0"
        super().__init__(text)

    def peek(self, index: int = 0) -> str:
        """What the scanner decides by. Values are still cut from the text itself."""
        return self.seen[self.pointer + index]

    def parse_flow_node(self) -> Any:
        parser: Any = super()
        if not parser.check_token(yaml.FlowEntryToken):
            return parser.parse_flow_node()
        self.state = self.states.pop()
        return parser.process_empty_scalar(parser.peek_token().start_mark)


class Document:
    """A whole file."""

    def __init__(self, text: str) -> None:
        self.text = text

    def place(self, mark: Any) -> str:
        return f"line {mark.line + 1}"

    def compose(self) -> Any:
        try:
            return yaml.compose(self.text, Loader)
        except yaml.MarkedYAMLError as error:
            mark: Any = error.problem_mark
            if self.text[mark.index : mark.index + 1] == "\t":
                raise Malformed(f"{self.place(mark)}: it is indented with a tab; YAML needs spaces") from error
            raise Malformed(f"{self.place(mark)}: it is not valid YAML: {error.problem}") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise Malformed(f"it is not valid YAML: {str(error).splitlines()[0]}") from error


class Embedded(Document):
    """A document that is one value of a file. Unless it follows a `|`, its lines are not those of the file."""

    def __init__(self, node: Any, file: Document) -> None:
        super().__init__(node.value)
        self.node, self.written = node, file.text[node.start_mark.index : node.end_mark.index]

    def place(self, mark: Any) -> str:
        first = self.node.start_mark.line + 1
        if self.node.style == "|":
            return f"line {first + 1 + mark.line}"
        line = self.lines[min(bisect_left(self.visible, mark.index), len(self.lines) - 1)]
        return f"line {first + line} (line {mark.line + 1} of the source code)"

    @cached_property
    def visible(self) -> list[int]:
        """Quoting and folding change only white space, so the other characters pair off with those in the file."""
        return [found.start() for found in re.finditer(r"\S", self.text)]

    @cached_property
    def lines(self) -> list[int]:
        """For each visible character, how far below the start of the value it is written."""
        breaks = [found.start() for found in re.finditer("\n", self.written)]
        start = breaks[0] if self.node.style == ">" else len(self.node.style or "")
        spelt = re.compile(CHARACTERS.get(self.node.style, r"\S")).finditer(self.written, start)
        return [bisect_left(breaks, found.start()) for found in spelt if not ESCAPED_SPACE.fullmatch(found[0])]
