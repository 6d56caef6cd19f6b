"""What a session knows by name: views, tables, functions and variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from spark_core.context import SparkContext
from spark_core.datatypes import STRING
from spark_core.errors import AnalysisException, ParseException
from spark_core.errors.depth import deep_recursion
from spark_core.errors.places import Place, at, caller
from spark_core.lexer import Tokens
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import Analysis, Catalog, mistake
from spark_core.planner.analyzer.scopes import nearest, quoted
from spark_core.planner.caching import Caches
from spark_core.planner.functions.coercion import check_count
from spark_core.planner.functions.registry import Call, Function
from spark_core.planner.terms import Literal, Term
from spark_core.sqlsettings import SqlSettings
from spark_core.storagelevel import StorageLevel

from .warehouse import CATALOG, DEFAULT_DATABASE, Warehouse

if TYPE_CHECKING:
    from .session import SparkSession

GLOBAL_DATABASE = "global_temp"
Parts = tuple[str, ...]
TableFunction = Callable[[s.Call, Analysis], Relation]
# By name: the title of its column, and its value.
SESSION_FUNCTIONS: dict[str, tuple[str, Callable[[Names], str]]] = {
    **{name: (name, lambda own: own.context.sparkUser()) for name in ("current_user", "session_user", "user")},
    **dict.fromkeys(("current_database", "current_schema"), ("current_schema", lambda own: own.database)),
    "current_catalog": ("current_catalog", lambda _: CATALOG),
    "current_path": ("current_path", lambda own: f"system.builtin,system.session,{CATALOG}.{own.database}"),
    "version": ("version", lambda own: f"{own.context.version} spark-core"),
}


def table_name(text: str) -> Parts:
    tokens = Tokens(text)
    parts = tokens.dotted_name()
    tokens.finish()
    return parts


def view_name(text: str) -> str:
    try:
        parts = table_name(text)
    except ParseException:
        message = f"{text!r} is no name for a view. Put backticks around one that has spaces or symbols."
        raise AnalysisException(at(caller(), message), "_LEGACY_ERROR_TEMP_1321") from None
    return single_name(parts, caller())


def single_name(parts: Parts, place: Place) -> str:
    if len(parts) > 1:
        raise mistake(
            place,
            f"{quoted(parts)} cannot name a temporary view, which has no database.",
            "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS",
        )
    return parts[0]


def session_name(parts: Parts) -> str | None:
    """A temporary object may be named `x`, `session.x` or `system.session.x`."""
    qualifier = tuple(part.lower() for part in parts[:-1])
    return parts[-1].lower() if qualifier in ((), ("session",), ("system", "session")) else None


class View:
    def __init__(self, parts: Parts, relation: Relation) -> None:
        self.parts = parts
        self._relation = self._qualified(relation)

    def _qualified(self, relation: Relation) -> Relation:
        columns = tuple([own._replace(qualifier=self.parts) for own in relation.columns])
        return Relation(relation.plan, columns, (relation,))

    def relation(self, names: Names) -> Relation:
        return self._relation


class Shared:
    """What all the sessions of a context have in common."""

    def __init__(self, session: SparkSession) -> None:
        self.caches = Caches(session.sparkContext)
        self.views: dict[str, View] = {}
        self.warehouse = Warehouse(session.conf._pairs["spark.sql.warehouse.dir"])


class Overlay:
    """A catalog that answers as another does, for a subclass to change one answer."""

    def __init__(self, below: Catalog) -> None:
        self._below, self.settings = below, below.settings
        self.function, self.table_function = below.function, below.table_function

    def table(self, parts: Parts, place: Place) -> Relation:
        return self._below.table(parts, place)

    def variable(self, parts: Parts) -> Term | None:
        return self._below.variable(parts)


class Names:
    """The analyzer's `Catalog`. The keys of its dicts are in lower case."""

    def __init__(self, session: SparkSession) -> None:
        self.context: SparkContext = session.sparkContext
        self._conf = session.conf
        shared: Shared = vars(self.context).setdefault("_sql", Shared(session))
        self.caches, self.global_views, self.warehouse = shared.caches, shared.views, shared.warehouse
        self.database: str = DEFAULT_DATABASE
        self.views: dict[str, View] = {}
        self.functions: dict[str, Function] = {}
        self.table_functions: dict[str, TableFunction] = {}
        self.variables: dict[str, Literal] = {}

    @property
    def settings(self) -> SqlSettings:
        return self._conf._settings

    def analysis(self, parameters: Mapping[str | int, s.Expression] | None = None) -> Analysis:
        return Analysis(self, self.settings, parameters or {}, {}, {})

    def _views_for(self, parts: Parts) -> dict[str, View]:
        if len(parts) == 2 and parts[0].lower() == GLOBAL_DATABASE:
            return self.global_views
        return self.views if session_name(parts) else {}

    def view(self, parts: Parts) -> View | None:
        """A temporary one."""
        return self._views_for(parts).get(parts[-1].lower())

    def add_view(self, view: View, replaces: bool) -> None:
        if old := self.view(view.parts):
            if not replaces:
                message = f"There is a temporary view {quoted(view.parts)} already. Replace it, or drop it first."
                raise AnalysisException(at(caller(), message), "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")
            if old._relation.plan is not view._relation.plan:
                self.drop_view(view.parts)
        self._views_for(view.parts)[view.parts[-1].lower()] = view

    def drop_view(self, parts: Parts) -> bool:
        view = self._views_for(parts).pop(parts[-1].lower(), None)
        if view:
            self.caches.remove(view._relation)
        return view is not None

    def database_named(self, parts: Parts | None, place: Place = None) -> str:
        """The current one for None. Raises if there is none."""
        name = self.database if parts is None else ".".join(parts).lower().removeprefix(f"{CATALOG}.")
        if name != GLOBAL_DATABASE and name not in self.warehouse.databases():
            raise mistake(place, f"There is no database {quoted([name])}.", "SCHEMA_NOT_FOUND")
        return name

    def located(self, parts: Parts) -> tuple[str, str]:
        """The database and the name of a table in the warehouse."""
        database = ".".join(parts[:-1]).lower().removeprefix(f"{CATALOG}.")
        return database or self.database, parts[-1].lower()

    def find_table(self, parts: Parts) -> Relation | None:
        view = self.view(parts)
        with deep_recursion:
            return view.relation(self) if view else self.warehouse.table(*self.located(parts), self.settings)

    def table(self, parts: Parts, place: Place) -> Relation:
        if relation := self.find_table(parts):
            return relation
        known = [*self.views, *[f"{GLOBAL_DATABASE}.{name}" for name in self.global_views]]
        near = nearest(parts[-1], [*known, *self.warehouse.tables(self.database)])
        advice = f" The nearest names are {', '.join(near)}." * bool(near)
        raise mistake(place, f"There is no table or view {quoted(parts)}.{advice}", "TABLE_OR_VIEW_NOT_FOUND")

    def is_cached(self, parts: Parts) -> bool:
        return self.caches.level_of(self.table(parts, caller())) != StorageLevel.NONE

    def function(self, name: str) -> Function | None:
        if name in self.functions or name not in SESSION_FUNCTIONS:
            return self.functions.get(name)
        title, value = SESSION_FUNCTIONS[name]

        def bind(call: Call) -> Term:
            check_count(call, 0)
            return Literal(value(self), STRING)

        return Function(bind, lambda *_: f"{title}()")

    def table_function(self, call: s.Call, analysis: Analysis) -> Relation | None:
        function = call.table_function or self.table_functions.get(call.name)
        return function(call, analysis) if function else None

    def variable(self, parts: Parts) -> Term | None:
        return self.variables.get(session_name(parts) or "")
