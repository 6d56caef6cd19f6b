"""The operators on numbers. Those on dates, timestamps and intervals are in `times.arithmetic`."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.datatypes import DataType, DecimalType
from spark_core.datatypes.shapes import NARROW_DIGITS
from spark_core.errors import ArithmeticException
from spark_core.expressions import functions as shared
from spark_core.expressions.builders import choose, field, negate
from spark_core.expressions.registry import Function
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FLOAT, INT, TRUE, Constant, Expression, Struct

from ..terms import Apply, Literal, Operation, Term
from ..values import any_of, is_present, present, where_present
from . import decimals
from .casts import cast
from .coercion import NUMERIC, check_count, coerce, expect, mismatch, wider_type
from .decimals import bounded, stored_as, to_wide
from .declaring import builtin, first_type, infix
from .failing import DIVIDE_BY_ZERO, OR_NULL, OVERFLOW, TOO_MANY_DIGITS, Fault, checked, unwrapped
from .kinds import (
    BITS,
    FLOATING,
    INTERVALS,
    MAX_PRECISION,
    TEXT,
    as_decimal,
    bits_of,
    mode_of,
    named,
    whole_digits,
)
from .registry import Call, as_written, function

_TIMES = (t.DatetimeType, *INTERVALS)
_TRIES = {"try_add": "+", "try_subtract": "-", "try_multiply": "*", "try_divide": "/", "try_mod": "%"}
_REMAINDER_BY_ZERO = DIVIDE_BY_ZERO._replace(condition="REMAINDER_BY_ZERO")
_ON_INTEGERS = {
    "+": (n.add, n.SUM_FITS),
    "-": (n.subtract, n.DIFFERENCE_FITS),
    "*": (n.multiply, n.PRODUCT_FITS),
}
_ON_FLOATS = {"+": shared.FLOAT_ADD, "-": shared.FLOAT_SUBTRACT, "*": shared.FLOAT_MULTIPLY}
_ON_WIDES = {"+": n.WIDE_ADD, "-": n.WIDE_SUBTRACT, "*": n.WIDE_MULTIPLY}
_ON_BITS = {"&": shared.INT_AND, "|": shared.INT_OR, "^": shared.INT_XOR}


def _rounded(value: Expression, kind: DataType) -> Expression:
    return n.TO_SINGLE(value) if kind is t.FLOAT else value


def exactly(symbol: str, a: Expression, b: Expression, bits: int) -> tuple[Expression, Expression]:
    """Whether the result of an operator on integers fits so many bits, and that result."""
    compute, check = _ON_INTEGERS[symbol]
    result = compute(a, b)
    return check(a, b) if bits == 64 else n.fits_bits(result, bits), result


def _lower_plain(term: Apply, a: Expression, b: Expression) -> Expression:
    symbol, kind = term.operation.name, term.type
    if isinstance(kind, FLOATING):
        return _rounded(_ON_FLOATS[symbol](a, b), kind)
    if isinstance(kind, DecimalType):
        return _lower_decimals(term, a, b, kind)
    fits, result = exactly(symbol, a, b, BITS[kind])
    if not term.options.ansi:
        return n.wrap(result, BITS[kind])
    condition = "ARITHMETIC_OVERFLOW" if BITS[kind] > 16 else "BINARY_ARITHMETIC_OVERFLOW"
    fault = Fault(ArithmeticException, condition, f"{{0}} {symbol} {{1}} does not fit {{type}}.{OR_NULL}")
    return checked(term, fits, result, fault, a, b)


def _exact_type(symbol: str, left: DecimalType, right: DecimalType) -> tuple[int, int]:
    scale = max(left.scale, right.scale)
    if symbol in "+-":
        return max(whole_digits(left), whole_digits(right)) + scale + 1, scale
    if symbol == "*":
        return left.precision + right.precision + 1, left.scale + right.scale
    if symbol == "/":
        scale = max(6, left.scale + right.precision + 1)
        return whole_digits(left) + right.scale + scale, scale
    return min(whole_digits(left), whole_digits(right)) + scale, scale


def _decimal_types(term: Term) -> tuple[DecimalType, DecimalType]:
    return as_decimal(term.children[0].type), as_decimal(term.children[1].type)


def _lower_decimals(term: Apply, a: Expression, b: Expression, kind: DecimalType) -> Expression:
    symbol, (left, right) = term.operation.name, _decimal_types(term)
    precision, scale = _exact_type(symbol, left, right)
    shifts = (0, 0) if symbol == "*" else (scale - left.scale, scale - right.scale)
    if precision - (symbol == "*") <= NARROW_DIGITS:
        result = _ON_INTEGERS[symbol][0](n.multiply(a, 10 ** shifts[0]), n.multiply(b, 10 ** shifts[1]))
        return result if precision <= NARROW_DIGITS else to_wide(result)
    if symbol == "*" and a.shape is b.shape is INT:
        return n.MULTIPLY_WORDS(a, b)
    result = _ON_WIDES[symbol](to_wide(a), to_wide(b), constants=(*shifts, scale - kind.scale, kind.precision))
    return present(result) if precision <= MAX_PRECISION else unwrapped(term, result, TOO_MANY_DIGITS)


def _is_zero(value: Expression) -> Expression:
    if value.shape is FLOAT:
        return n.is_equal(int(value.value != 0), 0) if type(value) is Constant else shared.EQUAL(value, n.real(0))
    return decimals.is_zero(value)


def _dividing(term: Apply, divisor: Expression, result: Expression) -> Expression:
    fault = DIVIDE_BY_ZERO if term.operation in (DIVIDE, DIV) else _REMAINDER_BY_ZERO
    return checked(term, negate(_is_zero(divisor)), result, fault)


def _lower_divide(term: Apply, a: Expression, b: Expression) -> Expression:
    if not isinstance(term.type, DecimalType):
        return _dividing(term, b, n.FLOAT_DIVIDE(a, b))
    left, right = _decimal_types(term)
    result = decimals.divide_decimals(a, left.scale, b, right.scale, term.type)
    return _dividing(term, b, unwrapped(term, result, TOO_MANY_DIGITS)) if term.may_raise else result


def _aligned(term: Apply, detail: bool, precision: int) -> tuple[int, ...]:
    left, right = _decimal_types(term)
    return max(right.scale - left.scale, 0), max(left.scale - right.scale, 0), detail, precision


def _lower_div(term: Apply, a: Expression, b: Expression) -> Expression:
    fits: Expression = TRUE
    if isinstance(term.children[0].type, DecimalType):
        wide = n.WIDE_DIVIDE(to_wide(a), to_wide(b), constants=_aligned(term, False, MAX_PRECISION))
        result = checked(term, is_present(wide), field(present(wide), 1), TOO_MANY_DIGITS)
    else:
        if term.options.ansi:
            fits = any_of([n.is_other(b, -1), n.is_other(a, -(2**63))])
        result = checked(term, fits, n.quotient(a, b), OVERFLOW)
    return _dividing(term, b, result)


def _lower_remainder(term: Apply, a: Expression, b: Expression) -> Expression:
    kind, is_positive = term.type, term.operation is PMOD
    if isinstance(kind, DecimalType):
        wide = n.WIDE_REMAINDER(to_wide(a), to_wide(b), constants=_aligned(term, is_positive, kind.precision))
        result = unwrapped(term, stored_as(wide, kind), TOO_MANY_DIGITS)
    elif isinstance(kind, FLOATING):
        result = n.FLOAT_REMAINDER(a, b)
        if is_positive:
            raised = n.FLOAT_REMAINDER(_rounded(shared.FLOAT_ADD(result, b), kind), b)
            result = choose(shared.LESS(result, n.real(0)), raised, result)
    elif is_positive and type(b) is Constant and b.value > 0:
        result = n.floor_modulo(a, b.value)
    else:
        result = n.remainder(a, b)
        if is_positive:
            result = choose(n.is_less(result, 0), n.remainder(n.wrap(n.add(result, b), max(BITS[kind], 32)), b), result)
    return _dividing(term, b, result)


ADD, SUBTRACT, MULTIPLY = (Operation(symbol, _lower_plain) for symbol in "+-*")
DIVIDE, DIV = Operation("/", _lower_divide), Operation("div", _lower_div)
REMAINDER, PMOD = Operation("%", _lower_remainder), Operation("pmod", _lower_remainder)
_OPERATIONS = {operation.name: operation for operation in (ADD, SUBTRACT, MULTIPLY, DIVIDE, DIV, REMAINDER, PMOD)}
_OPERATIONS |= {symbol: Operation(symbol, lambda term, a, b: _ON_BITS[term.operation.name](a, b)) for symbol in "&|^"}


def refusal(call: Call, left: DataType, right: DataType) -> Exception:
    reason = "BINARY_OP_WRONG_TYPE" if left == right else "BINARY_OP_DIFF_TYPES"
    return mismatch(call, reason, f"does not apply to {named(left)} and {named(right)}")


def _as_decimal(term: Term) -> DataType:
    """An integer literal has only the digits that it needs."""
    if type(term) is Literal and term.type in BITS and term.type is not t.BYTE and term.value is not None:
        return DecimalType(len(str(abs(term.value))), 0)
    return as_decimal(term.type)


def _operand_types(call: Call, symbol: str) -> tuple[DataType, DataType]:
    first, second = call.arguments
    left, right, settings = first.type, second.type, call.settings
    if isinstance(left, TEXT) or isinstance(right, TEXT):
        if not settings.ansi:
            left, right = (t.DOUBLE if isinstance(kind, TEXT) else kind for kind in (left, right))
        elif (wider := wider_type(left, right, settings)) is not None:
            left = right = wider
    if left is t.NULL and right is t.NULL:
        left = t.INTEGER if symbol in "&|^" or symbol == "div" else t.DOUBLE
    left, right = right if left is t.NULL else left, left if right is t.NULL else right
    accepted = t.IntegralType if symbol in "&|^" else (t.IntegralType, DecimalType) if symbol == "div" else NUMERIC
    if isinstance(left, NUMERIC) and isinstance(right, NUMERIC):
        wider = wider_type(left, right, settings)
        if isinstance(wider, DecimalType):
            left, right = (
                _as_decimal(term) if kind in BITS else kind for term, kind in ((first, left), (second, right))
            )
        elif symbol == "div":
            left, right = (t.LONG if kind in BITS else kind for kind in (left, right))
        elif symbol not in "&|^" or wider in BITS:
            left = right = t.DOUBLE if symbol == "/" or wider is None else wider
    if not (isinstance(left, accepted) and isinstance(right, accepted)):
        raise refusal(call, left, right)
    return left, right


def _decimal_result(symbol: str, left: DecimalType, right: DecimalType, loses_precision: bool) -> DecimalType:
    precision, scale = _exact_type(symbol, left, right)
    if symbol == "/" and not loses_precision:
        digits, scale = min(precision - scale, MAX_PRECISION), min(scale, MAX_PRECISION)
        if digits + scale > MAX_PRECISION:
            scale -= (digits + scale - MAX_PRECISION) // 2 + 1
        precision = digits + scale
    return bounded(precision, scale, loses_precision)


def _operand(call: Call, term: Term, kind: DataType) -> Term:
    if call.name in _TRIES and isinstance(term.type, TEXT):
        return cast(term, kind, call.settings, call.place, is_try=True)
    return coerce(term, kind, call.settings, call.place)


def _binary(call: Call) -> Term:
    check_count(call, 2)
    symbol = _TRIES.get(call.name) or ("%" if call.name == "mod" else call.name)
    first, second = call.arguments
    if isinstance(first.type, _TIMES) or isinstance(second.type, _TIMES):
        from .times.arithmetic import bind_operator

        return bind_operator(call, symbol)
    left, right = _operand_types(call, symbol)
    children = _operand(call, first, left), _operand(call, second, right)
    mode, divides = mode_of(call.settings, call.name in _TRIES), symbol not in "+-*&|^"
    kind, may_fail, nullable = left, divides or (left in BITS and symbol in "+-*"), divides or mode.is_try
    if symbol == "div":
        kind = t.LONG
    elif isinstance(left, DecimalType) and isinstance(right, DecimalType):
        kind = _decimal_result(symbol, left, right, call.settings.precision_loss)
        is_safe = not divides or (symbol == "/" and type(second) is Literal and second.value)
        may_fail, nullable = (
            not is_safe or _exact_type(symbol, left, right)[0] > MAX_PRECISION,
            nullable or not mode.ansi,
        )
    elif divides and type(children[1]) is Literal and children[1].value:
        may_fail = False
    return Apply(
        _OPERATIONS[symbol], children, kind, nullable=nullable or None, options=mode,
        may_raise=may_fail and mode.raises, place=call.place,
    )  # fmt: skip


def _display_times(symbol: str, texts: list[str], types: list[DataType]) -> str | None:
    if not any(isinstance(kind, _TIMES) for kind in types):
        return None
    from .times.arithmetic import display_operator

    return display_operator(symbol, texts, types)


function("+", "-", "*", "/", display=infix(), display_typed=_display_times)(_binary)
function("%", "div", "&", "|", "^", display=infix())(_binary)
function("mod", "pmod", *_TRIES)(_binary)


def is_negative(value: Expression) -> Expression:
    """Of an integer or a decimal."""
    if value.shape is INT:
        return n.is_less(value, 0)
    return n.is_less(choose(n.is_equal(field(value, 0), 0), field(value, 1), field(value, 0)), 0)


def _lower_negative(term: Apply, value: Expression) -> Expression:
    kind = term.type
    if isinstance(kind, FLOATING):
        return shared.FLOAT_NEGATE(value)
    if isinstance(kind, t.CalendarIntervalType):
        return Struct(tuple([n.subtract(0, field(value, position)) for position in range(3)]))
    if value.shape is not INT:
        return present(n.WIDE_SUBTRACT(to_wide(n.ZERO), value, constants=(0, 0, 0, MAX_PRECISION)))
    result = n.subtract(0, value)
    if isinstance(kind, DecimalType):
        return result
    if not term.may_raise:
        return n.wrap(result, bits_of(kind))
    return checked(term, n.is_other(value, -(1 << (bits_of(kind) - 1))), result, OVERFLOW)


def _lower_abs(term: Apply, value: Expression) -> Expression:
    if isinstance(term.type, FLOATING):
        return shared.FLOAT_ABS(value)
    if term.may_raise:  # one check of all rows costs less than a branch
        return where_present([_lower_negative(term, value)], lambda other: n.larger(value, other))
    return choose(is_negative(value), _lower_negative(term, value), value)


NEGATIVE, _ABS = Operation("negative", _lower_negative), Operation("abs", _lower_abs)


def _display_unary(name: str, texts: list[str]) -> str:
    return (
        as_written(name, texts) if name in ("abs", "negative") else f"({'+' if name == 'positive' else '-'} {texts[0]})"
    )


@function("abs", "negative", "-x", "positive", display=_display_unary)
def _unary(call: Call) -> Term:
    check_count(call, 1)
    value = expect(call, 0, NUMERIC, *(INTERVALS[:1] if call.name == "abs" else INTERVALS))
    if call.name == "positive":
        return value
    may_raise = (value.type in BITS and call.settings.ansi) or isinstance(value.type, t.AnsiIntervalType)
    return Apply(_ABS if call.name == "abs" else NEGATIVE, (value,), value.type, may_raise=may_raise, place=call.place)


@builtin("~", [t.IntegralType], first_type, display=lambda _, texts: f"~{texts[0]}")
def _invert(_: Apply, value: Expression) -> Expression:
    return n.invert(value)


def _display_shift(name: str, texts: list[str]) -> str:
    return (as_written if name.isalpha() else infix())(name, texts)


def _declare_shift(names: str, shift: Function) -> None:
    @builtin(names, [(t.INTEGER, t.LONG), t.INTEGER], first_type, display=_display_shift)
    def lower(term: Apply, value: Expression, count: Expression) -> Expression:
        if term.type is t.LONG:
            return shift(value, count)
        value = shared.INT_AND(value, n.whole(2**32 - 1)) if shift is n.SHIFT_RIGHT_UNSIGNED else value
        return n.wrap(shift(value, shared.INT_AND(count, n.whole(31))), 32)


_declare_shift("shiftleft <<", n.SHIFT_LEFT)
_declare_shift("shiftright >>", n.SHIFT_RIGHT)
_declare_shift("shiftrightunsigned >>>", n.SHIFT_RIGHT_UNSIGNED)
