"""`range`: a table of one column of numbers."""

from collections.abc import Iterator, Sequence

from spark_core.columnar import Batch, Shape, zeros, zip_batches
from spark_core.columnar.streams import batches_of
from spark_core.datatypes import LONG, StructField, StructType
from spark_core.execution.inputs import Numbers
from spark_core.execution.pipeline import Scope, Source
from spark_core.settings import Settings

from .tables import Bounds, Facts, Predicate, Table


class _Ids(Source):
    can_be_cut = True

    def __init__(self, numbers: Numbers, shape: Shape) -> None:
        self._numbers, self._shape, self.nbytes = numbers, shape, numbers.nbytes

    def shape(self, settings: Settings) -> Shape:
        return self._shape

    def cut(self, start: float, end: float) -> Source:
        return _Ids(self._numbers.cut(start, end), self._shape)

    def read(self, scope: Scope) -> Iterator[Batch]:
        for batch in batches_of(self._numbers.read(scope), scope.batch_rows):
            yield zip_batches([batch]) if self._shape.width else zeros(self._shape, len(batch))


class RangeTable(Table):
    def __init__(self, numbers: range, partitions: int | None) -> None:
        self._numbers, self._partitions = numbers, partitions
        self.label = f"range({numbers.start}, {numbers.stop}, {numbers.step})"
        self.schema = StructType([StructField("id", LONG, False)])
        self.rows, self.nbytes = len(numbers), 8 * len(numbers)

    def facts(self, column: int) -> Facts:
        ends = [*self._numbers[:1], *self._numbers[-1:]]
        return Facts(False, min(ends, default=None), max(ends, default=None), len(self._numbers))

    def scan(
        self, columns: Sequence[int], predicates: Sequence[Predicate], bounds: Sequence[Bounds], slots: int
    ) -> Sequence[Source]:
        count, length = self._partitions or slots, len(self._numbers)
        cuts = [self._numbers[own * length // count : (own + 1) * length // count] for own in range(count)]
        return [_Ids(Numbers(numbers), self.shape_of(columns)) for numbers in cuts]
