"""Functions of dates, times and intervals."""

from __future__ import annotations

from spark_core.errors import PySparkValueError

from ..checks import wrong_type
from ..column import Column, ColumnOrName, call, lit
from ._arguments import (
    given,
    literals,
    operand,
    or_literal,
)


def _fields_or_parts(
    fields: list[ColumnOrName | None], date: ColumnOrName | None, time: ColumnOrName | None
) -> list[ColumnOrName]:
    if given(*fields) and given(date, time):
        raise PySparkValueError("A timestamp is made of six fields, or of a date and a time.", "CANNOT_SET_TOGETHER")
    if date is None and len(given(*fields)) < len(fields):
        raise wrong_type("years to secs", "a Column or a name each", None)
    return given(*fields, date, time)


def add_months(start: ColumnOrName, months: ColumnOrName | int) -> Column:
    return call("add_months", start, operand(months))


def convert_timezone(sourceTz: Column | None, targetTz: Column, sourceTs: ColumnOrName) -> Column:
    return call("convert_timezone", *given(sourceTz), targetTz, sourceTs)


def curdate() -> Column:
    return call("curdate")


def current_date() -> Column:
    return call("current_date")


def current_time(precision: int | None = None) -> Column:
    return call("current_time", *literals(precision))


def current_timestamp() -> Column:
    return call("current_timestamp")


def current_timezone() -> Column:
    return call("current_timezone")


