"""Points of the theorems about pruning and the code, each made from a list of (layer, source, target, sign)."""

from verify.kernel.certificates import world_at
from verify.kernel.language.functions import Given
from verify.kernel.limits import Work


def point(statement, rows=(), **values):
    """A table is a list, or a dict of the cells that are not zero. Values that the statement lacks are ignored."""
    columns = {name: [row[at] for row in rows] for at, name in enumerate(("layer", "source", "target", "sign"))}
    values = {"W": len(rows), "V": len(rows), "L": 1, "width": 3, "R": 0, "rest": [], **columns, **values}

    def given(unknown):
        value, head = values[unknown.name], (unknown.role, unknown.name)
        if isinstance(value, list):
            return Given(*head, (len(value),), "int", tuple(((at,), cell) for at, cell in enumerate(value)))
        if isinstance(value, dict):
            return Given(*head, values.get("shape") or (values["L"], values["width"]), "int", tuple(value.items()))
        return Given(*head, (), "int", (), value)

    return tuple(map(given, statement.unknowns))


def world(statement, rows=(), **values):
    """The kernel's evaluator at that point. It raises `Rejected` if the point breaks an assumption."""
    return world_at(statement, point(statement, rows, **values), Work(10**9))
