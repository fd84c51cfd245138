"""Every container gives the same filter and the same answers as adding and asking key by key."""

import array
import collections
import functools
import subprocess
import sys
import tracemalloc

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import filled, names

import maybeset

ROWS = 20_000  # more than two batches


def chunked(keys):
    whole = pa.array(keys)
    return pa.chunked_array([whole[:0], whole[:1], whole[1:9000], whole[9000:]])


def masked(keys, dtype, filler):
    values = np.array([filler if key is None else key for key in keys], dtype)
    return np.ma.array(values, mask=[key is None for key in keys])


def field(keys):
    values = np.array(keys)
    records = np.zeros(len(keys), [("flag", "u1"), ("key", values.dtype)])
    records["key"] = values
    return records["key"]


def encoded(keys):
    return [None if key is None else key.encode() for key in keys]


def arrow(type):
    return functools.partial(pa.array, type=type)


def series(dtype):
    return functools.partial(pd.Series, dtype=dtype)


class Exporter:
    """A library that we know only by its Arrow capsule."""

    def __init__(self, keys):
        self.keys = pa.array(keys)

    def __arrow_c_array__(self, requested_schema=None):
        return self.keys.__arrow_c_array__()


ANY = {
    "list": list,
    "tuple": tuple,
    "deque": collections.deque,
    "generator": lambda keys: (key for key in keys),
    "numpy object": lambda keys: np.array(keys, object),
    "numpy object strided": lambda keys: np.repeat(np.array(keys, object), 2)[::2],
    "numpy object masked": lambda keys: masked(keys, object, 1j),
    "pandas": pd.Series,
    "pandas object": series(object),
    "pandas index": pd.Index,
    "pandas array": pd.array,
    "pandas category": series("category"),
    "pandas arrow": lambda keys: pd.Series(pd.arrays.ArrowExtensionArray(chunked(keys))),
    "polars": pl.Series,
    "polars sliced": lambda keys: pl.Series([keys[0]] * 3 + keys)[3:],
    "polars chunked": lambda keys: pl.concat([pl.Series(keys)[:5], pl.Series(keys)[5:]], rechunk=False),
    "polars object": lambda keys: pl.Series(keys, dtype=pl.Object),
    "arrow": pa.array,
    "arrow chunked": chunked,
    "arrow sliced": lambda keys: pa.array([None] * 3 + keys + [None])[3:-1],
    "arrow dictionary": lambda keys: pa.array([None, *keys]).dictionary_encode()[1:],
    "arrow dictionary of nulls": lambda keys: chunked(keys).dictionary_encode("encode"),
    "capsule": Exporter,
}
ANY_WITHOUT_NULLS = {
    "numpy": np.array,
    "numpy strided": lambda keys: np.repeat(np.array(keys), 3)[::3],
    "numpy reversed": lambda keys: np.array(keys[::-1])[::-1],
    "numpy big-endian": lambda keys: np.array(keys).astype(np.array(keys).dtype.newbyteorder(">")),
    "numpy packed field": field,
}
INTEGERS = {
    "numpy masked": lambda keys: masked(keys, np.int32, 5),
    "numpy float64": lambda keys: np.array(keys, float),
    "numpy float32 masked": lambda keys: masked(keys, np.float32, 0.5),
    "pandas Int32": series("Int32"),
    "pandas Float64": series("Float64"),
    "pandas sparse": series(pd.SparseDtype(float)),
    "arrow int32": arrow(pa.int32()),
    "arrow float32": arrow(pa.float32()),
}
TEXT = {
    "bytes": encoded,
    "numpy str_ masked": lambda keys: masked(keys, str, "x"),
    "numpy bytes_ masked": lambda keys: masked(encoded(keys), bytes, b"x"),
    "numpy StringDType": lambda keys: np.array(keys, np.dtypes.StringDType(na_object=None)),
    "pandas python strings": series("string[python]"),
    "pandas category of objects": lambda keys: pd.Series(encoded(keys), dtype="category"),
    "polars categorical": lambda keys: pl.Series(keys, dtype=pl.Categorical),
    "polars binary": lambda keys: pl.Series(encoded(keys)),
    **{f"arrow {type}": arrow(type) for type in (pa.large_string(), pa.binary(), pa.large_binary())},
    **{f"arrow {type}": arrow(type) for type in (pa.string_view(), pa.binary_view())},
}
CASES = [
    pytest.param(container, type, nulls, id=f"{name}-{type.__name__}-{'nulls' if nulls else 'full'}")
    for containers, types, null_choices in [
        (ANY, [int, str], [False, True]),
        (ANY_WITHOUT_NULLS, [int, str], [False]),
        (INTEGERS, [int], [False, True]),
        (TEXT, [str], [False, True]),
    ]
    for name, container in containers.items()
    for type in types
    for nulls in null_choices
]


