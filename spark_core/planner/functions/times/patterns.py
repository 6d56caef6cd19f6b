"""Spark's patterns of dates and times, as steps for the kernels that write and read them."""

from collections.abc import Iterator
from functools import lru_cache

from spark_core.datatypes import TIMESTAMP_NTZ, DataType
from spark_core.errors import IllegalArgumentException, SparkRuntimeException, SparkUpgradeException
from spark_core.expressions.builders import choose, field
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.sql.texts import concatenate
from spark_core.expressions.sql.times import READ, WRITE
from spark_core.expressions.sql.zones import abbreviation, fixed_offset
from spark_core.expressions.tree import STR, Expression

from ...values import as_optional, is_present, only_where, present
from ..failing import not_built
from ..kinds import Mode
from .local import clock_of, day_of, offset_at, to_instant, to_instant_in

Step = tuple[str, int]  # a letter and its count, or a quote and a byte
_LITERAL = "'"
# How often each letter may be repeated.
_COUNTS = {
    **dict.fromkeys("GMLEQq", range(1, 5)),
    **dict.fromkeys("dHhKkms", range(1, 3)),
    **dict.fromkeys("XxZ", range(1, 6)),
    "y": range(1, 7), "D": range(1, 4), "F": (1,), "a": (1,), "S": range(1, 10), "V": (2,), "z": range(1, 5),
    "O": (1, 4),
}  # fmt: skip
_WEEK_LETTERS, _ONLY_WRITTEN = "YWwu", "EFqQ"
_LEGACY_LETTERS = "GyYMLwWDdFEuaHkKhmsSzZX"

_ABBREVIATED = {
    name: zone
    for names, zone in (
        ("EST EDT", "America/New_York"), ("CST CDT", "America/Chicago"), ("MST MDT", "America/Denver"),
        ("PST PDT", "America/Los_Angeles"), ("CET CEST", "Europe/Paris"), ("JST", "Asia/Tokyo"),
    )
    for name in names.split()
}  # fmt: skip


def _steps(pattern: str) -> Iterator[Step]:
    is_quoted, position = False, 0
    while position < len(pattern):
        letter, rest = pattern[position], pattern[position:]
        count = len(rest) - len(rest.lstrip(letter)) if letter.isascii() and letter.isalpha() and not is_quoted else 0
        if rest.startswith("''"):  # two quotes stand for one
            yield _LITERAL, ord(letter)
            position += 1
        elif letter == "'":
            is_quoted = not is_quoted
        elif count or (letter in "[]{}#" and not is_quoted):
            yield letter, count or 1
        else:
            yield from [(_LITERAL, byte) for byte in letter.encode()]
        position += count or 1
    if is_quoted:
        raise ValueError("a quote is not closed")


def _refusal(pattern: str, letter: str, count: int, is_read: bool) -> Exception | None:
    start = f"The pattern {pattern!r} cannot have {letter * count!r}"
    if count in _COUNTS.get(letter, ()) and not (is_read and letter in _ONLY_WRITTEN):
        return None
    if letter in _LEGACY_LETTERS and letter != "X":
        condition = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION"
        reason = ": it counts by weeks, where `y` and `d` do not" * (letter in _WEEK_LETTERS)
        return SparkUpgradeException(f"{start}{reason}. spark.sql.legacy.timeParserPolicy=LEGACY allows it.", condition)
    if letter in "ABnNpqQ" and count <= 4:
        return IllegalArgumentException(f"{start}.", "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER")
    return SparkRuntimeException(f"{start}.", "INVALID_DATETIME_PATTERN.WITH_SUGGESTION")


def _checked_steps(pattern: str, is_read: bool, is_legacy: bool) -> list[Step]:
    try:
        steps = list(_steps(pattern))
    except ValueError as error:
        condition = "INVALID_DATETIME_PATTERN.WITH_SUGGESTION"
        raise SparkRuntimeException(f"In the pattern {pattern!r}, {error}.", condition) from None
    if is_legacy:
        return [_legacy_step(letter, count, is_read) for letter, count in steps]
    depth = 0
    for letter, count in steps:
        depth += (letter == "[") - (letter == "]")
        if (depth < 0 or letter not in "'[]") and (refusal := _refusal(pattern, letter, count, is_read)):
            raise refusal
    has_era = any(letter == "G" for letter, _ in steps)
    return [("e" if has_era and letter == "y" else letter, count) for letter, count in steps]


