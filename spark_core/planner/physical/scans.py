"""Reads a table, and gives it the conditions that it can test itself."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from spark_core.expressions.builders import field
from spark_core.expressions.tree import Expression, Input
from spark_core.rdd.lineage import Leaf, Node
from spark_core.sources.tables import Bounds, Predicate

from .. import plans as p
from ..lineages import Rows
from ..optimizer.estimates import Estimator, bounds_of
from ..terms import Attribute, Term
from ..values import all_of, lower, present
from .flow import Flow
from .key_filters import MOST_PASSED, KeyFilter
from .stages import no_rows


def pushable(scan: p.Scan, conditions: Sequence[Term]) -> list[Term]:
    return [own for own in conditions if scan.table.applies_predicates and own.reads and not own.traits]


def share_passed(found: KeyFilter, estimator: Estimator) -> float:
    origin, bounds = estimator.origin(found.attribute), found.keys.bounds
    if origin is None:
        return MOST_PASSED / 2 if found.keys.count < 1000 else MOST_PASSED
    share = found.keys.count / (origin.distinct or origin.rows or 1)
    if bounds and origin.span and origin.low is not None and origin.high is not None:
        inside = max(0, min(bounds[1], origin.high) - max(bounds[0], origin.low) + 1)
        share = min(share * inside / (bounds[1] - bounds[0] + 1), inside / origin.span)
    return share


def scan(
    plan: p.Scan,
    needed: Collection[Attribute],
    conditions: Sequence[Term],
    filters: Sequence[KeyFilter],
    estimator: Estimator,
    slots: int,
) -> Flow:
    table, pushed = plan.table, pushable(plan, conditions)
    estimator.rows(plan)

    def values_of(attributes: Sequence[Attribute]) -> tuple[tuple[int, ...], dict[Term, Expression]]:
        columns = tuple([plan.columns[own] for own in attributes])
        row = Input(0, table.shape_of(columns))
        return columns, {own: field(row, position) for position, own in enumerate(attributes)}

    by_columns: dict[p.Attributes, list[Term]] = {}
    for condition in pushed:
        by_columns.setdefault(condition.reads, []).append(condition)
    ranked: list[tuple[float, Predicate]] = []
    for reads, own in by_columns.items():
        columns, values = values_of(sorted(reads, key=plan.columns.__getitem__))
        ranked.append((estimator.share(own), Predicate(columns, all_of([present(lower(one, values)) for one in own]))))
    useful = [(share, own) for own in filters if (share := share_passed(own, estimator)) <= MOST_PASSED]
    for share, found in useful if table.applies_predicates else ():
        columns, values = values_of([found.attribute])
        ranked.append((share, Predicate(columns, found.test(values[found.attribute]), is_optional=True)))
    limits = [
        *filter(None, map(bounds_of, conditions)),
        *[(own.attribute, *own.keys.bounds) for own in filters if own.keys.bounds],
    ]

    rest = [own for own in conditions if own not in pushed]
    tested = [] if table.applies_predicates else [own for _, own in useful]
    read = p.reads_of(rest).union(needed, [own.attribute for own in tested])
    attributes = [own for own in plan.columns if own in read]
    columns = tuple([plan.columns[own] for own in attributes])
    predicates = [predicate for _, predicate in sorted(ranked, key=lambda own: own[0])]
    sources = table.scan(
        columns, predicates, [Bounds(plan.columns[own], low, high) for own, low, high in limits], slots
    )
    shape = table.shape_of(columns)
    flow = Flow(
        Rows(Node(Leaf(table.label, lambda: sources)), shape, sum(own.nbytes for own in sources))
        if sources
        else no_rows(shape),
        attributes,
    )
    for found in tested:
        flow.require(found.test(flow.values[found.attribute]))
    for condition in rest:
        flow.where(condition)
    return flow
