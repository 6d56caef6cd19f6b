"""Lineage: how each RDD's partitions come from its parents'. It is fixed when made, closures and all.

A `Definition` answers three questions: its parents, its number of partitions, and the source of each. A `Node`
gives it an identity, and may put a cache in front of it.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, count
from typing import TYPE_CHECKING

from spark_core.columnar import Shape, struct_of
from spark_core.execution.closures import Frozen
from spark_core.execution.inputs import Concatenated, Crossed, Zipped, unify_all
from spark_core.execution.pipeline import Pipeline, Source
from spark_core.scheduler.stages import PipelineStage
from spark_core.settings import Settings

if TYPE_CHECKING:
    from .stages import Stage, StoreStage

new_rdd_id = count().__next__


class Definition:
    label: str
    parents: Sequence[Node] = ()
    partitions: int
    is_shuffle = False

    def source(self, partition: int, planner: Planner) -> Source:
        raise NotImplementedError

    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        """The likely shape of its rows before anything has run, given its parents'."""
        return unify_all(parents)


class Node:
    def __init__(self, definition: Definition, rdd_id: int | None = None) -> None:
        self.definition, self.id = definition, new_rdd_id() if rdd_id is None else rdd_id
        self.name: str | None = None
        self.stored: StoreStage | None = None

    @cached_property
    def partitions(self) -> int:
        first: Definition = self.definition
        while isinstance(first, Transformed) and "partitions" not in vars(first.parents[0]):
            first = first.parents[0].definition
        return first.partitions


class Planner:
    """Turns partitions into pipelines, and notes the stages whose output they would read but is not there."""

    def __init__(self) -> None:
        self.missing: dict[PipelineStage, None] = {}
        self.rules_applied: list[str] = []

    def has(self, *stages: Stage) -> bool:
        self.missing.update((stage, None) for stage in stages if not stage.is_complete)
        return not self.missing

    def pipeline(self, node: Node, partition: int) -> Pipeline:
        steps: list[tuple[Frozen, int]] = []
        while node.stored is None:  # a loop, as programs stack thousands of these
            if isinstance(node.definition, Transformed):
                steps.append((node.definition.operators, partition))
                node = node.definition.parents[0]
            elif isinstance(node.definition, Union):
                node, partition = node.definition.locate(partition)
            else:
                return Pipeline(node.definition.source(partition, self), tuple(reversed(steps)))
        stored = node.stored.stored(partition)
        if stored is None:
            node.stored.want(partition)
            self.missing[node.stored] = None
        return Pipeline(stored or Source(), tuple(reversed(steps)))


class Leaf(Definition):
    """Data from outside. `find` is called on first need, so a file may appear after `textFile`."""

    def __init__(self, label: str, find: Callable[[], Sequence[Source]]) -> None:
        self.label, self._find = label, find

    @cached_property
    def sources(self) -> Sequence[Source]:
        return self._find()

    @property
    def partitions(self) -> int:  # type: ignore[override]
        return len(self.sources)

    def source(self, partition: int, planner: Planner) -> Source:
        return self.sources[partition]

    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        return unify_all([source.shape(settings) for source in self.sources])


class Transformed(Definition):
    label = "PythonRDD"

    def __init__(self, parent: Node, operators: Frozen) -> None:
        self.parents, self.operators = (parent,), operators

    @property
    def partitions(self) -> int:  # type: ignore[override]
        return self.parents[0].partitions

    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        shape = parents[0]
        for operator in self.operators.thaw():
            shape = shape and operator.shape(shape, settings)
        return shape


class Union(Definition):
    label = "UnionRDD"

    def __init__(self, parents: Sequence[Node]) -> None:
        self.parents = parents
        self._ends = list(accumulate(parent.partitions for parent in parents))
        self.partitions = self._ends[-1]

    def locate(self, partition: int) -> tuple[Node, int]:
        position = bisect_right(self._ends, partition)
        return self.parents[position], partition - self._ends[position] + self.parents[position].partitions


class Regrouped(Definition):
    """Each partition is some of the parents' partitions, end to end."""

    def __init__(self, label: str, parents: Sequence[Node], groups: Sequence[Sequence[int]]) -> None:
        self.label, self.parents, self._groups, self.partitions = label, parents, groups, len(groups)

    def source(self, partition: int, planner: Planner) -> Source:
        return Concatenated(
            [planner.pipeline(parent, own) for parent in self.parents for own in self._groups[partition]]
        )


class _Pairing(Definition):
    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        left, right = parents
        return left and right and struct_of((left, right))


class Zip(_Pairing):
    label = "ZippedRDD"

    def __init__(self, left: Node, right: Node) -> None:
        self.parents, self.partitions = (left, right), left.partitions

    def source(self, partition: int, planner: Planner) -> Source:
        return Zipped(*(planner.pipeline(parent, partition) for parent in self.parents))


class Cartesian(_Pairing):
    label = "CartesianRDD"

    def __init__(self, left: Node, right: Node) -> None:
        self.parents, self.partitions = (left, right), left.partitions * right.partitions

    def source(self, partition: int, planner: Planner) -> Source:
        return Crossed(*map(planner.pipeline, self.parents, divmod(partition, self.parents[1].partitions)))
