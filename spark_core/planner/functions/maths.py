"""Functions of numbers."""

from __future__ import annotations

import math
from collections.abc import Callable

from spark_core import datatypes as t
from spark_core._kernels.unscaled import Rounding
from spark_core.columnar import pack
from spark_core.datatypes import DOUBLE, INTEGER, LONG, STRING, DecimalType
from spark_core.errors import ArithmeticException, IllegalArgumentException
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.functions import (
    AT_MOST,
    BOOL_TO_INT,
    EQUAL,
    FLOAT_ABS,
    FLOAT_ADD,
    FLOAT_MULTIPLY,
    FLOAT_SUBTRACT,
    INT_AND,
    INT_TO_FLOAT,
    LESS,
    TABLE_TAKE,
)
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.sql.numbers import FLOAT_DIVIDE, MATH, real
from spark_core.expressions.sql.texts import CONVERT_BASES
from spark_core.expressions.tree import BOOL, FLOAT, Expression

from ..terms import Apply, Literal, Operation, Term
from ..values import all_of, any_of, is_present, only_where, present
from .coercion import NUMERIC, expect, fixed, mismatch
from .decimals import bounded, rescaled
from .declaring import IN_ANSI, builtin, composed, direct, titled
from .failing import OVERFLOW, Fault, checked, raising, unwrapped
from .kinds import BITS, FLOATING, MAX_PRECISION, as_decimal, whole_digits
from .registry import Call, as_written

_LOG = MATH["log"]
_ONE, _LOG_OF_TWO = real(1), real(math.log(2))


def _is_above(value: Expression, bound: float) -> Expression:
    """NaN is."""
    return negate(AT_MOST(value, real(bound)))


_UNARY: dict[str, Callable[[Expression], Expression]] = {
    **{name: compute for name, compute in MATH.items() if name not in ("log", "signum")},
    "ln": lambda x: only_where(_is_above(x, 0), _LOG(x)),
    "log2": lambda x: only_where(_is_above(x, 0), FLOAT_DIVIDE(_LOG(x), _LOG_OF_TWO)),
    "log10": lambda x: only_where(_is_above(x, 0), MATH["log10"](x)),
    "log1p": lambda x: only_where(_is_above(x, -1), MATH["log1p"](x)),
    "cot": lambda x: FLOAT_DIVIDE(_ONE, MATH["tan"](x)),
    "sec": lambda x: FLOAT_DIVIDE(_ONE, MATH["cos"](x)),
    "csc": lambda x: FLOAT_DIVIDE(_ONE, MATH["sin"](x)),
    "degrees": lambda x: FLOAT_MULTIPLY(x, real(180 / math.pi)),
    "radians": lambda x: FLOAT_MULTIPLY(x, real(math.pi / 180)),
}
for _name, _compute in _UNARY.items():
    _title = None if _name in ("ln", "rint") else _name.upper()
    builtin(_name, [DOUBLE], DOUBLE, nullable=True, title=_title)(direct(_compute))


@builtin(
    "signum sign",
    [(DOUBLE, t.AnsiIntervalType)],
    DOUBLE,
    nullable=True,
    display=lambda name, texts: as_written(name.replace("signum", "SIGNUM"), texts),
)
def _signum(_: Apply, value: Expression) -> Expression:
    return MATH["signum"](value if value.shape is FLOAT else INT_TO_FLOAT(value))


builtin("pow", [DOUBLE, DOUBLE], DOUBLE)(direct(n.POWER))
composed("power", 2, display=titled("POWER"))(lambda call, *arguments: call.to("pow", *arguments))
builtin("hypot", [DOUBLE, DOUBLE], DOUBLE, title="HYPOT")(direct(n.HYPOT))
composed("pi", 0, display=titled("PI"))(lambda _: Literal(math.pi, DOUBLE))
composed("e", 0, display=titled("E"))(lambda _: Literal(math.e, DOUBLE))


