"""Lineage that crosses a shuffle. Each holds its map stages, so their output is reused for as long as it lives."""

from __future__ import annotations

from collections.abc import Sequence

from spark_core.columnar import Shape
from spark_core.execution.closures import Frozen
from spark_core.execution.combining import Origin
from spark_core.execution.exchanges import RangeExchange
from spark_core.execution.inputs import Reduced, Sorted, Stored
from spark_core.execution.pipeline import Operator, Source
from spark_core.settings import Settings
from spark_core.shuffle.keyed import BUCKETS, segments_of
from spark_core.shuffle.ranges import choose_bounds
from spark_core.storage import Segment

from .lineage import Definition, Node, Planner
from .stages import Stage


def written_shape(stage: Stage, shape: Shape | None, settings: Settings) -> Shape | None:
    """The shape of what a stage writes when its node's rows have this one."""
    *operators, sink = stage.tail.thaw()
    for operator in operators:
        assert isinstance(operator, Operator)
        shape = shape and operator.shape(shape, settings)
    written: Shape | None = sink.written_shape(shape, settings)
    return written


class Shuffled(Definition):
    """The rows that the map stages sent to each partition: as they are, or through a reducer."""

    label = "ShuffledRDD"
    is_shuffle = True

    def __init__(self, stages: Sequence[Stage], partitions: int, reducer: Frozen | None = None) -> None:
        self.stages, self.partitions, self.reducer = stages, partitions, reducer
        self.parents = [stage.node for stage in stages]

    def segments(self, side: int, partition: int) -> list[Segment]:
        return [
            segment
            for task, output in enumerate(self.stages[side].results())
            for is_raw, blocks in enumerate(output.blocks)
            for segment in segments_of(blocks, partition, self.partitions, Origin(side, task, bool(is_raw)))
        ]

    def source(self, partition: int, planner: Planner) -> Source:
        if not planner.has(*self.stages):
            return Source()
        segments = [segment for side in range(len(self.stages)) for segment in self.segments(side, partition)]
        return Reduced(segments, len(self.stages), self.reducer) if self.reducer else Stored(segments)

    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        sides = [written_shape(stage, shape, settings) for stage, shape in zip(self.stages, parents, strict=True)]
        if self.reducer is None or None in sides:
            return None if None in sides else sides[0]
        shape: Shape | None = self.reducer.thaw()[0].shape(sides, settings)
        return shape


class _Kept(Definition):
    """The outputs of a stage's tasks, as partitions."""

    label = "KeptRDD"

    def __init__(self, stage: Stage) -> None:
        self._stage, self.partitions = stage, len(stage.results())

    def source(self, partition: int, planner: Planner) -> Source:
        if not planner.has(self._stage):
            return Source()
        return Stored([Segment(block) for block in self._stage.results()[partition].blocks[0]])


class RangeSorted(Definition):
    """One stage keeps the (key, value) pairs and samples the keys. A second spreads them over the sample's ranges."""

    label = "SortedRDD"
    is_shuffle = True

    def __init__(self, keeping: Stage, partitions: int, descending: bool) -> None:
        self.stages, self.parents = [keeping], [keeping.node]
        self.partitions, self.descending = partitions, descending
        self._spreading: Stage | None = None

    def _spread(self, keeping: Stage) -> Stage:
        samples = [output.value for output in keeping.results()]
        rows = sum(sample.rows for sample in samples)
        size = sum(block.nbytes for output in keeping.results() for block in output.blocks[0])
        wanted = max(4 * rows // keeping.settings.batch_rows, 32 * keeping.slots * size // keeping.settings.memory)
        fanout = max(1, min(wanted, 2 * BUCKETS) // self.partitions)
        sink = RangeExchange(choose_bounds(samples, self.partitions * fanout), self.descending)
        return Stage(keeping.name, Node(_Kept(keeping)), Frozen(sink), keeping.settings, keeping.slots)

    def source(self, partition: int, planner: Planner) -> Source:
        if self._spreading is None and planner.has(self.stages[0]):
            self._spreading = self._spread(self.stages[0])
        if self._spreading is None or not planner.has(self._spreading):
            return Source()
        # The kept rows have served. They are computed again only if a spread block is lost.
        self.stages[0].outputs.clear()
        blocks = [block for output in self._spreading.results() for block in output.blocks[0]]
        return Sorted(list(segments_of(blocks, partition, self.partitions)), self.descending)

    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        pairs = written_shape(self.stages[0], parents[0], settings)
        return pairs.children[1] if pairs and pairs.children else None
