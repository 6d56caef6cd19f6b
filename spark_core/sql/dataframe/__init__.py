"""`DataFrame`. Each module here adds one family of its methods."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import StructType
from spark_core.planner.syntax import TableArgument

from ..checks import NO_CONNECT, NO_JVM, NO_STREAMS, NO_VALUE, attribute_not_built, not_built
from ..column import Column
from .missing import Subset
from .statistics import Statistics

if TYPE_CHECKING:
    from ..readwriter import DataFrameWriter
    from ..table_arg import TableArg
    from ..table_writers import DataFrameWriterV2, MergeIntoWriter

__all__ = ["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"]


class DataFrame(Statistics):
    """An immutable table. Its plan is checked when it is made, and runs when an action needs its rows."""

    @property
    def na(self) -> DataFrameNaFunctions:
        return DataFrameNaFunctions(self)

    @property
    def stat(self) -> DataFrameStatFunctions:
        return DataFrameStatFunctions(self)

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

        return TableArg(TableArgument(self._source))

    @property
    def write(self) -> DataFrameWriter:
        from ..readwriter import DataFrameWriter

        return DataFrameWriter(self)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        from ..table_writers import DataFrameWriterV2

        return DataFrameWriterV2(self, table)

    def mergeInto(self, table: str, condition: Column) -> MergeIntoWriter:
        from ..table_writers import MergeIntoWriter

        return MergeIntoWriter(self, table, condition)

    writeStream = attribute_not_built("DataFrame.writeStream", NO_STREAMS)
    executionInfo = attribute_not_built("DataFrame.executionInfo", NO_CONNECT)
    plot = attribute_not_built("DataFrame.plot", "use toPandas().plot")
    pandas_api = not_built("DataFrame.pandas_api", "spark-core has no pandas API on Spark; toPandas() works")
    _jdf = attribute_not_built("DataFrame._jdf", NO_JVM)


class DataFrameNaFunctions:
    def __init__(self, df: DataFrame) -> None:
        self.df = df

    def drop(self, how: str = "any", thresh: int | None = None, subset: Subset = None) -> DataFrame:
        return self.df.dropna(how, thresh, subset)

    def fill(self, value: Any, subset: Subset = None) -> DataFrame:
        return self.df.fillna(value, subset)

    def replace(self, to_replace: Any, value: Any = NO_VALUE, subset: Subset = None) -> DataFrame:
        return self.df.replace(to_replace, value, subset)


class DataFrameStatFunctions:
    def __init__(self, df: DataFrame) -> None:
        self.df = df
        self.approxQuantile, self.corr, self.cov = df.approxQuantile, df.corr, df.cov
        self.crosstab, self.freqItems, self.sampleBy = df.crosstab, df.freqItems, df.sampleBy
