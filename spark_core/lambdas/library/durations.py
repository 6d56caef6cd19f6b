"""`timedelta`, as a number of microseconds."""

from datetime import timedelta

from spark_core.expressions import functions as f
from spark_core.expressions import python as py
from spark_core.expressions import times
from spark_core.expressions.builders import integer, relabel
from spark_core.expressions.tree import INT, TIMEDELTA, Constant, Expression

from ..calls import call, call_method, operate
from ..declined import Declined
from ..run import Run
from ..table import attribute, compiles, method, operation
from ..values import Known, NoneType, Symbol, scalar, type_of
from .numbers import INTEGERS, as_int

SECOND = 1_000_000
DAY = 86_400 * SECOND
UNITS = {
    "days": DAY, "seconds": SECOND, "microseconds": 1, "milliseconds": 1000, "minutes": 60 * SECOND,
    "hours": 3600 * SECOND, "weeks": 7 * DAY,
}  # fmt: skip


def quotient(value: Expression, divisor: int) -> Expression:
    return py.INT_FLOOR_DIVIDE_BY(value, constants=(divisor,)) if divisor > 1 else value


def remainder(value: Expression, divisor: int) -> Expression:
    return py.INT_MODULO_BY(value, constants=(divisor,))


def micros_of(duration: Symbol) -> Expression:
    value = scalar(duration, TIMEDELTA)
    return integer(value.value // timedelta.resolution) if isinstance(value, Constant) else relabel(value, INT)


def as_duration(micros: Symbol) -> Expression:
    return relabel(scalar(micros, INT), TIMEDELTA)


def in_micros(run: Run, amount: Symbol, unit: int) -> Expression:
    if type_of(amount) is float:
        return run.compute(times.SCALE, scalar(amount), integer(unit))
    if type_of(amount) in (NoneType, str):
        run.throw(TypeError)
    return run.compute(f.INT_MULTIPLY, as_int(run, amount), integer(unit))


@compiles(timedelta)
def new_duration(run: Run, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    amounts = dict(zip(UNITS, arguments, strict=False)) | keywords
    if len(amounts) < len(arguments) + len(keywords) or not amounts.keys() <= UNITS.keys():
        run.throw(TypeError)
    kinds = [type_of(amount) for amount in amounts.values()]
    # Python rounds the sum once, and an odd number of microseconds would turn a tie the other way.
    if kinds.count(float) > 1 or (float in kinds and "microseconds" in amounts and len(amounts) > 1):
        raise Declined("a timedelta of several fractions has no kernel")
    total, *others = [in_micros(run, amount, UNITS[unit]) for unit, amount in amounts.items()]
    for other in others:
        total = run.compute(f.INT_ADD, total, other)
    return as_duration(total)


attribute(timedelta, "days")(lambda run, span: quotient(micros_of(span), DAY))
attribute(timedelta, "seconds")(lambda run, span: quotient(remainder(micros_of(span), DAY), SECOND))
attribute(timedelta, "microseconds")(lambda run, span: remainder(micros_of(span), SECOND))
method(timedelta, "total_seconds")(lambda run, span: operate(run, "/", micros_of(span), Known(SECOND)))
method(timedelta, "__bool__")(lambda run, span: call_method(run, micros_of(span), "__bool__"))
for _name in ("__neg__", "__pos__", "__abs__"):
    method(timedelta, _name)(lambda run, span, *, _n=_name: as_duration(call_method(run, micros_of(span), _n)))


@operation("+ - % / //", timedelta, timedelta)
def combine(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    result = operate(run, sign, micros_of(a), micros_of(b))
    return result if "/" in sign else as_duration(result)


def _divide_to_even(micros: int, divisor: int) -> int:
    whole, rest = divmod(micros, divisor)
    return whole + (abs(2 * rest) + whole % 2 > abs(divisor))


@operation("* // /", timedelta, INTEGERS)
@operation("*", INTEGERS, timedelta)
def scale(run: Run, sign: str, a: Symbol, b: Symbol) -> Symbol:
    span, number = (a, b) if type_of(a) is timedelta else (b, a)
    if sign == "/":
        return as_duration(call(run, Known(_divide_to_even), micros_of(span), number))
    return as_duration(operate(run, sign, micros_of(span), number))


def _as_text(span: timedelta) -> str:
    days, seconds, fraction = span.days, span.seconds, span.microseconds
    before = "" if not days else f"{days} day, " if abs(days) == 1 else f"{days} days, "
    after = f".{fraction:06d}" if fraction else ""
    return f"{before}{seconds // 3600}:{seconds // 60 % 60:02d}:{seconds % 60:02d}{after}"


method(timedelta, "__str__")(lambda run, span: call(run, Known(_as_text), span))
