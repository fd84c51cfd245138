"""A snapshot and an append-only file from release 0.2, which every later release must load.

Redis 7.0 wrote both, after `start_loading` and the commands of `COMMANDS`. They are never regenerated.
"""

import shutil
from pathlib import Path

import pytest
from servers import add, ask, dump, info, items
from test_durability import finish_loading

STORED = Path(__file__).with_name("stored")
COMMANDS = [
    "BF.RESERVE nonscaling 0.02 500 NONSCALING",
    "BF.RESERVE expiring 0.02 100 WINDOW 3000000000",
    "CF.RESERVE tuned 2000 BUCKETSIZE 4 MAXITERATIONS 7 EXPANSION 3 ERROR 0.02",
    "CF.RESERVE fixed 500 EXPANSION 0",
]
KEYS = {"default": "BF", "nonscaling": "BF", "expiring": "BF", "growing": "CF", "tuned": "CF", "fixed": "CF"}


def make(server):
    for command in COMMANDS:
        server(*command.split())
    for key, family in KEYS.items():
        add(server, family, key, items(0, 300))
    server("CF.INSERTNX", "growing", "ITEMS", "item-0", "passing")
    server("CF.DEL", "growing", "passing")


@pytest.mark.parametrize(("name", "settings"), [("dump.rdb", {}), ("appendonly.aof", {"appendonly": "yes"})])
def test_a_stored_file_loads_as_the_filters_that_its_commands_make(start, name, settings):
    loaded, fresh = start(), start()
    shutil.copy(STORED / name, loaded.folder)
    loaded.restart(**settings)
    make(fresh)
    for key, family in KEYS.items():
        assert all(ask(loaded, family, key, items(0, 300)))
        assert {**info(loaded, family, key), "Size": 0} == {**info(fresh, family, key), "Size": 0}
        # An expiring filter's file has the time.
        assert key == "expiring" or dump(loaded, family, key) == dump(fresh, family, key)
    finish_loading(loaded)
