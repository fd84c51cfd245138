"""The filter that is built once."""

import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest

import maybeset


def test_the_same_set_gives_the_same_file_from_any_column():
    ids = np.arange(50_000)
    frozen = maybeset.FrozenFilter(ids, rate=1e-6)
    assert frozen.contains_many(ids).all()
    assert frozen.contains_many(-ids - 1).sum() < 3
    assert (len(frozen), frozen.rate, frozen.key_type) == (50_000, 1e-6, "int")
    for column in pl.Series([*ids[::-1], None, 7]), np.repeat(ids, 3), iter(range(50_000)):
        assert maybeset.FrozenFilter.from_keys(column, 1e-6).to_bytes() == frozen.to_bytes()


def test_it_takes_every_key_type(tmp_path):
    rows = pd.DataFrame({"id": [uuid.UUID(int=1), uuid.UUID(int=2)], "name": ["a", None]})
    frozen = maybeset.FrozenFilter(rows, 1e-12, seed="random")
    frozen.save(tmp_path / "rows")
    for twin in maybeset.load(tmp_path / "rows", mmap=True), pickle.loads(pickle.dumps(frozen)), frozen.copy():
        assert twin == frozen
        assert twin.contains_many([(uuid.UUID(int=2), None), (uuid.UUID(int=2), "a")]).tolist() == [True, False]
    assert "STRASSE" in maybeset.FrozenFilter(["Straße"], keys="loose")


def test_an_empty_one_says_no_to_everything():
    frozen = maybeset.FrozenFilter([None], 0.5)
    assert not frozen
    assert not frozen.contains_many(np.arange(1000)).any()


def test_a_change_says_to_rebuild():
    frozen = maybeset.FrozenFilter(["a"])
    for change in lambda: frozen.add("b"), lambda: frozen.update(["b"]), lambda: frozen | frozen, frozen.clear:
        with pytest.raises(TypeError, match="rebuild"):
            change()
