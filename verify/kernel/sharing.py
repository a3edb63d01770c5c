"""Proofs that leave some of their lemmas to other files. No verdict rests on where a lemma came from."""

import hashlib
import os
from codecs import BOM_UTF8
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import ClassVar

from .certificates import ABRIDGED, Certificate, Proof, Stored, check_claim_id, parse, read
from .errors import Malformed
from .language.nodes import Node, frozen
from .proof.theory import Computation, Lemma


@frozen
class Shared(Node):
    """In place of some lemmas: their names in another claim's certificate, and the `digest` of that file."""

    claim: str
    digest: str
    lemmas: tuple[str, ...]

    def __post_init__(self) -> None:
        check_claim_id(self.claim)


@frozen
class Abridged(Stored):
    """A proof as it is stored, with lemmas left to other files. `load` puts them back, to be checked like any other."""

    certificate: Certificate  # its proof has no lemmas
    lemmas: tuple[Lemma | Computation | Shared, ...]
    format: ClassVar[str] = ABRIDGED

    def whole(self, path: Path) -> Certificate:
        """A folder of proofs holds each certificate under its claim's id."""
        certificate, lemmas = self.certificate, list[Lemma | Computation]()
        if not isinstance(proof := certificate.evidence, Proof):
            raise Malformed("only a proof can share lemmas")
        folder, source = os.path.join(path.parent, *[".."] * certificate.claim.count("/")), cache(lemmas_in)
        for part in self.lemmas:
            if not isinstance(part, Shared):
                lemmas.append(part)
                continue
            plain = Path(os.path.normpath(f"{folder}/{part.claim}.json"))
            other = plain if plain.is_file() else Path(f"{plain}.gz")
            try:
                lemmas += map(source(other, part.digest).__getitem__, part.lemmas)
            except (Malformed, KeyError) as error:
                why = f"has no lemma {error}" if isinstance(error, KeyError) else error
                raise Malformed(f"it shares lemmas with {other}, which {why}") from error
        return replace(certificate, evidence=replace(proof, lemmas=(*proof.lemmas, *lemmas)))


def lemmas_in(path: Path, wanted: str) -> dict[str, Lemma | Computation]:
    """The lemmas that a file itself holds, provided that it has this digest."""
    if digest(data := read(path)) != wanted:
        raise Malformed("has changed since")
    match parse(data):
        case Abridged(lemmas=lemmas) | Certificate(evidence=Proof(lemmas=lemmas)):
            return {lemma.name: lemma for lemma in lemmas if not isinstance(lemma, Shared)}
    return {}


def digest(data: bytes) -> str:
    """Of a file's text, whatever its line ends and with or without a byte-order mark."""
    return hashlib.sha256(data.removeprefix(BOM_UTF8).translate(None, b"\r\n")).hexdigest()
