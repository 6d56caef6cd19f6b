"""Makes a Delta table of a folder of Parquet files, which stay as they are."""

from __future__ import annotations

import os

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, PySparkNotImplementedError
from spark_core.sources.listing import list_table
from spark_core.sources.places import is_remote

from ..session import SparkSession
from ..warehouse.stores import Parts
from .delta import DeltaStore
from .delta_commits import OPERATION
from .delta_log import delta_errors, delta_schema, deltalake

_KEY_TYPES = (t.StringType, t.IntegralType, t.DateType, t.BooleanType)


def convert(session: SparkSession, parts: Parts, partitions: t.StructType) -> None:
    is_folder = len(parts) == 2 and parts[0].lower() == "parquet" and not is_remote(parts[1])
    store = session._names.path_store(("delta", parts[1])) if is_folder else None
    if not isinstance(store, DeltaStore) or not all(isinstance(own.dataType, _KEY_TYPES) for own in partitions):
        words = "CONVERT TO DELTA takes parquet.`/a/local/folder`, partitioned by strings, integers, dates or booleans."
        raise PySparkNotImplementedError(words, "NOT_IMPLEMENTED")
    if store.exists():
        return
    _, files, keys = list_table([store.location], {}, session._names.settings)
    if list(keys) != partitions.names:
        message = f"{store.location} is partitioned by {list(keys)}. Name those, with their types, in PARTITIONED BY."
        raise AnalysisException(message, "DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME")
    found = session.read.option("mergeSchema", True).parquet(store.location).schema
    schema = t.StructType([*[own for own in found if own.name not in keys], *partitions])
    # Reading the keys refuses a folder's name that is not of its type.
    session.read.schema(schema).parquet(store.location).select(*keys).limit(1).collect()
    actions = [
        deltalake.transaction.AddAction(
            os.path.relpath(file.path, store.location),
            file.size,
            dict(zip(keys, file.keys, strict=True)),
            file.changed_millis,
            True,
            "{}",
        )
        for file in files
        if file.size
    ]
    properties = deltalake.CommitProperties({OPERATION: "CONVERT"})
    with delta_errors(store.location):
        deltalake.transaction.create_table_with_add_actions(
            store.uri, delta_schema(schema), actions, partition_by=list(keys), commit_properties=properties
        )
