"""Unwraps other libraries' columns and tables into the few forms that the native module reads.

pandas, polars and pyarrow are never imported here: a value can be theirs only if they are loaded.
"""

import array
import datetime
import decimal
import functools
import ipaddress
import itertools
import sys
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Mapping, MappingView, Sequence, Set
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np

# NumPy would import this on first use, and a child that was forked meanwhile would wait for that for ever.
from numpy import ma
from numpy.typing import NDArray

from ._scalars import in_ticks


class _ArrowScalar(Protocol):
    def as_py(self) -> Any: ...


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


_Text: TypeAlias = str | bytes | bytearray | memoryview
_Number: TypeAlias = SupportsIndex | float | np.floating | np.bool_ | decimal.Decimal
_Time: TypeAlias = datetime.date | datetime.time | np.datetime64
_Identifier: TypeAlias = uuid.UUID | ipaddress.IPv4Address | ipaddress.IPv6Address

Key: TypeAlias = _Text | _Number | _Time | _Identifier | _ArrowScalar | tuple["Key", ...] | None
"""One key. A tuple is a key of several fields. None, NaN and NaT are nulls."""

Column: TypeAlias = Iterable[Key] | _ArrowArray | _ArrowStream
"""Many keys: any iterable, anything that exports an Arrow column, or a table whose rows are the keys."""

_Mask: TypeAlias = NDArray[np.bool_] | None
_Unwrapped: TypeAlias = tuple[str, object, _Mask]
"""The name of a form, the data in that form, and a mask that is True for nulls."""

_FLATTEN = "use ravel() for each item, or numpy.rec.fromarrays(array.T) for each row"

_BLOCK_ROWS = 2**16
"""The rows of a table that are hashed at a time, where its columns are read one by one."""


def unwrap_column(keys: Any) -> _Unwrapped:
    """A column in a form that can be read in place, where it has one."""
    return _unwrapper(keys.__class__)(keys)


