"""The types and values of the keys in folders' names."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from spark_core.columnar import Batch
from spark_core.datatypes import (
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    FLOAT,
    INTEGER,
    LONG,
    NULL,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    DataType,
    DecimalType,
    IntegralType,
    StructField,
    TimeType,
)
from spark_core.datatypes.inference import decimal_literal
from spark_core.datatypes.python_values import from_values
from spark_core.errors import PySparkException, SparkRuntimeException
from spark_core.settings import parse_flag

_NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?|Infinity|NaN)"
_CLOCK = r"\d\d:\d\d:\d\d(\.\d{1,6})?"
_DAY = r"\d{4}-\d\d-\d\d"
_DIGITS = {INTEGER: 10, LONG: 20}


def _in_zone(text: str, time_zone: str) -> datetime:
    from zoneinfo import ZoneInfo

    moment = datetime.fromisoformat(text)
    offset = re.fullmatch(r"(?:UTC|GMT|UT)?([+-])(\d\d?):?(\d\d)?|Z", time_zone)
    if offset and not moment.tzinfo:
        written = f"{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}" if offset[1] else "Z"
        return datetime.fromisoformat(moment.isoformat() + written)
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(time_zone))


def micros_in_zone(text: str, time_zone: str) -> int:
    return TIMESTAMP.toInternal(_in_zone(text, time_zone))


def _type_of(text: str) -> DataType:
    if re.fullmatch(r"[+-]?\d{1,19}", text, re.ASCII) and -(1 << 63) <= int(text) < 1 << 63:
        return INTEGER if -(1 << 31) <= int(text) < 1 << 31 else LONG
    if re.fullmatch(_NUMBER, text, re.ASCII):
        with suppress(PySparkException):
            if not (kind := decimal_literal(Decimal(text))[1]).scale:
                return kind
        return DOUBLE
    with suppress(ValueError):
        if re.fullmatch(f"{_DAY}( {_CLOCK})?", text) and datetime.fromisoformat(text):
            return TIMESTAMP if " " in text else DATE
        if re.fullmatch(_CLOCK, text) and time.fromisoformat(text):
            return TimeType()
    return STRING


def infer_key_type(texts: Iterable[str | None]) -> DataType:
    """The narrowest type that loses no value."""
    kinds = {_type_of(text) for text in set(texts) if text is not None}
    if len(kinds) < 2:
        return kinds.pop() if kinds else NULL
    for pair in ((INTEGER, LONG), (INTEGER, DOUBLE), (DATE, TIMESTAMP)):
        if kinds == set(pair):
            return pair[1]
    digits = [kind.precision if isinstance(kind, DecimalType) else _DIGITS.get(kind, 0) for kind in kinds]  # type: ignore[call-overload]
    return DecimalType(max(digits), 0) if all(digits) else STRING


def key_column(texts: list[str | None], field: StructField, time_zone: str) -> Batch:
    """An optional column of the field's type."""
    kind = field.dataType
    parsers: dict[type, Callable[[str], Any]] = {
        type(BOOLEAN): parse_flag,
        type(FLOAT): float,
        type(DOUBLE): float,
        type(BINARY): str.encode,
        type(DATE): date.fromisoformat,
        type(TIMESTAMP): lambda text: _in_zone(text, time_zone),
        type(TIMESTAMP_NTZ): datetime.fromisoformat,
        DecimalType: Decimal,
        TimeType: time.fromisoformat,
    }
    parse = int if isinstance(kind, IntegralType) else parsers.get(type(kind), str)
    try:
        return from_values([None if text is None else parse(text) for text in texts], kind)
    except (ValueError, ArithmeticError, PySparkException) as error:
        raise SparkRuntimeException(
            f"A folder's value for {field.name} is no {kind.simpleString()}: {error}", "INVALID_PARTITION_VALUE"
        ) from None
