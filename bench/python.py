"""Times the Python package beside abloom, rbloom and an exact polars anti-join, on one thread.

Usage: python bench/python.py [peers] [containers] [types] [batches] [kinds]

It prints Markdown tables. Each figure is the best of several rounds, in which the contestants take turns.
"""

import ipaddress
import os
import sys
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

os.environ["POLARS_MAX_THREADS"] = os.environ["MAYBESET_THREADS"] = "1"

import abloom
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import rbloom

import maybeset

KEYS = 2_000_000
RATE = 0.01
ROUNDS = 5

Job = Callable[[], Callable[[], object]]
"""Does any untimed setup, and returns the work to time."""


class Data:
    """Members, strangers, and queries that are half of each, shuffled."""

    def __init__(self, count: int) -> None:
        rng = np.random.default_rng(0)
        # The lowest bit keeps the strangers apart from the members. All fit a float exactly.
        self.ids = rng.integers(2**52, size=count) * 2
        self.stranger_ids = self.ids + 1
        self.query_ids = rng.permutation(np.concatenate([self.ids[::2], self.stranger_ids[1::2]]))
        self.urls, self.stranger_urls, self.query_urls = map(urls, (self.ids, self.stranger_ids, self.query_ids))


def urls(ids: Any) -> list[str]:
    return [f"https://example.com/{'catalogue/' * (n // 2 % 4)}item?id={n}" for n in ids.tolist()]


