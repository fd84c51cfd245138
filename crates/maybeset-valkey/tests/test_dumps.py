"""Dumps are files, and a damaged one is an error."""

import contextlib
import csv
import random
import subprocess
import uuid

import pytest
import xxhash
from redis import ResponseError
from servers import COMMAND, FILTERS, SAMPLES, add, ask, chunks, dump, fill_all, info, items, load, reserve_all

TEXTS = [("abcdefghijklmnopqrstuvwxyz" * 12)[:length] for length in range(1, 301)]
KINDS = sorted(path.name.removesuffix("-text.mbs") for path in SAMPLES.glob("*-text.mbs"))


def sample(name):
    return (SAMPLES / f"{name}.mbs").read_bytes()


def with_checksum(file):
    return file[:-8] + xxhash.xxh3_64_intdigest(file[:-8]).to_bytes(8, "little")


def with_crc(payload):
    """A DUMP ends with its CRC-64/Jones."""
    crc = 0
    for byte in payload[:-8]:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x95AC9329AC4BC9B5 * (crc & 1)
    return payload[:-8] + crc.to_bytes(8, "little")


def damaged(chance, file):
    file = bytearray(file)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at = chance.randrange(min(len(file), chance.choice([200, 400, len(file)])))
        file[at] = chance.choice([0, 1, 255, file[at] ^ 1 << chance.randrange(8)])
    return bytes(file)


def test_every_kind_of_file_is_served_and_comes_back_the_same(server):
    assert len(KINDS) >= 7
    for kind in KINDS:
        for name, members, step in ((f"{kind}-text", TEXTS, 1 << 20), (f"{kind}-int", range(-150, 150), 7)):
            load(server, "BF", name, sample(name), step)
            # Whether an expiring filter's keys are live depends on today's date.
            if kind != "expiring":
                assert all(ask(server, "BF", name, members)), name
                assert 270 < server("BF.CARD", name) < 350
            assert dump(server, "BF", name) == sample(name)


def test_a_loaded_filter_takes_changes(server):
    for kind in ("counting", "cuckoo", "growing"):
        load(server, "CF", kind, sample(f"{kind}-int"))
        assert (server("CF.DEL", kind, " 12"), server("CF.EXISTS", kind, 12), server("CF.ADD", kind, 12)) == (1, 0, 1)
    with pytest.raises(ResponseError, match="bloom filter cannot delete"):
        load(server, "CF", "bloom", sample("bloom-int"))
    load(server, "BF", "bloom", sample("bloom-int"))
    *accepted, refusal = add(server, "BF", "bloom", range(1000, 2000))
    assert "full" in str(refusal) and all(ask(server, "BF", "bloom", range(1000, 1000 + len(accepted))))


def test_a_frozen_filter_is_read_only(server):
    build = [COMMAND, "build", "--kind", "frozen", "-o", "-"]
    file = subprocess.run(build, input="\n".join(TEXTS).encode(), check=True, capture_output=True).stdout
    load(server, "BF", "f", file, 100)
    assert all(ask(server, "BF", "f", TEXTS)) and server("BF.CARD", "f") == len(TEXTS)
    with pytest.raises(ResponseError, match="frozen"):
        server("BF.ADD", "f", "new")
    assert dump(server, "BF", "f") == file


def test_items_go_through_the_key_type(server):
    with open(SAMPLES / "keys.csv") as lines:
        rows = list(csv.DictReader(lines))
    for name in ("uuid", "ip", "time", "date", "decimal", "int128", "time-of-day"):
        load(server, "BF", name, sample(f"keys-{name}"))
        assert all(ask(server, "BF", name, [row[name] for row in rows if row[name]])), name
    assert server("BF.EXISTS", "uuid", uuid.UUID(rows[0]["uuid"]).bytes) == 1
    with pytest.raises(ResponseError, match="address"):
        server("BF.MADD", "ip", "192.0.2.99", "nonsense")
    assert server("BF.EXISTS", "ip", "192.0.2.99") == 0
    load(server, "BF", "pair", sample("keys-pair"))
    with pytest.raises(ResponseError, match="key encoding"):
        server("BF.EXISTS", "pair", "ann")


def test_a_dump_in_the_middle_of_a_doubling_continues_alike(server):
    server("CF.RESERVE", "f", 400_000)
    add(server, "CF", "f", items(0, 471_859 + 5))  # five past the count at which it doubles
    server("RESTORE", "restored", 0, server("DUMP", "f"))
    pieces = list(chunks(server, "CF", "f"))
    assert len(pieces) == 3
    for piece in pieces:
        server("CF.LOADCHUNK", "loaded", *piece)
    for key in ("f", "restored", "loaded"):
        add(server, "CF", key, items(500_000, 510_000))
    assert dump(server, "CF", "f") == dump(server, "CF", "restored") == dump(server, "CF", "loaded")


def test_a_change_during_a_dump_is_an_error(server):
    server("BF.RESERVE", "f", 0.01, 2_000_000)
    end, first = server("BF.SCANDUMP", "f", 0)
    add(server, "BF", "f", items(0, 100))
    with pytest.raises(ResponseError, match="changed during the dump"):
        server("BF.SCANDUMP", "f", end)
    # Another client's dump hides the change from this one, but not from the checksum.
    _, *rest = chunks(server, "BF", "f")
    with pytest.raises(ResponseError, match="checksum"):
        load(server, "BF", "g", first + b"".join(chunk for _, chunk in rest))


