"""The census: every pruned ternary net up to a size, decided and run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ..kernel.errors import Malformed
from ..kernel.language.terms import Rational, simplest
from ..kernel.looped.nets import Net
from ..support.limits import CENSUS_NONZEROS
from ..support.workers import workers
from .checkpoint import load, save
from .parts import Tally, parts_of, tallies

Progress: TypeAlias = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
DEFAULT_STEPS = 10_000


@dataclass(frozen=True)
class Row:
    """What is known of the nets with up to so many non-zeros. It is exact if none is undecided."""

    nonzeros: int
    longest: int  # the most bits that any of them prints
    strings: Mapping[str, Net]  # those that no smaller net prints, each with a fastest net of this size
    undecided: int  # cores of up to this size
    cores: Mapping[str, int]  # of just this size, by how they were decided


@contextmanager
def silent(title: str, total: int) -> Iterator[Callable[[], None]]:
    yield lambda: None


def census(
    nonzeros: int,
    *,
    clip: Rational | None = None,
    min_layers: int = 1,
    max_steps: int = DEFAULT_STEPS,
    jobs: int | None = 1,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> list[Row]:
    """A row for each size from 1. Finished parts are added to the `checkpoint` file, and not done again."""
    check_range("the number of non-zeros", nonzeros, 1, CENSUS_NONZEROS)
    check_range("the least number of layers", min_layers, 1, CENSUS_NONZEROS)
    check_range("the number of steps", max_steps, 1, None)
    if clip is not None and not (isinstance(clip, Rational) and clip > 0):
        raise Malformed(f"the clip must be a positive integer or fraction, not {clip}")
    clip = clip and simplest(clip)
    sizes = {size: Tally() for size in range(1, nonzeros + 1)}
    waiting = dict.fromkeys(part for size in sizes for part in parts_of(size, min_layers, clip, max_steps))
    with workers(jobs, scheduler) as pool, progress("census", len(waiting)) as advance:
        for part, tally in load(checkpoint, waiting) if checkpoint else ():
            sizes[part.nonzeros].add(tally)
            del waiting[part]
            advance()
        for part, tally in tallies(pool, list(waiting)):
            if checkpoint:
                save(checkpoint, part, tally)
            sizes[part.nonzeros].add(tally)
            advance()
    return list(rows_of(sizes, clip))


def rows_of(sizes: Mapping[int, Tally], clip: Rational | None) -> Iterator[Row]:
    seen: set[str] = set()
    undecided = 0
    for size, tally in sizes.items():
        new = sorted(tally.printers.keys() - seen, key=lambda output: (len(output), output))
        seen.update(new)
        undecided += tally.cores["undecided"]
        strings = {output: tally.printers[output].checked(output, clip) for output in new}
        yield Row(size, max(map(len, seen), default=0), strings, undecided, dict(sorted(tally.cores.items())))


def check_range(what: str, value: int, least: int, most: int | None) -> None:
    if not isinstance(value, int) or value < least or (most is not None and value > most):
        allowed = f"at least {least:,}" if most is None else f"from {least:,} to the limit of {most:,}"
        raise Malformed(f"{what} must be {allowed}, not {value}")
