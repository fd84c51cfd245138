"""Threads and Ctrl-C."""

import itertools
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from helpers import filled

import maybeset

# It takes no memory, and would take hours to read.
ENDLESS = np.broadcast_to(np.int64(7), 2**42)


@pytest.fixture
def busy_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


def test_threads_lose_no_key(make, busy_switching):
    old, *parts = np.arange(200_000).reshape(5, -1)
    filter = filled(make(200_000), old)
    results = together(
        lambda: [filter.add(key) for key in parts[0].tolist()],
        lambda: [filter.update(piece) for piece in parts[1].reshape(20, -1)],
        lambda: filter.update(pa.array(parts[2])),
        lambda: filter.update(parts[3].tolist()),
        lambda: all(key in filter for key in old.tolist()),
        lambda: all(filter.contains_many(old).all() for _ in range(20)),
        lambda: all(maybeset.from_bytes(filter.to_bytes()).contains_many(old).all() for _ in range(10)),
    )
    assert all(results[-3:])
    assert filter.contains_many(np.arange(200_000)).all()


def test_a_key_is_new_to_one_thread_at_most(make, busy_switching):
    keys, filter = np.arange(100_000), make(100_000, 1e-4)
    claims = sum(together(*[lambda: filter.first_seen(keys)] * 4))
    assert claims.max() == 1 and claims.sum() > 99_900


def test_opposite_merges_do_not_deadlock(busy_switching):
    left, right = filled(maybeset.BloomFilter(100_000), [1]), filled(maybeset.BloomFilter(100_000), [2])
    together(
        lambda: [left.merge(right) for _ in range(500)],
        lambda: [right.merge(left) for _ in range(500)],
        lambda: [right == left for _ in range(500)],
    )
    assert left == right


@pytest.mark.parametrize("column", [ENDLESS, pa.chunked_array([pa.array(np.full(10**6, 7))] * 10**5)], ids=type)
def test_a_native_column_releases_the_gil_and_ctrl_c_stops_it(column, ctrl_c):
    filter = maybeset.BloomFilter(10)

    def interrupt_once_started():
        while 7 not in filter:
            pass
        signal.raise_signal(signal.SIGINT)

    watcher = threading.Thread(target=interrupt_once_started, daemon=True)
    watcher.start()
    with pytest.raises(KeyboardInterrupt):
        filter.update(column)
    watcher.join()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no interval timer")
@pytest.mark.parametrize("method", ["update", "contains_many", "first_seen", "remove_many"])
@pytest.mark.parametrize("column", [ENDLESS, itertools.repeat(7)], ids=type)
def test_ctrl_c_stops_every_call(method, column):
    filter = maybeset.CountingBloomFilter(10, 1e-6)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        getattr(filter, method)(column)
    signal.signal(signal.SIGALRM, previous)
    assert method == "update" or not filter