def test_chunks_can_be_asked_in_any_order(server):
    server("BF.RESERVE", "f", 0.01, 2_000_000)
    add(server, "BF", "f", items(0, 1000))
    server("COPY", "f", "g")
    file = dump(server, "BF", "f")
    for offset in (len(file) - 3, 5, len(file) - 100, 0):
        assert server("BF.SCANDUMP", "g", offset)[1] == file[offset:][: 1 << 20]


def test_a_half_loaded_filter_never_answers(server):
    file = sample("growing-text")
    for family in ("BF", "CF"):
        server(f"{family}.LOADCHUNK", family, 200, file[:200])
    server("COPY", "BF", "copy")
    server("RESTORE", "restored", 0, server("DUMP", "BF"))
    commands = [f"BF.{name} {key} a" for name in ("EXISTS", "MEXISTS", "ADD") for key in ("BF", "copy", "restored")]
    for command in [*commands, "BF.CARD BF", "BF.SCANDUMP BF 0", "CF.COUNT CF a", "CF.DEL CF a", "CF.COMPACT CF"]:
        with pytest.raises(ResponseError, match="still being loaded"):
            server(*command.split())
    for key in ("BF", "copy", "restored"):
        server("BF.LOADCHUNK", key, len(file), file[200:])
        assert all(ask(server, "BF", key, TEXTS))


def test_wrong_chunks_are_errors_that_change_nothing(server):
    file = sample("bloom-text")
    server("BF.LOADCHUNK", "f", 200, file[:200])
    for key, end, chunk, message in [
        ("f", 400, file[300:400], "missing or out of order"),
        ("f", 200, file[100:200], "missing or out of order"),
        ("f", len(file) + 1, file[200:] + b"x", "more follow"),
        ("f", len(file), file[200:-1] + b"x", "checksum"),
        ("f", 9, b"something", "not a maybeset file"),
        ("f", 200, b"", "empty"),
        ("g", 400, file[300:400], "missing or out of order"),
        ("g", 1, bytes(73), "from RedisBloom"),
    ]:
        with pytest.raises(ResponseError, match=message):
            server("BF.LOADCHUNK", key, end, chunk)
    server("BF.LOADCHUNK", "f", len(file), file[200:])
    assert dump(server, "BF", "f") == file and not server("EXISTS", "g")
    with pytest.raises(ResponseError, match="item exists"):
        load(server, "BF", "f", file)


def exercise(server, family, key):
    """Uses a filter that may be forged. Any error will do, but no crash or panic, which the fixture looks for."""
    commands = [("INSERT", "ITEMS", *range(400)), ("MEXISTS", 1, 2), ("INFO",), ("DEBUG",), ("SCANDUMP", 0)]
    for name, *arguments in commands + [("DEL", 1), ("COMPACT",)] * (family == "CF"):
        with contextlib.suppress(ResponseError):
            server(f"{family}.{name}", key, *arguments)
    server("DUMP", key)


def test_damaged_and_forged_files(server):
    server("BF.INSERT", "window", "WINDOW", 60, "CAPACITY", 10, "ITEMS", *range(300))
    files = [dump(server, "BF", "window")] + [path.read_bytes() for path in sorted(SAMPLES.glob("*-*t.mbs"))]
    chance, forgeries = random.Random(2), 0
    for _ in range(1500):
        file, family = chance.choice(files), chance.choice(["BF", "BF", "CF"])
        if (changed := damaged(chance, file)) == file:
            continue
        with pytest.raises(ResponseError):
            load(server, family, "f", changed, chance.choice([1 << 20, 300]))
            info(server, family, "f")
        server("DEL", "f")
        with contextlib.suppress(ResponseError):
            load(server, family, "f", with_checksum(changed))
            info(server, family, "f")
            forgeries += 1
            exercise(server, family, "f")
        server("DEL", "f")
    assert forgeries > 100


def test_damaged_restores(server):
    reserve_all(server)
    fill_all(server, 0, 150)
    server("BF.LOADCHUNK", "half", 200, sample("bloom-text")[:200])
    payloads = [(FILTERS[key][0], server("DUMP", key)) for key in ("default", "expiring", "growing")]
    chance, refused = random.Random(3), 0
    for family, payload in payloads:
        assert with_crc(payload) == payload
        for end in range(10, len(payload) - 11, 23):
            with pytest.raises(ResponseError, match="Bad data format"):
                server("RESTORE", "f", 0, with_crc(payload[:end] + payload[-10:]))
        for original in [payload] * 200 + [server("DUMP", "half")] * 20:
            # The first ten bytes are the server's own, and name the type.
            changed = original[:10] + damaged(chance, original[10:-10]) + original[-10:]
            try:
                server("RESTORE", "f", 0, with_crc(changed), "REPLACE")
            except ResponseError:
                refused += 1
            else:
                exercise(server, family, "f")
        server("DEL", "f")
    assert refused > 300
