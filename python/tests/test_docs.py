"""The examples run as written, the Dask recipe among them."""

import doctest

from helpers import examples

import maybeset


def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples("docs/python.md")
    examples("docs/keys.md")
    examples("docs/guide.md")
    examples("README.md")


def test_the_docstring():
    result = doctest.testmod(maybeset)
    assert result.attempted and not result.failed


def test_every_public_name_has_a_docstring():
    for name in set(maybeset.__all__) - {"Key", "Column"}:
        item = getattr(maybeset, name)
        assert item.__doc__, name
        if isinstance(item, type) and issubclass(item, maybeset.Filter):
            assert all(getattr(item, member).__doc__ for member in dir(item) if not member.startswith("_")), name
