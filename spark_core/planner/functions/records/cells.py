"""Single values as text, where CSV and JSON agree."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.expressions.builders import choose
from spark_core.expressions.tree import Expression

from ...terms import Attribute, Literal
from ...values import as_optional, is_present
from ..casts import cast
from ..kinds import mode_of
from ..times.patterns import read_time
from .options import Options

# The option that holds each type's pattern, and the pattern that is written without it.
PATTERNS: dict[type, tuple[str, str]] = {
    t.DateType: ("dateFormat", "yyyy-MM-dd"),
    t.TimestampType: ("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
    t.TimestampNTZType: ("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSS"),
}


def or_else(first: Expression, second: Expression) -> Expression:
    return choose(is_present(first), as_optional(first), as_optional(second))


def called(name: str, value: Expression, kind: t.DataType, options: Options, *texts: str) -> Expression:
    """A SQL function of the value, and of some literal texts."""
    given = Attribute("value", kind)
    return options.through(value, given, lambda call: call.to(name, given, *[Literal(own, t.STRING) for own in texts]))


def converted(value: Expression, source: t.DataType, target: t.DataType, options: Options) -> Expression:
    """Null where it cannot be."""
    given = Attribute("value", source)
    return options.through(value, given, lambda call: cast(given, target, call.settings, is_try=True))


def by_pattern(text: Expression, kind: t.DataType, pattern: str, options: Options) -> Expression:
    read_as = t.TIMESTAMP if kind is t.TIMESTAMP else t.TIMESTAMP_NTZ
    return converted(read_time(text, pattern, read_as, mode_of(options.settings, True)), read_as, kind, options)


def read_cell(text: Expression, kind: t.DataType, options: Options) -> Expression:
    """Null if the text is no such value."""
    if type(kind) in PATTERNS and options.has(name := PATTERNS[type(kind)][0]):
        value = by_pattern(text, kind, options.text(name), options)
        return (
            or_else(value, converted(text, t.STRING, kind, options))
            if options.flag("enableDateTimeParsingFallback")
            else value
        )
    value = converted(text, t.STRING, kind, options)
    if isinstance(kind, t.DecimalType):
        return or_else(value, converted(called("replace", text, t.STRING, options, ","), t.STRING, kind, options))
    return value


def write_cell(value: Expression, kind: t.DataType, options: Options) -> Expression:
    if type(kind) in PATTERNS:
        name, usual = PATTERNS[type(kind)]
        if kind is not t.DATE or options.has(name):
            return called("date_format", value, kind, options, options.text(name, usual))
    return converted(value, kind, t.STRING, options)