def date_add(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    return call("date_add", start, operand(days))


def date_diff(end: ColumnOrName, start: ColumnOrName) -> Column:
    return call("date_diff", end, start)


def date_format(date: ColumnOrName, format: str) -> Column:
    return call("date_format", date, lit(format))


def date_from_unix_date(days: ColumnOrName) -> Column:
    return call("date_from_unix_date", days)


def date_part(field: Column, source: ColumnOrName) -> Column:
    return call("date_part", field, source)


def date_sub(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    return call("date_sub", start, operand(days))


def date_trunc(format: str, timestamp: ColumnOrName) -> Column:
    return call("date_trunc", lit(format), timestamp)


def dateadd(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    return call("dateadd", start, operand(days))


def datediff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The days from `start` to `end`."""
    return call("datediff", end, start)


def datepart(field: Column, source: ColumnOrName) -> Column:
    return call("datepart", field, source)


def day(col: ColumnOrName) -> Column:
    return call("day", col)


def dayname(col: ColumnOrName) -> Column:
    return call("dayname", col)


def dayofmonth(col: ColumnOrName) -> Column:
    return call("dayofmonth", col)


def dayofweek(col: ColumnOrName) -> Column:
    """Sunday is 1."""
    return call("dayofweek", col)


def dayofyear(col: ColumnOrName) -> Column:
    return call("dayofyear", col)


def extract(field: Column, source: ColumnOrName) -> Column:
    return call("extract", field, source)


def from_unixtime(timestamp: ColumnOrName, format: str = "yyyy-MM-dd HH:mm:ss") -> Column:
    return call("from_unixtime", timestamp, lit(format))


def from_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    return call("from_utc_timestamp", timestamp, lit(tz))


def hour(col: ColumnOrName) -> Column:
    return call("hour", col)


def last_day(date: ColumnOrName) -> Column:
    return call("last_day", date)


def localtimestamp() -> Column:
    return call("localtimestamp")


def make_date(year: ColumnOrName, month: ColumnOrName, day: ColumnOrName) -> Column:
    return call("make_date", operand(year), operand(month), operand(day))


def make_dt_interval(
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    return call("make_dt_interval", or_literal(days, 0), or_literal(hours, 0), or_literal(mins, 0), or_literal(secs, 0))


def make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    return call(
        "make_interval",
        or_literal(years, 0),
        or_literal(months, 0),
        or_literal(weeks, 0),
        or_literal(days, 0),
        or_literal(hours, 0),
        or_literal(mins, 0),
        or_literal(secs, 0),
    )


def make_time(hour: ColumnOrName, minute: ColumnOrName, second: ColumnOrName) -> Column:
    return call("make_time", hour, minute, second)


def make_timestamp(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    timezone: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    return call(
        "make_timestamp", *_fields_or_parts([years, months, days, hours, mins, secs], date, time), *given(timezone)
    )


def make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    return call("make_timestamp_ltz", years, months, days, hours, mins, secs, *given(timezone))


def make_timestamp_ntz(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    return call("make_timestamp_ntz", *_fields_or_parts([years, months, days, hours, mins, secs], date, time))


def make_ym_interval(years: ColumnOrName | None = None, months: ColumnOrName | None = None) -> Column:
    return call("make_ym_interval", or_literal(years, 0), or_literal(months, 0))


def minute(col: ColumnOrName) -> Column:
    return call("minute", col)


def month(col: ColumnOrName) -> Column:
    return call("month", col)


def monthname(col: ColumnOrName) -> Column:
    return call("monthname", col)


def months_between(date1: ColumnOrName, date2: ColumnOrName, roundOff: bool = True) -> Column:
    return call("months_between", date1, date2, lit(roundOff))


def next_day(date: ColumnOrName, dayOfWeek: str) -> Column:
    return call("next_day", date, lit(dayOfWeek))


def now() -> Column:
    return call("now")


def quarter(col: ColumnOrName) -> Column:
    return call("quarter", col)


def second(col: ColumnOrName) -> Column:
    return call("second", col)


def session_window(timeColumn: ColumnOrName, gapDuration: Column | str) -> Column:
    return call("session_window", timeColumn, lit(gapDuration))


def timestamp_add(unit: str, quantity: ColumnOrName, ts: ColumnOrName) -> Column:
    return call("timestampadd", lit(unit), quantity, ts)


def timestamp_diff(unit: str, start: ColumnOrName, end: ColumnOrName) -> Column:
    return call("timestampdiff", lit(unit), start, end)


def timestamp_micros(col: ColumnOrName) -> Column:
    return call("timestamp_micros", col)


def timestamp_millis(col: ColumnOrName) -> Column:
    return call("timestamp_millis", col)


def timestamp_nanos(col: ColumnOrName) -> Column:
    return call("timestamp_nanos", col)


def timestamp_seconds(col: ColumnOrName) -> Column:
    return call("timestamp_seconds", col)


def time_bucket(bucket_size: Column, ts: ColumnOrName, origin: Column | None = None) -> Column:
    return call("time_bucket", bucket_size, ts, *given(origin))


def time_diff(unit: ColumnOrName, start: ColumnOrName, end: ColumnOrName) -> Column:
    return call("time_diff", unit, start, end)


def time_from_micros(col: ColumnOrName) -> Column:
    return call("time_from_micros", col)


def time_from_millis(col: ColumnOrName) -> Column:
    return call("time_from_millis", col)


def time_from_seconds(col: ColumnOrName) -> Column:
    return call("time_from_seconds", col)


def time_to_micros(col: ColumnOrName) -> Column:
    return call("time_to_micros", col)


def time_to_millis(col: ColumnOrName) -> Column:
    return call("time_to_millis", col)


def time_to_seconds(col: ColumnOrName) -> Column:
    return call("time_to_seconds", col)


def time_trunc(unit: ColumnOrName, time: ColumnOrName) -> Column:
    return call("time_trunc", unit, time)


def to_date(col: ColumnOrName, format: str | None = None) -> Column:
    return call("to_date", col, *literals(format))


def to_time(str: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("to_time", str, *given(format))


def to_timestamp(col: ColumnOrName, format: str | None = None) -> Column:
    return call("to_timestamp", col, *literals(format))


def to_timestamp_ltz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("to_timestamp_ltz", timestamp, *given(format))


def to_timestamp_ntz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("to_timestamp_ntz", timestamp, *given(format))


def to_unix_timestamp(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("to_unix_timestamp", timestamp, *given(format))


def to_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    return call("to_utc_timestamp", timestamp, lit(tz))


def trunc(date: ColumnOrName, format: str) -> Column:
    """The first day of the year, quarter, month or week."""
    return call("trunc", date, lit(format))


def try_make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    return call(
        "try_make_interval",
        or_literal(years, 0),
        or_literal(months, 0),
        or_literal(weeks, 0),
        or_literal(days, 0),
        or_literal(hours, 0),
        or_literal(mins, 0),
        or_literal(secs, 0),
    )


def try_make_timestamp(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    timezone: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    return call(
        "try_make_timestamp", *_fields_or_parts([years, months, days, hours, mins, secs], date, time), *given(timezone)
    )


def try_make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    return call("try_make_timestamp_ltz", years, months, days, hours, mins, secs, *given(timezone))


def try_make_timestamp_ntz(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    return call("try_make_timestamp_ntz", *_fields_or_parts([years, months, days, hours, mins, secs], date, time))


def try_to_time(str: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("try_to_time", str, *given(format))


def try_to_timestamp(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    return call("try_to_timestamp", col, *given(format))


def try_to_date(col: ColumnOrName, format: str | None = None) -> Column:
    return call("try_to_date", col, *literals(format))


def unix_date(col: ColumnOrName) -> Column:
    return call("unix_date", col)


def unix_micros(col: ColumnOrName) -> Column:
    return call("unix_micros", col)


def unix_millis(col: ColumnOrName) -> Column:
    return call("unix_millis", col)


def unix_nanos(col: ColumnOrName) -> Column:
    return call("unix_nanos", col)


def unix_seconds(col: ColumnOrName) -> Column:
    return call("unix_seconds", col)


def unix_timestamp(timestamp: ColumnOrName | None = None, format: str = "yyyy-MM-dd HH:mm:ss") -> Column:
    return call("unix_timestamp", *([] if timestamp is None else [timestamp, lit(format)]))


def weekday(col: ColumnOrName) -> Column:
    """Monday is 0."""
    return call("weekday", col)


def weekofyear(col: ColumnOrName) -> Column:
    return call("weekofyear", col)


def window(
    timeColumn: ColumnOrName, windowDuration: str, slideDuration: str | None = None, startTime: str | None = None
) -> Column:
    return call(
        "window", timeColumn, lit(windowDuration), lit(slideDuration or windowDuration), lit(startTime or "0 second")
    )


def window_time(windowColumn: ColumnOrName) -> Column:
    return call("window_time", windowColumn)


def year(col: ColumnOrName) -> Column:
    return call("year", col)
