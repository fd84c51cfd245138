"""File objects, such as `io.BytesIO` or those of fsspec."""

import io
import os
from typing import Protocol, runtime_checkable

from ._errors import LimitError

_PIECE_BYTES = 2**24


@runtime_checkable
class Readable(Protocol):
    """A file that is open for reading bytes."""

    def read(self, size: int, /) -> bytes: ...


@runtime_checkable
class Writable(Protocol):
    """A file that is open for writing bytes."""

    def write(self, data: bytes, /) -> object: ...


def is_path(target: object) -> bool:
    """Some classes of path have `read` and `write` too."""
    return isinstance(target, str | os.PathLike)


def read(file: Readable, limit: int | None) -> bytes:
    """The rest of a file, unless no filter within `limit` is that long."""
    _check_is_binary(file)
    data = io.BytesIO()
    while piece := file.read(_PIECE_BYTES):
        data.write(piece)
        # The limit of a PSC1 filter counts buckets, of 8 bytes after its header.
        if limit is not None and data.tell() > 8 * limit + 44:
            raise LimitError(f"the filter would pass the limit of {limit} bytes")
    return data.getvalue()


def write(file: Writable, data: bytes) -> None:
    """Writes all the bytes. An unbuffered file may take only some at a time."""
    _check_is_binary(file)
    done = 0
    while done < len(data):
        piece = data[done : done + _PIECE_BYTES]
        written = file.write(piece)
        if not written and isinstance(file, io.RawIOBase):
            raise BlockingIOError("the file takes no more bytes for now, so the filter in it is incomplete")
        done += written if isinstance(written, int) and written else len(piece)


def _check_is_binary(file: object) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError('a filter is binary: open the file with "rb" or "wb"')
