"""Filters from files and bytes."""

import contextlib
from collections.abc import Iterator
from typing import Any, cast

from . import _files, _kinds, _native
from ._base import Filter, Quantity, wrap
from ._locks import Path, editing, locked

_CLASSES: dict[str, type[Filter]] = {
    "bloom": _kinds.BloomFilter,
    "split": _kinds.SplitBloomFilter,
    "classic": _kinds.ClassicBloomFilter,
    "counting": _kinds.CountingBloomFilter,
    "cuckoo": _kinds.CuckooFilter,
    "growing": _kinds.GrowingCuckooFilter,
    "scalable": _kinds.ScalableBloomFilter,
    "expiring": _kinds.ExpiringFilter,
    "frozen": _kinds.FrozenFilter,
    "layered": _kinds.LayeredCuckooFilter,
    **dict.fromkeys(_kinds.FORMATS, _kinds.ForeignFilter),
}


def load(
    path: Path | _files.Readable,
    *,
    mmap: bool = False,
    limit: Quantity | None = None,
    keys: str | None = None,
    rate: float | None = None,
    column: str | None = None,
) -> Any:
    """Reads and verifies a file, and returns a filter of whichever class it holds.

    Args:
        path: The file, or a file object that is open for reading bytes, which is read to its end.
        mmap: Maps the file, so that processes share one copy. Changing the filter never changes the
            file. Nothing may rewrite the file in place meanwhile; `save` replaces it, which is safe.
        limit: Raises `LimitError` for a file of more bytes than this, or a PSC1 filter that may grow
            past this many buckets.
        keys: The key type. Parquet, Guava, Spark and DCSO files do not record theirs, so they need
            it. Any other file is checked against it.
        rate: The rate that the filter was built for, so that it refuses keys past twice that. Without
            it, a foreign filter whose file neither records nor implies a rate stops at 10%. A file
            that records one is checked against it. Giving it also accepts that rate for `first_seen`.
        column: For a whole Parquet file, the column whose filters to read, if several have them.
    """
    if _files.is_path(path) or not isinstance(path, _files.Readable):
        return _described(_native.open(cast(Path, path), mmap, limit, column), keys, rate)
    if mmap:
        raise TypeError("mmap=True needs a path, not a file object")
    data = _files.read(path, None if limit is None else _native.size("limit", limit))
    return from_bytes(data, limit=limit, keys=keys, rate=rate, column=column)


def from_bytes(
    data: bytes | bytearray | memoryview,
    *,
    limit: Quantity | None = None,
    keys: str | None = None,
    rate: float | None = None,
    column: str | None = None,
) -> Any:
    """Verifies the bytes of a file, and copies the filter out of them. The options are those of `load`."""
    data = data if isinstance(data, bytes) else memoryview(data).tobytes()
    return _described(_native.decode(data, limit=limit, column=column), keys, rate)


@contextlib.contextmanager
def edit(
    path: Path,
    *,
    default: Filter | None = None,
    limit: Quantity | None = None,
    keys: str | None = None,
    rate: float | None = None,
) -> Iterator[Any]:
    """Loads a filter for a `with` block, and saves it if the block ends without an exception.

    Meanwhile every other writer of the file waits, in Python, Rust or the command line. Change the
    filter in place: `f |= other` is saved, but `f = f | other` makes another filter. `f.save(path)`
    inside the block saves the work so far.

    Args:
        path: The file.
        default: The filter to start from, as a copy, if the file does not exist. If it does, this still
            gives the default for `keys`, and for a `rate` that the file does not record.

    The other options are those of `load`.
    """
    if default is not None:
        if not isinstance(default, Filter):
            raise TypeError(f"default must be a filter, not {type(default).__name__}")
        keys = keys or default.key_type
    with locked(path) as lock:
        try:
            shared = lock.load(limit)
        except FileNotFoundError:
            if default is None:
                raise
            shared = default._copy()
        if rate is None and default is not None:
            rate = _rate_from(default, _wrapped(shared))
        filter = _described(shared, keys, rate)
        with editing(filter, path, lock):
            yield filter
        lock.save(filter)


def _rate_from(default: Filter, found: Filter) -> float | None:
    """The default's rate, if the file records none, or if it is the file's too and someone chose it."""
    ours, theirs = default._promise()[1], found._promise()[1]
    return ours if theirs is None or (theirs == ours and not default._has_default_rate()) else None


def _wrapped(shared: _native.Shared) -> Filter:
    return wrap(_CLASSES[shared.kind], shared)


def _described(shared: _native.Shared, keys: str | None, rate: float | None) -> Filter:
    filter = _wrapped(shared if rate is None else shared.accepting_rate())
    filter._describe(keys, rate)
    return filter
