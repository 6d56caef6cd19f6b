"""Ways to pass on a function's arguments. `call` takes a string as a column's name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import count
from types import FunctionType
from typing import Any

from spark_core.datatypes import DataType
from spark_core.errors import PySparkValueError
from spark_core.planner import syntax as s

from ..column import Column, ColumnOrName, call, lit

_variables = count(1)
_MOST_VARIABLES = 3
_TAKES_ANY_NUMBER = 0x04 | 0x08  # a code's flags for *args and **kwargs


def operand(value: Any) -> Any:
    """A name, a Column or None as it is, and anything else as a literal."""
    return value if value is None or isinstance(value, str) else lit(value)


def given(*columns: ColumnOrName | None) -> list[ColumnOrName]:
    return [own for own in columns if own is not None]


def literals(*values: Any) -> list[Column]:
    """Of those that are not None."""
    return [lit(value) for value in values if value is not None]


def or_literal(column: ColumnOrName | None, default: Any) -> ColumnOrName:
    return lit(default) if column is None else column


def literal_or(value: Any, default: Any) -> Column:
    return lit(default if value is None else value)


def seeded(seed: Column | int | None) -> Column:
    """A seed is chosen now, so that the Column has the same values wherever it is used."""
    import os

    return literal_or(seed, int.from_bytes(os.urandom(8), signed=True))


def numbers(values: Any) -> Column:
    return lit(list(values) if isinstance(values, tuple) else values)


def options_map(options: Mapping[str, Any] | None) -> list[Column]:
    texts = [
        str(own).lower() if isinstance(own, bool) else str(own) for pair in (options or {}).items() for own in pair
    ]
    return [call("map", *map(lit, texts))] if texts else []


def schema_text(schema: DataType | Column | str) -> Column:
    return lit(schema.json() if isinstance(schema, DataType) else schema)


def _arity(function: Callable[..., Column]) -> int:
    if type(function) is FunctionType and not hasattr(function, "__wrapped__"):
        code = function.__code__
        is_plain, arity = not (code.co_flags & _TAKES_ANY_NUMBER or code.co_kwonlyargcount), code.co_argcount
    else:
        from inspect import signature

        parameters = signature(function).parameters.values()
        is_plain, arity = all(own.kind <= own.POSITIONAL_OR_KEYWORD for own in parameters), len(parameters)
    if not is_plain:
        message = "A function of items takes only plain positional parameters."
        raise PySparkValueError(message, "UNSUPPORTED_PARAM_TYPE_FOR_HIGHER_ORDER_FUNCTION")
    if not 1 <= arity <= _MOST_VARIABLES:
        message = f"A function of items takes 1 to {_MOST_VARIABLES} arguments, not {arity}."
        raise PySparkValueError(message, "WRONG_NUM_ARGS_FOR_HIGHER_ORDER_FUNCTION")
    return arity


def lambdas(*functions: Callable[..., Column] | None) -> list[Column]:
    """Calls each that is not None once, on Columns that stand for its variables."""
    found = []
    for function in filter(None, functions):
        names = tuple([f"{letter}_{next(_variables)}" for letter in "xyz"[: _arity(function)]])
        body = function(*[Column(s.Name((name,))) for name in names])
        if not isinstance(body, Column):
            message = f"A function of items returns a Column, not {type(body).__name__}."
            raise PySparkValueError(message, "HIGHER_ORDER_FUNCTION_SHOULD_RETURN_COLUMN")
        found.append(Column(s.Lambda(names, body._expression)))
    return found
