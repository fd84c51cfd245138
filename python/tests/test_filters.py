"""The promises, as Python meets them."""

import math

import numpy as np
import pytest
from helpers import filled, names

import maybeset


@pytest.mark.parametrize("rate", [1e-2, 1e-3])
def test_the_rate_asked_for_is_delivered(make, rate):
    filter = filled(make(100_000, rate), np.arange(100_000))
    assert filter.contains_many(np.arange(100_000)).all()
    allowed = rate * 1_000_000
    assert filter.contains_many(np.arange(100_000, 1_100_000)).sum() < allowed + 5 * math.sqrt(allowed)
    assert filter.estimated_keys() == pytest.approx(100_000, rel=0.02)
    assert filter.current_rate() < 1.1 * rate
    assert filter.rate == rate and filter.capacity >= 100_000


def test_a_refusal_loses_nothing(make_bounded):
    filter, accepted = make_bounded(1000), []
    for key in names(5000):
        before = filter.copy()
        try:
            filter.add(key)
            accepted.append(key)
        except maybeset.FilterFullError:
            assert filter == before
    assert 1000 <= len(accepted) < 2000
    assert filter.contains_many(accepted).all()


def test_overfill_is_refused_and_says_how_far_it_got(make_bounded):
    column = [key for name in names(20_000) for key in (None, name)]
    filter = make_bounded(10_000)
    with pytest.raises(maybeset.FilterFullError, match="full") as caught:
        filter.update(column)
    rows = caught.value.rows
    assert rows > 20_000 and column[rows] is not None
    assert filter == filled(make_bounded(10_000), column[:rows])
    assert filter.current_rate() < 0.025


def test_first_seen_keeps_its_answers_when_the_filter_fills(make_bounded):
    column = [key for name in names(20_000) for key in (None, name)]
    with pytest.raises(maybeset.FilterFullError) as caught:
        make_bounded(10_000, 0.01).first_seen(column)
    assert caught.value.rows > 20_000
    assert caught.value.mask.tolist() == make_bounded(10_000, 0.01).first_seen(column[: caught.value.rows]).tolist()


def test_filling_to_capacity_is_never_refused(make):
    for capacity in range(1, 301):
        make(capacity, seed=capacity).update(np.arange(capacity))


def test_a_memory_limit_stops_growth():
    filter = maybeset.GrowingCuckooFilter(memory_limit=10_000)
    with pytest.raises(maybeset.FilterFullError, match="10000 bytes") as caught:
        filter.update(range(100_000))
    assert filter.nbytes <= 10_000 and filter.contains_many(range(caught.value.rows)).all()


