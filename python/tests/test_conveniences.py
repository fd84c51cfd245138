"""Polars expressions, settings as people write them, file objects, and filters that size themselves."""

import io
import pickle

import polars as pl
import pytest
from conftest import KINDS
from helpers import filled, names

import maybeset


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_an_expression_in_a_lazy_query(engine):
    rows = pl.LazyFrame({"k": [*range(300_000), None], "tag": "a"})
    ids = filled(maybeset.BloomFilter(10, 1e-12), [5, 299_999])
    pairs = filled(maybeset.BloomFilter(10, 1e-12, keys="text,int"), [("a", 7), ("a", None)])
    query = rows.filter(ids.contains_many(pl.col("k")) | pairs.contains_many(pl.struct("tag", "k")))
    ids.add(6)
    assert query.collect(engine=engine)["k"].to_list() == [5, 7, 299_999, None]
    assert rows.select(ids.contains_many(pl.col("k") + 1)).collect_schema() == {"k": pl.Boolean}


def test_only_asking_takes_an_expression():
    with pytest.raises(TypeError, match="only contains_many"):
        maybeset.BloomFilter(10).update(pl.col("k"))


def test_counts_and_sizes_as_people_write_them():
    assert maybeset.BloomFilter(1e6) == maybeset.BloomFilter("1M") == maybeset.BloomFilter(10**6)
    assert maybeset.BloomFilter(memory="1MiB") == maybeset.BloomFilter(memory=2**20)
    assert maybeset.CuckooFilter(10, memory_limit=1e6) == maybeset.CuckooFilter(10, memory_limit="1 MB")
    for settings in {"capacity": 1.5}, {"capacity": float("nan")}, {"capacity": -1.0}, {"memory": "lots"}:
        with pytest.raises(ValueError, match=f"^{next(iter(settings))}: expected"):
            maybeset.BloomFilter(**settings)


@pytest.mark.parametrize("kind", [kind for kind in KINDS.values() if isinstance(kind, type)])
def test_a_filter_sizes_itself_from_a_column(kind):
    filter = kind.from_keys(iter([*names(1000), None]), 1e-4, seed="random")
    assert filter == filled(kind(1000, 1e-4, seed=filter.seed), names(1000))
    assert not kind.from_keys([])


def test_other_kinds_size_themselves_too():
    assert len(maybeset.GrowingCuckooFilter.from_keys(range(5000))) == 5000
    guava = maybeset.ForeignFilter.from_keys(range(50), format="guava", keys="int")
    assert guava == filled(maybeset.ForeignFilter("guava", 50, keys="int"), range(50))
    with pytest.raises(ValueError, match="default"):
        pickle.loads(pickle.dumps(maybeset.BloomFilter.from_keys([1]))).first_seen([2])


class Trickle(io.RawIOBase):
    """An unbuffered file that moves 100 bytes at a time."""

    def __init__(self):
        self.data = io.BytesIO()

    def write(self, data):
        return self.data.write(data[:100])

    def read(self, size):
        return self.data.read(min(size, 100))


def test_file_objects(make, tmp_path):
    filter, slow = filled(make(1000), names(1000)), Trickle()
    with open(tmp_path / "f", "wb") as file:
        filter.save(file)
    filter.save(slow)
    slow.data.seek(0)
    with open(tmp_path / "f", "rb") as file:
        assert maybeset.load(file) == maybeset.load(slow, limit="1MB") == maybeset.load(tmp_path / "f") == filter
    for limit in 10, 1000:
        with pytest.raises(maybeset.LimitError):
            maybeset.load(io.BytesIO(filter.to_bytes()), limit=limit)


def test_file_objects_that_cannot_serve():
    for call in maybeset.load, maybeset.BloomFilter(10).save:
        with pytest.raises(TypeError, match="binary"):
            call(io.StringIO())
    with pytest.raises(TypeError, match="needs a path"):
        maybeset.load(io.BytesIO(), mmap=True)
