"""Unwraps other libraries' scalars and columns into the few forms that the native module reads.

pandas, polars and pyarrow are never imported here: a value can be theirs only if they are loaded.
"""

import array
import functools
import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping, MappingView, Sequence, Set
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np

# NumPy would import this on first use, and a child that was forked meanwhile would wait for that for ever.
from numpy import ma
from numpy.typing import NDArray


class _ArrowScalar(Protocol):
    def as_py(self) -> Any: ...


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Key: TypeAlias = str | bytes | bytearray | memoryview | SupportsIndex | float | np.floating | _ArrowScalar | None
"""One key. None and NaN are nulls."""

Column: TypeAlias = Iterable[Key] | _ArrowArray | _ArrowStream
"""Many keys: any iterable, or anything that exports an Arrow column."""

_Mask: TypeAlias = NDArray[np.bool_] | None
_Unwrapped: TypeAlias = tuple[str, object, _Mask]
"""The name of a form, the data in that form, and a mask that is True for nulls."""

_DOUBLE_DIGITS = sys.float_info.mant_dig


def unwrap_key(key: Any) -> tuple[object, int]:
    """A key as a built-in value, with the binary digits that it was stored in if it is a float."""
    if isinstance(key, memoryview) or (isinstance(key, np.void) and key.dtype.names is None):
        return key.tobytes(), _DOUBLE_DIGITS
    if isinstance(key, float):
        return float(key), _DOUBLE_DIGITS
    if isinstance(key, np.float16 | np.float32):
        return float(key), np.finfo(key.dtype).nmant + 1
    if (pandas := sys.modules.get("pandas")) and (key is pandas.NA or key is pandas.NaT):
        return None, _DOUBLE_DIGITS
    if key is ma.masked:
        return None, _DOUBLE_DIGITS
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(key, pyarrow.Scalar):
        if isinstance(key, pyarrow.DictionaryScalar):
            return key.value, _DOUBLE_DIGITS
        if key.is_valid and pyarrow.types.is_floating(key.type):
            return np.dtype(f"f{key.type.byte_width}").type(key.as_py()), _DOUBLE_DIGITS
        return key.as_py(), _DOUBLE_DIGITS
    raise TypeError(f"a key must be a string, bytes or an integer, not {type(key).__name__}")


def unwrap_column(keys: Any) -> _Unwrapped:
    """A column in a form that can be read in place, where it has one."""
    return _unwrapper(keys.__class__)(keys)


@functools.lru_cache
def _unwrapper(cls: type) -> Callable[[Any], _Unwrapped]:
    """Choosing takes longer than reading a short column, so it is done once for each type."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if issubclass(cls, str | bytes | bytearray | memoryview):
        raise TypeError(f"expected a column of keys, not one {cls.__name__}: put a single key in a list")
    # Iterating over most libraries' tables gives the names of their columns.
    if any(base.__name__ in ("DataFrame", "LazyFrame") for base in cls.__mro__):
        raise TypeError("expected one column of keys, not a table")
    if issubclass(cls, ma.MaskedArray):
        return lambda keys: _from_numpy(ma.getdata(keys), ma.getmaskarray(keys))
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


def _from_numpy(keys: NDArray[Any], nulls: _Mask = None) -> _Unwrapped:
    dtype = keys.dtype
    if keys.ndim != 1:
        raise TypeError(f"expected one column of keys, not an array of {keys.ndim} dimensions")
    if dtype.names is not None:
        raise TypeError("expected one column of keys, not an array of records: pick one of its fields")
    if dtype.kind in "OT" and nulls is not None:
        keys = np.where(nulls, np.array(None), keys.astype(object, copy=False))
    elif dtype.kind == "T":
        # This type's storage is NumPy's secret.
        slices = (keys[start : start + 4096].tolist() for start in range(0, len(keys), 4096))
        return "iterable", itertools.chain.from_iterable(slices), None
    # A field of a packed record, or another machine's byte order, is the one case for a copy.
    if not (dtype.isnative and keys.flags.aligned) or (dtype.kind in "iufO" and keys.strides[0] % dtype.itemsize):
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
        case _:
            return "numbers", keys, nulls


def _from_polars(keys: Any) -> _Unwrapped:
    # polars exports objects as their addresses, and its null type with a buffer that Arrow forbids.
    polars = sys.modules["polars"]
    if type(keys.dtype) in (polars.Object, polars.Null):
        return "iterable", keys, None
    return "arrow stream", keys.__arrow_c_stream__(), None


def _from_series(keys: Any) -> _Unwrapped:
    # A series' own Arrow export needs pyarrow, and copies or refuses a column of objects.
    return _from_numpy(keys.values) if isinstance(keys.dtype, np.dtype) else _from_pandas(keys.array)


def _from_pandas(keys: Any) -> _Unwrapped:
    arrays = sys.modules["pandas"].arrays
    if isinstance(keys, arrays.ArrowExtensionArray):
        return unwrap_column(keys.__arrow_array__())
    if isinstance(keys, arrays.IntegerArray | arrays.FloatingArray):
        nulls = keys.isna()
        return _from_numpy(keys.to_numpy(keys.dtype.numpy_dtype, na_value=0), nulls if nulls.any() else None)
    if isinstance(keys, arrays.Categorical) and len(keys.categories):
        if isinstance(keys.categories.array, arrays.ArrowExtensionArray):
            return unwrap_column(sys.modules["pyarrow"].array(keys))
        return _from_numpy(keys.categories.to_numpy()[keys.codes], keys.codes < 0)
    if isinstance(keys, arrays.SparseArray) and keys.dtype.kind == "f":
        # Left alone, pandas widens these floats, which would hide what they have already lost.
        return _from_numpy(keys.to_dense())
    return _from_numpy(np.asarray(keys))
