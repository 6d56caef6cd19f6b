"""A join whose order nothing observes holds its small side whole, and streams the other past it unshuffled."""

from __future__ import annotations

from spark_core.execution.grouping import Join
from spark_core.execution.inputs import BroadcastJoined
from spark_core.execution.pipeline import Source

from ..lineage import Definition, Node, Planner
from ..shuffles import Shuffled
from .site import Site, rows_of_stage

# Every task builds its own table, which must stay in the last-level cache to beat partitioning.
LARGEST_HELD_BYTES = 32 << 20
SMALLEST_RATIO = 4


class BroadcastJoin(Definition):
    label = "BroadcastJoinRDD"

    def __init__(self, shuffle: Shuffled, held: int, probes: Node, join: Join) -> None:
        self._shuffle, self._held, self._join = shuffle, held, join
        self.parents, self.partitions = (probes,), probes.partitions

    def source(self, partition: int, planner: Planner) -> Source:
        probes = planner.pipeline(self.parents[0], partition)
        if not planner.has(self._shuffle.stages[self._held]):
            return Source()
        return BroadcastJoined(probes, self._shuffle.stages[self._held].whole_segments, self._held, self._join)


def broadcast_small_side(site: Site) -> Site | None:
    shuffle = site.shuffle
    join = shuffle.reducer.thaw()[0] if isinstance(shuffle, Shuffled) and shuffle.reducer else None
    if not isinstance(join, Join):
        return None
    sizes = [stage.written_bytes if stage.is_complete else site.input_bytes(stage) for stage in shuffle.stages]
    held = int(sizes[1] <= sizes[0])
    small, large = shuffle.stages[held], shuffle.stages[1 - held]
    if join.keeps[held] or (join.kind == "anti" and not held) or large.is_complete or not site.ignores_order():
        return None
    if not site.planner.has(small):  # it is needed either way, and only then is its size known
        return None
    limit = min(LARGEST_HELD_BYTES, site.settings.memory // (16 * small.slots), sizes[1 - held] // SMALLEST_RATIO)
    if small.written_bytes > limit:
        return None
    return site.replaced(BroadcastJoin(shuffle, held, rows_of_stage(large), join))
