"""Reads a table or a cache, and gives it the conditions that it can test itself."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from spark_core.columnar import Shape, struct_of
from spark_core.execution.inputs import Stored
from spark_core.execution.pipeline import Source
from spark_core.expressions.builders import field
from spark_core.expressions.tree import Expression, Input
from spark_core.rdd.lineage import Definition, Leaf, Node, Planner
from spark_core.settings import Settings
from spark_core.sources.cached import CachedRows
from spark_core.sources.predicates import Test
from spark_core.sources.tables import Bounds, Predicate, Table

from .. import plans as p
from ..lineages import Rows
from ..optimizer.estimates import Estimator, bounds_of
from ..optimizer.filters import implied
from ..terms import Attribute, Term
from ..values import all_of, lower, present
from .flow import Flow
from .key_filters import MOST_PASSED, KeyFilter
from .stages import no_rows

Scannable = p.Scan | p.FromLineage
_FEW_ROWS = 100_000


def applies_predicates(plan: p.Plan) -> bool:
    if isinstance(plan, p.Scan):
        return plan.table.applies_predicates
    return isinstance(plan, p.FromLineage) and plan.lineage.is_stored


def pushable(plan: p.Plan, conditions: Sequence[Term]) -> list[Term]:
    return [own for own in conditions if own.reads and not own.traits] if applies_predicates(plan) else []


def share_passed(found: KeyFilter, estimator: Estimator) -> float:
    origin, bounds = estimator.origin(found.attribute), found.keys.bounds
    if origin is None:
        return MOST_PASSED / 2 if found.keys.count < 1000 else MOST_PASSED
    share = found.keys.count / (origin.distinct or origin.rows or 1)
    if bounds and origin.span and origin.low is not None and origin.high is not None:
        inside = max(0, min(bounds[1], origin.high) - max(bounds[0], origin.low) + 1)
        share = min(share * inside / (bounds[1] - bounds[0] + 1), inside / origin.span)
    return share


class _TableReader:
    def __init__(self, table: Table, slots: int) -> None:
        self._table, self._slots, self.shape_of = table, slots, table.shape_of

    def rows(self, columns: tuple[int, ...], predicates: Sequence[Predicate], bounds: Sequence[Bounds]) -> Rows:
        sources, shape = self._table.scan(columns, predicates, bounds, self._slots), self.shape_of(columns)
        if not sources:
            return no_rows(shape)
        return Rows(Node(Leaf(self._table.label, lambda: sources)), shape, sum(own.nbytes for own in sources))


class _CacheReader:
    def __init__(self, cache: Rows) -> None:
        self._cache = cache

    def shape_of(self, columns: Sequence[int]) -> Shape:
        return struct_of(tuple([self._cache.shape.children[own] for own in columns]))

    def rows(self, columns: tuple[int, ...], predicates: Sequence[Predicate], bounds: Sequence[Bounds]) -> Rows:
        shape, tests = self.shape_of(columns), [Test(own, self.shape_of(own.columns)) for own in predicates]
        share = (1 + len(columns) + len(tests)) / (1 + len(self._cache.shape.children))
        return Rows(Node(_CacheScan(self._cache.node, columns, shape, tests)), shape, self._cache.nbytes * share)


class _CacheScan(Definition):
    label = "MapPartitionsRDD"

    def __init__(self, cache: Node, columns: tuple[int, ...], output: Shape, tests: Sequence[Test]) -> None:
        self.parents, self.partitions = [cache], cache.partitions
        self._columns, self._output, self._tests = columns, output, tests

    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        return self._output

    def source(self, partition: int, planner: Planner) -> Source:
        whole = planner.pipeline(self.parents[0], partition).source
        if not isinstance(whole, Stored):  # not filled yet
            return whole
        return CachedRows(whole.segments, self._columns, self._output, self._tests)


def scan(
    plan: Scannable,
    needed: Collection[Attribute],
    conditions: Sequence[Term],
    filters: Sequence[KeyFilter],
    estimator: Estimator,
    slots: int,
) -> Flow:
    reader = _TableReader(plan.table, slots) if isinstance(plan, p.Scan) else _CacheReader(plan.lineage.open())
    pushed, is_tested_inside = pushable(plan, conditions), applies_predicates(plan)
    estimator.rows(plan)

    def values_of(attributes: Sequence[Attribute]) -> tuple[tuple[int, ...], dict[Term, Expression]]:
        columns = tuple([plan.columns[own] for own in attributes])
        row = Input(0, reader.shape_of(columns))
        return columns, {own: field(row, position) for position, own in enumerate(attributes)}

    by_columns: dict[p.Attributes, list[Term]] = {}
    for condition in pushed:
        by_columns.setdefault(condition.reads, []).append(condition)
    ranked: list[tuple[float, Predicate]] = []
    for reads, own in by_columns.items():
        columns, values = values_of(sorted(reads, key=plan.columns.__getitem__))
        ranked.append((estimator.share(own), Predicate(columns, all_of([present(lower(one, values)) for one in own]))))
        # What an OR says of one column alone can be tested on a dictionary, and spares the rest.
        for one in own if len(reads) > 1 and estimator.rows(plan) > _FEW_ROWS else ():
            for attribute in sorted(reads, key=plan.columns.__getitem__):
                if (weaker := implied(one, frozenset((attribute,)))) and (
                    share := estimator.share([weaker])
                ) < MOST_PASSED:
                    columns, values = values_of([attribute])
                    ranked.append((share, Predicate(columns, present(lower(weaker, values)), is_optional=True)))
    useful = [(share, own) for own in filters if (share := share_passed(own, estimator)) <= MOST_PASSED]
    for share, found in useful if is_tested_inside else ():
        columns, values = values_of([found.attribute])
        ranked.append((share, Predicate(columns, found.test(values[found.attribute]), is_optional=True)))
    limits = [
        *filter(None, map(bounds_of, conditions)),
        *[(own.attribute, *own.keys.bounds) for own in filters if own.keys.bounds],
    ]

    rest = [own for own in conditions if own not in pushed]
    tested = [] if is_tested_inside else [own for _, own in useful]
    read = p.reads_of(rest).union(needed, [own.attribute for own in tested])
    attributes = [own for own in plan.columns if own in read]
    predicates = [predicate for _, predicate in sorted(ranked, key=lambda own: own[0])]
    bounds = [Bounds(plan.columns[own], low, high) for own, low, high in limits]
    flow = Flow(reader.rows(tuple([plan.columns[own] for own in attributes]), predicates, bounds), attributes)
    for found in tested:
        flow.require(found.test(flow.values[found.attribute]))
    for condition in rest:
        flow.where(condition)
    return flow
