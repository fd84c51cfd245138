"""The kinds for programs that never stop: scalable, expiring, and growing filters that shrink and merge."""

import datetime
import pickle
import re
import time

import numpy as np
import polars as pl
import pytest

import maybeset


def test_a_scalable_filter_survives_a_wrong_guess():
    seen = maybeset.ScalableBloomFilter(100, 0.01)
    seen.update(np.arange(1_000_000))
    assert seen.contains_many(np.arange(1_000_000)).all()
    assert seen.contains_many(-np.arange(1, 200_001)).mean() < 0.01
    assert 990_000 < len(seen) <= 1_000_000
    assert maybeset.from_bytes(seen.to_bytes()) == seen


def test_a_full_filter_points_to_the_scalable_kind():
    with pytest.raises(maybeset.FilterFullError, match="scalable"):
        maybeset.BloomFilter(100).update(range(10_000))


def test_keys_expire_by_the_times_given():
    seen = maybeset.ExpiringFilter(datetime.timedelta(minutes=1), 1e-9)
    seen.add("a", now=1000)
    seen.update(["b", "c"], now=1030.5)
    assert seen.first_seen(["a", "d", None], now=1059).tolist() == [False, True, True]
    seen.add("c", now=1060)
    assert seen.contains("a", now=1060)
    assert seen.contains_many(["a", "b", "c", "d"], now=1110).tolist() == [False, False, True, True]
    # Asking has not moved the clock, and a time before it loses nothing.
    seen.add("e", now=0)
    assert (seen.clock, seen.window, len(seen)) == (1060, 60, 5)
    assert seen.contains("a", now=0)
    assert seen.contains("e", now=1120)
    keys = pl.DataFrame({"key": ["a", "c"]})
    assert keys.filter(seen.contains_many(pl.col("key"), now=1110))["key"].to_list() == ["c"]
    assert pickle.loads(pickle.dumps(seen)) == seen
    seen.advance(2000)
    assert (len(seen), seen.nbytes, bool(seen)) == (0, 0, False)


def test_the_time_defaults_to_the_clock():
    seen = maybeset.ExpiringFilter.from_keys(["a"], 1e-9, window=3600)
    assert "a" in seen
    assert seen.clock == pytest.approx(time.time(), abs=600)
    stale = maybeset.ExpiringFilter(3600, 1e-9)
    stale.update(np.arange(300_000), now=time.time() - 5000)
    assert 7 not in stale
    assert not stale.contains_many(np.arange(300_000)).any()
    assert stale.contains_many(np.arange(300_000), now=stale.clock).all()
    assert stale.first_seen([7]).all()


def test_a_slow_iterator_is_not_stamped_with_its_start():
    def slowly():
        yield from range(10_000)
        time.sleep(0.05)
        ends.append(time.time())
        yield -1

    seen, ends = maybeset.ExpiringFilter(0.01, 1e-9), []
    seen.update(slowly())
    assert seen.contains(-1, now=ends[0])


@pytest.mark.parametrize("now", [-1, float("nan"), 1.8e12, "noon"])
def test_a_bad_time_is_refused(now):
    seen = maybeset.ExpiringFilter(60, 1e-9)
    for call in seen.update, seen.first_seen, seen.contains_many:
        with pytest.raises((TypeError, ValueError), match="now"):
            call(["a"], now=now)
    assert seen.clock is None


@pytest.mark.parametrize("make", [maybeset.GrowingCuckooFilter, lambda rate: maybeset.ExpiringFilter(3600, rate)])
def test_states_merge_as_sets_at_the_rate_that_the_error_names(make):
    states, whole = [make(1e-9) for _ in range(10)], make(1e-9)
    for server, state in enumerate(states):
        state.first_seen(np.arange(server * 5000, (server + 1) * 5000))
        try:
            whole.merge(state)
        except maybeset.Error as error:
            whole.merge(state, rate=float(re.search(r"rate=(.*)\)", str(error))[1]))
    assert 1e-9 < whole.rate < 2e-8
    assert whole.union(*states) == whole
    assert len(whole) == 50_000


def test_a_growing_filter_shrinks():
    live = maybeset.GrowingCuckooFilter.from_keys(np.arange(100_000), 1e-6)
    live.remove_many(np.arange(100, 100_000))
    live.shrink_to_fit()
    assert live.nbytes < 1000
    assert live.contains_many(np.arange(100)).all()


def test_a_filter_from_the_future_does_not_merge():
    here, ahead = maybeset.ExpiringFilter(3600), maybeset.ExpiringFilter(3600)
    here.add("a")
    ahead.add("b", now=time.time() + 7200)
    for ours, theirs in (here, ahead), (ahead, here):
        with pytest.raises(ValueError, match="ahead of this machine's"):
            ours.merge(theirs)
    assert "a" in here


def test_filters_of_a_simulated_future_merge_once_their_clocks_agree():
    early, late, start = maybeset.ExpiringFilter(3600), maybeset.ExpiringFilter(3600), time.time() + 10**6
    early.add("a", now=start)
    late.add("b", now=start + 60)
    with pytest.raises(ValueError, match="60 seconds ahead"):
        early.merge(late)
    early.advance(late.clock)
    assert (early | late).contains_many(["a", "b"], now=start).all()
