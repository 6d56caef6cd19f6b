"""Stages made from lineage: a node's partitions, through a frozen tail of operators, into a sink."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import proxy

from spark_core.columnar import Batch
from spark_core.columnar.streams import PACKED_ROWS
from spark_core.errors import JobFailed
from spark_core.execution.closures import Frozen, Ready
from spark_core.execution.exchanges import Store
from spark_core.execution.inputs import Stored
from spark_core.execution.pipeline import Output, Pipeline
from spark_core.execution.wide import MapOutput, MapOutputs
from spark_core.scheduler.stages import PipelineStage
from spark_core.settings import Settings
from spark_core.shuffle.keyed import segments_by_partition
from spark_core.storage import BlockLost, Segment

from .balancing import Layout, balance, count_pieces, lay_out
from .lineage import Leaf, Node, Planner

if TYPE_CHECKING:
    from spark_core.context import SparkContext


class Stage(PipelineStage):
    """Its tasks are its partitions, unless the sink cannot tell and other cuts keep the slots busier.

    Of n partitions, the kth piece of partition p is task p + k * n.
    """

    def __init__(
        self,
        name: str,
        node: Node,
        tail: Frozen,
        settings: Settings,
        slots: int,
        partitions: Iterable[int] | None = None,
    ) -> None:
        super().__init__(name)
        self.node, self.tail, self.settings, self.slots = node, tail, settings, slots
        self._partitions = None if partitions is None else list(partitions)
        self._may_rewrite = partitions is None
        self.is_shared = False  # by several shuffles, so no rule may swap it for another
        self._index: dict[int, list[tuple[int, int, Segment]]] | None = None
        self._layout: Layout | None = None
        self._pieces: dict[int, int] = {}
        self._tasks: list[int] | None = None
        self._pipelines: dict[int, Pipeline] = {}

    @property
    def is_complete(self) -> bool:
        return self._tasks is not None and len(self.outputs) == len(self._tasks)

    @property
    def is_planned(self) -> bool:
        return self._tasks is not None

    @cached_property
    def planning(self) -> Planning:
        return Planning(self)

    def results(self) -> list[Output]:
        assert self._tasks is not None
        return [self.outputs[task] for task in self._tasks]

    def missing_tasks(self) -> Sequence[int]:
        assert self._tasks is not None
        return [task for task in self._tasks if task not in self.outputs]

    def missing_parents(self) -> Sequence[PipelineStage]:
        self._pipelines = {}
        if self.is_complete:
            return ()
        planner = Planner()
        if self._tasks is None and self._may_rewrite:
            self._rewrite(planner)
            if planner.missing:
                return list(planner.missing)
        if self._partitions is None:
            self._partitions = list(range(self.node.partitions))
        wanted = [own for own in self._partitions if self._layout or self.outputs_of(own) is None]
        try:
            pipelines = {partition: planner.pipeline(self.node, partition) for partition in wanted}
        except RecursionError:
            raise JobFailed(
                "This RDD has hundreds of coalesce, zip or cartesian steps on top of each other. "
                "Call cache() or localCheckpoint() on it every hundred rounds or so."
            ) from None
        if planner.missing:
            return list(planner.missing)
        self.is_barrier = self.tail.is_barrier or any(pipeline.is_barrier for pipeline in pipelines.values())
        if self._tasks is None:
            if self._may_rewrite and not self.is_barrier:
                self._layout = balance(list(pipelines.values()), self.tail, self.settings, self.slots)
            self._tasks = list(range(len(self._layout)) if self._layout else self._partitions)
        pipelines = dict(enumerate(lay_out(self._layout, pipelines))) if self._layout else self._in_pieces(pipelines)
        self._pipelines = {
            task: Pipeline(own.source, (*own.steps, (self.tail, self.partition_of(task))))
            for task, own in pipelines.items()
        }
        return ()

    def _in_pieces(self, pipelines: dict[int, Pipeline]) -> dict[int, Pipeline]:
        assert self._tasks is not None
        new = {partition: own for partition, own in pipelines.items() if partition not in self._pieces}
        counts = count_pieces(new, self.tail, self.settings, self.slots)
        for partition in new:
            self._pieces[partition] = counts.get(partition, 1)
            self._tasks += self._tasks_of(partition)[1:]
        return {
            task: own.cut(piece / len(tasks), (piece + 1) / len(tasks)) if len(tasks) > 1 else own
            for partition, own in pipelines.items()
            for tasks in (self._tasks_of(partition),)
            for piece, task in enumerate(tasks)
        }

    def _tasks_of(self, partition: int) -> range:
        step = self.node.partitions
        return range(partition, partition + self._pieces.get(partition, 1) * step, step)

    def partition_of(self, task: int) -> int:
        return task if self._layout else task % self.node.partitions

    def outputs_of(self, partition: int) -> list[Output] | None:
        """Those of a partition's pieces, if all are there."""
        tasks = self._tasks_of(partition)
        return [self.outputs[task] for task in tasks] if all(task in self.outputs for task in tasks) else None

    def _rewrite(self, planner: Planner) -> None:
        from .rules import apply_rules

        self.node, self.tail = apply_rules(self.node, self.tail, planner, self.settings)
        self.name += "".join(f", {rule}" for rule in planner.rules_applied)

    def segments(self, partition: int, partitions: int) -> list[tuple[int, int, Segment]]:
        """For one of the partitions that it wrote to: each task, list of blocks and segment that has rows for it."""
        if self._index is None:
            self._index = defaultdict(list)
            for task, output in enumerate(self.results()):
                for position, blocks in enumerate(output.blocks):
                    for block in blocks:
                        for own, segment in segments_by_partition(block, partitions):
                            self._index[own].append((task, position, segment))
        return self._index.get(partition, [])

    @cached_property
    def is_wide(self) -> bool:
        """Whether the index of one of its blocks was left on a node of a cluster."""
        blocks = (block for output in self.outputs.values() for blocks in output.blocks for block in blocks)
        return any(block.frames and not block.frames.is_indexed for block in blocks)

    @cached_property
    def map_outputs(self) -> MapOutputs:
        return MapOutputs(
            [
                MapOutput(task, bool(position), block)
                for task, output in enumerate(self.results())
                for position, blocks in enumerate(output.blocks)
                for block in blocks
            ]
        )

    @cached_property
    def whole_segments(self) -> Ready:
        """For tasks that each read all that it wrote, which then goes to an executor once."""
        return Ready(*[Segment(block, 0, block.buckets) for output in self.results() for block in output.blocks[0]])

    def _forget_views(self) -> None:
        self._index = None
        for name in ("is_wide", "map_outputs", "whole_segments"):
            vars(self).pop(name, None)

    def forget(self, task: int) -> bool:
        self._forget_views()
        return super().forget(task)

    def forget_all(self) -> None:
        self._forget_views()
        self.outputs.clear()

    def pipelines(self) -> list[Pipeline]:
        """Those of the missing tasks, once no parent is missing."""
        return list(self._pipelines.values())

    @property
    def written_bytes(self) -> int:
        return sum(block.nbytes for output in self.results() for blocks in output.blocks for block in blocks)

    def accept(self, task: int, output: Output) -> None:
        super().accept(task, output)
        self._pipelines.pop(task, None)

    def pipeline(self, task: int) -> Pipeline:
        return self._pipelines[task]


