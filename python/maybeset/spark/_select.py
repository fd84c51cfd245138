"""Selects rows by a filter. Only the key column crosses into Python, so the others cannot change on the way."""

import functools
import pickle
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import Column, DataFrame, SparkSession, functions, types

from .._base import Filter
from .._threads import set_threads
from . import _pandas
from ._keys import Columns, KeyColumn
from ._limits import broadcast_limit, is_classic

_INLINE_BYTES = 2**20
"""Over Spark Connect, a filter up to this size travels in the plan, which is sent again with every request."""


def keep(df: DataFrame, column: Columns, filter: Filter) -> DataFrame:
    """The rows whose key may be in the filter, as it is now. Rows with a null key are dropped.

    `column` is as for `build`.

    Rows whose key is NaN are kept, since a join can match them and the filter cannot tell.

    Raises:
        TypeError: The column does not fit the key type, or Spark would match values that the filter tells apart.
        LimitError: The filter is too large for Spark's memory settings.
    """
    return df.where(_matches(df, column, filter, nan_matches=True))


def drop(df: DataFrame, column: Columns, filter: Filter) -> DataFrame:
    """The rows whose key is certainly not in the filter, as it is now. Rows whose key is null or NaN are kept.

    Other rows are lost at the filter's rate.

    Raises:
        ValueError: The filter was left at the default rate.
        TypeError, LimitError: As for `keep`.
    """
    filter._check_rate_was_chosen("drop")
    return df.where(~_matches(df, column, filter, nan_matches=False))


def _matches(df: DataFrame, column: Columns, filter: Filter, nan_matches: bool) -> Column:
    field = KeyColumn.of(df, column)
    keys = field.read(filter.key_type)
    fetch = _share(df.sparkSession, filter)

    def contains(keys: pa.Array | pd.Series) -> NDArray[np.bool_]:
        # Spark has given its other cores to other tasks.
        set_threads(1)
        found: NDArray[np.bool_] = fetch().contains_many(keys)
        return found

    def ask_arrow(keys: pa.Array) -> pa.Array:
        return pa.array(contains(keys))

    def ask_pandas(keys: pd.Series) -> pd.Series:
        return pd.Series(contains(keys))

    def ask_packed(*parts: pd.Series) -> pd.Series:
        return pd.Series(contains(_pandas.unpack(iter(parts), kind)))

    has_arrow = _has_arrow_udf(df.sparkSession)
    boolean = types.BooleanType()
    if has_arrow:
        ask, arguments = functions.arrow_udf(ask_arrow, boolean), [keys]
    elif field.is_integer:
        # One null would make pandas turn a whole batch of integers into floats, and round the large ones.
        ask, arguments = functions.pandas_udf(ask_pandas, boolean), [functions.coalesce(keys, functions.lit(0))]
    elif field.is_float or field.key_type == "text":
        ask, arguments = functions.pandas_udf(ask_pandas, boolean), [keys]
    else:
        kind = df.select(keys).schema[0].dataType
        ask, arguments = functions.pandas_udf(ask_packed, boolean), _pandas.pack(keys, kind)
    if field.may_fail(filter.key_type):
        # This stops Spark from asking about rows that a join removes.
        ask = ask.asNondeterministic()
    found = ask(*arguments)
    if field.is_integer and not has_arrow:
        return keys.isNotNull() & found
    return found | functions.isnan(keys) if field.is_float and nan_matches else found


def _has_arrow_udf(session: SparkSession) -> bool:
    """They came with Spark 4.1. Over Spark Connect, the server can be older than the client."""
    return hasattr(functions, "arrow_udf") and not session.version.startswith(("3.", "4.0."))


def _share(session: SparkSession, filter: Filter) -> Callable[[], Filter]:
    """Sends the filter as it is now, and returns the function by which a task gets it."""
    if is_classic(session):
        broadcast_limit(session).check(filter)
        broadcast = session.sparkContext.broadcast(filter)
        return lambda: broadcast.value
    if filter.nbytes <= _INLINE_BYTES:
        snapshot = filter.copy()
        return lambda: snapshot
    # Spark Connect has no broadcasts. A file goes from disk to disk, past the heap and the limit on a message.
    name = f"maybeset-{uuid.uuid4().hex}.pickle"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        with path.open("wb") as file:
            pickle.dump(filter, file)
        session.addArtifacts(str(path), file=True)
    return _SharedFile(name).fetch


class _SharedFile:
    """A filter among the session's files, which a task reads once."""

    def __init__(self, name: str) -> None:
        self._name = name

    def fetch(self) -> Filter:
        return self._filter

    @functools.cached_property
    def _filter(self) -> Filter:
        # The executors have this class, but a client that only speaks Spark Connect does not.
        from pyspark import SparkFiles

        with open(SparkFiles.get(self._name), "rb") as file:
            filter: Filter = pickle.load(file)
        return filter
