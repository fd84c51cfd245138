"""Times the Python package on every core: beside itself on one thread, and inside a whole polars join.

Usage: python bench/cores.py

It prints Markdown tables. Each figure is the best of several rounds, in which the contestants take turns.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import maybeset

ROWS = 10_000_000
ROUNDS = 7


def race(*jobs: Callable[[], Callable[[], object]]) -> list[float]:
    """Each job's best time in milliseconds. A job does its untimed setup, and returns the work."""
    best = [float("inf")] * len(jobs)
    for _ in range(ROUNDS):
        for index, job in enumerate(jobs):
            work = job()
            start = time.perf_counter()
            work()
            best[index] = min(best[index], (time.perf_counter() - start) * 1e3)
    return best


def as_urls(ids: Any) -> pl.Series:
    return "https://example.com/item?id=" + pl.Series(ids).cast(pl.String)


def column_call(method: str, column: Any, threads: int | None) -> Callable[[], object]:
    maybeset.set_threads(threads)
    filter = maybeset.SplitBloomFilter(ROWS, 0.01)
    # This also touches every page, so that page faults stay out of the timing.
    filter.clear()
    if method == "contains_many":
        filter.update(column[: ROWS // 2])
    return partial(getattr(filter, method), column)


def filtered_join(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    filter = maybeset.SplitBloomFilter(len(right), 0.01)
    filter.update(right["key"])
    return left.filter(filter.contains_many(left["key"])).join(right, on="key")


def time_join(name: str, left: pl.DataFrame, right: pl.DataFrame) -> None:
    assert len(filtered_join(left, right)) == len(left.join(right, on="key"))
    plain, ours = race(lambda: partial(left.join, right, on="key"), lambda: partial(filtered_join, left, right))
    print(f"| {name} | {plain:.1f} | {ours:.1f} | {plain / ours:.2f} |")


def main() -> None:
    rng = np.random.default_rng(0)
    ids = rng.integers(2**52, size=ROWS) * 2
    print("| 10 million rows, ms | One thread | Every core | Ratio |\n| --- | --- | --- | --- |")
    for name, column in ("NumPy integers", ids), ("polars URLs", as_urls(ids)):
        for method in "contains_many", "update", "first_seen":
            one, every = race(*(partial(column_call, method, column, threads) for threads in (1, None)))
            print(f"| `{method}`, {name} | {one:.1f} | {every:.1f} | {one / every:.2f} |")

    # The lowest bit keeps the other 99% of the rows from matching.
    members = ids[: ROWS // 10]
    keys = np.where(rng.random(ROWS) < 0.01, rng.choice(members, ROWS), ids + 1)
    print("\n| Whole join, ms | Plain | With a filter | Ratio |\n| --- | --- | --- | --- |")
    for name, make in ("integer keys", pl.Series), ("URL keys", as_urls):
        left = pl.DataFrame({"key": make(keys), "amount": rng.random(ROWS)})
        time_join(name, left, pl.DataFrame({"key": make(members), "score": rng.random(len(members))}))


if __name__ == "__main__":
    main()
