"""The commands, beyond the recorded replies, and their place among the server's own."""

import random

import pytest
import redis
from redis import ResponseError
from servers import FILTERS, STRANGERS, add, ask, fill_all, info, items, reserve_all, state, until


@pytest.mark.parametrize("protocol", [2, 3])
def test_the_python_client_works_unchanged(server, protocol):
    client = server.connect(protocol=protocol)
    bf, cf = client.bf(), client.cf()
    assert bf.create("b", 0.001, 1000, expansion=4)
    assert (bf.add("b", "x"), bf.madd("b", "x", "y"), bf.insert("b", ["z"], noCreate=True)) == (1, [0, 1], [1])
    assert (bf.exists("b", "x"), bf.mexists("b", "y", "no"), bf.card("b")) == (1, [1, 0], 3)
    assert cf.create("c", 1000, expansion=2, bucket_size=4, max_iterations=9)
    assert (cf.add("c", "x"), cf.addnx("c", "x"), cf.insert("c", ["x"]), cf.insertnx("c", "xy")) == (1, 0, [1], [0, 1])
    assert (cf.count("c", "x"), cf.delete("c", "y"), cf.mexists("c", "x", "y")) == (2, 1, [1, 0])
    if protocol == 2:
        assert (bf.info("b").expansionRate, bf.info("b").insertedNum) == (4, 3)
        facts = cf.info("c")
        assert (facts.bucketSize, facts.maxIteration, facts.insertedNum, facts.deletedNum) == (4, 9, 2, 1)
    for family, key in ((bf, "b"), (cf, "c")):
        assert family.loadchunk(f"{key}2", *family.scandump(key, 0))
        assert family.mexists(f"{key}2", "x", "no") == [1, 0]


@pytest.mark.parametrize("family", ["BF", "CF"])
def test_a_default_filter_grows_and_keeps_its_rate(server, family):
    for start in range(0, 300_000, 50_000):
        assert set(add(server, family, "f", items(start, start + 50_000))) <= {0, 1}
        assert sum(ask(server, family, "f", STRANGERS)) < 0.01 * len(STRANGERS)
    assert all(ask(server, family, "f", items(0, 300_000)))


def test_small_filters_are_small(server):
    for family, most in (("BF", 2 * 264), ("CF", 2 * 1104)):
        server(f"{family}.ADD", family, "a")
        reported, before = server.client.memory_usage(family), server.client.info("memory")["used_memory"]
        server("EVAL", f"for i = 1, 20000 do redis.call('{family}.ADD', '{family}' .. i, 'a') end", 0)
        taken = (server.client.info("memory")["used_memory"] - before) / 20_000
        assert reported <= most and 0.8 * reported < taken < 1.25 * reported


def test_repeats_cost_almost_nothing(server):
    add(server, "CF", "f", ["hot"] * 100_000)
    assert server("CF.COUNT", "f", "hot") == 100_000
    assert server.client.memory_usage("f") < 2000


def test_items_are_any_bytes(server):
    odd = [b"", b"\0", b"\xff\r\n", b"x" * (1 << 20)]
    assert add(server, "BF", b"\0key", odd) == [1] * 4
    assert ask(server, "BF", b"\0key", [*odd, b"\0\0"]) == [1, 1, 1, 1, 0]


def test_a_full_cuckoo_filter_answers_for_each_item(server):
    server("CF.RESERVE", "f", 4, "EXPANSION", 0, "ERROR", 1e-6)
    assert add(server, "CF", "f", "abcdef") == [1, 1, 1, 1, -1, -1]
    assert server("CF.INSERTNX", "f", "ITEMS", *"axbx") == [0, -1, 0, -1]
    with pytest.raises(ResponseError, match=r"^Filter is full$"):
        server("CF.ADD", "f", "x")
    assert (server("CF.DEL", "f", "a"), server("CF.ADDNX", "f", "x")) == (1, 1)


def test_compact_shrinks_the_table(server):
    add(server, "CF", "f", items(0, 20_000))
    before = info(server, "CF", "f")["Size"]
    server("EVAL", "for i = 100, 19999 do redis.call('CF.DEL', KEYS[1], 'item-' .. i) end", 1, "f")
    server("CF.COMPACT", "f")
    assert info(server, "CF", "f")["Size"] < before / 8
    assert all(ask(server, "CF", "f", items(0, 100)))


def test_items_expire_unless_they_are_added_again(server):
    assert server("BF.INSERT", "f", "WINDOW", 1, "ERROR", 1e-6, "ITEMS", "old", "kept", "old") == [1, 1, 0]

    def old_has_gone():
        server("BF.ADD", "f", "kept")
        return not server("BF.EXISTS", "f", "old")

    until(old_has_gone)
    assert (server("BF.EXISTS", "f", "kept"), server("BF.CARD", "f")) == (1, 1)
    until(lambda: server("BF.CARD", "f") == 0)
    assert server("BF.ADD", "f", "kept") == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("BF.RESERVE f 0.01 10 WINDOW 0", "whole number of seconds"),
        ("BF.RESERVE f 0.01 10 WINDOW 99999999999", "a hundred years"),
        ("BF.RESERVE f 0.01 10 WINDOW 5 NONSCALING", "cannot be nonscaling"),
        ("BF.RESERVE f 1e-300 10", "rate is too low"),
        ("BF.RESERVE f 0.01 10 WHAT", "Unknown argument"),
        ("CF.RESERVE f 10 ERROR 1", "error rate must be"),
        ("BF.SCANDUMP f -1", "iterator must be"),
        ("MAYBESET.CLOCK 5", "only for replicas"),
        ("MAYBESET.ADVANCE f 5", "only for replicas"),
        ("CONFIG SET maybeset.bf-error-rate 1", "above 0 and below 1"),
    ],
)
def test_bad_arguments_name_their_cause(server, command, message):
    with pytest.raises(ResponseError, match=message):
        server(*command.split())
    assert server("DBSIZE") == 0


