"""The sample keys of each type, which every face must turn into the same files."""

import csv
import datetime
import decimal
import ipaddress
import uuid

from helpers import ROOT

import maybeset

SAMPLES = ROOT / "crates/maybeset/tests/samples"
SETTINGS = {"capacity": 10, "rate": 1e-9, "seed": 42}

PARSERS = {
    "text": str,
    "int": int,
    "uuid": uuid.UUID,
    "ip": ipaddress.ip_address,
    "time": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "decimal": decimal.Decimal,
    "int128": int,
    "time-of-day": datetime.time.fromisoformat,
    "bool": "true".__eq__,
}
ROW = ["text", "int", "uuid", "time", "decimal", "bool"]

_ROWS = list(csv.DictReader((SAMPLES / "keys.csv").read_text("utf-8").splitlines()))
TEXTS = {name: [row[name] or None for row in _ROWS] for name in PARSERS}
VALUES = {name: [text and parse(text) for text in TEXTS[name]] for name, parse in PARSERS.items()}


def path(name):
    return SAMPLES / f"keys-{name}.mbs"


def sample(name, **options):
    """The filter that Rust built."""
    return maybeset.load(path(name), **options)
