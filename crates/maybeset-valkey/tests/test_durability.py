"""Replicas, restarts and crashes keep every acknowledged item, and give strangers the same answers."""

import signal
import time

import pytest
import redis
from redis import ResponseError
from servers import FILTERS, SAMPLES, Writer, ask, dump, fill_all, items, reserve_all, state, until

OTHER_SETTINGS = {
    "maybeset.bf-error-rate": 0.2,
    "maybeset.bf-initial-size": 7,
    "maybeset.cf-initial-size": 99_999,
    "maybeset.max-filter-size": "64kb",
}
HALF = (SAMPLES / "bloom-int.mbs").read_bytes()


def start_loading(server):
    server("BF.LOADCHUNK", "half", 200, HALF[:200])


def finish_loading(server):
    with pytest.raises(ResponseError, match="still being loaded"):
        server("BF.EXISTS", "half", 7)
    server("BF.LOADCHUNK", "half", len(HALF), HALF[200:])
    assert server("BF.EXISTS", "half", 7)


def test_a_replica_and_a_failover(start):
    primary, early, late = start(), start(**OTHER_SETTINGS), start(**{"repl-diskless-load": "swapdb"})
    early.follow(primary)
    reserve_all(primary)
    start_loading(primary)
    writer = Writer(primary.connect().execute_command)
    late.follow(primary)
    writer.go_on()
    members = writer.stop()
    assert not writer.error
    primary("CF.COMPACT", "tuned")
    for replica in (early, late):
        replica.catch_up(primary)
        assert state(replica, members) == state(primary, members)
    assert all(dump(early, family, key) == dump(primary, family, key) for key, (family, _) in FILTERS.items())
    with pytest.raises(redis.ReadOnlyError):
        early("BF.ADD", "default", "x")

    primary("FAILOVER", "TO", "127.0.0.1", late.port)
    until(lambda: late.client.info("replication")["role"] == "master")
    until(lambda: primary.client.info("replication")["master_failover_state"] == "no-failover")
    fill_all(late, len(members), len(members) + 30_000)
    finish_loading(late)
    members = items(0, len(members) + 30_000)
    for replica in (primary, early):
        replica.catch_up(late)
        assert state(replica, members) == state(late, members)
        assert replica("BF.EXISTS", "half", 7)


def test_a_restart_from_a_snapshot(server):
    reserve_all(server)
    fill_all(server, 0, 29_500)  # The default cuckoo filter has just begun to double.
    start_loading(server)
    server.in_background("BGSAVE")
    before = state(server, items(0, 29_500))
    fill_all(server, 29_500, 70_000)
    after = state(server, items(0, 70_000))
    server.restart()
    assert state(server, items(0, 29_500)) == before
    fill_all(server, 29_500, 70_000)
    assert state(server, items(0, 70_000)) == after
    finish_loading(server)


@pytest.mark.parametrize("preamble", ["yes", "no"])
def test_a_restart_from_a_rewritten_log(start, preamble):
    server = start(appendonly="yes", **{"aof-use-rdb-preamble": preamble})
    reserve_all(server)
    start_loading(server)
    writer = Writer(server.connect().execute_command)
    server.in_background("BGREWRITEAOF")
    writer.go_on()
    members = writer.stop()
    assert not writer.error
    before = state(server, members)
    server.restart(**OTHER_SETTINGS)
    assert state(server, members) == before
    finish_loading(server)


def test_a_kill_under_load(start):
    server = start(appendonly="yes", appendfsync="always")
    reserve_all(server)
    writer = Writer(server.connect().execute_command)
    server.kill()
    members = writer.stop()
    assert isinstance(writer.error, redis.ConnectionError)
    server.start()
    state(server, members)  # It checks that every member is found.


