"""Filters inside polars queries."""

import sys
from typing import Any


def expression(filter: Any, keys: Any, now: float | None) -> Any:
    """`filter.contains_many` as an expression, or None if `keys` is not one."""
    polars = sys.modules.get("polars")
    if not (polars and isinstance(keys, polars.Expr)):
        return None
    # A lazy query may run much later, and more than once.
    snapshot, time = filter.copy(), {} if now is None else {"now": now}

    def ask(column: Any) -> Any:
        return polars.Series(column.name, snapshot.contains_many(column, **time))

    return keys.map_batches(ask, return_dtype=polars.Boolean, is_elementwise=True)
