"""Statements that create, alter and drop tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from spark_core.datatypes import DataType, StructField
from spark_core.errors import AnalysisException
from spark_core.planner import syntax as s
from spark_core.planner.analyzer.context import mistake
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.parser import tables as st
from spark_core.planner.parser.statements import CreateView, Drop, Named

from ..names import View, single_name
from ..warehouse.assignment import column_named, default_of
from ..warehouse.definitions import EXTERNAL, VIEW, Definition, declared_type
from ..warehouse.folders import FolderStore
from ..warehouse.saving import create_table
from ..warehouse.stores import Partition, Store, absolute
from .running import Command, runs
from .views import create_view

if TYPE_CHECKING:
    from ..dataframe import DataFrame

F = TypeVar("F", bound=Callable[..., Any])
_VERBS: dict[str, tuple[Callable[..., DataFrame | None], bool]] = {}


def verb(name: str, takes_views: bool = False) -> Callable[[F], F]:
    """Declares `action(command, store, *arguments)` for an `OnTable`."""

    def declare(action: F) -> F:
        _VERBS[name] = action, takes_views
        return action

    return declare


@runs(st.OnTable)
def _on_table(statement: st.OnTable, command: Command) -> DataFrame | None:
    names, name, arguments = command.names, statement.name, statement.arguments
    if (view := names.view(name.parts)) and statement.verb == "rename":
        new = (*view.parts[:-1], single_name(arguments[0].parts, name.place))
        names.add_view(View(new, view.relation(names)), False)
        del names.views_for(name.parts)[name.parts[-1].lower()]
        return None
    if view and statement.verb == "requery":
        view_name, is_global = Named(name.parts[-1:], name.place), len(view.parts) > 1
        return create_view(CreateView(view_name, None, arguments[0], arguments[1], True, True, is_global), command)
    action, takes_views = _VERBS[statement.verb]
    return action(command, names.store(name.parts, name.place, takes_views), *arguments)


@runs(st.CreateTable)
def _create(statement: st.CreateTable, command: Command) -> None:
    names, name, definition = command.names, statement.name, Definition(**statement.clauses)
    if like := statement.like:
        own = Definition() if names.view(like.parts) else names.store(like.parts, like.place, True).definition
        copied = {
            key: getattr(own, key) for key in ("provider", "options", "partition_by", "buckets", "bucket_by", "sort_by")
        }
        definition = Definition(**{**copied, **statement.clauses, "schema": names.table(like.parts, like.place).schema})
    command.session.range(0).select([default_of(field) for field in definition.schema])  # finds their mistakes now
    rows = command.frame(statement.query) if statement.query else None
    create_table(command.session, name.parts, definition, rows, statement.mode, name.place)


@runs(Drop)
def _drop(statement: Drop, command: Command) -> None:
    names, name = command.names, statement.name
    if names.drop_view(name.parts):
        return
    if not (store := names.find_store(name.parts)) or not store.catalog:
        if not statement.if_exists:
            raise mistake(name.place, f"There is no table or view {quoted(name.parts)}.", "TABLE_OR_VIEW_NOT_FOUND")
    elif statement.is_view and store.definition.kind != VIEW:
        raise mistake(name.place, f"{quoted(name.parts)} is a table. Use DROP TABLE.", "WRONG_COMMAND_FOR_OBJECT_TYPE")
    else:
        store.catalog.drop(store, statement.purges)


@runs(st.Refresh)
def _refresh(statement: st.Refresh, command: Command) -> None:
    if isinstance(statement.subject, str):
        command.names.refresh_path(statement.subject)
    else:
        command.session.catalog.refreshTable(quoted(statement.subject.parts))


def values_of(partition: st.Partition, command: Command) -> Partition:
    """Those that it gives."""
    given = {name: value for name, value in partition.items() if value is not None}
    row = command.frame(s.Select(None, tuple(given.values()))).collect()[0] if given else ()
    return dict(zip(given, row, strict=True))


def whole_values_of(partition: st.Partition, command: Command) -> Partition:
    """For statements that remove rows, where a column without a value must not stand for all."""
    if None in partition.values():
        raise AnalysisException(
            "Each column in this PARTITION needs a value.", "INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE"
        )
    return values_of(partition, command)


def _folders(store: Store, action: str) -> FolderStore:
    return store if isinstance(store, FolderStore) else store.refuse(action)


@verb("rename", takes_views=True)
def _rename(command: Command, store: Store, new: Named) -> None:
    catalog, database, name = command.names.located(
        new.parts if len(new.parts) > 1 else (*store.parts[:-1], *new.parts)
    )
    if not store.catalog or catalog.name != store.catalog.name:
        store.refuse("move to another catalog")
    command.names.check_database(catalog, database, new.place)
    catalog.rename(store, database, name)


@verb("requery", takes_views=True)
def _requery(command: Command, store: Store, query: s.Query, text: str) -> None:
    own = store.definition
    create_view(
        CreateView(
            Named(store.parts, None), None, query, text, True, comment=own.comment, properties=dict(own.properties)
        ),
        command,
    )


@verb("describe", takes_views=True)
def _describe(_command: Command, store: Store, comment: str | None, properties: dict[str, str | None]) -> None:
    store.describe(comment, properties)


@verb("move")
def _move(_command: Command, store: Store, location: str) -> None:
    """The files at the new place are the user's, so a DROP must not remove them."""
    _folders(store, "SET LOCATION").forget()
    store.redefine(location=absolute(location), kind=EXTERNAL, unlisted=[])


