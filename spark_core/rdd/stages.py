"""Stages made from lineage: a node's partitions, through a frozen tail of operators, into a sink."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from weakref import proxy

from spark_core.errors import JobFailed
from spark_core.execution.closures import Frozen
from spark_core.execution.exchanges import Store
from spark_core.execution.inputs import Stored
from spark_core.execution.pipeline import Output, Pipeline
from spark_core.scheduler.stages import PipelineStage
from spark_core.settings import Settings
from spark_core.shuffle.keyed import segments_by_partition
from spark_core.storage import Segment

from .balancing import Layout, balance, lay_out
from .lineage import Leaf, Node, Planner


class Stage(PipelineStage):
    """Its tasks are its partitions, unless the sink cannot tell and other cuts keep the slots busier."""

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
        wanted = self._partitions if self._layout else [own for own in self._partitions if own not in self.outputs]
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
            self._tasks = list(range(len(self._layout))) if self._layout else self._partitions
        if self._layout:
            pipelines = dict(enumerate(lay_out(self._layout, pipelines)))
        self._pipelines = {
            task: Pipeline(own.source, (*own.steps, (self.tail, task))) for task, own in pipelines.items()
        }
        return ()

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

    def forget(self, task: int) -> bool:
        self._index = None
        return super().forget(task)

    def forget_all(self) -> None:
        self._index = None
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


class Planning(PipelineStage):
    """Stands for all that must run before a stage's pipelines are known. Waiting for this, in place of asking the
    stage, keeps the planning of a deep lineage in the scheduler's loop and off the stack.
    """

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage.name)
        self._stage = proxy(stage)  # or the two would keep each other's blocks alive

    def missing_parents(self) -> Sequence[PipelineStage]:
        return self._stage.missing_parents()

    def missing_tasks(self) -> Sequence[int]:
        return ()


class StoreStage(Stage):
    """Fills a node's cache, with only the partitions that some job has wanted."""

    def __init__(self, node: Node, sink: Store, settings: Settings, slots: int) -> None:
        super().__init__(f"storing RDD {node.id}", Node(node.definition, node.id), Frozen(sink), settings, slots, ())
        self._tasks = self._partitions
        self._wanted: set[int] = set()
        self.exchanges: dict[int, Stage] = {}  # the shuffles of these rows for joins, by their number of partitions

    def want(self, partition: int) -> None:
        assert self._tasks is not None
        if partition not in self._wanted:
            self._wanted.add(partition)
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
            sources = [Stored([Segment(block) for block in output.blocks[0]]) for output in self.results()]
            self._target.definition = Leaf("CheckpointRDD", lambda: sources)
            self._target.stored = None
