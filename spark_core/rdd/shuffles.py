"""Lineage that crosses a shuffle. Each holds its map stages, so their output is reused for as long as it lives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from spark_core.columnar import Shape
from spark_core.execution.closures import Frozen
from spark_core.execution.combining import Origin
from spark_core.execution.exchanges import RangeExchange
from spark_core.execution.inputs import Reduced, Sorted, Stored
from spark_core.execution.pipeline import Source
from spark_core.execution.wide import MOST_SENT_BUCKETS, Maker, WidePartition
from spark_core.settings import Settings
from spark_core.shuffle.keyed import BUCKETS
from spark_core.shuffle.ranges import choose_bounds
from spark_core.storage import Segment

from .lineage import Definition, Node, Planner
from .stages import Stage


class Shuffle(Definition):
    is_shuffle = True
    stages: Sequence[Stage]
    was_rewritten = False  # by a rule, for some job

    @property
    def has_run(self) -> bool:
        return all(stage.is_complete for stage in self.stages)

    def shape(self, parents: list[Shape | None], settings: Settings) -> Shape | None:
        inputs = []
        for stage, shape in zip(self.stages, parents, strict=True):
            for operator in stage.tail.thaw()[:-1]:
                shape = shape and operator.shape(shape, settings)  # noqa: PLW2901
            inputs.append(shape)
        return self.shape_from(inputs, settings)

    def shape_from(self, inputs: list[Shape | None], settings: Settings) -> Shape | None:
        """The shape of its rows, given those that its map stages' sinks get."""
        raise NotImplementedError


class Shuffled(Shuffle):
    """The rows that the map stages sent to each partition: as they are, or through a reducer."""

    label = "ShuffledRDD"

    def __init__(self, stages: Sequence[Stage], partitions: int, reducer: Frozen | None = None) -> None:
        self.stages, self.partitions, self.reducer = stages, partitions, reducer
        self.parents = [stage.node for stage in stages]

    def segments(self, side: int, partition: int) -> list[Segment]:
        found = self.stages[side].segments(partition, self.partitions)
        return [Segment(*segment[:3], Origin(side, task, bool(is_raw))) for task, is_raw, segment in found]

    def source(self, partition: int, planner: Planner) -> Source:
        if not planner.has(*self.stages):
            return Source()
        make: Maker = partial(Reduced, sides=len(self.stages), reducer=self.reducer) if self.reducer else Stored
        if self.partitions > MOST_SENT_BUCKETS and any(stage.is_wide for stage in self.stages):
            sides = [stage.map_outputs for stage in self.stages]
            return WidePartition(sides, partition, self.partitions, make)
        return make([segment for side in range(len(self.stages)) for segment in self.segments(side, partition)])

    def shape_from(self, inputs: list[Shape | None], settings: Settings) -> Shape | None:
        sinks = [stage.tail.thaw()[-1] for stage in self.stages]
        sides = [sink.written_shape(shape, settings) for sink, shape in zip(sinks, inputs, strict=True)]
        if self.reducer is None or None in sides:
            return None if None in sides else sides[0]
        shape: Shape | None = self.reducer.thaw()[0].shape(sides, settings)
        return shape


class Kept(Definition):
    """The outputs of a stage's tasks, as partitions."""

    label = "KeptRDD"

    def __init__(self, stage: Stage) -> None:
        self._stage, self.partitions = stage, len(stage.results())

    def source(self, partition: int, planner: Planner) -> Source:
        if not planner.has(self._stage):
            return Source()
        return Stored([Segment(block, 0, block.buckets) for block in self._stage.results()[partition].blocks[0]])


class RangeSorted(Shuffle):
    """One stage keeps the (key, value) pairs and samples the keys. A second spreads them over the sample's ranges."""

    label = "SortedRDD"

    def __init__(self, keeping: Stage, partitions: int, descending: bool) -> None:
        self.stages, self.parents = [keeping], [keeping.node]
        self.partitions, self.descending = partitions, descending
        self._spreading: Stage | None = None

    def _spread(self, keeping: Stage) -> Stage:
        samples = [output.value for output in keeping.results()]
        rows = sum(sample.rows for sample in samples)
        size = keeping.written_bytes
        wanted = max(4 * rows // keeping.settings.batch_rows, 32 * keeping.slots * size // keeping.settings.memory)
        fanout = max(1, min(wanted, 2 * BUCKETS) // self.partitions)
        sink = RangeExchange(choose_bounds(samples, self.partitions * fanout), self.descending)
        return Stage(keeping.name, Node(Kept(keeping)), Frozen(sink), keeping.settings, keeping.slots)

    def source(self, partition: int, planner: Planner) -> Source:
        if self._spreading is None and planner.has(self.stages[0]):
            self._spreading = self._spread(self.stages[0])
        if self._spreading is None or not planner.has(self._spreading):
            return Source()
        # The kept rows have served. They are computed again only if a spread block is lost.
        self.stages[0].forget_all()
        if self.partitions > MOST_SENT_BUCKETS and self._spreading.is_wide:
            sides = [self._spreading.map_outputs]
            return WidePartition(sides, partition, self.partitions, partial(Sorted, descending=self.descending))
        segments = [segment for _, _, segment in self._spreading.segments(partition, self.partitions)]
        return Sorted(segments, self.descending)

    @property
    def has_run(self) -> bool:
        return self._spreading is not None or self.stages[0].is_complete

    def shape_from(self, inputs: list[Shape | None], settings: Settings) -> Shape | None:
        (pairs,) = inputs
        return pairs.children[1] if pairs and pairs.children else None
