"""Statements about databases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spark_core.planner.analyzer.context import mistake
from spark_core.planner.parser import tables as st

from ..warehouse import CATALOG, DEFAULT_DATABASE
from ..warehouse.definitions import Database
from ..warehouse.stores import as_uri
from .running import Command, runs

if TYPE_CHECKING:
    from ..dataframe import DataFrame


@runs(st.CreateDatabase)
def _create(statement: st.CreateDatabase, command: Command) -> None:
    catalog, name = command.names.located_database(statement.name.parts)
    if not catalog.database(name):
        catalog.put_database(name, Database("")._replace(**statement.clauses))
    elif not statement.if_not_exists:
        raise mistake(statement.name.place, f"There is a database {name} already.", "SCHEMA_ALREADY_EXISTS")


@runs(st.AlterDatabase)
def _alter(statement: st.AlterDatabase, command: Command) -> None:
    catalog, name = command.names.located_database(statement.name.parts)
    old = command.names.check_database(catalog, name, statement.name.place)
    merged = {**old.properties, **statement.clauses.get("properties", {})}
    properties = {key: value for key, value in merged.items() if value is not None}
    catalog.put_database(name, old._replace(**statement.clauses)._replace(properties=properties))


@runs(st.DropDatabase)
def _drop(statement: st.DropDatabase, command: Command) -> None:
    names, place = command.names, statement.name.place
    catalog, name = names.located_database(statement.name.parts)
    if statement.if_exists and not catalog.database(name):
        return
    names.check_database(catalog, name, place)
    if (catalog.name, name) == (CATALOG, DEFAULT_DATABASE):
        raise mistake(place, "The default database cannot be dropped.", "UNSUPPORTED_FEATURE.DROP_DATABASE")
    tables = catalog.tables(name)
    if not statement.cascades and (tables or (catalog.name == CATALOG and names.registry.names("function", name))):
        raise mistake(place, f"The database {name} is not empty. CASCADE drops what it holds.", "SCHEMA_NOT_EMPTY")
    for store in filter(None, [catalog.find(name, table) for table in tables]):
        catalog.drop(store)
    catalog.drop_database(name)


@runs(st.DescribeDatabase)
def _describe(statement: st.DescribeDatabase, command: Command) -> DataFrame:
    catalog, name = command.names.located_database(statement.name.parts)
    own = command.names.check_database(catalog, name, statement.name.place)
    rows = {"Catalog Name": catalog.name, "Namespace Name": name, "Comment": own.comment}
    rows |= {"Location": as_uri(own.location), "Owner": command.names.context.sparkUser()}
    if statement.is_extended:
        pairs = ", ".join(f"({key},{value})" for key, value in sorted(own.properties.items()))
        rows["Properties"] = pairs and f"({pairs})"
    return command.session._local(rows.items(), "info_name STRING NOT NULL, info_value STRING NOT NULL")
