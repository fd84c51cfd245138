import contextlib
import copy
import doctest
import operator
import os
import pickle
import re
import signal
import traceback
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COPIERS = [copy.copy, copy.deepcopy, operator.methodcaller("copy"), lambda filter: pickle.loads(pickle.dumps(filter))]
FORKS = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]


def names(start, stop=None):
    return [f"k{number}" for number in (range(start) if stop is None else range(start, stop))]


def filled(empty, keys):
    empty.update(keys)
    return empty


def examples(page, **globals):
    """Runs the examples on one page of the manual."""
    path = ROOT / page
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", path.read_text("utf-8"), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(code, globals, path.name, str(path), 0)
    result = doctest.DocTestRunner().run(test)
    assert result.attempted and not result.failed


def fork():
    """`os.fork`, with a child that dies if it hangs."""
    pid = os.fork()
    if not pid:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
    return pid


@contextlib.contextmanager
def end_child():
    """Ends any child that the block forks, with a status that says whether the block raised."""
    parent = os.getpid()
    try:
        yield
    except BaseException:
        if os.getpid() != parent:
            traceback.print_exc()
            os._exit(1)
        raise
    if os.getpid() != parent:
        os._exit(0)


def succeeded(pid):
    return os.waitpid(pid, 0)[1] == 0


def in_child(job):
    """Whether the job runs to its end in a forked child."""
    with end_child():
        if not (pid := fork()):
            job()
    return succeeded(pid)
