"""What every RDD is: a node of lineage, or a chain of steps that is not frozen yet; and how it runs and is stored."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

from spark_core.errors import JobFailed, PySparkNotImplementedError, PySparkRuntimeError
from spark_core.execution.closures import Frozen
from spark_core.execution.exchanges import Store
from spark_core.execution.operators import MapPartition
from spark_core.execution.pipeline import Operator, Sink
from spark_core.execution.transform import RowStep, Transform
from spark_core.sources.paths import local_path
from spark_core.storagelevel import StorageLevel

from .lineage import Definition, Node, Transformed, new_rdd_id
from .stages import CheckpointStage, Stage, StoreStage

if TYPE_CHECKING:
    from spark_core.context import SparkContext

    from . import RDD


class Partitioner(NamedTuple):
    numPartitions: int
    partitionFunc: Callable[[Any], int]

    def __call__(self, key: Any) -> int:
        return self.partitionFunc(key) % self.numPartitions


class _Link(NamedTuple):
    """A narrow step, after the steps before it or, for the first, after a node."""

    step: RowStep | Operator
    before: _Link | Node


class RDDCore:
    """An RDD made by narrow steps holds them as they were given, so that closures are frozen only when it runs."""

    def __init__(self, ctx: SparkContext, node: Node | None, partitioner: Partitioner | None = None) -> None:
        self.ctx, self.partitioner = ctx, partitioner
        self.is_cached = self.is_checkpointed = False
        self._own_node = node
        self._id = node.id if node else new_rdd_id()
        self._name: str | None = node.name if node else None
        self._level = StorageLevel.NONE
        self._checkpoint: tuple[str | None] | None = None
        self._link: _Link | None = None

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError(
            "A function that runs in a task uses an RDD, but RDDs can only be used on the driver. "
            "Collect it and broadcast the result, or join the two RDDs.",
            "RDD_TRANSFORM_ONLY_VALID_ON_DRIVER",
        )

    def _new(self, definition: Definition, partitioner: Partitioner | None = None) -> RDD[Any]:
        return self.ctx._new_rdd(definition, partitioner)

    def _then(self, step: RowStep | Operator, keeps_partitioner: bool = False) -> RDD[Any]:
        child = self.ctx._new_rdd(None, self.partitioner if keeps_partitioner else None)
        child._link = _Link(step, self._link if self._link and not self.is_cached else self._node)
        return child

    def _chain(self) -> tuple[Node, list[RowStep | Operator]]:
        steps, link = [], self._link or self._node
        while isinstance(link, _Link):
            steps.append(link.step)
            link = link.before
        return link, steps[::-1]

    @property
    def _node(self) -> Node:
        """This RDD with its own frozen copy of its closures, made on first use."""
        if self._own_node is None:
            start, steps = self._chain()
            self._own_node = Node(Transformed(start, Frozen(*_operators(steps))), self._id)
            self._own_node.name = self._name
        return self._own_node

    def _stage(self, name: str, sink: Sink, partitions: Iterable[int] | None = None) -> Stage:
        """A stage that freezes the chain anew, together with the sink."""
        start, steps = (self._node, []) if self.is_cached else self._chain()
        tail = Frozen(*_operators(steps, is_drained=not sink.is_lazy), sink)
        return Stage(name, start, tail, self.ctx._settings, self.ctx._slots, partitions)

    def _run(self, name: str, sink: Sink, partitions: Iterable[int] | None = None) -> list[Any]:
        return self.ctx._run(self._stage(name, sink, partitions))

    @property
    def context(self) -> SparkContext:
        return self.ctx

    def id(self) -> int:
        return self._id

    def name(self) -> str | None:
        return self._name

    def setName(self, name: str) -> Self:
        self._name = name
        if self._own_node:
            self._own_node.name = name
        return self

    def __repr__(self) -> str:
        label = self._own_node.definition.label if self._own_node else Transformed.label
        return f"{self._name + ' ' if self._name else ''}{label}[{self._id}] at spark-core"

    def getNumPartitions(self) -> int:
        return (self._own_node or self._chain()[0]).partitions

    def toDebugString(self) -> bytes:
        """The lineage, indented at each shuffle."""
        from .explaining import debug_string

        return debug_string(self._unfrozen_node()).encode()

    def explain(self) -> None:
        """Prints the stages, which functions become kernels and, for each that does not, the line and the reason."""
        from .explaining import explain

        print(explain(self._unfrozen_node(), self.ctx._settings))

    def _unfrozen_node(self) -> Node:
        """Looking at an RDD does not freeze it."""
        known = self._own_node
        node, self._own_node = self._node, known
        return node

    def cache(self) -> Self:
        return self.persist(StorageLevel.MEMORY_ONLY)

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        """Keeps partitions once computed. At any level, those that pass the budget go to disk, and none is dropped."""
        if self._level not in (StorageLevel.NONE, storageLevel):
            raise JobFailed(f"This RDD is already stored as {self._level}. Call unpersist() to change the level.")
        node = self._node
        if node.stored is None and storageLevel != StorageLevel.NONE:
            sink = Store(on_disk=not storageLevel.useMemory)
            node.stored = StoreStage(node, sink, self.ctx._settings, self.ctx._slots)
        self.is_cached, self._level = True, storageLevel
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        self.is_cached, self._level = False, StorageLevel.NONE
        if self._own_node and not isinstance(self._own_node.stored, CheckpointStage):
            self._own_node.stored = None
        return self

    def getStorageLevel(self) -> StorageLevel:
        return self._level

    def checkpoint(self) -> None:
        """Has the next job write this RDD to the checkpoint folder, and then forget how it was computed."""
        parent = self.ctx.getCheckpointDir()
        if parent is None:
            raise JobFailed("checkpoint() needs a folder. Call sc.setCheckpointDir(path) first.")
        folder = os.path.join(local_path(parent), f"rdd-{self._id}")
        os.makedirs(folder, exist_ok=True)
        self._mark_checkpoint(Store(on_disk=True, folder=folder))
        self.is_checkpointed = True

    def localCheckpoint(self) -> None:
        """Like `checkpoint`, but into this application's own memory and scratch files."""
        self._mark_checkpoint(Store())

    def _mark_checkpoint(self, sink: Store) -> None:
        if self._checkpoint is None:
            node, self._checkpoint = self._node, (sink.folder,)
            stage = CheckpointStage(node, sink, self.ctx._settings, self.ctx._slots)
            stage.node.stored, node.stored = node.stored, stage
            self._link = None  # it would keep the old lineage alive

    def isCheckpointed(self) -> bool:
        return self._checkpoint is not None and self._node.definition.label == "CheckpointRDD"

    def isLocallyCheckpointed(self) -> bool:
        return self._checkpoint == (None,)

    def getCheckpointFile(self) -> str | None:
        folder = self._checkpoint and self._checkpoint[0]
        return f"file:{folder}" if folder and self.isCheckpointed() else None

    def cleanShuffleDependencies(self, blocking: bool = False) -> None:
        """Frees the output of the nearest shuffles. It is computed again if a job needs it."""
        pending = [self._own_node or self._chain()[0]]
        while pending:
            definition = pending.pop().definition
            for stage in getattr(definition, "stages", ()):
                stage.forget_all()
            pending += () if definition.is_shuffle else definition.parents

    def withResources(self, profile: Any) -> NoReturn:
        raise PySparkNotImplementedError("RDD.withResources is not built: spark-core has no resource profiles.")

    def getResourceProfile(self) -> None:
        return None


def _operators(steps: list[RowStep | Operator], is_drained: bool = False) -> list[Operator]:
    """Fuses each run of row steps. Only the last is followed by the sink."""
    operators: list[Operator] = []
    for is_row_step, run in groupby(steps, lambda step: isinstance(step, RowStep)):
        alike: list[Any] = list(run)
        if is_row_step:
            operators.append(Transform(alike))
            continue
        for operator in alike:
            last = operators[-1] if operators else None
            if type(last) is MapPartition and last.given and type(operator) is MapPartition:
                operators[-1] = last.then(operator)
            else:
                operators.append(operator)
    if operators and isinstance(operators[-1], Transform):
        operators[-1].is_drained = is_drained
    return operators
