"""Speed and memory, as ratios in one run. Each module is a command: `python -m tests.benchmarks.NAME`."""

from . import measure  # noqa: F401  (it must set the number of threads before numpy is loaded)
