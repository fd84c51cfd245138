"""Which columns are keys: those in which whatever Spark calls equal is also one key to the filter."""

from pyspark.sql import Column, DataFrame, functions, types

_TEXT = (types.StringType, types.CharType, types.VarcharType)
_FLOATS = (types.FloatType, types.DoubleType)

_EXACT_COLLATION = "UTF8_BINARY"

_FOLDING_KEY_TYPES = ("loose", "hex", "hex-upper")
"""These ignore case and trailing spaces."""

_FOLDED_COLLATIONS = ("UTF8_BINARY_RTRIM", "UTF8_LCASE", "UTF8_LCASE_RTRIM")
"""These ignore no more than that. ICU's collations do: even UNICODE skips control characters."""


def resolve(df: DataFrame, column: str | Column) -> Column:
    """The column that a name means to Spark, or else the one with exactly that name, dots and all."""
    if not isinstance(column, str):
        return column
    names = df.columns
    is_path = "." in column and column.split(".")[0].lower() in map(str.lower, names)
    return functions.col(f"`{column.replace('`', '``')}`" if column in names and not is_path else column)


class KeyField:
    """What the schema says about a column of keys."""

    def __init__(self, keys: DataFrame) -> None:
        if len(keys.schema) != 1:
            raise TypeError(f"expected one column of keys, not {len(keys.schema)}")
        (field,) = keys.schema
        self.is_string = isinstance(field.dataType, _TEXT)
        self.is_integer = isinstance(field.dataType, types.IntegralType)
        self.is_float = isinstance(field.dataType, _FLOATS)
        if not (self.is_string or self.is_integer or self.is_float or isinstance(field.dataType, types.BinaryType)):
            name = field.dataType.simpleString()
            raise TypeError(f"a column of {name} cannot be used as keys: cast it to string or bigint")
        self.key_type = "int" if self.is_integer or self.is_float else "text"
        self._collation = getattr(field.dataType, "collation", None) or _EXACT_COLLATION
        # Spark shows a CHAR(n) column as a string, and notes the declared type beside it.
        declared = field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", field.dataType.simpleString())
        self._is_padded = declared.startswith("char(")

    def read(self, column: Column, key_type: str | None) -> Column:
        """The column as a filter of that key type should get it, or a TypeError if the filter could miss a match."""
        # A filter with no key type yet is empty, and so misses nothing.
        if key_type is not None:
            self._check(key_type)
        if "LCASE" in self._collation:
            # This collation takes all invalid bytes for one character, and no key type does.
            column = functions.validate_utf8(column)
        # A Spark string may hold any bytes, but an Arrow or Python string may not.
        return column.cast("binary") if self.is_string else column

    def _check(self, key_type: str) -> None:
        if key_type.startswith("int") != (self.key_type == "int"):
            raise TypeError(f"the filter has {key_type} keys, but the column has {self.key_type} keys")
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
