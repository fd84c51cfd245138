"""Servers that the tests start on loopback, and what the tests do to them."""

import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import redis

ROOT = Path(__file__).parents[3]
MODULE = Path(os.environ.get("MAYBESET_MODULE", ROOT / "target/debug/libmaybeset_valkey.so")).resolve()
COMMAND = Path(os.environ.get("MAYBESET_COMMAND", ROOT / "target/debug/maybeset")).resolve()
PROGRAMS = {
    "valkey": os.environ.get("VALKEY_SERVER", "valkey-server"),
    "redis": os.environ.get("REDIS_SERVER", "redis-server"),
}
SAMPLES = ROOT / "crates/maybeset/tests/samples"

# One key for each way that a filter can be made, with its family and the rest of its RESERVE.
FILTERS = {
    "default": ("BF", None),
    "reserved": ("BF", (0.02, 500_000)),
    "nonscaling": ("BF", (0.02, 500_000, "NONSCALING")),
    "expiring": ("BF", (0.02, 1000, "WINDOW", 3600)),
    "growing": ("CF", None),
    "tuned": ("CF", (5000, "BUCKETSIZE", 4, "MAXITERATIONS", 7, "EXPANSION", 3, "ERROR", 0.02)),
    "fixed": ("CF", (500_000, "EXPANSION", 0)),
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


class Server:
    def __init__(self, program, folder, settings):
        folder.mkdir()
        self.program, self.folder, self.port = program, folder, free_port()
        self.settings = {"save": "", "repl-diskless-sync-delay": 0, **settings}
        self.start()

    def start(self):
        fixed = {"bind": "127.0.0.1", "port": self.port, "logfile": "log", "loadmodule": MODULE}
        lines = [f'{name} "{value}"' for name, value in {**fixed, **self.settings}.items()]
        (self.folder / "conf").write_text("\n".join(lines))
        self.process = subprocess.Popen([self.program, self.folder / "conf"], cwd=self.folder)
        self.client = self.connect()
        until(self.is_ready)

    def connect(self, **options):
        # A command that was retried would hide a crash, and add its items twice.
        once = redis.retry.Retry(redis.backoff.NoBackoff(), 0)
        return redis.Redis("127.0.0.1", self.port, **{"protocol": 2, "retry": once, "socket_timeout": 120, **options})

    def is_ready(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self, **settings):
        self("SHUTDOWN", "NOSAVE", closes=True)
        self.process.wait()
        self.settings.update(settings)
        self.start()

    def __call__(self, *words, closes=False):
        try:
            return self.client.execute_command(*words)
        except redis.ConnectionError:
            if not closes:
                raise

    def follow(self, primary):
        self("REPLICAOF", "127.0.0.1", primary.port)
        self.catch_up(primary)

    def catch_up(self, primary):
        until(lambda: self.client.info("replication")["master_link_status"] == "up")
        offset = primary.client.info("replication")["master_repl_offset"]
        until(lambda: self.client.info("replication")["slave_repl_offset"] >= offset)

    def in_background(self, command):
        """Runs BGSAVE or BGREWRITEAOF to its end."""
        jobs = ("rdb_bgsave_in_progress", "aof_rewrite_in_progress", "aof_rewrite_scheduled")
        self(command)
        until(lambda: not any(map(self.client.info("persistence").get, jobs)))
        state = self.client.info("persistence")
        assert state["rdb_last_bgsave_status"] == state["aof_last_bgrewrite_status"] == "ok"


def items(start, end):
    return [f"item-{number}" for number in range(start, end)]


STRANGERS = [f"stranger-{number}" for number in range(20_000)]


def add(run, family, key, some):
    return run(f"{family}.INSERT", key, "ITEMS", *some)


def ask(run, family, key, some):
    return run(f"{family}.MEXISTS", key, *some)


def info(run, family, key):
    fields = run(f"{family}.INFO", key)
    return dict(zip(map(bytes.decode, fields[::2]), fields[1::2], strict=True))


def chunks(run, family, key):
    iterator, chunk = run(f"{family}.SCANDUMP", key, 0)
    while iterator:
        yield iterator, chunk
        iterator, chunk = run(f"{family}.SCANDUMP", key, iterator)


def dump(run, family, key):
    return b"".join(chunk for _, chunk in chunks(run, family, key))


def load(run, family, key, file, step=1 << 20):
    for start in range(0, len(file), step):
        run(f"{family}.LOADCHUNK", key, min(start + step, len(file)), file[start : start + step])


def reserve_all(run, prefix=""):
    for key, (family, arguments) in FILTERS.items():
        if arguments:
            run(f"{family}.RESERVE", prefix + key, *arguments)


def fill_all(run, start, end, prefix=""):
    """Adds some items to each filter, and churns the cuckoo ones with others."""
    for key, (family, _) in FILTERS.items():
        assert set(add(run, family, prefix + key, items(start, end))) <= {0, 1}
        if family == "CF":
            passing = [f"passing-{start}-{number}" for number in range(3)] * 10
            add(run, family, prefix + key, passing)
            assert all(run("CF.DEL", prefix + key, item) for item in passing[:12])
            run("CF.INSERTNX", prefix + key, "ITEMS", f"once-{start}", f"once-{start}")


def state(run, members, prefix=""):
    """Checks that each filter has the members, and returns all else that a client can learn of it."""
    found = {}
    for key, (family, _) in FILTERS.items():
        assert all(ask(run, family, prefix + key, members)), key
        found[key] = ask(run, family, prefix + key, STRANGERS), {**info(run, family, prefix + key), "Size": None}
    assert any(any(answers) for answers, _ in found.values()), "the comparison needs some false positives"
    return found


class Writer(threading.Thread):
    """Adds to every filter until it is stopped or its server dies. `done` items have been acknowledged."""

    def __init__(self, run, prefix=""):
        super().__init__(daemon=True)
        self.send, self.prefix, self.done, self.stopping, self.error = run, prefix, 0, False, None
        self.start()
        self.go_on()

    def run(self):
        try:
            while not self.stopping:
                fill_all(self.send, self.done, self.done + 100, self.prefix)
                self.done += 100
        except Exception as error:
            self.error = error

    def go_on(self):
        target = self.done + 2000
        until(lambda: self.done >= target or self.error)
        assert not self.error

    def stop(self):
        self.stopping = True
        self.join()
        return items(0, self.done)
