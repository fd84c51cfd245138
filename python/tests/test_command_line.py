"""Python and the command line write the same bytes and give the same answers."""

import os
import shutil
import subprocess

import pytest
from conftest import KINDS
from helpers import ROOT, filled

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
