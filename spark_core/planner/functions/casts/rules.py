"""Which casts are allowed, and which of those can fail."""

from spark_core import datatypes as t
from spark_core.datatypes import DataType, DecimalType, NumericType
from spark_core.errors import AnalysisException
from spark_core.errors.places import Place, at

from ..kinds import (
    BITS,
    DATES_AND_TIMESTAMPS,
    FLOATING,
    TEXT,
    TIMESTAMPS,
    Mode,
    as_decimal,
    holds,
    named,
    parts_of,
    whole_digits,
)

_NESTED = (t.ArrayType, t.MapType, t.StructType)
_EXACT = (t.IntegralType, DecimalType)


def result_type(kind: DataType, is_try: bool) -> DataType:
    """A cast to char or varchar is one to string. A part that `try_cast` cannot cast is null."""
    if isinstance(kind, t.ArrayType):
        return t.ArrayType(result_type(kind.elementType, is_try), kind.containsNull or is_try)
    if isinstance(kind, t.MapType):
        key, value = (result_type(part, is_try) for part in parts_of(kind))
        return t.MapType(key, value, kind.valueContainsNull or is_try)
    if isinstance(kind, t.StructType):
        return t.StructType(
            [t.StructField(f.name, result_type(f.dataType, is_try), f.nullable or is_try, f.metadata) for f in kind]
        )
    return t.STRING if isinstance(kind, t.CharType | t.VarcharType) else kind


def _decimal_fits(source: DataType, target: DecimalType) -> bool:
    if isinstance(source, DecimalType) and whole_digits(target) > whole_digits(source):
        return True
    return isinstance(source, (*_EXACT, t.BooleanType)) and holds(target, as_decimal(source))


def may_give_null(source: DataType, target: DataType) -> bool:
    """Whether a schema says so, which it does in ANSI mode too."""
    if source is t.NULL or source == target:
        return False
    if isinstance(source, t.VariantType):
        return True
    if isinstance(source, TEXT):
        return not isinstance(target, (*TEXT, t.BinaryType))
    if isinstance(target, TEXT) or (
        isinstance(source, DATES_AND_TIMESTAMPS) and isinstance(target, DATES_AND_TIMESTAMPS)
    ):
        return False
    if isinstance(target, DecimalType):
        return not _decimal_fits(source, target)
    if source is t.TIMESTAMP:
        return target in BITS and target is not t.LONG
    if target is t.TIMESTAMP:
        return isinstance(source, FLOATING)
    return t.DATE in (source, target) or (isinstance(source, t.FractionalType) and target in BITS)


def is_safe(source: DataType, target: DataType) -> bool:
    """Whether every value has a result."""
    if source is t.NULL or source == target or isinstance(target, TEXT):
        return True
    if isinstance(target, DecimalType):
        return _decimal_fits(source, target)
    if source in BITS and target in BITS:
        return BITS[source] <= BITS[target]
    if isinstance(source, _NESTED):
        return all(map(is_safe, parts_of(source), parts_of(target)))
    if isinstance(source, NumericType):
        return isinstance(target, (*FLOATING, t.BooleanType))
    if isinstance(source, DATES_AND_TIMESTAMPS):
        return isinstance(target, (t.DatetimeType, t.LongType, *FLOATING))
    return source is t.BOOLEAN or target is t.BINARY or type(source) is type(target)


def _nullable_parts(kind: DataType) -> list[bool]:
    if isinstance(kind, t.StructType):
        return [field.nullable for field in kind.fields]
    if isinstance(kind, t.MapType):
        return [False, kind.valueContainsNull]
    return [kind.containsNull] if isinstance(kind, t.ArrayType) else []


def _suits_variant(kind: DataType, has_objects: bool) -> bool:
    if isinstance(kind, t.MapType | t.StructType) and not (
        has_objects and isinstance(getattr(kind, "keyType", t.STRING), TEXT)
    ):
        return False
    if isinstance(kind, _NESTED):
        return all(_suits_variant(part, has_objects) for part in parts_of(kind))
    return isinstance(kind, (NumericType, *TEXT, *DATES_AND_TIMESTAMPS, t.VariantType)) or kind in (
        t.BOOLEAN,
        t.BINARY,
        t.NULL,
    )


def is_allowed(source: DataType, target: DataType, ansi: bool) -> bool:
    if source == target or source is t.NULL or isinstance(target, TEXT):
        return True
    if any(isinstance(kind, t.GeometryType | t.GeographyType) for kind in (source, target)):
        return False
    if isinstance(source, t.VariantType):
        return _suits_variant(target, True)
    if isinstance(target, t.VariantType):
        return _suits_variant(source, False)
    if isinstance(source, t.UserDefinedType):
        return is_allowed(source.sqlType(), target, ansi)
    if isinstance(target, t.UserDefinedType):
        return is_allowed(source, target.sqlType(), ansi) and isinstance(source, _NESTED)
    if isinstance(source, _NESTED):
        if type(source) is not type(target) or len(parts_of(source)) != len(parts_of(target)):
            return False
        parts = zip(parts_of(source), parts_of(target), _nullable_parts(source), _nullable_parts(target), strict=True)
        return all(
            is_allowed(old, new, ansi) and (may_be or not (was or (not ansi and may_give_null(old, new))))
            for old, new, was, may_be in parts
        )
    if isinstance(source, TEXT):
        return isinstance(target, t.AtomicType | t.CalendarIntervalType)
    if isinstance(source, t.AnsiIntervalType) or isinstance(target, t.AnsiIntervalType):
        return type(source) is type(target) or isinstance(source, _EXACT) or isinstance(target, _EXACT)
    pair = source, target
    for family in (DATES_AND_TIMESTAMPS, (NumericType, t.BooleanType), (NumericType, t.TimestampType)):
        if all(isinstance(kind, family) for kind in pair):
            return True
    if isinstance(source, t.TimeType):
        return isinstance(target, (*_EXACT, t.TimeType))
    if isinstance(target, t.TimeType):
        return isinstance(source, TIMESTAMPS)
    return not ansi and (
        pair in ((t.BOOLEAN, t.TIMESTAMP), (t.TIMESTAMP, t.BOOLEAN))
        or (source is t.DATE and isinstance(target, NumericType | t.BooleanType))
        or (source in BITS and target is t.BINARY)
    )


def check_cast(source: DataType, target: DataType, mode: Mode, place: Place) -> None:
    if is_allowed(source, target, mode.ansi):
        return
    reason, advice = "CAST_WITHOUT_SUGGESTION", ""
    if mode.ansi and t.DATE in (source, target) and any(isinstance(kind, NumericType) for kind in (source, target)):
        reason, advice = "CAST_WITH_FUNC_SUGGESTION", " `unix_date` and `date_from_unix_date` count days since 1970."
    elif mode.raises and is_allowed(source, target, False):
        reason, advice = "CAST_WITH_CONF_SUGGESTION", " It can once spark.sql.ansi.enabled is false."
    words = f"{named(source)} cannot be cast to {named(target)}.{advice}"
    raise AnalysisException(at(place, words), f"DATATYPE_MISMATCH.{reason}")
