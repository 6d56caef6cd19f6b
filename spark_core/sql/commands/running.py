"""The table of what each kind of statement does."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from spark_core.datatypes import StructType
from spark_core.planner import syntax as s
from spark_core.planner.parser.statements import Statement

if TYPE_CHECKING:
    from ..dataframe import DataFrame
    from ..session import SparkSession

F = TypeVar("F", bound=Callable[..., Any])
Parameters = Mapping[str | int, s.Expression]
_ACTIONS: dict[type, Callable[[Any, Command], DataFrame | None]] = {}


def runs(kind: type[Statement]) -> Callable[[F], F]:
    """Declares `action(statement, command)`, which gives its rows, or None if it has none."""

    def declare(action: F) -> F:
        _ACTIONS[kind] = action
        return action

    return declare


class Command:
    """One call of `spark.sql`."""

    def __init__(self, session: SparkSession, parameters: Parameters) -> None:
        self.session, self.names, self.parameters = session, session._names, parameters

    def run(self, statement: Statement) -> DataFrame:
        rows = _ACTIONS[type(statement)](statement, self)
        return self.session._local([], StructType()) if rows is None else rows

    def frame(self, query: s.Query) -> DataFrame:
        return self.session._frame(query, self.parameters)
