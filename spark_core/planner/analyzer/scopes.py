"""Relations, which are plans as names see them, and the search for a name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from spark_core.datatypes import StructField, StructType
from spark_core.errors import AnalysisException
from spark_core.errors.places import Place

from .. import syntax as s
from ..plans import Attributes, Plan
from ..records import Record, derived
from ..terms import Attribute, Term
from .context import Analysis, mistake

if TYPE_CHECKING:
    from .grouping import Grouper

_SUGGESTIONS = 5


class Output(NamedTuple):
    name: str
    attribute: Attribute
    identity: object  # the same wherever the column is passed on as it is
    qualifier: tuple[str, ...] = ()
    metadata: dict[str, Any] | None = None
    sides: tuple[Relation, ...] = ()  # of joins that it has come through with a twin


def new_output(name: str, attribute: Attribute, metadata: dict[str, Any] | None = None) -> Output:
    return Output(name, attribute, object(), (), metadata)


class Relation(Record):
    plan: Plan
    columns: tuple[Output, ...]
    parents: tuple[Relation, ...] = ()
    hidden: tuple[Output, ...] = ()  # found by name, but not by a bare `*`: the keys that USING has merged
    below: Relation | None = None  # what it was selected from, which a sort or a filter may still read
    grouper: Grouper | None = None  # lies between it and `below`
    defined: dict[Term, Attribute] | None = None

    @classmethod
    def of(cls, plan: Plan, attributes: Iterable[Attribute], schema: StructType | None = None) -> Relation:
        metadata = iter([field.metadata for field in schema.fields] if schema else ())
        return cls(plan, tuple([new_output(own.name, own, next(metadata, None)) for own in attributes]))

    def over(self, plan: Plan, **changes: Any) -> Relation:
        """The same names, for a plan that passes this one's columns on."""
        return self.but(plan=plan, parents=(self,), **changes)

    @property
    def attributes(self) -> list[Attribute]:
        return [column.attribute for column in self.columns]

    @property
    def schema(self) -> StructType:
        return StructType(
            [StructField(c.name, c.attribute.type, c.attribute.nullable, dict(c.metadata or ())) for c in self.columns]
        )

    @derived
    def by_name(self) -> dict[str, list[Output]]:
        found: dict[str, list[Output]] = {}
        for column in self.columns:
            found.setdefault(column.name.lower(), []).append(column)
        return found

    def levels(self) -> Iterator[Relation]:
        """It and those below it, through one aggregation at most."""
        relation: Relation | None = self
        groupers = 0
        while relation:
            yield relation
            groupers += relation.grouper is not None
            relation = relation.below if groupers < 2 else None

    @property
    def reachable(self) -> Attributes:
        return frozenset(column.attribute for level in self.levels() for column in (*level.columns, *level.hidden))

    def distance_to(self, ancestor: Relation) -> float:
        level, seen, steps = {self}, {self}, 0
        while level and ancestor not in level:
            level, steps = {parent for own in level for parent in own.parents} - seen, steps + 1
            seen |= level
        return steps if level else inf


def quoted(parts: Iterable[str]) -> str:
    return ".".join(f"`{part.replace('`', '``')}`" for part in parts)


def nearest(name: str, candidates: Iterable[str]) -> list[str]:
    from difflib import SequenceMatcher

    def distance(candidate: str) -> float:
        return -SequenceMatcher(None, name.lower(), candidate.lower().rpartition("`.`")[2].strip("`")).ratio()

    return sorted(dict.fromkeys(candidates), key=distance)[:_SUGGESTIONS]


def unresolved(parts: Sequence[str], columns: Iterable[Output], place: Place) -> AnalysisException:
    near = nearest(parts[-1], [quoted((*column.qualifier[-1:], column.name)) for column in columns])
    advice = f" The nearest names are {', '.join(near)}." if near else ""
    condition = "UNRESOLVED_COLUMN.WITH_SUGGESTION" if near else "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION"
    return mistake(place, f"There is no column {quoted(parts)}.{advice}", condition)