@verb("add columns")
def _add_columns(_command: Command, store: Store, fields: list[StructField]) -> None:
    if any("CURRENT_DEFAULT" in field.metadata for field in fields):
        store.refuse("DEFAULT for an added column")
    store.add_columns(fields)


@verb("comment column")
def _comment_column(_command: Command, store: Store, name: str, comment: str) -> None:
    store.comment_column(column_named(store.definition.schema, name).name, comment)


@verb("retype column")
def _retype_column(_command: Command, store: Store, name: str, kind: DataType) -> None:
    if declared_type(field := column_named(store.definition.schema, name)) != kind:
        store.retype_column(field.name, kind)


@verb("rename column")
def _rename_column(_command: Command, store: Store, name: str, new_name: str) -> None:
    store.rename_column(column_named(store.definition.schema, name).name, new_name)


@verb("drop columns")
def _drop_columns(_command: Command, store: Store, if_exists: bool, names: Sequence[str]) -> None:
    schema = store.definition.schema
    wanted = [name for name in names if not if_exists or name.lower() in map(str.lower, schema.names)]
    store.drop_columns([column_named(schema, name).name for name in wanted])


@verb("add partitions")
def _add_partitions(command: Command, store: Store, if_not_exists: bool, partitions: list[st.Partition]) -> None:
    for values in [values_of(own, command) for own in partitions]:
        if not (if_not_exists and store.partitions(values)):
            _folders(store, "ADD PARTITION").add_partition(values)


@verb("drop partitions")
def _drop_partitions(command: Command, store: Store, if_exists: bool, partitions: list[st.Partition]) -> None:
    for values in [whole_values_of(own, command) for own in partitions]:
        if not if_exists or store.partitions(values):
            _folders(store, "DROP PARTITION").drop_partition(values)


@verb("rename partition")
def _rename_partition(command: Command, store: Store, old: st.Partition, new: st.Partition) -> None:
    _folders(store, "RENAME PARTITION").rename_partition(values_of(old, command), values_of(new, command))


@verb("repair")
def _repair(_command: Command, store: Store) -> None:
    _folders(store, "REPAIR").recover_partitions()


@verb("truncate")
def _truncate(command: Command, store: Store, partition: st.Partition) -> None:
    store.overwrite(None, whole_values_of(partition, command), {})


@verb("analyze")
def _analyze(command: Command, store: Store, skips_rows: bool) -> None:
    """The figures are only shown, as the planner takes its own from the files."""
    text = f"{store.scan(command.names.settings).nbytes} bytes"
    rows = "" if skips_rows else f", {command.frame(s.Analyzed(store.relation())).count()} rows"
    store.redefine(statistics=text + rows)
