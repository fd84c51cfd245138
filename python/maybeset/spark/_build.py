"""Builds a filter in one query of three stages, so that the input is computed once and nothing is cached.

    read      a task for each partition   sends its keys, or a filter of them (a shard) if that is smaller
    combine   up to 16 tasks              the same, for what they receive
    finish    one task                    sends the filter to the driver

No shard can be sized before the rows are counted. Without a capacity, the first stage therefore sends only keys, and
tells its count to every task of the second.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import pyarrow as pa
from pyspark.sql import DataFrame

from .. import _native
from .._base import Mergeable, Quantity
from .._errors import Error
from .._kinds import BloomFilter, ExpiringFilter, GrowingCuckooFilter, ScalableBloomFilter
from . import _parcels
from ._keys import Columns, KeyColumn
from ._limits import Limit, build_limit
from ._parcels import Notice, task_number

M = TypeVar("M", bound=Mergeable)


@overload
def build(
    df: DataFrame,
    column: Columns,
    capacity: Quantity | None = None,
    rate: float | None = None,
    *,
    kind: type[M],
    **settings: Any,
) -> M: ...
@overload
def build(
    df: DataFrame, column: Columns, capacity: Quantity | None = None, rate: float | None = None, **settings: Any
) -> BloomFilter: ...
def build(
    df: DataFrame,
    column: Columns,
    capacity: Quantity | None = None,
    rate: float | None = None,
    *,
    kind: Callable[..., Mergeable] = BloomFilter,
    **settings: Any,
) -> Mergeable:
    """A filter of a DataFrame's keys, built on the executors. The rows are computed once.

    Args:
        df: The rows.
        column: The keys, or a list of columns that together make a key. Nulls and NaN are skipped, except as fields.
        capacity: The number of keys. By default it is the number of rows that are not null.
        rate: The false-positive rate, 0.01 by default. `drop` needs a filter for which it was given.
        kind: The class of the filter.
        settings: Further arguments for that class. `keys` defaults to what the schema says.

    Raises:
        TypeError: The column cannot be keys, or Spark would match values in it that the filter tells apart.
        FilterFullError: There are too many keys for the capacity.
        LimitError: The filter is too large for Spark's memory settings.
    """
    given: object = kind
    if isinstance(given, type) and (not issubclass(given, Mergeable) or issubclass(given, ExpiringFilter)):
        raise TypeError(f"Spark cannot build the kind {given.__name__}: collect the keys, and build it on the driver")
    field = KeyColumn.of(df, column)
    capacity = None if capacity is None else _native.count("capacity", capacity)
    settings["keys"] = settings.get("keys") or field.key_type
    # A trial reports bad settings before any work is done, and draws a random seed only once.
    trial = kind(capacity=1 if capacity is None else capacity, rate=rate, **settings)
    keys = df.select(field.read(trial.key_type).alias("key"))
    limit = build_limit(df.sparkSession)
    limit.check(trial)
    if settings.get("memory_limit") is not None:
        # The size of a cuckoo filter's overflow depends on the order of the keys, so fix the order.
        keys = keys.repartition(1).sortWithinPartitions("key")

    recipe = _Recipe(
        make=functools.partial(kind, rate=rate, **{**settings, "seed": trial.seed}),
        capacity=capacity or 0,
        # Shards that doubled would give answers, and refuse merges, according to where the keys fell.
        counts_rows=capacity is None or isinstance(trial, GrowingCuckooFilter | ScalableBloomFilter),
        limit=limit,
    )
    combined = _parcels.spread(_parcels.start(keys, recipe.read), recipe.combine)
    # Spark need not run a task that has no rows.
    (result,) = _parcels.gather(combined, recipe.finish) or [recipe.empty(rows=0)]
    return result  # type: ignore[no-any-return]


@dataclass(frozen=True)
class _Recipe:
    """The work of each stage. A parcel is an Arrow array of keys, a shard, or a notice of a number of rows."""

    make: Callable[..., Mergeable]
    capacity: int
    counts_rows: bool
    limit: Limit

    def empty(self, rows: int) -> Mergeable:
        shard = self.make(capacity=max(self.capacity, rows))
        self.limit.check(shard)
        return shard

    def read(self, arrays: Iterator[pa.Array]) -> Iterator[Any]:
        present = (keys.drop_null() for keys in arrays if keys.null_count < len(keys))
        if not self.counts_rows:
            yield from _condense(present, self.empty(rows=0))
            return
        rows = 0
        for keys in present:
            rows += len(keys)
            yield keys
        if rows:
            yield Notice(task_number(), rows)

    def combine(self, parcels: Iterator[Any]) -> Iterator[Any]:
        counts, parcels = _take_counts(parcels)
        if total := sum(counts):
            yield Notice(task_number(), total)
        yield from _condense(parcels, self.empty(total))

    def finish(self, parcels: Iterator[Any]) -> Iterator[Mergeable]:
        totals, parcels = _take_counts(parcels)
        if len(set(totals)) > 1:
            raise Error("Spark lost part of the input, and got another number of rows on recomputing it: build again")
        result = _fill(parcels, self.empty(max(totals, default=0)))
        # Repeated keys can take room beside the table.
        self.limit.check(result)
        yield result


def _take_counts(parcels: Iterator[Any]) -> tuple[list[int], Iterator[Any]]:
    """Each sender's number of rows, and the parcels that follow the notices."""
    notices = set()
    for parcel in parcels:
        if not isinstance(parcel, Notice):
            parcels = itertools.chain([parcel], parcels)
            break
        notices.add(parcel)
    return [notice.rows for notice in notices], parcels


def _condense(parcels: Iterator[Any], empty: Mergeable) -> list[Any]:
    """The parcels as they are, or one shard of them if that is smaller, so small partitions cost only their keys."""
    held, room = [], empty.nbytes
    for parcel in parcels:
        held.append(parcel)
        room -= parcel.nbytes
        if room <= 0:
            return [_fill(itertools.chain(held, parcels), empty)]
    return held


def _fill(parcels: Iterable[Any], shard: Mergeable) -> Mergeable:
    for parcel in parcels:
        if isinstance(parcel, Mergeable):
            shard.merge(parcel)
        else:
            shard.update(parcel)
    return shard
