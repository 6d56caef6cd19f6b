"""Creating tables and putting rows into them, for SQL and for both kinds of writer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spark_core.datatypes import StructField, StructType
from spark_core.errors import AnalysisException, PySparkException
from spark_core.errors.places import Place
from spark_core.planner.analyzer.scopes import quoted

from .. import functions as f
from ..dataframe import DataFrame
from .assignment import Assigner, Given, check_count, column_named, given_by
from .definitions import VIEW, Definition, check_distinct
from .stores import Options, Partition, Parts, Store, absolute, already_exists

if TYPE_CHECKING:
    from ..session import SparkSession


def create_table(
    session: SparkSession, parts: Parts, definition: Definition, rows: DataFrame | None, mode: str, place: Place = None
) -> None:
    """`mode` is for a table of that name: "error", "ignore", "overwrite", or "replace" if it must exist."""
    names = session._names
    if rows is not None:
        fields = [StructField(own.name, own.dataType, True, own.metadata) for own in rows.schema.toNullable()]
        definition = definition._replace(schema=StructType(fields))
    options = dict(definition.options)
    location = options.pop("path", "") or definition.location
    definition = definition._replace(options=options, location=location)
    if store := names.path_store(parts, definition):
        if not (exists := names.find_store(parts)) and mode == "replace":
            raise names.not_found(parts, place)
        if exists and mode == "error":
            raise AnalysisException(
                f"There is a table at {parts[1]} already. Append to it, or overwrite it.", "PATH_ALREADY_EXISTS"
            )
        if not exists or mode != "ignore":
            store.create(rows, bool(exists))
            store.changed()
        return
    catalog, database, name = names.located(parts)
    catalog.prepare_database(database)
    names.check_database(catalog, database, place)
    with catalog.claim(database, name):
        old = catalog.find(database, name)
        if old and mode == "ignore":
            return
        if old and (mode == "error" or old.definition.kind == VIEW):
            raise already_exists(old.parts)
        if not old and mode == "replace":
            raise names.not_found(parts, place)
        catalog.create(database, name, definition, rows, old, mode in ("overwrite", "replace"))


def by_name(store: Store, rows: DataFrame, options: Options, is_lenient: bool = False) -> DataFrame:
    return Assigner(rows, True, is_lenient).rows(given_by(rows), store.evolved(rows, options))


def _adopted(session: SparkSession, parts: Parts, definition: Definition, rows: DataFrame) -> Store | None:
    """A new table of the files that its path has, if it has any."""
    names = session._names
    provider = definition.provider or names.settings.pairs.get("spark.sql.sources.default", "parquet")
    store = names.path_store((provider, absolute(definition.options["path"])), definition._replace(partition_by=()))
    try:
        if names.path_store(parts) or not (store and store.exists()):
            return None
    except AnalysisException as error:
        if error.getCondition() != "UNABLE_TO_INFER_SCHEMA":
            raise
        return None
    # Text formats do not tell their types, so the rows do.
    schema = rows.schema if provider.lower() in ("csv", "json", "xml") else StructType()
    create_table(session, parts, definition._replace(provider=provider, schema=schema), None, "error")
    store = names.store(parts, None)
    if store.definition.unlisted:
        store.redefine(unlisted=[])
    return store


def save_table(session: SparkSession, parts: Parts, definition: Definition, rows: DataFrame, mode: str) -> None:
    """`saveAsTable`. An empty provider is the table's own, or the default."""
    store = session._names.find_store(parts)
    if not store and mode == "append" and "path" in definition.options:
        store = _adopted(session, parts, definition, rows)
    own = store.definition if store else Definition(VIEW)
    if (
        not store
        or own.kind == VIEW
        or mode in ("error", "ignore")
        or (mode == "overwrite" and not store.keeps_history)
    ):
        try:
            return create_table(session, parts, definition, rows, "error" if mode == "append" else mode)
        except PySparkException:
            # An append that lost the race to create the table goes on as an append.
            if store or mode != "append" or not (store := session._names.find_store(parts)):
                raise
            own = store.definition
    if definition.provider and definition.provider.lower() != own.provider.lower():
        message = f"{quoted(store.parts)} is a {own.provider} table, not a {definition.provider} one."
        raise AnalysisException(message, "_LEGACY_ERROR_TEMP_1160")
    if "path" in definition.options and store.catalog and absolute(definition.options["path"]) != own.location:
        message = f"{quoted(store.parts)} is at {own.location}. Drop it first, or leave out the path."
        raise AnalysisException(message, "TABLE_LOCATION_MISMATCH")
    return store.save(rows, definition, mode)


def check_layout(store: Store, given: Definition) -> None:
    own = store.definition
    if given.partition_by and [name.lower() for name in given.partition_names] != [
        str(key).lower() for key in own.partition_by
    ]:
        message = (
            f"{quoted(store.parts)} is partitioned by {list(map(str, own.partition_by))}, not {given.partition_names}."
        )
        raise AnalysisException(message, "_LEGACY_ERROR_TEMP_1163")
    if given.buckets and given.buckets != own.buckets:
        raise AnalysisException(f"{quoted(store.parts)} has {own.buckets} buckets.", "_LEGACY_ERROR_TEMP_1164")


def insert(
    store: Store,
    rows: DataFrame,
    overwrites: bool,
    options: Options,
    partition: Partition | None = None,
    columns: Sequence[str] | None = None,
    is_by_name: bool = False,
) -> None:
    """By position, unless `is_by_name`. `partition` has the values that all the rows take."""
    partition, own = partition or {}, store.definition
    rows = fitted(store, rows, partition, columns, is_by_name)
    if not overwrites:
        store.append(rows, options)
    elif store.overwrites_dynamically(options) and len(partition) < len(own.partition_by):
        store.overwrite_partitions(rows, options)
    else:
        store.overwrite(rows, partition, options)


def filled_columns(store: Store, partition: Partition, columns: Sequence[str] | None) -> list[StructField]:
    """Those that a query fills by position."""
    own = store.definition
    fixed = {column_named(own.schema, name, own.partition_names).name for name in partition}
    if columns is None:
        return [field for field in own.schema if field.name not in fixed]
    check_distinct(columns)
    return [column_named(own.schema, name) for name in columns]


def fitted(
    store: Store, rows: DataFrame, partition: Partition, columns: Sequence[str] | None, is_by_name: bool
) -> DataFrame:
    schema, given, fields = store.definition.schema, given_by(rows), filled_columns(store, partition, columns)
    if not is_by_name:
        check_count(len(fields), len(given))
        given = [(field.name, *own[1:]) for field, own in zip(fields, given, strict=True)]
    fixed: list[Given] = []
    for name, value in partition.items():
        field = column_named(schema, name)
        if any(own[0].lower() == name.lower() for own in given):
            raise AnalysisException(f"PARTITION gives {name} already.", "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS")
        fixed.append((name, field.dataType, f.lit(value).cast(field.dataType)))
    return Assigner(rows, is_by_name).rows([*given, *fixed], schema)
