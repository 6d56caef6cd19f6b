"""Statements about temporary views and caches."""

from __future__ import annotations

from spark_core.errors import IllegalArgumentException
from spark_core.errors.places import Place
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import mistake
from spark_core.planner.analyzer.scopes import new_output, quoted
from spark_core.planner.parser import statements as st
from spark_core.storagelevel import StorageLevel

from ..names import GLOBAL_DATABASE, Names, Overlay, Parts, View, single_name
from .running import Command, Parameters, runs


class _Recording(Overlay):
    def __init__(self, names: Names) -> None:
        super().__init__(names)
        self.tables: dict[Parts, Relation] = {}

    def table(self, parts: Parts, place: Place) -> Relation:
        self.tables[parts] = super().table(parts, place)
        return self.tables[parts]


class QueryView(View):
    """A view made in SQL. It follows the tables that it names, and keeps its first columns and settings."""

    def __init__(self, parts: Parts, statement: st.CreateTempView, parameters: Parameters, names: Names) -> None:
        self.parts, self._statement, self._parameters, self._settings = parts, statement, parameters, names.settings
        self._is_being_read = False
        relation, place = self._analyzed(names), statement.name.place
        self._read = [own.name for own in relation.columns]
        self._shown = statement.columns or tuple([(name, None) for name in self._read])
        if len(self._shown) != len(self._read):
            problem = "TOO_MANY_DATA_COLUMNS" if len(self._shown) < len(self._read) else "NOT_ENOUGH_DATA_COLUMNS"
            message = f"The view names {len(self._shown)} columns, and its query has {len(self._read)}."
            raise mistake(place, message, f"CREATE_VIEW_COLUMN_ARITY_MISMATCH.{problem}")
        if len({name.lower() for name, _ in self._shown}) < len(self._shown):
            raise mistake(place, "Two columns of the view have the same name.", "COLUMN_ALREADY_EXISTS")
        if (old := names.view(parts)) and any(names.view(own) is old for own in self._tables):
            raise self._cycle()
        self._relation = self._named(relation)

    def _cycle(self) -> Exception:
        return mistake(self._statement.name.place, f"The view {quoted(self.parts)} reads itself.", "RECURSIVE_VIEW")

    def _analyzed(self, names: Names) -> Relation:
        recording = _Recording(names)
        analysis = names.analysis(self._parameters).but(catalog=recording, settings=self._settings)
        relation = analysis.relation(self._statement.query)
        self._tables = recording.tables
        return relation

    def _named(self, relation: Relation) -> Relation:
        columns, taken = [], dict[str, int]()
        for name, (shown, comment) in zip(self._read, self._shown, strict=True):
            number = taken[name.lower()] = taken.get(name.lower(), -1) + 1
            if number >= len(matches := relation.by_name.get(name.lower(), [])):
                self._tables = {(): relation}  # matches no table, so the next use looks again
                message = f"The view {quoted(self.parts)} has lost its column {quoted([name])}. Create it again."
                raise mistake(self._statement.name.place, message, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE")
            own = matches[number]
            columns.append(new_output(shown, own.attribute, own.metadata if comment is None else {"comment": comment}))
        return self._qualified(relation.but(columns=tuple(columns)))

    def relation(self, names: Names) -> Relation:
        if self._is_being_read:
            raise self._cycle()
        self._is_being_read = True
        try:
            if any(not parts or names.find_table(parts) is not known for parts, known in self._tables.items()):
                self._relation = self._named(self._analyzed(names))
        finally:
            self._is_being_read = False
        return self._relation


@runs(st.CreateTempView)
def _create_view(statement: st.CreateTempView, command: Command) -> None:
    parts = (*[GLOBAL_DATABASE] * statement.is_global, single_name(statement.name.parts, statement.name.place))
    command.names.add_view(QueryView(parts, statement, command.parameters, command.names), statement.replaces)


@runs(st.DropView)
def _drop_view(statement: st.DropView, command: Command) -> None:
    if not command.names.drop_view(statement.name.parts) and not statement.if_exists:
        command.names.table(statement.name.parts, statement.name.place)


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
