"""Commands import the shipped modules without the guards on functions of indices, so they meet the guards here."""

import subprocess
import sys

from tests.common import ROOT

IMPORT_ALL = """
import importlib, pkgutil, constructions
from verify.authoring import lambdas, lookups
tried, rehearse = [], lambdas.rehearse
lambdas.rehearse = lambda *arguments: tried.append(rehearse(*arguments))
with lookups.no_lookups():
    for module in pkgutil.walk_packages(constructions.__path__, "constructions."):
        importlib.import_module(module.name)
print(len(tried))
"""


def test_every_function_at_the_top_of_a_shipped_module_agrees_with_its_term():
    done = subprocess.run([sys.executable, "-c", IMPORT_ALL], cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 200
