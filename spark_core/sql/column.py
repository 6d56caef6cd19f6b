"""`Column`, and the way from the arguments that users pass to syntax."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from enum import Enum
from typing import TYPE_CHECKING, Any, NoReturn

from spark_core.datatypes import STRING, DataType
from spark_core.datatypes.inference import literal_of
from spark_core.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkAttributeError,
    PySparkTypeError,
    PySparkValueError,
)
from spark_core.errors.places import Place, at, caller
from spark_core.planner import syntax as s

from .checks import check_type, listed, wrong_type

if TYPE_CHECKING:
    from .window import WindowSpec

__all__ = ["Column"]

_PART = r"`(?:[^`]|``)*`|[^.`]+"


def name_parts(name: str, place: Place = None) -> tuple[str, ...]:
    """Dots separate the parts, except between backticks."""
    if "." not in name and "`" not in name:
        return (name,)
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", name):
        message = f"{name!r} is no column name. Put backticks around one that has dots, and double those inside it."
        raise AnalysisException(at(place, message), "INVALID_ATTRIBUTE_NAME_SYNTAX")
    return tuple([own[1:-1].replace("``", "`") if own[0] == "`" else own for own in re.findall(_PART, name)])


def expression_of(column: ColumnOrName) -> s.Expression:
    """A string is a column's name."""
    if isinstance(column, Column):
        return column._expression
    if not isinstance(column, str):
        raise wrong_type("col", "a Column or a column's name", column, " lit(value) makes a Column of a value.")
    place = caller()
    parts = name_parts(column, place)
    return s.Star(parts[:-1], place=place) if column == "*" or column.endswith(".*") else s.Name(parts, place)


def expressions_of(columns: Iterable[ColumnOrName]) -> tuple[s.Expression, ...]:
    return tuple([expression_of(column) for column in columns])


def value_of(value: Any) -> s.Expression:
    """A string is a value."""
    if isinstance(value, Column):
        return value._expression
    if isinstance(value, list):
        if any(isinstance(item, Column) for item in value):
            raise PySparkValueError("A literal list cannot hold Columns. array(...) can.", "COLUMN_IN_LIST")
        return s.Call("array", tuple(map(value_of, value)))
    return s.Value(*literal_of(value.value if isinstance(value, Enum) else value))


def order_of(column: ColumnOrName) -> s.Order:
    expression = expression_of(column)
    return expression if isinstance(expression, s.Order) else s.Order(expression)


def type_of(kind: DataType | str, name: str = "dataType") -> DataType:
    return DataType.fromDDL(kind) if isinstance(kind, str) else check_type(name, kind, DataType, str)


def call(name: str, *arguments: ColumnOrName, is_distinct: bool = False) -> Column:
    """The SQL function of this name."""
    return Column(s.Call(name, expressions_of(arguments), caller(), is_distinct))


def _unary(name: str) -> Callable[[Column], Column]:
    return lambda self: Column(s.Call(name, (self._expression,), caller()))


