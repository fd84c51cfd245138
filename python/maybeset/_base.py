"""What the kinds have in common, beyond the native methods."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from . import _locks, _native

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._inputs import Key

F = TypeVar("F", bound="Filter")


class Filter(_native.Queries):
    """Any filter. `key in filter` is False if the key was certainly never added, and True if it may have been."""

    __module__ = "maybeset"

    _native_class: ClassVar[type[_native.Queries]] = _native.Queries
    _file_has_settings: ClassVar[bool] = True
    _shown: ClassVar[tuple[str, ...]] = ()

    def save(self, path: _locks.Path) -> None:
        """Saves the filter atomically: whatever happens, `path` holds the old file or the whole new one.

        It waits for anyone who is changing that file, and keeps its owner and mode. To add to a file
        that others add to, use `maybeset.edit`.
        """
        _locks.save(self, path)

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
        if cls.__module__ == "maybeset":
            cls.add = _native.add_method(cls)  # type: ignore[method-assign]

    if TYPE_CHECKING:

        def add(self, key: Key, /) -> None:
            """Adds a key, or raises and changes nothing. A null is skipped."""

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
        """The keys that it holds at its rate. For a growing filter, the keys that fit before it doubles."""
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
        """The copies that were added and not removed."""
        return self._exact_len()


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
