"""A catalog of Iceberg tables, as the settings `spark.sql.catalog.NAME.*` describe it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from spark_core.errors import AnalysisException, IllegalArgumentException, PySparkNotImplementedError
from spark_core.planner.functions.failing import from_extra

from ..warehouse.definitions import DEFAULT, GENERATED, Database, Definition
from ..warehouse.session_catalog import checked_name
from ..warehouse.stores import Store, Tables, absolute, already_exists
from .iceberg_types import iceberg_type, spec_of, transforms_of

if TYPE_CHECKING:
    from ..dataframe import DataFrame
    from ..session import SparkSession

exceptions = from_extra("pyiceberg.exceptions", "iceberg")
_SQLITE = "jdbc:sqlite:"


def _connect(name: str, settings: Mapping[str, str]) -> Any:
    """The key "" has the name of Spark's class."""
    own, key = {key: value for key, value in settings.items() if key}, f"spark.sql.catalog.{name}"
    if "iceberg" not in settings[""].lower():
        raise PySparkNotImplementedError(f"The catalog {settings['']} needs a JVM. Only Iceberg's catalogs are built.")
    by_class = re.sub(r"^.*\.|catalog$", "", own.pop("catalog-impl", "hive").lower())
    kind, uri = own.pop("type", by_class).lower(), own.get("uri", "")
    if kind == "rest" and uri:
        return from_extra("pyiceberg.catalog.rest", "iceberg").RestCatalog(name, **own)
    if kind == "jdbc" and uri.startswith(_SQLITE):
        if "warehouse" not in own:
            raise IllegalArgumentException(f"Set {key}.warehouse to the folder for its tables.")
        own["uri"] = f"sqlite:///{absolute(uri.removeprefix(_SQLITE))}"
        own["warehouse"] = re.sub("^/", "file:///", absolute(own["warehouse"]))
        return from_extra("pyiceberg.catalog.sql", "iceberg").SqlCatalog(name, **own)
    message = f"This Iceberg catalog of type {kind} is not built. Set {key}.type to rest with a uri, or to jdbc with"
    raise PySparkNotImplementedError(f"{message} a uri that starts with {_SQLITE}", "NOT_IMPLEMENTED")


def _path(database: str, *name: str) -> tuple[str, ...]:
    return (*database.split("."), *name)


