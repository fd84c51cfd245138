"""A call that raises has changed nothing, or its exception says how much."""

import dataclasses
import pickle
import signal
import sys
import threading
import weakref

import numpy as np
import pytest
from helpers import filled, names

import maybeset

KEYS = np.arange(2_000_000)


def empty(capacity=30_000):
    return maybeset.CuckooFilter(capacity, 1e-6)


@dataclasses.dataclass(frozen=True)
class FrozenError(Exception):
    pass


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, OSError, FrozenError, maybeset.FilterFullError])
@pytest.mark.parametrize(("call", "rows"), [("update", 9001), ("first_seen", 0), ("remove_many", 0)])
def test_any_exception_says_how_many_rows_were_taken(call, rows, error):
    def keys():
        yield None
        yield from range(9000)
        raise error

    filter = empty()
    with pytest.raises(error) as caught:
        getattr(filter, call)(keys())
    assert caught.value.rows == rows and filter == filled(empty(), range(rows - 1))
    assert call != "first_seen" or caught.value.mask.tolist() == []


@pytest.mark.parametrize(("column", "rows"), [([1, None, "a", 2], 2), (np.array([1, 0.5]), 1), ("abc", 0)])
def test_a_bad_row_says_how_many_came_before(column, rows):
    with pytest.raises((TypeError, ValueError)) as caught:
        empty().update(column)
    assert (caught.value.rows, caught.value.rest) == (rows, None)


def interrupted(call, argument):
    """The exception from a Ctrl-C that comes as soon as the call releases the GIL."""
    go, interval = threading.Event(), sys.getswitchinterval()
    thread = threading.Thread(target=lambda: go.wait() and signal.raise_signal(signal.SIGINT))
    thread.start()
    sys.setswitchinterval(100)
    try:
        go.set()
        call(*argument)
        thread.join()
    except KeyboardInterrupt as error:
        return error
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def interrupted_inside(filter, call, *argument):
    """A copy of the filter and the exception, from a try where the other thread woke before the call ended."""
    for _ in range(50):
        twin = filter.copy()
        error = interrupted(getattr(twin, call), argument)
        if vars(error):
            return twin, error
    pytest.fail("the exception says nothing")


def test_ctrl_c_during_update(ctrl_c):
    filter, error = interrupted_inside(empty(len(KEYS)), "update", KEYS)
    assert len(filter) == error.rows > 0


def test_ctrl_c_during_first_seen_keeps_the_answers(ctrl_c):
    filter, error = interrupted_inside(empty(len(KEYS)), "first_seen", KEYS)
    assert len(error.mask) == error.rows and error.mask.sum() == len(filter)


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist])
def test_ctrl_c_during_remove_many(ctrl_c, container):
    filter, error = interrupted_inside(filled(empty(len(KEYS)), KEYS), "remove_many", container(KEYS))
    assert error.rows in (0, len(KEYS)) and len(filter) == len(KEYS) - error.rows


@pytest.mark.parametrize(
    ("call", "found"),
    [("merge", [True, True]), ("__ior__", [True, True]), ("__iand__", [False, False]), ("clear", [False, False])],
)
def test_ctrl_c_during_a_change_of_the_whole_table(ctrl_c, call, found):
    left, right = (filled(maybeset.BloomFilter(30_000_000), [key]) for key in (1, 2))
    filter, error = interrupted_inside(left, call, *([] if call == "clear" else [right]))
    assert error.done and filter.contains_many([1, 2]).tolist() == found


def test_a_refused_merge_is_not_done():
    with pytest.raises(ValueError) as caught:
        empty().merge(empty(10))
    assert caught.value.done is False


class ProgressBar:
    """It has a length and is no iterator, yet gives its rows only once."""

    def __init__(self, keys):
        self.keys = iter(keys)

    def __len__(self):
        return 0

    def __iter__(self):
        yield from self.keys


class Cursor:
    def __init__(self, keys):
        self.keys = iter(keys)

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.keys)


def test_an_iterator_that_is_written_in_python_ends_as_usual():
    assert filled(empty(), Cursor(names(1000))) == filled(empty(), names(1000))


@pytest.mark.parametrize("container", [iter, lambda keys: (key for key in keys), ProgressBar])
def test_a_full_filter_hands_back_the_rest_of_an_iterator(make_bounded, container):
    keys = [key for name in names(20_000) for key in (name, None)]
    filter = make_bounded(1000)
    with pytest.raises(maybeset.FilterFullError) as caught:
        filter.update(container(keys))
    rows = caught.value.rows
    assert filter == filled(make_bounded(1000), keys[:rows]) and list(caught.value.rest) == keys[rows:]


def test_the_rest_starts_with_a_bad_row_and_lets_the_exception_be_pickled():
    with pytest.raises(TypeError) as caught:
        empty().update(key for key in [1, 2, 1j, 3])
    assert list(caught.value.rest) == [1j, 3]
    sent = pickle.loads(pickle.dumps(caught.value))
    assert (sent.rows, sent.rest) == (2, None)


def test_the_rest_survives_a_reused_buffer():
    def keys():
        buffer = bytearray(1)
        for buffer[0] in range(200):
            yield buffer

    with pytest.raises(maybeset.FilterFullError) as caught:
        empty(10).update(keys())
    assert list(map(bytes, caught.value.rest)) == [bytes([byte]) for byte in range(10, 200)]


def test_long_keys_are_not_hoarded():
    class Text(str):
        pass

    def keys():
        for number in range(20):
            key = Text(f"{number:1000000}")
            alive.add(key)
            assert len(alive) <= 3
            yield key

    alive = weakref.WeakSet()
    assert len(filled(empty(), keys())) == 20
