"""The exceptions."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Error(Exception):
    """The base of maybeset's own exceptions."""

    __module__ = "maybeset"


class FilterFullError(Error):
    """The filter cannot take a key and keep its promise. Every key that it accepted is still there."""

    __module__ = "maybeset"

    rows: int = 0
    """From `update` and `first_seen`: how many leading rows of the column were taken."""

    mask: NDArray[np.bool_] | None = None
    """From `first_seen`: the answers for those rows."""

    rest: Iterator[Any] | None = None
    """From `update` of an iterator: its other rows, starting with the one that was refused."""


class FormatError(Error):
    """The bytes are not an intact filter."""

    __module__ = "maybeset"


class LimitError(Error):
    """A filter was not made or loaded, because it is larger than the caller's limit."""

    __module__ = "maybeset"


class Rest(itertools.chain):  # type: ignore[type-arg]
    """The rows of an iterator that `update` did not take."""

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker process sends its exception by pickle. A generator cannot go along, so it arrives as None.
        return type(None), ()
