"""What `verify list`, `verify show CLAIM` and `verify export` print, as data and as text."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..authoring.claims import Claim, Construction, Procedure
from ..kernel.errors import Malformed
from ..kernel.exhaustive.models import shown
from ..runner.catalogue import Catalogue
from ..runner.networks import network, networks_in
from ..runner.runs import check_settings
from ..runner.tasks import statement_of
from ..runner.users.pool import Failure
from ..support.settings import fix
from ..wording.prose import Theorem
from ..wording.theorems import theorem
from .appendix import fragment, theorem_latex, weights_latex
from .papers import KINDS, by_paper, heading
from .text import MARGIN, Screen, printable, screen
from .weights import as_data, as_text, names_of, network_key, showing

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
        "location": claim.location,
        "title": claim.title,
        "kind": claim.kind,
        "repaired_by": list(claim.repaired_by),
    }


@dataclass(frozen=True)
class Listed:
    source: str
    location: str
    data: Mapping[str, Any]


def scope_of(claim: Claim) -> str:
    statement, _ = statement_of(claim, {})
    scope = " ".join(statement.describe()[:1]) if isinstance(statement, Procedure) else statement.scope
    return scope + f"; {claim.caveat}" * bool(claim.caveat)


def listed_lines(catalogue: Catalogue, claim: Mapping[str, Any], column: int, verbose: bool, out: Screen) -> list[str]:
    note = f" ({claim['kind']})" * bool(claim["kind"])
    lines = [out.row(f"expect {claim['expected']:8}", claim["id"], column, claim["title"] or claim["sentence"], note)]
    if verbose:
        scope = catalogue.ask_each([catalogue.claims[claim["id"]]], scope_of)[claim["id"]]
        catalogue.faults += [scope] if isinstance(scope, Failure) else []
        for words in (claim["sentence"], "" if isinstance(scope, Failure) else f"scope: {scope}"):
            lines += out.wrapped(words, " " * MARGIN, " " * (MARGIN + 2))
    return lines


def listing(catalogue: Catalogue, only: Sequence[str], verbose: bool = False) -> tuple[dict[str, Any], str]:
    only_built = catalogue.constructions and not (catalogue.claims or only)
    claims = [] if only_built else [about(catalogue, name) for name in catalogue.select(only)]
    built = [] if only else [{"name": c.id, "sentence": c.sentence} for c in catalogue.constructions.values()]
    catalogue.faults += filter(None, (catalogue.unfounded(claim["id"]) for claim in claims))
    papers, out = by_paper([Listed(claim["source"], claim["location"], claim) for claim in claims]), screen()
    column, lines = max(map(len, [*(c["id"] for c in claims), *(c["name"] for c in built)])), list[str]()
    for paper in papers:
        for section, members in paper.sections.items():
            lines.append(out.heading(heading(paper, section, papers)))
            lines += [line for one in members for line in listed_lines(catalogue, one.data, column, verbose, out)]
    lines += [out.heading("Constructions")] * bool(built)
    lines += [out.row(f"{'construction':15}", c["name"], column, c["sentence"]) for c in built]
    return {"format": "list/1", "claims": claims, "constructions": built}, "\n".join(lines)


def theorem_of(claim: Claim, settings: Mapping[str, str]) -> Theorem:
    return theorem(statement_of(claim, settings)[0])


def claim_in_full(catalogue: Catalogue, name: str, settings: Mapping[str, str]) -> tuple[dict[str, Any], str]:
    if failure := catalogue.unfounded(name) or check_settings(catalogue, [name], settings).get(name):
        failure.throw()
    claim, data = catalogue.claims[name], about(catalogue, name)
    words, found = catalogue.ask(claim, theorem_of, settings).lines, bool(claim.title) and claim.expected == "refuted"
    facts = {
        "Finding" if found else "Claim": claim.sentence if claim.title else "",
        "Source": f"{claim.source or 'none given'} ({claim.origin}), at {data['location']}",
        "Expected": claim.expected + f" ({claim.kind}: {KINDS.get(str(claim.kind))})" * bool(claim.kind),
        "Repaired by": ", ".join(claim.repaired_by),
        "Rests on": ", ".join(data["assumes"]),
        "Caveat": claim.caveat,
        "Settings": ", ".join(f"{key} = {value}" for key, value in settings.items()),
    }
    head = [f"{name}: {claim.title or claim.sentence}", *(f"{key}: {text}" for key, text in facts.items() if text)]
    return {"format": "claim/1", **data, "statement": words}, "\n".join(screen().in_full([*head, "", *words]))


def claim_latex(claim: Claim, settings: Mapping[str, str]) -> str:
    """The theorem, and then the matrices of each network that it is about."""
    statement, _ = statement_of(claim, settings)
    about_it = [
        weights_latex(showing(net), f"The weights of {' and '.join(names_of(net, statement))}")
        for net in networks_in(claim, statement)
    ]
    changed = ", ".join(f"{key} = {value}" for key, value in settings.items())
    return fragment(theorem_latex(claim, theorem(statement), "below", changed), *about_it)


def theorems_about(claim: Claim, key: str, settings: Mapping[str, str]) -> list[str]:
    """The claim in LaTeX, if it covers the network of this key: it is about that one, or that at any size."""
    statement, _ = statement_of(claim, {})
    nets = networks_in(claim, statement)
    if len(nets) == 1:
        fixed = {unknown.name: settings[unknown.name] for unknown in nets[0].unknowns if unknown.name in settings}
        with suppress(Malformed):  # the claim does not reach that size
            if network_key(replace(nets[0], net=fix(nets[0].net, fixed))) == key:
                return theorem_latex(claim, theorem(statement), "above")
    return []


def construction_in_full(
    catalogue: Catalogue, name: str, settings: Mapping[str, str], tables: Sequence[str], latex: bool
) -> tuple[dict[str, Any], str]:
    """Its matrices; and in LaTeX, after them, the claims that are about exactly those."""
    entry = catalogue.constructions[name]
    if not latex:
        return catalogue.ask(entry, weights_in_text, settings, tables)
    data, key, matrices = catalogue.ask(entry, weights_in_latex, settings, tables)
    theorems = catalogue.ask_each(list(catalogue.claims.values()), theorems_about, key, settings).values()
    catalogue.faults += [failure for failure in theorems if isinstance(failure, Failure)]
    return data, fragment(matrices, *(lines for lines in theorems if lines and not isinstance(lines, Failure)))


def weights_in_text(
    built: Construction, settings: Mapping[str, str], tables: Sequence[str]
) -> tuple[dict[str, Any], str]:
    view = showing(network(built, settings, tables))
    return as_data(view), as_text(view)


def weights_in_latex(
    built: Construction, settings: Mapping[str, str], tables: Sequence[str]
) -> tuple[dict[str, Any], str, list[str]]:
    view = showing(network(built, settings, tables))
    return as_data(view), network_key(view.network), weights_latex(view, built.name, built.sentence)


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
