"""Decimals as expressions: one word of unscaled value, or two (see `datatypes.shapes`)."""

from spark_core._kernels.unscaled import Rounding
from spark_core.datatypes import DecimalType
from spark_core.datatypes.shapes import NARROW_DIGITS, WIDE
from spark_core.errors.places import Place
from spark_core.expressions.builders import field
from spark_core.expressions.functions import INT_AND, INT_TO_FLOAT
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import INT, TRUE, Expression, Struct

from ..values import all_of, flagged, is_optional, is_present, only_where, present
from .failing import TOO_MANY_DIGITS, requiring
from .kinds import MAX_PRECISION

_FEWEST_PLACES = 6  # that a result keeps when it has too many digits
_EXACT_DIGITS = 15  # in a double


def to_wide(value: Expression) -> Expression:
    """From an integer or a decimal that is not optional."""
    return value if value.shape is WIDE else Struct((n.ZERO, value))


def stored_as(wide: Expression, kind: DecimalType) -> Expression:
    """A wide value that fits the type, optional or not, in the type's own shape."""
    if kind.precision > NARROW_DIGITS:
        return wide
    return flagged(is_present(wide), field(present(wide), 1)) if is_optional(wide) else field(wide, 1)


def is_zero(value: Expression) -> Expression:
    words = (value,) if value.shape is INT else (field(value, 0), field(value, 1))
    return all_of([n.is_equal(word, 0) for word in words])


def bounded(precision: int, scale: int, loses_precision: bool = False) -> DecimalType:
    if precision > MAX_PRECISION and loses_precision:
        scale = max(MAX_PRECISION - (precision - scale), min(scale, _FEWEST_PLACES))
    return DecimalType(min(precision, MAX_PRECISION), min(scale, MAX_PRECISION))


def _divided(value: Expression, unit: int, rounding: Rounding) -> Expression:
    """By a multiplication, which is several times as fast as the kernel's division."""
    minus = n.SHIFT_RIGHT(value, n.whole(63))
    if rounding == Rounding.HALF_UP:
        return n.floor_divide(n.add(n.add(value, unit // 2), minus), unit)
    if rounding == Rounding.DOWN:
        return n.floor_divide(n.add(value, INT_AND(minus, n.whole(unit - 1))), unit)
    return n.floor_divide(n.add(value, unit - 1 if rounding == Rounding.CEILING else 0), unit)


def rescaled(
    value: Expression, digits: int, shift: int, kind: DecimalType, rounding: Rounding = Rounding.HALF_UP
) -> Expression:
    """A value of so many digits, times 10 ** shift, as `kind`. It is optional if it may not fit."""
    always_fits = digits + shift + (shift < 0 and rounding != Rounding.DOWN) <= kind.precision
    if value.shape is INT and 0 <= shift <= NARROW_DIGITS:
        if kind.precision <= NARROW_DIGITS:
            fits = TRUE if always_fits else n.fits_digits(value, kind.precision - shift)
            return only_where(fits, n.multiply(value, 10**shift))
        if digits + shift <= NARROW_DIGITS:
            return to_wide(n.multiply(value, 10**shift))
        if min(digits, NARROW_DIGITS + 1) + shift <= kind.precision:
            return n.MULTIPLY_WORDS(value, n.whole(10**shift)) if shift else to_wide(value)
    if (
        value.shape is INT
        and digits <= NARROW_DIGITS
        and -NARROW_DIGITS <= shift < 0
        and rounding != Rounding.HALF_EVEN
    ):
        kept = _divided(value, 10**-shift, rounding)
        return rescaled(kept, min(max(digits + shift, 0) + (rounding != Rounding.DOWN), digits), 0, kind)
    if always_fits and not shift:
        return stored_as(value, kind)
    result = n.RESCALE(to_wide(value), constants=(max(-100, min(shift, 100)), int(rounding), kind.precision))
    return stored_as(present(result) if always_fits else result, kind)


def to_double(value: Expression, kind: DecimalType) -> Expression:
    if kind.precision <= _EXACT_DIGITS:
        return n.FLOAT_DIVIDE(INT_TO_FLOAT(value), n.real(10**kind.scale)) if kind.scale else INT_TO_FLOAT(value)
    return n.WIDE_TO_FLOAT(to_wide(value), constants=(kind.scale,))


def divide_decimals(
    dividend: Expression, dividend_scale: int, divisor: Expression, divisor_scale: int, result_type: DecimalType
) -> Expression:
    """Rounded half up, in the shape of `result_type`. It is optional: null if the divisor is 0 or it does not fit."""
    shift = result_type.scale - dividend_scale + divisor_scale
    constants = max(shift, 0), max(-shift, 0), True, result_type.precision
    return stored_as(n.WIDE_DIVIDE(to_wide(dividend), to_wide(divisor), constants=constants), result_type)


def fit_decimal(wide_value: Expression, result_type: DecimalType, ansi: bool, place: Place) -> Expression:
    """A value of the type's scale, not optional, in the type's shape. One that does not fit is an error, or null."""
    result = rescaled(wide_value, MAX_PRECISION + 1, 0, result_type)
    if ansi:
        return requiring(is_present(result), present(result), TOO_MANY_DIGITS.error(place, result_type))
    return result
