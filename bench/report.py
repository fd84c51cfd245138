"""Rewrite the tables of docs/benchmarks/README.md, and draw its charts, from the measurements beside it."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs" / "benchmarks"
Row = dict[str, str]

# Our subject, the one that it is compared with, the operations, and the least ratio at each size.
TARGETS: list[tuple[str, str, str, Sequence[float]]] = [
    ("split", "Boost.Bloom", "lookup", [1.7, 1.7, 1.3]),
    ("split", "Boost.Bloom", "insert", [1.4, 1.3, 1.2]),
    ("split 1e-4", "Boost.Bloom 1e-4", "insert lookup", [1.4]),
    ("split, singly", "sbbf-rs", "insert lookup", [1]),
    ("split, singly, native flags", "sbbf-rs", "insert lookup", [1.3]),
    ("split, strings", "fastbloom, strings", "insert lookup", [3]),
    ("split, AVX2", "Boost.Bloom", "lookup", [1.7, 1.7, 1.3]),
    ("split, AVX2", "Boost.Bloom", "insert", [1.4, 1.3, 1.2]),
    ("bloom", "Boost.Bloom", "insert lookup", [1]),
    ("bloom, AVX2", "Boost.Bloom", "insert lookup", [1]),
    ("bloom", "sbbf-rs", "insert lookup", [2]),
    ("bloom", "fastbloom", "insert lookup", [8]),
    ("bloom, singly", "fastbloom", "insert lookup", [3]),
    ("classic", "fastbloom", "insert lookup", [2]),
    ("classic, singly", "fastbloom", "insert lookup", [1]),
    ("cuckoo 16", "qfilter", "lookup", [9, 7, 4.5]),
    ("cuckoo 16", "qfilter", "insert remove", [2.5]),
    ("cuckoo 16, singly", "qfilter", "lookup", [3]),
    *((f"cuckoo {bits}, same table", "cuckoo 16", "insert lookup", [1 / 1.5]) for bits in (8, 12, 17, 24, 31, 32)),
    ("growing", "qfilter resizable", "insert lookup", [3]),
    ("growing 1e-4", "scalable_cuckoo_filter", "lookup", [30]),
    ("scalable, grown", "growable-bloom-filter, grown", "lookup", [5]),
    ("scalable, grown, singly", "growable-bloom-filter, grown", "lookup", [5]),
    ("expiring 1e-4", "cuckoo-clock", "insert lookup", [10]),
    ("expiring 1e-4, singly", "cuckoo-clock", "insert lookup", [3]),
    ("frozen 0.4%", "xorf", "insert", [1.5, 2, 2]),
    ("frozen 0.4%", "pleat", "insert", [1]),
    ("frozen 0.4%", "xorf", "lookup", [1.5, 1.5, 1.7]),
    ("atomic, two threads", "fastbloom atomic, two threads", "insert lookup", [2]),
    ("atomic, two threads, singly", "fastbloom atomic, two threads", "insert lookup", [2]),
    ("concurrent, two threads", "atomic-cuckoo-filter, two threads", "insert lookup", [2]),
    ("concurrent, two threads, singly", "atomic-cuckoo-filter, two threads", "insert lookup", [2]),
    ("bloom, rayon", "bloom", "insert lookup", [0, 0, 1.7]),
    ("cuckoo 16, rayon", "cuckoo 16", "lookup", [0, 0, 1.7]),
]


def read(name: str) -> list[Row]:
    """The rows of one file of measurements."""
    with (DOCS / "data" / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def grouped(rows: list[Row], column: str) -> dict[str, list[Row]]:
    """The rows for each value of a column, in their first order."""
    return {value: [row for row in rows if row[column] == value] for value in (row[column] for row in rows)}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table."""
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *rows])


def times_table(speed: dict[str, list[Row]]) -> str:
    """Every subject's times at each size, with its rate and size at the largest."""

    def cells(name: str, rows: list[Row]) -> list[str]:
        times = [
            " / ".join(f"{float(row[op]):.1f}" for row in rows if row[op]) for op in ("insert", "lookup", "remove")
        ]
        return [name, *times, rows[-1]["rate"].replace("e-0", "e-"), rows[-1]["bits per key"]]

    return table(["", "Insert", "Lookup", "Remove", "Rate", "Bits per key"], (cells(*item) for item in speed.items()))


