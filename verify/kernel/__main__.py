"""`python -m verify.kernel FILE...` checks certificates with no third-party package."""

import sys
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path

from .certificates import Witness, bounded, check, fingerprint, load
from .errors import Malformed, Refusal
from .limits import timed
from .words import meaning

BAD_INPUT, UNDECIDED = 2, 3


def report(path: Path) -> int:
    try:
        certificate = load(path)
        with bounded(), timed():
            statement = certificate.statement.in_words()
    except Refusal as error:
        print(f"error: {path}: {str(error).removeprefix(f'{path}: ')}", file=sys.stderr)
        return BAD_INPUT
    try:
        judgement = check(certificate)
    except Refusal as error:
        print(f"UNKNOWN  {certificate.claim}  {path}: {error}")
        return BAD_INPUT if isinstance(error, Malformed) else UNDECIDED
    lines = [*statement, f"Fingerprint: {fingerprint(certificate.statement)}"]
    if isinstance(certificate.evidence, Witness):
        lines += [f"Witness: {meaning(value)}." for value in certificate.evidence.values]
    print(f"{judgement.verdict.upper():8} {certificate.claim}", *lines, sep="\n  ")
    return 0


def main(paths: Sequence[str]) -> int:
    if not paths:
        print("usage: python -m verify.kernel FILE...", file=sys.stderr)
        return BAD_INPUT
    codes = {report(Path(path)) for path in paths}
    return BAD_INPUT if BAD_INPUT in codes else max(codes)


if __name__ == "__main__":
    if isinstance(sys.stdout, TextIOWrapper):  # a name may have letters that the encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(main(sys.argv[1:]))
