"""A cluster of three nodes moves a slot while its filters are written to."""

import itertools
import time

import pytest
import redis
from servers import FILTERS, Writer, fill_all, free_port, reserve_all, state, until

PREFIX = "{moving}"


def form_cluster(start):
    nodes = [start(**{"cluster-enabled": "yes", "cluster-port": free_port()}) for _ in range(3)]
    for node, (first, end) in zip(nodes, itertools.pairwise([0, 5000, 10_000, 16_384]), strict=True):
        node("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
        node("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, nodes[0].settings["cluster-port"])
    until(lambda: all(b"cluster_state:ok" in node("CLUSTER", "INFO") for node in nodes))
    until(lambda: all(node("CLUSTER", "NODES").count(b"master") == 3 for node in nodes))
    return nodes


def move_by_keys(nodes, source, target, slot, writer):
    source_id, target_id = source("CLUSTER", "MYID"), target("CLUSTER", "MYID")
    target("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    for key in source("CLUSTER", "GETKEYSINSLOT", slot, 100):
        source("MIGRATE", "127.0.0.1", target.port, key, 0, 60_000)
        time.sleep(0.05)
    writer.go_on()
    for node in (target, *nodes):
        node("CLUSTER", "SETSLOT", slot, "NODE", target_id)


def move_at_once(nodes, source, target, slot, writer):
    source("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", slot, slot, "NODE", target("CLUSTER", "MYID"))
    until(lambda: b"success" in source("CLUSTER", "GETSLOTMIGRATIONS")[0])


@pytest.mark.parametrize("move", [move_by_keys, move_at_once])
def test_a_slot_moves_while_it_is_written_to(start, flavour, move):
    if move is move_at_once and flavour != "valkey":
        pytest.skip("only Valkey has this command")
    nodes = form_cluster(start)
    cluster = redis.RedisCluster("127.0.0.1", nodes[0].port, protocol=2, socket_timeout=120)
    slot, owner = cluster.keyslot(PREFIX), cluster.get_node_from_key(PREFIX).port
    source, target, _ = sorted(nodes, key=lambda node: node.port != owner)
    # This one makes the source publish it during the move.
    source("BF.INSERT", PREFIX + "brief", "WINDOW", 2, "ITEMS", "a")
    reserve_all(cluster.execute_command, PREFIX)
    writer = Writer(cluster.execute_command, PREFIX)
    move(nodes, source, target, slot, writer)
    writer.go_on()
    members = writer.stop()
    assert not writer.error
    assert target("CLUSTER", "COUNTKEYSINSLOT", slot) == len(FILTERS) + 1

    # The same commands on one server give the same answers.
    alone = start()
    reserve_all(alone)
    for first in range(0, len(members), 100):
        fill_all(alone, first, first + 100)
    assert state(target, members, PREFIX) == state(alone, members)
    until(lambda: not target("BF.EXISTS", PREFIX + "brief", "a"))
