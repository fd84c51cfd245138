"""Several fields make one key, whether they come as a tuple, a struct or a table."""

import collections
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import filled
from values import ROW, SETTINGS, TEXTS, VALUES, sample

import maybeset

ROWS = list(zip(*(VALUES[name] for name in ROW), strict=True))
PAIRS = [row[:2] for row in ROWS[:4]]
TABLE = pa.table({name: TEXTS[name] if name == "uuid" else VALUES[name] for name in ROW})


def tables(table):
    """The rows of an Arrow table in every container."""
    structs = table.to_struct_array().combine_chunks()
    yield from (table, table.to_batches()[0], structs, list(structs), pl.DataFrame(table), pl.Series(structs))
    yield pa.concat_tables([table[:1], table])[1:]
    yield pa.concat_arrays([structs[:3], structs])[3:]
    yield table.to_pandas(types_mapper=pd.ArrowDtype)
    yield table.to_pandas(integer_object_nulls=True)
    yield table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}.get)
    yield pd.MultiIndex.from_frame(table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get))
    yield pl.DataFrame(table).rows()


def exact(column=(), /, capacity=100, **settings):
    return filled(maybeset.BloomFilter(capacity, 1e-9, **settings), column)


def test_every_container_builds_and_asks_the_filter_that_rust_built():
    theirs = sample("row")
    assert theirs.key_type == ",".join(ROW) and all(row in theirs for row in ROWS)
    assert filled(maybeset.BloomFilter(**SETTINGS), ROWS) == theirs
    for table in tables(TABLE):
        assert theirs.contains_many(table).tolist() == [True] * len(ROWS), table
        assert filled(maybeset.BloomFilter(**SETTINGS, keys=theirs.key_type), table) == theirs, table


def test_a_tuple_that_the_first_release_saved():
    theirs, records = sample("pair"), np.array(PAIRS, "U3,i8")
    named = map(collections.namedtuple("Visit", "name number")._make, PAIRS)
    assert theirs.key_type == "text,int" and ("ann", 0) not in theirs
    for table in PAIRS, list(named), records, list(records), *tables(TABLE.select([0, 1])[:4]):
        assert theirs.contains_many(table).all()
        assert filled(maybeset.BloomFilter(**SETTINGS), table).to_bytes() == theirs.to_bytes()


def test_nested_tuples():
    rows = [(name, (number, number)) for name, number in PAIRS]
    structs = pa.array([{"name": name, "pair": {"a": a, "b": b}} for name, (a, b) in rows])
    for column in rows, structs:
        assert sample("nested").contains_many(column).all()
        built = filled(maybeset.BloomFilter(**SETTINGS), column)
        assert built.to_bytes() == sample("nested").to_bytes()
        assert pickle.loads(pickle.dumps(built)) == built == sample("nested", keys="text,(int,int)")
    with pytest.raises(TypeError, match="name their types"):
        sample("nested").contains_many(PAIRS)


def test_a_null_field_equals_only_a_null():
    rows = [("a", None), ("a", 0), ("", 0), (None, 0), (None, None)]
    filter = exact(keys="text,int")
    assert filter.first_seen(rows).all()
    assert not filter.first_seen([("a", float("nan")), (pd.NA, pd.NaT)]).any()
    masked = np.ma.array(np.array([("a", 5)], "U1,i8"), mask=[(False, True)])
    assert exact(masked) == exact(rows[:1], keys="text,int")


def test_a_null_row_is_no_key_whatever_its_fields_hold():
    fields, mask = (
        [pa.array(["ab", "not hex", "cd", "?"]), pa.array([1, 2, 3, 4])],
        pa.array([False, True, False, True]),
    )
    structs = pa.StructArray.from_arrays(fields, ["a", "b"], mask=mask)
    wide = pl.Series(structs).cast(pl.Struct({"a": pl.String, "b": pl.Int128}))
    for column in structs, pl.Series(structs), wide:
        filter = exact(column, keys="hex,int")
        assert filter == exact([("ab", 1), ("cd", 3)], keys="hex,int")
        assert filter.contains_many(column[1:]).tolist() == [False, True, False]


def test_the_schema_gives_the_type_of_a_field_that_is_all_null():
    table = pa.table({"a": ["x"], "b": pa.array([None], pa.date32())})
    assert exact(table).key_type == exact(table.to_pandas(types_mapper=pd.ArrowDtype)).key_type == "text,date"
    untyped = [("x", None)], pl.DataFrame({"a": ["x"], "b": [None]}), pd.DataFrame({"a": ["x"], "b": [None]})
    for column in untyped:
        assert exact(table).contains_many(column).all()
        with pytest.raises(ValueError, match="give the filter its key type"):
            exact(column)


def test_one_field_is_the_key_itself():
    for column in [("a",), (None,)], pa.table({"k": ["a", None]}), pl.DataFrame(["a", None]), pd.DataFrame(["a", None]):
        assert exact(column) == exact(["a"])


@pytest.mark.parametrize("container", [pa.table, pl.DataFrame, pd.DataFrame])
def test_a_long_table_stops_at_its_first_bad_row(container):
    count, bad = 300_000, 200_001
    first, second = np.arange(count, dtype=float), np.arange(count, dtype=float)
    first[bad + 5], second[bad] = 0.5, 0.5
    filter = exact(capacity=count)
    with pytest.raises(ValueError, match=f"^row {bad}: ") as caught:
        filter.update(container({"a": first, "b": second}))
    assert caught.value.rows == bad
    assert filter == exact(zip(range(bad), range(bad), strict=True), capacity=count)


@pytest.mark.parametrize("key", [("a", 1, 2), (1, "a"), "a", pa.scalar({"a": "a", "b": "b"})], ids=str)
def test_other_fields_are_a_type_error(key):
    for column in [key], pa.array([dict(zip("abc", key, strict=False)) if isinstance(key, tuple) else key]):
        with pytest.raises(TypeError, match="key encoding"):
            exact(keys="text,int").contains_many(column)


@pytest.mark.parametrize("key", [(), (1,) * 17, ((1,) * 9, (1,) * 9)], ids=len)
def test_too_few_or_too_many_fields(key):
    with pytest.raises(ValueError, match="16"):
        exact().add(key)


def test_removal(make_removing):
    filter = filled(make_removing(100, 1e-6), PAIRS)
    filter.remove(PAIRS[0])
    filter.remove_many(pd.DataFrame(PAIRS[1:3]))
    assert [filter.count(pair) for pair in PAIRS] == [0, 0, 0, 1]
