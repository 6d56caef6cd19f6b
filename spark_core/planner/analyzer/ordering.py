"""Steps that keep a relation's columns: filters, sorts, limits, samples and partitioning."""

from __future__ import annotations

import os
from collections.abc import Sequence

from spark_core import datatypes as t
from spark_core.errors import IllegalArgumentException

from .. import plans as p
from .. import syntax as s
from ..functions.aggregation import first_of, repeats
from ..functions.comparisons import at_most, less
from ..functions.registry import Call
from ..terms import AGGREGATE, GENERATOR, WINDOW, Apply, Attribute, Literal, SortKey, Term
from .context import Analysis, analyzes, mistake
from .expressions import condition_of, constant_of, place_of, refuse, refuse_maps, resolve, sort_key
from .grouping import Grouper, lift_late
from .scopes import Relation, Scope, unresolved
from .selects import Item, project
from .subqueries import attach_subqueries, filter_by
from .windows import attach_windows

_JOIN_HINTS = {
    **dict.fromkeys(("BROADCAST", "BROADCASTJOIN", "MAPJOIN"), "broadcast"),
    **dict.fromkeys(("MERGE", "SHUFFLE_MERGE", "MERGEJOIN", "SHUFFLE_HASH"), "shuffle"),
}


def _reaching_below(relation: Relation, analysis: Analysis) -> Scope:
    levels = tuple(relation.levels())
    grouper = next((level.grouper for level in levels if level.grouper), None)
    return Scope(analysis, levels, for_aggregates=Scope(analysis, (grouper.source, *levels)) if grouper else None)


@analyzes(s.Filter)
def filter_rows(query: s.Filter, analysis: Analysis) -> Relation:
    source, place = analysis.relation(query.child), place_of(query.condition)
    plan, (condition,) = lift_late(source, [condition_of(query.condition, _reaching_below(source, analysis))], place)
    refuse(condition, AGGREGATE, "WHERE; HAVING filters groups", place, "INVALID_WHERE_CONDITION")
    refuse(condition, WINDOW, "a filter; select it as a column first", place, "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE")
    return source.over(filter_by(plan, refuse(condition, GENERATOR, "a filter", place)))


def _keys(
    source: Relation, orders: Sequence[s.Order], analysis: Analysis, by_position: bool
) -> tuple[p.Plan, tuple[SortKey, ...]]:
    scope, terms = _reaching_below(source, analysis), []
    for order in orders:
        value = order.value
        if by_position and isinstance(value, s.Value) and value.type == t.INTEGER:
            if not 1 <= value.value <= len(source.columns):
                message = f"There is no column {value.value} among {len(source.columns)}."
                raise mistake(None, message, "ORDER_BY_POS_OUT_OF_RANGE")
            terms.append(source.columns[value.value - 1].attribute)
        else:
            terms.append(resolve(value, scope))
    place = place_of(orders[0]) if orders else None
    plan, lifted = lift_late(source, list(terms), place)
    plan, lifted = attach_windows(
        *attach_subqueries(plan, [refuse(own, AGGREGATE | GENERATOR, "a sort", place) for own in lifted])
    )
    return plan, tuple([sort_key(order, term) for order, term in zip(orders, lifted, strict=True)])


@analyzes(s.Sort)
def sort(query: s.Sort, analysis: Analysis) -> Relation:
    source, orders = analysis.relation(query.child), query.orders
    match orders:
        case (s.Order(value=s.Name(parts=(name,))) as order,) if name.lower() == "all" and "all" not in source.by_name:
            orders = tuple([order.but(value=s.Value(number + 1, t.INTEGER)) for number in range(len(source.columns))])
    return source.over(p.Sort(*_keys(source, orders, analysis, by_position=True), query.is_global))


@analyzes(s.Limit)
def limit(query: s.Limit, analysis: Analysis) -> Relation:
    def rows(count: s.Expression, clause: str) -> int:
        family = "INVALID_LIMIT_LIKE_EXPRESSION"
        value: int = constant_of(count, Scope(analysis, (source,)), t.IntegerType, clause, family)
        if value < 0:
            raise mistake(place_of(count), f"{clause} cannot be {value}.", f"{family}.IS_NEGATIVE")
        return value

    source = analysis.relation(query.child)
    count = rows(query.count, "LIMIT") if query.count else None
    offset = rows(query.offset, "OFFSET") if query.offset else 0
    return source.over(p.Limit(source.plan, count, offset))