@functools.lru_cache
def _unwrapper(cls: type) -> Callable[[Any], _Unwrapped]:
    """Choosing takes longer than reading a short column, so it is done once for each type."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if issubclass(cls, str | bytes | bytearray | memoryview):
        raise TypeError(f"expected a column of keys, not one {cls.__name__}: put a single key in a list")
    if pandas and issubclass(cls, pandas.DataFrame):
        return lambda keys: _from_columns([column.array for _, column in keys.items()])
    if pandas and issubclass(cls, pandas.MultiIndex):
        return lambda keys: _from_columns([keys.get_level_values(level).array for level in range(keys.nlevels)])
    if polars and issubclass(cls, polars.DataFrame):
        return _from_polars_frame
    if polars and issubclass(cls, polars.Expr):
        raise TypeError("only contains_many takes an expression: select the column, and pass that")
    # Iterating over most libraries' tables gives the names of their columns.
    if any(base.__name__ in ("DataFrame", "LazyFrame") for base in cls.__mro__):
        raise TypeError("this table is not in memory as pandas, polars or Arrow: collect it, or pass its parts in turn")
    if issubclass(cls, ma.MaskedArray):
        return _from_masked
    if issubclass(cls, np.ndarray | array.array):
        return lambda keys: _from_numpy(np.asarray(keys))
    if pandas and issubclass(cls, pandas.Series | pandas.Index):
        return _from_series
    if pandas and issubclass(cls, pandas.api.extensions.ExtensionArray):
        return _from_pandas
    if polars and issubclass(cls, polars.Series):
        return _from_polars
    if hasattr(cls, "__arrow_c_array__"):
        return lambda keys: ("arrow array", keys.__arrow_c_array__(), None)
    if hasattr(cls, "__arrow_c_stream__"):
        return lambda keys: ("arrow stream", keys.__arrow_c_stream__(), None)
    # An iterator may hand out one buffer again and again, so only these are read ahead.
    if cls in (set, frozenset, dict, type({}.keys()), deque):
        return lambda keys: ("collection", keys, None)
    # Anything else, such as a cursor or a progress bar, may give its rows only once.
    form = "iterable" if issubclass(cls, Sequence | Set | Mapping | MappingView) else "iterator"
    return lambda keys: (form, keys, None)


def _from_columns(columns: Sequence[Any], nulls: _Mask = None) -> _Unwrapped:
    """The columns of a table, each of which can be sliced."""
    if not columns:
        raise TypeError("this table has no columns: select those that make the key")
    if len(columns) == 1:
        return unwrap_column(columns[0])
    spans = (slice(start, start + _BLOCK_ROWS) for start in range(0, len(columns[0]), _BLOCK_ROWS))
    blocks = (([column[span] for column in columns], None if nulls is None else nulls[span]) for span in spans)
    return "table", blocks, None


def _from_masked(keys: Any) -> _Unwrapped:
    if keys.dtype.names is not None:
        return _from_numpy(keys)
    return _from_numpy(ma.getdata(keys), ma.getmaskarray(keys))


def _from_numpy(keys: NDArray[Any], nulls: _Mask = None) -> _Unwrapped:
    dtype = keys.dtype
    if keys.ndim != 1:
        raise TypeError(f"expected one column of keys, not an array of {keys.ndim} dimensions: {_FLATTEN}")
    if dtype.names is not None:
        return _from_columns([keys[name] for name in dtype.names])
    if dtype.kind in "OT" and nulls is not None:
        keys = np.where(nulls, np.array(None), keys.astype(object, copy=False))
    elif dtype.kind == "T":
        # This type's storage is NumPy's secret.
        slices = (keys[start : start + 4096].tolist() for start in range(0, len(keys), 4096))
        return "iterable", itertools.chain.from_iterable(slices), None
    # A field of a packed record, or another machine's byte order, is the one case for a copy.
    if not (dtype.isnative and keys.flags.aligned) or (dtype.kind in "iufMO" and keys.strides[0] % dtype.itemsize):
        keys = keys.astype(dtype.newbyteorder("="))
    match keys.dtype.kind:
        case "O":
            return "objects", keys, None
        case "U":
            return "code points", keys[:, None].view(np.uint32), nulls
        case "S":
            return "padded bytes", keys[:, None].view(np.uint8), nulls
        case "V":
            return "bytes", keys[:, None].view(np.uint8), nulls
        case "M":
            form, ticks, unit = in_ticks(keys)
            return f"{form}s", (ticks, unit), nulls
        case "b":
            return "booleans", keys.view(np.uint8), nulls
        case _:
            return "numbers", keys, nulls


def _from_polars_frame(keys: Any) -> _Unwrapped:
    # polars cannot put objects in a struct.
    has_objects = any(type(dtype).__name__ == "Object" for dtype in keys.dtypes)
    return _from_columns(keys.get_columns()) if has_objects else _from_polars(keys.to_struct())


def _from_polars(keys: Any) -> _Unwrapped:
    form = _polars_form(keys.dtype)
    if form == "table":
        return _from_columns(
            keys.struct.unnest().get_columns(), keys.is_null().to_numpy() if keys.null_count() else None
        )
    return form, keys if form == "iterable" else keys.__arrow_c_stream__(), None


def _polars_form(dtype: Any) -> str:
    match type(dtype).__name__:
        # polars exports objects as their addresses, and its null type with a buffer that Arrow forbids.
        case "Object" | "Null":
            return "iterable"
        case "Int128" | "UInt128":
            return "int128 stream"
        case "Struct" if any(_polars_form(field.dtype) != "arrow stream" for field in dtype.fields):
            return "table"
        case _:
            return "arrow stream"


def _from_series(keys: Any) -> _Unwrapped:
    # A series' own Arrow export needs pyarrow, and copies or refuses a column of objects.
    return _from_numpy(keys.values) if isinstance(keys.dtype, np.dtype) else _from_pandas(keys.array)


def _from_pandas(keys: Any) -> _Unwrapped:
    arrays = sys.modules["pandas"].arrays
    if isinstance(keys, arrays.ArrowExtensionArray):
        return unwrap_column(keys.__arrow_array__())
    if isinstance(keys, arrays.DatetimeArray):
        # Asked for this type, pandas gives the instants in UTC, and not an object for each.
        return _from_numpy(keys.to_numpy(keys.dtype.base))
    if isinstance(keys, arrays.IntegerArray | arrays.FloatingArray | arrays.BooleanArray):
        nulls = keys.isna()
        return _from_numpy(keys.to_numpy(keys.dtype.numpy_dtype, na_value=False), nulls if nulls.any() else None)
    if isinstance(keys, arrays.Categorical) and len(keys.categories):
        if isinstance(keys.categories.array, arrays.ArrowExtensionArray):
            return unwrap_column(sys.modules["pyarrow"].array(keys))
        if isinstance(keys.categories.array, arrays.DatetimeArray):
            return _from_pandas(keys.categories.array.take(keys.codes, allow_fill=True))
        return _from_numpy(keys.categories.to_numpy()[keys.codes], keys.codes < 0)
    if isinstance(keys, arrays.SparseArray) and keys.dtype.kind == "f":
        # Left alone, pandas widens these floats, which would hide what they have already lost.
        return _from_numpy(keys.to_dense())
    return _from_numpy(np.asarray(keys))
