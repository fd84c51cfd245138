"""A call that loses rows at the filter's rate needs someone to have chosen that rate."""

import functools

import pytest
from conftest import BOUNDED, KINDS
from helpers import COPIERS

import maybeset


@pytest.mark.parametrize("derive", [lambda filter: filter, *COPIERS, lambda filter: filter | filter])
@pytest.mark.parametrize("make", (KINDS | BOUNDED).values(), ids=KINDS | BOUNDED)
def test_first_seen_refuses_the_default_rate_and_takes_the_one_it_suggests(make, derive):
    filter = derive(make(100))
    with pytest.raises(ValueError, match=r"first_seen .* rate=1e-6"):
        filter.first_seen(["a"])
    assert not filter
    for rate in 1e-6, 0.01:
        assert derive(make(100, rate)).first_seen(["a"]).all()


def test_a_plain_filter_inherits_the_choice_from_a_counting_one():
    with pytest.raises(ValueError, match="default"):
        maybeset.CountingBloomFilter(100).to_bloom().first_seen(["a"])
    assert maybeset.CountingBloomFilter(100, 0.01).to_bloom().first_seen(["a"]).all()


def test_settings_that_imply_a_rate_choose_it():
    classic = functools.partial(maybeset.ClassicBloomFilter, 100)
    for filter in classic(memory=999), classic(bits=999), maybeset.CuckooFilter(100, fingerprint_bits=16):
        assert filter.first_seen(["a"]).all()
    for filter in classic(hashes=3), maybeset.BloomFilter(memory=999), maybeset.GrowingCuckooFilter(memory_limit=9999):
        with pytest.raises(ValueError, match="default"):
            filter.first_seen(["a"])


def test_a_file_at_the_default_rate_is_refused_until_its_rate_is_accepted(tmp_path):
    path = tmp_path / "state"
    maybeset.BloomFilter(100).save(path)
    for filter in maybeset.load(path), maybeset.from_bytes(path.read_bytes()):
        with pytest.raises(ValueError, match="load or edit"):
            filter.first_seen(["a"])
    for default in None, maybeset.BloomFilter(100), maybeset.BloomFilter(100, 1e-9):
        with pytest.raises(ValueError, match="default"), maybeset.edit(path, default=default) as filter:
            filter.first_seen(["a"])
    assert maybeset.load(path, rate=0.01).first_seen(["a"]).all()
    with maybeset.edit(path, default=maybeset.BloomFilter(100, 0.01)) as filter:
        assert filter.first_seen(["a"]).all()


def test_a_file_that_records_no_rate_needs_one():
    data = maybeset.ForeignFilter("parquet", 1000, 1e-6, keys="int").to_bytes()
    with pytest.raises(ValueError, match="not recorded"):
        maybeset.from_bytes(data, keys="int").first_seen([1])
    assert maybeset.from_bytes(data, keys="int", rate=1e-6).first_seen([1]).all()
