"""The kinds of filter."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, TypeAlias, cast, get_args

from . import _native
from ._base import Counted, Intersectable, Mergeable, Multiset, Planned, Quantity, wrap
from ._inputs import Column, Key

if TYPE_CHECKING:
    from typing_extensions import Self

KeyType: TypeAlias = str
"""The name of a key type, such as "text" or "uuid", or those of several fields, such as "text,int"."""
ForeignKeyType: TypeAlias = Literal["text", "int", "int32", "hex-upper"]
Format: TypeAlias = Literal["parquet", "guava", "guava32", "spark", "spark-v1", "dcso"]
Seed: TypeAlias = int | Literal["random"]

FORMATS: tuple[str, ...] = get_args(Format)


class _Sized(Planned):
    """A kind that takes only the usual settings."""

    _kind_name: ClassVar[str]

    def __new__(
        cls,
        capacity: Quantity | None = None,
        rate: float | None = None,
        *,
        memory: Quantity | None = None,
        keys: KeyType | None = None,
        seed: Seed = 0,
    ) -> Self:
        return wrap(cls, _native.build(cls._kind_name, keys, capacity=capacity, rate=rate, memory=memory, seed=seed))


class BloomFilter(_Sized, Intersectable):
    """A Bloom filter of cache-line blocks: 10.1 bits per key at 1%. It cannot remove keys.

    Give two of `capacity`, `rate` and `memory`, and the third follows.

    Args:
        capacity: The number of distinct keys to hold, such as 1000, 1e6 or "10M".
        rate: The false-positive rate at that capacity, 0.01 by default.
        memory: A budget in bytes, or as text such as "1GiB", which the filter never passes.
        keys: "text", "loose", "hex", "int", "int128", "decimal", "uuid", "ip", "time", "date", "time-of-day" or
            "bool", or the types of several fields, such as "text,int". By default the first key decides.
        seed: The seed of the hash, or "random". Filters merge only if their seeds are equal.
    """

    __module__ = "maybeset"

    _kind_name = "bloom"


class SplitBloomFilter(_Sized, Intersectable):
    """The fastest kind: a Bloom filter of 32-byte blocks, at 10.6 bits per key for 1%.

    It has the arguments and the methods of `BloomFilter`.
    """

    __module__ = "maybeset"

    _kind_name = "split"


class ClassicBloomFilter(Intersectable):
    """The textbook Bloom filter: 9.6 bits per key at 1%. It takes the arguments of `BloomFilter`, and these.

    Args:
        bits: The size of the table, m, in place of a rate.
        hashes: The bits that a key sets, k, from 1 to 64.
    """

    __module__ = "maybeset"

    def __new__(
        cls,
        capacity: Quantity | None = None,
        rate: float | None = None,
        *,
        bits: Quantity | None = None,
        hashes: int | None = None,
        memory: Quantity | None = None,
        keys: KeyType | None = None,
        seed: Seed = 0,
    ) -> Self:
        shared = _native.build(
            "classic", keys, capacity=capacity, rate=rate, bits=bits, hashes=hashes, memory=memory, seed=seed
        )
        return wrap(cls, shared)


class CountingBloomFilter(_Sized, Multiset):
    """A Bloom filter of 4-bit counters, which can remove keys. It takes the arguments of `BloomFilter`.

    A count that passes four bits is kept exactly, beside the table.
    """

    __module__ = "maybeset"

    _kind_name = "counting"

    def to_bloom(self) -> BloomFilter:
        """A plain filter with the same answers, in a quarter of the space."""
        return wrap(BloomFilter, self._to_bloom())


class CuckooFilter(Counted, Multiset):
    """A filter that removes keys, and is the smallest at low rates. Every `add` uses up capacity, even a repeat.

    It takes the arguments of `BloomFilter`, and these.

    Args:
        fingerprint_bits: The width of a fingerprint, from 8 to 32, in place of a rate.
        semi_sorted: Saves one bit per slot, and takes longer.
        eviction_limit: The moves that an insert may consider before it uses the overflow.
        memory_limit: The most bytes that the table and its overflow may come to.
    """

    __module__ = "maybeset"

    def __new__(
        cls,
        capacity: Quantity | None = None,
        rate: float | None = None,
        *,
        fingerprint_bits: int | None = None,
        semi_sorted: bool = False,
        eviction_limit: int | None = None,
        memory_limit: Quantity | None = None,
        memory: Quantity | None = None,
        keys: KeyType | None = None,
        seed: Seed = 0,
    ) -> Self:
        shared = _native.build(
            "cuckoo",
            keys,
            capacity=capacity,
            rate=rate,
            fingerprint_bits=fingerprint_bits,
            semi_sorted=semi_sorted,
            eviction_limit=eviction_limit,
            memory_limit=memory_limit,
            memory=memory,
            seed=seed,
        )
        return wrap(cls, shared)


class GrowingCuckooFilter(Counted, Multiset):
    """A cuckoo filter for an unknown number of keys, which keeps its rate as it grows.

    The arguments are those of `CuckooFilter`, except that `capacity` is only the size to start at.
    Filters that will be merged should each start at the total.
    """

    __module__ = "maybeset"

    def __new__(
        cls,
        rate: float | None = None,
        *,
        capacity: Quantity | None = None,
        eviction_limit: int | None = None,
        memory_limit: Quantity | None = None,
        keys: KeyType | None = None,
        seed: Seed = 0,
    ) -> Self:
        shared = _native.build(
            "growing",
            keys,
            rate=rate,
            capacity=capacity,
            eviction_limit=eviction_limit,
            memory_limit=memory_limit,
            seed=seed,
        )
        return wrap(cls, shared)

    def shrink_to_fit(self) -> None:
        """Moves to the smallest table that holds the keys and can still keep the rate."""
        self._shrink_to_fit()


class ScalableBloomFilter(Counted, Planned):
    """A Bloom filter for a number of keys that you can only guess: 10.8 bits per key at 1% if the guess is right.

    Past its capacity it grows without a pause, and keeps its rate. `len` counts the keys that were new.
    It takes the arguments of `BloomFilter`, and `memory_limit`: the most bytes that it may grow to.
    """

    __module__ = "maybeset"

    def __new__(
        cls,
        capacity: Quantity | None = None,
        rate: float | None = None,
        *,
        memory: Quantity | None = None,
        memory_limit: Quantity | None = None,
        keys: KeyType | None = None,
        seed: Seed = 0,
    ) -> Self:
        shared = _native.build(
            "scalable", keys, capacity=capacity, rate=rate, memory=memory, memory_limit=memory_limit, seed=seed
        )
        return wrap(cls, shared)


class ExpiringFilter(Counted, Planned, _native.Timed):
    """A filter that forgets. A key is found for `window` after it was last added, and for an eighth longer at most.

    It keeps its rate through any burst, and its memory follows the live keys. Its calls take `now=` in seconds,
    which defaults to `time.time()`. A time before that of an earlier change counts as that one.

    Args:
        window: How long a key is certain to be remembered, in seconds or as a `timedelta`.
        rate: The false-positive rate, 0.01 by default.
        capacity: The keys to expect in a window. Giving it saves memory, and more may still come.
        memory_limit: The most bytes that it may grow to.

    `keys` and `seed` are as for `BloomFilter`.
    """

    __module__ = "maybeset"

    _native_class = _native.Timed
    _shown = ("window", "rate")

    def __new__(
        cls,
        window: float | timedelta,
        rate: float | None = None,
        *,
        capacity: Quantity | None = None,
        memory_limit: Quantity | None = None,
        keys: KeyType | None = None,
        seed: Seed = 0,
    ) -> Self:
        seconds = window.total_seconds() if isinstance(window, timedelta) else window
        shared = _native.build(
            "expiring", keys, window=seconds, rate=rate, capacity=capacity, memory_limit=memory_limit, seed=seed
        )
        return wrap(cls, shared)

    if TYPE_CHECKING:

        def add(self, key: Key, /, *, now: float | None = None) -> None:
            """Adds a key or renews it."""


class FrozenFilter(Counted):
    """The smallest filter, for a list that never changes: 7.9 bits per key at 1%, and 33.8 at 1e-9.

    It is built from all its keys at once, and the same set gives the same file in any order. Nulls are
    skipped, and repeats take no room. `len` counts the distinct keys.

    Args:
        column: The keys.
        rate: The false-positive rate, 0.01 by default.

    `keys` and `seed` are as for `BloomFilter`.
    """

    __module__ = "maybeset"

    _shown = ("rate",)

    def __new__(cls, column: Column, rate: float | None = None, *, keys: KeyType | None = None, seed: Seed = 0) -> Self:
        return wrap(cls, _native.freeze(_native.build("frozen", keys, capacity=1, rate=rate, seed=seed), column))

    @classmethod
    def from_keys(cls, column: Column, /, rate: float | None = None, **settings: Any) -> Self:
        """The constructor, under the name that the other kinds have for it."""
        return cls(column, rate, **settings)

    @property
    def rate(self) -> float:
        """The promised false-positive rate."""
        return cast(float, self._promise()[1])

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        """Raises TypeError, since a frozen filter cannot change."""
        raise TypeError("a frozen filter cannot be changed or merged: rebuild it from all its keys")

    add = update = first_seen = remove = remove_many = clear = merge = union = __or__ = __ior__ = _refuse


class Receipt(int):
    """The layer that a key went into, which its removal needs."""

    __module__ = "maybeset"
    __slots__ = ()


class LayeredCuckooFilter(Counted, _native.Layers):
    """The scalable cuckoo filter of the Plenty language, with its PSC1 file format.

    It follows that format's contract: keys are integers, the rate rises by up to 1.2e-4 with each
    layer, a layer holds eight copies of a key at most, and files have no checksum. Use
    `GrowingCuckooFilter` unless you need the format.

    Args:
        initial_buckets: The size of the first layer: a power of two, up to 2**20.
        max_buckets: The most buckets in all the layers together, up to 2**24.
        seed: The seed of the hash.
    """

    __module__ = "maybeset"

    _native_class = _native.Layers
    _shown = ("layers", "buckets")

    def __new__(cls, initial_buckets: int = 64, max_buckets: int = 1048576, seed: int = 0) -> Self:
        return wrap(cls, _native.build_layered(initial_buckets, max_buckets, seed))

    def add(self, key: Key, /) -> Receipt:
        """Stores one copy of a key, or raises and changes nothing."""
        return Receipt(self._add(key))

    def remove(self, key: Key, receipt: int, /) -> None:
        """Takes one copy of a key out of the layer that its `add` named, or raises KeyError."""
        if not self._remove(key, receipt):
            raise KeyError(key)


class ForeignFilter(Mergeable):
    """A Bloom filter in another program's format, bit for bit. It is sized by that format's rules.

    Args:
        format: "parquet", "guava", "guava32", "spark", "spark-v1" or "dcso".
        capacity: The number of distinct keys to hold.
        rate: The false-positive rate at that capacity, 0.01 by default.
        keys: "text", "int" (64 bits), "int32" or "hex-upper". The file will not record it.
        seed: The seed of the hash, which only "spark" has.
    """

    __module__ = "maybeset"

    _file_has_settings = False
    _shown = ("format",)

    def __new__(
        cls, format: Format, capacity: Quantity, rate: float | None = None, *, keys: ForeignKeyType, seed: int = 0
    ) -> Self:
        if format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
        return wrap(cls, _native.build(format, keys, capacity=capacity, rate=rate, seed=seed))

    @property
    def format(self) -> str:
        """The name of the format."""
        return self._kind()

    @property
    def capacity(self) -> int | None:
        """The keys that it holds at its rate, or None if it has no `rate`."""
        return self._promise()[0]

    @property
    def rate(self) -> float | None:
        """The promised false-positive rate, or None if neither its file nor `load` gave one."""
        return self._promise()[1]
