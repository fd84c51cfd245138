"""Writes the types-*.parquet files, which hold a column of each type. Needs pyarrow and duckdb."""

from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def decimals(*texts):
    return [Decimal(text) for text in texts]


COLUMNS = {
    "text": pa.array(["a", "é", "", "last"]),
    "i8": pa.array([-128, -1, 0, 127], pa.int8()),
    "u8": pa.array([0, 1, 128, 255], pa.uint8()),
    "u16": pa.array([0, 1, 32768, 65535], pa.uint16()),
    "i32": pa.array([-(2**31), -1, 0, 2**31 - 1], pa.int32()),
    "u32": pa.array([0, 1, 2**31, 2**32 - 1], pa.uint32()),
    "i64": pa.array([-(2**63), -1, 0, 2**63 - 1], pa.int64()),
    "u64": pa.array([0, 1, 2**63, 2**64 - 1], pa.uint64()),
    "f32": pa.array([-0.0, 0.1, 1e30, float("inf")], pa.float32()),
    "f64": pa.array([-0.0, 0.1, 1e300, float("-inf")]),
    "date": pa.array([date(1, 1, 1), date(1969, 12, 31), date(2000, 2, 29), date(2100, 3, 1)]),
    "dec4": pa.array(decimals("-99.99", "-0.01", "1.50", "12"), pa.decimal128(4, 2)),
    "dec15": pa.array(decimals("-999999999999.999", "0", "1.5", "12"), pa.decimal128(15, 3)),
    "dec38": pa.array(decimals("-" + "9" * 37 + ".9", "0", "1.5", "12"), pa.decimal128(38, 1)),
    "uuid": pa.array([UUID(int=0x00112233445566778899AABBCCDDEEF0 + n).bytes for n in range(4)], pa.uuid()),
    "fixed": pa.array([b"abc", b"def", b"ghi", b"jkl"], pa.binary(3)),
    "stamp": pa.array([datetime(2024, 1, day) for day in range(1, 5)]),
    "time": pa.array([time(hour) for hour in range(4)]),
    "user": pa.array([{"id": n} for n in range(10, 14)]),
}

table = pa.table(COLUMNS)
filters = {"user.id" if name == "user" else name: {"ndv": 2, "fpp": 0.001} for name in COLUMNS}
bare = {"store_schema": False, "write_statistics": False}
pq.write_table(table, "types-pyarrow.parquet", row_group_size=2, bloom_filter_options=filters, **bare)

# DuckDB writes filters only for dictionary-encoded chunks, so values must repeat.
duckdb.sql("copy (select table_.* from (from 'types-pyarrow.parquet') table_, range(100)) to 'types-duckdb.parquet'")
duckdb.sql("""
    copy (select if(range < 2048, 1, range) as v, 'x' as w from range(4096))
    to 'types-unfiltered.parquet' (row_group_size 2048, dictionary_size_limit 10, parquet_version v2)
""")
