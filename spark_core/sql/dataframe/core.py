"""What every DataFrame is: a relation of a session, with a schema and columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from spark_core.datatypes import StructType
from spark_core.errors import PySparkAttributeError, PySparkRuntimeError
from spark_core.errors.places import caller
from spark_core.planner import syntax as s
from spark_core.planner.analyzer import Output, Relation
from spark_core.planner.analyzer.scopes import Scope, nearest, unresolved
from spark_core.planner.analyzer.stars import resolved
from spark_core.planner.queries import Query
from spark_core.sqlsettings import SqlSettings

from ..checks import check_type, wrong_type
from ..column import Column, expression_of, value_of

if TYPE_CHECKING:
    from ..session import SparkSession
    from . import DataFrame


class DataFrameCore:
    """Its source is `Analyzed`, unless it has columns of an outer query, which only that query can resolve."""

    is_cached = False
    _last_query: Query | None = None

    def __init__(self, session: SparkSession, source: Relation | s.Query) -> None:
        self._session = session
        self._source = s.Analyzed(source) if isinstance(source, Relation) else source

    @property
    def sparkSession(self) -> SparkSession:
        return self._session

    @cached_property
    def _relation(self) -> Relation:
        source = self._source
        return source.relation if isinstance(source, s.Analyzed) else self._session._analyze(source)

    @property
    def _settings(self) -> SqlSettings:
        return self._session._names.settings

    def _next(self, query: s.Query) -> DataFrame:
        return self._session._frame(query)

    def _select(self, items: Iterable[s.Expression], grouping: s.Grouping | None = None) -> DataFrame:
        return self._next(s.Select(self._source, tuple(items), grouping))

    def _query(self) -> Query:
        self._last_query = self._session._query(self._relation)
        return self._last_query

    def _outputs(self) -> list[tuple[Output, Column]]:
        """Each column, even among namesakes. The Columns are only for a step straight from this DataFrame."""
        return [(own, Column(resolved(own))) for own in self._relation.columns]

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError(
            "A function that runs in a task uses a DataFrame, but DataFrames can only be used on the driver. "
            "Collect it and broadcast the result, or join the two.",
            "CONTEXT_ONLY_VALID_ON_DRIVER",
        )

    def __copy__(self) -> DataFrame:
        return self._next(self._source)

    @cached_property
    def schema(self) -> StructType:
        return self._relation.schema

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._relation.columns]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(column.name, column.attribute.type.simpleString()) for column in self._relation.columns]

    @property
    def isStreaming(self) -> bool:
        return False

    def _column(self, name: str) -> Column:
        own, relation = expression_of(name), self._relation
        if not isinstance(own, s.Name):
            return Column(s.Star(relation=relation, place=caller()) if name == "*" else own)
        found = Scope(self._session._names.analysis(), ()).in_relation(relation, own.parts, own.place)
        if not found or not found.output:
            raise unresolved(own.parts, relation.columns, own.place)
        written = own.parts[-len(found.fields) - 1]
        value: s.Expression = s.Bound(relation, found.output._replace(name=written), own.place)
        for field in found.fields:
            value = s.Item(value, value_of(field), own.place)
        return Column(s.Alias(value, found.fields[-1:]) if found.fields else value)

    def __getitem__(self, item: int | str | Column | list[Any] | tuple[Any, ...]) -> Any:
        """A column by its name or position, the rows that pass a condition, or a list of columns."""
        if isinstance(item, str):
            return self._column(item)
        if isinstance(item, int):
            return Column(s.Bound(self._relation, self._relation.columns[item], caller()))
        if isinstance(item, Column):
            return self._next(s.Filter(self._source, item._expression))
        if isinstance(item, list | tuple):
            return self._select(map(expression_of, item))
        raise wrong_type("item", "a name, a position, a Column or a list", item)

    def __getattr__(self, name: str) -> Column:
        if name.startswith("__") or "_source" not in vars(self):
            raise AttributeError(name)
        if hasattr(type(self), name):  # a property has raised this error, and its own words say more
            return object.__getattribute__(self, name)
        if all(own.name != name for own in self._relation.by_name.get(name.lower(), ())):
            near = nearest(name, [own for own in dir(self) if own[0] != "_"])[0]
            message = f"The DataFrame has no column or attribute `{name}`. The nearest is `{near}`."
            raise PySparkAttributeError(message, "ATTRIBUTE_NOT_SUPPORTED")
        return self._column(f"`{name.replace('`', '``')}`")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.columns)})

    def _ipython_key_completions_(self) -> list[str]:
        return self.columns

    def colRegex(self, colName: str) -> Column:
        """The columns whose names match a pattern, which stands between backticks."""
        qualifier, _, rest = check_type("colName", colName, str).partition("`")
        if not rest.endswith("`"):
            return self._column(colName)
        return Column(s.Star((qualifier[:-1],) if qualifier else (), pattern=rest[:-1], place=caller()))

    def metadataColumn(self, colName: str) -> Column:
        for own in self._relation.hidden:
            if own.name == check_type("colName", colName, str):
                return Column(s.Bound(self._relation, own, caller()))
        raise unresolved([colName], self._relation.hidden, caller())

    def transform(self, func: Callable[..., DataFrame], *args: Any, **kwargs: Any) -> DataFrame:
        result = func(self, *args, **kwargs)
        if not isinstance(result, DataFrameCore):
            raise wrong_type("transform", "a function that returns a DataFrame", result)
        return result

    def scalar(self) -> Column:
        """The one value of a DataFrame that has one column and at most one row."""
        return Column(s.Subquery("scalar", self._source, (), caller()))

    def exists(self) -> Column:
        """Whether the DataFrame has a row."""
        return Column(s.Subquery("exists", self._source, (), caller()))
