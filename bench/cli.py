#!/usr/bin/env python3
"""Times the maybeset command beside huniq, poppy, jq, DuckDB and mawk, and prints a Markdown table.

Peers are found on PATH, and one that is missing is left out. docs/benchmarks/cli.md has the method.
"""

import argparse
import itertools
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = ["news", "shop", "blog", "docs", "video", "forum", "images", "search"]
AGENTS = ["Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", "curl/8.5.0"]
WORDS = ["the", "order", "was", "shipped", "to", "a", "café", "after", "payment", "failed", "twice,", "and", "then"]
# A JSON record is as long as this many URLs, and the sizes keep the inputs about equal.
URLS_PER_RECORD = 25


@dataclass
class Run:
    """One way to do a job, and what it has cost."""

    label: str
    command: list
    stdin: Path | None = None
    before: list | None = None
    output: Path | None = None
    seconds: list = field(default_factory=list)
    cpu: list = field(default_factory=list)
    peak_mib: float = 0
    lines: int = 0

    def measure(self, discard):
        """Runs it once. Unless its output is discarded, that goes through a pipe to a program that counts the lines."""
        if self.before:
            subprocess.run(self.before, check=True)
        with open(self.stdin or os.devnull) as stdin:
            began = time.perf_counter()
            stdout = subprocess.DEVNULL if discard else subprocess.PIPE
            process = subprocess.Popen(self.command, stdin=stdin, stdout=stdout)
        if not discard:
            self.lines = int(subprocess.check_output(["wc", "-l"], stdin=process.stdout))
        _, status, usage = os.wait4(process.pid, 0)
        self.seconds.append(time.perf_counter() - began)
        if status != 0:
            sys.exit(f"{self.label} failed")
        if self.output:
            with open(self.output) as file:
                self.lines = int(subprocess.check_output(["wc", "-l"], stdin=file))
            self.output.unlink()
        self.cpu.append(usage.ru_utime + usage.ru_stime)
        self.peak_mib = max(self.peak_mib, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def url(number):
    mixed = number * 0x9E3779B97F4A7C15 % 2**64
    return f"https://www{mixed % 97}.example.com/{SECTIONS[mixed >> 61]}/{number}/{mixed >> 16 + mixed % 13:x}\n"


def address(number):
    return ".".join(map(str, (number * 0x9E3779B1 % 2**32).to_bytes(4, "big")))


def log_line(number):
    """A request in the combined format of Apache and nginx, about 190 bytes long."""
    when = f"[03/Mar/2025:{number % 24:02}:{number % 59:02}:{number % 60:02} +0000]"
    request = f'"GET {url(number).strip()} HTTP/1.1" 200 {number % 50_000}'
    return f'{address(number)} - - {when} {request} "-" "{AGENTS[number % 7 == 0]}"\n'


def record(number):
    """An event of about 1 KB, with nested objects, arrays, numbers and escapes. Its key is in the middle."""
    rng = random.Random(number)
    event = {
        "time": f"2025-03-03T{number % 24:02}:{number % 59:02}:{number % 60:02}.{number % 1000:03}Z",
        "level": rng.choice(["info", "warning", "error"]),
        "client": {"address": address(number), "port": rng.randrange(65536), "agent": AGENTS[0], "mobile": False},
        "items": [
            {"sku": f"{rng.getrandbits(40):010X}", "count": rng.randrange(9), "price": rng.randrange(10**4) / 100}
            for _ in range(4)
        ],
        "request": {"method": "GET", "url": url(number).strip(), "status": 200, "referrer": None},
        "tags": rng.sample(SECTIONS, 4),
        "trace": f"{rng.getrandbits(128):032x}",
        "message": 'A user wrote:\n"' + " ".join(rng.choices(WORDS, k=70)) + '"',
    }
    return json.dumps(event, separators=(",", ":"), ensure_ascii=False) + "\n"


def written(folder, make, lines, first=0):
    """A file of what `make` gives for the numbers from `first`. Every fifth line repeats an earlier one at random."""
    path = folder / f"{make.__name__}-{first}-{lines}.txt"
    if not path.exists():
        rng, partial = random.Random(first), path.with_suffix(".partial")
        with open(partial, "w", encoding="utf-8") as file:
            for line in range(lines):
                made = line - line // 5
                file.write(make(first + (rng.randrange(made) if line % 5 == 4 else made)))
        partial.rename(path)
    return path


def halves(path, lines):
    """The same lines in two files, which lets poppy use two threads."""
    parts = [path.with_suffix(f".{part}.txt") for part in "ab"]
    if not parts[1].exists():
        with open(path) as whole:
            for part in parts:
                with open(part, "w") as file:
                    file.writelines(itertools.islice(whole, (lines + 1) // 2))
    return parts


def shell(*commands):
    return ["sh", "-c", " && ".join(shlex.join(map(str, command)) for command in commands)]


def poppy_runs(action, filter_, path, lines, before=None):
    if not shutil.which("poppy"):
        return []
    ways = {"poppy": [path], "poppy, two files": halves(path, lines)}
    return [Run(label, ["poppy", action, filter_, *files], before=before) for label, files in ways.items()]


def poppy_create(filter_, lines):
    return ["poppy", "create", "--opt-lvl", "2", "--capacity", str(lines), "--probability", "0.01", filter_]


# Each job gives its runs, with ours first.


def copy(ours, folder, lines):
    return [Run("cat", ["cat", written(folder, url, lines)])]


def dedup(ours, folder, lines):
    members = written(folder, url, lines)
    return [Run("maybeset", [ours, "dedup"], members), Run("huniq", ["huniq"], members)]


def build(ours, folder, lines):
    members, theirs = written(folder, url, lines), folder / "urls.poppy"
    command = [ours, "build", members, "-o", folder / "urls.mbs"]
    runs = [Run("maybeset", command), Run("maybeset --capacity", [*command, "--capacity", str(lines)])]
    return runs + poppy_runs("insert", theirs, members, lines, before=poppy_create(theirs, lines))


def check(ours, folder, lines):
    for run in build(ours, folder, lines):
        run.measure(discard=True)
    queries = written(folder, url, lines, lines * 2 // 5)  # a little over half of these are members
    runs = [Run("maybeset", [ours, "check", folder / "urls.mbs", queries])]
    return runs + poppy_runs("check", folder / "urls.poppy", queries, lines)


def blocklist(ours, folder, make, lines):
    """A list with the keys of about one line in 50, its filter, and the command that builds the filter."""
    keys, filter_ = folder / "list.txt", folder / "list.mbs"
    with open(keys, "w") as file:
        file.writelines(make(number).strip() + "\n" for number in range(0, lines, 50))
    return keys, filter_, [ours, "build", keys, "--rate", "1e-9", "-o", filter_]


def check_json(ours, folder, lines):
    events = written(folder, record, lines // URLS_PER_RECORD)
    _, filter_, make_filter = blocklist(ours, folder, url, lines // URLS_PER_RECORD)
    return [
        Run("maybeset", [ours, "check", filter_, events, "--json", "request.url"], before=make_filter),
        Run("jq", ["jq", "-r", ".request.url", events]),
    ]


def dedup_json(ours, folder, lines):
    events, out = written(folder, record, lines // URLS_PER_RECORD), folder / "distinct.jsonl"
    command = [ours, "dedup", events, "--json", "request.url"]
    queries = {
        "DuckDB, parsed": f"(SELECT DISTINCT ON (request.url) * FROM read_ndjson('{events}')) TO '{out}' (FORMAT json)",
        "DuckDB, raw lines": f"(SELECT DISTINCT ON (json->>'$.request.url') json FROM read_ndjson_objects('{events}')) "
        f"TO '{out}' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')",
    }
    settings = "SET preserve_insertion_order = false"
    return [
        Run("maybeset", ["sh", "-c", f"exec {shlex.join(map(str, command))} > {shlex.quote(str(out))}"], output=out),
        Run("maybeset -o", [*command, "-o", out], output=out),
        *(Run(label, ["duckdb", "-c", f"{settings}; COPY {query}"], output=out) for label, query in queries.items()),
    ]


def check_field(number, make_key):
    def job(ours, folder, lines):
        log = written(folder, log_line, lines // 4)
        keys, filter_, make_filter = blocklist(ours, folder, make_key, lines // 4)
        # awk loads the list on every run, so building the filter is timed too.
        return [
            Run("maybeset", shell(make_filter, [ours, "check", filter_, log, "--field", number])),
            Run("mawk", ["mawk", f"NR == FNR {{ listed[$0]; next }} ${number} in listed", keys, log]),
        ]

    return job


JOBS = {
    "copy": copy,
    "dedup": dedup,
    "build": build,
    "check": check,
    "check-json": check_json,
    "dedup-json": dedup_json,
    "check-field-1": check_field(1, address),
    "check-field-7": check_field(7, url),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[2_500_000, 25_000_000], help="sizes, in URLs")
    parser.add_argument("--jobs", nargs="+", default=list(JOBS), choices=JOBS)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--discard", action="store_true", help="send output to /dev/null, not to a pipe")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/maybeset")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the inputs between runs")
    args = parser.parse_args()

    print("| Size | Job | Program | Seconds | CPU seconds | Peak MiB | Lines out | Time over ours |")
    print("| ---: | --- | --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        for lines in args.lines:
            for job in args.jobs:
                first, *others = JOBS[job](args.binary, args.data or Path(scratch), lines)
                runs = [first, *(run for run in others if shutil.which(run.command[0]))]
                # Taking turns spreads any drift of the machine over all of them.
                for run in runs * args.runs:
                    run.measure(args.discard)
                for run in runs:
                    seconds, cpu = statistics.median(run.seconds), statistics.median(run.cpu)
                    ratio = "" if run is runs[0] else f"{seconds / statistics.median(runs[0].seconds):.1f}x"
                    print(
                        f"| {lines:,} | {job} | {run.label} | {seconds:.3f} | {cpu:.2f} "
                        f"| {run.peak_mib:.0f} | {'' if args.discard else format(run.lines, ',')} | {ratio} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
