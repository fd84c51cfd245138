"""replies.jsonl has RedisBloom's replies, as they were on the wire. Each case starts from an empty database."""

import json
import re
import socket
from pathlib import Path

import pytest

RECORDS = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").read_text().splitlines()]


def exchange(wire, words):
    """The exact bytes of a reply, which end where that of a following PING starts."""
    request = f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
    wire.sendall(f"{request}PING\r\n".encode())
    reply = b""
    while not reply.endswith(b"+PONG\r\n"):
        more = wire.recv(1 << 16)
        assert more, "the server has gone"
        reply += more
    return reply.decode().removesuffix("+PONG\r\n")


def shape(reply):
    ours = reply.replace("MBbloom--", "mbs-bloom").replace("MBbloomCF", "mbscuckoo")
    return re.sub(r"(\+Size|\+Number of buckets)\r\n:\d+", r"\1", ours)


@pytest.mark.parametrize("protocol", ["2", "3"])
def test_the_recorded_replies(server, protocol):
    with socket.create_connection(("127.0.0.1", server.port)) as wire:
        exchange(wire, ["HELLO", protocol])
        case = None
        for record in RECORDS:
            if record["case"] != case:
                case = record["case"]
                exchange(wire, ["FLUSHALL"])
            found, expected = exchange(wire, record["command"]), record[f"resp{protocol}"]
            if case == "shapes":
                found, expected = shape(found), shape(expected)
            assert found == expected, record["command"]
