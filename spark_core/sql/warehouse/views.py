"""Views that are made in SQL, temporary or stored. They follow the tables that they name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from spark_core.errors.places import Place
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import mistake
from spark_core.planner.analyzer.scopes import new_output, quoted
from spark_core.planner.functions.registry import Function
from spark_core.planner.parser import parse_query
from spark_core.planner.parser import statements as st

from ..names import Names, Overlay, Parts, View
from .definitions import Definition
from .stores import Store

if TYPE_CHECKING:
    from ..dataframe import DataFrame


class Recording(Overlay):
    """Notes the tables that are read. With a `home`, bare names are tables of that database."""

    def __init__(self, names: Names, home: Parts) -> None:
        super().__init__(names)
        self._home = home
        self.tables: dict[Parts, Relation] = {}
        self.functions: set[str] = set()
        self.function = self._function

    def _function(self, name: str) -> Function | None:
        self.functions.add(name)
        return self._below.function(name)

    def table(self, parts: Parts, place: Place) -> Relation:
        whole = (*self._home, *parts) if len(parts) == 1 else parts
        self.tables[whole] = super().table(whole, place)
        return self.tables[whole]


class QueryView(View):
    """It keeps its first columns and settings."""

    def __init__(
        self,
        parts: Parts,
        statement: st.CreateView,
        parameters: Mapping[str | int, s.Expression],
        names: Names,
        home: Parts = (),
        read_names: Sequence[str] = (),
    ) -> None:
        self.parts, self._statement, self._parameters, self._settings = parts, statement, parameters, names.settings
        self._is_being_read, self._home = False, home
        relation, place = self._analyzed(names), statement.name.place
        self.read_names = read_names or [own.name for own in relation.columns]
        self._shown = statement.columns or tuple([(name, None) for name in self.read_names])
        if (shown := len(self._shown)) != (read := len(self.read_names)):
            problem = "TOO_MANY_DATA_COLUMNS" if shown < read else "NOT_ENOUGH_DATA_COLUMNS"
            message = f"The view names {shown} columns, and its query has {read}."
            raise mistake(place, message, f"CREATE_VIEW_COLUMN_ARITY_MISMATCH.{problem}")
        if len({name.lower() for name, _ in self._shown}) < shown:
            raise mistake(place, "Two columns of the view have the same name.", "COLUMN_ALREADY_EXISTS")
        if (old := names.view(parts)) and any(names.view(own) is old for own in self.tables):
            raise self.cycle()
        self._relation = self._named(relation)

    def cycle(self) -> Exception:
        return mistake(self._statement.name.place, f"The view {quoted(self.parts)} reads itself.", "RECURSIVE_VIEW")

    def _analyzed(self, names: Names) -> Relation:
        recording = Recording(names, self._home)
        analysis = names.analysis(self._parameters).but(catalog=recording, settings=self._settings)
        relation = analysis.relation(self._statement.query)
        self.tables, self.functions = recording.tables, recording.functions
        return relation

    def _named(self, relation: Relation) -> Relation:
        columns, taken = [], dict[str, int]()
        for name, (shown, comment) in zip(self.read_names, self._shown, strict=True):
            number = taken[name.lower()] = taken.get(name.lower(), -1) + 1
            if number >= len(matches := relation.by_name.get(name.lower(), [])):
                self.tables = {(): relation}  # matches no table, so the next use looks again
                message = f"The view {quoted(self.parts)} has lost its column {quoted([name])}. Create it again."
                raise mistake(self._statement.name.place, message, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE")
            own = matches[number]
            columns.append(new_output(shown, own.attribute, own.metadata if comment is None else {"comment": comment}))
        return self._qualified(relation.but(columns=tuple(columns)))

    def relation(self, names: Names) -> Relation:
        if self._is_being_read:
            raise self.cycle()
        self._is_being_read = True
        try:
            if any(not parts or names.find_table(parts) is not known for parts, known in self.tables.items()):
                self._relation = self._named(self._analyzed(names))
        finally:
            self._is_being_read = False
        return self._relation


class StoredView(Store):
    def view(self) -> QueryView:
        own, names = self.definition, self.session._names
        known, view = names.stored_views.get(self.parts, (None, None))
        if view is None or known != own:
            columns = tuple([(field.name, field.metadata.get("comment")) for field in own.schema])
            statement = st.CreateView(st.Named(self.parts, None), columns, parse_query(own.text), own.text)
            view = QueryView(self.parts, statement, {}, names, (self.parts[0], own.home), own.read_names)
            names.stored_views[self.parts] = own, view
        return view

    def relation(self) -> Relation:
        return self.view().relation(self.session._names)

    def forget(self) -> None:
        names = self.session._names
        if known := names.stored_views.pop(self.parts, None):
            names.caches.remove(known[1]._relation)

    def changed(self) -> None:
        pass

    def create(self, rows: DataFrame | None, replaces: bool) -> Definition:
        return self.definition
