"""No call leaves anything behind, whether it succeeds or fails."""

import contextlib
import gc
import sys

import numpy as np
import pyarrow as pa
import pytest
from helpers import filled

import maybeset

ERRORS = (TypeError, ValueError, KeyError, maybeset.FilterFullError)
INTEGERS = [7, np.int32(-5), np.int64(-5), np.float32(5), 2**63, 2**64, 0.5, pa.scalar(-5), None, 1j]
KEYS = [*INTEGERS, "a", "caf\udce9", "\ud800", bytearray(b"a"), memoryview(b"a"), np.bytes_(b"\1")]
CALLS = {
    "add": lambda filter, key: filter.add(key),
    "in": lambda filter, key: key in filter,
    "remove": lambda filter, key: filter.remove(key),
    "count": lambda filter, key: filter.count(key),
    "update": lambda filter, key: filter.update(iter([key])),
    "contains_many": lambda filter, key: filter.contains_many([key]),
    "first_seen": lambda filter, key: filter.first_seen(np.array([key], object)),
    "remove_many": lambda filter, key: filter.remove_many((key,)),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("first", [1, "b"])
def test_repeated_calls_hold_no_more(call, first):
    def held_after_calls():
        for key in KEYS * 300:
            with contextlib.suppress(*ERRORS):
                call(filter, key)
        gc.collect()
        # The interpreter caches attribute names, up to a few thousand.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        # An exception that was never made into an object holds only its class.
        return sys.getallocatedblocks() + sum(map(sys.getrefcount, [*ERRORS, *KEYS]))

    filter = filled(maybeset.CuckooFilter(400, 1e-6), [first])
    before = held_after_calls()
    assert held_after_calls() - before < 100
