"""Dates and timestamps that Spark 2, or a later one in legacy mode, counted in the Julian calendar."""

from typing import Any

from spark_core._kernels.records import int_limits
from spark_core.columnar import Batch, unpack
from spark_core.datatypes import DATE, TIMESTAMP, ArrayType, DataType, MapType, StructType
from spark_core.datatypes.shapes import pack_stored, present
from spark_core.errors import SparkUpgradeException

_DAY_MICROS = 86_400_000_000
_FIRST_GREGORIAN_DAY = -141427  # 1582-10-15
_MICROS_TO_1900 = -25567 * _DAY_MICROS
_JULIAN_MARCH_OF_YEAR_ZERO = -719470


def has_times(kind: DataType) -> bool:
    if isinstance(kind, StructType):
        return any(has_times(field.dataType) for field in kind.fields)
    if isinstance(kind, MapType):
        return has_times(kind.keyType) or has_times(kind.valueType)
    return has_times(kind.elementType) if isinstance(kind, ArrayType) else kind in (DATE, TIMESTAMP)


def _gregorian_day(day: int) -> int:
    """The day that has, in our calendar, the name that this one had in the Julian."""
    if day >= _FIRST_GREGORIAN_DAY:
        return day
    year = (4 * (day - _JULIAN_MARCH_OF_YEAR_ZERO) + 3) // 1461  # counted from March
    return day + 2 - year // 100 + year // 400


def _parts(kind: DataType) -> list[DataType]:
    if isinstance(kind, MapType):
        return [kind.keyType, kind.valueType]
    return [field.dataType for field in kind.fields] if isinstance(kind, StructType) else []


def _is_affected(column: Batch, kind: DataType) -> bool:
    if kind in (DATE, TIMESTAMP):
        return (int_limits(column) or (0, 0))[0] < (_FIRST_GREGORIAN_DAY if kind is DATE else _MICROS_TO_1900)
    if isinstance(kind, ArrayType):
        return _is_affected(present(column).items(), kind.elementType)
    struct = present(column).items() if isinstance(kind, MapType) else present(column)
    return any(_is_affected(struct.field(position), part) for position, part in enumerate(_parts(kind)))


def rebased(column: Batch, kind: DataType, time_zone: str, path: str) -> Batch:
    """`time_zone` is the writer's."""

    def convert(value: Any, kind: DataType) -> Any:
        if value is None or not has_times(kind):
            return value
        if kind is DATE:
            return _gregorian_day(value)
        if kind is TIMESTAMP:
            if value < _MICROS_TO_1900 and time_zone not in ("UTC", "Etc/UTC", "GMT", "Z"):
                raise SparkUpgradeException(
                    f"{path} has timestamps before 1900 in the old calendar of the zone {time_zone}, "
                    "which spark-core converts only for UTC.",
                    "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
                )
            return _gregorian_day(value // _DAY_MICROS) * _DAY_MICROS + value % _DAY_MICROS
        if isinstance(kind, ArrayType):
            return [convert(item, kind.elementType) for item in value]
        if isinstance(kind, MapType):
            return [tuple(map(convert, entry, _parts(kind))) for entry in value]
        return tuple(map(convert, value, _parts(kind)))

    if not _is_affected(column, kind):
        return column
    converted = pack_stored([convert(value, kind) for value in unpack(column)], kind)
    return converted if converted.shape is column.shape else converted.present()
