"""A `udtf`: a class whose `eval` yields rows. Its column is the list of those for each row of arguments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from spark_core import datatypes as t
from spark_core._kernels.interpreting import blame
from spark_core.columnar import Batch, optional, unpack, zip_batches
from spark_core.datatypes.python_values import to_rows
from spark_core.datatypes.shapes import shape_for
from spark_core.errors import SkipRestOfInputTableException
from spark_core.settings import Settings

from ..closures import Frozen
from ..columns import ColumnMaker
from ..pipeline import Scope
from .results import as_column, misfit
from .rows import with_keywords
from .vectors import ArrowVectors


class _Run:
    """One instance of the class, for the rows that have one key."""

    def __init__(self, instance: Any, keywords: Sequence[str], key: Any) -> None:
        self._instance, self._eval, self.key = instance, with_keywords(instance.eval, keywords), key
        self._is_skipping = False

    def feed(self, arguments: Sequence[Any]) -> list[Any]:
        rows: list[Any] = []
        try:
            rows.extend(() if self._is_skipping else self._eval(*arguments) or ())
        except SkipRestOfInputTableException:
            self._is_skipping = True
        except Exception as error:
            raise blame(error, tuple(arguments)) from error.__cause__
        return rows

    def finish(self) -> list[Any]:
        try:
            return list(getattr(self._instance, "terminate", list)() or ())
        finally:
            self.close()

    def close(self) -> None:
        instance, self._instance = self._instance, None
        getattr(instance, "cleanup", list)()


class RowGenerator(ColumnMaker):
    """The last of the columns is the key that partitions a table argument. What `terminate` yields joins the list of
    the key's last row. With `vectors` it is an `arrow_udtf`, and so does all that it yields for a batch.
    """

    needs_worker = is_users = True
    vectors: ArrowVectors | None = None
    table_position: int | None = None

    def __init__(
        self, frozen: Frozen, name: str, given: t.StructType, keywords: Sequence[str], result: t.StructType
    ) -> None:
        self._frozen, self._name, self._given, self._keywords = frozen, name, given, keywords
        self._result, self.shape = result, optional(shape_for(t.ArrayType(result)))

    def describe(self, settings: Settings) -> str:
        return f"udtf({self._name}): CPython"

    def _calls(self, batch: Batch) -> Iterator[tuple[Any, Sequence[Any], int]]:
        """Each call's key, its arguments, and the number of rows that it stands for."""
        keys = list(map(repr, unpack(batch.field(len(self._given.fields)))))
        if not self.vectors:
            yield from ((key, row, 1) for key, row in zip(keys, to_rows(batch, self._given), strict=True))
            return
        start = 0
        for key, run in groupby(keys):
            rows = batch.slice(start, start := start + len(list(run)))
            arguments = self.vectors.arguments(self.vectors.arrays(rows, self._given), self._given)
            if (position := self.table_position) is not None:
                schema: Any = self._given.fields[position].dataType
                arguments[position] = self.vectors.table(rows.field(position), schema)
            yield key, arguments, len(rows)

    def _rows(self, results: list[Any]) -> list[Any]:
        if self.vectors:
            return [
                row for table in results for row in to_rows(self.vectors.rows(table, self._result, False), self._result)
            ]
        for row in results:
            if row is not None and not isinstance(row, tuple | list | dict):
                raise misfit(self._name, self._result, f"A row is a tuple, a list or a Row, and not {row!r:.200}.")
        return results

    def extend(self, batches: Iterable[Batch], scope: Scope, partition: int) -> Iterator[Batch]:
        make, run, kept, lists = scope.thaw(self._frozen)[0].function, None, None, list[list[Any]]()

        def output() -> Iterator[Batch]:
            if kept:
                yield zip_batches([kept, as_column(lists[: len(kept)], t.ArrayType(self._result), True, self._name)])
                del lists[: len(kept)]

        try:
            for batch in filter(len, batches):
                for key, arguments, count in self._calls(batch.field(1)):
                    if run is None or run.key != key:
                        if run:
                            lists[-1] += self._rows(run.finish())
                        run = _Run(make(), self._keywords, key)
                    lists += [*[[] for _ in range(count - 1)], self._rows(run.feed(arguments))]
                yield from output()  # a batch behind, since its last list may still grow
                kept = batch.field(0)
            if run:
                lists[-1] += self._rows(run.finish())
            yield from output()
        finally:
            if run:
                run.close()
