"""Runs the stages of a query, and reads what they have written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from spark_core.columnar import Batch, Shape
from spark_core.context import SparkContext
from spark_core.errors import JobFailed
from spark_core.execution.closures import Ready
from spark_core.execution.inputs import Stored
from spark_core.execution.pipeline import Sink, Source
from spark_core.execution.relational.joining import whole
from spark_core.execution.relational.reducers import Regroup
from spark_core.execution.relational.steps import Keep, KeepAnyhow
from spark_core.rdd.lineage import Definition, Leaf, Node, Planner
from spark_core.rdd.shuffles import Kept, Shuffled
from spark_core.rdd.stages import Stage
from spark_core.sqlsettings import SqlSettings
from spark_core.storage import BlockLost, Segment

from ..lineages import Rows
from .flow import Flow

# In bytes for each row of a batch. Less input than this is over before a second task would have started.
_SMALL = 8
_BRIEF = 32  # up to here, a stage of one task need not be scheduled


class Stretches(Definition):
    """Each partition is the rows between two fractions of the way through one of the parent's."""

    label = "CoalescedRDD"

    def __init__(self, parent: Node, stretches: Sequence[tuple[int, float, float]]) -> None:
        self.parents, self._stretches, self.partitions = [parent], stretches, len(stretches)

    def source(self, partition: int, planner: Planner) -> Source:
        own, start, end = self._stretches[partition]
        whole = planner.pipeline(self.parents[0], own)
        if whole.can_be_cut:
            return whole.cut(start, end)
        return whole if start == 0 else Stored([])


class KeptRows(NamedTuple):
    stage: Stage
    shape: Shape

    @property
    def segments(self) -> list[Segment]:
        return [Segment(block, 0, block.buckets) for output in self.stage.results() for block in output.blocks[0]]

    @property
    def length(self) -> int:
        return sum(segment.block.rows for segment in self.segments)

    @property
    def rows(self) -> Rows:
        return Rows(Node(Kept(self.stage)), self.shape, self.stage.written_bytes)


def no_rows(shape: Shape) -> Rows:
    return Rows(Node(Leaf("EmptyRDD", lambda: [Stored([])])), shape, 0)


class Stages:
    def __init__(self, context: SparkContext, settings: SqlSettings) -> None:
        self.context, self.settings = context, settings
        self.slots, self.batch_rows = context._slots, context._settings.batch_rows
        self.broadcast_bytes, self._mended = 0, set[tuple[int, int]]()

    def new(self, name: str, node: Node, sink: Sink, partitions: Sequence[int] | None = None) -> Stage:
        return Stage(name, node, Ready(sink), self.context._settings, self.slots, partitions)

    def run(self, name: str, node: Node, sink: Sink, partitions: Sequence[int] | None = None) -> Stage:
        stage = self.new(name, node, sink, partitions)
        self.context._run(stage)
        return stage

    def read(self, kept: KeptRows) -> Batch:
        """All the rows, on the driver. What has been lost is computed again."""
        while True:
            try:
                return whole(kept.segments, kept.shape, self.batch_rows)
            except BlockLost as lost:
                if not lost.origin or lost.origin in self._mended:
                    raise JobFailed(f"{lost} Its rows could not be computed again.") from None
                self._mended.add(lost.origin)
                kept.stage.forget(lost.origin[1])
                self.context._run(kept.stage)

    def is_small(self, flow: Flow) -> bool:
        return flow.nbytes < _SMALL * self.batch_rows

    def keep(self, name: str, flow: Flow, keeps_partitions: bool = False) -> KeptRows:
        if self.is_small(flow) and not keeps_partitions:
            flow.gather()
        stage, context = self.new(name, flow.node, Keep() if keeps_partitions else KeepAnyhow()), self.context
        if not (flow.nbytes < _BRIEF * self.batch_rows and context._runner.try_here(stage, context._local.values)):
            context._run(stage)
        return KeptRows(stage, flow.shape)

    @property
    def shuffle_partitions(self) -> int:
        """Those that a shuffle is written in. One is cut up afterwards, by its size."""
        return 1 if self.settings.adaptive else self.settings.shuffle_partitions

    def partitions_for(self, nbytes: float) -> int:
        busy = min(self.slots, nbytes // (2 * _SMALL * self.batch_rows))
        return int(max(1, min(self.settings.shuffle_partitions, max(busy, -(-nbytes // self.settings.advisory_bytes)))))

    def cut_up(self, node: Node, shape: Shape, nbytes: float) -> Flow:
        if self.settings.adaptive and (count := self.partitions_for(nbytes)) > 1:
            node = Node(Stretches(node, [(0, own / count, (own + 1) / count) for own in range(count)]))
        return Flow(Rows(node, shape, nbytes))

    def stays_in_one_task(self, flow: Flow) -> bool:
        return self.settings.adaptive and self.is_small(flow)

    def regroup(self, name: str, flow: Flow, sink: Sink, reducer: Any, output: Shape) -> Flow:
        """Brings the pairs of each key together, through a sink that writes `shuffle_partitions`, for a reducer."""
        if self.stays_in_one_task(flow):
            return flow.gather().then(Regroup(reducer, output))
        return self.reduced([self.run(name, flow.node, sink)], reducer, output)

    def reduced(self, stages: Sequence[Stage], reducer: Any, output: Shape) -> Flow:
        shuffled = Shuffled(stages, self.shuffle_partitions, Ready(reducer))
        return self.cut_up(Node(shuffled), output, sum(stage.written_bytes for stage in stages))
