"""Python and the command line write the same bytes and give the same answers."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import values
from conftest import KINDS
from helpers import ROOT, filled, names

import maybeset

BINARY = shutil.which("maybeset", path=ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug")
pytestmark = pytest.mark.skipif(not BINARY, reason="run `cargo build` first")

KEYS = {
    "text": lambda number: f"café {number}",
    "int": lambda number: number - 500,
    "loose": lambda number: f" STRAẞE {number}",
    "hex": lambda number: f"{number:032X}",
}


def run(*arguments, keys):
    lines = "".join(f"{key}\n" for key in keys)
    return subprocess.run([BINARY, *arguments], input=lines, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize("key_type", KEYS)
@pytest.mark.parametrize("kind", KINDS)
def test_same_bytes_and_answers(tmp_path, kind, key_type):
    path, keys = tmp_path / "filter.mbs", [KEYS[key_type](number) for number in range(5000)]
    run("build", f"--kind={kind}", f"--keys={key_type}", "--capacity=1000", "--seed=3", "-o", path, keys=keys[:1000])
    ours = filled(type(maybeset.load(path))(capacity=1000, keys=key_type, seed=3), keys[:1000])
    assert ours.to_bytes() == path.read_bytes()
    found = [str(key) for key, maybe in zip(keys, ours.contains_many(keys), strict=True) if maybe]
    assert run("check", path, keys=keys).splitlines() == found


@pytest.mark.parametrize("name", ["uuid", "ip", "time", "date", "decimal", "int128", "time-of-day", "row", "pair"])
def test_every_key_type_is_built_and_asked_as_in_rust_and_python(tmp_path, name):
    fields = {"row": values.ROW, "pair": values.ROW[:2]}.get(name, [name])
    table = (values.SAMPLES / "keys.csv").read_text("utf-8").splitlines()
    table, columns = table if name == "row" else table[:5], [f"--column={field}" for field in fields]
    settings = [f"--{setting}={value}" for setting, value in values.SETTINGS.items()]
    run("build", *columns, f"--keys={','.join(fields)}", *settings, "-o", tmp_path / "f", keys=table)
    assert (tmp_path / "f").read_bytes() == values.path(name).read_bytes()
    assert run("check", values.path(name), *columns, keys=table).splitlines() == table


def test_neither_loses_the_others_keys(tmp_path):
    path, keys = tmp_path / "filter.mbs", names(300)
    maybeset.CuckooFilter(1000, 1e-6, keys="text").save(path)

    def add_in_python(key):
        with maybeset.edit(path) as filter:
            filter.add(key)

    def add_by_command(key):
        run("add", path, keys=[key])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda add, key: add(key), [add_in_python, add_by_command] * 150, keys))
    filter = maybeset.load(path)
    assert len(filter) == 300 and filter.contains_many(keys).all()
