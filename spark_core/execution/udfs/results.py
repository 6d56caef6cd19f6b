"""What a function of rows returns, as a column of the type that it declared."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.datatypes.python_values import from_values
from spark_core.errors import PySparkException, PythonException

Conversion = Callable[[Any], Any]
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def _boolean(value: Any) -> Any:
    return _TRUTHS[value.lower()] if isinstance(value, str) else bool(value) if hasattr(value, "__float__") else value


def _integer(value: Any) -> Any:
    return value if isinstance(value, bool | bytes) else int(value)


def _each(kind: t.DataType) -> Conversion:
    convert = _conversion(kind)
    return lambda value: value if value is None or convert is None else convert(value)


def _conversion(kind: t.DataType) -> Conversion | None:
    """As Arrow converts: numbers and their text become the declared kind of number. The rest is checked later."""
    if isinstance(kind, t.ArrayType):
        item = _each(kind.elementType)
        return lambda own: list(map(item, own)) if isinstance(own, list | tuple) or hasattr(own, "tolist") else own
    if isinstance(kind, t.MapType):
        key, value = _each(kind.keyType), _each(kind.valueType)
        return lambda own: {key(k): value(v) for k, v in own.items()} if isinstance(own, dict) else own
    if isinstance(kind, t.StructType):
        return _row_conversion(kind)
    if isinstance(kind, t.IntegralType):
        return _integer
    return float if kind in (t.FLOAT, t.DOUBLE) else _boolean if kind == t.BOOLEAN else None


def _row_conversion(kind: t.StructType) -> Conversion:
    fields = [_each(field.dataType) for field in kind.fields]

    def convert(row: Any) -> Any:
        if not isinstance(row, tuple | list):
            row = list(map((row if isinstance(row, dict) else vars(row)).get, kind.names))
        return [own(value) for own, value in zip(fields, row, strict=True)] if len(row) == len(fields) else row

    return convert


def as_column(values: list[Any], kind: t.DataType, converts: bool, name: str) -> Batch:
    """An optional column. A value of another type is converted or refused if it `converts`, and otherwise null,
    except where a date or a time was declared.
    """
    if not converts and kind == t.BINARY:
        values = [value.encode() if isinstance(value, str) else value for value in values]
    try:
        try:
            return from_values(values, kind, converts or isinstance(kind, t.DatetimeType))
        except TypeError:
            return from_values(list(map(_each(kind), values)), kind)
    except (PySparkException, TypeError, ValueError, KeyError, OverflowError) as error:
        raise misfit(name, kind, error) from None


def misfit(name: str, kind: t.DataType, reason: object) -> PythonException:
    return PythonException(f"What {name} returned does not fit {kind.simpleString()}. {reason}", "PYTHON_EXCEPTION")
