"""Intervals from their text: `1-6` or `3 04:05:06.7` for a given type, and `1 year 2 days` for any."""

import re
from collections.abc import Sequence
from typing import Any

from .ddl import DAY_TIME_UNITS, YEAR_MONTH_UNITS, parse_type
from .types import CalendarIntervalType, DataType, DayTimeIntervalType, YearMonthIntervalType

SECOND_MICROS = 1_000_000
DAY_MICROS = 86_400 * SECOND_MICROS
# Each unit's place among months, days and microseconds, its size there, and the field of a type that holds it.
UNITS = {
    "YEAR": (0, 12, "YEAR"),
    "MONTH": (0, 1, "MONTH"),
    "WEEK": (1, 7, "DAY"),
    "DAY": (1, 1, "DAY"),
    "HOUR": (2, 3600 * SECOND_MICROS, "HOUR"),
    "MINUTE": (2, 60 * SECOND_MICROS, "MINUTE"),
    "SECOND": (2, SECOND_MICROS, "SECOND"),
    "MILLISECOND": (2, 1000, "SECOND"),
    "MICROSECOND": (2, 1, "SECOND"),
}
_LIMITS = {"MONTH": 12, "HOUR": 24, "MINUTE": 60, "SECOND": 60}
_SEPARATORS = {"MONTH": "-", "HOUR": " ", "MINUTE": ":", "SECOND": ":"}
_AMOUNT = re.compile(r"\s*([-+]?\s*(?:\d+\.?\d*|\.\d+))\s+([A-Za-z]+)(?=\s|$)")
_LITERAL = re.compile(r"INTERVAL\s+([-+]?)\s*'([^']*)'\s+(.+)", re.IGNORECASE)


def _amount(text: str, unit: str) -> int:
    whole, point, fraction = re.sub(r"\s", "", text).partition(".")
    if point and (unit != "SECOND" or len(fraction) > 9):
        raise ValueError(f"{text} is no number of {unit.lower()}s")
    if point:
        return int(whole + fraction[:6].ljust(6, "0"))
    return int(whole) * UNITS[unit][1]


def _checked(value: int, bits: int) -> int:
    if not -(1 << bits - 1) <= value < 1 << bits - 1:
        raise ValueError("it is too long")
    return value


def _calendar(amounts: Sequence[tuple[str, str]]) -> tuple[int, int, int]:
    totals = [0, 0, 0]
    for text, unit in amounts:
        if unit not in UNITS:
            raise ValueError(f"{unit.lower()} is no unit")
        totals[UNITS[unit][0]] += _amount(text, unit)
    return _checked(totals[0], 32), _checked(totals[1], 32), _checked(totals[2], 64)


def from_amounts(amounts: Sequence[tuple[str, str]], may_mix: bool = False) -> tuple[Any, DataType]:
    """From pairs of a number and a unit, in upper case and singular."""
    months, days, micros = _calendar(amounts)
    fields = {UNITS[unit][2] for _, unit in amounts}
    if fields <= {*YEAR_MONTH_UNITS}:
        places = [YEAR_MONTH_UNITS.index(field) for field in fields]
        return months, YearMonthIntervalType(min(places), max(places))
    if fields <= {*DAY_TIME_UNITS}:
        places = [DAY_TIME_UNITS.index(field) for field in fields]
        return _checked(days * DAY_MICROS + micros, 64), DayTimeIntervalType(min(places), max(places))
    if not may_mix:
        raise ValueError("months and years do not mix with smaller units")
    return (months, days, micros), CalendarIntervalType()


def _amounts(text: str) -> list[tuple[str, str]]:
    text = re.sub(r"(?i)^interval\s", "", text.strip())
    if not text or _AMOUNT.sub("", text):
        raise ValueError("expected numbers and units, such as 1 day 2 hours")
    return [(number, unit.upper().removesuffix("S")) for number, unit in _AMOUNT.findall(text)]


def _from_fields(text: str, kind: YearMonthIntervalType | DayTimeIntervalType) -> int:
    if literal := _LITERAL.fullmatch(text):
        if parse_type(f"INTERVAL {literal[3]}") != kind:
            raise ValueError(f"it is no {kind.simpleString()}")
        return _from_fields(literal[2], kind) * (-1 if literal[1] == "-" else 1)
    is_months = isinstance(kind, YearMonthIntervalType)
    units = (YEAR_MONTH_UNITS if is_months else DAY_TIME_UNITS)[kind.startField : kind.endField + 1]
    numbers = [r"(\d+(?:\.\d{1,9})?)" if unit == "SECOND" else r"(\d+)" for unit in units]
    later = "".join(_SEPARATORS[unit] + number for unit, number in zip(units[1:], numbers[1:], strict=True))
    match = re.fullmatch(f"([-+]?){numbers[0]}{later}", text)
    if not match:
        raise ValueError(f"it is no {kind.simpleString()}")
    amounts = list(zip(match.groups()[1:], units, strict=True))
    if any(float(number) >= _LIMITS[unit] for number, unit in amounts[1:]):
        raise ValueError("a field is out of its range")
    return from_amounts([(match[1] + number, unit) for number, unit in amounts])[0]


def parse_interval(text: str, kind: DataType | None = None) -> tuple[Any, DataType]:
    """The stored value and its type. Raises ValueError."""
    if isinstance(kind, YearMonthIntervalType | DayTimeIntervalType):
        return _from_fields(text.strip(), kind), kind
    return (_calendar(_amounts(text)), kind) if kind else from_amounts(_amounts(text), may_mix=True)
