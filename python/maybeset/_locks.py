"""The file locks that this process holds."""

import contextlib
import os
from collections.abc import Iterator
from typing import TypeAlias

from ._native import FileLock, Queries

Path: TypeAlias = str | os.PathLike[str]

_locks: set[FileLock] = set()

_edits: dict[tuple[int, str], tuple[Queries, FileLock]] = {}
"""The filter and the lock of each open `edit` block, by the filter's identity and its file's real path."""


@contextlib.contextmanager
def locked(path: Path) -> Iterator[FileLock]:
    """Keeps every other writer away from a file."""
    lock = FileLock(path)
    try:
        _locks.add(lock)
        lock.acquire()
        yield lock
    finally:
        lock.release()
        _locks.discard(lock)


@contextlib.contextmanager
def editing(filter: Queries, path: Path, lock: FileLock) -> Iterator[None]:
    """Lets this filter, and no other, be saved under a lock that is already held."""
    edit = _edit(filter, path)
    try:
        _edits[edit] = filter, lock
        yield
    finally:
        _edits.pop(edit, None)


def save(filter: Queries, path: Path) -> None:
    """Saves a filter, under its edit's lock if it has one."""
    if edit := _edits.get(_edit(filter, path)):
        edit[1].save(filter)
    elif os.path.exists(path) and not os.path.isfile(path):
        filter._write_to_device(path)
    else:
        with locked(path) as lock:
            lock.save(filter)


def _edit(filter: Queries, path: Path) -> tuple[int, str]:
    return id(filter), os.path.realpath(path)


def _close_inherited() -> None:
    # If the parent were killed, a child's copy of its lock would keep every writer out.
    # The edits stay listed, so that saving the child's stale copy over the parent's work is an error.
    while _locks:
        _locks.pop().release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited)