def _legacy_step(letter: str, count: int, is_read: bool) -> Step:
    if letter == _LITERAL:
        return letter, count
    if not letter.isalpha():
        return _LITERAL, ord(letter)
    if letter not in _LEGACY_LETTERS:
        raise IllegalArgumentException(f"No pattern has the letter {letter!r}.")
    if (
        letter == "F"
        or (letter == "S" and count != 3)
        or (is_read and (letter in _WEEK_LETTERS or (letter, count) == ("y", 2)))
    ):
        raise not_built(f"{letter * count!r} in the legacy parser's patterns")
    return letter, min(count, {"Z": 1, "G": 1, "M": 4, "L": 4, "E": 4}.get(letter, 9))


def _is_number(letter: str, count: int) -> bool:
    return letter in "dDHhKkms" or (letter in "MLye" and count <= 2)


def _encoded(steps: list[Step]) -> bytes:
    """A number of varying width leaves the digits that the numbers of fixed width after it need."""
    code, reserved = [], 0
    for letter, count in reversed(steps):
        code.append(bytes((ord(letter), count, min(reserved, 255))))
        reserved = reserved + count if _is_number(letter, count) or letter in "ye" else 0
    return b"".join(reversed(code))


@lru_cache(maxsize=256)
def _reading_code(pattern: str, is_legacy: bool) -> bytes:
    return _encoded(_checked_steps(pattern, True, is_legacy))


@lru_cache(maxsize=256)
def _writing_codes(pattern: str, is_legacy: bool, zone: str) -> list[bytes]:
    """The zone's abbreviation stands between each two."""
    sections: list[list[Step]] = [[]]
    for letter, count in _checked_steps(pattern, False, is_legacy):
        if letter == "z" and count >= 4:
            raise not_built("the full names of time zones")
        if letter == "z":
            sections.append([])
        else:
            sections[-1] += [(_LITERAL, byte) for byte in zone.encode()] if letter == "V" else [(letter, count)]
    return [_encoded(steps) for steps in sections]


def _abbreviation(instant: int, zone: str) -> str:
    if (name := abbreviation(instant, zone)) is None:
        raise not_built(f"the short names of the zone {zone}")
    return name


def formatted(instant: Expression, pattern: str, mode: Mode) -> Expression:
    first, *others = (
        written(instant, code, mode.zone) for code in _writing_codes(pattern, mode.is_legacy_parser, mode.zone)
    )
    name = by_row(_abbreviation, STR, instant, given=(mode.zone,))
    return concatenate(first, *[part for other in others for part in (name, other)])


def _zone_named(name: str) -> str:
    if name in _ABBREVIATED or not (name.isalpha() and name.isupper()) or fixed_offset(name) == 0:
        return _ABBREVIATED.get(name, name)
    raise not_built(f"the zone name {name}")


def read_time(text: Expression, pattern: str, kind: DataType, mode: Mode) -> Expression:
    """An optional timestamp. One without a zone drops any that the text has."""
    code = _reading_code(pattern, mode.is_legacy_parser)
    parts, letters = READ(text, constants=(code, mode.is_legacy_parser)), code[::3].decode()
    local, zone, offset = (field(present(parts), position) for position in range(3))
    if kind is TIMESTAMP_NTZ:
        return only_where(is_present(parts), local)
    if not set(letters) & set("XxZOVz"):
        return only_where(is_present(parts), to_instant(local, mode.zone))
    zone = by_row(_zone_named, STR, zone) if "z" in letters else zone
    shifted = as_optional(n.subtract(local, present(offset)))
    return only_where(is_present(parts), choose(is_present(offset), shifted, to_instant_in(local, zone, mode.zone)))


DATE_CODE = _encoded(list(_steps("yyyy-MM-dd")))
CLOCK_CODE = _encoded(list(_steps("HH:mm:ssf")))
TIMESTAMP_CODE = _encoded(list(_steps("yyyy-MM-dd HH:mm:ssf")))


def written(instant: Expression, code: bytes, zone: str) -> Expression:
    offset = offset_at(instant, zone)
    local = n.add(instant, offset)
    return WRITE(day_of(local), clock_of(local), offset, constants=(code,))
