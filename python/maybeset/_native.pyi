import os
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, final, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self, disjoint_base

from ._inputs import Column, Key

__all__ = [
    "VERSION",
    "FileLock",
    "Inserts",
    "Layers",
    "Queries",
    "Removals",
    "Shared",
    "Timed",
    "add_method",
    "build",
    "build_layered",
    "count",
    "decode",
    "fitted",
    "freeze",
    "open",
    "set_thread_limit",
    "size",
    "thread_limit",
]

VERSION: str

class _Expression(Protocol):
    def map_batches(self, *args: Any, **kwargs: Any) -> Any: ...

_E = TypeVar("_E", bound=_Expression)

@final
class Shared:
    @property
    def kind(self) -> str: ...
    def accepting_rate(self) -> Shared: ...

@final
class FileLock:
    def __new__(cls, path: str | os.PathLike[str]) -> Self: ...
    def acquire(self) -> None: ...
    def release(self) -> None: ...
    def load(self, limit: float | str | None) -> Shared: ...
    def save(self, filter: Queries) -> None: ...

@disjoint_base
class Queries:
    def __new__(cls, shared: Shared) -> Self: ...
    def __contains__(self, key: Key, /) -> bool: ...
    @overload
    def contains_many(self, keys: Column) -> NDArray[np.bool_]:
        """True where a row may be in the filter."""
    @overload
    def contains_many(self, keys: _E) -> _E:
        """The same as a polars expression."""
    @property
    def key_type(self) -> str | None:
        """The key encoding, once it is decided."""
    @property
    def seed(self) -> int:
        """The seed of the hash."""
    @property
    def nbytes(self) -> int:
        """The size in memory."""
    def estimated_keys(self) -> float:
        """The number of keys, which is exact for the cuckoo kinds."""
    def current_rate(self) -> float:
        """The false-positive rate as things stand."""
    def to_bytes(self) -> bytes:
        """The bytes of the filter's file."""
    def _write_to_device(self, path: str | os.PathLike[str]) -> None: ...
    def _describe(self, keys: str | None, rate: float | None, capacity: int | None = None) -> None: ...
    def _promise(self) -> tuple[int | None, float | None]: ...
    def _check_rate_was_chosen(self, call: str) -> None: ...
    def _has_default_rate(self) -> bool: ...
    def _kind(self) -> str: ...
    def _copy(self) -> Shared: ...
    def _equals(self, other: Queries) -> bool: ...
    def _exact_len(self) -> int | None: ...

@disjoint_base
class Inserts(Queries):
    def __new__(cls, shared: Shared) -> Self: ...
    def update(self, keys: Column) -> None:
        """Adds the keys of a column."""
    def first_seen(self, keys: Column) -> NDArray[np.bool_]:
        """Adds the keys that are absent, and is True for their rows."""
    def merge(self, other: Self, *, rate: float | None = None) -> None:
        """Adds every key of a filter with the same settings."""
    def clear(self) -> None:
        """Removes every key."""
    def _intersect(self, other: Queries) -> None: ...

@disjoint_base
class Removals(Inserts):
    def __new__(cls, shared: Shared) -> Self: ...
    def remove(self, key: Key, /) -> None:
        """Takes out one copy of a key that was added."""
    def remove_many(self, keys: Column) -> None:
        """Takes out one copy for each row, or raises and changes nothing."""
    def count(self, key: Key, /) -> int:
        """An upper bound on the copies of a key."""
    def _shrink_to_fit(self) -> None: ...
    def _to_bloom(self) -> Shared: ...

@disjoint_base
class Timed(Inserts):
    def __new__(cls, shared: Shared) -> Self: ...
    def add(self, key: Key, /, *, now: float | None = None) -> None:
        """Adds a key or renews it."""
    def update(self, keys: Column, *, now: float | None = None) -> None:
        """Adds or renews the keys of a column."""
    def first_seen(self, keys: Column, *, now: float | None = None) -> NDArray[np.bool_]:
        """Adds the keys that are absent, and is True for their rows. A repeat is not renewed."""
    def contains(self, key: Key, /, *, now: float | None = None) -> bool:
        """Whether the key may have been added lately."""
    @overload
    def contains_many(self, keys: Column, *, now: float | None = None) -> NDArray[np.bool_]:
        """True where a row may have been added lately."""
    @overload
    def contains_many(self, keys: _E, *, now: float | None = None) -> _E:
        """The same as a polars expression."""
    def advance(self, now: float | None = None) -> None:
        """Sets the clock, and frees the tables whose keys have all expired."""
    @property
    def window(self) -> float:
        """The seconds for which a key is certain to be remembered."""
    @property
    def clock(self) -> float | None:
        """The latest time that a change was given."""

@disjoint_base
class Layers(Queries):
    def __new__(cls, shared: Shared) -> Self: ...
    @property
    def layers(self) -> int:
        """The number of layers."""
    @property
    def buckets(self) -> int:
        """The buckets in all the layers."""
    @property
    def max_buckets(self) -> int:
        """The limit on `buckets`."""
    def _add(self, key: Key) -> int: ...
    def _remove(self, key: Key, receipt: int) -> bool: ...

def add_method(cls: type[Inserts], /) -> Any: ...
def build(kind: str, keys: str | None, **settings: object) -> Shared: ...
def build_layered(initial_buckets: int, max_buckets: int, seed: int) -> Shared: ...
def open(path: str | os.PathLike[str], mmap: bool, limit: float | str | None, column: str | None) -> Shared: ...
def decode(
    data: bytes, *, limit: float | str | None = None, column: str | None = None, default_rate: bool | None = None
) -> Shared: ...
def fitted(model: Queries, keys: Column, make: Callable[[int], Queries]) -> Queries: ...
def freeze(model: Shared, keys: Column) -> Shared: ...
def count(name: str, value: float | str) -> int: ...
def size(name: str, value: float | str) -> int: ...
def thread_limit() -> int: ...
def set_thread_limit(limit: int | None) -> None: ...
