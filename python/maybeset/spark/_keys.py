"""Which columns are keys: those in which whatever Spark calls equal is also one key to the filter."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from pyspark.sql import Column, DataFrame, functions, types

Columns: TypeAlias = str | Column | Sequence[str | Column]
"""One column, or several that together make a key."""

_TEXT = (types.StringType, types.CharType, types.VarcharType)
_FLOATS = (types.FloatType, types.DoubleType)

_KEY_TYPES = {
    _TEXT: ("text", "loose", "hex", "hex-upper", "uuid", "ip"),
    types.BinaryType: ("text", "loose", "hex", "hex-upper", "uuid"),
    (types.IntegralType, *_FLOATS): ("int", "int32", "int128"),
    types.DecimalType: ("decimal", "int", "int32", "int128"),
    (types.TimestampType, types.TimestampNTZType): ("time",),
    types.DateType: ("date",),
    # This type came with Spark 4.1.
    getattr(types, "TimeType", ()): ("time-of-day",),
    types.BooleanType: ("bool",),
}
"""The key types that each type of column can be, with its default first."""

_EXACT_COLLATION = "UTF8_BINARY"

_FOLDING_KEY_TYPES = ("loose", "hex", "hex-upper", "uuid", "ip")
"""These ignore case and trailing spaces."""

_FOLDED_COLLATIONS = ("UTF8_BINARY_RTRIM", "UTF8_LCASE", "UTF8_LCASE_RTRIM")
"""These ignore no more than that. ICU's collations do: even UNICODE skips control characters."""


class KeyColumn:
    """What the schema says about a column of keys, or about one field of them."""

    def __init__(self, column: Column, field: types.StructField) -> None:
        self.column, self.type = column, field.dataType
        self.is_integer = isinstance(self.type, types.IntegralType)
        self.is_float = isinstance(self.type, _FLOATS)
        # Spark shows a CHAR(n) column as a string, and notes the declared type beside it.
        declared = field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", self.type.simpleString())
        self._is_padded = bool(re.search(r"\bchar\(", declared))
        self._collation = getattr(self.type, "collation", None) or _EXACT_COLLATION
        self.fields: list[KeyColumn] = []
        if isinstance(self.type, types.StructType) and len(self.type) > 1:
            self.fields = [KeyColumn(column.getField(inner.name), inner) for inner in self.type]
            # A field may have no note of its own.
            self._is_padded = self._is_padded and not any(inner._is_padded for inner in self.fields)
            nested = (f"({inner.key_type})" if inner.fields else inner.key_type for inner in self.fields)
            self._key_types: tuple[str, ...] = (",".join(nested),)
            return
        self._key_types = next((names for kind, names in _KEY_TYPES.items() if isinstance(self.type, kind)), ())
        if not self._key_types:
            advice = "cast it to string or bigint, or pick its fields or explode its elements"
            raise TypeError(f"a column of {self.type.simpleString()} cannot be used as keys: {advice}")

    @classmethod
    def of(cls, df: DataFrame, columns: Columns) -> "KeyColumn":
        """The key that one column of a DataFrame is, or that several make."""
        listed = [
            _resolve(df, column)
            for column in (columns if isinstance(columns, Sequence) and not isinstance(columns, str) else [columns])
        ]
        schema = df.select(*listed).schema
        if not listed or len(schema) != len(listed):
            raise TypeError(f"expected one column of keys, not {len(schema)}: give several as a list, one by one")
        if len(listed) == 1:
            if isinstance(schema[0].dataType, types.BooleanType):
                raise TypeError("a boolean is a key only as one of several columns: cast it to int")
            return cls(listed[0], schema[0])
        fields = [
            types.StructField(f"_{place}", field.dataType, metadata=field.metadata)
            for place, field in enumerate(schema)
        ]
        return cls(_struct(listed), types.StructField("key", types.StructType(fields)))

    @property
    def key_type(self) -> str:
        """The key type of a filter that is built from it."""
        return self._key_types[0]

    def read(self, key_type: str | None) -> Column:
        """The column as a filter of that key type should get it, or a TypeError if the filter could miss a match."""
        # A filter with no key type yet is empty, and so misses nothing.
        if key_type is not None:
            self._check(key_type)
        if self.fields:
            read = [field.read(inner) for field, inner in self._with_types(key_type)]
            return functions.when(self.column.isNotNull(), _struct(read))
        column = self.column
        if "LCASE" in self._collation:
            # This collation takes all invalid bytes for one character, and no key type does.
            column = functions.validate_utf8(column)
        # A Spark string may hold any bytes, but an Arrow or Python string may not. As bytes, any 16 would be a UUID.
        return column.cast("binary") if isinstance(self.type, _TEXT) and key_type != "uuid" else column

    def may_fail(self, key_type: str | None) -> bool:
        """Whether some of its values are not keys of that type, and so raise."""
        if self.fields:
            return any(field.may_fail(inner) for field, inner in self._with_types(key_type))
        return self.is_float or key_type not in (None, self.key_type, "loose")

    def _with_types(self, key_type: str | None) -> Iterator[tuple["KeyColumn", str | None]]:
        return zip(self.fields, _split(key_type) if key_type else [None] * len(self.fields), strict=True)

    def _check(self, key_type: str) -> None:
        if not (len(_split(key_type)) == len(self.fields) if self.fields else key_type in self._key_types):
            raise TypeError(f"the filter has {key_type} keys, but the column has {self.key_type} keys: cast the column")
        folds = key_type in _FOLDING_KEY_TYPES
        could_fold = self._collation in _FOLDED_COLLATIONS
        if self._collation != _EXACT_COLLATION and not (folds and could_fold):
            raise TypeError(
                f"the collation {self._collation} matches strings that differ as {key_type} keys: "
                + ('use a filter with keys="loose", or ' if could_fold else "")
                + f'pass collate(column, "{_EXACT_COLLATION}") to match exact bytes'
            )
        if self._is_padded and not folds:
            raise TypeError(
                f"Spark pads a CHAR column with spaces that its comparisons ignore, but {key_type} keys do not: "
                "pass rtrim(column), both to build a filter and to ask it"
            )


def _resolve(df: DataFrame, column: str | Column) -> Column:
    """The column that a name means to Spark, or else the one with exactly that name, dots and all."""
    if not isinstance(column, str):
        return column
    names = df.columns
    is_path = "." in column and column.split(".")[0].lower() in map(str.lower, names)
    return functions.col(f"`{column.replace('`', '``')}`" if column in names and not is_path else column)


def _struct(columns: Sequence[Column]) -> Column:
    return functions.struct(*(column.alias(f"_{place}") for place, column in enumerate(columns)))


def _split(key_type: str) -> list[str]:
    """The types of a key's fields: "text,(int,int)" has "text" and "int,int"."""
    names: list[str] = []
    for part in key_type.split(","):
        if names and names[-1].count("(") > names[-1].count(")"):
            names[-1] += f",{part}"
        else:
            names.append(part)
    return [name[1:-1] if name.startswith("(") else name for name in names]
