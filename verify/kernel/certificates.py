"""Certificates: a statement with the evidence that settles it, and the one function that gives a verdict."""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import DecimalException
from pathlib import Path
from typing import Any, ClassVar, Literal

from . import codec, limits
from .errors import Malformed, Rejected, Undecided
from .language.functions import Defined, Given
from .language.nodes import Node, frozen
from .proof.theory import Computation, Lemma, Theory
from .statements.statement import Finding, Statement
from .statements.worlds import World

FORMAT, ABRIDGED = "certificate/1", "abridged-certificate/1"
CLAIM_ID = re.compile(r"(?=.{1,200}$)\w[\w.+-]*(/\w[\w.+-]*)*", re.ASCII)


@frozen
class Proof(Node):
    """Lemmas that end in the goals. The example is one point of the domain, which shows that it is not empty."""

    example: tuple[Given, ...]
    definitions: tuple[tuple[Defined, ...], ...]
    lemmas: tuple[Lemma | Computation, ...]


@frozen
class Witness(Node):
    """A point of the domain at which the goals fail."""

    values: tuple[Given, ...]


class Stored(Node):
    """What a file holds: a certificate, or a `sharing.Abridged` one."""

    format: ClassVar[str] = FORMAT

    def whole(self, path: Path) -> "Certificate":
        raise NotImplementedError


@frozen
class Certificate(Stored):
    claim: str  # a label only: what is proved is the statement
    statement: Statement
    evidence: Proof | Witness

    def __post_init__(self) -> None:
        check_claim_id(self.claim)


@dataclass(frozen=True)
class Judgement:
    verdict: Literal["proved", "refuted"]
    finding: Finding | None = None  # the replay of a witness
    world: World | None = None  # the witness, with all that its replay worked out


def check_claim_id(text: str) -> None:
    if not isinstance(text, str) or not CLAIM_ID.fullmatch(text):
        raise Malformed(f"{text!r} is not a claim id: use letters, digits, '-', '_' and '.', in parts joined by '/'")


def check(certificate: Certificate) -> Judgement:
    """Give the verdict on a certificate that came from `load` or `codec.reread`, or raise a `Refusal`."""
    statement, evidence = certificate.statement, certificate.evidence
    with bounded(), limits.metered(items_in(certificate)) as work:
        if isinstance(evidence, Proof):
            check_proof(statement, evidence, work)
            return Judgement("proved" if statement.universal else "refuted")
        finding = statement.replay(world := world_at(statement, evidence.values, work))
    if finding is None:
        raise Rejected("the witness does not settle the statement: its replay finds nothing wrong")
    return Judgement("refuted" if statement.universal else "proved", finding, world)


def items_in(certificate: Certificate) -> int:
    """The steps of its proof and the cells of its tables: a long certificate may take longer to check."""
    evidence = certificate.evidence
    values, lemmas = (evidence.example, evidence.lemmas) if isinstance(evidence, Proof) else (evidence.values, ())
    steps = {step for lemma in lemmas if isinstance(lemma, Lemma) for step in lemma.steps}
    return len(steps) + sum(
        len(node.cells) for node in {*certificate.statement.nodes, *values} if isinstance(node, Given)
    )


def check_proof(statement: Statement, proof: Proof, work: limits.Work) -> None:
    try:
        world_at(statement, proof.example, work)
    except Rejected as error:
        raise Rejected(f"the example does not show that the domain has a point: {error}") from error
    theory = Theory(statement.obligations, work)
    for group in proof.definitions:
        theory.extend(group)
    for lemma in proof.lemmas:
        theory.accept(lemma)
    if not theory.goals:
        raise Malformed("the statement has no goal")
    for goal in theory.goals:
        if goal not in theory.proved_goals:
            raise Rejected(f"the goal {goal!r} is not proved")


def world_at(statement: Statement, values: Sequence[Given], work: limits.Work) -> World:
    world = World(statement.functions, values, work)
    world.check(statement.assumptions)
    return world


@contextmanager
def bounded() -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise Undecided("a computation is nested deeper than Python allows") from error
    except MemoryError as error:
        raise Undecided("there is not enough memory") from error
    except ValueError as error:
        if "integer string conversion" not in str(error):
            raise
        raise Undecided("a number is too long to write out") from error
    except DecimalException as error:
        raise Undecided("a number is too large or too small for interval arithmetic") from error


def fingerprint(statement: Statement) -> str:
    """Equal for equal statements, weights included."""
    return hashlib.sha256(json.dumps(codec.encode(statement)).encode()).hexdigest()


def dumps(certificate: Stored) -> bytes:
    rows = ",\n".join(json.dumps(row, separators=(",", ":")) for row in codec.encode(certificate))
    return f'{{"format":"{certificate.format}","nodes":[\n{rows}\n]}}\n'.encode()


def load(path: Path) -> Certificate:
    try:
        with limits.metered():
            stored = parse(read(path))
            return stored if isinstance(stored, Certificate) else stored.whole(path)
    except Malformed as error:
        raise Malformed(f"{path}: {error}") from error


def loads(data: bytes) -> Certificate:
    with limits.metered():
        if not isinstance(stored := parse(data), Certificate):
            raise Malformed("it shares lemmas with other certificates, so it must be read from its folder")
    return stored


def read(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"cannot be read: {getattr(error, 'strerror', None) or error}") from error


def parse(data: bytes) -> Stored:
    document = parse_json(data)
    if not isinstance(document, dict) or document.keys() != {"format", "nodes"}:
        raise Malformed('expected a JSON object with just the keys "format" and "nodes"')
    if (found := document["format"]) not in (FORMAT, ABRIDGED):
        raise Malformed(f"its format is {str(found)[:40]!r}, and this version reads {FORMAT!r} and {ABRIDGED!r}")
    try:
        stored = codec.decode(document["nodes"], Certificate if found == FORMAT else Stored)
    except RecursionError as error:
        raise Malformed("its values are nested deeper than Python allows") from error
    if stored.format != found:
        raise Malformed(f"its format is {found!r}, but it holds a {stored.format!r}")
    return stored


def parse_json(data: bytes, **options: Any) -> Any:
    if len(data) > limits.FILE_BYTES:
        raise Malformed(f"it is larger than the limit of {limits.FILE_BYTES:,} bytes")
    if not data.strip():
        raise Malformed("the file is empty")
    if data.count(b"[") + data.count(b"{") > limits.FILE_LISTS:
        raise Malformed(f"it holds more than the limit of {limits.FILE_LISTS:,} lists")
    try:
        return json.loads(data, object_pairs_hook=no_repeats, **options)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"it is not complete, valid JSON: {error}") from error


def no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) != len(pairs):
        raise Malformed("a JSON object has the same key twice")
    return result
