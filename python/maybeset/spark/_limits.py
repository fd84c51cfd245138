"""How large a filter Spark can carry. Past that, the JVM runs out of heap, which often ends the whole session."""

import re
from typing import NamedTuple

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from .._base import Filter
from .._errors import LimitError

_MIB = 2**20

_RESERVE = 128 * _MIB
"""The heap that an idle Spark uses."""

# The heap that the driver and an executor need beyond that, in filters. Spark holds several encodings of a task's
# result at once. These are measured, and docs/spark.md has the sizes that passed and failed.
_RESULT_COPIES = (8, 4)
_BROADCAST_COPIES = (2.5, 2.5)


class Limit(NamedTuple):
    """The most bytes that a filter may have, and why."""

    nbytes: float
    cause: str

    def check(self, filter: Filter) -> None:
        """Raises LimitError if the filter is larger."""
        if filter.nbytes > self.nbytes:
            raise LimitError(
                f"the filter takes {filter.nbytes / _MIB:,.1f} MiB, but {self.cause} leaves room for "
                f"{self.nbytes / _MIB:,.1f} MiB: start Spark with more, or use a smaller capacity or a higher rate"
            )


def is_classic(session: SparkSession) -> bool:
    """Whether the driver's JVM is at hand, as it is not over Spark Connect."""
    return isinstance(session, SparkSession)


def build_limit(session: SparkSession) -> Limit:
    """The limit on a filter that an executor sends to the driver."""
    name = "spark.driver.maxResultSize"
    # Zero means no limit. A hundredth is left for the rows that the filter travels in.
    results = Limit(0.99 * _size_setting(session, name, bare_unit=1) or float("inf"), name)
    return min(results, _heap_limit(session, *_RESULT_COPIES))


def broadcast_limit(session: SparkSession) -> Limit:
    """The limit on a filter that the driver broadcasts to the executors."""
    return _heap_limit(session, *_BROADCAST_COPIES)


def _heap_limit(session: SparkSession, driver_copies: float, executor_copies: float) -> Limit:
    def limit(name: str, copies: float, heap: int | None = None) -> Limit:
        room = (heap or _size_setting(session, name, bare_unit=_MIB)) - _RESERVE
        return Limit(room / copies, f"the JVM's heap ({name})")

    # The setting has no effect if it came after the JVM started, and some platforms size the heap without it.
    heap = session._jvm.java.lang.Runtime.getRuntime().maxMemory() if is_classic(session) else None
    driver = limit("spark.driver.memory", driver_copies, heap)
    is_one_jvm = re.fullmatch(r"local(\[.*\])?", _setting(session, "spark.master", "") or "")
    return driver if is_one_jvm else min(driver, limit("spark.executor.memory", executor_copies))


def _size_setting(session: SparkSession, name: str, bare_unit: int) -> float:
    """A setting such as "512m" in bytes, or infinity if the server hides it. All that we read default to 1g."""
    size = re.fullmatch(r"(\d+)([kmgtp]?)(b?)", (_setting(session, name, "1g") or "").strip().lower())
    if size is None:
        return float("inf")
    number, prefix, suffix = size.groups()
    return float(int(number) * (1024 ** ("kmgtp".index(prefix) + 1) if prefix else 1 if suffix else bare_unit))


def _setting(session: SparkSession, name: str, default: str) -> str | None:
    try:
        return str(session.conf.get(name, default))
    except PySparkException:
        return None
