"""Statements about views and caches."""

from __future__ import annotations

from collections.abc import Iterator

from spark_core.datatypes import StructType
from spark_core.errors import IllegalArgumentException
from spark_core.planner import syntax as s
from spark_core.planner.analyzer.context import mistake
from spark_core.planner.analyzer.names import own_name
from spark_core.planner.analyzer.scopes import quoted
from spark_core.planner.parser import statements as st
from spark_core.planner.parser.tables import CreateSourceView
from spark_core.storagelevel import StorageLevel

from ..names import Names, Parts, View, single_name
from ..warehouse import CATALOG, GLOBAL_DATABASE
from ..warehouse.definitions import VIEW, Definition
from ..warehouse.stores import already_exists
from ..warehouse.views import QueryView, StoredView
from .running import Command, runs


def _temporary_name(name: st.Named, is_global: bool) -> Parts:
    return (*[GLOBAL_DATABASE] * is_global, single_name(name.parts, name.place))


def _stores_read(view: QueryView, names: Names) -> Iterator[Parts]:
    for parts in view.tables:
        if store := names.find_store(parts):
            yield store.parts
            yield from _stores_read(store.view(), names) if isinstance(store, StoredView) else ()


def _check_storable(statement: st.CreateView, parts: Parts, names: Names) -> QueryView:
    view, query, place = QueryView(parts, statement, {}, names), statement.query, statement.name.place
    temporary = [*filter(names.view, view.tables), *[(own,) for own in view.functions if own in names.functions]]
    if temporary:
        message = f"A stored view cannot read {quoted(temporary[0])}, which ends with the session."
        raise mistake(place, message, "INVALID_TEMP_OBJ_REFERENCE")
    if parts in _stores_read(view, names):
        raise view.cycle()
    items = query.items if isinstance(query, s.Select) and not statement.columns else ()
    if any(isinstance(own, s.Call) and not own_name(own) for own in items):
        raise mistake(place, "Give each computed column of the view a name.", "CREATE_PERMANENT_VIEW_WITHOUT_ALIAS")
    return view


@runs(st.CreateView)
def create_view(statement: st.CreateView, command: Command) -> None:
    names, place = command.names, statement.name.place
    if statement.is_temporary:
        parts = _temporary_name(statement.name, statement.is_global)
        return names.add_view(QueryView(parts, statement, command.parameters, names), statement.replaces)
    catalog, database, name = names.located(statement.name.parts)
    names.check_database(catalog, database, place)
    if catalog.name != CATALOG or names.catalog != CATALOG:
        raise mistake(place, f"Views are made and kept in {CATALOG} alone.", "MISSING_CATALOG_ABILITY.VIEWS")
    with catalog.claim(database, name):
        if (old := catalog.find(database, name)) and statement.if_not_exists:
            return None
        if old and not statement.replaces:
            raise already_exists(old.parts)
        if old and old.definition.kind != VIEW:
            raise mistake(place, f"{quoted(old.parts)} is a table, not a view.", "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE")
        view = _check_storable(statement, (CATALOG, database, name), names)
        definition = Definition(
            VIEW, view.relation(names).schema, comment=statement.comment, properties=statement.properties or {}
        )
        definition = definition._replace(text=statement.text, home=names.database, read_names=view.read_names)
        return catalog.create(database, name, definition, None, old, statement.replaces)


@runs(CreateSourceView)
def _create_source_view(statement: CreateSourceView, command: Command) -> None:
    own = Definition(**statement.clauses)
    schema: StructType | None = own.schema if len(own.schema) else None
    rows = command.session.read.options(**own.options).load(own.location or None, own.provider, schema)
    command.names.add_view(
        View(_temporary_name(statement.name, statement.is_global), rows._relation), statement.replaces
    )


@runs(st.Cache)
def _cache(statement: st.Cache, command: Command) -> None:
    name, level = statement.name, getattr(StorageLevel, (statement.level or "MEMORY_AND_DISK_DESER").upper(), None)
    if not isinstance(level, StorageLevel):
        raise IllegalArgumentException(f"{statement.level} is no storage level.", "INVALID_STORAGE_LEVEL")
    if statement.query:
        relation = command.frame(statement.query)._relation
        command.names.add_view(View((single_name(name.parts, name.place),), relation), False)
    rows = command.frame(s.TableName(name.parts, name.place)).persist(level)
    if not statement.is_lazy:
        rows.count()


@runs(st.Uncache)
def _uncache(statement: st.Uncache, command: Command) -> None:
    names, name = command.names, statement.name
    if name is None:
        names.caches.clear()
    elif not statement.if_exists or names.find_table(name.parts):
        names.caches.remove(names.table(name.parts, name.place))
