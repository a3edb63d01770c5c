"""What `verify list`, `verify show CLAIM` and `verify export` print, as data and as text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..authoring.claims import Procedure
from ..kernel.errors import Malformed
from ..kernel.exhaustive.models import shown
from ..runner.catalogue import Catalogue, location
from ..runner.networks import Network, networks_in
from ..runner.runs import check_settings
from ..runner.tasks import statement_of
from .text import printable

if TYPE_CHECKING:
    from ..runner.exports import Export

LISTED_TOKENS = 32


def about(catalogue: Catalogue, name: str) -> dict[str, Any]:
    claim = catalogue.claims[name]
    return {
        "id": name,
        "expected": claim.expected,
        "sentence": claim.sentence,
        "source": claim.source,
        "origin": claim.origin,
        "assumes": list(catalogue.assumed(name)),
        "location": location(claim),
        "title": claim.title,
        "kind": claim.kind,
        "repaired_by": list(claim.repaired_by),
    }


def listing(catalogue: Catalogue, only: Sequence[str]) -> tuple[dict[str, Any], str]:
    only_built = catalogue.constructions and not (catalogue.claims or only)
    claims = [] if only_built else [about(catalogue, name) for name in catalogue.select(only)]
    built = [] if only else [{"name": c.name, "sentence": c.sentence} for c in catalogue.constructions.values()]
    rows = [(c["id"], f"expect {c['expected']}", c["sentence"]) for c in claims]
    rows += [(c["name"], "construction", c["sentence"]) for c in built]
    width = max(len(name) for name, _, _ in rows)
    text = "\n".join(printable(f"{name:{width}}  {kind:15}  {sentence}".rstrip()) for name, kind, sentence in rows)
    return {"format": "list/1", "claims": claims, "constructions": built}, text


def claim_in_full(catalogue: Catalogue, name: str, settings: Mapping[str, str]) -> tuple[dict[str, Any], str]:
    check_settings(catalogue, [name], settings)
    statement, _ = statement_of(catalogue.claims[name], settings)
    words, data = (
        statement.describe() if isinstance(statement, Procedure) else statement.in_words(),
        about(catalogue, name),
    )
    lines = [
        f"{name}: {data['sentence']}",
        f"Source: {data['source'] or 'none given'} ({data['origin']}), at {data['location']}",
        f"Expected: {data['expected']}" + f", resting on {', '.join(data['assumes'])}" * bool(data["assumes"]),
        *words,
    ]
    return {"format": "claim/1", **data, "statement": words}, "\n".join(map(printable, lines))


def networks_of(catalogue: Catalogue, name: str, settings: Mapping[str, str]) -> list[Network]:
    claim = catalogue.claims[name]
    if not (found := networks_in(claim, statement_of(claim, settings)[0])):
        raise Malformed(f"{name} is not about a network's weights, so it has no matrices to print")
    return found


def exported(export: "Export", target: Path) -> tuple[dict[str, Any], str]:
    first, *rest = export.notes
    lines, tokens = [f"wrote {target}: {first}", *rest], export.tokens
    if tokens and tokens != tuple(range(len(tokens))):
        lines.append(
            f"token ids, from 0: {', '.join(map(shown, tokens[:LISTED_TOKENS]))}"
            + ", ..." * bool(tokens[LISTED_TOKENS:])
        )
    names = tokens and [token if isinstance(token, int | str) else shown(token) for token in tokens]
    data = {"format": "export/1", "path": str(target), "kind": export.kind, "exact": export.exact, "tokens": names}
    return data, "\n".join(map(printable, lines))
