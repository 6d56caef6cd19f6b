"""What a variable holds during symbolic execution.

A *symbol* is an expression, for a number, string, time or opaque object that differs between rows, or a `Value`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from datetime import date, datetime, timedelta
from itertools import count
from types import CodeType, FunctionType, GeneratorType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from spark_core.columnar import Shape, shape_of
from spark_core.expressions import tree
from spark_core.expressions.tree import Constant, Expression

from .declined import Declined

if TYPE_CHECKING:
    from .run import Run

NoneType = type(None)
TYPES: dict[Shape, type] = {
    tree.BOOL: bool, tree.INT: int, tree.FLOAT: float, tree.STR: str, tree.BYTES: bytes, tree.DATE: date,
    tree.DATETIME: datetime, tree.TIMEDELTA: timedelta,
}  # fmt: skip
SCALAR_TYPES = frozenset(TYPES.values())
# A constant list up to this length is taken item by item, so that each item is a constant too.
MAX_UNROLLED = 24


class Opaque:
    """The type of a value in an object column."""


class Value:
    """Structure that is known while compiling. Its methods, operators and attributes are found by `python_type`.

    Every symbol inside it that may differ between rows must be in `parts`. Where branches meet, values with equal
    keys merge part by part, and others become the alternatives of a `Choice`.
    """

    python_type: type = object
    parts: tuple[Any, ...] = ()

    def key(self) -> Hashable:
        return self

    def with_parts(self, parts: tuple[Any, ...]) -> Self:
        changed = object.__new__(type(self))
        changed.__dict__.update(self.__dict__)
        changed.parts = parts
        return changed

    def settle(self, run: Run) -> Symbol:
        """The same as a tuple, string or the like, to be put in a column."""
        raise Declined(f"{describe(self)} cannot be kept in a column")


Symbol: TypeAlias = Expression | Value


class Known(Value):
    """A Python object that is the same in every row."""

    def __init__(self, value: Any) -> None:
        self.value, self.python_type = value, type(value)

    def key(self) -> Hashable:
        return Known, id(self.value)


class Record(Value):
    """A tuple, list, set, named tuple, Row or dict with a fixed set of fields."""

    def __init__(self, python_type: type, parts: tuple[Symbol, ...], names: tuple[Any, ...] = ()) -> None:
        self.python_type, self.parts, self.names = python_type, parts, names

    def key(self) -> Hashable:
        return Record, self.python_type, len(self.parts), self.names, tuple(map(type, self.names))


class Items(Value):
    """A list, tuple or set whose length differs between rows. A set's items are as they were added, with repeats."""

    def __init__(self, python_type: type, items: Expression, is_ordered: bool = True) -> None:
        self.python_type, self.parts, self.is_ordered = python_type, (items,), is_ordered

    @property
    def items(self) -> Expression:
        items: Expression = self.parts[0]
        return items

    def key(self) -> Hashable:
        return Items, self.python_type, self.items.shape, self.is_ordered


class Alternative(NamedTuple):
    flag: Expression
    value: Any
    is_fallback: bool  # it began as a constant, so few rows are likely to have it


class Choice(Value):
    """A value whose type differs between rows. In each row, one flag is true."""

    def __init__(self, alternatives: tuple[Alternative, ...]) -> None:
        self.alternatives = alternatives


class Ref(Value):
    """A list, dict, set, iterator or cell. What it holds at each point is in the state's heap."""

    clock = count()

    def __init__(self, python_type: type, default: Symbol | None = None) -> None:
        self.python_type, self.birth = python_type, next(Ref.clock)
        self.default = default  # what it holds where the heap does not say
        self.aliases = [self]  # shared by the references that may be the same object in some rows

    def key(self) -> Hashable:
        return Ref, self.python_type


class Unreadable(Value):
    def __init__(self, reason: str) -> None:
        self.reason = reason


class Closure(Value):
    """A function made by the code that is being compiled. Its parts: defaults, keyword defaults, cells."""

    python_type = FunctionType

    def __init__(self, code: CodeType, namespace: dict[str, Any], parts: tuple[Symbol, Symbol, Symbol]) -> None:
        self.code, self.namespace, self.parts = code, namespace, parts

    def key(self) -> Hashable:
        return Closure, self.code, id(self.namespace)


