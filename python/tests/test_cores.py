"""A long column gives the same answers, bytes and errors on any number of threads."""

import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from conftest import KINDS
from helpers import FORKS, filled, in_child

import maybeset

ROWS = 420_001
IDS = np.random.default_rng(0).integers(300_000, size=ROWS)
GAPS = IDS % 7 == 0
pytestmark = FORKS
COLUMNS = {
    "integers": IDS,
    "floats": np.where(GAPS, np.nan, IDS),
    "chunks": pa.chunked_array([IDS[:5], IDS[5:], IDS[:9], IDS[:300_000]]),
    "strings": pa.array(IDS, mask=GAPS).cast(pa.string()),
}


@pytest.fixture(autouse=True)
def keep_the_limit():
    limit = maybeset.get_threads()
    yield
    maybeset.set_threads(limit)


def on_any_threads(job):
    results = []
    for threads in 1, 2, 3:
        maybeset.set_threads(threads)
        results.append(job())
    assert results[0] == results[1] == results[2]
    return results[0]


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("kind", ["split", "cuckoo", "growing"])
def test_answers_and_bytes_are_the_same(kind, column):
    def job():
        half, seen = filled(KINDS[kind](ROWS, 1e-3), column[:300_000]), KINDS[kind](ROWS, 1e-3)
        return half.to_bytes(), half.contains_many(column).tobytes(), seen.first_seen(column).tobytes(), seen.to_bytes()

    assert len(on_any_threads(job)[1]) == len(column)


def test_several_rounds():
    ids, filter = np.arange(4_300_000, dtype=float), maybeset.SplitBloomFilter(4_300_000, 1e-9)
    maybeset.set_threads(2)
    filter.update(ids[:-5])
    assert np.flatnonzero(~filter.contains_many(ids)).tolist() == [*range(4_299_995, 4_300_000)]


def test_the_first_bad_row_is_named_and_the_rows_before_it_are_in():
    column = IDS.astype(float)
    column[[300_000, 310_000, 400_000]] = 0.5

    def job():
        filter = maybeset.BloomFilter(ROWS)
        with pytest.raises(ValueError, match="row 300000:"):
            filter.contains_many(column)
        with pytest.raises(ValueError, match="row 300000:") as caught:
            filter.update(column)
        return caught.value.rows, filter

    assert on_any_threads(job) == (300_000, filled(maybeset.BloomFilter(ROWS), IDS[:300_000]))


def test_a_filter_fills_at_the_same_row():
    def job():
        with pytest.raises(maybeset.FilterFullError) as caught:
            maybeset.CuckooFilter(200_000).update(COLUMNS["strings"])
        return caught.value.rows

    assert on_any_threads(job) == np.flatnonzero(~GAPS)[200_000]


def test_a_forked_child_has_threads_of_its_own():
    maybeset.set_threads(2)
    filter = filled(maybeset.SplitBloomFilter(ROWS), COLUMNS["floats"])

    def ask():
        assert filter.contains_many(COLUMNS["floats"])[~GAPS].all()

    ask()
    assert in_child(ask)


def test_the_limit_is_checked_and_comes_from_the_environment():
    with pytest.raises(ValueError, match="at least 1"):
        maybeset.set_threads(0)

    def start(value):
        command = [sys.executable, "-c", "import maybeset; print(maybeset.get_threads())"]
        return subprocess.run(command, env={**os.environ, "MAYBESET_THREADS": value}, capture_output=True, text=True)

    assert start("7").stdout == "7\n"
    assert "MAYBESET_THREADS must be" in start("many").stderr
