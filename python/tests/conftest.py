import functools
import os
import signal

import pytest

import maybeset


def growing(capacity, rate=None, **settings):
    """Starts small whatever the capacity, so that the tests make it grow."""
    return maybeset.GrowingCuckooFilter(rate, **settings)


REMOVING = {"counting": maybeset.CountingBloomFilter, "cuckoo": maybeset.CuckooFilter, "growing": growing}
KINDS = {
    "bloom": maybeset.BloomFilter,
    "split": maybeset.SplitBloomFilter,
    "classic": maybeset.ClassicBloomFilter,
    "scalable": maybeset.ScalableBloomFilter,
    **REMOVING,
}
BOUNDED = {
    **{name: make for name, make in KINDS.items() if name not in ("growing", "scalable")},
    "spark": functools.partial(maybeset.ForeignFilter, "spark", keys="text"),
}


@pytest.fixture
def ctrl_c():
    """Makes SIGINT raise KeyboardInterrupt. A shell starts a background job with that signal ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped_in_ci((yield))


def fail_if_skipped_in_ci(report):
    """CI has everything that the tests need, so a skip there means that something is broken."""
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"CI must run every test. {report.longrepr[-1]}"
    return report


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
