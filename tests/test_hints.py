import subprocess
import sys

import pytest

from verify import hints

LOADING = """
import sys, constructions
from verify.runner.catalogue import from_package
from_package(constructions)
print("verify.hints" in sys.modules, "z3" in sys.modules)
from verify.hints import Prover
print("z3" in sys.modules)
"""


def test_the_shipped_claims_load_without_z3_and_the_prover_brings_it():
    loaded = subprocess.run([sys.executable, "-c", LOADING], capture_output=True, text=True, check=True)
    assert loaded.stdout.split() == ["True", "False", "True"]


def test_a_name_that_hints_lack_is_an_ordinary_missing_attribute():
    with pytest.raises(AttributeError, match="has no attribute 'Proover'"):
        _ = hints.Proover
