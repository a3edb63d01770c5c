"""Ways to break a statement or a claim, and to see what becomes of it."""

from tests.common import check
from verify import known
from verify.kernel.certificates import Witness
from verify.kernel.codec import reread
from verify.kernel.errors import Rejected
from verify.kernel.language.functions import Given
from verify.kernel.language.matrices import Part
from verify.kernel.language.nodes import Node


def changed(node, change):
    """The node with `change(part)` for each part where that is not the part itself. None leaves it out of a list."""
    done = {}

    def rebuilt(value):
        if isinstance(value, tuple | list):
            return tuple(new for new in map(rebuilt, value) if new is not None)
        if isinstance(value, Node) and id(value) not in done:
            new = change(value)
            done[id(value)] = type(value)(*map(rebuilt, value.contents())) if new is value else new
        return done.get(id(value), value)

    return rebuilt(node)


def without(statement, source, target):
    """The statement with the weights between two blocks left out."""
    parts = [node for node in statement.nodes if isinstance(node, Part) and node.source]
    [part] = [part for part in parts if (part.source.name, part.target.name) == (source, target)]
    return changed(statement, lambda node: None if node is part else node)


def verdict_at(statement, **values):
    """The kernel's verdict with this point as the witness, or None if the point settles nothing."""
    statement = reread(statement)
    tables = [(unknown, known(unknown.name, values[unknown.name])) for unknown in statement.unknowns]
    point = tuple(
        Given(unknown.role, unknown.name, table.shape, unknown.sort, table.cells) for unknown, table in tables
    )
    try:
        return check(statement, Witness(point)).verdict
    except Rejected as error:
        if "finds nothing wrong" not in str(error):
            raise
    return None


def fault(claim):
    outcome = claim.build().settle(quick=False)
    assert outcome.verdict == "error"
    return outcome.detail
