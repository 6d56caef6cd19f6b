"""What the query planner asks of a table, whatever holds its rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from spark_core.columnar import Shape, optional, struct_of
from spark_core.datatypes import StructField, StructType
from spark_core.datatypes.shapes import shape_for
from spark_core.execution.pipeline import Source
from spark_core.expressions.tree import Expression
from spark_core.sqlsettings import SqlSettings


class Facts(NamedTuple):
    """What is known of a column without reading it. `may_be_null` is a promise; the rest only guides estimates."""

    may_be_null: bool = True
    low: Any = None  # stored values; a long decimal is one number
    high: Any = None
    distinct: int | None = None


class Predicate(NamedTuple):
    """A test that cannot raise. `condition` is a BOOL of `Input(0, table.shape_of(columns))`.

    One that `is_optional` only spares later work, so a scan drops it if it turns out to reject few rows.
    """

    columns: tuple[int, ...]
    condition: Expression
    is_optional: bool = False


class Bounds(NamedTuple):
    """Rows whose value is null or outside `low..high` may be skipped. None leaves an end open."""

    column: int
    low: Any
    high: Any


class Table:
    """Columns are named by their positions in `schema`."""

    label: str  # for plans, such as "parquet /data/orders"
    schema: StructType
    rows: float  # a guess will do
    nbytes: int  # as stored
    applies_predicates = False
    hidden: tuple[StructField, ...] = ()  # columns after those of the schema, for queries that name them

    def opened(self, settings: SqlSettings) -> Table:
        """The table as one query sees it. Only the result has to know its rows and facts."""
        return self

    def facts(self, column: int) -> Facts:
        return Facts()

    def may_be_null(self, column: int) -> bool:
        return self.facts(column).may_be_null

    def files(self) -> list[str]:
        return []

    def shape_of(self, columns: Sequence[int]) -> Shape:
        fields = (*self.schema.fields, *self.hidden)
        shapes = [(shape_for(fields[c].dataType), self.may_be_null(c)) for c in columns]
        return struct_of(tuple([optional(shape) if may_be_null else shape for shape, may_be_null in shapes]))

    def scan(
        self, columns: Sequence[int], predicates: Sequence[Predicate], bounds: Sequence[Bounds], slots: int
    ) -> Sequence[Source]:
        """A source for each of Spark's partitions, whose batches have exactly `shape_of(columns)`.

        There are predicates only if the table `applies_predicates`; the cheapest and most selective come first.
        """
        raise NotImplementedError
