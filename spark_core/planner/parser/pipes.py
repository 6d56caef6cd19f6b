"""The operators that follow `|>`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spark_core.errors import PySparkNotImplementedError
from spark_core.errors.places import at

from .. import syntax as s

if TYPE_CHECKING:
    from .queries import QueryParser


def closed(query: s.Query) -> s.Query:
    """What follows sees only its columns."""
    return s.Aliased(query, "__auto_generated_subquery_name")


def _assigned(parser: QueryParser, query: s.Query) -> s.Query:
    while True:
        name = parser.name()
        parser.expect("=")
        query = closed(s.WithColumns(query, (s.Alias(parser.expression(), (name,)),), only_replaces=True))
        if not parser.accept(","):
            return query


def _aggregated(parser: QueryParser, query: s.Query) -> s.Query:
    first = parser.position
    items = () if parser.word == "GROUP" else tuple(parser.separated(parser.named_expression))
    named = tuple(parser.separated(parser.named_expression)) if parser.accept("GROUP", "BY") else ()
    keys = tuple([own.value if isinstance(own, s.Alias) else own for own in named])
    if any(isinstance(key, s.Value) for key in keys):
        raise PySparkNotImplementedError(at(parser.place(first), "AGGREGATE groups by names here, not by positions."))
    return closed(s.Select(query, (*named, *items), s.Grouping(keys)))


def piped(parser: QueryParser, query: s.Query) -> s.Query:
    first = parser.position
    if parser.word == "SELECT":
        return closed(parser.select(query))
    if parser.accept("EXTEND"):
        return s.Select(query, (s.Star(), *parser.separated(parser.named_expression)))
    if parser.accept("SET"):
        return _assigned(parser, query)
    if parser.accept("DROP"):
        names = parser.separated(lambda: s.Name((parser.name(),), parser.place(parser.position - 1)))
        return closed(s.Select(query, (s.Star(excepted=tuple(names)),)))
    if parser.accept("AS"):
        return s.Aliased(query, parser.name())
    if parser.accept("WHERE"):
        return s.Filter(query, parser.expression())
    if parser.accept("AGGREGATE"):
        return _aggregated(parser, query)
    if parser.accept("TABLESAMPLE"):
        return parser.sample(query)
    for rule in (parser.joined, parser.ordered, parser.combined):
        query = rule(query)
        if parser.position > first:
            return query
    return parser.fail("a pipe operator")