class IcebergCatalog(Tables):
    def __init__(self, session: SparkSession, name: str, settings: Mapping[str, str]) -> None:
        self._session, self.name, self._catalog = session, name, _connect(name, settings)

    def databases(self) -> list[str]:
        return sorted(map(".".join, self._catalog.list_namespaces()))

    def database(self, name: str) -> Database | None:
        try:
            own = dict(self._catalog.load_namespace_properties(_path(name)))
        except exceptions.NoSuchNamespaceError:
            return None
        own.pop("exists", None)
        return Database(own.pop("location", ""), own.pop("comment", ""), own)

    def put_database(self, name: str, database: Database) -> None:
        path, old = tuple(map(checked_name, _path(name))), self.database(name)
        own = {
            **database.properties,
            **{key: one for key in ("location", "comment") if (one := getattr(database, key))},
        }
        if old:
            self._catalog.update_namespace_properties(path, old.properties.keys() - own.keys(), own)
        else:
            self._catalog.create_namespace_if_not_exists(path, own)

    def drop_database(self, name: str) -> None:
        self._catalog.drop_namespace(_path(name))

    def prepare_database(self, name: str) -> None:
        if not self.database(name) and type(self._catalog).__name__ == "SqlCatalog":
            self.put_database(name, Database(""))

    def tables(self, database: str) -> list[str]:
        return sorted(own[-1] for own in self._catalog.list_tables(_path(database)))

    def _load(self, path: tuple[str, ...]) -> Any:
        try:
            return self._catalog.load_table(path) if len(path) > 1 and all(path) else None
        except (exceptions.NoSuchTableError, exceptions.NoSuchNamespaceError):
            return None

    def find(self, database: str, name: str) -> Store | None:
        from .iceberg import IcebergStore, MetadataTable

        path = _path(database, name)
        if table := self._load(path):
            store = IcebergStore(self._session, (self.name, *path), table)
            store.catalog = self
            return store
        table = self._load(path[:-1]) if name.lower() in MetadataTable.NAMES else None
        return table and MetadataTable(self._session, (self.name, *path[:-1], name.lower()), table)

    def create(
        self,
        database: str,
        name: str,
        definition: Definition,
        rows: DataFrame | None,
        old: Store | None,
        overwrites: bool,
    ) -> None:
        from pyiceberg.schema import Schema

        from .iceberg import record, written

        own, path = definition.checked(), _path(database, checked_name(name))
        if own.provider.lower() not in ("", "iceberg", "parquet") or own.buckets or own.cluster_by:
            message = f"{self.name} holds Iceberg tables of Parquet files, with no bucketBy or CLUSTER BY."
            raise AnalysisException(message, "UNSUPPORTED_FEATURE.TABLE_OPERATION")
        if any({DEFAULT, GENERATED} & field.metadata.keys() for field in own.schema):
            raise PySparkNotImplementedError("Default and generated values are not built for Iceberg tables.")
        schema = Schema(*iceberg_type(own.schema).fields)
        properties = {**own.properties, **({"comment": own.comment} if own.comment else {})}
        if (
            properties.get("format-version", "2") not in ("1", "2")
            or properties.get("write.format.default", "parquet") != "parquet"
        ):
            raise PySparkNotImplementedError("Iceberg tables are written in format version 1 or 2, as Parquet.")
        spec = spec_of(own.partition_by, schema)
        if old:
            return self._replace(old, own, rows, properties)
        try:
            location = re.sub("^/", "file:///", absolute(own.location)) if own.location else None
            with self._catalog.create_table_transaction(
                path, schema, location, spec, properties=properties
            ) as transaction:
                if rows is not None:
                    record(transaction, (), written(transaction.table_metadata, transaction._table.io, rows), {})
        except (exceptions.TableAlreadyExistsError, exceptions.CommitFailedException):
            raise already_exists((self.name, *path)) from None
        return None

    def _replace(self, old: Store, new: Definition, rows: DataFrame | None, properties: Mapping[str, str]) -> None:
        """In one commit, which keeps the table's history. A column keeps its id if it keeps its name and type."""
        from .iceberg import IcebergStore, record, written

        if not isinstance(old, IcebergStore):
            old.refuse("REPLACE")
        snapshot, shape = old.snapshot({}), {own.name: (own.dataType, own.nullable) for own in new.schema}
        table = snapshot.handle
        with old.altering(table) as transaction:
            kept = [own.name for own in snapshot.schema if shape.get(own.name) == (own.dataType, own.nullable)]
            if transforms_of(table.spec(), table.schema()) != list(new.partition_by) or {
                key.column for key in new.partition_by
            } - set(kept):
                old.refuse("REPLACE that changes its partitioning (drop it first)")
            if snapshot.schema != new.schema:
                with transaction.update_schema(allow_incompatible_changes=True) as update:
                    for name in set(snapshot.schema.names) - set(kept):
                        update.delete_column((name,))
                    for own in [own for own in new.schema if own.name not in kept]:
                        update.add_column(
                            (own.name,), iceberg_type(own.dataType), own.metadata.get("comment"), not own.nullable
                        )
                with transaction.update_schema() as update:
                    for name in reversed(new.schema.names):
                        update.move_first((name,))
            transaction.set_properties({key: own for key, own in properties.items() if key != "format-version"})
            added = written(transaction.table_metadata, table.io, rows)
            record(transaction, [own.entry for own in snapshot.files], added, {})

    def update(self, store: Store, changes: Mapping[str, Any]) -> None:
        store.refuse("ANALYZE or SET LOCATION")

    def rename(self, store: Store, database: str, name: str) -> None:
        if self.find(database, name):
            raise already_exists((self.name, database, name))
        self._catalog.rename_table(store.parts[1:], _path(database, checked_name(name)))
        store.forget()

    def drop(self, store: Store, purges: bool = False) -> None:
        """Its files stay, unless it is purged."""
        (self._catalog.purge_table if purges else self._catalog.drop_table)(store.parts[1:])
        store.forget()
        store.changed()
