"""Running a DataFrame for its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from spark_core.columnar import Batch
from spark_core.columnar.collecting import collector_paused
from spark_core.datatypes import Row
from spark_core.datatypes.python_values import to_rows
from spark_core.errors import AnalysisException, PySparkImportError
from spark_core.execution.closures import Ready
from spark_core.execution.relational.python_rows import AsRows, CollectArrow
from spark_core.execution.relational.steps import Keep
from spark_core.execution.results import Collect
from spark_core.planner import plans as p
from spark_core.rdd.lineage import Transformed
from spark_core.rdd.stages import read_in_turn
from spark_core.sources.memory import MemoryTable

from ..column import call, lit
from .combining import Combining

if TYPE_CHECKING:
    from spark_core.rdd import RDD


def require_pandas(feature: str) -> None:
    from importlib.util import find_spec

    if find_spec("pandas") is None:
        message = f"{feature} needs pandas. Install it with `pip install 'spark-core[pandas]'`."
        raise PySparkImportError(message, "PACKAGE_NOT_INSTALLED")


class Actions(Combining):
    def _rows(self, batches: Iterable[Batch]) -> list[Row]:
        rows, schema = [], self._relation.schema
        with collector_paused():
            for batch in batches:
                rows += to_rows(batch, schema)
        return rows

    def _partitions(self, order: Callable[[range], Iterable[int]] = iter) -> Iterator[list[Batch]]:
        """Runs one partition at a time."""
        query = self._query()
        node = query.rows().node
        for partition in order(range(node.partitions)):
            stage = query.stages.run("collect", node, Collect(), [partition])
            yield [batch for output in stage.results() for batch in output.value]

    def collect(self) -> list[Row]:
        return self._rows(self._query().collect())

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        """The rows, computed a partition at a time."""
        node = self._query().rows().node
        batches = read_in_turn(self._session.sparkContext, node, Keep(), range(node.partitions))
        return (row for batch in batches for row in self._rows([batch]))

    def count(self) -> int:
        return self.select(call("count", lit(1))).collect()[0][0]

    def isEmpty(self) -> bool:
        return not self.select().take(1)

    def take(self, num: int) -> list[Row]:
        return self.limit(num).collect()

    def first(self) -> Row | None:
        return next(iter(self.take(1)), None)

    def head(self, n: int | None = None) -> Any:
        """The first row or None, or with `n` a list."""
        return self.first() if n is None else self.take(n)

    def tail(self, num: int) -> list[Row]:
        if num < 0:
            raise AnalysisException(f"tail cannot take {num} rows.", "INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE")
        last: list[Batch] = []
        for batch in (batch for batches in self._partitions(reversed) for batch in reversed(batches)):
            last.append(batch.slice(max(len(batch) - num, 0), len(batch)))
            if (num := num - len(batch)) <= 0:
                break
        return self._rows(reversed(last))

    def toArrow(self) -> Any:
        """A `pyarrow.Table`."""
        import pyarrow as pa

        from spark_core.datatypes.arrow_values import to_arrow_schema

        schema = self._relation.schema
        arrow = to_arrow_schema(schema)
        return pa.Table.from_batches(self._query().collect(CollectArrow(schema)), arrow)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self.toArrow().__arrow_c_stream__(requested_schema)

    def toPandas(self) -> Any:
        require_pandas("toPandas")
        from spark_core.datatypes.pandas_values import to_pandas

        return to_pandas(self.toArrow(), self._relation.schema, self._settings.time_zone)

    @cached_property
    def rdd(self) -> RDD[Row]:
        """The rows as an RDD. They stay in columns, so that functions on them can compile."""
        rows = Transformed(self._query().rows().node, Ready(AsRows(self._relation.schema)))
        return self._session.sparkContext._new_rdd(rows)

    def toJSON(self, use_unicode: bool = True) -> RDD[Any]:
        texts = self.select(call("to_json", call("struct", "*"))).rdd
        return texts.map(lambda row: row[0]) if use_unicode else texts.map(lambda row: row[0].encode())

    def foreach(self, f: Callable[[Row], None]) -> None:
        self.rdd.foreach(f)

    def foreachPartition(self, f: Callable[[Iterator[Row]], None]) -> None:
        self.rdd.foreachPartition(f)

    def isLocal(self) -> bool:
        """Whether its rows are one piece in the driver's memory, as those of a command are."""
        plan = self._relation.plan
        return isinstance(plan, p.Scan) and isinstance(plan.table, MemoryTable) and plan.table.partitions == 1

    def inputFiles(self) -> list[str]:
        scans = [node for node in p.nodes_of(self._relation.plan) if isinstance(node, p.Scan)]
        return list(dict.fromkeys(path for scan in scans for path in scan.table.opened(self._settings).files()))
