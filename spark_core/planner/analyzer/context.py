"""What is known while a query is analyzed, and the table of rules for each kind of query."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from spark_core.datatypes import DataType
from spark_core.errors import AnalysisException
from spark_core.errors.places import Place, at
from spark_core.sqlsettings import SqlSettings

from .. import syntax as s
from ..functions.registry import Function
from ..records import Record
from ..terms import Attribute, Term

if TYPE_CHECKING:
    from .scopes import Relation, Scope

F = TypeVar("F", bound=Callable[..., Any])
_RULES: dict[type, Callable[[Any, Analysis], Relation]] = {}


class Catalog(Protocol):
    """What a session knows by name."""

    @property
    def settings(self) -> SqlSettings: ...

    def table(self, parts: tuple[str, ...], place: Place) -> Relation:
        """Its columns have their qualifier. Raises if there is none."""

    def table_with(self, parts: tuple[str, ...], options: Mapping[str, str], place: Place) -> Relation:
        """As a reader with these options finds it."""

    def function(self, name: str) -> Function | None:
        """One that the user has registered, or that tells of the session."""

    def table_function(self, call: s.Call, analysis: Analysis) -> Relation | None: ...

    def variable(self, parts: tuple[str, ...]) -> Term | None:
        """What a name stands for if no column has it."""


def mistake(place: Place, message: str, condition: str) -> AnalysisException:
    return AnalysisException(at(place, message), condition)


def analyzes(kind: type[s.Query]) -> Callable[[F], F]:
    def declare(rule: F) -> F:
        _RULES[kind] = rule
        return rule

    return declare


class Correlation:
    """The query around a subquery, and the parameter for each of its values that the subquery reads."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.parameters: dict[Term, Attribute] = {}

    def capture(self, term: Term) -> Attribute:
        if term not in self.parameters:
            self.parameters[term] = Attribute(getattr(term, "name", "outer"), term.type, term.nullable)
        return self.parameters[term]


class Analysis(Record):
    catalog: Catalog
    settings: SqlSettings
    parameters: Mapping[str | int, s.Expression]
    definitions: Mapping[str, Callable[[], Relation]]  # of WITH, by folded name
    given_types: dict[s.Expression, list[DataType]]  # of the arguments of each call so far, for naming it
    outer: Correlation | None = None

    def relation(self, query: s.Query) -> Relation:
        return _RULES[type(query)](query, self)

    def fold(self, name: str) -> str:
        """Names that are the same have the same fold."""
        return name if self.settings.case_sensitive else name.lower()
