"""UUIDs, addresses, times, decimals and wide integers are the same keys in every container and every face."""

import datetime as dt
import decimal
import io
import ipaddress
import uuid
import zoneinfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from helpers import filled
from values import SETTINGS, TEXTS, VALUES, sample

import maybeset

UTC = dt.timezone.utc
TIMES = pa.array(VALUES["time"], pa.timestamp("us", "UTC"))
NAIVE = TIMES.cast(pa.timestamp("us"))
UUID_BYTES = pa.array([key and key.bytes for key in VALUES["uuid"]], pa.binary(16))

ARROW = {
    "uuid": [pa.ExtensionArray.from_storage(pa.uuid(), UUID_BYTES), UUID_BYTES, UUID_BYTES.cast(pa.binary())],
    "ip": [],
    "time": [TIMES, NAIVE, TIMES.cast(pa.timestamp("ns", "Asia/Kathmandu"))],
    "date": [pa.array(VALUES["date"], kind) for kind in (pa.date32(), pa.date64())],
    "decimal": [
        pa.array(VALUES["decimal"], kind)
        for kind in (pa.decimal32(9, 3), pa.decimal64(18, 7), pa.decimal128(38, 18), pa.decimal256(76, 38))
    ],
    "int128": [],
    "time-of-day": [pa.array(VALUES["time-of-day"], pa.time64(unit)) for unit in ("us", "ns")],
}
OTHERS = {
    "uuid": [pl.Series(VALUES["uuid"], dtype=pl.Object), pl.from_arrow(ARROW["uuid"][0])],
    "time": [
        *(pl.Series(TIMES).dt.convert_time_zone("America/Lima"), pl.Series(NAIVE).dt.cast_time_unit("ns")),
        *(TIMES.to_pandas(), TIMES.to_pandas().dt.tz_convert("Europe/Oslo").dt.as_unit("ns"), NAIVE.to_pandas()),
        *(pd.Index(TIMES.to_pandas()), TIMES.to_pandas().astype("category"), list(TIMES.to_pandas())),
        *(NAIVE.to_numpy(False), NAIVE.to_numpy(False).astype(">M8[ns]"), list(NAIVE.to_numpy(False))),
        NAIVE.to_numpy(False).repeat(2)[::2],
        [key and key.astimezone(zoneinfo.ZoneInfo("Europe/Oslo")) for key in VALUES["time"]],
        NAIVE.to_pylist(),
    ],
    "date": [
        *(pl.Series(VALUES["date"]), np.array(VALUES["date"], "M8[D]"), list(np.array(VALUES["date"], "M8[D]"))),
        pd.Series(np.array(VALUES["date"], "M8[s]")),
    ],
    "decimal": [pl.Series(VALUES["decimal"], dtype=pl.Decimal(20, 5))],
    "int128": [
        pl.Series(VALUES["int128"], dtype=pl.Int128),
        pl.concat([pl.Series(part, dtype=pl.Int128) for part in ([5], [5, *VALUES["int128"]])], rechunk=False)[2:],
    ],
    "time-of-day": [pl.Series(VALUES["time-of-day"])],
}


def layouts(array):
    """An Arrow array in each of the ways that it can be stored."""
    yield from (array, list(array), pd.Series(pd.arrays.ArrowExtensionArray(array)))
    yield pa.concat_arrays([array[:3], array])[3:]
    yield pa.chunked_array([array[:1], array[1:1], array[1:]])
    yield pa.DictionaryArray.from_arrays(pa.array(range(len(array))), array)
    ends = pa.array(range(3, len(array) + 3), pa.int32())
    yield pa.RunEndEncodedArray.from_arrays(ends, array)[2:]


def columns(name):
    yield from (VALUES[name], pd.Series(VALUES[name], dtype=object), *OTHERS.get(name, ()))
    if name != "int128":
        yield from (TEXTS[name], pa.array(TEXTS[name]), pl.Series(TEXTS[name]))
    for array in ARROW[name]:
        yield from layouts(array)