def empty():
    return maybeset.CuckooFilter(ROWS, 1e-4)


@functools.cache
def expected(type, nulls):
    """Keys with repeats, and what single calls make of them."""
    rng = np.random.default_rng(0)
    keys = rng.integers(-ROWS, ROWS, ROWS).tolist()
    if type is str:
        keys = [["", "café", "a longer key than a view holds "][key % 3] + str(key) for key in keys]
        keys[1:5] = "", "a\tb", "😀", "x" * 300
    if nulls:
        for row in [*rng.integers(1, ROWS, ROWS // 5), 8191, 8192, ROWS - 1]:
            keys[row] = None
    whole, half, deduplicated, new = empty(), filled(empty(), keys[: ROWS // 2]), empty(), []
    for key in keys:
        whole.add(key)
        new.append(key not in deduplicated)
        if new[-1]:
            deduplicated.add(key)
    return keys, whole, half, [key in half for key in keys], new


@pytest.mark.parametrize(("container", "type", "nulls"), CASES)
def test_container(container, type, nulls):
    keys, whole, half, found, new = expected(type, nulls)
    mask = half.contains_many(container(keys))
    assert mask.dtype == bool and mask.tolist() == found
    assert empty().first_seen(container(keys)).tolist() == new
    filter = filled(empty(), container(keys))
    assert filter == whole
    filter.remove_many(container(keys))
    assert len(filter) == 0


@pytest.mark.parametrize("code", "bBhHiIlLqQ")
def test_the_limits_of_every_integer_type(code):
    keys = [np.iinfo(code).min, 7, np.iinfo(code).max] * 40
    for container in np.asarray, pa.array, pl.Series, lambda values: array.array(code, values):
        assert filled(empty(), container(np.array(keys, code))) == filled(empty(), keys)


def test_unordered_containers():
    for container in set, frozenset, dict.fromkeys, lambda keys: dict.fromkeys(keys).keys():
        assert filled(maybeset.BloomFilter(999), container(names(999))) == filled(maybeset.BloomFilter(999), names(999))


def test_fixed_width_bytes():
    digests = [b"ab\0", b"\0\0\0", b"xyz"]
    for column in (
        np.array(digests, "V3"),
        list(np.array(digests, "V3")),
        pa.array([b"???", *digests], pa.binary(3))[1:],
    ):
        assert filled(empty(), column) == filled(empty(), digests)


@pytest.mark.parametrize("container", [list, np.array, pa.array, pl.Series])
def test_a_zero_inside_a_string_is_part_of_the_key(container):
    assert filled(empty(), container(["a\0b"])) == filled(empty(), [b"a\0b"])


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series, pl.Series, pa.array])
def test_a_row_with_no_key_is_never_a_repeat(make, container):
    filter = make(10, 1e-6)
    assert filter.first_seen(container([None, None, "a", None, "a"])).tolist() == [True, True, True, True, False]
    assert filter.first_seen(container([None])).all()


OBJECT_CONTAINERS = [list, tuple, collections.deque, iter, lambda keys: np.array(keys, object), series(object)]


@pytest.mark.parametrize(
    "container",
    [
        *OBJECT_CONTAINERS,
        *(np.array, lambda keys: list(np.array(keys)), series("string[python]")),
        lambda keys: pd.Categorical.from_codes(range(len(keys)), pd.Index(keys, object)),
        lambda keys: pl.Series(keys, dtype=pl.Object),
    ],
)
def test_a_file_name_is_its_bytes(container):
    raw = [b"ok", b"caf\xe9", b"\xff" * 300, "é😀".encode() + b"\x80"]
    escaped = [name.decode("utf-8", "surrogateescape") for name in raw]
    filter = filled(empty(), container(escaped))
    assert filter == filled(empty(), raw) and filter.contains_many(container(escaped)).all()
    filter.add(escaped[1])
    assert escaped[1] in filter and filter.count(escaped[1]) == filter.count(raw[1]) == 2


@pytest.mark.parametrize("container", OBJECT_CONTAINERS)
@pytest.mark.parametrize("bad", [2**64, 0.5, 2.0**60, "\ud800", "text", 1j, np.True_, np.bytes_(b"\1")], ids=ascii)
def test_an_error_names_its_row(container, bad):
    for call in "update", "contains_many", "first_seen", "remove_many":
        with pytest.raises((TypeError, ValueError), match=r"^row 9001: "):
            getattr(empty(), call)(container([None, *range(9000), bad, 7]))


def test_empty_and_all_null_columns():
    filter = filled(empty(), ["a"])
    for column in [], np.array([]), np.array([], str), pa.array([]), pa.chunked_array([], pa.string()), pl.Series([]):
        assert filter.contains_many(column).shape == (0,)
    for column in pa.nulls(2), pl.Series([None, None]), pd.Series([None, None], dtype="category"):
        assert filter.contains_many(column).tolist() == [False, False]


def test_a_dictionary_value_that_no_row_uses_is_not_a_key():
    column = pa.array(["not hex", "ab"]).dictionary_encode()[1:]
    assert "AB" in filled(maybeset.BloomFilter(10, keys="hex"), column)


@pytest.mark.parametrize(
    "column",
    [
        *("abc", b"abc", bytearray(3), memoryview(b"abc"), np.str_("abc"), 7, None, np.array(7), np.zeros((2, 2))),
        *(np.array([True]), np.array([1j]), np.array([1], "m8[s]"), np.array([1], "M8[ps]"), np.zeros(1, "i8,c16")),
        *(pd.DataFrame(), pl.DataFrame({"a": [1], "b": [[1]]}), pd.DataFrame({"a": [1], "b": [1j]})),
        *(dask.dataframe.from_dict({"a": [1]}, npartitions=1), pl.LazyFrame({"a": [1]})),
        *(pa.array([True]), pa.array([[1]]), pa.array([1], pa.duration("s")), pa.array([1], pa.bool8())),
        *(pd.period_range("2020", periods=1), pd.Series([True], dtype="boolean")),
    ],
    ids=lambda column: type(column).__name__,
)
def test_what_is_not_a_column_of_keys_is_a_type_error(column):
    filter = empty()
    for call in filter.update, filter.contains_many, filter.first_seen, filter.remove_many:
        with pytest.raises(TypeError):
            call(column)
    assert filter == empty()


def test_a_surrogate_in_an_array_is_a_value_error():
    with pytest.raises(ValueError, match=r"row 1: .*surrogate"):
        empty().update(np.array(["a", "\ud800"]))


def test_a_bad_row_stops_update_there_and_first_seen_at_the_start():
    column = np.arange(ROWS, dtype=float)
    column[[5, 9000]] = np.nan, 0.5
    filter = empty()
    with pytest.raises(ValueError, match="row 9000"):
        filter.first_seen(column)
    assert filter == empty()
    with pytest.raises(ValueError, match="row 9000"):
        filter.update(column)
    assert filter == filled(empty(), column[:9000])


def test_keys_taken_from_a_failing_iterator_are_kept():
    filter = empty()
    with pytest.raises(ZeroDivisionError):
        filter.update(10 // number for number in (1, 2, 0))
    assert filter == filled(empty(), [10, 5])


def test_an_iterator_may_reuse_its_buffer_and_use_the_filter():
    def keys():
        buffer = bytearray(1)
        for buffer[0] in range(200):
            assert "stranger" not in filter
            yield buffer

    filter = empty()
    filter.update(keys())
    assert filter == filled(empty(), [bytes([byte]) for byte in range(200)])


def test_a_list_that_shrinks_while_it_is_read():
    class Shrinking(float):
        def __float__(self):
            keys.clear()
            return float("nan")

    keys = ["a", Shrinking(), *names(5000)]
    assert "a" in filled(empty(), keys)


@pytest.mark.parametrize("container", [np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("keys", [list(range(100_000)), names(100_000)], ids=["int", "str"])
def test_native_columns_are_not_copied(container, keys):
    column, filter = container(keys), maybeset.BloomFilter(len(keys))
    tracemalloc.start()
    filter.update(column)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(keys)


def test_only_numpy_is_needed():
    script = """
import sys
sys.modules["pyarrow"] = None
import maybeset
assert not {"pandas", "polars", "pyspark"} & set(sys.modules)
import pandas, polars
filter = maybeset.BloomFilter(10, 1e-6)
filter.update(polars.Series(["a"]))
for dtype in None, "string", "category":
    assert filter.contains_many(pandas.Series(["a", None, "b"], dtype=dtype)).tolist() == [True, False, False]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("nulls", [0, 10_000])
def test_first_seen_keeps_the_order_of_an_integer_array(nulls):
    keys = np.ma.masked_array(np.arange(50_000) % 30_000, mask=np.arange(50_000) < nulls)
    new = maybeset.GrowingCuckooFilter(1e-12).first_seen(keys)
    assert np.array_equal(new, np.arange(50_000) < 30_000 + nulls)