class Found(NamedTuple):
    term: Term
    output: Output | None
    fields: tuple[str, ...]  # the rest of the name


class Scope(Record):
    """Where an expression's names are looked for: in lambdas, relations, earlier aliases and the outer query."""

    analysis: Analysis
    levels: tuple[Relation, ...]
    variables: dict[str, Term] | None = None
    aliases: dict[str, list[Term]] | None = None
    for_aggregates: Scope | None = None  # where their arguments are looked for, if not here
    windows: dict[str, s.WindowSpec | str] | None = None

    def qualifies(self, qualifier: Sequence[str], column: Output) -> bool:
        if not qualifier:
            return True
        fold, own = self.analysis.fold, column.qualifier[len(column.qualifier) - len(qualifier) :]
        return len(own) == len(qualifier) and all(fold(a) == fold(b) for a, b in zip(own, qualifier, strict=True))

    def in_relation(self, relation: Relation, parts: tuple[str, ...], place: Place) -> Found | None:
        fold = self.analysis.fold
        for length in range(len(parts) - 1, -1, -1):
            name = fold(parts[length])
            for columns in filter(None, (relation.by_name.get(name.lower()), relation.hidden)):
                matches = [c for c in columns if fold(c.name) == name and self.qualifies(parts[:length], c)]
                if len(matches) > 1 and len({(column.identity, column.attribute) for column in matches}) > 1:
                    options = ", ".join(quoted((*column.qualifier, column.name)) for column in matches)
                    raise mistake(place, f"{quoted(parts)} could be any of {options}.", "AMBIGUOUS_REFERENCE")
                if matches:
                    return Found(matches[0].attribute, matches[0], parts[length + 1 :])
        return None

    def find(self, parts: tuple[str, ...], place: Place) -> Found | None:
        first = self.analysis.fold(parts[0])
        if self.variables and first in self.variables:
            return Found(self.variables[first], None, parts[1:])
        for relation in self.levels:
            if found := self.in_relation(relation, parts, place):
                return found
        if self.aliases and first in self.aliases:
            if len(set(self.aliases[first])) > 1:
                message = f"{quoted(parts[:1])} is the alias of several columns before it."
                raise mistake(place, message, "AMBIGUOUS_LATERAL_COLUMN_ALIAS")
            return Found(self.aliases[first][0], None, parts[1:])
        outer = self.analysis.outer
        if outer and (found := outer.scope.find(parts, place)):
            return found._replace(term=outer.capture(found.term))
        return None

    def candidates(self, column: s.Bound) -> list[Output]:
        """The columns that a DataFrame's column has become. After a self-join, those from the side most like it."""
        for relation in self.levels:
            named = (*relation.by_name.get(column.output.name.lower(), ()), *relation.hidden)
            matches = {own.attribute: own for own in reversed(named) if own.identity is column.output.identity}
            if len(matches) > 1:
                distances = {
                    attribute: min([side.distance_to(column.relation) for side in own.sides], default=inf)
                    for attribute, own in matches.items()
                }
                return [own for key, own in reversed(matches.items()) if distances[key] == min(distances.values())]
            if matches:
                return list(matches.values())
        return []

    def find_bound(self, column: s.Bound) -> Found | None:
        matches = self.candidates(column)
        if len(matches) > 1:
            raise mistake(
                column.place,
                f"{quoted([column.output.name])} is on both sides of a join of a DataFrame with itself. Give the sides "
                f'names with alias("a") and alias("b"), and write col("a.{column.output.name}").',
                "_LEGACY_ERROR_TEMP_1182",
            )
        if matches:
            return Found(matches[0].attribute, matches[0], ())
        outer = self.analysis.outer
        if outer and (found := outer.scope.find_bound(column)):
            return found._replace(term=outer.capture(found.term))
        return None

    @property
    def columns(self) -> tuple[Output, ...]:
        return self.levels[0].columns if self.levels else ()


def scope_of(relation: Relation, analysis: Analysis) -> Scope:
    return Scope(analysis, (relation,))