class Method(Value):
    def __init__(self, receiver: Symbol, name: str) -> None:
        self.parts, self.name = (receiver,), name

    def key(self) -> Hashable:
        return Method, self.name


class Lazy(Value):
    """An iterator that has not started. `produce(run, *parts)` gives all of its items."""

    python_type = GeneratorType

    def __init__(self, produce: Callable[..., Symbol], parts: tuple[Symbol, ...]) -> None:
        self.produce, self.parts = produce, parts

    def key(self) -> Hashable:
        return Lazy, self.produce, len(self.parts)


class Parts(Value):
    """A value that is no more than its type and parts: a slice, a range, an exception."""

    def __init__(self, python_type: type, *parts: Symbol) -> None:
        self.python_type, self.parts = python_type, parts

    def key(self) -> Hashable:
        return Parts, self.python_type, len(self.parts)


NONE, YES, NO = Known(None), Known(True), Known(False)
EMPTY = Record(list, ())
NULL, UNBOUND = Value(), Value()


def type_of(symbol: Symbol) -> type:
    return symbol.python_type if isinstance(symbol, Value) else TYPES.get(symbol.shape, Opaque)


def is_none(symbol: Symbol) -> bool:
    return type(symbol) is Known and symbol.value is None


def describe(symbol: Symbol) -> str:
    kind = type_of(symbol)
    if kind is Opaque:
        return "a value of mixed or unusual type"
    if isinstance(symbol, Choice):
        return " or ".join(describe(alternative.value) for alternative in symbol.alternatives)
    return "None" if kind is NoneType else f"{'an' if kind.__name__[0] in 'aeiouAEIOU' else 'a'} {kind.__name__}"


def as_scalar(symbol: Symbol) -> Expression | None:
    if isinstance(symbol, Expression):
        return symbol
    if type(symbol) is Known and symbol.python_type in SCALAR_TYPES:
        shape = tree.FLOAT if symbol.python_type is float else shape_of([symbol.value])
        return None if shape is tree.OBJECT else Constant(symbol.value, shape)
    return None


def scalar(symbol: Symbol, shape: Shape | None = None) -> Expression:
    expression = as_scalar(symbol)
    if expression is None and type_of(symbol) in SCALAR_TYPES:
        raise Declined(f"it uses {describe(symbol)} that fits no column")
    if expression is None or (shape and expression.shape is not shape):
        raise Declined(f"it has {describe(symbol)} where a kernel needs {TYPES[shape].__name__ if shape else 'less'}")
    return expression


def known(symbol: Symbol, what: str) -> Any:
    """The value of a symbol that has to be a constant."""
    if isinstance(symbol, (Known, Constant)):
        return symbol.value
    if type(symbol) is Record and symbol.python_type is tuple:
        return tuple(known(part, what) for part in symbol.parts)
    raise Declined(f"{what} is not the same in every row")


def is_record_type(kind: type) -> bool:
    """Whether it is tuple, or a named tuple or Row that behaves as one."""
    if kind is tuple or "_columnar_form" in kind.__dict__:
        return issubclass(kind, tuple)
    if not (issubclass(kind, tuple) and hasattr(kind, "_fields")):
        return False
    return shape_of([tuple.__new__(kind, ())]) is not tree.OBJECT


def as_record(symbol: Symbol) -> Symbol:
    """Takes apart a small constant tuple, list or dict, or a long range."""
    if type(symbol) is not Known:
        return symbol
    kind, value = symbol.python_type, symbol.value
    if kind is range and value[MAX_UNROLLED:]:
        return Parts(range, Known(value.start), Known(value.stop), Known(value.step))
    if kind is dict and len(value) <= MAX_UNROLLED:
        return Record(dict, tuple(map(Known, value.values())), tuple(value))
    if (kind is list or is_record_type(kind)) and len(value) <= MAX_UNROLLED:
        names = tuple(value.__dict__.get("__fields__", ())) if "_columnar_form" in kind.__dict__ else ()
        return Record(kind, tuple(map(Known, value)), names)
    return symbol
