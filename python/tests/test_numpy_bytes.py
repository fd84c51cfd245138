"""NumPy drops the zeros that end a `bytes_` item, so that type is taken only as text."""

import hashlib
import re

import numpy as np
import pytest
from helpers import filled, names

import maybeset

DIGESTS = [hashlib.sha256(name.encode()).digest() for name in names(2000)]


def empty():
    return maybeset.CuckooFilter(30_000, 1e-6)


@pytest.mark.parametrize(
    "column",
    [
        np.array(DIGESTS),
        np.array(DIGESTS)[::-3],
        np.ma.array(DIGESTS, mask=np.arange(2000) % 2),
        np.array([next(digest for digest in DIGESTS if digest.endswith(b"\0"))]),
        np.array([b"\1\2\3\0"]),
        np.array(["ab".encode("utf-16-le")]),
        np.array([b"ab\xc3", b"\xa9cd"]),
        np.array([b"abc\0"] * 20_000 + [b"\x90abc"]),
    ],
    ids=["digests", "strided", "masked", "one", "valid UTF-8", "UTF-16", "split letter", "only the last"],
)
def test_binary_items_are_refused_and_change_nothing(column):
    filter = empty()
    for call in filter.update, filter.contains_many, filter.first_seen, filter.remove_many:
        with pytest.raises(ValueError, match=r"row \d+: .*not text.*void"):
            call(column)
    assert filter == empty()


def test_one_item_of_such_an_array_is_refused():
    filter, item = empty(), np.array(DIGESTS)[0]
    for call in filter.add, filter.__contains__, filter.remove, filter.count:
        with pytest.raises(ValueError, match="not text"):
            call(item)
    assert "café" in filled(filter, list(np.array(["café".encode()])))


def test_the_advice_recovers_every_digest():
    array = np.array(DIGESTS)
    assert filled(empty(), array.view(f"V{array.itemsize}")) == filled(empty(), DIGESTS)


def test_what_is_masked_need_not_be_text():
    assert filled(empty(), np.ma.array([b"\xff", b"a"], mask=[True, False])) == filled(empty(), ["a"])


@pytest.mark.parametrize("width", [1, 2, 7, 8, 9, 17, 223, 224, 225, 600])
def test_exactly_text_is_taken_at_any_width(width):
    rng = np.random.default_rng(width)
    text = [(b"a \t\r\n~" * 100)[:length] for length in rng.integers(0, width + 1, 40)]
    for byte in range(256):
        array, row = np.array(text, f"S{width}"), rng.integers(40)
        array.view(np.uint8).reshape(40, width)[row, rng.integers(width)] = byte
        if re.fullmatch(rb"[\t-\r -\x7f]*", array[row]):
            assert filled(empty(), array) == filled(empty(), array.tolist())
        else:
            with pytest.raises(ValueError, match=f"row {row}: "):
                empty().update(array)
