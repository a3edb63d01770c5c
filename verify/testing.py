"""Claims under pytest: write `test_claims = claim_tests(PATH)` in a test file."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from .kernel.errors import Malformed
from .report.text import text
from .runner.catalogue import from_paths
from .runner.results import Exit, exit_code
from .runner.runs import Pool, check_all, orphans

__all__ = ["claim_tests"]


def claim_tests(*paths: Path | str, only: Sequence[str] = (), quick: bool = False) -> Callable[[str], None]:
    """One test for each claim in these files or folders, which passes just when `verify all` would pass the claim.

    Nothing is searched for or stored. A run with no claims is an error, and a certificate with no claim is a failure.
    """
    import pytest

    if not paths:
        raise Malformed("claim_tests needs a file of claims, or a folder of them")
    catalogue, patterns = from_paths(list(map(Path, paths))), [only] if isinstance(only, str) else only
    strays = {} if patterns else {f"stray {result.id}": result for result in orphans(catalogue)}

    @pytest.mark.parametrize("claim", [*catalogue.select(patterns), *strays])
    def test(claim: str) -> None:
        try:
            results = [strays[claim]] if claim in strays else check_all(catalogue, [claim], quick, Pool())
        except Malformed as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if exit_code(results) != Exit.AS_EXPECTED:
            pytest.fail(click.unstyle(text(results)), pytrace=False)

    return test
