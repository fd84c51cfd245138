"""Keys on their way through a pandas UDF, which is the only kind that Spark has before 4.1.

pandas would round the integers of a column that has nulls, and Spark would move instants to the session's time zone
and then drop the zone. So such values travel as text, and become Arrow again on the other side.
"""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, functions, types


def pack(column: Column, kind: types.DataType) -> list[Column]:
    """Plain columns that lose nothing as pandas series."""
    if isinstance(kind, types.StructType):
        return [
            column.isNull(),
            *(part for field in kind for part in pack(column.getField(field.name), field.dataType)),
        ]
    if isinstance(kind, types.TimestampType):
        column = functions.unix_micros(column)
    elif isinstance(kind, types.DateType):
        column = functions.unix_date(column)
    return [column.cast("string") if _casts(kind) else column]


def unpack(parts: Iterator[pd.Series], kind: types.DataType) -> pa.Array:
    """The column that `pack` made these series of."""
    array = pa.array(next(parts), pa.string() if _casts(kind) else None)
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if isinstance(kind, types.StructType):
        return pa.StructArray.from_arrays([unpack(parts, field.dataType) for field in kind], kind.names, mask=array)
    for step in _casts(kind):
        array = array.cast(step)
    return array


def _casts(kind: types.DataType) -> list[pa.DataType]:
    """The Arrow types that lead back from text, for a type that travels so."""
    match kind:
        case types.IntegralType():
            return [pa.int64()]
        case types.TimestampType():
            return [pa.int64(), pa.timestamp("us")]
        case types.TimestampNTZType():
            return [pa.timestamp("us")]
        case types.DateType():
            return [pa.int32(), pa.date32()]
        case types.DecimalType():
            return [pa.decimal128(kind.precision, kind.scale)]
        case _:
            return []