def test_items_expire_on_a_replica_while_only_reads_come(start):
    primary, replica = start(), start()
    replica.follow(primary)
    primary("BF.INSERT", "f", "WINDOW", 1, "ITEMS", "a")
    until(lambda: replica("EXISTS", "f") and not replica("BF.EXISTS", "f", "a"))
    assert primary("BF.EXISTS", "f", "a") == replica("BF.CARD", "f") == 0

    # With nothing left to expire, the primary falls silent. A later replica has only the snapshot to go by.
    def is_silent():
        before = primary.client.info("persistence")["rdb_changes_since_last_save"]
        time.sleep(0.4)
        return primary.client.info("persistence")["rdb_changes_since_last_save"] == before

    until(is_silent)
    late = start()
    late.follow(primary)
    assert late("BF.EXISTS", "f", "a") == 0


def test_a_replica_learns_the_time_to_which_loading_moved_a_filter(start):
    old, new = start(), start()
    old("BF.INSERT", "f", "WINDOW", 8, "ITEMS", "a")
    # What follows must come early in a later tick, so that the add itself moves no clock.
    time.sleep(2.1 - time.time() % 1)
    new.follow(old)
    new("REPLICAOF", "NO", "ONE")
    old.follow(new)
    new("BF.ADD", "f", "b")
    old.catch_up(new)
    assert dump(old, "BF", "f") == dump(new, "BF", "f")


def test_a_replica_never_reads_its_own_clock(start):
    primary, replica = start(), start()
    replica.follow(primary)
    primary("BF.INSERT", "f", "WINDOW", 3, "ITEMS", "a")
    until(lambda: replica("EXISTS", "f"))
    primary.process.send_signal(signal.SIGSTOP)
    time.sleep(4)
    assert replica("BF.EXISTS", "f", "a") == 1
    replica("REPLICAOF", "NO", "ONE")
    assert replica("BF.EXISTS", "f", "a") == 0


def test_a_replay_never_reads_its_own_clock(start):
    server = start(appendonly="yes")
    server("BF.RESERVE", "f", 0.01, 100, "WINDOW", 1)
    for number in range(40):
        server("BF.MADD", "f", *items(100 * number, 100 * number + 150))
        time.sleep(0.05)
    before = dump(server, "BF", "f")
    until(lambda: server("BF.CARD", "f") == 0)
    server.restart()
    assert dump(server, "BF", "f") == before
    assert not any(ask(server, "BF", "f", items(0, 4000)))


def test_the_clock_keeps_quiet_while_writes_are_paused(start):
    primary, replica = start(), start()
    replica.follow(primary)
    primary("BF.INSERT", "f", "WINDOW", 1, "ITEMS", "a")
    primary("CLIENT", "PAUSE", 60_000, "WRITE")
    until(lambda: not primary("BF.EXISTS", "f", "a"))
    primary("CLIENT", "UNPAUSE")
    until(lambda: replica("EXISTS", "f") and not replica("BF.EXISTS", "f", "a"))


def test_transactions_and_scripts_are_replicated(start):
    primary, replica = start(), start(**OTHER_SETTINGS)
    replica.follow(primary)
    primary("EVAL", "redis.call('BF.INSERT', KEYS[1], 'WINDOW', 60, 'ITEMS', 'a')", 1, "scripted")
    primary.client.pipeline().execute_command("BF.ADD", "queued", "a").execute()
    replica.catch_up(primary)
    assert all(dump(replica, "BF", key) == dump(primary, "BF", key) for key in ("scripted", "queued"))


def test_a_replica_is_sent_the_items_that_were_stored(start):
    server = start(appendonly="yes", appendfsync="always")
    server("CF.ADDNX", "f", "old")
    assert server("CF.INSERTNX", "f", "ITEMS", "old", "new", "new") == [0, 1, 0]
    log = b"".join(path.read_bytes() for path in server.folder.glob("appendonlydir/*.incr.aof")).lower()
    assert (log.count(b"old"), log.count(b"new"), log.count(b"nx")) == (1, 1, 0)
