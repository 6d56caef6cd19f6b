"""Patterns such as `(a)-[e]->(b); !(b)-[]->(a)`, as joins."""

from __future__ import annotations

import re
from functools import reduce
from itertools import product
from typing import NamedTuple

from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame
from spark_core.sql import functions as F

from .relations import nested

_TERM = re.compile(r"(!?)\((\w*)\)(?:(<?)-\[(\w*)(?:\*(\d+)(?:\.\.(\d+))?)?\]-(>?)\((\w*)\))?")
_MOST_HOPS = 64


class _Link(NamedTuple):
    """An anonymous vertex or edge has the name ''. A lone vertex has no edge and no target."""

    source: str
    edge: str | None = None
    target: str = ""
    is_negated: bool = False


class _Reading(NamedTuple):
    """One way in which a term may match: its links, its columns in order, and what tells it from the other ways."""

    links: list[_Link]
    names: list[str]
    tags: dict[str, int | str]


def _refuse(term: str, reason: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"The motif's term {term!r} {reason}.")


def _readings(term: str, is_alone: bool) -> list[_Reading]:
    if not (match := _TERM.fullmatch(term)):
        raise _refuse(term, "is not like (a), (a)-[e]->(b), !(a)-[]->(b) or (a)-[e*1..3]->(b)")
    negation, left, points_left, edge, least, most, points_right, right = match.groups()
    if not (left or edge or right):
        raise _refuse(term, "names nothing")
    if negation and (edge != "" or least or bool(points_left) == bool(points_right)):
        raise _refuse(term, "is negated, so it must be one edge with one direction and no name")
    if edge is None:
        return [_Reading([_Link(left)], [left], {})]
    if least and not (is_alone and 1 <= int(least) <= int(most or least) <= _MOST_HOPS):
        raise _refuse(term, f"has a length, so it must be the only term, and of 1 to {_MOST_HOPS} edges")
    if points_left and points_right:
        if least:
            raise _refuse(term, "points both ways, so it cannot have a length")
        there, back = (edge and f"{edge}{number}" for number in (1, 2))
        return [_Reading([_Link(left, there, right), _Link(right, back, left)], [left, there, right, back], {})]
    directions = ["in"] if points_left else ["out"] if points_right else ["out", "in"]
    readings = []
    for hops, direction in product(range(int(least or 1), int(most or least or 1) + 1), directions):
        stops = [left, *[f"_v{number}" for number in range(1, hops)], right]
        edges = [edge and f"{edge}{number + 1}" for number in range(hops)] if least else [edge]
        steps = list(zip(stops, edges, stops[1:], strict=False))
        links = [
            _Link(a, e, b, bool(negation)) if direction == "out" else _Link(b, e, a, bool(negation))
            for a, e, b in steps
        ]
        tags: dict[str, int | str] = {"_hop": hops} if most else {}
        if most or len(directions) > 1:
            middle = f"-[{edge}*{hops}]-" if least else f"-[{edge}]-"
            arrow = f"{middle}>" if direction == "out" else f"<{middle}"
            tags |= {"_pattern": f"({left}){arrow}({right})", "_direction": direction}
        readings.append(_Reading(links, [name for step in steps for name in step], tags))
    return readings


def _matches(vertices: DataFrame, edges: DataFrame, links: list[_Link]) -> DataFrame:
    """Each named vertex has a column of its id beside its struct, and tables are joined on those that they share."""
    vertex_names = dict.fromkeys(name for link in links for name in (link.source, link.target) if name)
    edge_names = [link.edge for link in links if link.edge]
    for name in edge_names:
        if name in vertex_names or edge_names.count(name) > 1:
            raise IllegalArgumentException(f"The motif gives the name {name} to an edge and to something else.")
    keys = {name: f"#{number}" for number, name in enumerate(vertex_names)}

    def table(link: _Link) -> DataFrame:
        ends = {keys[name]: end for name, end in ((link.source, "src"), (link.target, "dst")) if name}
        rows = edges.where("src = dst") if link.source and link.source == link.target else edges
        rows = nested(rows, link.edge or "#edge", **{end: key for key, end in ends.items()})
        return rows.drop("#edge")

    def joined(left: DataFrame, right: DataFrame, how: str = "inner") -> DataFrame:
        shared = [name for name in right.columns if name in left.columns]
        return left.join(right, shared, how) if shared else left.crossJoin(right)

    tables = [table(link) for link in links if link.edge is not None and not link.is_negated]
    found = reduce(joined, [*tables, *[nested(vertices, name, id=key) for name, key in keys.items()]])
    for link in links:
        found = joined(found, table(link), "anti") if link.is_negated else found
    return found


def find(vertices: DataFrame, edges: DataFrame, pattern: str) -> DataFrame:
    terms = [term for term in "".join(pattern.split()).split(";") if term]
    if not terms:
        return vertices.select().limit(0)
    results = []
    for readings in product(*[_readings(term, len(terms) == 1) for term in terms]):
        names = dict.fromkeys(name for own in readings for name in own.names if name)
        tags = {name: value for own in readings for name, value in own.tags.items()}
        found = _matches(vertices, edges, [link for own in readings for link in own.links])
        results.append(found.select(*names, *[F.lit(value).alias(name) for name, value in tags.items()]))
    # The longest has every column, in the order of the path.
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), reversed(results))
