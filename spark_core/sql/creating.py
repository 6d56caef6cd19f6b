"""`createDataFrame`: relations from Python's rows, RDDs, pandas, Arrow and NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from spark_core.datatypes import DataType, StructField, StructType
from spark_core.datatypes.inference import has_null_type, infer_schema
from spark_core.datatypes.python_values import from_rows
from spark_core.errors import PySparkTypeError, PySparkValueError
from spark_core.execution.closures import Ready
from spark_core.execution.relational.python_rows import FromRows
from spark_core.planner import plans as p
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.tables import attributes_of, scan_of
from spark_core.planner.lineages import KnownLineage, Rows
from spark_core.rdd import RDD
from spark_core.rdd.lineage import Node, Transformed
from spark_core.sources.memory import MemoryTable

from .checks import wrong_type
from .dataframe import DataFrame

if TYPE_CHECKING:
    from .session import SparkSession

_ROWS_TO_INFER_FROM = 100
_LONGEST_RUN = 1024  # of rows that stay together when a list is dealt to partitions
Names = Sequence[str] | None


def create(session: SparkSession, data: Any, schema: Any, sampling_ratio: float | None, verify: bool) -> Relation:
    if isinstance(data, DataFrame):
        raise PySparkTypeError("`data` is a DataFrame already.", "INVALID_TYPE")
    if isinstance(schema, str):
        schema = DataType.fromDDL(schema)
    if not isinstance(schema, DataType | list | tuple | None):
        raise wrong_type("schema", "a type, its text, or a list of names", schema)
    are_values = isinstance(schema, DataType) and not isinstance(schema, StructType)
    if isinstance(schema, DataType):  # a copy, since users go on changing theirs
        fields = schema.fields if isinstance(schema, StructType) else [StructField("value", schema)]
        schema = StructType(list(fields))
    if isinstance(data, RDD):
        return _from_rdd(data, schema, are_values, sampling_ratio, verify)
    slots, zone = session.sparkContext.defaultParallelism, session._names.settings.time_zone
    if convert := _converter_for(type(data)):
        schema, batches = convert(data, schema, zone)
        return scan_of(MemoryTable(schema, batches, max(1, min(slots, sum(map(len, batches))))))
    rows = [(value,) for value in data] if are_values else data if type(data) is list else list(data)
    if not isinstance(schema, StructType):
        schema, verify = infer_schema(rows, schema), False
    run = max(1, min(len(rows) // slots, _LONGEST_RUN))
    return scan_of(MemoryTable(schema, [from_rows(rows, schema, verify)], slots, run))


def _converter_for(kind: type) -> Callable[[Any, Any, str], tuple[StructType, list[Any]]] | None:
    """By the names of classes, so that no library is imported to ask."""
    classes = {f"{own.__module__.partition('.')[0]}.{own.__name__}" for own in kind.__mro__}
    if "pandas.DataFrame" in classes:
        return _from_pandas
    if "numpy.ndarray" in classes:
        return _from_numpy
    return _from_arrow if hasattr(kind, "__arrow_c_stream__") and "pandas.Series" not in classes else None


def _from_pandas(frame: Any, schema: StructType | Names, zone: str) -> tuple[StructType, list[Any]]:
    from spark_core.datatypes.pandas_values import from_pandas

    return from_pandas(frame, schema, zone)


def _from_arrow(data: Any, schema: StructType | Names, zone: str) -> tuple[StructType, list[Any]]:
    import pyarrow as pa

    from spark_core.datatypes.arrow_types import from_arrow_schema
    from spark_core.datatypes.arrow_values import from_arrow_table

    table = data if isinstance(data, pa.Table) else pa.table(data)
    if not isinstance(schema, StructType):
        names = [*(schema or ()), *table.column_names[len(schema or ()) :]]
        schema = from_arrow_schema(table.rename_columns(names).schema)
    return schema, list(from_arrow_table(table, schema, zone))


def _from_numpy(array: Any, schema: StructType | Names, zone: str) -> tuple[StructType, list[Any]]:
    import pyarrow as pa

    if array.ndim not in (1, 2):
        raise PySparkValueError(f"The array has {array.ndim} dimensions, not 1 or 2.", "INVALID_NDARRAY_DIMENSION")
    columns = [pa.array(own.copy(), from_pandas=True) for own in ([array] if array.ndim == 1 else array.T)]
    names = ["value"] if len(columns) == 1 else [f"_{number + 1}" for number in range(len(columns))]
    return _from_arrow(pa.table(columns, names), schema, zone)


def _inferred(rdd: RDD[Any], names: Names, sampling_ratio: float | None) -> StructType:
    """From the first row that shows every type, or from a sample."""
    if sampling_ratio is not None:
        return infer_schema((rdd if sampling_ratio >= 1 else rdd.sample(False, sampling_ratio)).collect(), names)
    schema = infer_schema(rdd.take(1), names, allow_null=True)
    return infer_schema(rdd.take(_ROWS_TO_INFER_FROM), names) if has_null_type(schema) else schema


def _from_rdd(
    rdd: RDD[Any], schema: StructType | Names, are_values: bool, sampling_ratio: float | None, verify: bool
) -> Relation:
    if not isinstance(schema, StructType):
        schema, verify = _inferred(rdd, schema, sampling_ratio), False
    packing, columns = FromRows(schema, are_values, verify), attributes_of(schema)
    rows = Rows(Node(Transformed(rdd._node, Ready(packing))), packing.output)
    return Relation.of(p.FromLineage(KnownLineage("ExistingRDD", rows), columns), columns, schema)
