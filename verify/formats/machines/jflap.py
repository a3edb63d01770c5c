"""JFLAP's XML, for a Turing machine with one tape."""

from collections import Counter
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from ...kernel.errors import Malformed
from .description import Machine, Rule, Rules, character, multi_tape, unknown_start

BLANK, ANY = "\N{WHITE SQUARE}", "~"
MOVES = {"L": -1, "S": 0, "R": 1}


def parse(text: str, blank: str | None, start: str | None) -> Machine:
    automaton, blank = automaton_in(text), BLANK if blank is None else blank
    states = states_in(automaton)
    starts = [name for name, element in states.values() if element.find("initial") is not None]
    if start is not None:
        if start not in (names := [name for name, _ in states.values()]):
            raise unknown_start(start, names)
        starts = [start]
    if len(starts) != 1:
        raise Malformed(f"expected one initial state, found {len(starts)}; name one with --start")
    final = frozenset(name for name, element in states.values() if element.find("final") is not None)
    rules, excluded = Rules(), []
    for number, transition in enumerate(automaton.findall("transition"), 1):
        place = f"transition {number}"
        if len(transition.findall("read")) > 1:
            raise multi_tape(place)
        source, target, move = (required(transition, tag, place).strip() for tag in ("from", "to", "move"))
        read, write = (required(transition, tag, place).replace(BLANK, blank) or blank for tag in ("read", "write"))
        if source not in states or target not in states:
            raise Malformed(f"{place}: there is no state with the id {(target if source in states else source)[:20]!r}")
        if move.upper() not in MOVES:
            raise Malformed(f"{place}: a move must be L, R or S, not {move[:20]!r}")
        if "}" in read[1:]:
            raise Malformed(f"{place}: JFLAP's variables, as in {read[:20]!r}, are not supported")
        if (state := states[source][0]) in final:  # JFLAP accepts as soon as it gets there
            continue
        if len(read) == 2 and read[0] == "!":
            excluded.append((state, read[1], place))
            read = ANY
        old, new = (None if symbol == ANY else character(symbol, place) for symbol in (read, write))
        rules.add(state, old, Rule(new, MOVES[move.upper()], states[target][0]), place)
    if repeated := [state for state, count in Counter(state for state, _, _ in excluded).items() if count > 1]:
        raise Malformed(f"the machine is nondeterministic: the state {repeated[0][:40]!r} has two rules with '!'")
    for state, symbol, _ in excluded:
        rules.setdefault((state, symbol), None)
    return Machine(starts[0], blank, rules, accepting=final)


def automaton_in(text: str) -> Element:
    try:
        root = fromstring(text.strip(), forbid_dtd=True)
    except (ParseError, DefusedXmlException) as error:
        raise Malformed(f"it is not plain, valid XML: {error}") from error
    if (kind := root.findtext("type", "").strip()) not in ("turing", "turingbb"):
        raise Malformed(f"expected a JFLAP file of the type 'turing', found {kind[:20]!r}")
    if any((tapes.text or "").strip() != "1" for tapes in root.iter("tapes")):
        raise multi_tape("<tapes>")
    automaton = root.find("automaton")
    return root if automaton is None else automaton


def states_in(automaton: Element) -> dict[str, tuple[str, Element]]:
    """Each state's name and element, by id. Some versions save every state as an empty building block."""
    filled = {child.tag for child in automaton if len(child)}
    elements = [child for child in automaton if child.tag in ("state", "block")]
    names = Counter(element.get("name") for element in elements)
    states: dict[str, tuple[str, Element]] = {}
    for element in elements:
        number, name = element.get("id", "").strip(), element.get("name")
        if element.findtext("tag") in filled:
            raise Malformed(f"the state with the id {number[:20]!r} is a building block, and those are not supported")
        if number in states:
            raise Malformed(f"two states have the id {number[:20]!r}")
        states[number] = name if name and names[name] == 1 else f"{name or 'q'} (id {number})", element
    return states


def required(transition: Element, tag: str, place: str) -> str:
    if (text := transition.findtext(tag)) is None:
        raise Malformed(f"{place}: it has no <{tag}>")
    return text
