"""File formats: how each is opened as a table, and written. A format's module is imported when it is first used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from spark_core.errors import AnalysisException

if TYPE_CHECKING:
    from spark_core.datatypes import StructType
    from spark_core.sources.tables import Table
    from spark_core.sqlsettings import SqlSettings

# Each module has `open_table(paths, options, schema, settings)` and, to be written, `encoder(relation, options)`.
MODULES = {
    "parquet": "parquet",
    "csv": "csv",
    "json": "json",
    "text": "text",
    "binaryfile": "binary",
    "orc": "orc",
    "avro": "avro",
    "xml": "xml",
    "jdbc": "jdbc",
    "libsvm": "libsvm",
}


def format_module(name: str) -> ModuleType:
    """`name` may be that of Spark's class, as in `com.databricks.spark.csv`."""
    short = name.lower().rpartition(".")[2]
    if short not in MODULES:
        raise AnalysisException(
            f"There is no format {name}. The formats are {', '.join(MODULES)}.", "DATA_SOURCE_NOT_FOUND"
        )
    return import_module(f"{__name__}.{MODULES[short]}")


def open_table(
    name: str, paths: Sequence[str], options: Mapping[str, str], schema: StructType | None, settings: SqlSettings
) -> Table:
    return format_module(name).open_table(list(paths), dict(options), schema, settings)
