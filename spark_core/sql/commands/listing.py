"""SHOW and EXPLAIN."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from spark_core.planner import syntax as s
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.parser import statements as st

from ..catalog import function_names, matching
from .describing import information
from .running import Command, runs

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def _one_column(command: Command, title: str, values: list[str]) -> DataFrame:
    return command.session._local([(value,) for value in values], f"{title} STRING NOT NULL")


@runs(st.Show)
def _show(statement: st.Show, command: Command) -> DataFrame:
    catalog, what, pattern = command.session.catalog, statement.what, statement.pattern
    names, named = command.names, statement.database or st.Named((), None)
    if what == "current":
        return command.session._local(
            [(names.catalog, names.database)], "catalog STRING NOT NULL, namespace STRING NOT NULL"
        )
    if what == "databases":
        return _one_column(command, "namespace", matching(names.located_database(named.parts)[0].databases(), pattern))
    if what == "catalogs":
        return _one_column(command, "catalog", [own.name for own in catalog.listCatalogs(pattern)])
    if what.endswith("functions"):
        database = names.database_named(named.parts, named.place)[1]
        return _one_column(
            command, "function", function_names(names, database, pattern, "system" not in what, "user" not in what)
        )
    tables = (catalog.listViews if what == "views" else catalog.listTables)(quoted(named.parts) or None, pattern)
    rows: list[tuple[Any, ...]] = [(".".join(own.namespace or ()), own.name, own.isTemporary) for own in tables]
    schema = (
        f"namespace STRING NOT NULL, {what.split()[0].rstrip('s')}Name STRING NOT NULL, isTemporary BOOLEAN NOT NULL"
    )
    if what == "table extended":
        rows = [
            (*row, information(names, (*filter(None, [own.catalog, own.database]), own.name)))
            for row, own in zip(rows, tables, strict=True)
        ]
        schema += ", information STRING NOT NULL"
    return command.session._local(rows, schema)


@runs(st.ShowColumns)
def _show_columns(statement: st.ShowColumns, command: Command) -> DataFrame:
    return _one_column(
        command, "col_name", command.frame(s.TableName(statement.table.parts, statement.table.place)).columns
    )


@runs(st.Explain)
def _explain(statement: st.Explain, command: Command) -> DataFrame:
    from spark_core.planner.explaining import explain

    if isinstance(subject := statement.subject, s.Query):
        text = explain(command.frame(subject)._query(), statement.mode)
    else:
        text = f"== Physical Plan ==\nExecute {type(subject).__name__}\n"
    return command.session._local([(text,)], "plan STRING")
