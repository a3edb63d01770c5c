"""Storing a lemma once: a proof leaves to other certificates of its folder the lemmas that they already hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from ..kernel import certificates, codec
from ..kernel.certificates import Certificate, Proof
from ..kernel.errors import Malformed
from ..kernel.proof.theory import Computation, Lemma
from ..kernel.sharing import Abridged, Shared, digest, lemmas_in
from .store import Store

Source = tuple[str, str]  # a claim's id, and the digest of its certificate


def abridged(certificate: Certificate, store: Store, others: Sequence[str]) -> Certificate | Abridged:
    """The certificate as it is to be kept in this store, beside those of the other claims."""
    if not isinstance(proof := certificate.evidence, Proof):
        return certificate
    held: dict[str, list[tuple[Source, Lemma | Computation]]] = {}
    for source, lemma in stored_lemmas(store, others):
        held.setdefault(lemma.name, []).append((source, lemma))

    def source_of(lemma: Lemma | Computation) -> Source | None:
        same = (source for source, other in held.get(lemma.name, ()) if codec.encode(other) == codec.encode(lemma))
        return next(same, None)

    parts: list[Lemma | Computation | Shared] = []
    for place, run in groupby(proof.lemmas, source_of):
        lemmas = list(run)
        parts += [Shared(*place, tuple(lemma.name for lemma in lemmas))] if place else lemmas
    if not any(isinstance(part, Shared) for part in parts):
        return certificate
    return Abridged(replace(certificate, evidence=replace(proof, lemmas=())), tuple(parts))


def stored_lemmas(store: Store, claims: Sequence[str]) -> Iterator[tuple[Source, Lemma | Computation]]:
    for claim in claims:
        with suppress(Malformed):  # its own claim reports a damaged file
            if path := store.find(claim):
                pin = digest(certificates.read(path))
                yield from (((claim, pin), lemma) for lemma in lemmas_in(path, pin).values())
