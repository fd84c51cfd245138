"""One key is one key, whatever Python type it comes in."""

import enum

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import filled

import maybeset


class Number(enum.IntEnum):
    SEVEN = 7


class Text(str):
    pass


def exact(**settings):
    return maybeset.BloomFilter(100, 1e-9, **settings)


def assert_same_key(forms, stranger):
    for form in forms:
        single = exact()
        single.add(form)
        assert single == filled(exact(), [form]) == filled(exact(), [forms[0]]), repr(form)
        assert form in single
        assert stranger not in single


def test_integer_width_does_not_change_the_key():
    widths = [np.dtype(code).type(7) for code in "bBhHiIlLqQefd"]
    scalars = [pa.scalar(7, pa.int32()), pa.scalar(7, pa.float32()), pa.array([7]).dictionary_encode()[0]]
    assert_same_key([7, 7.0, Number.SEVEN, *widths, *scalars], 8)
    assert_same_key([-1, np.int8(-1), -1.0, 2**64 - 1, np.uint64(2**64 - 1)], 255)
    assert_same_key([0, -0.0], 1)


@pytest.mark.parametrize("text", ["café", "", "a\0b"])
def test_container_does_not_change_the_key(text):
    raw = text.encode()
    spread = memoryview(bytes(byte for byte in raw for _ in range(2)))[::2]
    scalars = [np.str_(text), pa.scalar(text), pa.scalar(raw, pa.large_binary())]
    assert_same_key([text, Text(text), raw, bytearray(raw), memoryview(raw), spread, *scalars], "cafe")


@pytest.mark.parametrize(("first", "other"), [(42, "42"), ("42", 42), (b"42", 42.0)])
def test_text_against_integer_is_a_type_error(make, first, other):
    filter = filled(make(100, 1e-6), [first])
    before = filter.to_bytes()
    for call in filter.add, filter.__contains__:
        with pytest.raises(TypeError, match="key encoding"):
            call(other)
    for call in filter.update, filter.contains_many, filter.first_seen:
        for column in [other], np.array([other]), pa.array([other]):
            with pytest.raises(TypeError, match="key encoding"):
                call(column)
    assert filter.to_bytes() == before


def test_the_first_key_decides_the_key_type():
    filter = exact()
    assert "a" not in filter and 1 not in filter
    filter.update([None, float("nan")])
    filter.update(np.array([], dtype=int))
    assert filter.key_type is None
    filter = maybeset.from_bytes(filter.to_bytes())
    filter.add(1)
    assert filter.key_type == "int"
    with pytest.raises(TypeError):
        exact(keys="text").add(1)


@pytest.mark.parametrize(
    "key",
    [True, np.True_, pa.scalar(True), [1], ([1], 2), object(), 1j, np.timedelta64(7), np.array([7])],
    ids=lambda key: type(key).__name__,
)
def test_other_types_are_refused(key):
    with pytest.raises(TypeError, match=r"a key cannot be|a boolean"):
        exact().add(key)
    with pytest.raises(TypeError, match=r"a key cannot be|a boolean"):
        exact().contains_many([key])


@pytest.mark.parametrize("key", [2**128, -(2**127) - 1, 7.5, float("inf"), "\ud800"], ids=ascii)
def test_values_that_are_no_key_are_refused(key):
    with pytest.raises(ValueError):
        exact().add(key)
    with pytest.raises(ValueError):
        exact().update([key])


@pytest.mark.parametrize(("dtype", "digits"), [(np.float64, 53), (np.float32, 24), (np.float16, 11)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_float_is_an_integer_only_while_it_is_exact(dtype, digits, sign):
    filter = filled(exact(), [sign * (2**digits - 1)])
    good, bad = np.array([sign * (2**digits - 1)], dtype), np.array([sign * 2**digits], dtype)
    for container in np.array, list, pa.array, lambda array: list(pa.array(array)):
        assert filter.contains_many(container(good)).all()
        with pytest.raises(ValueError, match="Int64"):
            filter.contains_many(container(bad))


def test_a_sparse_column_keeps_the_limit_of_its_floats():
    with pytest.raises(ValueError, match="Int64"):
        exact().update(pd.Series([2**24, None], dtype=pd.SparseDtype("float32")))


def test_a_gap_in_a_column_of_large_ids_suggests_int64():
    ids = [10**18 + 1, None, 10**18 + 2]
    with pytest.raises(ValueError, match="Int64"):
        exact().update(pd.Series(ids))
    assert filled(exact(), pd.Series(ids, dtype="Int64")) == filled(exact(), ids)


@pytest.mark.parametrize("keys", ["text", "int"])
def test_nulls_are_skipped_and_absent(make_removing, keys):
    nulls = [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, np.ma.masked, pa.scalar(None, pa.int8())]
    filter = make_removing(10, 1e-6, keys=keys)
    for null in nulls:
        filter.add(null)
        filter.remove(null)
        assert null not in filter and filter.count(null) == 0
    filter.update(nulls)
    filter.remove_many(nulls)
    assert not filter.contains_many(nulls).any()
    assert filter.first_seen(nulls).all()
    assert not filter


def test_loose_keys():
    filter = filled(exact(keys="loose"), ["Straße"])
    assert filter.contains_many(pa.array(["  STRASSE ", "strasse", "street"])).tolist() == [True, True, False]


def test_hex_keys():
    filter = maybeset.from_bytes(filled(exact(keys="hex"), ["AB12CD"]).to_bytes())
    assert "ab12cd" in filter
    with pytest.raises(ValueError, match="row 2: not a hex digest"):
        filter.contains_many(["ab", None, "xyz"])
