"""Unwraps other libraries' scalars, and subclasses, into the values that the native module reads."""

import datetime
import decimal
import ipaddress
import operator
import os
import sys
import uuid
from collections.abc import Mapping, Set
from typing import Any, SupportsIndex, TypeAlias, cast

import numpy as np

# NumPy would import this on first use, and a child that was forked meanwhile would wait for that for ever.
from numpy import ma

_Unwrapped: TypeAlias = tuple[str, object]
"""The name of a form, and the key in that form. A "value" is any other key."""

_NULL = "value", None

_NANOSECONDS = {"h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}
_DAYS = {"W": 7, "D": 1}

_ADVICE: dict[Any, str] = {
    list | np.ndarray: "make its fields a tuple, or pass many keys to update or contains_many",
    Mapping: "make a tuple of its values",
    Set: "make a tuple of its items, sorted",
    datetime.timedelta | np.timedelta64: "convert it to a whole number of one unit, such as seconds",
    ipaddress.IPv4Interface | ipaddress.IPv6Interface: "use its ip, or its text",
    os.PathLike: "convert it with os.fspath",
    object: "convert it to a string, or to a tuple of the values that identify it",
}


def unwrap_key(key: Any) -> _Unwrapped:
    """A key that the native module does not know by its type."""
    if isinstance(key, memoryview) or (isinstance(key, np.void) and key.dtype.names is None):
        return "value", key.tobytes()
    if isinstance(key, float):
        return "value", float(key)
    if isinstance(key, np.float16 | np.float32):
        return "float16" if isinstance(key, np.float16) else "float32", float(key)
    if pandas := sys.modules.get("pandas"):
        if key is pandas.NA or key is pandas.NaT:
            return _NULL
        if isinstance(key, pandas.Timestamp):
            # This is in UTC, and has the nanoseconds that a datetime lacks.
            key = key.to_datetime64()
    if key is ma.masked:
        return _NULL
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(key, pyarrow.Scalar):
        return _from_arrow(key, pyarrow)
    if isinstance(key, np.datetime64):
        if np.isnat(key):
            return _NULL
        form, ticks, unit = in_ticks(np.asarray(key))
        return form, int(ticks) * unit
    return "value", _builtin(key)


def in_ticks(times: Any) -> tuple[str, Any, int]:
    """A `datetime64` array as "date" or "time", its integers, and the days or nanoseconds in each of those."""
    unit, count = np.datetime_data(times.dtype)
    if unit in ("Y", "M", "generic"):
        return in_ticks(times.astype("M8[ns]" if unit == "generic" else "M8[D]"))
    if unit in _DAYS:
        return "date", times.view(np.int64), count * _DAYS[unit]
    if unit in _NANOSECONDS:
        return "time", times.view(np.int64), count * _NANOSECONDS[unit]
    raise TypeError(f'a time is a key to the nanosecond: convert {times.dtype} with astype("datetime64[ns]")')


def _from_arrow(key: Any, pyarrow: Any) -> _Unwrapped:
    types = pyarrow.types
    if not key.is_valid:
        return _NULL
    if isinstance(key, pyarrow.DictionaryScalar) or types.is_run_end_encoded(key.type):
        return "value", key.value
    if types.is_floating(key.type):
        return "value", np.dtype(f"f{key.type.byte_width}").type(key.as_py())
    # Python's own times would lose the nanoseconds.
    if types.is_timestamp(key.type) or types.is_time(key.type):
        return "time" if types.is_timestamp(key.type) else "time-of-day", key.value * _NANOSECONDS[key.type.unit]
    if types.is_struct(key.type):
        return "value", tuple(key[index] for index in range(key.type.num_fields))
    return "value", key.as_py()


def _builtin(key: Any) -> object:
    """The key as exactly one of the standard library's types."""
    match key:
        case np.bool_():
            return bool(key)
        case np.void() | ma.mvoid():
            return tuple(key[name] for name in key.dtype.names or ())
        case datetime.datetime():
            return datetime.datetime.combine(key.date(), key.timetz())
        case datetime.date():
            return datetime.date(key.year, key.month, key.day)
        case datetime.time():
            return datetime.time(key.hour, key.minute, key.second, key.microsecond, key.tzinfo)
        case uuid.UUID():
            return uuid.UUID(int=key.int)
        case decimal.Decimal():
            return decimal.Decimal(key)
        # An interface is an address by its class, but is not equal to one.
        case ipaddress.IPv4Address() | ipaddress.IPv6Address() if not hasattr(key, "network"):
            return ipaddress.ip_address(str(key))
        case _ if hasattr(type(key), "__index__") and not getattr(key, "ndim", 0):
            return operator.index(cast(SupportsIndex, key))
    advice = next(advice for classes, advice in _ADVICE.items() if isinstance(key, classes))
    raise TypeError(f"a key cannot be of type {type(key).__name__}: {advice}")
