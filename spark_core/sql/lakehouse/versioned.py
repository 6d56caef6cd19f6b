"""What Delta and Iceberg tables share: each state is a list of files, and a change is a commit on top of one."""

from __future__ import annotations

import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import and_
from typing import Any, NamedTuple, TypeVar

from spark_core import datatypes as t
from spark_core.errors import AnalysisException, PySparkNotImplementedError, SparkRuntimeException
from spark_core.formats.writing import Layout, stage_files
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.analyzer.tables import scan_of
from spark_core.planner.functions.records.options import Options as FileOptions
from spark_core.sources.parquet.snapshots import DataFile
from spark_core.sources.tables import Table
from spark_core.sqlsettings import SqlSettings

from .. import functions as f
from ..column import Column
from ..dataframe import DataFrame
from ..warehouse.assignment import column, column_named
from ..warehouse.stores import LiveTable, Options, Partition, Store, qualified

T = TypeVar("T")
_ATTEMPTS = 30
# Rows reach a library in tables of at most this many.
_ROWS_HANDED_OVER = 2_000_000
# Limits of other types are not used: writers differ on NaN, and round decimals.
LIMITED_TYPES = (t.IntegralType, t.DateType, t.TimestampType, t.TimestampNTZType, t.StringType)


class Conflict(Exception):
    """Another writer has committed since the snapshot was taken."""


class Snapshot(NamedTuple):
    schema: t.StructType
    files: Sequence[DataFile]
    table: Callable[[Sequence[DataFile], SqlSettings], Table]  # of some of its files
    handle: Any  # the library's table


class Rewrite(NamedTuple):
    """`rows` take the place of the `removed` files. `edits` says the same by row: `action`, `old0`... and `new0`..."""

    operation: str
    removed: Sequence[DataFile]
    rows: DataFrame | None
    edits: Callable[[], DataFrame] | None = None
    added: Sequence[Any] = ()  # files that are written already, as the library describes them


class VersionedStore(Store):
    keeps_history = True
    casts_freely = False  # whether UPDATE and MERGE make any cast that CAST does

    def snapshot(self, options: Options) -> Snapshot:
        """The latest, or the one that the options name."""
        raise NotImplementedError

    def commit(self, snapshot: Snapshot, rewrite: Rewrite, options: Options) -> None:
        """Raises `Conflict` if the snapshot is no longer the latest."""
        raise NotImplementedError

    def unsupported(self, feature: str) -> Exception:
        message = f"The {self.definition.provider} table {quoted(self.parts)} uses {feature}, which is not built."
        return PySparkNotImplementedError(message, "UNSUPPORTED_TABLE_FEATURE")

    def merges_schemas(self, options: Options) -> bool:
        return False

    def check_unchanged(self, schema: t.StructType) -> None:
        if schema.simpleString() != self.definition.schema.simpleString():
            message = f"The columns of {quoted(self.parts)} have changed since it was looked up. Read it again."
            raise AnalysisException(message, "TABLE_SCHEMA_CHANGED")

    def scan(self, settings: SqlSettings) -> Table:
        snapshot = self.snapshot({})
        self.check_unchanged(snapshot.schema)
        return snapshot.table(snapshot.files, settings)

    def pinned(self, snapshot: Snapshot) -> Relation:
        label = f"{self.definition.provider} {'.'.join(self.parts)}"
        table = LiveTable(label, "", snapshot.schema, lambda settings: snapshot.table(snapshot.files, settings))
        return qualified(scan_of(table), self.parts)

    def retrying(self, attempt: Callable[[], T]) -> T:
        for number in range(_ATTEMPTS):
            try:
                result = attempt()
            except Conflict:
                time.sleep(random.Random().uniform(0, 0.02 * (number + 1)))
            else:
                self.changed()
                return result
        message = f"Other writers changed {quoted(self.parts)} during each of {_ATTEMPTS} tries. Nothing was written."
        raise SparkRuntimeException(message, "CONCURRENT_MODIFICATION")

    def change(self, plan: Callable[[Snapshot], tuple[Rewrite | None, T]], options: Options) -> T:
        """Plans anew whenever another writer comes first, so changes take effect one after the other."""

        def attempt() -> T:
            snapshot = self.snapshot({})
            self.check_unchanged(snapshot.schema)
            rewrite, result = plan(snapshot)
            if rewrite:
                self.commit(snapshot, rewrite, options)
            return result

        return self.retrying(attempt)

    def overwrite(self, rows: DataFrame | None, partition: Partition, options: Options) -> None:
        from .changes import replace_where

        if not partition:
            return self.change(lambda snapshot: (Rewrite("WRITE", snapshot.files, rows), None), options)
        fields = [(column_named(self.definition.schema, name), value) for name, value in partition.items()]
        tests = [column(own.name).eqNullSafe(f.lit(value).cast(own.dataType)) for own, value in fields]
        return replace_where(self, rows, reduce(and_, tests), options)

    def overwrite_where(self, rows: DataFrame, condition: Column, options: Options) -> None:
        from .changes import replace_where

        replace_where(self, rows, condition, options)


@contextmanager
def as_arrow(rows: DataFrame) -> Iterator[Iterator[Any]]:
    """The rows as Arrow tables, of which one at a time is in memory. All are computed first."""
    import pyarrow.parquet as pq

    settings = rows.sparkSession._names.settings
    options = FileOptions({"compression": "lz4", "maxrecordsperfile": str(_ROWS_HANDED_OVER)}, settings)
    parent = settings.pairs.get("spark.local.dir", "").partition(",")[0]
    with tempfile.TemporaryDirectory(prefix="spark-core-", dir=parent if os.path.isdir(parent) else None) as folder:
        files = stage_files(rows._relation, "parquet", options, Layout(), folder, rows.sparkSession._query)
        yield (pq.ParquetFile(own.staged).read() for own in files if own.rows)
