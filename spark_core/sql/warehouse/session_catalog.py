"""`spark_catalog`: its entries are in the registry, and its managed tables in the warehouse folder."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any

from spark_core.errors import AnalysisException, PySparkNotImplementedError, SparkRuntimeException
from spark_core.planner.analyzer.scopes import quoted
from spark_core.sources.places import is_remote

from . import CATALOG, DEFAULT_DATABASE, GLOBAL_DATABASE
from .definitions import EXTERNAL, MANAGED, VIEW, Database, Definition
from .registry import Registry
from .stores import Parts, Store, Tables, absolute, already_exists

if TYPE_CHECKING:
    from ..dataframe import DataFrame
    from ..session import SparkSession


def open_store(session: SparkSession, parts: Parts, definition: Definition) -> Store:
    if definition.kind == VIEW:
        from .views import StoredView

        return StoredView(session, parts, definition)
    if definition.provider.lower() == "delta":
        from ..lakehouse.delta import DeltaStore

        return DeltaStore(session, parts, definition)
    if definition.provider.lower() == "iceberg":
        raise PySparkNotImplementedError(
            "Iceberg tables by path or in spark_catalog are not built. Set up a catalog with spark.sql.catalog.NAME."
        )
    from .folders import FolderStore

    return FolderStore(session, parts, definition)


def checked_name(name: str) -> str:
    """Only such a name becomes part of a path."""
    if not re.fullmatch(r"\w{1,200}", name, re.ASCII):
        message = f"{quoted([name])} is no name for a table or a database: use up to 200 letters, digits and _."
        raise AnalysisException(message, "INVALID_SCHEMA_OR_RELATION_NAME")
    return name


def _overlap(first: str, second: str) -> bool:
    paths = [os.path.realpath(first), os.path.realpath(second)]
    return os.path.commonpath(paths) in paths


class SessionCatalog(Tables):
    name = CATALOG

    def __init__(self, session: SparkSession, registry: Registry, location: str) -> None:
        self._session, self._registry, self._location = session, registry, absolute(location)

    def databases(self) -> list[str]:
        return sorted({DEFAULT_DATABASE, *self._registry.names("database")})

    def database(self, name: str) -> Database | None:
        if body := self._registry.get("database", "", name):
            return Database(**json.loads(body))
        return Database(self._location, "default database") if name == DEFAULT_DATABASE else None

    def put_database(self, name: str, database: Database) -> None:
        if name == GLOBAL_DATABASE:
            raise AnalysisException(f"{name} is the database of global temporary views.", "RESERVED_DATABASE_NAME")
        location = os.path.join(self._location, f"{checked_name(name)}.db")
        located = database._replace(location=absolute(database.location or location))
        self._registry.put("database", "", name, json.dumps(located._asdict()))

    def drop_database(self, name: str) -> None:
        with self._registry.transaction():
            database = self.database(name)
            if self.tables(name):
                raise AnalysisException(f"The database {name} has gained a table.", "SCHEMA_NOT_EMPTY")
            for function in self._registry.names("function", name):
                self._registry.delete("function", name, function)
            self._registry.delete("database", "", name)
        with suppress(OSError):  # what is left in it belongs to external tables, or to the user
            os.rmdir(database.location if database else "")

    def tables(self, database: str) -> list[str]:
        return self._registry.names("table", database)

    def find(self, database: str, name: str) -> Store | None:
        if not (body := self._registry.get("table", database, name)):
            return None
        store = open_store(self._session, (CATALOG, database, name), Definition.from_json(body))
        store.catalog = self
        if store.keeps_history:
            store.exists()  # takes the definition from the table's own log
        return store

    def _managed_location(self, database: str, name: str) -> str:
        found = self.database(database)
        assert found is not None
        if is_remote(found.location):
            raise PySparkNotImplementedError("Managed tables on remote storage are not built. Give the table a path.")
        # Readers skip a folder whose name starts with `_`.
        return os.path.join(found.location, re.sub("^_", "%5F", name))

    def _check_free(self, location: str) -> None:
        with suppress(OSError):
            os.rmdir(location)
        if os.path.lexists(location):
            message = f"{location} holds files that belong to no table of this catalog. Remove them, give the table"
            advice = "that path, or keep the catalog between runs with enableHiveSupport()."
            raise SparkRuntimeException(f"{message} {advice}", "LOCATION_ALREADY_EXISTS")

    def claim(self, database: str, name: str) -> AbstractContextManager[None]:
        return self._registry.claim(checked_name(database), checked_name(name))

    def create(
        self,
        database: str,
        name: str,
        definition: Definition,
        rows: DataFrame | None,
        old: Store | None,
        overwrites: bool,
    ) -> None:
        parts, was = (CATALOG, database, name), old.definition if old else Definition(EXTERNAL)
        if definition.kind != VIEW and not definition.provider:
            default = self._session._names.settings.pairs.get("spark.sql.sources.default", "parquet")
            definition = definition._replace(provider=default)
        if definition.location:
            definition = definition._replace(kind=EXTERNAL, location=absolute(definition.location))
        elif old and was.provider.lower() == definition.provider.lower() == "delta":
            definition = definition._replace(kind=was.kind, location=was.location)
        elif was.kind == MANAGED and definition.provider.lower() == "delta":  # the old files serve until the end
            location = f"{self._managed_location(database, name)}-{os.urandom(4).hex()}"
            definition = definition._replace(kind=MANAGED, location=location)
        elif definition.kind != VIEW:
            location = was.location if was.kind == MANAGED else self._managed_location(database, name)
            definition = definition._replace(kind=MANAGED, location=location)
            if was.kind != MANAGED:
                self._check_free(location)
        store = open_store(self._session, parts, definition._replace(created=time.time()))
        if overwrites and store.keeps_history:  # it replaces only a table of its own kind at that place
            definition = store.create(rows, open_store(self._session, parts, definition).exists())
        else:
            definition = store.create(rows, overwrites)
        self._registry.put("table", database, name, definition.to_json())
        if old and was.kind == MANAGED and not _overlap(definition.location, was.location):
            self._remove_data(old)
        store.changed()

    def update(self, store: Store, changes: Mapping[str, Any]) -> None:
        with self._registry.transaction():
            if body := self._registry.get("table", *store.parts[1:]):
                _, database, name = store.parts
                self._registry.put("table", database, name, Definition.from_json(body)._replace(**changes).to_json())

    def rename(self, store: Store, database: str, name: str) -> None:
        with self.claim(database, name), self._registry.transaction():
            if self._registry.get("table", database, name):
                raise already_exists((database, name))
            old = new = Definition.from_json(self._registry.get("table", *store.parts[1:]) or "")
            if old.kind == MANAGED:
                new = old._replace(location=self._managed_location(database, name))
                self._check_free(new.location)
            self._registry.delete("table", *store.parts[1:])
            self._registry.put("table", database, name, new.to_json())
            if old.kind == MANAGED:
                os.makedirs(os.path.dirname(new.location), exist_ok=True)
                os.rename(old.location, new.location)
        store.forget()

    def drop(self, store: Store, purges: bool = False) -> None:
        self._registry.delete("table", *store.parts[1:])
        self._remove_data(store)

    def _remove_data(self, store: Store) -> None:
        store.forget()
        store.changed()
        if store.definition.kind == MANAGED:
            with suppress(FileNotFoundError):
                shutil.rmtree(store.definition.location)