@builtin("atan2", [DOUBLE, DOUBLE], DOUBLE, title="ATAN2")
def _atan2(_: Apply, y: Expression, x: Expression) -> Expression:
    return n.ATAN2(FLOAT_ADD(y, real(0)), FLOAT_ADD(x, real(0)))  # which makes -0.0 positive


@builtin(
    "log",
    [DOUBLE, DOUBLE],
    DOUBLE,
    least=1,
    nullable=True,
    display=lambda _, texts: as_written("LOG", ["E()", *texts][-2:]),
)
def _log(_: Apply, *values: Expression) -> Expression:
    result = _LOG(values[0]) if len(values) == 1 else FLOAT_DIVIDE(_LOG(values[1]), _LOG(values[0]))
    return only_where(all_of([_is_above(value, 0) for value in values]), result)


_ROUNDED_TOO_FAR = Fault(
    ArithmeticException, "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", "The rounded value does not fit {type}."
)


def _lower_round(term: Apply, value: Expression) -> Expression:
    kind, source, (rounding, places, ansi) = term.type, term.children[0].type, term.options
    if isinstance(kind, FLOATING):
        rounded = n.FLOAT_ROUND(value, n.whole(places), constants=(int(rounding),))
        return rounded if kind is DOUBLE else n.TO_SINGLE(rounded)
    exact = as_decimal(source)
    target = kind if isinstance(kind, DecimalType) else DecimalType(MAX_PRECISION, 0)
    if places < 0:
        kept = DecimalType(MAX_PRECISION, 0)
        value = rescaled(value, exact.precision, min(places - exact.scale, -1), kept, rounding)
        result = rescaled(present(value), max(whole_digits(exact) + places, 0) + 1, -places, target)
    else:
        result = rescaled(value, exact.precision, target.scale - exact.scale, target, rounding)
    if isinstance(kind, DecimalType):
        return unwrapped(term, result, _ROUNDED_TOO_FAR)
    high, low = field(present(result), 0), field(present(result), 1)
    fits = all_of([is_present(result), n.is_equal(high, 0), n.fits_bits(low, BITS[kind])])
    return checked(term, fits, low, OVERFLOW) if ansi else n.wrap(low, BITS[kind])


def _lower_to_long(term: Apply, value: Expression) -> Expression:
    result = n.FLOAT_TO_INT(value, constants=(term.options,))
    return checked(term, negate(LESS(real(2**63), FLOAT_ABS(value))), result, OVERFLOW) if term.may_raise else result


_ROUND = Operation("round", _lower_round)
_SAME = Operation("round", lambda _, value: value)
_TO_LONG = Operation("round", _lower_to_long)


def _rounded(call: Call, value: Term, places: int | None, rounding: Rounding, kind: t.DataType | None = None) -> Term:
    source = value.type
    if places is None:
        return Literal(None, _rounded(call, value, 0, rounding).type)
    if source in BITS and places >= 0:
        return Apply(_SAME, (value,), source, nullable=True)
    may_raise = source in BITS and call.settings.ansi
    if isinstance(source, DecimalType):
        digits, scale = whole_digits(source) + 1, max(min(source.scale, places), 0)
        kind = kind or bounded(max(digits, 1 - places) + scale, scale)
        may_raise = digits + scale > MAX_PRECISION and places < source.scale
    options = rounding, max(-400, min(places, 400)), call.settings.ansi
    return Apply(
        _ROUND, (value,), kind or source, nullable=True, options=options, may_raise=may_raise, place=call.place
    )


@composed("round bround", 1, 2, titled(None, "0", first=1))
def _round(call: Call, _: Term, *places: Term) -> Term:
    rounding = Rounding.HALF_UP if call.name == "round" else Rounding.HALF_EVEN
    return _rounded(call, expect(call, 0, NUMERIC), fixed(call, 1, INTEGER).value if places else 0, rounding)


def _display_floor(name: str, texts: list[str]) -> str:
    return as_written(name.upper() if len(texts) == 1 and name != "ceiling" else name, texts)


