"""What a session knows by name: views, tables, functions and variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from spark_core.context import SparkContext
from spark_core.datatypes import STRING
from spark_core.errors import AnalysisException, ParseException
from spark_core.errors.depth import deep_recursion
from spark_core.errors.places import Place, at, caller
from spark_core.lexer import Tokens
from spark_core.planner import plans as p
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Relation
from spark_core.planner.analyzer.context import Analysis, Catalog, mistake
from spark_core.planner.analyzer.scopes import nearest, quoted
from spark_core.planner.caching import Caches
from spark_core.planner.functions import find_function
from spark_core.planner.functions.coercion import check_count
from spark_core.planner.functions.registry import Call, Function
from spark_core.planner.terms import Literal, Term
from spark_core.sources.paths import local_path
from spark_core.sqlsettings import SqlSettings
from spark_core.storagelevel import StorageLevel

from .warehouse import CATALOG, DEFAULT_DATABASE, GLOBAL_DATABASE
from .warehouse.registry import Registry

if TYPE_CHECKING:
    from .session import SparkSession
    from .warehouse.definitions import Database, Definition
    from .warehouse.stores import Store, Tables
    from .warehouse.views import QueryView

Parts = tuple[str, ...]
TableFunction = Callable[[s.Call, Analysis], Relation]
# By name: the title of its column, and its value.
SESSION_FUNCTIONS: dict[str, tuple[str, Callable[[Names], str]]] = {
    **{name: (name, lambda own: own.context.sparkUser()) for name in ("current_user", "session_user", "user")},
    **dict.fromkeys(("current_database", "current_schema"), ("current_schema", lambda own: own.database)),
    "current_catalog": ("current_catalog", lambda own: own.catalog),
    "current_path": ("current_path", lambda own: f"system.builtin,system.session,{own.catalog}.{own.database}"),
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
        self.location = session.conf._pairs["spark.sql.warehouse.dir"]
        persists = session.conf._pairs.get("spark.sql.catalogImplementation") == "hive"
        self.registry = Registry(local_path(self.location) if persists else None)
        # Each with what it was made from.
        self.relations: dict[tuple[Parts, str], tuple[Any, Relation]] = {}
        self.stored_views: dict[Parts, tuple[Definition, QueryView]] = {}


class Overlay:
    """A catalog that answers as another does, for a subclass to change one answer."""

    def __init__(self, below: Catalog) -> None:
        self._below, self.settings = below, below.settings
        self.function, self.table_function, self.table_with = below.function, below.table_function, below.table_with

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
        self.caches, self.global_views, self.registry = shared.caches, shared.views, shared.registry
        self.relations, self.stored_views = shared.relations, shared.stored_views
        self._session, self._location = session, shared.location
        self._catalogs: dict[str, tuple[dict[str, str], Tables]] = {}
        self.catalog: str = self.settings.pairs.get("spark.sql.defaultCatalog", CATALOG)
        self.database: str = DEFAULT_DATABASE
        self.views: dict[str, View] = {}
        self.functions: dict[str, Function] = {}
        self.table_functions: dict[str, TableFunction] = {}
        self.stored_routines: dict[tuple[str, str], Function | TableFunction] = {}
        self.variables: dict[str, Literal] = {}

    @property
    def settings(self) -> SqlSettings:
        return self._conf._settings

    def analysis(self, parameters: Mapping[str | int, s.Expression] | None = None) -> Analysis:
        return Analysis(self, self.settings, parameters or {}, {}, {})

    def views_for(self, parts: Parts) -> dict[str, View]:
        if len(parts) == 2 and parts[0].lower() == GLOBAL_DATABASE:
            return self.global_views
        return self.views if session_name(parts) else {}

    def view(self, parts: Parts) -> View | None:
        """A temporary one."""
        return self.views_for(parts).get(parts[-1].lower())

    def add_view(self, view: View, replaces: bool) -> None:
        if old := self.view(view.parts):
            if not replaces:
                message = f"There is a temporary view {quoted(view.parts)} already. Replace it, or drop it first."
                raise AnalysisException(at(caller(), message), "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")
            if old._relation.plan is not view._relation.plan:
                self.drop_view(view.parts)
        self.views_for(view.parts)[view.parts[-1].lower()] = view

    def drop_view(self, parts: Parts) -> bool:
        view = self.views_for(parts).pop(parts[-1].lower(), None)
        if view:
            self.caches.remove(view._relation)
        return view is not None

    def catalog_names(self) -> list[str]:
        keys = [key.split(".") for key in self.settings.pairs if key.startswith("spark.sql.catalog.")]
        return sorted({CATALOG, *[key[3] for key in keys if len(key) == 4]})

    def catalog_named(self, name: str) -> Tables:
        if name not in self.catalog_names():
            raise AnalysisException(f"There is no catalog {name}. Set spark.sql.catalog.{name}.", "CATALOG_NOT_FOUND")
        if name == CATALOG:
            from .warehouse.session_catalog import SessionCatalog

            return SessionCatalog(self._session, self.registry, self._location)
        from .lakehouse.iceberg_catalog import IcebergCatalog

        key = f"spark.sql.catalog.{name}"
        own = {k.removeprefix(key)[1:]: v for k, v in self.settings.pairs.items() if f"{k}.".startswith(f"{key}.")}
        if name not in self._catalogs or self._catalogs[name][0] != own:
            self._catalogs[name] = own, IcebergCatalog(self._session, name, own)
        return self._catalogs[name][1]

    def located_database(self, parts: Parts) -> tuple[Tables, str]:
        """The current one for no parts. It need not exist."""
        first = CATALOG if parts and parts[0].lower() == CATALOG else parts[0] if parts else ""
        is_named = first in self.catalog_names() and (len(parts) > 1 or first != CATALOG)
        catalog = self.catalog_named(first if is_named else self.catalog)
        name = ".".join(parts[is_named:]) if parts else self.database
        return catalog, name.lower() if catalog.name == CATALOG else name

    def check_database(self, catalog: Tables, name: str, place: Place = None) -> Database:
        if not (found := catalog.database(name)):
            raise mistake(place, f"There is no database {quoted([catalog.name, name])}.", "SCHEMA_NOT_FOUND")
        return found

    def database_named(self, parts: Parts, place: Place = None) -> tuple[Tables, str]:
        """Raises if there is none."""
        catalog, name = self.located_database(parts)
        if name != GLOBAL_DATABASE:
            self.check_database(catalog, name, place)
        return catalog, name

    def use(self, parts: Parts, place: Place = None) -> None:
        if len(parts) == 1 and parts[0] in self.catalog_names():
            if parts[0] != self.catalog:
                self.catalog, self.database = parts[0], DEFAULT_DATABASE
        else:
            catalog, self.database = self.database_named(parts, place)
            self.catalog = catalog.name

    def located(self, parts: Parts) -> tuple[Tables, str, str]:
        """The catalog, the database and the name of a stored table or function."""
        catalog, database = self.located_database(parts[:-1])
        return catalog, database, parts[-1].lower() if catalog.name == CATALOG else parts[-1]

    def path_store(self, parts: Parts, definition: Definition | None = None) -> Store | None:
        """For a name such as parquet.`/data/orders`. The table need not exist."""
        from spark_core.formats import MODULES

        from .warehouse.definitions import EXTERNAL, Definition
        from .warehouse.session_catalog import open_store
        from .warehouse.stores import absolute

        if len(parts) != 2 or (provider := parts[0].lower()) not in {*MODULES, "delta", "iceberg"} - {"jdbc"}:
            return None
        if "/" not in parts[1] and (parts[0] in self.catalog_names() or self.registry.get("database", "", provider)):
            return None
        own = (definition or Definition())._replace(kind=EXTERNAL, provider=provider, location=absolute(parts[1]))
        return open_store(self._session, parts, own)

    def find_store(self, parts: Parts) -> Store | None:
        if store := self.path_store(parts):
            return store if store.exists() else None
        catalog, database, name = self.located(parts)
        return catalog.find(database, name)

    def store(self, parts: Parts, place: Place, may_be_view: bool = False) -> Store:
        store = None if self.view(parts) else self.find_store(parts)
        if self.view(parts) or (store and store.definition.text and not may_be_view):
            message = f"{quoted(parts)} is a view, and this needs a table."
            raise mistake(place, message, "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE")
        if not store:
            raise self.not_found(parts, place)
        return store

    def find_table(self, parts: Parts) -> Relation | None:
        with deep_recursion:
            if view := self.view(parts):
                return view.relation(self)
            return store.relation() if (store := self.find_store(parts)) else None

    def not_found(self, parts: Parts, place: Place) -> Exception:
        if store := self.path_store(parts):
            return mistake(place, f"There is no {parts[0]} table at {store.definition.location}.", "PATH_NOT_FOUND")
        known = [*self.views, *[f"{GLOBAL_DATABASE}.{name}" for name in self.global_views]]
        catalog, database, _ = self.located(parts)
        near = nearest(parts[-1], [*known, *(catalog.tables(database) if catalog.database(database) else ())])
        advice = f" The nearest names are {', '.join(near)}." * bool(near)
        return mistake(place, f"There is no table or view {quoted(parts)}.{advice}", "TABLE_OR_VIEW_NOT_FOUND")

    def table(self, parts: Parts, place: Place) -> Relation:
        if relation := self.find_table(parts):
            return relation
        raise self.not_found(parts, place)

    def table_with(self, parts: Parts, options: Mapping[str, str], place: Place) -> Relation:
        if self.view(parts) and not {"versionasof", "timestampasof"} & options.keys():
            return self.table(parts, place)
        return self.store(parts, place, may_be_view=True).read(options)

    def refresh_path(self, path: str) -> None:
        """Has the caches that read the tables at or under this path computed again."""
        if self.relations:
            from .warehouse.stores import LiveTable, absolute

            def is_stale(node: p.Plan) -> bool:
                table = node.table if isinstance(node, p.Scan) else None
                return isinstance(table, LiveTable) and f"{table.location}/".startswith(f"{absolute(path)}/")

            self.caches.refresh(is_stale)

    def stored_function(self, name: str) -> tuple[str, str] | None:
        """Its whole name, and the statement that made it."""
        *database, last = name.removeprefix(f"{CATALOG}.").split(".")
        home = ".".join(database) or self.database
        text = self.registry.get("function", home, last)
        return (f"{CATALOG}.{home}.{last}", text) if text else None

    def _stored_routine(self, name: str) -> Any:
        if find_function(name) or not (found := self.stored_function(name)):
            return None
        from .commands.routines import stored_routine

        return stored_routine(*found, self)

    def is_cached(self, parts: Parts) -> bool:
        return self.caches.level_of(self.table(parts, caller())) != StorageLevel.NONE

    def function(self, name: str) -> Function | None:
        if name in self.functions:
            return self.functions[name]
        if name not in SESSION_FUNCTIONS:
            return routine if isinstance(routine := self._stored_routine(name), Function) else None
        title, value = SESSION_FUNCTIONS[name]

        def bind(call: Call) -> Term:
            check_count(call, 0)
            return Literal(value(self), STRING)

        return Function(bind, lambda *_: f"{title}()")

    def table_function(self, call: s.Call, analysis: Analysis) -> Relation | None:
        if call.name == "table_changes" and call.name not in self.table_functions:
            from .lakehouse.delta_upkeep import table_changes

            return table_changes(self._session, call)
        function = call.table_function or self.table_functions.get(call.name) or self._stored_routine(call.name)
        return function(call, analysis) if callable(function) else None

    def variable(self, parts: Parts) -> Term | None:
        return self.variables.get(session_name(parts) or "")
