"""The functions of a row's place in its window."""

from __future__ import annotations

from spark_core import datatypes as t
from spark_core.errors import SparkRuntimeException

from ..row_terms import Windowed
from ..terms import Apply, Literal, Operation, Term
from ..values import present
from .aggregation import boxed, unboxed, where
from .coercion import check_count, coerce, expect, fixed, mismatch, unify
from .declaring import composed, titled
from .failing import Fault, raising
from .logic import case, is_not_null
from .registry import Call, as_written, function

_NEVER_NULL = Operation("value", lambda _, value: present(value), strict=False)
_ONE = Literal(1, t.INTEGER)


def _place(what: str) -> Term:
    return Windowed(what, (), t.INTEGER)


def _never_null(term: Term, kind: t.DataType, call: Call) -> Term:
    return Apply(_NEVER_NULL, (coerce(term, kind, call.settings),), kind, nullable=False)


composed("row_number", 0)(lambda _: _place("row_number"))
composed("rank dense_rank", 0, None, lambda name, _: f"{name.upper()}()")(lambda call, *_: _place(call.name))


@composed("percent_rank", 0, None, lambda name, _: f"{name.upper()}()")
def _percent_rank(call: Call, *_: Term) -> Term:
    others = call.to("greatest", call.to("-", _place("size"), _ONE), _ONE)
    return _never_null(call.to("/", call.to("-", _place("rank"), _ONE), others), t.DOUBLE, call)


@composed("cume_dist", 0)
def _cumulative(call: Call) -> Term:
    return _never_null(call.to("/", _place("last_peer"), _place("size")), t.DOUBLE, call)


def _positive(call: Call, position: int) -> int:
    value = fixed(call, position, t.INTEGER).value
    if value is None or value < 1:
        raise mismatch(call, "VALUE_OUT_OF_RANGE", f"needs a number above 0, not {value}")
    return int(value)


@composed("ntile", 0, 1, titled(None, "1"))
def _ntile(call: Call, *given: Term) -> Term:
    """The first buckets get the rows that are left over, one each."""
    to, buckets = call.to, Literal(_positive(call, 0) if given else 1, t.INTEGER)
    row, small, larger = (
        to("-", _place("row_number"), _ONE),
        to("div", _place("size"), buckets),
        to("%", _place("size"), buckets),
    )
    in_larger, in_smaller = (
        to("div", row, to("+", small, _ONE)),
        to("div", to("-", row, larger), to("greatest", small, _ONE)),
    )
    return _never_null(to("+", case(to("<", in_larger, larger), in_larger, in_smaller), _ONE), t.INTEGER, call)


def _ignores_nulls(call: Call) -> bool:
    flag = call.named.pop("ignore nulls", None)
    return isinstance(flag, Literal) and bool(flag.value)


def _nth(how: str, value: Term, n: int, ignores_nulls: bool) -> tuple[Term, Term]:
    """Whether there is such a row, and its value."""
    given = value if ignores_nulls else boxed(value)
    found = Windowed(how, (given,), given.type, True, n)
    return is_not_null(found), found if ignores_nulls else unboxed(found, value.type)


@function("lag", "lead", display=titled(None, "1", "NULL", first=1))
def _shift(call: Call) -> Term:
    ignores_nulls = _ignores_nulls(call)
    check_count(call, 1, 3)
    value, *rest = call.arguments
    offset = fixed(call, 1, t.INTEGER).value if rest else 1
    if offset is None:
        raise mismatch(call, "UNEXPECTED_NULL", "needs an offset that is not null")
    if len(rest) > 1:
        unify(call, [value, rest[1]])
    is_there, found = _nth("shift", value, -offset if call.name == "lag" else offset, ignores_nulls and offset != 0)
    return case(is_there, found, coerce(rest[1], value.type, call.settings, call.place)) if len(rest) > 1 else found


_BELOW_ZERO = Fault(SparkRuntimeException, "COUNTER_DIFF_NEGATIVE_COUNTER_VALUE", "A counter cannot be negative.")
_EARLIER = Fault(SparkRuntimeException, "COUNTER_DIFF_START_TIME_DECREASED", "A counter's start cannot move back.")
_FAULTS = {fault.condition: fault for fault in (_BELOW_ZERO, _EARLIER)}
_UNLESS = Operation(
    "unless",
    lambda term, is_bad, value: raising(present(is_bad), value, _FAULTS[term.options].error(term.place, term.type)),
    strict=False,
)


@composed("counter_diff", 1, 2)
def _counter_diff(call: Call, _: Term, *start: Term) -> Term:
    """Null where the counter has been reset: where it falls, or where its start moves on."""

    def unless(is_bad: Term, fault: Fault, value: Term) -> Term:
        return Apply(
            _UNLESS,
            (is_bad, value),
            value.type,
            nullable=True,
            options=fault.condition,
            may_raise=True,
            place=call.place,
        )

    to, count = call.to, expect(call, 0, t.NumericType)
    before, null = _nth("shift", count, -1, True)[1], Literal(None, count.type)
    rise = case(to("<", count, before), null, coerce(to("-", count, before), count.type, call.settings))
    if start:
        began = expect(call, 1, t.TIMESTAMP, t.TIMESTAMP_NTZ)
        box = where(is_not_null(count), boxed(began))
        earlier = unboxed(_nth("shift", box, -1, True)[1], began.type)
        rise = unless(
            to("and", is_not_null(count), to("<", began, earlier)), _EARLIER, case(to("<", earlier, began), null, rise)
        )
    return unless(to("<", count, Literal(0, t.INTEGER)), _BELOW_ZERO, rise)


@function("nth_value", display=lambda name, texts: as_written(name, texts[:2]))
def _nth_value(call: Call) -> Term:
    ignores_nulls = _ignores_nulls(call)
    check_count(call, 2)
    return _nth("nth", call.arguments[0], _positive(call, 1), ignores_nulls)[1]
