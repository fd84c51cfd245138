"""Builds a filter from a Spark DataFrame, and filters DataFrames by one.

It needs `pip install maybeset[spark]` on the driver and on every executor.
"""

import functools
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, overload

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types

from ._base import Filter, Mergeable
from ._errors import Error
from ._kinds import BloomFilter

__all__ = ["build", "drop", "keep"]

M = TypeVar("M", bound=Mergeable)

_FAN_IN = 8
"""The shards that one task merges, on average."""

_SHARDS = "shard binary"


@overload
def build(
    df: DataFrame,
    column: str | Column,
    capacity: int | None = None,
    rate: float | None = None,
    *,
    kind: type[M],
    **settings: Any,
) -> M: ...
@overload
def build(
    df: DataFrame, column: str | Column, capacity: int | None = None, rate: float | None = None, **settings: Any
) -> BloomFilter: ...
def build(
    df: DataFrame,
    column: str | Column,
    capacity: int | None = None,
    rate: float | None = None,
    *,
    kind: Callable[..., Mergeable] = BloomFilter,
    **settings: Any,
) -> Mergeable:
    """A filter of the keys in one column, built on the executors. The driver receives one filter.

    Args:
        df: The rows.
        column: The keys: strings, binary, integers or whole floats. Nulls are skipped.
        capacity: The number of keys. By default a first pass counts the rows that are not null.
        rate: The false-positive rate, 0.01 by default.
        kind: The class of the filter.
        settings: Further arguments for that class. `keys` defaults to what the schema says.
    """
    keys = df.select(column).toDF("key")
    settings["keys"] = settings.get("keys") or _key_type(keys)
    if capacity is None:
        capacity = keys.where(keys.key.isNotNull()).count()
    # Making the result first reports bad settings here, and draws a random seed only once.
    result = kind(capacity=capacity, rate=rate, **settings)
    _check_key_type(keys, result)
    empty = functools.partial(kind, capacity=capacity, rate=rate, **{**settings, "seed": result.seed})

    def fill(batches: Iterable[pa.RecordBatch]) -> Mergeable | None:
        shard = None
        for batch in batches:
            shard = empty() if shard is None else shard
            shard.update(batch.column(0))
        return shard

    shards, count = keys.mapInArrow(_as_shard(fill), _SHARDS), keys.rdd.getNumPartitions()
    while count > 1:
        count = -(-count // _FAN_IN)
        shards = shards.repartition(count).mapInArrow(_as_shard(_merge), _SHARDS)
    for row in shards.collect():
        result = _unpack(row.shard)
    return result


def keep(df: DataFrame, column: str | Column, filter: Filter) -> DataFrame:
    """The rows whose key may be in the filter. Rows with a null key are dropped."""
    return df.where(_matches(df, column, filter))


def drop(df: DataFrame, column: str | Column, filter: Filter) -> DataFrame:
    """The rows whose key is certainly not in the filter. Rows with a null key are kept."""
    return df.where(~_matches(df, column, filter))


def _matches(df: DataFrame, column: str | Column, filter: Filter) -> Column:
    _check_key_type(df.select(column), filter)
    shared = df.sparkSession.sparkContext.broadcast(filter)

    def contains(keys: pa.Array) -> pa.Array:
        return pa.array(shared.value.contains_many(keys))

    # Only the key column crosses into Python.
    return functions.arrow_udf(contains, types.BooleanType())(column)


def _key_type(keys: DataFrame) -> str:
    (field,) = keys.schema
    if isinstance(field.dataType, types.StringType | types.BinaryType):
        return "text"
    if isinstance(field.dataType, types.IntegralType | types.FloatType | types.DoubleType):
        return "int"
    raise TypeError(f"a column of {field.dataType.simpleString()} cannot be used as keys: cast it to string or bigint")


def _check_key_type(keys: DataFrame, filter: Filter) -> None:
    found = _key_type(keys)
    if filter.key_type is not None and filter.key_type.startswith("int") != (found == "int"):
        raise TypeError(f"the filter has {filter.key_type} keys, but the column has {found} keys")


def _merge(batches: Iterable[pa.RecordBatch]) -> Mergeable | None:
    merged = None
    for batch in batches:
        for packed in batch.column(0):
            shard = _unpack(packed.as_buffer())
            merged = shard if merged is None else merged.__ior__(shard)
    return merged


def _as_shard(
    work: Callable[[Iterable[pa.RecordBatch]], Mergeable | None],
) -> Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]:
    """A task that yields the filter that `work` makes, if any, as one row."""

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        outcome: Mergeable | Exception | None
        try:
            outcome = work(batches)
        except (Error, ValueError) as error:
            # A retry would fail alike, and the caller should get this exception and not Spark's.
            outcome = error
        if outcome is not None:
            yield pa.record_batch({"shard": pa.array([pickle.dumps(outcome)], pa.binary())})

    return task


def _unpack(packed: bytes) -> Mergeable:
    outcome: Mergeable | Exception = pickle.loads(packed)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
