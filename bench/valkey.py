"""Measures a server's BF and CF commands, and prints the tables of docs/valkey.md.

    python bench/valkey.py 127.0.0.1:6379

It needs `pip install 'redis[hiredis]'`, and works on any module that has those commands. Use an idle server: it
writes one key, reads the server's command statistics, and lowers the slow log's threshold while it runs.
"""

import argparse
import contextlib
import itertools

import redis

KEY = "maybeset-bench"
BATCH = 1000
BLANK = b"########"
ITEMS = [BLANK + b":%03d" % number for number in range(BATCH)]
STRANGERS = 50_000_000  # the first batch that is never added
ADD = {"BF": ("BF.MADD", KEY), "CF": ("CF.INSERT", KEY, "ITEMS")}


def batches(client, words, numbers):
    """Sends a command with 1,000 items of 12 bytes for each number, and yields the replies."""
    connection = client.connection_pool.get_connection()
    try:
        template = b"".join(connection.pack_command(*words, *ITEMS))
        for number in numbers:
            connection.send_packed_command([template.replace(BLANK, b"%08d" % number)], check_health=False)
            yield connection.read_response()
    finally:
        client.connection_pool.release(connection)


def timed(client, words, numbers):
    """The server's nanoseconds for each item, and how many replies were 1 and how many were refusals."""

    def spent():
        stats = {name.lower(): row for name, row in client.info("commandstats").items()}
        return stats.get(f"cmdstat_{words[0].lower()}", {"usec": 0})["usec"]

    before, ones, refused = spent(), 0, 0
    for reply in batches(client, words, numbers):
        ones += reply.count(1)
        refused += BATCH - reply.count(1) - reply.count(0)
    return (spent() - before) * 1000 / (len(numbers) * BATCH), ones, refused


def size(client, family):
    fields = client.execute_command(f"{family}.INFO", KEY)
    return dict(zip(fields[::2], fields[1::2], strict=True))[b"Size"]


def fresh(client, reserve):
    client.unlink(KEY)
    if reserve:
        client.execute_command(reserve[0], KEY, *reserve[1:])


def speed(client, items, rounds):
    held, strangers = range(items // BATCH), range(STRANGERS, STRANGERS + items // BATCH)
    rows = [
        (f"BF reserved for {items:,} at 1%", "BF", ("BF.RESERVE", 0.01, items)),
        ("BF with defaults", "BF", None),
        (f"BF reserved for {items:,} with a `WINDOW`", "BF", ("BF.RESERVE", 0.01, items, "WINDOW", 3600)),
        (f"CF reserved for {items:,}", "CF", ("CF.RESERVE", items)),
        ("CF with defaults", "CF", None),
        ("CF reserved for 1,000 with `EXPANSION 2`", "CF", ("CF.RESERVE", 1000, "EXPANSION", 2)),
    ]
    print("| Filter | Floor (ns) | Add | Ask for members | Ask for others | Rate | Bits per item |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name, family, reserve in rows:
        times = []
        for _ in range(rounds):
            fresh(client, reserve)
            floor, _, _ = timed(client, ("SMISMEMBER", f"{KEY}-missing"), held)
            add, _, refused = timed(client, ADD[family], held)
            ask, found, _ = timed(client, (f"{family}.MEXISTS", KEY), held)
            miss, mistaken, _ = timed(client, (f"{family}.MEXISTS", KEY), strangers)
            if found < items - refused:
                raise SystemExit(f"{name}: {items - refused - found} items were lost")
            times.append((floor, add, ask, miss))
        floor, *best = map(min, zip(*times, strict=True))
        cells = " | ".join(f"{time:.0f} ns, {time / floor:.1f}x" for time in best)
        bits = f"refused {refused:,}" if refused else f"{size(client, family) * 8 / items:.1f}"
        print(f"| {name} | {floor:.1f} | {cells} | {mistaken / items:.2%} | {bits} |", flush=True)


def smallest(client):
    print("| Default filter with one item | `MEMORY USAGE` (bytes) |\n| --- | --- |")
    for family in ADD:
        fresh(client, None)
        client.execute_command(f"{family}.ADD", KEY, "a")
        print(f"| {family} | {client.memory_usage(KEY)} |")


@contextlib.contextmanager
def slow_log(client):
    """Logs each command that takes over half a millisecond, and then puts the settings back."""
    wanted = {"slowlog-log-slower-than": 500, "slowlog-max-len": 10_000}
    before = {name: client.execute_command("CONFIG", "GET", name)[1] for name in wanted}
    client.execute_command("CONFIG", "SET", *itertools.chain(*wanted.items()))
    try:
        yield
    finally:
        client.execute_command("CONFIG", "SET", *itertools.chain(*before.items()))


def slow_commands(client, after):
    """The id and the microseconds of each entry in the slow log since one id."""
    count = 16
    while len(entries := client.execute_command("SLOWLOG", "GET", count)) == count and entries[-1][0] > after:
        count *= 4
    return [(entry[0], entry[2], entry[3][0].decode().upper()) for entry in entries if entry[0] > after]


def growth(client, items):
    print(f"| Grown from the defaults to {items:,} items | Slowest command (ms) | Over 5 ms | Rate | Bits per item |")
    print("| --- | --- | --- | --- | --- |")
    for family, words in ADD.items():
        fresh(client, None)
        with slow_log(client):
            seen, times, refused = max(slow_commands(client, -1), default=[-1])[0], [500], 0
            for first in range(0, items // BATCH, 5000):
                refused += timed(client, words, range(first, min(first + 5000, items // BATCH)))[2]
                entries = slow_commands(client, seen)
                seen = max(entries, default=[seen])[0]
                times += [micros for _, micros, command in entries if command == words[0]]
        _, mistaken, _ = timed(client, (f"{family}.MEXISTS", KEY), range(STRANGERS, STRANGERS + 1000))
        bits = f"refused {refused:,}" if refused else f"{size(client, family) * 8 / items:.1f}"
        slow = sum(time > 5000 for time in times)
        print(f"| {family} | {max(times) / 1000:.1f} | {slow} | {mistaken / 1e6:.2%} | {bits} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("address", help="HOST:PORT, or a URL such as unix:///run/valkey.sock")
    parser.add_argument("--items", type=int, default=3_000_000, help="the items held in the speed table")
    parser.add_argument("--rounds", type=int, default=5, help="each time is the best of so many")
    parser.add_argument("--grow-to", type=int, default=100_000_000, help="the items in the last table, or 0")
    arguments = parser.parse_args()
    url = arguments.address if "://" in arguments.address else f"redis://{arguments.address}"
    client = redis.Redis.from_url(url, protocol=2, socket_timeout=None)
    if client.exists(KEY):
        raise SystemExit(f"the key {KEY} is in use: delete it first")
    try:
        speed(client, arguments.items, arguments.rounds)
        print()
        smallest(client)
        if arguments.grow_to:
            print()
            growth(client, arguments.grow_to)
    finally:
        client.unlink(KEY)


if __name__ == "__main__":
    main()
