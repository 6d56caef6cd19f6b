"""Counts, sums, means and picks."""

from __future__ import annotations

from collections.abc import Callable

from spark_core import datatypes as t
from spark_core.datatypes.shapes import NARROW_DIGITS, shape_for
from spark_core.expressions.builders import field
from spark_core.expressions.functions import INT_TO_FLOAT, LESS
from spark_core.expressions.sql import numbers as n
from spark_core.expressions.tree import FLOAT, INT, Expression, Struct

from ..row_terms import Aggregated
from ..terms import Apply, Literal, Operation, Term
from ..values import only_where, present
from .aggregation import GROUPING, GROUPING_ID, Opaque, best_by, count_of, count_where, first_of, list_of_values, where
from .coercion import INTEGRAL, NUMERIC, check_count, coerce, expect, fixed, is_orderable, mismatch, unexpected
from .collating import collations_in
from .comparisons import less
from .decimals import bounded, divide_decimals, rescaled, to_wide
from .failing import OVERFLOW, checked, unwrapped
from .kinds import FLOATING, MAX_PRECISION, mode_of, named
from .registry import Call, Display, as_written, function

_ZERO = Literal(0, t.LONG)
_SPARE_DIGITS = 10  # that a sum of decimals has for its carries
_SUM_OVERFLOW = OVERFLOW._replace(words="The sum does not fit {type}. try_sum gives NULL in its place.")


def aggregate(
    names: str, least: int, most: int | None = -1, display: Display = as_written
) -> Callable[[Callable[..., Term]], Callable[..., Term]]:
    """Declares an aggregate function. It decorates `bind(call, *arguments)`."""

    def declare(compose: Callable[..., Term]) -> Callable[..., Term]:
        @function(*names.split(), display=display, is_aggregate=True)
        def bind(call: Call) -> Term:
            ignores_nulls = call.named.pop("ignore nulls", None) if compose in (_pick, _collect) else None
            check_count(call, least, most)
            if ignores_nulls:
                call.arguments = [call.arguments[0], ignores_nulls]
            return compose(call, *call.arguments)

        return compose

    return declare


def unless_empty(count: Term, value: Term) -> Term:
    return where(less(_ZERO, count), value)


aggregate("count", 1, None)(lambda _, *values: count_of(*values))
aggregate("count_if", 1)(lambda call, _: count_where(expect(call, 0, t.BOOLEAN)))

_WIDEN = Operation("widen", lambda _, value: to_wide(value))


def _total(value: Term, is_exact: bool = True) -> Aggregated:
    """Numbers of up to 32 bits or 8 digits add up in one word; it would take billions of rows to leave it."""
    kind = value.type
    if isinstance(kind, FLOATING):
        return Aggregated("add", (value,), t.DOUBLE)
    is_short = (
        kind.precision + _SPARE_DIGITS <= NARROW_DIGITS
        if isinstance(kind, t.DecimalType)
        else kind in (t.BYTE, t.SHORT, t.INTEGER)
    )
    if is_short or not is_exact:
        return Aggregated("add", (value,), t.LONG)
    wide = t.DecimalType(MAX_PRECISION, 0)
    return Aggregated("add_wide", (Apply(_WIDEN, (value,), wide),), wide)


def _lower_sum(term: Apply, total: Expression) -> Expression:
    if isinstance(term.type, t.DecimalType):
        return unwrapped(term, rescaled(total, MAX_PRECISION + 1, 0, term.type), _SUM_OVERFLOW)
    if total.shape is shape_for(term.type):
        return total
    return checked(term, n.is_equal(field(total, 0), 0), field(total, 1), _SUM_OVERFLOW)


def _lower_mean(term: Apply, total: Expression, count: Expression) -> Expression:
    if isinstance(term.type, t.DecimalType):
        return unwrapped(term, divide_decimals(total, term.options, count, 0, term.type), _SUM_OVERFLOW)
    if isinstance(term.type, t.AnsiIntervalType):
        return field(present(divide_decimals(total, 0, count, 0, t.DecimalType(MAX_PRECISION, 0))), 1)
    return n.FLOAT_DIVIDE(INT_TO_FLOAT(total) if total.shape is INT else total, INT_TO_FLOAT(count))


_FACTORS = Opaque(FLOAT, FLOAT)  # how many, and their product
_FACTOR = Operation("factor", lambda _, value: Struct((n.real(1), value)))
_PRODUCT = Operation("product", lambda _, state: only_where(LESS(n.real(0), field(state, 0)), field(state, 1)))
_SUM, _MEAN = Operation("total", _lower_sum), Operation("mean", _lower_mean)


