"""Builds a filter from a Spark DataFrame, and filters DataFrames by one.

It needs pyspark 3.5 or later, classic or over Spark Connect, and `pip install 'maybeset[spark]'` on the driver and on
every executor.
"""

try:
    import pyarrow  # noqa: F401
    import pyspark  # noqa: F401
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"maybeset.spark needs {missing.name}: pip install 'maybeset[spark]', and pyspark 3.5 or later",
        name=missing.name,
    ) from missing

from ._build import build
from ._select import drop, keep

__all__ = ["build", "drop", "keep"]
