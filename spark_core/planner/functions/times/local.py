"""Between instants, local times and days, as expressions."""

from spark_core import datatypes as t
from spark_core.datatypes.intervals import DAY_MICROS, SECOND_MICROS
from spark_core.errors import DateTimeException
from spark_core.expressions.builders import choose
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.texts import size_in_bytes, text
from spark_core.expressions.sql.times import OFFSET_AT_INSTANT, OFFSET_AT_LOCAL
from spark_core.expressions.sql.zones import fixed_offset, transitions_of
from spark_core.expressions.tree import Expression

from ...values import as_optional, is_present, only_where, present
from ..failing import Fault

UNKNOWN_ZONE = Fault(
    DateTimeException,
    "INVALID_TIMEZONE",
    "{0} is no time zone. One is a region, as Europe/Oslo, or an offset, as +01:00.",
)


def zone_of(kind: t.DataType, session_zone: str) -> str:
    """A timestamp without a zone is split into fields as if it were in UTC."""
    return session_zone if kind is t.TIMESTAMP else "UTC"


def offset_at(time: Expression, zone: str, is_local: bool = False) -> Expression:
    fixed = fixed_offset(zone)
    if fixed is not None:
        return n.whole(fixed * SECOND_MICROS)
    if transitions_of(zone, is_local) is None:
        raise UNKNOWN_ZONE.error(None, t.TIMESTAMP, t.STRING)(zone)
    return present((OFFSET_AT_LOCAL if is_local else OFFSET_AT_INSTANT)(time, text(zone)))


def to_local(instant: Expression, zone: str) -> Expression:
    return n.add(instant, offset_at(instant, zone))


def to_instant(local: Expression, zone: str, like: Expression | None = None) -> Expression:
    """A local time that comes twice is the first, unless the second has the offset of the instant `like`."""
    first = n.subtract(local, offset_at(local, zone, is_local=True))
    if like is None or fixed_offset(zone) is not None:
        return first
    preferred = offset_at(like, zone)
    other = n.subtract(local, preferred)
    return choose(n.is_equal(offset_at(other, zone), preferred), other, first)


def to_instant_in(local: Expression, name: Expression, otherwise: str) -> Expression:
    """In the zone that each row names, if it does. Null if there is no such zone."""
    offset = OFFSET_AT_LOCAL(local, name)
    named = only_where(is_present(offset), n.subtract(local, present(offset)))
    return choose(n.is_equal(size_in_bytes(name), 0), as_optional(to_instant(local, otherwise)), named)


def as_micros(time: Expression, kind: t.DataType) -> Expression:
    """A time of day passes for a local time on the first day."""
    return n.floor_divide(time, 1000) if isinstance(kind, t.TimeType) else time


def day_of(local: Expression) -> Expression:
    return n.floor_divide(local, DAY_MICROS)


def clock_of(local: Expression) -> Expression:
    return n.floor_modulo(local, DAY_MICROS)


def midnight_of(days: Expression) -> Expression:
    return n.multiply(days, DAY_MICROS)