@analyzes(s.Distinct)
def distinct(query: s.Distinct, analysis: Analysis) -> Relation:
    source, fold = analysis.relation(query.child), analysis.fold
    keys: list[Term] = list(source.attributes) if query.columns is None else []
    for name in query.columns or ():
        matches = [column.attribute for column in source.columns if fold(column.name) == fold(name)]
        if not matches:
            raise unresolved([name], source.columns, None)
        keys += matches
    refuse_maps(keys, None)
    grouper = Grouper(source, keys or [Literal(0, t.INTEGER)])
    terms = [grouper.lift(own if own in grouper.keys else first_of(own), None) for own in source.attributes]
    items = [Item(term, (own.name,), own) for term, own in zip(terms, source.columns, strict=True)]
    plan, columns, _ = project(grouper.build(), items)
    return Relation(plan, tuple(columns), (source,), (), source, grouper)


@analyzes(s.Repartition)
def repartition(query: s.Repartition, analysis: Analysis) -> Relation:
    source = analysis.relation(query.child)
    if query.count is not None and query.count < 1:
        raise IllegalArgumentException(f"There cannot be {query.count} partitions.")
    orders = [key if isinstance(key, s.Order) else s.Order(key) for key in query.keys]
    plan, keys = _keys(source, orders, analysis, by_position=False)
    return source.over(p.Repartition(plan, query.how, query.count, keys))


@analyzes(s.Sample)
def sample(query: s.Sample, analysis: Analysis) -> Relation:
    source, call = analysis.relation(query.child), Call("sample", (), analysis.settings)
    if not -1e-6 <= query.low <= query.high <= (1e6 if query.with_replacement else 1 + 1e-6):
        raise IllegalArgumentException(f"A sample's fraction lies between 0 and 1, and {query.high} does not.")
    seed = int.from_bytes(os.urandom(7)) if query.seed is None else query.seed
    if query.with_replacement:
        from ..functions.randoms import COPIES

        copies = Attribute("copies", t.LONG, False)
        drawn = p.Extend(source.plan, {copies: Apply(COPIES, (), t.LONG, options=(seed, query.high))})
        return source.over(p.Generate(drawn, repeats(copies), {}))
    draw = Attribute("draw", t.DOUBLE, False)
    limits = at_most(Literal(float(query.low), t.DOUBLE), draw), less(draw, Literal(float(query.high), t.DOUBLE))
    return source.over(p.Filter(p.Extend(source.plan, {draw: call.to("rand", Literal(seed, t.LONG))}), limits))


def _with_strategy(plan: p.Plan, columns: set[Attribute], strategy: str) -> p.Plan:
    """Marks the lowest part of a join that gives these columns."""
    if not isinstance(plan, p.Join):
        return p.Hinted(plan, strategy)
    return plan.map_children(lambda side: _with_strategy(side, columns, strategy) if columns & side.provides else side)


@analyzes(s.Hint)
def hint(query: s.Hint, analysis: Analysis) -> Relation:
    """A hint that is not known is ignored, as in Spark."""
    name, keys, count = query.name.upper(), query.arguments, None
    if name in s.PARTITIONING_HINTS:
        if keys and isinstance(keys[0], s.Value) and isinstance(keys[0].type, t.IntegralType):
            count, keys = keys[0].value, keys[1:]
        keys = tuple(
            [s.Name((key.value,)) if isinstance(key, s.Value) and key.type == t.STRING else key for key in keys]
        )
        how = {"COALESCE": "coalesce", "REPARTITION_BY_RANGE": "range"}.get(name, "hash")
        return analysis.relation(s.Repartition(query.child, how, count, keys) if count or keys else query.child)
    source = analysis.relation(query.child)
    if name not in _JOIN_HINTS:
        return source
    plan, scope = source.plan if keys else p.Hinted(source.plan, _JOIN_HINTS[name]), Scope(analysis, ())
    for table in keys:
        parts = table.parts if isinstance(table, s.Name) else (str(getattr(table, "value", "")),)
        if columns := {own.attribute for own in (*source.columns, *source.hidden) if scope.qualifies(parts, own)}:
            plan = _with_strategy(plan, columns, _JOIN_HINTS[name])
    return source.over(plan)