@aggregate("sum try_sum", 1)
def _sum(call: Call, _: Term) -> Term:
    value, mode = expect(call, 0, NUMERIC, t.AnsiIntervalType), mode_of(call.settings, call.name == "try_sum")
    kind = t.DOUBLE if isinstance(value.type, FLOATING) else t.LONG if isinstance(value.type, INTEGRAL) else value.type
    if isinstance(kind, t.DecimalType):
        kind = bounded(kind.precision + _SPARE_DIGITS, kind.scale)
    total = _total(value, is_exact=kind is not t.LONG or mode.ansi)
    may_raise = total.type is not kind and (mode.raises or (isinstance(kind, t.AnsiIntervalType) and not mode.is_try))
    return unless_empty(
        count_of(value), Apply(_SUM, (total,), kind, nullable=True, may_raise=may_raise, place=call.place)
    )


@aggregate("avg mean try_avg", 1)
def _mean(call: Call, _: Term) -> Term:
    value, scale = expect(call, 0, NUMERIC, t.AnsiIntervalType), None
    kind: t.DataType = t.DOUBLE
    if isinstance(value.type, t.DecimalType):
        kind, scale = bounded(value.type.precision + 4, value.type.scale + 4), value.type.scale
    elif isinstance(value.type, t.AnsiIntervalType):
        kind = type(value.type)()
    count, may_raise = count_of(value), scale is not None and mode_of(call.settings, call.name == "try_avg").raises
    total = _total(coerce(value, t.DOUBLE, call.settings) if value.type is t.LONG else value)
    mean = Apply(_MEAN, (total, count), kind, nullable=True, options=scale, may_raise=may_raise, place=call.place)
    return unless_empty(count, mean)


def ordered(call: Call, value: Term) -> Term:
    if not is_orderable(value.type):
        raise mismatch(
            call, "INVALID_ORDERING_TYPE", f"needs values that have an order, and {named(value.type)} has none"
        )
    return value


def _extreme_of(value: Term, is_greatest: bool) -> Term:
    if isinstance(value.type, (*FLOATING, t.ArrayType, t.StructType, t.UserDefinedType)) or collations_in(value.type):
        return best_by(value, value, is_greatest)
    return Aggregated("greatest" if is_greatest else "least", (value,), value.type, True)


aggregate("min max", 1)(lambda call, value: _extreme_of(ordered(call, value), call.name == "max"))


@aggregate("bool_and every bool_or some any", 1)
def _boolean(call: Call, value: Term) -> Term:
    if value.type not in (t.BOOLEAN, t.NULL) and not call.settings.ansi:
        raise unexpected(call, 0, t.BOOLEAN)
    return _extreme_of(expect(call, 0, t.BOOLEAN), call.name not in ("bool_and", "every"))


@aggregate("bit_and bit_or bit_xor", 1)
def _bits(call: Call, _: Term) -> Term:
    value = expect(call, 0, INTEGRAL)
    if call.name == "bit_and":
        return unless_empty(count_of(value), call.to("~", Aggregated("or", (call.to("~", value),), value.type)))
    return unless_empty(count_of(value), Aggregated(call.name.removeprefix("bit_"), (value,), value.type))


def _pick(call: Call, value: Term, *flag: Term) -> Term:
    return first_of(
        value, "last" if call.name.startswith("last") else "first", bool(flag and fixed(call, 1, t.BOOLEAN).value)
    )


def _collect(call: Call, value: Term, *ignores_nulls: Term) -> Term:
    is_set = call.name == "collect_set"
    if is_set and not is_orderable(value.type):
        raise mismatch(call, "UNSUPPORTED_INPUT_TYPE", f"cannot compare values of {named(value.type)}")
    if ignores_nulls and not fixed(call, 1, t.BOOLEAN).value:
        kind = t.ArrayType(value.type)
        values = Aggregated("concat", (coerce(call.to("array", value), kind, call.settings),), kind)
    else:
        values = list_of_values(value, "union" if is_set else "concat")
    return call.to("array_distinct", values) if is_set else values


@aggregate("product", 1)
def _product(call: Call, _: Term) -> Term:
    value = expect(call, 0, t.DOUBLE)
    product = Aggregated("multiply", (Apply(_FACTOR, (value,), _FACTORS),), _FACTORS)
    return Apply(_PRODUCT, (product,), t.DOUBLE, nullable=True)


aggregate("first first_value last last_value any_value", 1, 2, lambda name, texts: as_written(name, texts[:1]))(_pick)
aggregate("collect_list array_agg", 1, display=lambda _, texts: as_written("collect_list", texts))(_collect)
aggregate("collect_set", 1)(_collect)


@aggregate("grouping", 1)
def _grouping(call: Call, key: Term) -> Term:
    return Apply(GROUPING, (key,), t.BYTE, nullable=False, place=call.place)


@aggregate("grouping_id", 0, None)
def _grouping_id(call: Call, *keys: Term) -> Term:
    return Apply(GROUPING_ID, keys, t.LONG, nullable=False, place=call.place)
