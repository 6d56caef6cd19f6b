"""Lowers the casts from text."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, NamedTuple

from spark_core import datatypes as t
from spark_core import errors
from spark_core.columnar import optional
from spark_core.datatypes import DataType, DecimalType
from spark_core.datatypes.intervals import DAY_MICROS, parse_interval
from spark_core.datatypes.shapes import shape_for
from spark_core.errors.places import Place
from spark_core.expressions.builders import field, relabel
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql import texts
from spark_core.expressions.sql.callbacks import by_row, mended
from spark_core.expressions.tree import BYTES, Expression

from ...values import all_of, is_present, only_where, present, where_present
from ..decimals import stored_as
from ..failing import OR_NULL, TOO_MANY_DIGITS, Fault, not_built, requiring
from ..kinds import BITS, FLOATING, INTERVALS, MAX_PRECISION, TIMESTAMPS, Mode, named

if TYPE_CHECKING:
    from .converting import Conversion

_NO_NUMBER = Fault(errors.NumberFormatException, "CAST_INVALID_INPUT", "{0} is no {type}." + OR_NULL)
_NO_TIME = _NO_NUMBER._replace(exception=errors.DateTimeException)
_NO_FLAG = _NO_NUMBER._replace(exception=errors.SparkRuntimeException)
_NO_INTERVAL = Fault(
    errors.IllegalArgumentException, "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING", "{0} is no {type}."
)
_BLANKS = "".join(map(chr, range(33)))
_DIGITS = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"


def read(cast: Conversion) -> Expression:
    text, target, mode = cast.value, cast.target, cast.mode
    if target in BITS:
        result = texts.READ_INTEGER(text, constants=(not mode.ansi,))
        if target is t.LONG:
            return cast.unwrapped(result, _NO_NUMBER)
        is_valid = all_of([is_present(result), n.fits_bits(present(result), BITS[target])])
        return cast.checked(is_valid, present(result), _NO_NUMBER)
    if isinstance(target, FLOATING):
        is_single = target is t.FLOAT
        return cast.unwrapped(
            mended(texts.READ_DOUBLE(text, constants=(is_single,)), _rare_double, is_single), _NO_NUMBER
        )
    if isinstance(target, DecimalType):
        number = stored_as(texts.READ_DECIMAL(text, constants=(target.precision, target.scale)), target)
        error = _DecimalError(cast.place, target)
        return requiring(is_present(number), present(number), error, text) if mode.raises else number
    if target is t.BOOLEAN:
        return cast.unwrapped(texts.READ_FLAG(text), _NO_FLAG)
    if target is t.BINARY:
        return relabel(text, BYTES)
    if target is t.DATE:
        from spark_core.expressions.sql.times import READ_DATE

        return cast.unwrapped(READ_DATE(text), _NO_TIME)
    if isinstance(target, TIMESTAMPS):
        return cast.unwrapped(read_timestamp(text, target, mode), _NO_TIME)
    if isinstance(target, t.TimeType):
        from ..times.clocks import read_clock

        return cast.unwrapped(read_clock(text, target), _NO_TIME)
    if isinstance(target, INTERVALS):
        interval = by_row(_interval, optional(shape_for(target)), text, given=(target,))
        if isinstance(target, t.CalendarIntervalType):
            return interval
        condition = "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING" + "_WITH_NOTICE" * isinstance(
            target, t.DayTimeIntervalType
        )
        return cast.checked(is_present(interval), present(interval), _NO_INTERVAL._replace(condition=condition), True)
    raise not_built(f"casts from STRING to {named(target)}", cast.place)


def read_timestamp(text: Expression, target: DataType, mode: Mode) -> Expression:
    from spark_core.expressions.sql.times import READ_TIMESTAMP

    from ...terms import TRUE
    from ..constants import evaluate
    from ..times.local import to_instant_in, to_local

    today = -(2**63)
    if target is t.TIMESTAMP:
        today = evaluate(to_local(n.whole(time.time_ns() // 1000), mode.zone), TRUE) // DAY_MICROS
    parts = READ_TIMESTAMP(text, constants=(today,))
    instant = where_present([parts], lambda found: to_instant_in(field(found, 0), field(found, 1), mode.zone))
    return instant if target is t.TIMESTAMP else only_where(is_present(instant), field(present(parts), 0))


def _rare_double(text: str, is_single: bool) -> float | None:
    import re
    from fractions import Fraction

    text = text.strip(_BLANKS)
    if re.fullmatch("[+-]NaN", text):
        return float("nan")
    if match := re.fullmatch(
        r"([+-]?0[xX](?=\.?[0-9a-fA-F])[0-9a-fA-F]*\.?[0-9a-fA-F]*[pP][+-]?[0-9]{1,3})[dDfF]?", text
    ):
        value, exact = float.fromhex(match[1]), None
    elif match := re.fullmatch(f"([+-]?{_DIGITS})[dDfF]?", text):
        value = float(match[1])
        exact = Fraction(match[1]) if is_single and 1e-50 < abs(value) < 1e50 else None
    else:
        return None
    if not is_single:
        return value
    import math
    from array import array

    if exact is not None and exact != value:  # the double may lie midway between two floats where the text does not
        value = math.nextafter(value, math.inf if exact > value else -math.inf)
    return array("f", [value])[0]


class _DecimalError(NamedTuple):
    place: Place
    target: DecimalType

    def __call__(self, text: str) -> Exception:
        import re
        from decimal import Decimal

        fault = _NO_NUMBER
        if re.fullmatch(f"[+-]?{_DIGITS}", text.strip(_BLANKS)) and len(text.lower().partition("e")[2]) < 11:
            fault = TOO_MANY_DIGITS._replace(words="{0} has too many digits for {type}." + OR_NULL)
            if Decimal(text.strip(_BLANKS)).adjusted() >= MAX_PRECISION:
                fault = fault._replace(condition="NUMERIC_OUT_OF_SUPPORTED_RANGE")
        return fault.error(self.place, self.target, t.STRING)(text)


def _interval(text: str, kind: DataType) -> Any:
    try:
        return parse_interval(text, kind)[0]
    except ValueError:
        return None
