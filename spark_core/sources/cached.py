"""Reading a cache: predicates narrow a window of rows, and only those that are left are fetched."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spark_core._kernels.joining import true_positions
from spark_core.columnar import Batch, Indices, Shape
from spark_core.columnar.streams import filled
from spark_core.execution.inputs import Stored
from spark_core.execution.pipeline import Scope
from spark_core.settings import Settings
from spark_core.storage import Segment

from .predicates import Test


class CachedRows(Stored):
    """Some fields of the stored structs that pass the tests."""

    def __init__(self, segments: list[Segment], fields: tuple[int, ...], output: Shape, tests: Sequence[Test]) -> None:
        super().__init__(segments)
        self._fields, self._output, self._tests = fields, output, tests
        if segments:
            read = {*fields, *[column for test in tests for column in test.predicate.columns]}
            self.nbytes = self.nbytes * max(1, len(read)) // max(1, len(segments[0].block.shape.children))

    def shape(self, settings: Settings) -> Shape:
        return self._output

    def peek(self, settings: Settings) -> None:
        return None

    def read(self, scope: Scope) -> Iterator[Batch]:
        return filled(self._batches(scope), scope.batch_rows)

    def _batches(self, scope: Scope) -> Iterator[Batch]:
        for segment, start, end in self._stretches():
            rows = segment.block.rows_in_a_batch(scope.batch_rows, self._fields)
            for pick in segment.block.windows(start, end, min(2 * scope.batch_rows, 4 * rows) if self._tests else rows):
                scope.check()
                positions: Indices | None = None
                for test in self._tests:
                    flags = test.flags(pick(test.predicate.columns, positions))
                    if len(passed := true_positions(flags)) < len(flags):
                        positions = passed if positions is None else positions.take(passed)
                    if not len(passed):
                        break
                else:
                    yield pick(self._fields, positions)
