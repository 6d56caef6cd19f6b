"""Calls, attributes and operators on symbols: finds what a thing is, and hands it to its handler or inlines it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache
from inspect import getattr_static
from types import (
    BuiltinFunctionType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NoReturn

from spark_core.expressions import tree
from spark_core.expressions.tree import Expression

from . import frames, sequences
from .declined import Declined
from .run import Run
from .table import ATTRIBUTES, CALLABLES, METHODS, OPERATIONS, Handler, load_library
from .values import (
    SCALAR_TYPES,
    Closure,
    Known,
    Method,
    NoneType,
    Parts,
    Record,
    Ref,
    Symbol,
    as_record,
    describe,
    is_record_type,
    scalar,
    type_of,
)

# fmt: off
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": operator.pow, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift, "@": operator.matmul, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}
# fmt: on
# Sets are not plain: their order depends on the process.
PLAIN_TYPES = SCALAR_TYPES | {NoneType, tuple, list, dict, range, slice}
# What an operation raises for these values because of their types, it raises for all values of the types.
SAMPLES: dict[type, Any] = {NoneType: None, bool: True, int: 1, float: 1.0, str: "", tuple: (), list: [], dict: {}}
CACHED: Any = type(cache(id))
_MISSING: Any = object()


def family(kind: type) -> type:
    """Named tuples and Rows are tuples."""
    return tuple if issubclass(kind, tuple) and is_record_type(kind) else kind


def name_of(function: Any) -> str:
    name = getattr(function, "__qualname__", None) or f"{type(function).__name__} object"
    module = getattr(function, "__module__", None)
    return name if module in (None, "builtins", "__main__") else f"{str(module).lstrip('_')}.{name}"


def _are_plain(symbols: tuple[Symbol, ...]) -> bool:
    return all(type(symbol) is Known and symbol.python_type in PLAIN_TYPES for symbol in symbols)


def _fold(run: Run, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Symbol:
    try:
        return Known(function(*[a.value for a in arguments], **{name: a.value for name, a in keywords.items()}))
    except Exception as error:
        run.throw(type(error))


def _apply(run: Run, handler: Handler, real: Any, arguments: tuple[Symbol, ...], keywords: dict[str, Symbol]) -> Symbol:
    def apply(*symbols: Symbol) -> Symbol:
        given, named = symbols[: len(arguments)], dict(zip(keywords, symbols[len(arguments) :], strict=True))
        if handler.fold and real and _are_plain(symbols):
            return _fold(run, real, given, named)
        try:
            return handler.function(run, *given, **named)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
            raise Declined(f"it calls {name_of(real)} with arguments that have no kernel") from None

    symbols = (*arguments, *keywords.values())
    return apply(*symbols) if handler.raw else run.cases(apply, *symbols)


def call(run: Run, function: Symbol, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    def call_one(callee: Symbol) -> Symbol:
        if isinstance(callee, Known):
            return _call_object(run, callee.value, arguments, keywords)
        if isinstance(callee, Method):
            return call_method(run, callee.parts[0], callee.name, *arguments, **keywords)
        if isinstance(callee, Closure):
            return frames.call_closure(run, callee, arguments, keywords)
        return call_method(run, callee, "__call__", *arguments, **keywords)

    return run.cases(call_one, function, read=False)


def handler_for(function: Any) -> Handler | None:
    owner = getattr(function, "__self__", None)
    load_library(
        "collections" if owner is dict else getattr(owner if isinstance(owner, type) else function, "__module__", None)
    )
    return CALLABLES.get(function) if isinstance(function, type | FunctionType | BuiltinFunctionType | CACHED) else None


def _call_object(run: Run, function: Any, arguments: tuple[Symbol, ...], keywords: dict[str, Symbol]) -> Symbol:
    if handler := handler_for(function):
        return _apply(run, handler, function, arguments, keywords)
    if isinstance(function, FunctionType):
        return frames.call_closure(run, frames.closure_of(run, function), arguments, keywords)
    owner = getattr(function, "__self__", None)
    if isinstance(function, MethodType):
        if isinstance(owner, type) and function.__name__ == "_make" and is_record_type(owner) and len(arguments) == 1:
            return sequences.make_record(run, owner, arguments[0])
        if (family(type(owner)), function.__name__) not in METHODS:
            return _call_object(run, function.__func__, (run.capture(owner), *arguments), keywords)
    if isinstance(function, MethodType | BuiltinFunctionType | MethodWrapperType):
        if owner is not None and not isinstance(owner, ModuleType | type):
            return call_method(run, run.capture(owner), function.__name__, *arguments, **keywords)
    elif isinstance(function, MethodDescriptorType | WrapperDescriptorType) and arguments:

        def call_unbound(receiver: Symbol) -> Symbol:
            if type_of(receiver) is function.__objclass__:
                return call_method(run, receiver, function.__name__, *arguments[1:], **keywords)
            if type_of(receiver) is NoneType:
                run.throw(TypeError)
            raise Declined(f"it calls {name_of(function)} on {describe(receiver)}")

        return run.cases(call_unbound, arguments[0], read=False)
    elif isinstance(function, type):
        if is_record_type(function):
            return _construct(run, function, arguments, keywords)
        if is_plain_exception(function) and not keywords:
            return Parts(function)
    elif is_row_maker(function) and len(arguments) == len(function) and not keywords:
        return Record(type(function), arguments, tuple(function))
    else:
        return call_method(run, Known(function), "__call__", *arguments, **keywords)
    raise Declined(f"it calls {name_of(function)}, which has no kernel")


def is_row_maker(value: Any) -> bool:
    """As `Row("name", "age")` is."""
    is_row = isinstance(value, tuple) and "_columnar_form" in type(value).__dict__
    return is_row and len(value) > 0 and all(type(name) is str for name in value)


def _construct(run: Run, kind: Any, arguments: tuple[Symbol, ...], keywords: dict[str, Symbol]) -> Symbol:
    if "_columnar_form" in kind.__dict__ and keywords and not arguments:
        return Record(kind, tuple(keywords.values()), tuple(keywords))
    if not sequences.is_plain_named_tuple(kind):
        raise Declined(f"it calls {name_of(kind)} in a way that has no kernel")
    constructor = frames.closure_of(run, kind.__new__)
    return Record(kind, tuple(frames.bind(run, constructor, (Known(kind), *arguments), keywords)[1:]))


def is_plain_exception(kind: Any) -> bool:
    """Whether it is a class of exceptions that can be made from any arguments, with nothing else happening."""
    if not (isinstance(kind, type) and issubclass(kind, Exception)) or issubclass(kind, OSError | UnicodeError):
        return False
    return not any(isinstance(getattr(kind, name), FunctionType) for name in ("__init__", "__new__"))


def _is_stock_method(kind: type, name: str) -> bool:
    """Whether a named tuple or Row has this method from `tuple`, `namedtuple` or `Row`, and not from the user."""
    member = getattr(kind, name, None)
    if member is getattr(tuple, name, None):
        return True
    is_stock = "_columnar_form" in kind.__dict__ or getattr(member, "__module__", "") == "collections"
    return is_stock and name in ("__getitem__", "__contains__", "_asdict", "_replace", "asDict")


def find_method(kind: type, name: str) -> Handler | None:
    load_library(kind.__module__)
    if kind is not tuple and family(kind) is tuple and _is_stock_method(kind, name):
        kind = tuple
    return METHODS.get((kind, name))


def call_method(run: Run, receiver: Symbol, name: str, /, *arguments: Symbol, **keywords: Symbol) -> Symbol:
    def call_one(target: Symbol) -> Symbol:
        kind = type_of(target)
        real = getattr(kind, name, None)
        if handler := find_method(kind, name):
            return _apply(run, handler, real, (target, *arguments), keywords)
        if real and kind in SCALAR_TYPES and _are_plain((target, *arguments, *keywords.values())):
            return _fold(run, real, (target, *arguments), keywords)
        if isinstance(target, Known | Record) and isinstance(getattr_static(kind, name, None), FunctionType):
            return _call_object(run, real, (target, *arguments), keywords)
        if real is None and kind in SAMPLES and name in ("__len__", "__getitem__", "__iter__", "__neg__", "__abs__"):
            run.throw(TypeError)
        if kind is NoneType and name in ("__contains__", "__int__", "__float__", "__round__", "__setitem__"):
            run.throw(TypeError)
        _decline_use(target, name)

    return run.cases(call_one, receiver, read=False)


def _decline_use(target: Symbol, name: str) -> NoReturn:
    if name == "__call__" and isinstance(target, Known):
        raise Declined(f"it calls {name_of(target.value)}, which has no kernel")
    raise Declined(f"it uses `{name}` of {describe(target)}, which has no kernel")


def get_attribute(run: Run, owner: Symbol, name: str) -> Symbol:
    def get(target: Symbol) -> Symbol:
        kind = type_of(target)
        if kind is not tuple and family(kind) is tuple and (found := _field(run, as_record(target), name)):
            return found
        if find_method(kind, name):
            return Method(target, name)
        if handler := ATTRIBUTES.get((kind, name)):
            return _apply(run, handler, operator.attrgetter(name), (target,), {})
        if isinstance(target, Known):
            return _attribute_of_object(run, target.value, name)
        if kind in SAMPLES and not hasattr(kind, name):
            run.throw(AttributeError)
        _decline_use(target, name)

    return run.cases(get, owner, read=False)


def _field(run: Run, record: Symbol, name: str) -> Symbol | None:
    if not isinstance(record, Record):
        return None
    kind = record.python_type
    member = getattr_static(kind, name, _MISSING)
    if member is _MISSING:
        return record.parts[record.names.index(name)] if name in record.names and name[:2] != "__" else None
    if type(member).__name__ == "_tuplegetter":
        return record.parts[member.__get__(tuple(range(len(record.parts))))]
    if isinstance(member, property):
        return call(run, Known(member.fget), record)
    return Known(member) if name == "_fields" else Method(record, name) if isinstance(member, FunctionType) else None


def _attribute_of_object(run: Run, value: Any, name: str) -> Symbol:
    kind = type(value)
    if isinstance(value, ModuleType):
        if name in value.__dict__:
            run.captured.globals.append((value.__dict__, name))
            return run.capture(value.__dict__[name])
    elif kind in PLAIN_TYPES:
        if not hasattr(value, name):
            run.throw(AttributeError)
        return Method(Known(value), name) if callable(getattr(value, name)) else Known(getattr(value, name))
    elif name in getattr(kind, "_constant_attributes", ()):
        return run.capture(getattr(value, name))
    elif not isinstance(kind.__getattribute__, FunctionType):
        member = getattr_static(value, name, _MISSING)
        if isinstance(member, property) and not isinstance(value, type):
            return call(run, Known(member.fget), Known(value))
        is_inert = not isinstance(getattr(type(member), "__get__", None), FunctionType)
        if member is not _MISSING and is_inert and (type(member) is not MemberDescriptorType or hasattr(value, name)):
            return run.capture(getattr(value, name))
    _decline_use(Known(value), name)


def operate(run: Run, sign: str, left: Symbol, right: Symbol) -> Symbol:
    def apply(a: Symbol, b: Symbol) -> Symbol:
        if type(a) is Known and _are_plain((a, b)) and not (sign in "+*" and list in (type_of(a), type_of(b))):
            return _fold(run, OPERATORS[sign], (a, b), {})
        kinds = [type_of(a), type_of(b)]
        for position, kind in enumerate(kinds):
            if kind not in SAMPLES:
                load_library(kind.__module__)
                if family(kind) is tuple and not any(map(_is_python_method(kind), ("__add__", "__radd__", "__mul__"))):
                    kinds[position] = tuple
        x, y = kinds
        for key in ((x, y), (x, object), (object, y), (object, object)):
            if handler := OPERATIONS.get((sign, *key)):
                return handler.function(run, sign, a, b)
        refuse_operands(run, sign, a, b)

    return run.cases(apply, left, right)


def _is_python_method(kind: type) -> Callable[[str], bool]:
    return lambda name: isinstance(getattr(kind, name, None), FunctionType)


def refuse_operands(run: Run, sign: str, a: Symbol, b: Symbol) -> NoReturn:
    if type_of(a) in SAMPLES and type_of(b) in SAMPLES:
        try:
            OPERATORS[sign](SAMPLES[type_of(a)], SAMPLES[type_of(b)])
        except TypeError:
            run.throw(TypeError)
    raise Declined(f"`{sign}` on {describe(a)} and {describe(b)} has no kernel")


def truth(run: Run, symbol: Symbol) -> Expression:
    def test(value: Symbol) -> Symbol:
        if isinstance(value, Expression) and value.shape is tree.BOOL:
            return value
        kind = type_of(value)
        is_native = kind in PLAIN_TYPES or not (hasattr(kind, "__bool__") or _is_python_method(kind)("__len__"))
        if isinstance(value, Known) and is_native:
            return Known(bool(value.value))
        if isinstance(value, Closure):
            return Known(True)
        if find_method(kind, "__bool__") or hasattr(kind, "__bool__") or not hasattr(kind, "__len__"):
            return call_method(run, value, "__bool__")
        return operate(run, "!=", call_method(run, value, "__len__"), Known(0))

    return scalar(run.cases(test, symbol), tree.BOOL)


def contents_of(run: Run, symbol: Symbol) -> Symbol:
    """For a symbol that has one type in all rows."""
    symbol = run.narrow(symbol)
    return as_record(run.narrow(run.read(symbol)) if isinstance(symbol, Ref) else symbol)
