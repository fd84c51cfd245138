#!/usr/bin/env python3
"""Times the maybeset command alone, over every kind, key type and layout, and prints Markdown tables.

Each cell is the milliseconds for a short input, and then the nanoseconds per line for a long one.
"""

import datetime
import ipaddress
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from cli import ROOT, Run, address, url, written

SHORT, LONG = 700, 1_700_000
COMMAND = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target/release/maybeset")
KINDS = ["bloom", "split", "classic", "counting", "cuckoo", "growing", "scalable", "expiring", "frozen"]


def bits(number: int, count: int) -> int:
    return number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128 >> 128 - count


def instant(number: int) -> datetime.datetime:
    return datetime.datetime(2020, 1, 1) + datetime.timedelta(microseconds=bits(number, 50))


def row(number: int, between: str) -> str:
    return between.join([str(bits(number, 40)), f'"Name, {number}"', f"user{number}@example.com", "2024-05-17"])


# The options of each input, and its line for a number.
INPUTS: dict[str, tuple[str, Callable[[int], object]]] = {
    "text": ("", lambda n: url(n).strip()),
    "loose, ASCII": ("--keys loose", lambda n: f"User{n}@Example.com"),
    "loose, accents": ("--keys loose", lambda n: f"Chloé Müller {n}"),
    "hex": ("--keys hex", lambda n: f"{bits(n, 128):032X}" * 2),
    "int": ("--keys int", lambda n: bits(n, 50)),
    "int128": ("--keys int128", lambda n: bits(n, 120)),
    "decimal": ("--keys decimal", lambda n: f"{bits(n, 30)}.{n % 100:02}"),
    "uuid": ("--keys uuid", lambda n: uuid.UUID(int=bits(n, 128))),
    "ip, v4": ("--keys ip", address),
    "ip, v6": ("--keys ip", lambda n: ipaddress.IPv6Address(0x20010DB8 << 96 | bits(n, 64))),
    "time": ("--keys time", lambda n: instant(n).isoformat() + "+02:00"),
    "date": ("--keys date", lambda n: instant(n).date()),
    "time-of-day": ("--keys time-of-day", lambda n: instant(n).time()),
    "CSV, one column": ("--column 3", lambda n: row(n, ",")),
    "CSV, two columns": ("--column 1 --column 3 --keys int,text", lambda n: row(n, ",")),
    "two fields": ("--field 1 --field 4 --keys int,text", lambda n: row(n, " ")),
    "JSON, one path": ("--json to", lambda n: f'{{"id": {n}, "ok": true, "to": "user{n}@example.com"}}'),
    "JSON, two paths": ("--json id --json to", lambda n: f'{{"id": {n}, "ok": true, "to": "user{n}@example.com"}}'),
    "regex": (r"--match \w+@[\w.]+", lambda n: row(n, " ")),
    "regex with a group": (r"--match (\w+)@", lambda n: row(n, " ")),
}


def inputs(folder: Path, name: str) -> list[Path]:
    def line(number: int) -> str:
        return f"{INPUTS[name][1](number)}\n"

    line.__name__ = f"input{list(INPUTS).index(name)}"
    return [written(folder, line, lines) for lines in (SHORT, LONG)]


def cell(files: list[Path], arguments: str, before: str = "") -> str:
    """The best of three runs on each file. `{}` stands for the file, and `{room}` for twice its lines."""
    seconds = []
    for file, lines in zip(files, (SHORT, LONG), strict=True):
        texts = (text.replace("{}", str(file)).replace("{room}", str(2 * lines)) for text in (arguments, before))
        timed, first = ([COMMAND, *text.split()] for text in texts)
        run = Run(arguments, timed, before=first if before else None)
        for _ in range(3):
            run.measure(discard=True)
        seconds.append(min(run.seconds))
    return f"{seconds[0] * 1e3:.1f} / {seconds[1] * 1e9 / LONG:.0f}"


def table(names: list[str], rows: dict[str, list[str]]) -> None:
    for cells in names, ["---"] * len(names), *([name, *cells] for name, cells in rows.items()):
        print("|", " | ".join(cells), "|")
    print()


def by_input(folder: Path, name: str) -> list[str]:
    files, options = inputs(folder, name), INPUTS[name][0]
    where = options.partition("--keys")[0]
    commands = [f"build {{}} {options} -o {{}}.mbs", f"check {{}}.mbs {{}} {where}", f"dedup {{}} {options}"]
    return [cell(files, command) for command in commands]


def by_kind(files: list[Path], kind: str) -> list[str]:
    build = f"build {{}} --kind {kind} --rate 3e-4 -o {{}}.mbs" + " --window 1h" * (kind == "expiring")
    roomy = f"{build} --capacity {{room}}"
    changes, removes = kind != "frozen", kind in ("counting", "cuckoo", "growing")
    return [
        cell(files, build),
        cell(files, "check {}.mbs {}"),
        cell(files, "info {}.mbs"),
        cell(files, "add {}.mbs {}", roomy) if changes else "",
        cell(files, "remove {}.mbs {}", build) if removes else "",
        cell(files, "merge {}.mbs {}.mbs -o {}.out", roomy) if changes else "",
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table(["Keys", "`build`", "`check`", "`dedup`"], {name: by_input(folder, name) for name in INPUTS})
        names = ["Kind", "`build`", "`check`", "`info`", "`add`", "`remove`", "`merge`"]
        table(names, {kind: by_kind(inputs(folder, "text"), kind) for kind in KINDS})


if __name__ == "__main__":
    main()
