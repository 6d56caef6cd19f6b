"""XML's options, and the values and types that the text in one element or attribute stands for."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from spark_core import datatypes as t
from spark_core.columnar import pack, unpack
from spark_core.datatypes import DataType
from spark_core.execution.relational.steps import Compiled
from spark_core.expressions.tree import STR, Expression, Input, ListOf

from ...values import as_optional, is_present, where_present
from ..casts.converting import Caster
from ..kinds import DATES_AND_TIMESTAMPS, FLOATING, Mode
from ..times.patterns import read_time

_REAL = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|NaN|Infinity)"
_DAY = (
    "(?:[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|[0-9]{4}-(?:0[13-9]|1[0-2])-(?:29|30)"
    "|[0-9]{4}-(?:0[13578]|1[02])-31)"
)
_CLOCK = r"[T ](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,6})?(?:Z|[+-]0[0-9]:[03]0)?)?"
_SAFE_DIGITS: dict[DataType, int] = {t.BYTE: 2, t.SHORT: 4, t.INTEGER: 9, t.LONG: 18}
INFERRED = (t.LONG, t.DOUBLE, t.BOOLEAN, t.DATE, t.TIMESTAMP, t.STRING)
_SUGGESTS = re.compile(rf"([+-]?\d{{1,18}})|({_REAL})|((?i:true|false))|({_DAY})|({_DAY}{_CLOCK})", re.ASCII)
_MAY_BE_A_TIME = re.compile(r"[+-]?\d{4,}-\d|T?\d\d?:")


class Options(NamedTuple):
    """After the first, under the names that users give, in lower case."""

    casting: Mode
    rowtag: str = "ROW"
    attributeprefix: str = "_"
    valuetag: str = "_VALUE"
    arrayelementname: str = "item"
    indent: str = "    "
    nullvalue: str | None = None
    excludeattribute: str = "false"
    ignorenamespace: str = "false"
    ignoresurroundingspaces: str = "true"
    mode: str = "PERMISSIVE"
    columnnameofcorruptrecord: str = "_corrupt_record"
    dateformat: str | None = None
    timestampformat: str | None = None
    timestampntzformat: str | None = None

    def pattern(self, kind: DataType) -> str | None:
        is_time = isinstance(kind, DATES_AND_TIMESTAMPS)
        return getattr(self, f"{kind.typeName().replace('_', '')}format") if is_time else None


OPTION_NAMES = Options._fields[1:]


def value_of(text: Expression, kind: DataType, options: Options) -> Expression:
    """Null if the text is no such value."""
    convert = Caster(options.casting, None).convert
    if not (pattern := options.pattern(kind)):
        return convert(text, t.STRING, kind)
    read_as = t.TIMESTAMP if kind is t.TIMESTAMP else t.TIMESTAMP_NTZ
    time = read_time(text, pattern, read_as, options.casting)
    return time if kind is read_as else where_present([time], lambda own: convert(own, read_as, kind))


def surely_sound(kind: DataType, options: Options, character: str = "[^\0]") -> str:
    """A regular expression for most of the texts that are such a value, or are empty, and for no others."""
    if isinstance(kind, t.StringType | t.BinaryType):
        return character + ("+" if kind is t.BINARY else "*")
    if kind in _SAFE_DIGITS:
        return f"(?:-?[0-9]{{1,{_SAFE_DIGITS[kind]}}})?"
    if isinstance(kind, t.DecimalType) and kind.precision > kind.scale:
        return rf"(?:-?[0-9]{{1,{kind.precision - kind.scale}}}(?:\.[0-9]{{0,{kind.scale}}})?)?"
    if isinstance(kind, FLOATING):
        return r"(?:-?[0-9]+\.?[0-9]*)?"
    if isinstance(kind, DATES_AND_TIMESTAMPS) and not options.pattern(kind):
        return f"(?:{_DAY}{'' if kind is t.DATE else f'(?:{_CLOCK})?'})?"
    return "(?:true|false)?" if kind is t.BOOLEAN else ""


@lru_cache(maxsize=256)
def _tests(kind: DataType, options: Options) -> tuple[re.Pattern[str], Compiled]:
    is_value = is_present(as_optional(value_of(Input(0, STR), kind, options)))
    return re.compile(surely_sound(kind, options)), Compiled(ListOf((is_value,)), STR)


def are_values(texts: list[str], kind: DataType, options: Options) -> list[bool]:
    return unpack(_tests(kind, options)[1](pack(texts)))


@lru_cache(maxsize=1 << 14)
def _converts(text: str, kind: DataType, options: Options) -> bool:
    return bool(_tests(kind, options)[0].fullmatch(text)) or are_values([text], kind, options)[0]


def checked(text: str, kind: DataType, options: Options) -> str:
    """The text for `value_of`, or a ValueError. XML takes fewer spellings than a cast does, and numbers with commas."""
    given, spelling = text, ".*"
    if isinstance(kind, t.FractionalType):
        text, spelling = text.replace(",", ""), _REAL + "[dDfF]?" * isinstance(kind, FLOATING)
    elif isinstance(kind, t.IntegralType | t.BooleanType):
        spelling = "(?i:true|false|1|0)" if kind is t.BOOLEAN else r"[+-]?\d+"
    elif kind is t.DATE and not options.dateformat:
        spelling = r"[+-]?\d{4,}-\d\d-\d\d"
    if not (re.fullmatch(spelling, text, re.DOTALL) and _converts(text, kind, options)):
        raise ValueError(f"{given!r} is no {kind.simpleString()}")
    return text


def suggested(text: str, options: Options) -> int:
    """A position in `INFERRED`."""
    has_patterns, found = options.dateformat or options.timestampformat, _SUGGESTS.fullmatch(text)
    if found and found.lastindex and not (has_patterns and found.lastindex > 3):
        is_long = found.lastindex == 2 and text.lstrip("+-").isdigit() and -(2**63) <= int(text) < 2**63
        return 0 if is_long else found.lastindex - 1
    for kind in (t.DATE, t.TIMESTAMP) if has_patterns or _MAY_BE_A_TIME.match(text) else ():
        try:
            return INFERRED.index(kind) if checked(text, kind, options) else -1
        except ValueError:
            continue
    return INFERRED.index(t.STRING)
