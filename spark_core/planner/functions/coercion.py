"""The casts that nobody wrote: to a type that several values share, and to what a function takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from spark_core import datatypes as t
from spark_core.datatypes import DataType, DecimalType
from spark_core.errors import AnalysisException
from spark_core.sqlsettings import SqlSettings

from ..terms import Literal, Term
from .casts import coerce
from .casts.rules import may_give_null
from .constants import constant_value
from .kinds import (
    BITS,
    DATES_AND_TIMESTAMPS,
    DAY_TIME,
    DEFAULT_DECIMAL,
    FLOATING,
    MAX_PRECISION,
    TEXT,
    YEAR_MONTH,
    as_decimal,
    is_orderable,
    named,
    whole_digits,
)
from .registry import Call

__all__ = [
    "ANY", "INTEGRAL", "NUMERIC", "Acceptable", "by_position", "check_count", "coerce", "common_type", "constant_value",
    "expect", "fixed", "is_orderable", "mismatch", "unexpected", "unify", "wider_type", "wrong_count",
]  # fmt: skip

Acceptable = DataType | type[DataType]
NUMERIC, INTEGRAL, ANY = t.NumericType, t.IntegralType, DataType
_NUMBERS: list[DataType] = [t.BYTE, t.SHORT, t.INTEGER, t.LONG, t.FLOAT, t.DOUBLE]
# What a bare NULL becomes where any type of a class will do.
_DEFAULTS: dict[Acceptable, DataType] = {
    NUMERIC: t.DOUBLE,
    INTEGRAL: t.INTEGER,
    DecimalType: DEFAULT_DECIMAL,
    t.ArrayType: t.ArrayType(t.NULL),
    t.DateType: t.DATE,
    t.TimeType: t.TimeType(),
    t.TimestampType: t.TIMESTAMP,
    t.DayTimeIntervalType: DAY_TIME,
    t.YearMonthIntervalType: YEAR_MONTH,
}


def _wider_number(first: DataType, second: DataType, ansi: bool) -> DataType:
    if isinstance(first, DecimalType) or isinstance(second, DecimalType):
        if isinstance(first, FLOATING) or isinstance(second, FLOATING):
            return t.DOUBLE
        left, right = as_decimal(first), as_decimal(second)
        digits = max(whole_digits(left), whole_digits(right))
        scale = min(max(left.scale, right.scale), MAX_PRECISION - digits)
        return DecimalType(digits + scale, scale)
    wider = max(first, second, key=_NUMBERS.index)
    return t.DOUBLE if ansi and wider is t.FLOAT else wider


def _wider_than_text(other: DataType, ansi: bool) -> DataType | None:
    if not isinstance(other, t.AtomicType):
        return None
    if not ansi:
        return None if other in (t.BOOLEAN, t.BINARY) else t.STRING
    if isinstance(other, t.NumericType):
        return t.LONG if other in BITS else t.DOUBLE
    return None if isinstance(other, t.AnsiIntervalType) else other


def _wider_nested(first: DataType, second: DataType, settings: SqlSettings, with_text: bool) -> DataType | None:
    def part(left: DataType, right: DataType, nullable: bool) -> tuple[DataType, bool] | None:
        kind = wider_type(left, right, settings, with_text)
        return None if kind is None else (kind, nullable or may_give_null(left, kind) or may_give_null(right, kind))

    if isinstance(first, t.ArrayType) and isinstance(second, t.ArrayType):
        item = part(first.elementType, second.elementType, first.containsNull or second.containsNull)
        return item and t.ArrayType(*item)
    if isinstance(first, t.MapType) and isinstance(second, t.MapType):
        key = part(first.keyType, second.keyType, False)
        value = part(first.valueType, second.valueType, first.valueContainsNull or second.valueContainsNull)
        return t.MapType(key[0], *value) if key and value and not key[1] else None
    if not (isinstance(first, t.StructType) and isinstance(second, t.StructType) and len(first) == len(second)):
        return None
    fields = []
    for left, right in zip(first.fields, second.fields, strict=True):
        field = part(left.dataType, right.dataType, left.nullable or right.nullable)
        is_same = left.name == right.name if settings.case_sensitive else left.name.lower() == right.name.lower()
        if not field or not is_same:
            return None
        fields.append(t.StructField(left.name, *field))
    return t.StructType(fields)


def wider_type(first: DataType, second: DataType, settings: SqlSettings, with_text: bool = True) -> DataType | None:
    """Without `with_text`, a string mixes with no other type."""
    if first == second or second is t.NULL:
        return first
    if first is t.NULL:
        return second
    if isinstance(first, t.NumericType) and isinstance(second, t.NumericType):
        return _wider_number(first, second, settings.ansi)
    if isinstance(first, TEXT) or isinstance(second, TEXT):
        other = second if isinstance(first, TEXT) else first
        if isinstance(other, TEXT):
            collated = {kind for kind in (first, second) if isinstance(kind, t.StringType)} - {t.STRING}
            return None if len(collated) > 1 else next(iter(collated), t.STRING)
        return _wider_than_text(other, settings.ansi) if with_text else None
    if isinstance(first, DATES_AND_TIMESTAMPS) and isinstance(second, DATES_AND_TIMESTAMPS):
        return t.TIMESTAMP if t.TIMESTAMP in (first, second) else t.TIMESTAMP_NTZ
    if isinstance(first, t.TimeType) and isinstance(second, t.TimeType):
        return first if first.precision > second.precision else second
    if isinstance(first, t.AnsiIntervalType) and isinstance(second, type(first)):
        return type(first)(min(first.startField, second.startField), max(first.endField, second.endField))
    return _wider_nested(first, second, settings, with_text)


def common_type(types: Iterable[DataType], settings: SqlSettings, with_text: bool = True) -> DataType | None:
    common: DataType | None = t.NULL
    for kind in types if settings.ansi else sorted(types, key=lambda kind: not isinstance(kind, TEXT)):
        common = None if common is None else wider_type(common, kind, settings, with_text)
    return common


def mismatch(call: Call, reason: str, words: str) -> AnalysisException:
    return call.error(f"`{call.name}` {words}.", f"DATATYPE_MISMATCH.{reason}")


def unify(
    call: Call, terms: Sequence[Term], with_text: bool = True, reason: str = "DATA_DIFF_TYPES"
) -> tuple[DataType, list[Term]]:
    """The common type of some arguments, and those arguments cast to it."""
    kind = common_type([term.type for term in terms], call.settings, with_text)
    if kind is None:
        types = ", ".join(dict.fromkeys(named(term.type) for term in terms))
        raise mismatch(call, reason, f"needs values of one type, and none holds all of {types}")
    return kind, [coerce(term, kind, call.settings, call.place) for term in terms]


def check_count(call: Call, least: int, most: int | None = -1) -> None:
    """`most` is `least` unless it is given, and None for no limit."""
    most, count = least if most == -1 else most, len(call.arguments)
    if call.named:
        raise call.error(f"`{call.name}` takes no arguments by name.", "NAMED_PARAMETERS_NOT_SUPPORTED")
    if call.lambdas:
        raise call.error(f"`{call.name}` takes no lambda.", "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION")
    if count < least or (most is not None and count > most):
        wanted = f"at least {least}" if most is None else least if most == least else f"{least} to {most}"
        raise wrong_count(call, str(wanted))


def by_position(call: Call, parameters: dict[str, Term | None]) -> Call:
    """The call with every argument in its place. `parameters` has their names and any defaults."""
    given = dict(zip(parameters, call.arguments, strict=False))
    if len(given) < len(call.arguments):
        raise wrong_count(call, f"at most {len(parameters)}")
    for written, term in call.named.items():
        name = next((name for name in parameters if name.lower() == written.lower()), written)
        if name not in parameters:
            raise call.error(f"`{call.name}` has no parameter `{name}`.", "UNRECOGNIZED_PARAMETER_NAME")
        if name in given:
            condition = "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.BOTH_POSITIONAL_AND_NAMED"
            raise call.error(f"`{call.name}` is given `{name}` twice.", condition)
        given[name] = term
    call.named.clear()
    arguments = []
    for name, default in parameters.items():
        if (argument := given.get(name, default)) is None:
            raise call.error(f"`{call.name}` needs `{name}`.", "REQUIRED_PARAMETER_NOT_FOUND")
        arguments.append(argument)
    return Call(call.name, arguments, call.settings, call.place)


def wrong_count(call: Call, wanted: str) -> AnalysisException:
    words = f"`{call.name}` takes {wanted} argument{'s' * (wanted != '1')}, not {len(call.arguments)}."
    return call.error(words, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION")


def _implicit(kind: DataType, wanted: Acceptable, ansi: bool) -> DataType | None:
    if kind is t.NULL:
        return _DEFAULTS.get(wanted) if isinstance(wanted, type) else wanted
    if isinstance(wanted, type):
        if isinstance(kind, TEXT) and wanted in (NUMERIC, DecimalType, t.TimeType):
            return _DEFAULTS[wanted]
        return as_decimal(kind) if wanted is DecimalType and isinstance(kind, NUMERIC) else None
    if isinstance(kind, TEXT):
        reads = t.AtomicType if ansi else (NUMERIC, *DATES_AND_TIMESTAMPS, t.BinaryType, t.StringType)
        return wanted if isinstance(wanted, reads) else None
    if isinstance(kind, t.ArrayType) and isinstance(wanted, t.ArrayType):
        item = kind.elementType
        inner = item if item == wanted.elementType else _implicit(item, wanted.elementType, ansi)
        return None if inner is None else t.ArrayType(inner, kind.containsNull or may_give_null(item, inner))
    is_kin = any(isinstance(kind, kin) and isinstance(wanted, kin) for kin in (NUMERIC, DATES_AND_TIMESTAMPS))
    return wanted if is_kin or (wanted is t.STRING and isinstance(kind, t.AtomicType)) else None


def expect(call: Call, position: int, *acceptable: Acceptable) -> Term:
    """The argument as it is if its type is acceptable, or else cast to the first type that it may become."""
    term = call.arguments[position]
    kind = term.type
    for wanted in acceptable:
        if isinstance(kind, wanted) if isinstance(wanted, type) else kind == wanted:
            return term
    for wanted in acceptable:
        if (target := _implicit(kind, wanted, call.settings.ansi)) is not None:
            return coerce(term, target, call.settings, call.place)
    raise unexpected(call, position, *acceptable)


def unexpected(call: Call, position: int, *acceptable: Acceptable) -> AnalysisException:
    names = " or ".join(kind.typeName().upper() if isinstance(kind, type) else named(kind) for kind in acceptable)
    given = named(call.arguments[position].type)
    return mismatch(call, "UNEXPECTED_INPUT_TYPE", f"takes {names} as argument {position + 1}, not {given}")


def fixed(call: Call, position: int, *acceptable: Acceptable) -> Literal:
    """As `expect`, for an argument that must be the same in every row."""
    term = expect(call, position, *acceptable)
    if not term.is_constant:
        raise mismatch(call, "NON_FOLDABLE_INPUT", f"needs a constant as argument {position + 1}")
    return Literal(constant_value(term), term.type)
