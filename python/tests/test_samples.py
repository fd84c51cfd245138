"""Python rebuilds the library's sample files byte for byte."""

import string

import numpy as np
import pyarrow as pa
import pytest
from conftest import KINDS
from helpers import ROOT, filled

import maybeset

SAMPLES = ROOT / "crates/maybeset/tests/samples"
TEXT = [(string.ascii_lowercase * 12)[:length] for length in range(1, 301)]
INTEGERS = [*range(-150, 150), *[7] * 20]
CASES = [
    *[(f"{kind}-text", make, TEXT, {}) for kind, make in KINDS.items()],
    *[(f"{kind}-int", make, INTEGERS, {"rate": 1e-7, "seed": 42}) for kind, make in KINDS.items()],
    ("bloom-empty-key", maybeset.BloomFilter, [""], {}),
    ("cuckoo-semi-sorted", maybeset.CuckooFilter, ["", *TEXT], {"rate": 0.001, "semi_sorted": True}),
]


@pytest.mark.parametrize(("name", "make", "keys", "settings"), CASES, ids=[case[0] for case in CASES])
def test_sample(name, make, keys, settings):
    path = SAMPLES / f"{name}.mbs"
    # That file has stuck counters. Its keys build the same table, with their counts beside it.
    rebuilt = SAMPLES / "counting-exact.mbs" if name == "counting-int" else path
    # The scalable samples have outgrown their capacity.
    capacity = 100 if name.startswith("scalable") else 320
    for container in list, np.array, pa.array:
        assert filled(make(capacity, **settings), container(keys)).to_bytes() == rebuilt.read_bytes()
        assert maybeset.load(path).contains_many(container(keys)).all()
