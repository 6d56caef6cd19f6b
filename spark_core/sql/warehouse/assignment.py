"""Fits rows to a table's columns, by Spark's rules for storing a value."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from spark_core import datatypes as t
from spark_core import errors
from spark_core.errors import AnalysisException
from spark_core.expressions.tree import Expression
from spark_core.planner import syntax as s
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.functions.casts.rules import is_safe
from spark_core.planner.functions.failing import Fault, requiring
from spark_core.planner.functions.registry import Call, Function
from spark_core.planner.terms import Apply, Operation, Term
from spark_core.planner.values import present

from .. import functions as f
from ..column import Column
from ..dataframe import DataFrame
from ..dataframe.fitting import can_store
from .definitions import DEFAULT, check_distinct, declared_type

Given = tuple[str, t.DataType, Column]
_INCOMPATIBLE = "INCOMPATIBLE_DATA_FOR_TABLE"


def _lower_guard(term: Apply, value: Expression, is_valid: Expression) -> Expression:
    return requiring(present(is_valid), value, term.options.error(None, term.type))


_GUARD = Operation("guard", _lower_guard, strict=False)


def guarded(
    value: Column, is_valid: Column, condition: str, message: str, kind: Any = errors.SparkRuntimeException
) -> Column:
    """The value. A row for which `is_valid` is false raises, and one for which it is null does not."""
    fault: Any = Fault(kind, condition, message.replace("{", "{{").replace("}", "}}"))

    def bind(call: Call) -> Term:
        own = call.arguments[0]
        return Apply(_GUARD, tuple(call.arguments), own.type, nullable=own.nullable, options=fault, may_raise=True)

    arguments = value._expression, f.coalesce(is_valid, f.lit(True))._expression
    return Column(s.Call("guard", arguments, function=Function(bind)))


def column(*parts: str) -> Column:
    return Column(s.Name(parts))


def column_named(schema: t.StructType, name: str, partitions: Collection[str] | None = None) -> t.StructField:
    """With `partitions`, it must be one of those."""
    for field in schema:
        if field.name.lower() == name.lower() and (partitions is None or field.name in partitions):
            return field
    if partitions is not None:
        raise AnalysisException(f"{quoted([name])} is no partition column of the table.", "PARTITIONS_NOT_FOUND")
    message = f"The table has no column {quoted([name])}. It has {', '.join(schema.names)}."
    raise AnalysisException(message, "UNRESOLVED_COLUMN.WITH_SUGGESTION")


def given_by(rows: DataFrame) -> list[Given]:
    return [(own.name, own.attribute.type, value) for own, value in rows._outputs()]


def default_of(field: t.StructField) -> Column:
    return f.expr(field.metadata.get(DEFAULT, "NULL")).cast(field.dataType)


def check_count(wanted: int, given: int) -> None:
    if wanted != given:
        problem = "TOO_MANY_DATA_COLUMNS" if given > wanted else "NOT_ENOUGH_DATA_COLUMNS"
        raise AnalysisException(
            f"{wanted} columns are to be filled, and the rows have {given}.", f"INSERT_COLUMN_ARITY_MISMATCH.{problem}"
        )


class Assigner:
    """One that `is_lenient` makes any cast that CAST does."""

    def __init__(self, rows: DataFrame, by_name: bool, is_lenient: bool = False) -> None:
        policy = rows._settings.pairs.get("spark.sql.storeAssignmentPolicy", "ANSI").upper()
        self._rows, self._by_name = rows, by_name
        self._is_lenient, self._is_strict = is_lenient or policy == "LEGACY", policy == "STRICT"

    def rows(self, given: Sequence[Given], schema: t.StructType) -> DataFrame:
        """`given` are matched by name, and a column that they lack has its default."""
        return self._rows.select(self._fields(given, schema, ""))

    def _fields(self, given: Sequence[Given], schema: t.StructType, path: str) -> list[Column]:
        check_distinct([own[0] for own in given])
        left, values = {own[0].lower(): own for own in given}, []
        for field in schema:
            _, kind, value = left.pop(field.name.lower(), ("", field.dataType, default_of(field)))
            values.append(self.field(value, kind, field, path).alias(field.name, metadata=field.metadata))
        if left:
            names = ", ".join(path + own[0] for own in left.values())
            problem = "EXTRA_STRUCT_FIELDS" if path else "EXTRA_COLUMNS"
            raise AnalysisException(f"The table has no place for {names}.", f"{_INCOMPATIBLE}.{problem}")
        return values

    def field(self, value: Column, source: t.DataType, field: t.StructField, path: str = "") -> Column:
        return self._value(value, source, declared_type(field), field.nullable, path + field.name)

    def _value(self, value: Column, source: t.DataType, target: t.DataType, nullable: bool, name: str) -> Column:
        if not nullable:
            value = guarded(
                value, value.isNotNull(), "NOT_NULL_ASSERT_VIOLATION", f"{name} is NOT NULL, and got a null."
            )
        if source == target:
            return value
        if isinstance(source, t.StructType) and isinstance(target, t.StructType):
            if not self._by_name and len(source) != len(target):
                problem = "EXTRA_STRUCT_FIELDS" if len(source) > len(target) else "STRUCT_MISSING_FIELDS"
                raise AnalysisException(
                    f"{name} has {len(target)} fields, not {len(source)}.", f"{_INCOMPATIBLE}.{problem}"
                )
            names = zip(source.names if self._by_name else target.names, source, strict=True)
            fields = self._fields([(key, own.dataType, value[own.name]) for key, own in names], target, f"{name}.")
            return f.when(value.isNotNull(), f.struct(*fields))
        if isinstance(source, t.ArrayType) and isinstance(target, t.ArrayType):
            old, new, may_be_null = source.elementType, target.elementType, target.containsNull
            return f.transform(value, lambda item: self._value(item, old, new, may_be_null, name))
        if isinstance(source, t.MapType) and isinstance(target, t.MapType):
            old, new, may_be_null = source.valueType, target.valueType, target.valueContainsNull
            keyed = f.transform_keys(value, lambda key, _: self._value(key, source.keyType, target.keyType, True, name))
            return f.transform_values(keyed, lambda _, item: self._value(item, old, new, may_be_null, name))
        return self._atom(value, source, target, name)

    def _atom(self, value: Column, source: t.DataType, target: t.DataType, name: str) -> Column:
        is_allowed = can_store(source, target) and (is_safe(source, target) or not self._is_strict)
        if not (is_allowed or self._is_lenient):
            message = f"{name} is {target.simpleString()}, and got {source.simpleString()}. Cast it first."
            raise AnalysisException(message, f"{_INCOMPATIBLE}.CANNOT_SAFELY_CAST")
        if isinstance(target, t.CharType | t.VarcharType):
            text, most = value.cast(t.STRING), target.length
            message = f"A value for {name} has more than {most} characters."
            text = guarded(text, f.length(f.rtrim(text)) <= most, "EXCEED_LIMIT_LENGTH", message)
            return f.rpad(text, most, " ") if isinstance(target, t.CharType) else f.substring(text, 1, most)
        if self._is_lenient or not isinstance(target, t.NumericType) or is_safe(source, target):
            return value.cast(target)
        tried, message = value.try_cast(target), f"A value for {name} does not fit {target.simpleString()}."
        fits = value.isNull() | tried.isNotNull()
        return guarded(tried, fits, "CAST_OVERFLOW_IN_TABLE_INSERT", message, errors.ArithmeticException)


def is_default(value: s.Expression) -> bool:
    """Whether it is the word DEFAULT."""
    return isinstance(value, s.Name) and [part.upper() for part in value.parts] == ["DEFAULT"]
