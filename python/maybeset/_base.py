"""What the kinds have in common, beyond the native methods."""

from __future__ import annotations

import copy
import functools
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypeVar, cast

from . import _files, _locks, _native

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._inputs import Column, Key

F = TypeVar("F", bound="Filter")

Quantity: TypeAlias = int | float | str
"""A count or a size, such as 1000, 1e6, "10M" or "1GiB"."""


class Filter(_native.Queries):
    """Any filter. `key in filter` is False if the key was certainly never added, and True if it may have been."""

    __module__ = "maybeset"

    _native_class: ClassVar[type[_native.Queries]] = _native.Queries
    _file_has_settings: ClassVar[bool] = True
    _shown: ClassVar[tuple[str, ...]] = ()

    def save(self, path: _locks.Path | _files.Writable) -> None:
        """Saves the filter atomically: whatever happens, `path` holds the old file or the whole new one.

        It waits for anyone who is changing that file, and keeps its owner and mode. To add to a file
        that others add to, use `maybeset.edit`.

        `path` may also be a file object, open for writing bytes. That is simply written to, and left open.
        """
        if not _files.is_path(path) and isinstance(path, _files.Writable):
            _files.write(path, self.to_bytes())
        else:
            _locks.save(self, cast(_locks.Path, path))

    def copy(self) -> Self:
        """An independent copy."""
        twin = wrap(type(self), self._copy())
        vars(twin).update(vars(self))
        return twin

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = self.copy()
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        keys, capacity, rate = (None, None, None) if self._file_has_settings else (self.key_type, *self._promise())
        if "(" in (self.key_type or ""):
            # A file may record only a hash of a nested tuple's types.
            keys = self.key_type
        arguments = type(self), self.to_bytes(), keys, self._has_default_rate(), capacity, rate
        return _unpickle, arguments, vars(self) or None

    def __eq__(self, other: object) -> bool:
        """Whether the two have the same settings and the same table."""
        return self._equals(other) if isinstance(other, Filter) else NotImplemented

    def __bool__(self) -> bool:
        """Whether it holds any key. A Bloom filter reads its whole table to find out."""
        return self.estimated_keys() > 0

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self.nbytes

    def __repr__(self) -> str:
        settings = " ".join(f"{name}={getattr(self, name)!r}" for name in (*self._shown, "key_type", "nbytes"))
        return f"<{type(self).__name__} {settings}>"


class Mergeable(Filter, _native.Inserts):
    """A filter that takes keys, and other filters."""

    _native_class: ClassVar[type[_native.Queries]] = _native.Inserts

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Calls are faster if each of our classes has an `add` of its own. A user's subclass inherits as usual.
        if cls.__module__ == "maybeset" and not issubclass(cls, _native.Timed):
            cls.add = _native.add_method(cls)  # type: ignore[method-assign]

    if TYPE_CHECKING:

        def add(self, key: Key, /) -> None:
            """Adds a key, or raises and changes nothing. A null is skipped."""

    @classmethod
    def from_keys(cls, column: Column, /, rate: float | None = None, **settings: Any) -> Self:
        """A filter of a column's keys, whose capacity is the number of rows that are not null.

        The column is read once, and 8 bytes are held for each row meanwhile. `settings` go to the class.
        """
        make = functools.partial(cast(Any, cls), rate=rate, **settings)
        model = make(capacity=1)
        return cast("Self", _native.fitted(model, column, lambda rows: make(capacity=rows or 1, seed=model.seed)))

    def __or__(self, other: Self) -> Self:
        """A new filter with the keys of both."""
        return self.copy().__ior__(other) if isinstance(other, Filter) else NotImplemented

    def __ior__(self, other: Self) -> Self:
        if not isinstance(other, Filter):
            return NotImplemented
        self.merge(other)
        return self

    def union(self, *others: Self) -> Self:
        """A new filter with the keys of this one and of the others."""
        result = self.copy()
        for other in others:
            result.merge(other)
        return result


class Planned(Mergeable):
    """A filter that was sized for a capacity and a rate."""

    _shown = ("capacity", "rate")

    @property
    def capacity(self) -> int:
        """The keys that it holds at its rate. A kind that grows goes on past them."""
        return cast(int, self._promise()[0])

    @property
    def rate(self) -> float:
        """The promised false-positive rate."""
        return cast(float, self._promise()[1])


class Intersectable(Planned):
    """A filter of plain bits."""

    def __and__(self, other: Self) -> Self:
        """A new filter with the keys that are in both. Its rate can be as high as the lower of theirs."""
        return self.copy().__iand__(other) if isinstance(other, Filter) else NotImplemented

    def __iand__(self, other: Self) -> Self:
        if not isinstance(other, Filter):
            return NotImplemented
        self._intersect(other)
        return self


class Multiset(Planned, _native.Removals):
    """A filter that removes keys."""

    _native_class = _native.Removals


class Counted(Filter):
    """A filter that knows how many keys it holds."""

    def __len__(self) -> int:
        """The keys that it holds. A filter that removes counts each copy."""
        count = self._exact_len()
        return round(self.estimated_keys()) if count is None else count


def wrap(cls: type[F], shared: _native.Shared) -> F:
    """An instance of `cls` around a native filter."""
    return cls._native_class.__new__(cls, shared)


def _unpickle(
    cls: type[F],
    data: bytes,
    keys: str | None,
    default_rate: bool = False,
    capacity: int | None = None,
    rate: float | None = None,
) -> F:
    # Stored pickles name this function, so it stays here, and any new parameter needs a default.
    filter = wrap(cls, _native.decode(data, default_rate=default_rate))
    filter._describe(keys, rate, capacity)
    return filter