def exact(column=(), /, **settings):
    return filled(maybeset.BloomFilter(100, 1e-9, **settings), column)


@pytest.mark.parametrize("name", ARROW)
def test_every_container_builds_and_asks_the_filter_that_rust_built(name):
    theirs, present = sample(name), [key is not None for key in VALUES[name]]
    assert theirs.key_type == name and [key in theirs for key in VALUES[name]] == present
    for column in columns(name):
        assert theirs.contains_many(column).tolist() == present, column
        assert filled(maybeset.BloomFilter(**SETTINGS, keys=name), column) == theirs, column


@pytest.mark.parametrize("name", ARROW)
def test_the_first_key_decides_the_type(name):
    for column in VALUES[name][2:], *ARROW[name][:1], *OTHERS.get(name, ())[:1]:
        assert exact(column).key_type == name


def test_every_unit_of_time_is_one_key():
    hours = np.array(["1969-12-31T22", "2024-05-17T10"], "M8[h]")
    units = [hours.astype(f"M8[{unit}]") for unit in ("2h", "m", "s", "10s", "ms", "us", "ns")]
    arrow = [pa.array(hours.astype(f"M8[{unit}]")) for unit in ("s", "ms")]
    assert all(exact(column) == exact(list(column)) == exact(hours) for column in units + arrow)
    assert exact(np.array(["2024-05"], "M8[M]")) == exact([dt.date(2024, 5, 1)])
    assert exact(np.array([1], "M8[W]")) == exact([dt.date(1970, 1, 8)])
    clocks = [pa.array([dt.time(9, 30)], pa.time32(unit)) for unit in ("s", "ms")]
    assert exact(clocks[0]) == exact(clocks[1]) == exact([dt.time(9, 30)])


def test_a_nanosecond_is_not_lost():
    filter = exact(np.array([1], "M8[ns]"))
    assert all(
        key in filter for key in (pd.Timestamp(1), pd.Timestamp(1, tz="Asia/Tokyo"), pa.scalar(1, pa.timestamp("ns")))
    )
    assert pd.Timestamp(0) not in filter


