"""Writes rows to a database in one transaction, once all of them have been computed."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from spark_core import datatypes as t
from spark_core.datatypes.arrow_values import to_arrow_table
from spark_core.errors import AnalysisException, IllegalArgumentException
from spark_core.execution.pipeline import Output, Scope, Sink
from spark_core.planner.functions.records.options import Options
from spark_core.planner.queries import Query

from .databases import Database, database_for, quoted

_ARRIVED = "spark_core_rows"


class _Stage(Sink):
    def __init__(self, folder: str, schema: t.StructType, sent: Any) -> None:
        self._folder, self._schema, self._sent = folder, schema, sent

    def consume(self, stream: Any, scope: Scope) -> Output:
        path = os.path.join(self._folder, os.urandom(8).hex())
        with pa.ipc.new_stream(scope.output_path(path), self._sent) as file:
            for batch in stream:
                file.write_table(to_arrow_table([batch], self._schema).cast(self._sent))
        return Output((path,))


def _sent_schema(schema: t.StructType, database: Database) -> Any:
    def sent(kind: t.DataType, arrow: Any) -> Any:
        return pa.string() if database.is_sent_as_text(kind) else pa.int16() if kind is t.BYTE else arrow

    arrow = to_arrow_table((), schema).schema
    return pa.schema(
        [(own.name, sent(own.dataType, kind)) for own, kind in zip(schema.fields, arrow.types, strict=True)]
    )


def _batches(paths: Sequence[str]) -> Iterator[Any]:
    for path in paths:
        with pa.ipc.open_stream(path) as file:
            yield from file


def _definition(schema: t.StructType, database: Database, options: Options) -> str:
    given = t.StructType()
    if options.has("createTableColumnTypes"):
        given = t.DataType.fromDDL(options.text("createTableColumnTypes"))  # type: ignore[assignment]
    kinds = {own.name.lower(): own.dataType for own in given.fields}
    if unknown := kinds.keys() - set(map(str.lower, schema.names)):
        raise AnalysisException(f"createTableColumnTypes names {min(unknown)}, which is no column of the DataFrame.")
    columns = [
        f"{quoted(own.name)} {database.column_type(kinds.get(own.name.lower(), own.dataType))}"
        + " NOT NULL" * (not own.nullable)
        for own in schema.fields
    ]
    return f"({', '.join(columns)}) {options.text('createTableOptions')}"


def _targets(cursor: Any, table: str, schema: t.StructType, options: Options) -> list[str]:
    cursor.execute(f"SELECT * FROM {table} LIMIT 0")
    fold = str if options.settings.case_sensitive else str.lower
    there = {fold(name): name for name in cursor.fetch_arrow_table().column_names}
    if missing := [name for name in schema.names if fold(name) not in there]:
        raise AnalysisException(f"{table} has no column {missing[0]}.", "COLUMN_NOT_DEFINED_IN_TABLE")
    return [quoted(there[fold(name)]) for name in schema.names]


def save(query: Query, mode: str, options: Options) -> None:
    if not (table := options.text("dbtable").strip()):
        raise IllegalArgumentException("A write needs the option dbtable.")
    database, schema = database_for(options.pairs), query.relation.schema
    definition, sent = _definition(schema, database, options), _sent_schema(schema, database)

    def is_wanted(cursor: Any) -> bool:
        if (is_there := database.has_table(cursor, table)) and mode == "error":
            message = f"{table} already exists. Set the mode to overwrite or append."
            raise AnalysisException(message, "TABLE_OR_VIEW_ALREADY_EXISTS", {"relationName": table})
        return not (is_there and mode == "ignore")

    with database.transaction() as cursor:
        if not is_wanted(cursor):
            return
    # The query may read the very table that it replaces, so it ends before the transaction begins.
    with tempfile.TemporaryDirectory(prefix="spark-core-rows-") as folder:
        stage = query.stages.run("write", query.rows().node, _Stage(folder, schema.toNullable(), sent))
        rows = pa.RecordBatchReader.from_batches(sent, _batches([own.value[0] for own in stage.results()]))
        with database.transaction() as cursor:
            if not is_wanted(cursor):
                return
            cursor.adbc_ingest(_ARRIVED, rows, temporary=True)
            if mode == "overwrite" and options.flag("truncate") and database.has_table(cursor, table):
                cursor.execute(f"DELETE FROM {table}")
            elif mode == "overwrite":
                cursor.execute(f"DROP TABLE IF EXISTS {table}")
            if not database.has_table(cursor, table):
                cursor.execute(f"CREATE TABLE {table} {definition}")
            targets, values = _targets(cursor, table, schema, options), map(database.stored, schema.fields)
            cursor.execute(f"INSERT INTO {table} ({', '.join(targets)}) SELECT {', '.join(values)} FROM {_ARRIVED}")
            cursor.connection.commit()
