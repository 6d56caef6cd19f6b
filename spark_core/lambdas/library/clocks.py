"""The `time` module, in terms of `datetime`. A `struct_time` has two parts: a datetime, and whether that is in UTC."""

import time
from datetime import datetime
from typing import Any

from ..calls import call, call_method, get_attribute
from ..declined import Declined
from ..run import Run
from ..table import attribute, compiles
from ..values import NO, YES, Known, Parts, Symbol, known, type_of

FIELDS = {"year": "year", "mon": "month", "mday": "day", "hour": "hour", "min": "minute", "sec": "second"}


def _format(written: Symbol) -> Symbol:
    if any(directive in known(written, "a format") for directive in ("%f", "%z", "%Z")):
        raise Declined("this format of the `time` module has no kernel")
    return written


def _moment(value: Any) -> Symbol:
    if not (isinstance(value, Parts) and value.python_type is time.struct_time):
        raise Declined("it uses a `struct_time` that it has not made")
    moment: Symbol = value.parts[0]
    return moment


def _made_by(run: Run, maker: Any, is_utc: Symbol, *arguments: Symbol) -> Symbol:
    catcher, run.catcher = run.catcher, None  # `time` takes leap seconds and years that `datetime` refuses
    try:
        return Parts(time.struct_time, call(run, Known(maker), *arguments), is_utc)
    finally:
        run.catcher = catcher


@compiles(time.strptime, fold=False)
def parse(run: Run, text: Symbol, written: Symbol, /) -> Symbol:
    return _made_by(run, datetime.strptime, NO, text, _format(written))


for _real, _maker, _is_utc in (
    (time.gmtime, datetime.utcfromtimestamp, YES),
    (time.localtime, datetime.fromtimestamp, NO),
):
    compiles(_real, fold=False)(
        lambda run, seconds, /, *, _m=_maker, _u=_is_utc: _made_by(run, _m, _u, _floored(run, seconds))
    )


def _floored(run: Run, seconds: Symbol) -> Symbol:
    if type_of(seconds) not in (int, float):
        raise Declined("it asks for the time of something that is not a number")
    return call_method(run, seconds, "__floor__")


@compiles(time.strftime, fold=False)
def write(run: Run, written: Symbol, value: Symbol, /) -> Symbol:
    return call_method(run, _moment(value), "strftime", _format(written))


@compiles(time.mktime, fold=False)
def seconds_of(run: Run, value: Any, /) -> Symbol:
    moment = _moment(value)
    if known(value.parts[1], "the zone of a time"):
        raise Declined("`mktime` of a time in UTC has no kernel")
    return call_method(run, moment, "timestamp")


for _name, _field in FIELDS.items():
    attribute(time.struct_time, f"tm_{_name}")(lambda run, value, *, _f=_field: get_attribute(run, _moment(value), _f))
attribute(time.struct_time, "tm_wday")(lambda run, value: call_method(run, _moment(value), "weekday"))
