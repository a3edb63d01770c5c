"""Arguments that may be iterators, which Python would use up at the first reading."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from ..errors import Malformed

T = TypeVar("T")
_read: dict[int, tuple[object, tuple[Any, ...]]] = {}  # each iterator is kept, so that its id stays its own


def replayed(value: Any) -> Any:
    """The items of an iterator, the same each time that it is passed. Any other value is left as it is."""
    return _read.setdefault(id(value), (value, tuple(value)))[1] if isinstance(value, Iterator) else value


def listed(values: Iterable[T], what: str, example: str) -> tuple[T, ...]:
    if not isinstance(values, Iterable) or isinstance(values, str):
        raise Malformed(f"{what} must be a list, such as {example}")
    return tuple(replayed(values))


def replay_fields(value: object, *names: str) -> None:
    for name in names:
        object.__setattr__(value, name, replayed(getattr(value, name)))
