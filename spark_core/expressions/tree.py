"""Typed, immutable expressions. Equal expressions are one object, so `is` compares them and repeats are shared.

An expression stands for one value in each row. A row *fails* where a function cannot give its answer; what happens
to such a row is up to the caller. `builders` has constructors that simplify as they go.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Self

from spark_core._kernels.interning import WeakTable
from spark_core.columnar import Kind, Shape, list_of, optional, scalar, struct_of

if TYPE_CHECKING:
    from .registry import Function

NOTHING, NONE, BOOL, INT, FLOAT, STR, BYTES, DATE, DATETIME, TIMEDELTA, OBJECT = (
    scalar(kind) for kind in Kind if kind <= Kind.OBJECT
)

_interned = WeakTable()


class Expression:
    __slots__ = ("__weakref__", "is_costly", "may_fail", "operands", "shape")
    __match_args__: tuple[str, ...] = ()

    shape: Shape
    operands: tuple[Expression, ...]
    may_fail: bool
    is_costly: bool  # it may fail or is slow, so it should see only the rows that need it

    @classmethod
    def _intern(
        cls, shape: Shape, operands: tuple[Expression, ...], key: Hashable, *fields: Any, fails: bool = False,
        slow: bool = False,
    ) -> Self:  # fmt: skip
        identity: Any = cls, shape, operands, key
        node: Self | None = _interned.get(identity)
        if node is None:
            node = object.__new__(cls)
            for operand in operands:
                fails |= operand.may_fail
                slow |= operand.is_costly
            node.shape, node.operands, node.may_fail, node.is_costly = shape, operands, fails, fails or slow
            for position, name in enumerate(cls.__match_args__):
                setattr(node, name, fields[position])
            node = _interned.setdefault(identity, node)
        return node

    def __reduce__(self) -> tuple[Any, ...]:
        fields = [getattr(self, name) for name in self.__match_args__]
        if type(self) is Struct:
            fields += self.shape.container, self.shape.names
        elif type(self) in (Input, Variable, Constant, Zeros, Undefined, Relabel):
            fields.append(self.shape)
        return type(self), tuple(fields)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self.__match_args__)})"


class Input(Expression):
    """An argument of the whole expression."""

    __slots__ = __match_args__ = ("position",)
    position: int

    def __new__(cls, position: int, shape: Shape) -> Self:
        return cls._intern(shape, (), position, position)


class Variable(Expression):
    """Bound by a `FlatMap` or a `Loop`. No two are equal."""

    __slots__ = ()

    def __new__(cls, shape: Shape) -> Self:
        return cls._intern(shape, (), object())


class Constant(Expression):
    """`value` is a number, string or time, or for any other shape a batch of one row."""

    __slots__ = __match_args__ = ("value",)
    value: Any

    def __new__(cls, value: Any, shape: Shape) -> Self:
        key = value.hex() if shape is FLOAT else id(value) if shape.kind >= Kind.OBJECT else value
        return cls._intern(shape, (), key, value)


class Zeros(Expression):
    """None, an empty list, 0 and so on."""

    __slots__ = ()

    def __new__(cls, shape: Shape) -> Self:
        return cls._intern(shape, (), None)


class Undefined(Expression):
    """Any value will do: nothing reads it."""

    __slots__ = ()

    def __new__(cls, shape: Shape) -> Self:
        return cls._intern(shape, (), None)


class Call(Expression):
    """`constants` are the hashable parameters from which the function prepares its kernel."""

    __slots__ = __match_args__ = ("function", "arguments", "constants")
    function: Function
    arguments: tuple[Expression, ...]
    constants: tuple[Any, ...]

    def __new__(cls, function: Function, arguments: tuple[Expression, ...], constants: tuple[Any, ...] = ()) -> Self:
        return cls._intern(
            function.result_shape(arguments, constants), arguments, (function, constants), function, arguments,
            constants, fails=function.may_fail, slow=not function.is_cheap,
        )  # fmt: skip


class Attempt(Expression):
    """The pair of a call's value and whether it raised its function's error, which then does not fail the row."""

    __slots__ = __match_args__ = ("call",)
    call: Call

    def __new__(cls, call: Call) -> Self:
        return cls._intern(
            struct_of((call.shape, BOOL)), call.arguments, call, call, fails=True, slow=not call.function.is_cheap
        )


class Struct(Expression):
    __slots__ = __match_args__ = ("fields",)
    fields: tuple[Expression, ...]

    def __new__(cls, fields: tuple[Expression, ...], container: type = tuple, names: tuple[str, ...] = ()) -> Self:
        return cls._intern(struct_of(tuple([field.shape for field in fields]), container, names), fields, None, fields)


class Field(Expression):
    __slots__ = __match_args__ = ("struct", "position")
    struct: Expression
    position: int

    def __new__(cls, struct: Expression, position: int) -> Self:
        return cls._intern(struct.shape.children[position], (struct,), position, struct, position)


class Some(Expression):
    """A value as an optional that is never None."""

    __slots__ = __match_args__ = ("value",)
    value: Expression

    def __new__(cls, value: Expression) -> Self:
        return cls._intern(optional(value.shape), (value,), None, value)


class IsPresent(Expression):
    __slots__ = __match_args__ = ("value",)
    value: Expression

    def __new__(cls, value: Expression) -> Self:
        return cls._intern(BOOL, (value,), None, value)


class Present(Expression):
    """What an optional holds, with zeros in place of None."""

    __slots__ = __match_args__ = ("value",)
    value: Expression

    def __new__(cls, value: Expression) -> Self:
        return cls._intern(value.shape.children[0], (value,), None, value)


class Relabel(Expression):
    """The same columns under another shape: a list as a tuple, a date as its number."""

    __slots__ = __match_args__ = ("value",)
    value: Expression

    def __new__(cls, value: Expression, shape: Shape) -> Self:
        return cls._intern(shape, (value,), None, value)


class If(Expression):
    """A branch fails only the rows that take it. Both have the same shape."""

    __slots__ = __match_args__ = ("condition", "then", "otherwise")
    condition: Expression
    then: Expression
    otherwise: Expression

    def __new__(cls, condition: Expression, then: Expression, otherwise: Expression) -> Self:
        if then.shape is not otherwise.shape:
            raise TypeError(f"The branches give {then.shape} and {otherwise.shape}.")
        return cls._intern(then.shape, (condition, then, otherwise), None, condition, then, otherwise)


class Let(Expression):
    """`value`, in rows where no step fails. What the steps compute is at hand wherever `value` repeats it."""

    __slots__ = __match_args__ = ("steps", "value")
    steps: tuple[Expression, ...]
    value: Expression

    def __new__(cls, steps: tuple[Expression, ...], value: Expression) -> Self:
        return cls._intern(value.shape, (*steps, value), None, steps, value)


class ListOf(Expression):
    """A list of one or more items of the same shape."""

    __slots__ = __match_args__ = ("items",)
    items: tuple[Expression, ...]

    def __new__(cls, items: tuple[Expression, ...]) -> Self:
        return cls._intern(list_of(items[0].shape), items, None, items, slow=True)


class FlatMap(Expression):
    """The lists that `body` gives for each item of `source`, joined. Maps and filters are cases of this."""

    __slots__ = __match_args__ = ("source", "variable", "body")
    source: Expression
    variable: Variable
    body: Expression

    def __new__(cls, source: Expression, variable: Variable, body: Expression) -> Self:
        shape = list_of(body.shape.children[0])
        return cls._intern(shape, (source, variable, body), None, source, variable, body, slow=True)


class Loop(Expression):
    """Runs rounds until `again` is false. The variables start as `initial`, and are `following` in the next round.

    Its value is a tuple of the last round's `result` and, for each of `lists`, what all rounds gave, joined.
    """

    __slots__ = __match_args__ = ("variables", "initial", "steps", "again", "following", "result", "lists")
    variables: tuple[Variable, ...]
    initial: tuple[Expression, ...]
    steps: tuple[Expression, ...]
    again: Expression
    following: tuple[Expression, ...]
    result: Expression
    lists: tuple[Expression, ...]

    def __new__(
        cls,
        variables: tuple[Variable, ...],
        initial: tuple[Expression, ...],
        steps: tuple[Expression, ...],
        again: Expression,
        following: tuple[Expression, ...],
        result: Expression,
        lists: tuple[Expression, ...],
    ) -> Self:
        shape = struct_of(tuple([part.shape for part in (result, *lists)]))
        fields = variables, initial, steps, again, following, result, lists
        return cls._intern(shape, (*initial, *steps, again, *following, result, *lists), fields, *fields, fails=True)


TRUE, FALSE = Constant(True, BOOL), Constant(False, BOOL)