def race(jobs: Mapping[str, Job], per: int, rounds: int = ROUNDS) -> dict[str, float]:
    """Each job's best time, in nanoseconds for each of `per` items."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            work = job()
            start = time.perf_counter_ns()
            work()
            best[name] = min(best[name], (time.perf_counter_ns() - start) / per)
    return best


def ready(work: Callable[..., object], *args: object) -> Job:
    return lambda: partial(work, *args)


def fresh(make: Callable[[], Any], work: Callable[[Any, Any], object], keys: object) -> Job:
    return lambda: partial(work, make(), keys)


def filled(empty: Any, keys: object) -> Any:
    empty.update(keys)
    return empty


def add_each(filter: Any, keys: Sequence[object]) -> None:
    for key in keys:
        filter.add(key)


def ask_each(filter: Any, keys: Sequence[object]) -> list[bool]:
    return [key in filter for key in keys]


def call_each(method: Callable[[Any], object], batches: Sequence[object]) -> None:
    for batch in batches:
        method(batch)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def peers(data: Data) -> None:
    makers: dict[str, Callable[[], Any]] = {
        "maybeset": partial(maybeset.BloomFilter, KEYS, RATE),
        "abloom, serializable": partial(abloom.BloomFilter, KEYS, RATE, serializable=True),
        "abloom, Python's hash": partial(abloom.BloomFilter, KEYS, RATE),
        "rbloom, Python's hash": partial(rbloom.Bloom, KEYS, RATE),
    }
    full = {name: filled(make(), data.urls) for name, make in makers.items()}
    times = [
        race({name: fresh(make, filled, data.urls) for name, make in makers.items()}, KEYS),
        race({name: fresh(make, add_each, data.urls) for name, make in makers.items()}, KEYS),
        race({name: ready(ask_each, filter, data.query_urls) for name, filter in full.items()}, KEYS),
    ]
    rows = []
    for name, filter in full.items():
        rate = np.mean(ask_each(filter, data.stranger_urls))
        cells = [f"{column[name]:.1f} ({column[name] / column['maybeset']:.2f}x)" for column in times]
        rows.append([name, f"{rate:.2%}", table_bits(filter) / KEYS, *cells])
    table(["List of URLs, ns per key", "Rate", "Bits per key", "`update`", "`add`", "`in`"], rows)

    joins = []
    for name, members, queries, container in [
        ("NumPy integers", data.ids, data.query_ids, np.asarray),
        ("Arrow URLs", data.urls, data.query_urls, pa.array),
        ("polars URLs", data.urls, data.query_urls, pl.Series),
    ]:
        left, right = pl.DataFrame({"key": queries}), pl.DataFrame({"key": members})
        members, queries = container(members), container(queries)
        jobs = {
            "join": ready(partial(left.join, right, on="key", how="anti")),
            "ask": ready(filled(makers["maybeset"](), members).contains_many, queries),
            "build": fresh(makers["maybeset"], filled, members),
        }
        join, ask, build = race(jobs, KEYS).values()
        joins.append([name, join, f"{ask:.1f} ({join / ask:.1f}x)", f"{build + ask:.1f} ({join / (build + ask):.1f}x)"])
    table(["ns per row", "polars anti-join", "`contains_many`", "`update`, then `contains_many`"], joins)


def table_bits(filter: Any) -> int:
    if isinstance(filter, maybeset.Filter):
        return 8 * filter.nbytes
    return int(filter.size_in_bits if isinstance(filter, rbloom.Bloom) else filter.bit_count)


def containers(data: Data) -> None:
    count = KEYS // 2
    ids, texts = data.query_ids[:count], data.query_urls[:count]
    gaps = np.random.default_rng(1).random(count) < 0.1
    repeats = [texts[index] for index in np.random.default_rng(2).integers(1000, size=count)]
    columns: dict[str, Any] = {
        "list of int": ids.tolist(),
        "list of int, up to 2^64": (ids.astype(np.uint64) << 11).tolist(),
        "list of NumPy integers": list(ids),
        "list of float": ids.astype(float).tolist(),
        "range": range(count),
        "NumPy int64": ids,
        "NumPy int32": ids.astype(np.int32),
        "NumPy int64, strided": data.query_ids[::2],
        "NumPy int64, 10% masked": np.ma.array(ids, mask=gaps),
        "NumPy float64, 10% NaN": np.where(gaps, np.nan, ids),
        "pandas Int64, 10% null": pd.Series(ids, dtype="Int64").mask(gaps),
        "polars Int64": pl.Series(ids),
        "Arrow int64, 10% null": pa.array(ids, mask=gaps),
        "list of str": texts,
        "list of str, shuffled": [texts[index] for index in np.random.default_rng(3).permutation(count)],
        "list of bytes": [text.encode() for text in texts],
        "set of str": set(texts),
        "NumPy object": np.array(texts, dtype=object),
        "NumPy str_": np.array(texts),
        "NumPy bytes_": np.array(texts, dtype="S"),
        "NumPy StringDType": np.array(texts, dtype="T"),
        "pandas str": pd.Series(texts, dtype="string[pyarrow]"),
        "pandas category": pd.Series(repeats, dtype="category"),
        "polars String": pl.Series(texts),
        "Arrow string": pa.array(texts),
        "Arrow string, chunks of 1,000": pa.chunked_array([texts[at : at + 1000] for at in range(0, count, 1000)]),
        "Arrow dictionary": pa.array(repeats).dictionary_encode(),
    }
    make, rows = partial(maybeset.BloomFilter, KEYS, RATE), []
    for name, column in columns.items():
        jobs = {
            "update": fresh(make, filled, column),
            "contains_many": ready(filled(make(), column).contains_many, column),
            "first_seen": fresh(make, maybeset.BloomFilter.first_seen, column),
        }
        rows.append([name, *race(jobs, count, 3).values()])
    table(["ns per row", "`update`", "`contains_many`", "`first_seen`"], rows)


def types(data: Data) -> None:
    count = KEYS // 2
    ids, texts = data.query_ids[:count], data.query_urls[:count]
    strings, gaps = pa.array(texts), np.random.default_rng(1).random(count) < 0.1
    times, days = (ids >> 2).view("M8[us]"), (ids % 50_000).astype("M8[D]")
    stamps, wide = pa.array(times, pa.timestamp("us", "UTC")), pl.Series(ids, dtype=pl.Int128)
    digests = pa.FixedSizeBinaryArray.from_buffers(pa.binary(16), count, [None, pa.py_buffer(data.query_ids)])
    cents = pa.Array.from_buffers(pa.decimal64(18, 2), count, pa.array(ids).buffers())
    uuids = [uuid.UUID(bytes=digest) for digest in digests.to_pylist()]
    addresses = [ipaddress.IPv4Address(number >> 21) for number in ids.tolist()]
    pairs, runs = {"url": strings, "id": ids}, pa.array(range(10, count + 1, 10), pa.int32())
    groups: dict[str, dict[str, tuple[Any, str | None]]] = {
        "Columns": {
            "Arrow string": (strings, None),
            "Arrow uuid": (pa.ExtensionArray.from_storage(pa.uuid(), digests), None),
            "Arrow 16 bytes, as UUIDs": (digests, "uuid"),
            "Arrow string, as UUIDs": (pa.array(map(str, uuids)), "uuid"),
            "Arrow string, as addresses": (pa.array(map(str, addresses)), "ip"),
            "Arrow timestamp": (stamps, None),
            "NumPy datetime64": (times, None),
            "pandas datetime with a zone, 10% NaT": (stamps.to_pandas().mask(gaps), None),
            "polars Datetime": (pl.Series(stamps), None),
            "Arrow date32": (pa.array(days), None),
            "NumPy datetime64[D]": (days, None),
            "Arrow time64": (pa.array(ids % 86_400_000_000).cast(pa.time64("us")), None),
            "Arrow decimal64(18, 2)": (cents, None),
            "Arrow decimal128(38, 18)": (cents.cast(pa.decimal128(38, 18)), None),
            "Arrow decimal256(76, 18)": (cents.cast(pa.decimal256(76, 18)), None),
            "polars Int128": (wide * wide, None),
            "Arrow run-end strings": (pa.RunEndEncodedArray.from_arrays(runs, strings[: len(runs)]), None),
            "Arrow table: string, int": (pa.table(pairs), None),
            "Arrow struct: int, time, 10% null": (
                pa.StructArray.from_arrays([pa.array(ids), stamps], ["id", "time"], mask=pa.array(gaps)),
                None,
            ),
            "polars frame: string, int": (pl.DataFrame(pairs), None),
            "pandas frame: string, int": (pa.table(pairs).to_pandas(), None),
        },
        "Lists": {
            "str": (texts, None),
            "`UUID`": (uuids, None),
            "`IPv4Address`": (addresses, None),
            "`datetime`": (times.tolist(), None),
            "`date`": (days.tolist(), None),
            "`Decimal`": (cents.to_pylist(), None),
            "tuple: str, int": (list(zip(texts, ids.tolist(), strict=True)), None),
        },
    }
    for title, columns in groups.items():
        updates, asks = {}, {}
        for name, (column, keys) in columns.items():
            make = partial(maybeset.BloomFilter, KEYS, RATE, keys=keys)
            updates[name], asks[name] = fresh(make, filled, column), ready(filled(make(), column).contains_many, column)
        results, text = [race(jobs, count) for jobs in (updates, asks)], next(iter(columns))
        rows = [[name, *(f"{best[name]:.1f} ({best[name] / best[text]:.2f}x)" for best in results)] for name in columns]
        table([f"{title}, ns per row, against strings", "`update`", "`contains_many`"], rows)


def batches(data: Data) -> None:
    sizes, calls, rows = [1, 10, 100, 1000], 1000, []
    cases: list[tuple[str, Any, Callable[[Any], object]]] = [
        ("list of str", data.urls, list),
        ("NumPy int64", data.ids, np.array),
        ("Arrow string", data.urls, pa.array),
        ("polars String", data.urls, pl.Series),
        ("pandas int64", data.ids, pd.Series),
    ]
    for name, keys, container in cases:
        full = filled(maybeset.BloomFilter(KEYS, RATE), keys)
        cut = {size: [container(keys[at * size : (at + 1) * size]) for at in range(calls)] for size in sizes}
        for method in full.update, full.contains_many:
            times = race({str(size): ready(call_each, method, cut[size]) for size in sizes}, calls)
            rows.append([f"`{method.__name__}`, {name}", *map(round, times.values())])
    table(["ns per call, by rows", *map(str, sizes)], rows)


def kinds(data: Data) -> None:
    rows = []
    makers: list[Callable[[], Any]] = [
        partial(maybeset.BloomFilter, KEYS, RATE),
        partial(maybeset.SplitBloomFilter, KEYS, RATE),
        partial(maybeset.ClassicBloomFilter, KEYS, RATE),
        partial(maybeset.CountingBloomFilter, KEYS, RATE),
        partial(maybeset.CuckooFilter, KEYS, RATE),
        partial(maybeset.GrowingCuckooFilter, RATE),
        partial(maybeset.ScalableBloomFilter, KEYS // 100, RATE),
        partial(maybeset.ExpiringFilter, 3600, RATE),
    ]
    for make in makers:
        full = filled(make(), data.ids)
        jobs = {
            "update": fresh(make, filled, data.ids),
            "contains_many": ready(full.contains_many, data.query_ids),
            "first_seen": fresh(make, type(full).first_seen, data.ids),
        }
        if hasattr(full, "remove_many"):
            jobs["remove_many"] = fresh(full.copy, type(full).remove_many, data.ids)
        rows.append([f"`{type(full).__name__}`", *race(jobs, KEYS, 3).values(), ""][:5])
    freeze = partial(maybeset.FrozenFilter, data.ids, rate=RATE)
    jobs = {"build": ready(freeze), "contains_many": ready(freeze().contains_many, data.query_ids)}
    rows.append(["`FrozenFilter`", *race(jobs, KEYS, 3).values(), "", ""])
    table(["NumPy int64, ns per row", "`update`", "`contains_many`", "`first_seen`", "`remove_many`"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, containers, types, batches, kinds)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    shared = Data(KEYS)
    for chosen in sys.argv[1:] or parts:
        parts[chosen](shared)
