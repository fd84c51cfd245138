import functools

import pytest

import maybeset


def growing(capacity, rate=None, **settings):
    """Starts small whatever the capacity, so that the tests make it grow."""
    return maybeset.GrowingCuckooFilter(rate, **settings)


REMOVING = {"counting": maybeset.CountingBloomFilter, "cuckoo": maybeset.CuckooFilter, "growing": growing}
KINDS = {
    "bloom": maybeset.BloomFilter,
    "classic": maybeset.ClassicBloomFilter,
    **REMOVING,
}
BOUNDED = {
    **{name: make for name, make in KINDS.items() if name != "growing"},
    "spark": functools.partial(maybeset.ForeignFilter, "spark", keys="text"),
}


@pytest.fixture(params=KINDS)
def make(request):
    """The constructor of each kind in our own format."""
    return KINDS[request.param]


@pytest.fixture(params=REMOVING)
def make_removing(request):
    return REMOVING[request.param]


@pytest.fixture(params=BOUNDED)
def make_bounded(request):
    return BOUNDED[request.param]
