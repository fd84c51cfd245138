"""Python objects that travel from one stage of a query to the next, as rows.

A parcel is a pickle, cut into pieces and ended by a null piece. The JVM copies a row several times, but streams and
spills a run of small ones, so its heap does not bound what passes through a shuffle.
"""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.taskcontext import TaskContext

from .._errors import Error
from .._threads import set_threads

LANES = 16
"""The most tasks that receive one stage's parcels."""

_PIECE_BYTES = 4096
"""Spark 3.5 hands Python 10,000 rows at a time whatever their size, which makes this 40 MB."""

_BATCH_BYTES = 1024 * _PIECE_BYTES

_COLUMNS = "lane long, turn long, sender long, place long, piece binary"


class Notice(NamedTuple):
    """A parcel that every receiving task gets, once or more, before any other parcel."""

    sender: int
    rows: int


Work = Callable[[Iterator[Any]], Iterable[Any]]


def task_number() -> int:
    """The partition that this task computes, which a retry shares."""
    return int(TaskContext.get().partitionId())


def start(keys: DataFrame, work: Work) -> DataFrame:
    """The parcels that `work` makes of each partition, which it gets as Arrow arrays."""
    return keys.mapInArrow(lambda batches: _send(work, (batch.column(0) for batch in batches)), _COLUMNS)


def spread(parcels: DataFrame, work: Work) -> DataFrame:
    """The parcels that `work` makes of these, in as many tasks as Spark sees fit."""
    # Not round-robin, which could deal a retried task's parcels to other receivers than the first time.
    return _deliver(parcels.repartition("lane"), work)


def gather(parcels: DataFrame, work: Work) -> list[Any]:
    """Runs the query, and returns what `work` makes of all the parcels in one task."""
    rows = _deliver(parcels.repartition(1), work).select("piece").collect()
    return list(_unpack(piece for (piece,) in rows))


def _deliver(shuffled: DataFrame, work: Work) -> DataFrame:
    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return _send(work, _unpack(piece for batch in batches for piece in batch.column("piece").to_pylist()))

    return shuffled.sortWithinPartitions("turn", "sender", "place").mapInArrow(task, _COLUMNS)


def _send(work: Work, received: Iterator[Any]) -> Iterator[pa.RecordBatch]:
    # Spark has given its other cores to other tasks.
    set_threads(1)
    sender, place = task_number(), 0
    for parcel in _with_failure(work, received):
        # All of a task's keys share a lane, so they come from one attempt even if Spark has to make another.
        turn, lanes = (0, range(LANES)) if isinstance(parcel, Notice) else (1, [sender % LANES])
        for lane in lanes:
            for pieces in _pack(parcel):
                count = len(pieces)
                address = [pa.repeat(number, count) for number in (lane, turn, sender)]
                columns = [*address, pa.array(range(place, place + count)), pa.array(pieces, pa.binary())]
                yield pa.record_batch(columns, names=["lane", "turn", "sender", "place", "piece"])
                place += count


def _with_failure(work: Work, received: Iterator[Any]) -> Iterator[Any]:
    """What `work` makes, and then its exception, if a retry would fail alike. The caller gets that, and not Spark's."""
    try:
        yield from work(received)
    except (Error, ValueError) as error:
        # A row's number within one batch of one task would only mislead.
        yield type(error)(re.sub(r"^row \d+: ", "", str(error)))


def _pack(parcel: Any) -> Iterator[list[bytes | None]]:
    data = pickle.dumps(parcel)
    for first in range(0, len(data), _BATCH_BYTES):
        stop = min(first + _BATCH_BYTES, len(data))
        pieces: list[bytes | None] = [data[at : at + _PIECE_BYTES] for at in range(first, stop, _PIECE_BYTES)]
        yield pieces if stop < len(data) else [*pieces, None]


def _unpack(pieces: Iterable[bytes | None]) -> Iterator[Any]:
    data = bytearray()
    for piece in pieces:
        if piece is not None:
            data += piece
            continue
        parcel, data = pickle.loads(data), bytearray()
        if isinstance(parcel, Exception):
            raise parcel
        yield parcel