def ratios_table(speed: dict[str, list[Row]]) -> str:
    """Each target beside the ratio measured, with the misses in bold."""
    rows = []
    for ours, theirs, operations, least in (target for target in TARGETS if target[1] in speed):
        for op in operations.split():
            ratios = [float(peer[op]) / float(own[op]) for own, peer in zip(speed[ours], speed[theirs], strict=False)]
            shown = [f"{r:.2f}" if r >= goal else f"**{r:.2f}**" for r, goal in zip(ratios, [*least] * 3, strict=False)]
            rows.append(
                [ours, op, theirs, " / ".join(f"{goal:.2g}" if goal else "-" for goal in least), " / ".join(shown)]
            )
    return table(["Ours", "Operation", "Against", "Target", "Measured"], rows)


def accuracy_table(accuracy: dict[str, list[Row]]) -> str:
    """For each kind, its worst cell, and what it delivers at the largest size."""
    rows = []
    for kind, cells in accuracy.items():
        largest = [row for row in cells if row["keys"] == cells[-1]["keys"]]
        shares = [f"{float(row['delivered']) / float(row['promised']):.2f}" for row in largest]
        rows.append([kind, *shares, f"{max(float(row['standard errors above']) for row in cells):.1f}"])
    rates = dict.fromkeys(row["promised"] for row in accuracy["bloom"])
    return table(["Kind", *rates, "Worst cell, in standard errors above"], rows)


def draw_speed(speed: dict[str, list[Row]]) -> None:
    """Lookup time against the number of keys."""
    panels = {
        "Bloom filters at 1%": ["split", "bloom", "Boost.Bloom", "sbbf-rs", "fastbloom", "floor"],
        "Filters that remove, near 1e-4": [
            "cuckoo 16",
            "growing 1e-4",
            "qfilter",
            "atomic-cuckoo-filter",
            "scalable_cuckoo_filter",
        ],
    }
    figure, axes = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    for axis, (title, names) in zip(axes, panels.items(), strict=True):
        for name in (name for name in names if name in speed):
            ours = name.split()[0] in ("split", "bloom", "cuckoo", "growing")
            style = "o-" if ours else "k:" if name == "floor" else ".--"
            keys, times = ([float(row[column]) for row in speed[name]] for column in ("keys", "lookup"))
            axis.loglog(keys, times, style, linewidth=2.5 if ours else 1.2, label=f"maybeset {name}" if ours else name)
        axis.set(title=title, xlabel="keys", ylabel="ns per lookup (lower is better)")
        axis.set_yticks([1, 3, 10, 30, 100, 300, 1000, 3000][: 5 if "floor" in names else None])
        axis.yaxis.set_major_formatter("{x:g}")
        axis.yaxis.set_minor_formatter("")
        axis.grid(alpha=0.3)
        axis.legend(fontsize=8, ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.17), frameon=False)
    figure.savefig(DOCS / "charts" / "speed.png", dpi=100)


def draw_space(accuracy: dict[str, list[Row]]) -> None:
    """Bits per key against the promised rate, at a million keys."""
    figure, axis = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for kind in ("split", "bloom", "classic", "cuckoo", "growing", "frozen"):
        rows = [row for row in accuracy[kind] if row["keys"] == "1000000"]
        rates = [float(row["promised"]) for row in rows]
        axis.semilogx(rates, [float(row["bits per key"]) for row in rows], "o-", label=kind)
    axis.semilogx(rates, [-math.log2(rate) for rate in rates], "k:", label="least possible")
    axis.set(
        title="Space at a million keys, just after the growing filter has doubled",
        xlabel="promised rate",
        ylabel="bits per key",
        ylim=0,
    )
    axis.invert_xaxis()
    axis.grid(alpha=0.3)
    axis.legend(fontsize=8)
    figure.savefig(DOCS / "charts" / "space.png", dpi=100)


def main() -> None:
    """Replace what stands between each pair of markers in the page."""
    speed, accuracy = grouped(read("speed.tsv"), "name"), grouped(read("accuracy.tsv"), "kind")
    page = DOCS / "README.md"
    text = page.read_text()
    for name, body in {
        "times": times_table(speed),
        "ratios": ratios_table(speed),
        "accuracy": accuracy_table(accuracy),
    }.items():
        text = re.sub(f"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", f"\\1\n{body}\n\\2", text)
    page.write_text(text)
    draw_speed(speed)
    draw_space(accuracy)


if __name__ == "__main__":
    main()
