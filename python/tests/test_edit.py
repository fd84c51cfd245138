"""Changing a file under its lock."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import ROOT, filled

import maybeset


def holding(*keys):
    return filled(maybeset.BloomFilter(100, 1e-6), keys)


@pytest.fixture
def path(tmp_path):
    holding("old").save(tmp_path / "seen.mbs")
    return tmp_path / "seen.mbs"


def soon(job, *arguments):
    """Starts a job in a thread that cannot keep the tests from ending."""
    thread = threading.Thread(target=job, args=arguments, daemon=True)
    thread.start()
    return thread


def ends(thread):
    thread.join(20)
    return not thread.is_alive()


def test_changes_are_saved_and_no_other_file_is_left(path):
    with maybeset.edit(path) as filter:
        filter.add("a")
        filter |= holding("b")
        assert maybeset.load(path) == holding("old")
    assert maybeset.load(path) == holding("old", "a", "b") and os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("error", [KeyboardInterrupt, FileNotFoundError])
def test_an_exception_saves_nothing_and_frees_the_lock(path, error):
    with pytest.raises(error), maybeset.edit(path, default=holding()) as filter:
        filter.add("a")
        raise error
    with maybeset.edit(path) as filter:
        assert filter == holding("old")


def test_a_missing_file_starts_from_a_copy_of_the_default(make, tmp_path):
    path, default = tmp_path / "new.mbs", make(100)
    with pytest.raises(FileNotFoundError) as caught, maybeset.edit(path):
        pytest.fail("there is no filter")
    assert caught.value.filename == str(path)
    for key in "ab":
        with maybeset.edit(path, default=default) as filter:
            filter.add(key)
    assert maybeset.load(path) == filled(make(100), ["a", "b"]) and not default


def test_a_foreign_default_gives_the_key_type_and_the_rate(tmp_path):
    for key in 1, 2:
        with maybeset.edit(tmp_path / "ids", default=maybeset.ForeignFilter("guava", 100, keys="int")) as filter:
            filter.add(key)
            assert filter.rate == 0.01
    assert maybeset.load(tmp_path / "ids", keys="int").contains_many([1, 2]).all()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"limit": 10}, maybeset.LimitError),
        ({"keys": "int"}, TypeError),
        ({"default": maybeset.BloomFilter}, TypeError),
    ],
)
def test_the_options_are_checked(path, options, error):
    with pytest.raises(error), maybeset.edit(path, **options):
        pytest.fail("it was not refused")


@pytest.mark.parametrize("source", ["README.md", "crates/maybeset/tests/vectors/parquet/pyarrow-longs.parquet"])
def test_a_file_of_other_data_is_never_replaced(path, source):
    path.write_bytes((ROOT / source).read_bytes())
    with pytest.raises((maybeset.FormatError, TypeError)), maybeset.edit(path, default=maybeset.BloomFilter(1)):
        pass
    assert path.read_bytes() == (ROOT / source).read_bytes()


def test_a_save_inside_the_block_keeps_the_work_so_far(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ZeroDivisionError), maybeset.edit("new.mbs", default=holding()) as filter:
        filter.add("a")
        filter.save(tmp_path / "new.mbs")
        filter.add("b")
        assert ends(soon(filter.save, "new.mbs"))
        filter.add("c")
        filter.save("other.mbs")
        raise ZeroDivisionError
    assert maybeset.load("new.mbs") == holding("a", "b") and maybeset.load("other.mbs") == filter


def test_a_thread_never_waits_for_itself(path):
    with maybeset.edit(path) as filter:
        for call in holding().save, lambda path: maybeset.edit(path).__enter__():
            with pytest.raises(OSError, match=r"seen\.mbs: this thread is already changing"):
                call(path)
        filter.add("a")
    assert maybeset.load(path) == holding("old", "a")


def test_a_save_waits_without_holding_its_filter(path):
    waiting = holding("a")
    with maybeset.edit(path):
        saver = soon(waiting.save, path)
        saver.join(0.1)
        assert saver.is_alive() and ends(soon(waiting.add, "b"))
    assert ends(saver) and maybeset.load(path) == holding("a", "b")


@pytest.mark.parametrize("wait", [holding().save, lambda path: maybeset.edit(path).__enter__()], ids=["save", "edit"])
def test_ctrl_c_stops_the_wait(path, ctrl_c, wait):
    held, stopped = threading.Event(), threading.Event()

    def hold_and_interrupt():
        with maybeset.edit(path):
            held.set()
            stopped.wait(0.1)
            signal.raise_signal(signal.SIGINT)
            return stopped.wait(20)

    with ThreadPoolExecutor() as pool:
        with pytest.raises(KeyboardInterrupt):
            holder = pool.submit(hold_and_interrupt)
            assert held.wait(20)
            wait(path)
        stopped.set()
    assert holder.result() and maybeset.load(path) == holding("old")


def test_a_device_is_written_to_but_not_edited():
    holding().save(os.devnull)
    with pytest.raises(ValueError, match="regular file"), maybeset.edit(os.devnull):
        pytest.fail("it was not refused")