def _binary(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: Column(s.Call(name, (self._expression, value_of(other)), caller()))


def _reflected(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: Column(s.Call(name, (value_of(other), self._expression), caller()))


def _ordered(ascending: bool, nulls_first: bool) -> Callable[[Column], Column]:
    return lambda self: Column(order_of(self).but(ascending=ascending, nulls_first=nulls_first))


class Column:
    """An expression, whose names are looked up when a DataFrame uses it."""

    def __init__(self, expression: s.Expression) -> None:
        self._expression = expression

    __neg__, __invert__ = _unary("negative"), _unary("not")
    __add__, __radd__ = _binary("+"), _reflected("+")
    __sub__, __rsub__ = _binary("-"), _reflected("-")
    __mul__, __rmul__ = _binary("*"), _reflected("*")
    __truediv__, __rtruediv__ = __div__, __rdiv__ = _binary("/"), _reflected("/")
    __mod__, __rmod__ = _binary("%"), _reflected("%")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __and__ = __rand__ = _binary("and")
    __or__ = __ror__ = _binary("or")
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    eqNullSafe = _binary("<=>")
    bitwiseAND, bitwiseOR, bitwiseXOR = _binary("&"), _binary("|"), _binary("^")
    contains, startswith, endswith = _binary("contains"), _binary("startswith"), _binary("endswith")
    like, ilike, rlike = _binary("like"), _binary("ilike"), _binary("rlike")
    isNull, isNotNull, isNaN = _unary("isnull"), _unary("isnotnull"), _unary("isnan")
    asc = asc_nulls_first = _ordered(True, True)
    desc = desc_nulls_last = _ordered(False, False)
    asc_nulls_last, desc_nulls_first = _ordered(True, False), _ordered(False, True)
    __hash__ = None  # type: ignore[assignment]
    __array_ufunc__ = None  # NumPy's numbers then leave their operators to ours

    def __eq__(self, other: object) -> Column:  # type: ignore[override]
        return Column(s.Call("=", (self._expression, value_of(other)), caller()))

    def __ne__(self, other: object) -> Column:  # type: ignore[override]
        return ~self.__eq__(other)

    def __bool__(self) -> NoReturn:
        raise PySparkValueError(
            "A Column is neither true nor false. Write &, | and ~ for and, or and not, and bracket comparisons.",
            "CANNOT_CONVERT_COLUMN_INTO_BOOL",
        )

    def __contains__(self, item: object) -> NoReturn:
        message = "`in` does not work on a Column. Use contains for text, and array_contains for arrays."
        raise PySparkValueError(message, "CANNOT_APPLY_IN_FOR_COLUMN")

    def __iter__(self) -> NoReturn:
        message = "A Column is not iterable. Was Python's max, min or sum called in place of Spark's?"
        raise PySparkTypeError(message, "NOT_ITERABLE")

    def __getattr__(self, item: str) -> Column:
        if item.startswith("__") or item in ("_expression", "_jc"):
            raise PySparkAttributeError(f"A Column has no attribute {item}.", "CANNOT_ACCESS_TO_DUNDER")
        return self[item]

    def __getitem__(self, k: Any) -> Column:
        """An item, a value or a field. The slice `[start:length]` is `substr`."""
        if not isinstance(k, slice):
            return Column(s.Item(self._expression, value_of(k), caller()))
        if k.step is not None:
            raise PySparkValueError("A slice of a Column takes no step.", "SLICE_WITH_STEP")
        return self.substr(k.start, k.stop)

    def __repr__(self) -> str:
        from .column_text import text_of

        return f"Column<'{text_of(self._expression)}'>"

    def getItem(self, key: Any) -> Column:
        return self[key]

    def getField(self, name: Any) -> Column:
        return self[name]

    def withField(self, fieldName: str, col: Column) -> Column:
        path = Column(s.Value(check_type("fieldName", fieldName, str), STRING))
        return call("with_field", self, path, check_type("col", col, Column))

    def dropFields(self, *fieldNames: str) -> Column:
        return call("drop_fields", self, *[Column(value_of(name)) for name in fieldNames])

    def substr(self, startPos: int | Column, length: int | Column) -> Column:
        if type(startPos) is not type(length):
            raise PySparkTypeError("`startPos` and `length` are both ints or both Columns.", "NOT_SAME_TYPE")
        check_type("startPos", startPos, int, Column)
        return Column(s.Call("substr", (self._expression, value_of(startPos), value_of(length)), caller()))

    def isin(self, *cols: Any) -> Column:
        """Takes values, a list of them, or a DataFrame."""
        from .dataframe import DataFrame

        own = self._expression
        if len(cols) == 1 and isinstance(cols[0], DataFrame):
            values = own.arguments if isinstance(own, s.Call) and own.name == "struct" else (own,)
            return Column(s.Subquery("in", cols[0]._source, values, caller()))
        return Column(s.Call("in", (own, *map(value_of, listed(cols))), caller()))

    def between(self, lowerBound: Any, upperBound: Any) -> Column:
        """Both bounds are included."""
        return (self >= lowerBound) & (self <= upperBound)

    def alias(self, *alias: str, **kwargs: Any) -> Column:
        """Takes `metadata`, or several names for the columns of a generator."""
        metadata = kwargs.pop("metadata", None)
        if kwargs or not alias:
            raise PySparkTypeError("alias takes one or more names, and no keyword but `metadata`.", "NOT_EXPECTED_TYPE")
        if metadata and len(alias) > 1:
            raise PySparkValueError("Only a single column takes metadata.", "ONLY_ALLOWED_FOR_SINGLE_COLUMN")
        own = self._expression
        names = tuple([check_type("alias", name, str) for name in alias])
        return Column(s.Alias(own.value if isinstance(own, s.Alias) else own, names, metadata))

    name = alias

    def cast(self, dataType: DataType | str) -> Column:
        return Column(s.Cast(self._expression, type_of(dataType), False, caller()))

    astype = cast

    def try_cast(self, dataType: DataType | str) -> Column:
        """Gives null where `cast` would fail."""
        return Column(s.Cast(self._expression, type_of(dataType), True, caller()))

    def _with_branch(self, method: str, *parts: s.Expression) -> Column:
        own = self._expression
        if not isinstance(own, s.Call) or own.name != "when" or len(own.arguments) % 2:
            raise IllegalArgumentException(f"{method}() follows when(), and comes before any otherwise().")
        return Column(own.but(arguments=(*own.arguments, *parts)))

    def when(self, condition: Column, value: Any) -> Column:
        return self._with_branch("when", expression_of(check_type("condition", condition, Column)), value_of(value))

    def otherwise(self, value: Any) -> Column:
        return self._with_branch("otherwise", value_of(value))

    def over(self, window: WindowSpec) -> Column:
        from .window import WindowSpec

        own, spec = self._expression, check_type("window", window, WindowSpec)._spec
        if isinstance(own, s.Alias):
            return Column(own.but(value=s.Over(own.value, spec, caller())))
        return Column(s.Over(own, spec, caller()))

    def outer(self) -> Column:
        """Marks a column of the DataFrame around a subquery."""
        return Column(s.Outer(self._expression))

    def transform(self, f: Callable[[Column], Column]) -> Column:
        return f(self)


ColumnOrName = Column | str


def lit(col: Any) -> Column:
    """A Column of one value."""
    return col if isinstance(col, Column) else Column(value_of(col))
