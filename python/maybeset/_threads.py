"""How many threads share a long column."""

import operator
import os

from . import _native


def get_threads() -> int:
    """The most threads that share the work on one column."""
    return _native.thread_limit()


def set_threads(count: int | None) -> None:
    """Limits the threads that share the work on one column, in this process. None means every core.

    At import, the limit is taken from the environment variable `MAYBESET_THREADS`, if that is set.
    """
    if count is not None and operator.index(count) < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    _native.set_thread_limit(count)


def _from_environment() -> int | None:
    text = os.environ.get("MAYBESET_THREADS", "").strip()
    if text and not (text.isdecimal() and int(text)):
        raise ValueError(f"MAYBESET_THREADS must be a number from 1, not {text!r}")
    return int(text) if text else None


set_threads(_from_environment())
