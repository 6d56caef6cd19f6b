"""`format_string`, with Java's conversions, and `format_number`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from spark_core import datatypes as t
from spark_core._kernels.unscaled import Rounding
from spark_core.datatypes import INTEGER, STRING, DataType, DecimalType
from spark_core.datatypes.shapes import NARROW_DIGITS, join_wide
from spark_core.errors import AnalysisException, IllegalArgumentException
from spark_core.errors.places import at
from spark_core.expressions.builders import choose, field
from spark_core.expressions.functions import FLOAT_ABS, FLOAT_COPYSIGN, LESS
from spark_core.expressions.python import NUMBER_TO_STR
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.callbacks import by_row
from spark_core.expressions.sql.texts import PAD, concatenate, size_in_bytes, text
from spark_core.expressions.tree import STR, Constant, Expression

from ...terms import Apply
from ...values import is_present, null_of, present
from ..arithmetic import is_negative
from ..casts.writing import Writer
from ..coercion import ANY, NUMERIC
from ..decimals import rescaled
from ..declaring import AS_FIRST, Prepared, builtin
from ..failing import not_built
from ..kinds import BITS, FLOATING, bits_of, named
from .editing import length_of, substring

if TYPE_CHECKING:
    from decimal import Decimal


_EXACT_DIGITS = 15  # in a double


class _Conversion(NamedTuple):
    flags: str
    width: int
    precision: int | None
    letter: str


def _exact(value: Any, kind: DataType, is_shortest: bool) -> Decimal:
    from decimal import Decimal

    if isinstance(kind, DecimalType):
        return Decimal(f"{join_wide(value) if type(value) is tuple else value}e-{kind.scale}")
    return Decimal(repr(value) if is_shortest else value)


def _rounded(number: Decimal, form: str, rounding: str) -> str:
    from decimal import localcontext

    with localcontext(rounding=rounding):
        return format(number, form)


def _real_digits(number: Decimal, conversion: _Conversion) -> str:
    letter, places = conversion.letter.lower(), 6 if conversion.precision is None else conversion.precision
    if letter == "g":
        places = max(places, 1) - 1
        lead = int(_rounded(number, f".{places}e", "ROUND_HALF_UP").partition("e")[2]) if number else 0
        letter, places = ("f", places - lead) if -4 <= lead <= places else ("e", places)
    grouping = "," * ("," in conversion.flags)
    digits, _, exponent = _rounded(number, f"{grouping}.{places}{letter}", "ROUND_HALF_UP").partition("e")
    return (
        f"{digits}e{int(exponent) if number else 0:+03}"
        if exponent
        else digits + "." * ("#" in conversion.flags and not places)
    )


def _number_text(value: Any, kind: DataType, conversion: _Conversion) -> str:
    flags, letter, width = conversion.flags, conversion.letter.lower(), conversion.width
    if letter == "c":
        return chr(value)
    if letter in "xo":
        before, digits, after = (
            ("0x" if letter == "x" else "0") * ("#" in flags),
            format(value % 2 ** bits_of(kind), letter),
            "",
        )
    elif value != value:
        return "NaN"
    else:
        number = _exact(value, kind, True)
        if number.is_infinite():
            digits, width = "Infinity", 0
        else:
            digits = (
                format(abs(value), "," * ("," in flags))
                if letter == "d"
                else _real_digits(number.copy_abs(), conversion)
            )
        before, after = ("(", ")") if "(" in flags else ("-", "")
        if not number.is_signed():
            before, after = "+" if "+" in flags else " " * (" " in flags), ""
    return before + digits.rjust((width - len(before + after)) * ("0" in flags), "0") + after


def _fixed_point(size: Expression, places: int, is_grouped: bool) -> Expression:
    """From an unscaled value of one word that is not negative."""
    whole = NUMBER_TO_STR(n.floor_divide(size, 10**places), constants=("d", 0, "", "," * is_grouped))
    fraction = NUMBER_TO_STR(n.add(n.floor_modulo(size, 10**places), 10**places), constants=("d",))
    return concatenate(whole, ".", substring(fraction, 2)) if places else whole


def _number(value: Expression, kind: DataType, conversion: _Conversion) -> Expression:
    """Kernels write the usual conversions of values that are not huge."""
    flags, slowly = conversion.flags, by_row(_number_text, STR, value, given=(kind, conversion))
    places = 0 if conversion.letter == "d" else 6 if conversion.precision is None else conversion.precision
    if conversion.letter not in "df" or flags.strip("-0,+") or places >= NARROW_DIGITS:
        return slowly
    if conversion.letter == "d":
        is_short, is_minus, size = (
            n.is_other(value, -(2**63)),
            n.is_less(value, 0),
            n.larger(value, n.subtract(0, value)),
        )
    else:
        wide = n.FLOAT_TO_WIDE(FLOAT_ABS(value), constants=(places, NARROW_DIGITS))
        is_short, is_minus, size = (
            is_present(wide),
            LESS(FLOAT_COPYSIGN(n.real(1), value), n.real(0)),
            field(present(wide), 1),
        )
    sign, digits = choose(is_minus, text("-"), text("+" * ("+" in flags))), _fixed_point(size, places, "," in flags)
    if "0" in flags:
        width = n.larger(size_in_bytes(digits), n.subtract(conversion.width, size_in_bytes(sign)))
        digits = PAD(digits, width, text("0"), constants=(True, True))
    return choose(is_short, concatenate(sign, digits), slowly)


def _converted(term: Apply, value: Expression, kind: DataType, conversion: _Conversion) -> Expression:
    letter, inner = conversion.letter.lower(), present(value)
    is_integer = kind in BITS or isinstance(kind, t.DatetimeType | t.AnsiIntervalType)
    if letter == "b":
        result = choose(inner if kind is t.BOOLEAN else is_present(value), text("true"), text("false"))
    elif kind is t.NULL:
        result = text("null")
    elif letter == "s" or (letter == "d" and is_integer and conversion.flags in ("", "-")):
        if not isinstance(kind, t.AtomicType) or kind is t.BINARY:
            raise not_built(f"{named(kind)} in `format_string`", term.place)
        writer = Writer(term.options._replace(ansi=False))
        result = writer.write_or_null(value, t.LONG if is_integer else kind)
    elif (letter in "dxoc" and is_integer) or (letter in "feg" and isinstance(kind, FLOATING)):
        null = text("null"[: conversion.precision])
        result = choose(is_present(value), _number(inner, kind, conversion), null)
    elif letter in "aht":
        raise not_built(f"%{conversion.letter} in `format_string`", term.place)
    else:
        raise IllegalArgumentException(at(term.place, f"%{conversion.letter} does not take {named(kind)}."))
    if conversion.precision is not None and letter in "sb":
        result = substring(result, 1, conversion.precision)
    if conversion.letter.isupper():
        result = by_row(str.upper, STR, result)
    if not conversion.width:
        return result
    width = n.larger(length_of(result), conversion.width)
    return PAD(result, width, text(" "), constants=(False, "-" not in conversion.flags))


@builtin(
    "format_string printf",
    [Prepared(STRING), ANY],
    STRING,
    least=1,
    repeats=True,
    strict=False,
    raises=True,
    nullable=AS_FIRST,
)
def _format_string(term: Apply, form: Constant, *values: Expression) -> Expression:
    pieces = re.split(r"%(?:(\d+)\$)?([-#+ 0,(<]*)(\d*)(?:\.(\d+))?(.?)", form.value, flags=re.DOTALL)
    parts, following, position = [text(pieces[0])], 0, -1
    for index, flags, width, precision, letter, after in zip(*[iter(pieces[1:])] * 6, strict=True):
        if index == "0":
            raise AnalysisException(at(term.place, "Arguments count from %1$."), "INVALID_PARAMETER_VALUE.ZERO_INDEX")
        if letter in ("%", "n"):
            parts += text("\n" if letter == "n" else "%".rjust(int(width or 0))), text(after)
            continue
        if "<" not in flags:
            position, following = (int(index) - 1, following) if index else (following, following + 1)
        if not letter or not 0 <= position < len(values):
            raise IllegalArgumentException(at(term.place, f"%{letter} in {form.value!r} has no argument."))
        conversion = _Conversion(flags.replace("<", ""), int(width or 0), int(precision) if precision else None, letter)
        parts += _converted(term, values[position], term.children[position + 1].type, conversion), text(after)
    return concatenate(*parts)


def _patterned(value: Any, kind: DataType, pattern: str) -> str:
    match = re.fullmatch(r"([^#0,.;'%‰¤E]*)([#0,]*)(?:\.(0*)(#*))?([^#0,.;'‰¤E]*)", pattern or "#,##0")
    if not match:
        raise not_built(f"the pattern {pattern!r} of `format_number`")
    before, whole, fewest, more, after = match.groups("")
    if value != value:
        return "NaN"
    number = _exact(
        value * 100 if "%" in after and isinstance(value, float) else value,
        kind,
        abs(value) >= 2**53 if isinstance(value, float) else False,
    )
    sign = "-" * number.is_signed()
    if number.is_infinite():
        return f"{sign}{before}∞{after}"
    shift = "%" if "%" in after and not isinstance(value, float) else "f"
    rounded = _rounded(number.copy_abs(), f".{len(fewest + more)}{shift}", "ROUND_HALF_EVEN").rstrip("%")
    digits, _, fraction = rounded.partition(".")
    fraction = fraction.rstrip("0").ljust(len(fewest), "0")
    needs_digit = bool(whole and more and not fewest) or not fraction
    digits = digits.lstrip("0").rjust(max(whole.count("0"), needs_digit), "0")
    if size := len(whole) - whole.rfind(",") - 1 if "," in whole else 0:
        digits = ",".join([digits[max(end - size, 0) : end] for end in range(len(digits), 0, -size)][::-1])
    return f"{sign}{before}{digits}{'.' * bool(fraction)}{fraction}{after}"


@builtin("format_number", [NUMERIC, Prepared((INTEGER, STRING))], STRING, nullable=True)
def _format_number(term: Apply, value: Expression, form: Constant) -> Expression:
    kind, places = term.children[0].type, form.value
    if isinstance(places, str):
        return by_row(_patterned, STR, value, given=(kind, places))
    if places < 0:
        return null_of(STRING)
    fraction = "." + "0" * places if places else ""
    if kind in BITS:
        return concatenate(NUMBER_TO_STR(value, constants=("d", 0, "", ",")), fraction)
    slowly = by_row(_patterned, STR, value, given=(kind, "#,##0" + fraction))
    if places > _EXACT_DIGITS:
        return slowly
    if isinstance(kind, DecimalType):
        rounded = rescaled(
            value, kind.precision, places - kind.scale, DecimalType(NARROW_DIGITS, 0), Rounding.HALF_EVEN
        )
        size = n.larger(present(rounded), n.subtract(0, present(rounded)))
        quickly = concatenate(choose(is_negative(value), text("-"), text("")), _fixed_point(size, places, True))
        return choose(is_present(rounded), quickly, slowly)
    is_short = LESS(FLOAT_ABS(value), n.real(10 ** (_EXACT_DIGITS - places)))
    return choose(is_short, NUMBER_TO_STR(value, constants=("f", places, "", ",")), slowly)
