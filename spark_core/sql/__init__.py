"""DataFrames and SQL. Names are imported when first used, so that RDD programs do not pay for the planner."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "Catalog": "catalog",
    "Column": "column",
    "DataFrame": "dataframe",
    "DataFrameNaFunctions": "dataframe",
    "DataFrameReader": "readwriter",
    "DataFrameStatFunctions": "dataframe",
    "DataFrameWriter": "readwriter",
    "DataFrameWriterV2": "table_writers",
    "Geography": "types",
    "Geometry": "types",
    "GroupedData": "group",
    "HiveContext": "context",
    "MergeIntoWriter": "table_writers",
    "Observation": "observation",
    "PandasCogroupedOps": "group",
    "Row": "types",
    "SQLContext": "context",
    "SparkSession": "session",
    "UDFRegistration": "udf",
    "UDTFRegistration": "udtf",
    "VariantVal": "types",
    "Window": "window",
    "WindowSpec": "window",
    "is_remote": "utils",
}
_MODULES = {*_HOMES.values(), "conf", "functions", "tvf"}

__all__ = [*_HOMES]  # noqa: PLE0604

if TYPE_CHECKING:
    from .column import Column as Column
    from .dataframe import DataFrame as DataFrame
    from .session import SparkSession as SparkSession
    from .types import Row as Row
    from .window import Window as Window


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
