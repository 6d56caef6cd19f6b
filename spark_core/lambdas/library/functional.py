"""The `operator` and `functools` modules."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from spark_core.expressions.builders import negate

from ..calls import OPERATORS, call, call_method, get_attribute, operate, truth
from ..run import Run
from ..table import compiles, method
from ..values import Known, Parts, Record, Symbol, known

for _sign, _real in OPERATORS.items():
    compiles(_real, raw=True)(lambda run, a, b, /, *, _s=_sign: operate(run, _s, a, b))

for _function, _name in (
    (operator.neg, "__neg__"),
    (operator.pos, "__pos__"),
    (operator.abs, "__abs__"),
    (operator.invert, "__invert__"),
    (operator.getitem, "__getitem__"),
    (operator.contains, "__contains__"),
):
    compiles(_function, raw=True)(lambda run, a, /, *more, _n=_name: call_method(run, a, _n, *more))

compiles(operator.truth, raw=True)(lambda run, a, /: truth(run, a))
compiles(operator.not_, raw=True)(lambda run, a, /: negate(truth(run, a)))

for _kind in (operator.itemgetter, operator.attrgetter):
    compiles(_kind)(lambda run, *keys, _k=_kind: Known(_k(*[known(key, "a getter's key") for key in keys])))


def _one_or_tuple(values: list[Symbol]) -> Symbol:
    return values[0] if len(values) == 1 else Record(tuple, tuple(values))


def _arguments(getter: Symbol) -> tuple[Any, ...]:
    arguments: tuple[Any, ...] = known(getter, "a getter").__reduce__()[1]
    return arguments


@method(operator.itemgetter, "__call__", raw=True)
def get_items(run: Run, getter: Symbol, value: Symbol, /) -> Symbol:
    keys = [
        Parts(slice, *map(Known, (k.start, k.stop, k.step))) if type(k) is slice else Known(k)
        for k in _arguments(getter)
    ]
    return _one_or_tuple([call_method(run, value, "__getitem__", key) for key in keys])


@method(operator.attrgetter, "__call__", raw=True)
def get_attributes(run: Run, getter: Symbol, value: Symbol, /) -> Symbol:
    def follow(path: str) -> Symbol:
        return functools.reduce(lambda owner, name: get_attribute(run, owner, name), path.split("."), value)

    return _one_or_tuple([follow(path) for path in _arguments(getter)])


@method(operator.methodcaller, "__call__", raw=True)
def call_named_method(run: Run, caller: Symbol, value: Symbol, /) -> Symbol:
    maker, arguments = known(caller, "a methodcaller").__reduce__()
    name, *arguments = list(getattr(maker, "args", [])) + list(arguments)
    keywords = {key: run.capture(given) for key, given in getattr(maker, "keywords", {}).items()}
    return call(run, get_attribute(run, value, name), *map(run.capture, arguments), **keywords)


@method(functools.partial, "__call__", raw=True)
def call_partial(run: Run, partial: Symbol, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    real = known(partial, "a partial function")
    keywords = {name: run.capture(value) for name, value in real.keywords.items()} | keywords
    return call(run, run.capture(real.func), *map(run.capture, real.args), *arguments, **keywords)


def _fold(function: Callable[[Any, Any], Any], items: Iterable[Any], total: Any) -> Any:
    for item in items:
        total = function(total, item)
    return total


def _reduce(function: Callable[[Any, Any], Any], iterable: Iterable[Any]) -> Any:
    items = list(iterable)
    if not items:
        raise TypeError
    return _fold(function, items[1:], items[0])


@compiles(functools.reduce, raw=True)
def reduce(run: Run, function: Symbol, iterable: Symbol, /, *initial: Symbol) -> Symbol:
    return call(run, Known(_fold if initial else _reduce), function, iterable, *initial)