def test_random_arguments_crash_nothing(server):
    chance = random.Random(1)
    names = sorted(server.client.command_list(module="maybeset"))
    words = "ITEMS CAPACITY ERROR EXPANSION WINDOW NONSCALING NOCREATE BUCKETSIZE MAXITERATIONS".split()  # noqa: SIM905
    words += ["", 0, 1, 4, 100, -1, 0.5, 0.9999999999, 1e-12, 5e-324, "inf", 2**63 - 1, 2**64 - 1, b"\x89MBS"]
    pipeline = server.client.pipeline(transaction=False)
    for _ in range(30_000):
        pipeline.execute_command(
            chance.choice(names), chance.randrange(3000), *chance.choices(words, k=chance.randrange(5))
        )
    replies = pipeline.execute(raise_on_error=False)
    assert len(names) == 28 and sum(not isinstance(reply, Exception) for reply in replies) > 1000


def test_the_settings_shape_new_filters(start):
    server = start(**{"maybeset.bf-error-rate": 0.001, "maybeset.bf-initial-size": 700})
    server("CONFIG", "SET", "maybeset.cf-initial-size", 100_000)
    server("BF.ADD", "b", "a")
    server("CF.ADD", "c", "a")
    assert server("BF.DEBUG", "b")[1].endswith(b"capacity:700 ratio:0.001")
    assert server("CF.DEBUG", "c").startswith(b"items:1 deletes:0 kind:growing")
    assert info(server, "CF", "c")["Number of buckets"] == 32768
    assert server.client.config_get("maybeset.bf-error-rate") == {"maybeset.bf-error-rate": "0.001"}


def test_copy_and_restore_make_equal_and_separate_filters(server):
    reserve_all(server)
    fill_all(server, 0, 30_000)
    for key in FILTERS:
        server("COPY", key, f"copy-{key}")
        server("RESTORE", f"restored-{key}", 0, server("DUMP", key))
    before = state(server, items(0, 30_000))
    fill_all(server, 30_000, 60_000)
    for prefix in ("copy-", "restored-"):
        assert state(server, items(0, 30_000), prefix) == before
        fill_all(server, 30_000, 60_000, prefix)
        assert state(server, items(0, 60_000), prefix) == state(server, items(0, 60_000))


def test_a_large_filter_is_counted_and_freed_lazily(server):
    def used():
        return server.client.info("memory")["used_memory"]

    before = used()
    server("BF.RESERVE", "f", 0.01, 10_000_000)
    assert 13e6 < server.client.memory_usage("f") < 14e6 and used() > before + 13e6
    with open(f"/proc/{server.process.pid}/smaps") as mappings:
        assert not any(line.startswith("VmFlags") and " hg" in line for line in mappings)
    server("UNLINK", "f")
    until(lambda: server.client.info("memory")["lazyfreed_objects"] == 1 and used() < before + 1e6)


def test_watch_sees_only_real_changes(server):
    def survives(*command):
        with server.client.pipeline() as transaction:
            transaction.watch("b", "c")
            server(*command)
            transaction.multi()
            try:
                return transaction.ping().execute() == [True]
            except redis.WatchError:
                return False

    for change in ("BF.ADD b x", "BF.ADD b y", "CF.RESERVE c 10", "CF.ADD c x", "CF.ADD c y", "CF.DEL c y"):
        assert not survives(*change.split())
    for other in ("BF.ADD b x", "BF.EXISTS b x", "CF.ADDNX c x", "CF.DEL c y", "BF.SCANDUMP b 0"):
        assert survives(*other.split())


def test_keyspace_events(server):
    server("CONFIG", "SET", "notify-keyspace-events", "Kd")
    with server.client.pubsub() as listener:
        listener.psubscribe("__keyspace@0__:*")
        listener.get_message(timeout=60)
        for command in ("BF.ADD b x", "BF.ADD b x", "CF.RESERVE c 9", "CF.ADD c x", "CF.DEL c x", "CF.COMPACT c"):
            server(*command.split())
        server("BF.LOADCHUNK", "d", *server("BF.SCANDUMP", "b", 0))
        events = [listener.get_message(timeout=60)["data"].decode() for _ in range(7)]
    assert events == ["bf.reserve", "bf.add", "cf.reserve", "cf.add", "cf.del", "cf.compact", "bf.loadchunk"]


def test_access_rules(server):
    def may(rules, *command):
        server("ACL", "SETUSER", "ann", "reset", "on", "nopass", *rules.split())
        return server("ACL", "DRYRUN", "ann", *command) in (b"OK", "OK", True)

    assert may("+@all %R~f", "BF.MEXISTS", "f", "a", "b") and not may("+@all %R~f", "BF.ADD", "f", "a")
    assert not may("+@all ~f", "CF.EXISTS", "g", "a")
    if server.client.info("server")["redis_version"].startswith("7.0"):
        return
    assert may("+@read ~*", "CF.COUNT", "f", "a") and not may("+@read ~*", "CF.DEL", "f", "a")
    assert may("+@bloom ~*", "BF.ADD", "f", "a") and not may("+@bloom ~*", "CF.ADD", "f", "a")
    assert may("+@cuckoo ~*", "CF.ADD", "f", "a") and not may("+@all -@write ~*", "BF.ADD", "f", "a")