def test_subclasses_are_their_values():
    class Moment(dt.datetime):
        pass

    class Price(decimal.Decimal):
        def __str__(self):
            return "a price"

    repeated = Moment(2024, 10, 27, 2, 30, fold=1, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo"))
    assert exact([repeated]) == exact([dt.datetime(2024, 10, 27, 1, 30, tzinfo=UTC)])
    assert exact([Price("1.50")]) == exact([decimal.Decimal("15e-1")])


def test_nulls_of_these_types_are_not_keys():
    for column in [np.datetime64("NaT")], np.array(["NaT"], "M8"), [decimal.Decimal("NaN")], pd.Series([pd.NaT]):
        assert not exact(column) and exact().first_seen(column).all()
    assert exact(np.ma.array(np.array([1, 2], "M8[s]"), mask=[0, 1])) == exact(np.array([1], "M8[s]"))


def test_integers_are_keys_by_value_at_every_width():
    wide = [pl.Series([7, 2**63], dtype=kind) for kind in (pl.Int128, pl.UInt128)]
    whole = [decimal.Decimal("7.0"), decimal.Decimal(2**63)]
    for keys in "int", "int128":
        for column in *wide, whole, pa.array(whole), np.array([7, 2**63], np.uint64):
            assert exact(column, keys=keys) == exact([7, 2**63], keys=keys)
    assert exact(pl.Series([2**128 - 2**70], dtype=pl.UInt128)) == exact([2**128 - 2**70])
    with pytest.raises(ValueError, match=r"row 1: .*int128"):
        exact(pl.Series([1, 2**64], dtype=pl.Int128), keys="int")


def test_anything_with_an_index_is_an_integer():
    class Id:
        def __index__(self):
            return 7

    assert exact([Id()]) == exact([np.array(7)]) == exact([7])


@pytest.mark.parametrize("piece", [slice(None), slice(5000, 20_000), slice(9000, 9000)])
def test_runs_are_their_rows(piece):
    rows = pa.array([None if run % 7 == 0 else f"k{run}" for run in range(300) for _ in range(run)])
    filter = exact([f"k{run}" for run in range(0, 300, 3)])
    assert (filter.contains_many(pc.run_end_encode(rows)[piece]) == filter.contains_many(rows[piece])).all()


@pytest.mark.parametrize(
    ("keys", "key", "error", "advice"),
    [
        ("time", dt.date(2024, 5, 17), TypeError, "convert the keys to time"),
        ("time", 1715904000, TypeError, "convert the keys to time"),
        ("decimal", 1, TypeError, "convert the keys to decimal"),
        ("text", uuid.UUID(int=1), TypeError, "convert the keys to text"),
        ("date", dt.datetime(2024, 5, 17, 9), ValueError, "midnight UTC"),
        ("int", decimal.Decimal("1.5"), ValueError, "whole number"),
        ("uuid", "sixteen letters!", ValueError, "not a UUID"),
        ("decimal", decimal.Decimal("1" * 40), ValueError, "38 significant digits"),
        ("decimal", decimal.Decimal("inf"), ValueError, "not a decimal"),
        ("ip", ipaddress.ip_address("fe80::1%eth0"), ValueError, "without its zone"),
        ("ip", ipaddress.ip_interface("10.0.0.1/8"), TypeError, "use its ip"),
        (None, dt.time(9, tzinfo=UTC), ValueError, "tzinfo=None"),
        (None, np.datetime64(1, "ps"), TypeError, "astype"),
        (None, dt.timedelta(1), TypeError, "one unit"),
        (None, {"a": 1}, TypeError, "tuple of its values"),
        (None, True, TypeError, "convert it to an integer"),
    ],
)
def test_a_refusal_says_how_to_convert(keys, key, error, advice):
    with pytest.raises(error, match=advice):
        exact(keys=keys).add(key)
    with pytest.raises(error, match=f"row 1: .*{advice}"):
        exact(keys=keys).contains_many([None, key])


def parquet_filter(array, **options):
    file = io.BytesIO()
    filters = {name: {"ndv": 100, "fpp": 1e-6} for name in "kv"}
    pq.write_table(pa.table({"k": array, "v": array}), file, bloom_filter_options=filters, **options)
    file.seek(0)
    return maybeset.load(file, column="k")


@pytest.mark.parametrize("name", ["uuid", "time", "date", "decimal", "time-of-day"])
def test_a_parquet_column_is_asked_with_every_container(name):
    stored = {"uuid": ARROW[name][:1], "decimal": ARROW[name][:3]}.get(name, ARROW[name])
    for array in stored:
        filter = parquet_filter(array[1:])
        assert filter.key_type == name
        for column in columns(name):
            assert filter.contains_many(column).tolist() == [False, True, True, True, False], column


def test_parquet_times_in_milliseconds_and_in_96_bits():
    time = dt.datetime(2024, 5, 17, 9, 30, 0, 250_000)
    near = time.replace(microsecond=250_001)
    old = parquet_filter(pa.array([time]), use_deprecated_int96_timestamps=True)
    for filter in old, parquet_filter(pa.array([time], pa.timestamp("ms"))):
        assert time in filter and near not in filter
    with pytest.raises(ValueError, match="before 1970"):
        old.contains_many([dt.datetime(1969, 1, 1)])
    clock = parquet_filter(pa.array([time.time()], pa.time32("ms")))
    assert time.time() in clock and near.time() not in clock


def test_a_polars_frame_may_have_a_column_of_objects():
    ids = VALUES["uuid"]
    frame = pl.DataFrame([pl.Series("id", ids, dtype=pl.Object), pl.Series("n", range(len(ids)))])
    filter = maybeset.BloomFilter(100, rate=1e-9)
    filter.update(frame)
    assert all((key, n) in filter for n, key in enumerate(ids)) and (ids[0], 99) not in filter
