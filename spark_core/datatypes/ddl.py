"""Types and schemas from their SQL text."""

from spark_core.errors import ParseException
from spark_core.lexer import END, Tokens

from . import types as t

MAX_TYPE_NESTING = 200
YEAR_MONTH_UNITS = ("YEAR", "MONTH")
DAY_TIME_UNITS = ("DAY", "HOUR", "MINUTE", "SECOND")

_PLAIN = {
    name: kind
    for names, kind in {
        "BOOLEAN": t.BooleanType,
        "TINYINT BYTE": t.ByteType,
        "SMALLINT SHORT": t.ShortType,
        "INT INTEGER": t.IntegerType,
        "BIGINT LONG": t.LongType,
        "FLOAT REAL": t.FloatType,
        "DOUBLE": t.DoubleType,
        "DATE": t.DateType,
        "TIMESTAMP_LTZ": t.TimestampType,
        "TIMESTAMP_NTZ": t.TimestampNTZType,
        "BINARY": t.BinaryType,
        "VOID": t.NullType,
        "VARIANT": t.VariantType,
    }.items()
    for name in names.split()
}


def read_type(tokens: Tokens, depth: int = 0) -> t.DataType:
    first, word = tokens.position, tokens.word
    if depth > MAX_TYPE_NESTING:
        raise tokens.error(f"Types are nested more than {MAX_TYPE_NESTING} deep.", "FAILED_TO_PARSE_TOO_COMPLEX")
    tokens.name()
    if word in _PLAIN:
        return _PLAIN[word]()
    if word in ("ARRAY", "MAP", "STRUCT"):
        if tokens.word not in ("<", "<>"):
            raise tokens.error(f"{word} needs what it holds, in <>.", f"INCOMPLETE_TYPE_DEFINITION.{word}", first)
        return _read_nested(word, tokens, depth + 1)
    if word == "INTERVAL":
        return read_interval_units(tokens) or t.CalendarIntervalType()
    if word == "STRING":
        return t.StringType(tokens.name().upper()) if tokens.accept("COLLATE") else t.StringType()
    if word == "TIMESTAMP":
        if tokens.accept("WITHOUT", "TIME", "ZONE"):
            return t.TimestampNTZType()
        tokens.accept("WITH", "LOCAL", "TIME", "ZONE")
        return t.TimestampType()
    sizes = tokens.bracketed(tokens.integer) if tokens.word == "(" else ()
    if word in ("DECIMAL", "DEC", "NUMERIC") and len(sizes) <= 2:
        precision, scale = (*sizes, 0)[:2] if sizes else (10, 0)
        if not scale <= precision <= 38:
            message = "A decimal has up to 38 digits, and no more than that after its point."
            raise tokens.error(message, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", first)
        return t.DecimalType(precision, scale)
    if word in ("CHAR", "CHARACTER", "VARCHAR"):
        if len(sizes) != 1:
            raise tokens.error(f"{word} needs a length, as in {word}(10).", "DATATYPE_MISSING_SIZE", first)
        return t.VarcharType(sizes[0]) if word == "VARCHAR" else t.CharType(sizes[0])
    if word == "TIME" and len(sizes) <= 1:
        return t.TimeType(*sizes)
    raise tokens.error(f"{tokens.values[first]} is not a type.", "UNSUPPORTED_DATATYPE", first)


def _read_nested(word: str, tokens: Tokens, depth: int) -> t.DataType:
    kind: t.DataType
    if word == "STRUCT" and tokens.accept("<>"):
        return t.StructType([])
    tokens.expect("<")
    if word == "ARRAY":
        kind = t.ArrayType(read_type(tokens, depth))
    elif word == "MAP":
        key = read_type(tokens, depth)
        tokens.expect(",")
        kind = t.MapType(key, read_type(tokens, depth))
    else:
        kind = t.StructType([] if tokens.word == ">" else tokens.separated(lambda: read_field(tokens, depth)))
    tokens.expect(">")
    return kind


def read_interval_units(tokens: Tokens) -> t.DataType | None:
    """`DAY`, `YEAR TO MONTH` and the like, if that comes next."""
    for units, kind in ((YEAR_MONTH_UNITS, t.YearMonthIntervalType), (DAY_TIME_UNITS, t.DayTimeIntervalType)):
        if start := tokens.accept_any(units):
            later = units[units.index(start) + 1 :]
            end = (tokens.accept_any(later) or tokens.fail("a smaller unit")) if tokens.accept("TO") else start
            return kind(units.index(start), units.index(end))
    return None


def read_field(tokens: Tokens, depth: int = 0) -> t.StructField:
    name = tokens.name()
    tokens.accept(":")
    kind = read_type(tokens, depth)
    nullable = not tokens.accept("NOT", "NULL")
    return t.StructField(name, kind, nullable, {"comment": tokens.string()} if tokens.accept("COMMENT") else None)


def parse_type(text: str) -> t.DataType:
    tokens = Tokens(text)
    kind = read_type(tokens)
    tokens.finish()
    return kind


def parse_schema_or_type(text: str) -> t.DataType:
    """`a INT, b STRING` is a struct, and `ARRAY<INT>` a type."""
    tokens = Tokens(text)
    try:
        fields = [] if tokens.word is END else tokens.separated(lambda: read_field(tokens))
        tokens.finish()
    except ParseException as as_schema:
        try:
            return parse_type(text)
        except ParseException:
            raise as_schema from None
    return t.StructType(fields)
