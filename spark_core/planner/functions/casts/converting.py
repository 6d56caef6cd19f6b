"""Lowers the casts between numbers, times and nested values. Those to and from text are its neighbours'."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core._kernels.unscaled import Rounding
from spark_core.datatypes import DataType, DecimalType
from spark_core.datatypes.intervals import SECOND_MICROS
from spark_core.errors import ArithmeticException, DateTimeException, SparkRuntimeException
from spark_core.errors.places import Place
from spark_core.expressions.builders import choose, field, let, negate
from spark_core.expressions.functions import AT_MOST, BOOL_TO_INT, EQUAL, FLOAT_ABS, FLOAT_MULTIPLY, INT_TO_FLOAT, LESS
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.tree import BYTES, Expression, Struct

from ...values import (
    all_of,
    as_optional,
    is_present,
    map_items,
    null_of,
    only_where,
    present,
    where_present,
)
from ..decimals import is_zero, rescaled, stored_as, to_double, to_wide
from ..failing import OR_NULL, TOO_MANY_DIGITS, Fault, requiring
from ..kinds import BITS, FLOATING, MAX_PRECISION, TEXT, Mode, as_decimal, bits_of, is_alike, parts_of, unit_of

_OVERFLOW = Fault(ArithmeticException, "CAST_OVERFLOW", "{0} does not fit {type}." + OR_NULL)
_TOO_LONG = TOO_MANY_DIGITS._replace(words="{0} has too many digits for {type}." + OR_NULL)
_NO_INSTANT = Fault(DateTimeException, "CAST_INVALID_INPUT", "{0} is no {type}." + OR_NULL)
_NULL_KEY = Fault(SparkRuntimeException, "NULL_MAP_KEY", "A map's key is null once it is cast to {type}.")
_WHOLE = DecimalType(MAX_PRECISION, 0)


class Caster:
    """Each method takes a value that is present. Its result is optional if the cast may give null."""

    def __init__(self, mode: Mode, place: Place) -> None:
        self.mode, self.place = mode, place

    def convert(self, value: Expression, source: DataType, target: DataType) -> Expression:
        if is_alike(source, target):
            return value
        if source is t.NULL:  # such as that of `raise_error`, which must still run
            return let([value] * value.may_fail, null_of(target))
        if isinstance(source, t.UserDefinedType) and not isinstance(target, t.StringType):
            return self.convert(value, source.sqlType(), target)
        if isinstance(target, t.UserDefinedType):
            return self.convert(value, source, target.sqlType())
        if isinstance(source, t.VariantType) or isinstance(target, t.VariantType):
            from .variants import from_variant, to_variant

            is_read = isinstance(source, t.VariantType)
            return from_variant(value, target, self.mode, self.place) if is_read else to_variant(value, source)
        if isinstance(target, TEXT):
            from .writing import Writer

            return Writer(self.mode).write(value, source)
        if isinstance(source, t.ArrayType | t.MapType | t.StructType):
            return self._nested(value, source, target)
        return Conversion(self.mode, self.place, value, source, target).result()

    def _part(self, value: Expression, source: DataType, target: DataType) -> Expression:
        return as_optional(where_present([value], lambda inner: self.convert(inner, source, target)))

    def _nested(self, value: Expression, source: DataType, target: DataType) -> Expression:
        parts = list(zip(parts_of(source), parts_of(target), strict=True))
        if isinstance(source, t.StructType):
            return Struct(tuple([self._part(field(value, i), *types) for i, types in enumerate(parts)]))
        if isinstance(source, t.ArrayType):
            return map_items(value, lambda item: self._part(item, *parts[0]))

        def entry(old: Expression) -> Expression:
            key = self.convert(field(old, 0), *parts[0])
            key = requiring(is_present(key), present(key), _NULL_KEY.error(self.place, parts[0][1]))
            return Struct((key, self._part(field(old, 1), *parts[1])))

        return map_items(value, entry)


class Conversion:
    """One value of an atomic type, on its way to another."""

    def __init__(self, mode: Mode, place: Place, value: Expression, source: DataType, target: DataType) -> None:
        self.mode, self.place, self.value, self.source, self.target = mode, place, value, source, target

    def checked(self, is_valid: Expression, result: Expression, fault: Fault, always: bool = False) -> Expression:
        if self.mode.raises or (always and not self.mode.is_try):
            return requiring(is_valid, result, fault.error(self.place, self.target, self.source), self.value)
        return only_where(is_valid, result)

    def unwrapped(self, result: Expression, fault: Fault) -> Expression:
        return self.checked(is_present(result), present(result), fault) if self.mode.raises else result

    def result(self) -> Expression:
        value, source, target = self.value, self.source, self.target
        if isinstance(source, TEXT):
            from .reading import read

            return read(self)
        if isinstance(source, t.DatetimeType):
            return self._from_time()
        if isinstance(source, t.AnsiIntervalType):
            return self._from_interval(source)
        if isinstance(target, t.AnsiIntervalType):
            return self._to_interval(target)
        if target is t.TIMESTAMP:
            return self._to_timestamp()
        if target is t.BINARY:
            return by_row(_big_endian, BYTES, value, given=(BITS[source] // 8,))
        if source is t.BOOLEAN:
            return self._number(BOOL_TO_INT(value), DecimalType(1, 0) if isinstance(target, DecimalType) else t.BYTE)
        return self._number(value, source)

    def _number(self, value: Expression, source: DataType) -> Expression:
        target = self.target
        if target is t.BOOLEAN:
            return negate(EQUAL(value, n.real(0)) if isinstance(source, FLOATING) else is_zero(value))
        if isinstance(target, DecimalType):
            return self._decimal(value, source, target)
        if target in BITS:
            return self._integer(value, source, BITS[target])
        if source in BITS:
            return INT_TO_FLOAT(value) if target is t.DOUBLE else n.INT_TO_SINGLE(value)
        value = to_double(value, source) if isinstance(source, DecimalType) else value
        return value if target is t.DOUBLE else n.TO_SINGLE(value)

    def _decimal(self, value: Expression, source: DataType, target: DecimalType) -> Expression:
        if not isinstance(source, FLOATING):
            exact = as_decimal(source)
            return self.unwrapped(rescaled(value, exact.precision, target.scale - exact.scale, target), _TOO_LONG)
        result = stored_as(n.FLOAT_TO_WIDE(value, constants=(target.scale, target.precision)), target)
        return only_where(_is_finite(value), self.unwrapped(result, _TOO_LONG)) if self.mode.raises else result

    def _integer(self, value: Expression, source: DataType, bits: int) -> Expression:
        if isinstance(source, FLOATING):
            limit, result = 1 << (bits - 1), n.FLOAT_TO_INT(value, constants=(0,))
            if self.mode.ansi:
                below = AT_MOST if bits == 64 else LESS
                fits = all_of([below(n.real(-limit - 1), value), below(value, n.real(limit))])
                return self.checked(fits, result, _OVERFLOW)
            return result if bits == 64 else n.wrap(n.larger(n.smaller(result, 2**31 - 1), -(2**31)), bits)
        if isinstance(source, DecimalType):
            wide = rescaled(value, source.precision, -source.scale, _WHOLE, Rounding.DOWN)
            value = field(wide, 1)
            fits = all_of([n.is_equal(field(wide, 0), 0), n.fits_bits(value, bits)])
        elif BITS[source] <= bits:
            return value
        else:
            fits = n.fits_bits(value, bits)
        return self.checked(fits, value, _OVERFLOW) if self.mode.ansi else n.wrap(value, bits)

    def _from_time(self) -> Expression:
        from ..times.local import day_of, midnight_of, to_instant, to_local, zone_of

        value, source, target, zone = self.value, self.source, self.target, self.mode.zone
        if isinstance(target, t.TimeType):
            from ..times.clocks import cut_to, from_local

            if isinstance(source, t.TimeType):
                return cut_to(value, target)
            return from_local(to_local(value, zone_of(source, zone)), target)
        if isinstance(source, t.TimeType):
            return self._number(value, DecimalType(14, 9))
        if isinstance(target, t.DatetimeType):
            local = midnight_of(value) if source is t.DATE else to_local(value, zone_of(source, zone))
            return day_of(local) if target is t.DATE else to_instant(local, zone_of(target, zone))
        if source is t.DATE:
            return null_of(target)
        if target is t.BOOLEAN:
            return n.is_other(value, 0)
        if target in BITS:
            seconds = n.floor_divide(value, SECOND_MICROS)
            return self.checked(n.fits_bits(seconds, BITS[target]), seconds, _OVERFLOW)
        return self._number(n.FLOAT_DIVIDE(INT_TO_FLOAT(value), n.real(SECOND_MICROS)), t.DOUBLE)

    def _to_timestamp(self) -> Expression:
        value, source = self.value, self.source
        if source is t.BOOLEAN:
            return BOOL_TO_INT(value)
        if isinstance(source, DecimalType):
            return field(present(rescaled(value, source.precision, 6 - source.scale, _WHOLE, Rounding.DOWN)), 1)
        if source in BITS:
            extreme = choose(n.is_less(value, 0), n.whole(-(2**63)), n.whole(2**63 - 1))
            return choose(n.PRODUCT_FITS(value, n.whole(SECOND_MICROS)), n.multiply(value, SECOND_MICROS), extreme)
        finite = self.checked(_is_finite(value), value, _NO_INSTANT)
        return where_present([finite], lambda x: self._integer(FLOAT_MULTIPLY(x, n.real(SECOND_MICROS)), t.DOUBLE, 64))

    def _from_interval(self, source: t.AnsiIntervalType) -> Expression:
        value, target, unit = self.value, self.target, unit_of(source)
        if isinstance(target, t.AnsiIntervalType):
            return (
                value
                if unit_of(target) in (1, SECOND_MICROS)
                else n.subtract(value, n.remainder(value, unit_of(target)))
            )
        count = n.quotient(value, unit)
        if not isinstance(target, DecimalType):
            return self.checked(n.fits_bits(count, BITS[target]), count, _OVERFLOW, always=True)
        count, scale = (value, 6) if unit == SECOND_MICROS else (count, 0)
        result = rescaled(count, 19, target.scale - scale, target)
        return self.checked(is_present(result), present(result), _TOO_LONG, always=True)

    def _to_interval(self, target: t.AnsiIntervalType) -> Expression:
        exact, unit = as_decimal(self.source), n.whole(unit_of(target))
        product = n.WIDE_MULTIPLY(to_wide(self.value), to_wide(unit), constants=(0, 0, exact.scale, MAX_PRECISION))
        high, low = field(present(product), 0), field(present(product), 1)
        fits = all_of([is_present(product), n.is_equal(high, 0), n.fits_bits(low, bits_of(target))])
        return self.checked(fits, low, _OVERFLOW, always=True)


def _is_finite(value: Expression) -> Expression:
    return LESS(FLOAT_ABS(value), n.real(float("inf")))


def _big_endian(value: int, size: int) -> bytes:
    return value.to_bytes(size, "big", signed=True)
