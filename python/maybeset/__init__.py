"""Bloom and cuckoo filters that answer "have I seen this key?" in a few bits per key.

"No" is certain, and "maybe" is wrong at a rate that you pick.

>>> import maybeset
>>> seen = maybeset.BloomFilter(capacity=1_000_000, rate=0.01)
>>> seen.update(["a", "b"])
>>> "a" in seen
True
>>> seen.contains_many(["b", "c", None])
array([ True, False, False])
"""

from . import _native
from ._base import Filter
from ._errors import Error, FilterFullError, FormatError, LimitError
from ._inputs import Column, Key
from ._kinds import (
    BloomFilter,
    ClassicBloomFilter,
    CountingBloomFilter,
    CuckooFilter,
    ExpiringFilter,
    ForeignFilter,
    FrozenFilter,
    GrowingCuckooFilter,
    LayeredCuckooFilter,
    Receipt,
    ScalableBloomFilter,
    SplitBloomFilter,
)
from ._load import edit, from_bytes, load
from ._threads import get_threads, set_threads

__version__: str = _native.VERSION

__all__ = [
    "BloomFilter",
    "ClassicBloomFilter",
    "Column",
    "CountingBloomFilter",
    "CuckooFilter",
    "Error",
    "ExpiringFilter",
    "Filter",
    "FilterFullError",
    "ForeignFilter",
    "FormatError",
    "FrozenFilter",
    "GrowingCuckooFilter",
    "Key",
    "LayeredCuckooFilter",
    "LimitError",
    "Receipt",
    "ScalableBloomFilter",
    "SplitBloomFilter",
    "edit",
    "from_bytes",
    "get_threads",
    "load",
    "set_threads",
]
