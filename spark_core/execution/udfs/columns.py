"""`pandas_udf` and `arrow_udf`: functions of columns that give a column, or one value for each group."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch, optional, zip_batches
from spark_core.columnar.streams import filled, slices_of
from spark_core.datatypes.shapes import present, shape_for
from spark_core.errors import PythonException
from spark_core.settings import Settings

from ..closures import Frozen
from ..columns import ColumnMaker
from ..pipeline import Scope, Work
from .results import as_column
from .vectors import PandasVectors, Vectors


class Held(Work):
    """A function or a class, to be frozen."""

    def __init__(self, function: Any, given: Any = None) -> None:
        self.function, self._given = function, given or function

    def functions(self) -> tuple[Any, ...]:
        return (self._given,)


def at_most(batches: Iterable[Batch], rows: int, scope: Scope) -> Iterator[Batch]:
    """Batches that are worth a call each, of at most so many rows if that is positive."""
    for batch in filled(filter(len, batches), scope.batch_rows):
        yield from slices_of(batch, rows if rows > 0 else len(batch))


class _OfVectors(ColumnMaker):
    needs_worker = is_users = True

    def __init__(
        self, frozen: Frozen, vectors: Vectors, given: t.StructType, result: t.DataType, iterates: bool, rows: int
    ) -> None:
        self._frozen, self._vectors, self._given, self._result = frozen, vectors, given, result
        self._iterates, self._rows, self.shape = iterates, rows, optional(shape_for(result))

    def describe(self, settings: Settings) -> str:
        return f"{self._vectors.name}: CPython, a batch at a time"

    def _item(self, arguments: list[Any]) -> Any:
        """What an iterating function gets for one batch."""
        return arguments[0] if len(arguments) == 1 else tuple(arguments)


class VectorFunction(_OfVectors):
    """One that `iterates` may read ahead and cut its output as it likes, so the rows wait for their results."""

    def _wrong_length(self, problem: str) -> PythonException:
        return PythonException(
            f"{self._vectors.name} returned {problem} values than it was given rows.", "PYTHON_EXCEPTION"
        )

    def extend(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        function, vectors, waiting = scope.thaw(self._frozen)[0].function, self._vectors, deque[Batch]()

        def arguments() -> Iterator[list[Any]]:
            for batch in at_most(batches, self._rows, scope):
                waiting.append(batch.field(0))
                yield vectors.arguments(vectors.arrays(batch.field(1), self._given), self._given)

        given = arguments()
        for result in function(map(self._item, given)) if self._iterates else (function(*own) for own in given):
            column = vectors.column(result, self._result)
            while len(column):
                if not waiting:
                    raise self._wrong_length("more")
                kept = waiting.popleft()
                count = min(len(kept), len(column))
                if count < len(kept):
                    waiting.appendleft(kept.slice(count, len(kept)))
                yield zip_batches([kept.slice(0, count), column.slice(0, count)])
                column = column.slice(count, len(column))
            if waiting and not self._iterates:
                raise self._wrong_length("fewer")
        if waiting or next(given, None) is not None:
            raise self._wrong_length("fewer")


class VectorAggregate(_OfVectors):
    """Its one argument is the list of a group's or a frame's rows."""

    def open(self, scope: Scope, partition: int) -> Callable[[Batch], Batch]:
        function, vectors = scope.thaw(self._frozen)[0].function, self._vectors
        last_arrays = last_result = None

        def value_of(rows: Batch) -> Any:
            nonlocal last_arrays, last_result
            arrays = vectors.arrays(present(rows), self._given)
            if last_arrays != arrays:  # the rows of a window's partition often share one frame
                arguments = vectors.arguments(arrays, self._given)
                last_result = function(iter([self._item(arguments)])) if self._iterates else function(*arguments)
                last_arrays = arrays
            return last_result

        def column(batch: Batch) -> Batch:
            lists = present(batch.field(0))
            return self._column([value_of(lists.slice(row, row + 1).items()) for row in range(len(lists))])

        return column

    def _column(self, values: list[Any]) -> Batch:
        if isinstance(self._vectors, PandasVectors):
            import pandas as pd

            return self._vectors.column(pd.Series(values, dtype=object), self._result)
        plain = [value.as_py() if hasattr(value, "as_py") else value for value in values]
        return as_column(plain, self._result, True, self._vectors.name)
