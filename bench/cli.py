#!/usr/bin/env python3
"""Times the maybeset command beside huniq and poppy, and prints a Markdown table.

Peers are found on PATH, and one that is missing is left out. docs/benchmarks-cli.md has the method.
"""

import argparse
import itertools
import os
import random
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


@dataclass
class Run:
    """One way to do a job, and what it has cost."""

    label: str
    command: list
    stdin: Path | None = None
    before: list | None = None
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
        self.cpu.append(usage.ru_utime + usage.ru_stime)
        self.peak_mib = max(self.peak_mib, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def url(number):
    mixed = number * 0x9E3779B97F4A7C15 % 2**64
    return f"https://www{mixed % 97}.example.com/{SECTIONS[mixed >> 61]}/{number}/{mixed >> 16 + mixed % 13:x}\n"


def write_urls(path, lines, first):
    """Writes URLs numbered from `first`. Every fifth line repeats an earlier one, picked at random."""
    if path.exists():
        return
    rng, partial = random.Random(first), path.with_suffix(".partial")
    with open(partial, "w") as file:
        for line in range(lines):
            made = line - line // 5
            file.write(url(first + (rng.randrange(made) if line % 5 == 4 else made)))
    partial.rename(path)


def halves(path, lines):
    """The same lines in two files, which lets poppy use two threads."""
    parts = [path.with_suffix(f".{part}.txt") for part in "ab"]
    if not parts[1].exists():
        with open(path) as whole:
            for part in parts:
                with open(part, "w") as file:
                    file.writelines(itertools.islice(whole, (lines + 1) // 2))
    return parts


def jobs(ours, folder, lines):
    """Each job's runs, with our defaults first."""
    members, queries = folder / f"members-{lines}.txt", folder / f"queries-{lines}.txt"
    write_urls(members, lines, 0)
    write_urls(queries, lines, lines * 2 // 5)  # a little over half of these are members
    filter_ = folder / f"{lines}.mbs"
    dedup = [Run("maybeset", [ours, "dedup"], members), Run("huniq", ["huniq"], members)]
    build = [Run("maybeset", [ours, "build", members, "-o", filter_])]
    build.append(Run("maybeset --capacity", [*build[0].command, "--capacity", str(lines)]))
    check = [Run("maybeset", [ours, "check", filter_, queries])]
    theirs = folder / f"{lines}.poppy"
    create = ["poppy", "create", "--opt-lvl", "2", "--capacity", str(lines), "--probability", "0.01", theirs]
    for label, files in [("poppy", lambda path: [path]), ("poppy, two files", lambda path: halves(path, lines))]:
        build.append(Run(label, ["poppy", "insert", theirs, *files(members)], before=create))
        check.append(Run(label, ["poppy", "check", theirs, *files(queries)]))
    return {"copy": [Run("cat", ["cat", members])], "dedup": dedup, "build": build, "check": check}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[2_500_000, 25_000_000])
    parser.add_argument("--jobs", nargs="+", default=["copy", "dedup", "build", "check"], help="check needs build")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--discard", action="store_true", help="send output to /dev/null, not to a pipe")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/maybeset")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the inputs between runs")
    args = parser.parse_args()

    print("| Lines | Job | Program | Seconds | CPU seconds | Peak MiB | Lines out | Time over ours |")
    print("| ---: | --- | --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        for lines in args.lines:
            for job, runs in jobs(args.binary, args.data or Path(scratch), lines).items():
                runs = runs[:1] + [run for run in runs[1:] if shutil.which(run.command[0])] if job in args.jobs else []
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
