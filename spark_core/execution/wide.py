"""A partition of a shuffle into many, on a cluster. An index on the driver would grow as maps times reducers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from spark_core.columnar import Shape
from spark_core.settings import Settings
from spark_core.storage import Block, Segment
from spark_core.storage.frames import Frames

from .closures import Ready
from .combining import Origin
from .pipeline import Source

# A block with more buckets than this leaves its index on its node.
MOST_SENT_BUCKETS = 512

Maker = Callable[[list[Segment]], Source]


class MapOutput(NamedTuple):
    task: int
    is_raw: bool
    block: Block


def _without_index(block: Block) -> Block:
    assert block.frames is not None
    frames = Frames(block.frames.place, [])
    frames.is_indexed = False
    return block.with_frames(frames)


class MapOutputs:
    """All of a stage's blocks. `carrier` brings the list to each executor once."""

    def __init__(self, outputs: list[MapOutput]) -> None:
        self.carrier = Ready(*[own._replace(block=_without_index(own.block)) for own in outputs])
        self.nbytes = sum(output.block.nbytes for output in outputs)

    @cached_property
    def examples(self) -> list[MapOutput]:
        """One of each shape, without rows."""
        kinds = {(own.is_raw, own.block.shape): own for own in self.carrier.thaw()}
        return [own._replace(block=own.block.with_frames(Frames(b"", []))) for own in kinds.values()]


def segments_in(sides: Sequence[Sequence[MapOutput]], partition: int, partitions: int) -> Iterator[Segment]:
    for side, outputs in enumerate(sides):
        for task, is_raw, block in outputs:
            fanout = block.buckets // partitions
            yield Segment(block, partition * fanout, (partition + 1) * fanout, Origin(side, task, is_raw))


class WidePartition(Source):
    """An executor looks its segments up on the nodes, and reads the source that `make` makes of them."""

    def __init__(self, sides: list[MapOutputs], partition: int, partitions: int, make: Maker) -> None:
        self.sides, self.partition, self.partitions, self.make = sides, partition, partitions, make
        self.nbytes = -(-sum(side.nbytes for side in sides) // partitions)

    def shape(self, settings: Settings) -> Shape | None:
        return self.make(list(segments_in([side.examples for side in self.sides], 0, self.partitions))).shape(settings)
