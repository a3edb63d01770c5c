"""A stored proof is made whole from its own lemmas and those of other files, in order."""

import pytest

from verify import holds
from verify.kernel import certificates
from verify.kernel.certificates import Certificate, Proof
from verify.kernel.errors import Malformed
from verify.kernel.language.terms import TRUE, ZERO
from verify.kernel.proof.theory import Lemma
from verify.kernel.sharing import Abridged, Shared, digest


def own(name):
    return Lemma(name, TRUE, ZERO, ())


def abridged(claim, *lemmas):
    return certificates.dumps(Abridged(Certificate(claim, holds(TRUE), Proof((), (), ())), lemmas))


def test_own_and_shared_lemmas_keep_their_order(tmp_path):
    (tmp_path / "other.json").write_bytes(other := abridged("other", Shared("far", "", ("x",)), own("b"), own("c")))
    (tmp_path / "ours.json").write_bytes(abridged("ours", own("a"), Shared("other", digest(other), ("c",)), own("d")))
    assert [lemma.name for lemma in certificates.load(tmp_path / "ours.json").evidence.lemmas] == ["a", "c", "d"]


def test_a_file_holds_what_its_format_says():
    whole = certificates.dumps(Certificate("ours", holds(TRUE), Proof((), (), ())))
    with pytest.raises(Malformed, match="but it holds a 'certificate/1'"):
        certificates.parse(whole.replace(b'"certificate/1"', b'"abridged-certificate/1"'))
