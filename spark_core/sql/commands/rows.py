"""INSERT, UPDATE, DELETE and MERGE."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spark_core.datatypes import StructField
from spark_core.planner import syntax as s
from spark_core.planner.parser import changes as st

from ..column import Column
from ..warehouse import saving
from ..warehouse.assignment import column_named, default_of, is_default
from .running import Command, runs
from .tables import values_of

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def _with_defaults(query: s.Query, fields: Sequence[StructField]) -> s.Query:
    def filled(row: tuple[s.Expression, ...]) -> tuple[s.Expression, ...]:
        return tuple(
            [
                default_of(fields[at])._expression if at < len(fields) and is_default(own) else own
                for at, own in enumerate(row)
            ]
        )

    if isinstance(query, s.Values):
        return query.but(rows=tuple(map(filled, query.rows)))
    return query.but(items=filled(query.items)) if isinstance(query, s.Select) and not query.child else query


@runs(st.Insert)
def _insert(statement: st.Insert, command: Command) -> None:
    store = command.names.store(statement.name.parts, statement.name.place)
    for name in statement.partition:
        column_named(store.definition.schema, name, store.definition.partition_names)
    partition, columns = values_of(statement.partition, command), statement.columns
    if statement.if_not_exists and store.partitions(partition):
        return
    rows = command.frame(_with_defaults(statement.query, saving.filled_columns(store, partition, columns)))
    if statement.replaced:
        rows = saving.fitted(store, rows, partition, columns, statement.is_by_name)
        store.overwrite_where(rows, Column(statement.replaced), {})
    else:
        saving.insert(store, rows, statement.overwrites, {}, partition, columns, statement.is_by_name)


@runs(st.InsertDirectory)
def _insert_directory(statement: st.InsertDirectory, command: Command) -> None:
    command.frame(statement.query).write.format(statement.provider).options(**statement.options).mode(
        "overwrite"
    ).save()


@runs(st.Change)
def _change(statement: st.Change, command: Command) -> DataFrame | None:
    from ..lakehouse.changes import as_frame, change

    store = command.names.store(statement.name.parts, statement.name.place)
    return as_frame(command.session, {"affected": change(store, statement.alias, statement.clause, command.parameters)})


@runs(st.Merge)
def _merge(statement: st.Merge, command: Command) -> DataFrame | None:
    from ..lakehouse.changes import as_frame, merge

    store, source = command.names.store(statement.name.parts, statement.name.place), command.frame(statement.source)
    condition = Column(statement.condition)
    counts = merge(store, statement.alias, source, condition, statement.clauses, statement.evolves, command.parameters)
    return as_frame(command.session, counts)