@composed("floor ceil ceiling", 1, 2, _display_floor)
def _floor(call: Call, value: Term, places: Term | None = None) -> Term:
    rounding = Rounding.FLOOR if call.name == "floor" else Rounding.CEILING
    if places:
        count = fixed(call, 1, INTEGER).value if places.type is INTEGER and places.is_constant else None
        if count is None:
            raise call.error(f"`{call.name}` needs a constant INT for its places.", "NON_FOLDABLE_ARGUMENT")
        return _rounded(call, expect(call, 0, DecimalType), count, rounding)
    if value.type is LONG:
        return Apply(_SAME, (value,), LONG, nullable=True)
    value = expect(call, 0, DOUBLE, DecimalType)
    if not isinstance(value.type, DecimalType):
        way = -1 if call.name == "floor" else 1
        return Apply(
            _TO_LONG, (value,), LONG, nullable=True, options=way, may_raise=call.settings.ansi, place=call.place
        )
    return _rounded(call, value, 0, rounding, bounded(whole_digits(value.type) + bool(value.type.scale), 0))


@builtin("factorial", [INTEGER], LONG, nullable=True)
def _factorial(_: Apply, value: Expression) -> Expression:
    result = TABLE_TAKE(n.smaller(n.larger(value, 0), 20), constants=(pack(list(map(math.factorial, range(21)))),))
    return only_where(all_of([n.is_less(-1, value), n.is_less(value, 21)]), result)


@builtin("bit_count", [(t.IntegralType, t.BooleanType)], INTEGER)
def _bit_count(_: Apply, value: Expression) -> Expression:
    return BOOL_TO_INT(value) if value.shape is BOOL else n.COUNT_BITS(value)


_NO_BIT = Fault(IllegalArgumentException, "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", "{0} has no bit {1}.")


@builtin("bit_get getbit", [t.IntegralType, INTEGER], t.BYTE, raises=True)
def _bit_get(term: Apply, value: Expression, position: Expression) -> Expression:
    is_inside = all_of([n.is_less(-1, position), n.is_less(position, BITS[term.children[0].type])])
    return checked(term, is_inside, INT_AND(n.SHIFT_RIGHT(value, position), n.ONE), _NO_BIT, value, position)


@builtin("conv", [STRING, INTEGER, INTEGER], STRING, nullable=True, raises=IN_ANSI)
def _conv(term: Apply, *values: Expression) -> Expression:
    result = CONVERT_BASES(*values)
    error = OVERFLOW.error(term.place, LONG)
    return raising(field(result, 0), field(result, 1), error) if term.may_raise else field(result, 1)


def _lower_bucket(_: Apply, *values: Expression) -> Expression:
    value, low, high = (x if x.shape is FLOAT else INT_TO_FLOAT(x) for x in values[:3])
    count, ascends = values[3], LESS(low, high)
    before = choose(ascends, LESS(value, low), LESS(low, value))
    past = choose(ascends, AT_MOST(high, value), AT_MOST(value, high))
    share = FLOAT_DIVIDE(FLOAT_MULTIPLY(INT_TO_FLOAT(count), FLOAT_SUBTRACT(value, low)), FLOAT_SUBTRACT(high, low))
    bucket = choose(before, n.ZERO, n.add(choose(past, count, n.FLOAT_TO_INT(share, constants=(0,))), 1))
    finite = [LESS(FLOAT_ABS(bound), real(math.inf)) for bound in (low, high)]
    has_buckets = [n.is_less(0, count), n.is_less(count, 2**63 - 1), any_of([ascends, LESS(high, low)])]
    return only_where(all_of([EQUAL(value, value), *finite, *has_buckets]), bucket)


_BUCKET = Operation("width_bucket", _lower_bucket)


@composed("width_bucket", 4)
def _width_bucket(call: Call, *_: Term) -> Term:
    bounds = [expect(call, i, DOUBLE, t.YearMonthIntervalType, t.DayTimeIntervalType) for i in range(3)]
    if len({type(bound.type) for bound in bounds}) > 1:
        raise mismatch(call, "DATA_DIFF_TYPES", "needs a value and bounds of one type")
    return Apply(_BUCKET, (*bounds, expect(call, 3, LONG)), LONG, nullable=True)
