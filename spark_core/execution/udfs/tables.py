"""Functions from tables to tables: of each partition, or of each group."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from spark_core import datatypes as t
from spark_core.columnar import Batch
from spark_core.columnar.streams import filled, slices_of
from spark_core.datatypes.shapes import shape_for

from ..batch_functions import BatchFunction, GroupFunction
from ..closures import Frozen
from ..pipeline import Scope
from .columns import at_most
from .results import misfit
from .vectors import PandasVectors, Vectors

_GROUPS_AT_A_TIME = 512


class _OfTables:
    def __init__(self, frozen: Frozen, vectors: Vectors, given: Sequence[t.StructType], result: t.StructType) -> None:
        self._frozen, self._vectors, self._given, self._result = frozen, vectors, given, result
        self.label, self.shape = vectors.name, shape_for(result)

    def _each(self, tables: Any) -> Iterator[Any]:
        if not hasattr(tables, "__iter__") or hasattr(tables, "columns"):
            raise misfit(self.label, self._result, f"It is a {type(tables).__name__}, not an iterator of tables.")
        return iter(tables)


class PartitionFunction(_OfTables, BatchFunction):
    most_rows = 0

    def apply(self, batches: Iterator[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        function, vectors = scope.thaw(self._frozen)[0].function, self._vectors
        tables = (vectors.table(batch, self._given[0]) for batch in at_most(batches, self.most_rows, scope))
        for table in self._each(function(tables)):
            yield from slices_of(vectors.rows(table, self._result, is_exact=False), scope.batch_rows)


def _layout(frame: Any) -> object:
    return (
        (list(frame.columns), list(frame.dtypes))
        if hasattr(frame, "dtypes") and hasattr(frame, "columns")
        else object()
    )


class EachGroupFunction(_OfTables, GroupFunction):
    keys: t.StructType | None = None  # if the function takes them
    iterates = False

    def apply(self, keys: Batch, groups: list[Batch], scope: Scope) -> Iterator[Batch]:
        function = scope.thaw(self._frozen)[0].function
        for start in range(0, len(keys), _GROUPS_AT_A_TIME):
            some = [own.slice(start, start + _GROUPS_AT_A_TIME) for own in (keys, *groups)]
            tables = self._joined(self._results(function, some[0], some[1:]), scope.batch_rows)
            for batch in filled((self._vectors.rows(table, self._result) for table in tables), scope.batch_rows):
                yield from slices_of(batch, scope.batch_rows)

    def _results(self, function: Any, keys: Batch, groups: list[Batch]) -> Iterator[Any]:
        vectors, is_pandas = self._vectors, isinstance(self._vectors, PandasVectors)
        sides = [vectors.groups(lists, schema) for lists, schema in zip(groups, self._given, strict=True)]
        arrays = vectors.arrays(keys, self.keys) if self.keys is not None else []
        for row, tables in enumerate(zip(*sides, strict=True)):
            arguments = [iter([own] if is_pandas else own.to_batches()) for own in tables] if self.iterates else tables
            if self.keys is not None:
                parts = vectors.arguments([array[row : row + 1] for array in arrays], self.keys)
                arguments = (tuple([part.iloc[0] if is_pandas else part[0] for part in parts]), *arguments)
            yield from self._each(function(*arguments)) if self.iterates else (function(*arguments),)

    def _joined(self, tables: Iterator[Any], batch_rows: int) -> Iterator[Any]:
        """pandas takes longer to convert a small frame than to join it to others of its kind."""
        if not isinstance(self._vectors, PandasVectors):
            yield from tables
            return
        import pandas as pd

        for _, alike in groupby(tables, _layout):
            waiting, rows = [], 0
            for frame in alike:
                if not isinstance(frame, pd.DataFrame):
                    yield frame
                    continue
                waiting.append(frame.copy())  # the function may use it again
                if (rows := rows + len(frame)) >= batch_rows:
                    yield pd.concat(waiting, ignore_index=True)
                    waiting, rows = [], 0
            if waiting:
                yield pd.concat(waiting, ignore_index=True)
