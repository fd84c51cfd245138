"""Other programs' filters, against files from the real writers."""

import numpy as np
import pytest
from helpers import COPIERS, ROOT, filled

import maybeset

VECTORS = ROOT / "crates/maybeset/tests/vectors"
KEYS = {"int": np.arange(1000), "text": [f"key-{number}" for number in range(1000)]}
PROBES = {"int": np.arange(1000, 21_000), "text": np.array([f"probe-{number}" for number in range(20_000)])}
FILES = {
    "parquet": "parquet/pyarrow-{}.sbbf",
    "guava": "guava/mitz64-{}.bin",
    "guava32": "guava/mitz32-{}.bin",
    "spark": "spark/v2-{}.bin",
    "spark-v1": "spark/v1-{}.bin",
}
CASES = [
    (format, keys, VECTORS / file.format(name))
    for format, file in FILES.items()
    for keys, name in [("int", "longs"), ("text", "strings")]
] + [("dcso", "text", VECTORS / "dcso/strings.bloom")]


@pytest.mark.parametrize(("format", "keys", "path"), CASES)
def test_same_answers_and_bytes_as_the_real_writer(format, keys, path):
    positives = path.with_suffix(".positives.txt").read_text().split()
    for filter in (
        maybeset.load(path, keys=keys),
        maybeset.load(path, keys=keys, mmap=True),
        maybeset.from_bytes(path.read_bytes(), keys=keys),
    ):
        assert (filter.format, filter.key_type) == (format, keys)
        assert all(key in filter for key in KEYS[keys])
        assert PROBES[keys][filter.contains_many(PROBES[keys])].astype(str).tolist() == positives
    assert filled(maybeset.ForeignFilter(format, 1000, keys=keys), KEYS[keys]).to_bytes() == path.read_bytes()


def test_a_key_needs_the_key_type_and_a_merge_does_not():
    filter = maybeset.load(VECTORS / "spark/v2-longs.bin")
    for ask in lambda: 5 in filter, lambda: filter.add("5"), lambda: filter.contains_many(np.arange(5)):
        with pytest.raises(ValueError, match="key"):
            ask()
    assert (filter | filter).to_bytes() == filter.to_bytes()
    with pytest.raises(TypeError):
        maybeset.load(VECTORS / "spark/v2-longs.bin", keys="int").contains_many(["5"])


def test_an_integer_beyond_32_bits_stops_update_at_its_row():
    filter = maybeset.ForeignFilter("guava", 10, keys="int32")
    with pytest.raises(ValueError, match="row 2"):
        filter.update(np.array([1, 2, 2**40, 3]))
    assert filter.contains_many([1, 2, 3]).tolist() == [True, True, False]


def test_a_gzipped_filter_round_trips():
    filter = maybeset.load(VECTORS / "dcso/strings.bloom.gz", keys="text")
    assert maybeset.from_bytes(filter.to_bytes(), keys="text") == filter


def test_the_filters_inside_a_parquet_file():
    filter = maybeset.load(VECTORS / "parquet/types-pyarrow.parquet", column="user.id")
    assert filter.contains_many([10, 13, 14]).tolist() == [True, True, False]
    with pytest.raises(TypeError, match="only be asked"):
        filter.add(14)


def test_an_unknown_format_is_refused():
    with pytest.raises(ValueError, match="format must be"):
        maybeset.ForeignFilter("bloom", 10, keys="int")


def rows_until_full(filter):
    with pytest.raises(maybeset.FilterFullError) as caught:
        filter.update(np.arange(100_000))
    return caught.value.rows


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("rate", [None, 0.03])
def test_a_loaded_filter_stops_at_twice_its_rate_or_else_at_a_tenth(tmp_path, format, rate):
    # The other formats imply their rate by their number of hashes.
    path, limit = tmp_path / "ids", 2 * rate if rate else 0.1 if format == "parquet" else 0.02
    maybeset.ForeignFilter(format, 5000, keys="int").save(path)
    loaded = maybeset.load(path, keys="int", rate=rate)
    decoded = maybeset.from_bytes(path.read_bytes(), keys="int", rate=rate)
    with maybeset.edit(path, keys="int", rate=rate) as edited:
        assert rows_until_full(loaded) == rows_until_full(decoded) == rows_until_full(edited)
    assert loaded.rate == rate and loaded.current_rate() == pytest.approx(limit, rel=0.2)


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_keeps_its_guard(format, copier):
    built = maybeset.ForeignFilter(format, 1000, 0.001, keys="int")
    for filter in built, *(maybeset.from_bytes(built.to_bytes(), keys="int", rate=rate) for rate in (None, 0.02)):
        twin = copier(filter)
        assert (twin.capacity, twin.rate) == (filter.capacity, filter.rate)
        assert rows_until_full(twin) == rows_until_full(filter)


def test_a_rate_is_checked_against_a_file_that_records_one():
    for filter in maybeset.BloomFilter(10, 0.001), maybeset.ForeignFilter("dcso", 10, 0.001, keys="text"):
        assert maybeset.from_bytes(filter.to_bytes(), rate=0.001).rate == COPIERS[-1](filter).rate == 0.001
        for rate, error in (0.01, ValueError), (2, ValueError), ("low", TypeError):
            with pytest.raises(error, match="rate"):
                maybeset.from_bytes(filter.to_bytes(), rate=rate)
