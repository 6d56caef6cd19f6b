"""SHOW, DESCRIBE and EXPLAIN."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spark_core.planner import syntax as s
from spark_core.planner.parser import statements as st

from ..catalog import function_names, matching
from .running import Command, runs

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def _one_column(command: Command, title: str, values: list[str]) -> DataFrame:
    return command.session._local([(value,) for value in values], f"{title} STRING NOT NULL")


@runs(st.Show)
def _show(statement: st.Show, command: Command) -> DataFrame:
    catalog, what, pattern = command.session.catalog, statement.what, statement.pattern
    if what == "databases":
        return _one_column(command, "namespace", [own.name for own in catalog.listDatabases(pattern)])
    if what == "catalogs":
        return _one_column(command, "catalog", [own.name for own in catalog.listCatalogs(pattern)])
    named = statement.database
    database = command.names.database_named(named.parts, named.place) if named else None
    if what.endswith("functions"):
        names = function_names(command.names, "system" not in what, "user" not in what)
        return _one_column(command, "function", matching(names, pattern))
    tables = (catalog.listViews if what == "views" else catalog.listTables)(database, pattern)
    rows = [(".".join(own.namespace or ()), own.name, own.isTemporary) for own in tables]
    return command.session._local(
        rows, f"namespace STRING NOT NULL, {what[:-1]}Name STRING NOT NULL, isTemporary BOOLEAN NOT NULL"
    )


@runs(st.ShowColumns)
def _show_columns(statement: st.ShowColumns, command: Command) -> DataFrame:
    return _one_column(
        command, "col_name", command.frame(s.TableName(statement.table.parts, statement.table.place)).columns
    )


@runs(st.Describe)
def _describe(statement: st.Describe, command: Command) -> DataFrame:
    subject = s.Select(statement.subject, (s.Name(statement.column),)) if statement.column else statement.subject
    rows = [
        (own.name, own.dataType.simpleString(), own.metadata.get("comment")) for own in command.frame(subject).schema
    ]
    if not statement.column:
        return command.session._local(rows, "col_name STRING NOT NULL, data_type STRING NOT NULL, comment STRING")
    pairs = zip(("col_name", "data_type", "comment"), [own or "NULL" for own in rows[0]], strict=True)
    return command.session._local(pairs, "info_name STRING NOT NULL, info_value STRING NOT NULL")


@runs(st.Explain)
def _explain(statement: st.Explain, command: Command) -> DataFrame:
    from spark_core.planner.explaining import explain

    if isinstance(subject := statement.subject, s.Query):
        text = explain(command.frame(subject)._query(), statement.mode)
    else:
        text = f"== Physical Plan ==\nExecute {type(subject).__name__}\n"
    return command.session._local([(text,)], "plan STRING")
