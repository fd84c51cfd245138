"""A forked child gets a whole filter that it can use, whatever was going on in its parent."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers import FORKS, end_child, filled, fork, in_child, succeeded

import maybeset

pytestmark = FORKS

OLD = np.arange(50_000)


@contextlib.contextmanager
def repeating(*jobs):
    """Runs each job again and again, in a thread of its own."""
    stop = threading.Event()

    def repeat(job):
        while not stop.is_set():
            job()

    threads = [threading.Thread(target=repeat, args=[job], daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def check_usable(filter):
    assert 1 in filter and filter.contains_many(OLD).all()
    filter.add(-1)
    filter.update([-2])
    # Loading checks a cuckoo table against its count, which half a change would upset.
    assert maybeset.from_bytes(filter.to_bytes()).contains_many([-1, -2]).all()


def test_a_fork_during_inserts(make):
    more = np.arange(50_000, 99_000)
    current = [filled(make(100_000), OLD)]
    start = current[0].copy()

    def refill():
        current[0] = start.copy()
        current[0].update(more)

    with repeating(refill):
        for _ in range(20):
            assert in_child(lambda: check_usable(current[0]))


def test_a_child_has_all_of_a_change_or_none():
    filter, more = filled(maybeset.CuckooFilter(101_000), OLD), np.arange(50_000, 100_000)
    other = filled(maybeset.CuckooFilter(101_000), more)

    def check():
        assert len(filter) in (50_000, 100_000)
        check_usable(filter)

    with repeating(lambda: (filter.merge(other), filter.remove_many(more))):
        for _ in range(20):
            assert in_child(check)


def test_a_fork_among_readers_writers_and_waiters(tmp_path):
    left, right = (filled(maybeset.BloomFilter(10**6), OLD) for _ in range(2))
    with repeating(
        lambda: left.merge(right),
        lambda: right.merge(left),
        lambda: right.update(OLD),
        lambda: left.contains_many(OLD),
        lambda: left.save(tmp_path / "left.mbs"),
        lambda: left == right,
    ):
        for _ in range(20):
            assert in_child(lambda: (check_usable(left), check_usable(right)))


def test_a_fork_from_a_generator():
    filter, children = filled(maybeset.BloomFilter(10**6), OLD), []

    def keys():
        yield from range(100_000, 110_000)
        children.append(fork())
        yield from range(110_000, 120_000)

    with repeating(lambda: filter.update(OLD)):
        for _ in range(10):
            with end_child():
                filter.update(keys())
                assert filter.contains_many(range(100_000, 120_000)).all()
                check_usable(filter)
    assert all(map(succeeded, children))


def test_a_fork_from_a_signal_handler(ctrl_c):
    filter, children, calls = filled(maybeset.BloomFilter(10**6), OLD), [], itertools.count()

    def fork_and_later_stop(*_):
        if next(calls):
            raise KeyboardInterrupt
        children.append(fork())
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()

    def interrupt_once_started():
        if -7 in filter and not started.is_set():
            started.set()
            os.kill(os.getpid(), signal.SIGINT)
        filter.update(OLD)

    started = threading.Event()
    signal.signal(signal.SIGINT, fork_and_later_stop)
    with repeating(interrupt_once_started), end_child():
        with pytest.raises(KeyboardInterrupt):
            filter.update(np.broadcast_to(np.int64(-7), 2**34))
        check_usable(filter)
    assert succeeded(*children)


def test_a_fork_during_the_first_call_of_a_process():
    script = """
import os, signal, threading, numpy, maybeset
filter = maybeset.BloomFilter(10)
def calls():
    filter.update(numpy.arange(3))
    filter.contains_many(range(3))
    filter.add(numpy.float32(1))
thread = threading.Thread(target=calls)
thread.start()
while thread.is_alive():
    if not os.fork():
        signal.alarm(20)
        calls()
        os._exit(0)
    assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


def test_each_child_draws_its_own_random_seed(tmp_path):
    seeds = {maybeset.BloomFilter(1, seed="random").seed}
    for _ in range(3):
        assert in_child(lambda: maybeset.BloomFilter(1, seed="random").save(tmp_path / "child.mbs"))
        seeds.add(maybeset.load(tmp_path / "child.mbs").seed)
    assert len(seeds) == 4


def test_a_child_neither_saves_nor_releases_its_parents_edit(tmp_path):
    def wait_for_the_lock():
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(ValueError, match="forked child"):
            filter.save(path)
        with pytest.raises(KeyboardInterrupt):
            filter.copy().save(path)

    path, child = tmp_path / "seen.mbs", None
    with end_child():
        try:
            with maybeset.edit(path, default=maybeset.BloomFilter(10)) as filter:
                if child := fork():
                    assert succeeded(child) and in_child(wait_for_the_lock) and not path.exists()
        except ValueError as error:
            assert child == 0 and "forked child" in str(error)
        else:
            assert child
    assert path.exists()


def test_a_child_does_not_keep_the_lock_of_a_parent_that_died(tmp_path):
    path, (reader, writer) = tmp_path / "seen.mbs", os.pipe()

    def die_and_leave_a_child():
        with maybeset.edit(path, default=maybeset.BloomFilter(10)):
            if not fork():
                maybeset.BloomFilter(10).save(path)
                os.write(writer, b"saved")
            os._exit(0)

    assert in_child(die_and_leave_a_child)
    os.close(writer)
    with open(reader, "rb") as pipe:
        assert pipe.read() == b"saved"
