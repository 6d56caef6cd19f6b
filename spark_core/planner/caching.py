"""Rows that are kept: caches, which stand in for a plan wherever it is used, and checkpoints, which replace it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property

from spark_core.context import SparkContext
from spark_core.execution.relational.steps import Keep
from spark_core.execution.results import Count
from spark_core.rdd.lineage import Node, Union
from spark_core.rdd.stages import CheckpointStage, StoreStage
from spark_core.sources.tables import Facts
from spark_core.sqlsettings import SqlSettings
from spark_core.storagelevel import StorageLevel

from . import plans as p
from .analyzer import Relation
from .lineages import KnownLineage, Lineage, Rows
from .queries import Query
from .terms import Attribute

Key = tuple[p.Plan, tuple[Attribute, ...]]


def _stored(query: Query, kind: type[StoreStage], sink: Keep) -> Rows:
    rows, stages = query.rows(), query.stages
    node = Node(Union([rows.node]))  # a node of its own, as the query's may be another cache
    node.stored = kind(node, sink, stages.context._settings, stages.slots)
    return rows._replace(node=node)


def _row_count(stage: StoreStage) -> int:
    return sum(block.rows for output in stage.results() for block in output.blocks[0])


def _key(relation: Relation) -> Key:
    return relation.plan, tuple(relation.attributes)


def _positions(attributes: list[Attribute]) -> dict[Attribute, int]:
    return {attribute: position for position, attribute in enumerate(attributes)}


class _Cache(Lineage):
    label = "InMemoryRelation"
    is_stored = True

    def __init__(self, relation: Relation, settings: SqlSettings, level: StorageLevel, caches: Caches) -> None:
        self.relation, self.level, self._settings, self._caches = relation, level, settings, caches
        self.reader = p.FromLineage(self, _positions(relation.attributes))
        self._rows: Rows | None = None
        self._lock = threading.RLock()

    @cached_property
    def _query(self) -> Query:
        return Query(self.relation, self._caches.context, self._settings, self._caches.readers(before=self))

    def _full_stage(self) -> StoreStage | None:
        stage = self._rows.node.stored if self._rows else None
        return (
            stage if stage and stage.is_complete and all(map(stage.outputs_of, range(stage.node.partitions))) else None
        )

    @property
    def rows(self) -> float:  # type: ignore[override]
        stage = self._full_stage()
        return _row_count(stage) if stage else self._query.estimator.rows(self._query.plan)

    def facts(self, column: int) -> Facts:
        query = self._query
        rows = query.estimator.rows(query.plan)
        origin = query.estimator.origin(attribute := query.columns[column])
        if origin is None:
            return Facts()
        distinct = origin.distinct and round(query.estimator.distinct(attribute, rows))
        return Facts(True, origin.low, origin.high, distinct or None)

    def open(self) -> Rows:
        with self._lock:
            self._rows = self._rows or _stored(self._query, StoreStage, Keep(on_disk=not self.level.useMemory))
        stage = self._full_stage()
        return self._rows._replace(nbytes=stage.written_bytes) if stage else self._rows


class Caches:
    """Those of one context. Nothing runs until a query reads one."""

    def __init__(self, context: SparkContext) -> None:
        self.context = context
        self._caches: dict[Key, _Cache] = {}

    def add(self, relation: Relation, settings: SqlSettings, level: StorageLevel) -> None:
        if level != StorageLevel.NONE:
            self._caches.setdefault(_key(relation), _Cache(relation, settings, level, self))

    def remove(self, relation: Relation) -> None:
        self._caches.pop(_key(relation), None)

    def clear(self) -> None:
        self._caches.clear()

    def refresh(self, is_stale: Callable[[p.Plan], bool]) -> None:
        """Forgets the rows of the caches whose plans have such a node. They are computed again when next read."""
        for key, old in list(self._caches.items()):
            if any(map(is_stale, p.nodes_of(old.relation.plan))):
                self._caches[key] = _Cache(old.relation, old._settings, old.level, self)

    def level_of(self, relation: Relation) -> StorageLevel:
        cache = self._caches.get(_key(relation))
        return cache.level if cache else StorageLevel.NONE

    def readers(self, before: _Cache | None = None) -> dict[p.Plan, list[p.FromLineage]]:
        """DataFrames that pick other columns share a plan. Such caches are filled only from earlier ones."""
        found: dict[p.Plan, list[p.FromLineage]] = {}
        closed = None
        for (plan, _), cache in list(self._caches.items()):
            closed = plan if cache is before else closed
            if plan is not closed:
                found.setdefault(plan, []).append(cache.reader)
        return found


def checkpoint(query: Query, is_eager: bool, on_disk: bool, folder: str | None) -> Relation:
    rows, relation = _stored(query, CheckpointStage, Keep(on_disk, folder)), query.relation
    stage, count = rows.node.stored, query.estimator.rows(query.plan)
    if is_eager and stage:
        query.stages.run("checkpoint", rows.node, Count())
        rows, count = rows._replace(nbytes=stage.written_bytes), _row_count(stage)
    fresh = {own: own.fresh() for own in relation.attributes}
    plan = p.FromLineage(
        KnownLineage("checkpoint", rows, count), _positions([fresh[own] for own in relation.attributes])
    )
    return Relation(plan, tuple([own._replace(attribute=fresh[own.attribute], sides=()) for own in relation.columns]))
