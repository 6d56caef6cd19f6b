"""`DataFrame`. Each module here adds one family of its methods."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import StructType

from ..checks import NO_CONNECT, NO_JVM, NO_STREAMS, not_built
from ..column import Column
from .missing import DataFrameNaFunctions
from .statistics import DataFrameStatFunctions, Statistics

if TYPE_CHECKING:
    from ..readwriter import DataFrameWriter, DataFrameWriterV2, MergeIntoWriter
    from ..table_arg import TableArg

__all__ = ["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"]


class DataFrame(Statistics):
    """An immutable table. Its plan is checked when it is made, and runs when an action needs its rows."""

    def mapInPandas(
        self,
        func: Callable[[Iterable[Any]], Iterable[Any]],
        schema: StructType | str,
        barrier: bool = False,
        profile: Any = None,
    ) -> DataFrame:
        """Gives each partition to a function, as an iterator of pandas frames, and takes those that it yields."""
        from ..batch_maps import map_batches

        return map_batches(self, "mapInPandas", func, schema, barrier)

    def mapInArrow(
        self,
        func: Callable[[Iterable[Any]], Iterable[Any]],
        schema: StructType | str,
        barrier: bool = False,
        profile: Any = None,
    ) -> DataFrame:
        """As `mapInPandas`, with `pyarrow.RecordBatch`."""
        from ..batch_maps import map_batches

        return map_batches(self, "mapInArrow", func, schema, barrier)

    def asTable(self) -> TableArg:
        """The DataFrame as an argument of a table function."""
        from ..table_arg import TableArg

        return TableArg.of(self)

    @property
    def write(self) -> DataFrameWriter:
        from ..readwriter import DataFrameWriter

        return DataFrameWriter(self)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        from ..readwriter import DataFrameWriterV2

        return DataFrameWriterV2(self, table)

    def mergeInto(self, table: str, condition: Column) -> MergeIntoWriter:
        from ..readwriter import MergeIntoWriter

        return MergeIntoWriter(self, table, condition)

    writeStream = property(not_built("DataFrame.writeStream", NO_STREAMS))
    executionInfo = property(not_built("DataFrame.executionInfo", NO_CONNECT))
    plot = property(not_built("DataFrame.plot", "use toPandas().plot"))
    pandas_api = not_built("DataFrame.pandas_api", "spark-core has no pandas API on Spark; toPandas() works")
    _jdf = property(not_built("DataFrame._jdf", NO_JVM))
