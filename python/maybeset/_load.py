"""Filters from files and bytes."""

import os
from typing import Any

from . import _kinds, _native
from ._base import Filter, wrap

_CLASSES: dict[str, type[Filter]] = {
    "bloom": _kinds.BloomFilter,
    "classic": _kinds.ClassicBloomFilter,
    "counting": _kinds.CountingBloomFilter,
    "cuckoo": _kinds.CuckooFilter,
    "growing": _kinds.GrowingCuckooFilter,
    "layered": _kinds.LayeredCuckooFilter,
    **dict.fromkeys(_kinds.FORMATS, _kinds.ForeignFilter),
}


def load(
    path: str | os.PathLike[str],
    *,
    mmap: bool = False,
    limit: int | None = None,
    keys: str | None = None,
    column: str | None = None,
) -> Any:
    """Reads and verifies a file, and returns a filter of whichever class it holds.

    Args:
        path: The file.
        mmap: Maps the file, so that processes share one copy. Changing the filter never changes the
            file. Nothing may rewrite the file in place meanwhile; `save` replaces it, which is safe.
        limit: Raises `LimitError` for a file of more bytes than this, or a PSC1 filter that may grow
            past this many buckets.
        keys: The key type. Parquet, Guava, Spark and DCSO files do not record theirs, so they need
            it. Any other file is checked against it.
        column: For a whole Parquet file, the column whose filters to read, if several have them.
    """
    shared = _native.open(path, mmap, limit, keys, column)
    return wrap(_CLASSES[shared.kind], shared)


def from_bytes(data: bytes | bytearray | memoryview, *, limit: int | None = None, keys: str | None = None) -> Any:
    """Verifies the bytes of a file, and copies the filter out of them. The options are those of `load`."""
    shared = _native.decode(data if isinstance(data, bytes) else memoryview(data).tobytes(), limit=limit, keys=keys)
    return wrap(_CLASSES[shared.kind], shared)
