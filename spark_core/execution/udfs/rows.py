"""A `udf`: a kernel if its function compiles, and otherwise a loop in a worker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch, Kind, Shape, concat, optional, struct_of, unpack, widen, zip_batches
from spark_core.columnar.streams import Chunk
from spark_core.datatypes.python_shapes import as_python_shape, from_python_shape, python_shape
from spark_core.datatypes.python_values import to_values
from spark_core.datatypes.shapes import present, shape_for
from spark_core.settings import Settings

from ..closures import Frozen, describe_function
from ..columns import ColumnMaker
from ..pipeline import Scope
from ..sharing import codes_in
from ..transform import RowStep, Transform, map_column
from .results import as_column

# By the declared type and the kind of the results, the conversions that compile.
_CONVERSIONS: dict[tuple[t.DataType, Kind], Transform] = {
    (t.DOUBLE, Kind.INT): Transform([RowStep("map", lambda value: None if value is None else float(value))]),
    **dict.fromkeys(
        [(t.STRING, Kind.INT), (t.STRING, Kind.FLOAT)],
        Transform([RowStep("map", lambda value: None if value is None else str(value))]),
    ),
}
_PLAIN: dict[t.DataType, Kind] = {t.LONG: Kind.INT, t.DOUBLE: Kind.FLOAT, t.BOOLEAN: Kind.BOOL, t.STRING: Kind.STR}


def with_keywords(function: Callable[..., Any], keywords: Sequence[str]) -> Callable[..., Any]:
    """Takes the last of its arguments as these keywords."""
    count = len(keywords)
    return (
        (lambda *own: function(*own[:-count], **dict(zip(keywords, own[-count:], strict=True)))) if count else function
    )


def freeze(function: Callable[..., Any], arity: int, keywords: Sequence[str]) -> Frozen:
    """A step whose rows are the one argument, or tuples of them."""
    called = with_keywords(function, keywords)
    return Frozen(Transform([RowStep("map", called if arity == 1 else lambda row: called(*row), "udf", function)]))


def _asks_for_its_task(function: Any) -> bool:
    code = getattr(function, "__code__", None)
    return code is not None and any("TaskContext" in own.co_names for own in codes_in(code))


class RowFunction(ColumnMaker):
    is_users = True

    def __init__(
        self, frozen: Frozen, given: t.StructType, shapes: Sequence[Shape], result: t.DataType, converts: bool
    ) -> None:
        self._frozen, self._given, self._result, self._converts = frozen, given, result, converts
        self._python_shape = python_shape(struct_of(tuple(shapes)), given) if shapes else None
        self._wrapped, self.shape = t.StructType([t.StructField("result", result)]), optional(shape_for(result))
        (function,) = self.functions()
        self._name, self.is_row_wise = describe_function(function), not _asks_for_its_task(function)

    def functions(self) -> tuple[Any, ...]:
        return self._frozen.thaw()[0].functions()

    def describe(self, settings: Settings) -> str:
        if not (shape := self._python_shape):
            reason = "its arguments are Python objects" if self._given.fields else "it has no arguments"
            return f"udf({self._name}): CPython, because {reason}"
        rows = shape.children[0] if len(shape.children) == 1 else struct_of(shape.children)
        return self._frozen.thaw()[0].describe(rows, settings)[0]

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        return partial(self._column, scope.thaw(self._frozen)[0], scope)

    def _arguments(self, batch: Batch, scope: Scope) -> Chunk:
        fields = self._given.fields
        if self._python_shape and (rows := as_python_shape(batch, self._given)):
            return rows.field(0) if len(fields) == 1 else rows.relabel(struct_of(rows.shape.children))
        scope.require_worker()
        columns = [to_values(batch.field(position), field.dataType) for position, field in enumerate(fields)]
        return (
            iter(columns[0]) if len(fields) == 1 else zip(*columns, strict=True) if fields else iter([()] * len(batch))
        )

    def _column(self, transform: Transform, scope: Scope, batch: Batch) -> Batch:
        chunks = filter(None, transform.apply((self._arguments(batch, scope),), scope))
        parts = [self._declared(chunk, scope) for chunk in chunks]
        return parts[0] if len(parts) == 1 else concat(parts)

    def _declared(self, results: Chunk, scope: Scope) -> Batch:
        if isinstance(results, Batch):
            kind = present(results).shape.kind
            if kind == _PLAIN.get(self._result):
                return widen(results, self.shape)
            if self._converts and (conversion := _CONVERSIONS.get((self._result, kind))):
                results = map_column(conversion, results, scope)
            if stored := from_python_shape(zip_batches([results]), self._wrapped):
                return stored.field(0)
            scope.count_reruns(0, len(results))
        values = unpack(results) if isinstance(results, Batch) else list(results)
        return as_column(values, self._result, self._converts, self._name)
