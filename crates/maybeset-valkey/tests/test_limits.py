"""A lack of memory is an error that changes nothing, here or on a replica."""

import resource
import time

import pytest
from redis import ResponseError
from servers import add, ask, dump, info, items, load, until

RESERVES = ["BF.RESERVE f 0.01 {}", "BF.RESERVE f 0.01 {} WINDOW 9", "CF.RESERVE f {}", "CF.RESERVE f {} EXPANSION 0"]


def leave_room(server, room):
    server("CONFIG", "SET", "maxmemory", server.client.info("memory")["used_memory"] + room)


def limit_addresses(server):
    """Makes the system refuse the server more than 300 MiB."""
    with open(f"/proc/{server.process.pid}/statm") as sizes:
        limit = int(sizes.read().split()[0]) * resource.getpagesize() + (300 << 20)
    resource.prlimit(server.process.pid, resource.RLIMIT_AS, (limit, limit))


def add_until_refused(server, family, key, start=0):
    """The number of the first item that is refused, and the error."""
    while not isinstance((replies := add(server, family, key, items(start, start + 1000)))[-1], Exception):
        start += 1000
    return start + len(replies) - 1, str(replies[-1])


@pytest.mark.parametrize(
    ("setting", "message"), [("maxmemory", "past 'maxmemory'"), ("maybeset.max-filter-size", "max-filter-size")]
)
def test_a_filter_that_is_too_large_is_not_made(server, setting, message):
    server("BF.RESERVE", "large", 0.01, 20_000_000)
    payload, head = server("DUMP", "large"), server("BF.SCANDUMP", "large", 0)
    server("FLUSHALL", "SYNC")
    server("CONFIG", "SET", setting, "20mb")
    commands = [reserve.format(1 << 29).split() for reserve in RESERVES]
    for command in [*commands, ("BF.INSERT", "f", "CAPACITY", 1 << 30, "ITEMS", "a"), ("BF.LOADCHUNK", "f", *head)]:
        with pytest.raises(ResponseError, match=message):
            server(*command)
    with pytest.raises(ResponseError, match="Bad data format"):
        server("RESTORE", "f", 0, payload)
    assert server("DBSIZE") == 0 and message in server.log()


def test_a_copy_must_fit(server):
    server("BF.RESERVE", "f", 0.01, 10_000_000)
    leave_room(server, 5_000_000)
    with pytest.raises(ResponseError, match="failed to copy"):
        server("COPY", "f", "g")
    assert server("DBSIZE") == 1


def test_a_server_that_evicts_makes_room_for_growth(server):
    server("CONFIG", "SET", "maxmemory", "20mb", "maxmemory-policy", "allkeys-lru")
    for number in range(300):
        server("SETRANGE", number, 100_000, "x")
    assert server.client.info("stats")["evicted_keys"] > 0
    for start in range(0, 200_000, 1000):
        assert add(server, "CF", "f", items(start, start + 1000)) == [1] * 1000


def test_the_system_refuses_memory(server):
    limit_addresses(server)
    for reserve in RESERVES:
        with pytest.raises(ResponseError, match="cannot allocate"):
            server(*reserve.format(1 << 29).split())
    assert server("BF.ADD", "f", "a") == 1


def test_an_outgrown_table_is_freed(server):
    server("CF.RESERVE", "f", 1_800_000)
    before = server.client.info("memory")["used_memory"]
    for start in range(0, 1_950_000, 1000):
        server("EVAL", "local t = {} for i = 1, 1000 do t[i] = ARGV[1] + i end redis.call('CF.INSERT', KEYS[1], "
               "'ITEMS', unpack(t))", 1, "f", start)  # fmt: skip
    assert 8e6 < info(server, "CF", "f")["Size"] < 9e6
    until(lambda: server.client.info("memory")["used_memory"] < before + 7e6)


@pytest.mark.parametrize("limit", ["maxmemory", "maybeset.max-filter-size"])
@pytest.mark.parametrize("reserve", ["BF 0.01 100", "BF 0.01 100 WINDOW 3000000000", "CF 100"])
def test_replicas_and_replays_agree_after_a_refusal(start, limit, reserve):
    family, *arguments = reserve.split()
    primary, replica = start(appendonly="yes"), start()
    replica.follow(primary)
    primary(f"{family}.RESERVE", "f", *arguments)
    if limit == "maxmemory":
        primary("CONFIG", "SET", "repl-backlog-size", "16kb")
        leave_room(primary, 1_500_000)
    else:
        primary("CONFIG", "SET", limit, "100kb")
    accepted, message = add_until_refused(primary, family, "f")
    assert limit in message
    before = dump(primary, family, "f")
    with pytest.raises(ResponseError, match=limit):
        primary(f"{family}.ADD", "f", f"item-{accepted}")
    replica.catch_up(primary)
    assert dump(primary, family, "f") == dump(replica, family, "f") == before

    primary("CONFIG", "SET", "maxmemory", 0, "maybeset.max-filter-size", "1gb")
    add(primary, family, "f", items(accepted, accepted + 20_000))
    replica.catch_up(primary)
    after = dump(primary, family, "f")
    primary.restart(**{"maybeset.max-filter-size": "64kb"})
    assert dump(primary, family, "f") == dump(replica, family, "f") == after
    assert all(ask(primary, family, "f", items(0, accepted + 20_000)))


def test_an_expiring_filter_at_its_limit_stays_in_step(start):
    primary, replica = start(**{"maybeset.max-filter-size": "64kb"}), start()
    replica.follow(primary)
    primary("BF.RESERVE", "f", 0.01, 100, "WINDOW", 1)
    first, end = 0, time.monotonic() + 3
    while time.monotonic() < end:
        first, _ = add_until_refused(primary, "BF", "f", first)
        time.sleep(0.03)
    replica.catch_up(primary)
    assert dump(primary, "BF", "f") == dump(replica, "BF", "f")


def test_a_replica_without_the_memory_stops_answering(start):
    primary, replica = start(), start()
    primary("BF.RESERVE", "grown", 0.01, 1 << 29, "WINDOW", 60)
    replica.follow(primary)
    primary("BF.RESERVE", "large", 0.01, 1 << 28)
    replica.catch_up(primary)
    limit_addresses(replica)
    primary("BF.RESERVE", "made", 0.01, 1 << 29)
    primary("COPY", "large", "copied")
    primary("RESTORE", "restored", 0, primary("DUMP", "large"))
    for key in ("grown", "made", "copied", "restored"):
        primary("BF.ADD", key, "a")
        replica.catch_up(primary)
        with pytest.raises(ResponseError, match="is incomplete"):
            replica("BF.EXISTS", key, "a")
    assert "out of step" in replica.log()
    (replica.folder / "log").write_text("")


def test_a_replica_ignores_its_own_limit(start):
    primary, replica = start(), start(**{"maybeset.max-filter-size": "64kb"})
    primary("BF.RESERVE", "synced", 0.01, 1_000_000)
    replica.follow(primary)
    primary("COPY", "synced", "copied")
    primary("RESTORE", "restored", 0, primary("DUMP", "synced"))
    load(primary, "BF", "loaded", dump(primary, "BF", "synced"))
    replica.catch_up(primary)
    assert all(info(replica, "BF", key)["Capacity"] == 1_000_000 for key in ("synced", "copied", "restored", "loaded"))