@pytest.mark.parametrize("kind", [maybeset.CuckooFilter, maybeset.CountingBloomFilter])
@pytest.mark.parametrize("copies", [5, 40])
def test_repeats_stay_within_a_memory_budget(kind, copies):
    filter = kind(rate=0.01, memory=131_580)
    keys = np.repeat(np.arange(filter.capacity // copies), copies)
    try:
        filter.update(keys)
    except maybeset.FilterFullError as full:
        keys = keys[: full.rows]
    assert filter.nbytes <= 131_580 and len(keys) >= 8 and filter.contains_many(keys).all()


def test_counters_are_exact_past_15():
    filter = filled(maybeset.CountingBloomFilter(100, 1e-6), ["a"] * 1000 + ["b"] * 16)
    filter = maybeset.from_bytes(filter.to_bytes())
    assert (filter.count("a"), filter.count("b")) == (1000, 16)
    filter.remove_many(["a"] * 1000 + ["b"] * 16)
    assert not filter


@pytest.mark.parametrize("rate", [0, 1, -0.1, 5, math.nan, math.inf, 1e-30])
def test_bad_rates(make, rate):
    with pytest.raises(ValueError, match="rate"):
        make(100, rate)


@pytest.mark.parametrize("capacity", [-1, 10**15, 2**64 - 1, 2**64, None])
def test_bad_capacities(make_bounded, capacity):
    with pytest.raises(ValueError):
        make_bounded(capacity)


def test_other_bad_settings():
    for settings in {"keys": "float"}, {"keys": "int32"}, {"seed": -1}, {"rate": 0.1, "memory": 999}:
        with pytest.raises(ValueError):
            maybeset.BloomFilter(10, **settings)
    with pytest.raises(TypeError, match="capacity"):
        maybeset.BloomFilter([10])
    with pytest.raises(ValueError, match="best possible"):
        maybeset.BloomFilter(10**9, 1e-12)
    with pytest.raises(ValueError, match="8 to 32"):
        maybeset.CuckooFilter(10, fingerprint_bits=7)
    with pytest.raises(maybeset.LimitError):
        maybeset.CuckooFilter(10**6, memory_limit=100)


def test_odd_settings_that_work(make):
    for filter in make(0), make(1, 0.999), make(np.int32(5), np.float32(0.5)):
        assert "a" in filled(filter, ["a"])
    assert make(1, seed="random").seed != make(1, seed="random").seed


def test_sizing_options():
    assert maybeset.BloomFilter(memory=1 << 16).nbytes == 1 << 16
    assert maybeset.ClassicBloomFilter(bits=8192, hashes=4).nbytes == 1024
    plain, sorted_ = (maybeset.CuckooFilter(9999, fingerprint_bits=13, semi_sorted=flag) for flag in (False, True))
    assert sorted_.nbytes == pytest.approx(plain.nbytes * 12 / 13, rel=0.01)


def test_removal_takes_one_copy(make_removing):
    filter = filled(make_removing(100, 1e-4), ["a", "a", "b"])
    assert filter.count("a") == 2
    filter.remove("a")
    assert "a" in filter
    filter.remove("a")
    with pytest.raises(KeyError) as caught:
        filter.remove("a")
    assert caught.value.args == ("a",) and "b" in filter


def test_remove_many_is_all_or_nothing(make_removing):
    filter = filled(make_removing(30_000, 1e-6), names(30_000))
    before = filter.to_bytes()
    with pytest.raises(KeyError, match="row 20001"):
        filter.remove_many([None, *names(20_000), "k0"])
    with pytest.raises(TypeError):
        filter.remove_many([*names(20_000), 7])
    assert filter.to_bytes() == before
    filter.remove_many(names(20_000))
    assert filter.contains_many(names(20_000, 30_000)).all()


def test_first_seen_rules_out_removal_until_clear(make_removing):
    filter = make_removing(100, 1e-6)
    assert filter.first_seen(["a", "b", "a"]).tolist() == [True, True, False]
    with pytest.raises(maybeset.Error, match="first_seen"):
        maybeset.from_bytes(filter.to_bytes()).remove("a")
    filter.clear()
    assert not filter
    filled(filter, ["a"]).remove("a")


def test_union(make):
    left, right = filled(make(1000), names(100)), filled(make(1000), names(100, 200))
    before = left.copy()
    assert (left | right).contains_many(names(200)).all()
    assert left.union(right) == left | right and left == before != right
    left |= right
    left |= left
    assert left.contains_many(names(200)).all()


def test_intersection():
    left, right = (filled(maybeset.BloomFilter(1000, 1e-6), keys) for keys in ([1, 2], [2, 3]))
    assert (left & right).contains_many([1, 2, 3]).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("other", "error", "difference"),
    [
        (maybeset.BloomFilter(100, seed=1), ValueError, "seed"),
        (maybeset.BloomFilter(9999), ValueError, "differs"),
        (maybeset.CuckooFilter(100), ValueError, "kind"),
        (maybeset.BloomFilter(100, keys="int"), TypeError, "key encoding"),
        ({"b"}, TypeError, "unsupported operand"),
    ],
)
def test_unlike_filters_do_not_merge(other, error, difference):
    filter = filled(maybeset.BloomFilter(100), ["a"])
    with pytest.raises(error, match=difference):
        filter |= other
    assert filter == filled(maybeset.BloomFilter(100), ["a"])


def test_a_merge_does_not_overfill(make_bounded):
    left, right = filled(make_bounded(1000), names(1000)), filled(make_bounded(1000), names(1000, 2000))
    with pytest.raises(maybeset.FilterFullError):
        left |= right


def test_counting_converts_to_plain():
    counting = filled(maybeset.CountingBloomFilter(1000), names(1000))
    assert counting.to_bloom() == filled(maybeset.BloomFilter(1000), names(1000))


def test_only_honest_parts_of_set_are_there():
    bloom = maybeset.BloomFilter(10)
    for call in len, iter, hash:
        with pytest.raises(TypeError):
            call(bloom)
    assert not hasattr(bloom, "remove")
    assert not bloom and filled(bloom, [1])
    assert len(filled(maybeset.CuckooFilter(10), [1, 1])) == 2
    assert repr(bloom) == "<BloomFilter capacity=10 rate=0.01 key_type='int' nbytes=64>"


def test_layered_follows_its_format():
    filter = maybeset.LayeredCuckooFilter(initial_buckets=1, max_buckets=3)
    receipts = [filter.add(key) for key in (42, 42, 42, 42, 99)]
    assert [int(receipt) for receipt in receipts] == [0, 0, 0, 0, 1]
    assert filter.to_bytes()[44:].hex() == "2632" * 4 + "00" * 8 + "36a9" + "00" * 6
    assert (len(filter), filter.layers, filter.buckets, filter.max_buckets) == (5, 2, 3, 3)
    assert filter.contains_many(np.array([42, 99, 7])).tolist() == [True, True, False]
    with pytest.raises(KeyError):
        filter.remove(99, 0)
    with pytest.raises(ValueError, match="receipt"):
        filter.remove(99, 2)
    with pytest.raises(TypeError):
        filter.add("99")
    filter.remove(99, receipts[-1])
    assert 99 not in filter
    with pytest.raises(maybeset.FilterFullError):
        for key in range(100):
            filter.add(key)