def read_in_turn(context: SparkContext, node: Node, sink: Store, partitions: Iterable[int]) -> Iterator[Batch]:
    """Computes a partition at a time into blocks, which may spill, and gives the driver a batch at a time."""
    for partition in partitions:
        stage = Stage("iterate", node, Ready(sink), context._settings, context._slots, [partition])
        context._run(stage)
        try:
            for block in [block for output in stage.results() for block in output.blocks[0]]:
                yield from block.read(0, 1, PACKED_ROWS)
        except BlockLost as lost:
            raise JobFailed(
                f"{lost} Some of its rows may have been given out, so it cannot be computed again."
            ) from None


class Planning(PipelineStage):
    """Stands for all that must run before a stage's pipelines are known. Waiting for this, in place of asking the
    stage, keeps the planning of a deep lineage in the scheduler's loop and off the stack.
    """

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage.name)
        self._stage = proxy(stage)  # or the two would keep each other's blocks alive

    def missing_parents(self) -> Sequence[PipelineStage]:
        return () if self._stage.is_planned else self._stage.missing_parents()

    def missing_tasks(self) -> Sequence[int]:
        return ()


class StoreStage(Stage):
    """Fills a node's cache, with only the partitions that some job has wanted."""

    def __init__(self, node: Node, sink: Store, settings: Settings, slots: int) -> None:
        super().__init__(f"storing RDD {node.id}", Node(node.definition, node.id), Frozen(sink), settings, slots, ())
        self._tasks = []
        self._wanted: set[int] = set()
        self.exchanges: dict[int, Stage] = {}  # the shuffles of these rows for joins, by their number of partitions

    def stored(self, partition: int) -> Stored | None:
        outputs = self.outputs_of(partition)
        return Stored([Segment(block) for output in outputs for block in output.blocks[0]]) if outputs else None

    def want(self, partition: int) -> None:
        assert self._tasks is not None
        assert self._partitions is not None
        if partition not in self._wanted:
            self._wanted.add(partition)
            self._partitions.append(partition)
            self._tasks.append(partition)


class CheckpointStage(StoreStage):
    """Stores all of a node's partitions, and then cuts its lineage off."""

    def __init__(self, node: Node, sink: Store, settings: Settings, slots: int) -> None:
        super().__init__(node, sink, settings, slots)
        self._target, self._is_reliable = node, sink.folder is not None

    def want(self, partition: int) -> None:
        for own in range(self.node.partitions) if not self._wanted else ():
            super().want(own)

    def accept(self, task: int, output: Output) -> None:
        super().accept(task, output)
        for block in output.blocks[0]:
            block.origin = None
            if self._is_reliable:  # as in Spark, these files outlive the application
                block.give_away()
        if self.is_complete:
            sources = [own for own in map(self.stored, range(self.node.partitions)) if own]
            self._target.definition = Leaf("CheckpointRDD", lambda: sources)
            self._target.stored = None
