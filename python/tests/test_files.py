"""Saving, loading and copying."""

import copy
import errno
import multiprocessing
import operator
import pickle
import subprocess
import sys

import pytest
from helpers import COPIERS, ROOT, filled, names

import maybeset


class Labelled(maybeset.BloomFilter):
    labels = ()


@pytest.mark.parametrize("copier", COPIERS)
def test_copies_are_equal_and_independent(make, copier):
    original = filled(make(1000, 1e-4, seed=5, keys="loose"), names(500))
    twin = copier(original)
    assert type(twin) is type(original) and twin.to_bytes() == original.to_bytes()
    twin.add("New")
    assert "new" in twin and "new" not in original


@pytest.mark.parametrize("copier", COPIERS)
def test_the_other_classes_copy_too(copier):
    labelled = Labelled(10)
    labelled.labels = ["a"]
    for filter in labelled, maybeset.LayeredCuckooFilter(), maybeset.ForeignFilter("guava", 10, keys="int32"):
        filter.add(7)
        twin = copier(filter)
        assert type(twin) is type(filter) and vars(twin) == vars(filter) and 7 in twin


@pytest.mark.parametrize("name", ["bloom", "counting", "growing", "guava", "layered"])
def test_the_pickles_of_version_0_1_load(name):
    """Each holds the keys 1 and 2 and has a label. None says whether its rate was chosen."""
    filter = pickle.loads((ROOT / f"python/tests/pickles/{name}.pickle").read_bytes())
    assert filter.label == name and filter.contains_many([1, 2, 3]).tolist() == [True, True, False]
    assert name == "layered" or filter.first_seen([2, 3]).tolist() == [False, True]


def test_a_spawned_worker_gets_the_same_filter():
    filter = filled(maybeset.CuckooFilter(100), names(100))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(operator.methodcaller("contains_many", names(100)), [filter]).all()
        assert pool.apply(copy.copy, [filter]).to_bytes() == filter.to_bytes()
        with pytest.raises(maybeset.FilterFullError) as caught:
            pool.apply(filled, [maybeset.CuckooFilter(10), names(11)])
        assert caught.value.rows == 10


@pytest.mark.parametrize("mmap", [False, True])
def test_save_and_load(make, tmp_path, mmap):
    path, saved = tmp_path / "keys.mbs", filled(make(1000, 1e-4), names(500))
    saved.save(path)
    loaded = maybeset.load(str(path), mmap=mmap)
    assert type(loaded) is type(saved) and loaded == saved
    loaded.add("new")
    assert path.read_bytes() == saved.to_bytes()
    loaded.save(path)
    assert "new" in maybeset.load(path) and loaded.contains_many(names(500)).all()


def test_from_bytes_takes_any_buffer():
    filter = filled(maybeset.BloomFilter(10), [1])
    for form in bytes, bytearray, memoryview:
        assert maybeset.from_bytes(form(filter.to_bytes())) == filter
    with pytest.raises(TypeError):
        maybeset.from_bytes("keys.mbs")


def test_damage_is_a_format_error(make):
    data = filled(make(10), names(10)).to_bytes()
    for at in range(len(data)):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]:
            with pytest.raises(maybeset.FormatError):
                maybeset.from_bytes(damaged)


def test_errors_name_the_file(tmp_path):
    missing = tmp_path / "no" / "such.mbs"
    for call in maybeset.load, maybeset.BloomFilter(1).save:
        with pytest.raises(FileNotFoundError) as caught:
            call(missing)
        assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(missing))
    with pytest.raises(maybeset.FormatError, match=r"test_files\.py: not a filter"):
        maybeset.load(__file__)


def test_limits(tmp_path):
    bloom, layered = maybeset.BloomFilter(1000), maybeset.LayeredCuckooFilter(max_buckets=128)
    for filter, limit in (bloom, len(bloom.to_bytes())), (layered, 128):
        filter.save(tmp_path / "filter")
        for load, source in (maybeset.load, tmp_path / "filter"), (maybeset.from_bytes, filter.to_bytes()):
            assert load(source, limit=limit) == filter
            with pytest.raises(maybeset.LimitError):
                load(source, limit=limit - 1)


def test_keys_is_checked_against_the_file():
    data = maybeset.BloomFilter(10, keys="int").to_bytes()
    assert maybeset.from_bytes(data, keys="int").key_type == "int"
    with pytest.raises(TypeError, match="key encoding"):
        maybeset.from_bytes(data, keys="text")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_memory_that_cannot_be_had_is_a_memory_error():
    script = """
import resource, maybeset, pytest
resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
with pytest.raises(MemoryError):
    maybeset.BloomFilter(10**10)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
