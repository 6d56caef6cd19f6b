"""Shuffles of (key, value) pairs by key range, and the sort that stands on them.

Rows are spread over ranges that a sample picks, until each range is small enough to sort in the cache. So the same
steps partition a sort, spill it and speed it up, and no merge is needed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby, islice
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

from spark_core._kernels.sorting import range_buckets, sort_order, sorts_natively
from spark_core.columnar import Batch, Indices, concat, pack, unpack
from spark_core.columnar.streams import filled, slices_of
from spark_core.storage import Block, BlockWriter, Segment, Workspace

from .keyed import BUCKETS, UNCUT_BATCHES, bucket_ranges, read_all

SAMPLE_KEYS = 2048
_SEGMENTS_THAT_SAMPLE = 16  # with so many, the first batch of each stands for the rest

Part = Callable[[Batch], Batch]
_KEY, _VALUE = methodcaller("field", 0), methodcaller("field", 1)


class Sample(NamedTuple):
    keys: list[Any]
    rows: int  # that the keys stand for


class Sampler:
    """Keeps between `wanted` and twice as many keys, evenly over all that it sees, and the same ones in every run."""

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted
        self._keys: list[Any] = []
        self._stride, self._next, self._rows = 1, 0, 0

    def add(self, keys: Batch) -> None:
        self._rows += len(keys)
        while self._rows > 2 * self._wanted * self._stride:
            self._stride *= 2
            self._keys = self._keys[::2]
        # Each position is shifted within its stride, or periodic keys would all look alike.
        starts = range(self._next, len(keys), self._stride)
        last = len(keys) - 1
        positions = [min(start + (start * 2654435761 >> 11) % self._stride, last) for start in starts]
        self._next += len(starts) * self._stride - len(keys)
        self._keys += unpack(keys.take(Indices.of(positions)))

    def sample(self) -> Sample:
        return Sample(self._keys, self._rows)


def choose_bounds(samples: Iterable[Sample], buckets: int) -> list[Any]:
    """The `buckets - 1` keys that cut the sampled rows evenly, or none if there are no rows."""
    weighted = [(key, sample.rows / len(sample.keys)) for sample in samples for key in sample.keys]
    if not weighted:
        return []
    weighted.sort(key=itemgetter(0))
    ends = list(accumulate(weight for _, weight in weighted))
    last = len(ends) - 1
    return [weighted[min(bisect_right(ends, ends[-1] * cut / buckets), last)][0] for cut in range(1, buckets)]


def write_ranges(
    pairs: Iterable[Batch],
    workspace: Workspace,
    bounds: list[Any],
    descending: bool,
    isolate: bool = False,
    key_of: Part = _KEY,
) -> list[Block]:
    """With `isolate`, the keys equal to a bound get the odd-numbered buckets."""
    last = len(bounds) << isolate
    packed = pack(bounds)
    is_native = sorts_natively(packed)
    writer = BlockWriter(workspace, last + 1)
    for batch in filled(pairs, workspace.batch_rows):
        keys = key_of(batch)
        if not bounds:
            writer.write(batch)
        elif is_native and keys.shape is packed.shape and sorts_natively(keys):
            writer.write(batch, range_buckets(keys, packed, descending, isolate))
        else:
            workspace.require_worker()
            buckets = [_bucket(bounds, key, isolate) for key in unpack(keys)]
            writer.write(batch, Indices.of([last - bucket for bucket in buckets] if descending else buckets))
    return writer.finish()


def _bucket(bounds: list[Any], key: Any, isolate: bool) -> int:
    below = bisect_left(bounds, key)
    return 2 * below + (below < len(bounds) and not key < bounds[below]) if isolate else below


def order_of(keys: Batch, descending: bool, workspace: Workspace) -> Indices:
    if sorts_natively(keys):
        return sort_order(keys, descending)
    workspace.require_worker()
    return Indices.of(sorted(range(len(keys)), key=unpack(keys).__getitem__, reverse=descending))


def sorted_values(
    segments: list[Segment], descending: bool, workspace: Workspace, key_of: Part = _KEY, value_of: Part = _VALUE
) -> Iterator[Batch]:
    """The values of these pairs, stably sorted by key."""
    if not segments:
        return
    rows, size = sum(segment.rows for segment in segments), sum(segment.nbytes for segment in segments)
    if rows <= 2 * UNCUT_BATCHES * workspace.batch_rows and size <= workspace.budget.held_bytes:
        pairs = concat(list(read_all(segments, workspace)))
        order = order_of(key_of(pairs), descending, workspace)
        yield from slices_of(value_of(pairs).take(order), 2 * workspace.batch_rows)
        return
    sampler = Sampler(SAMPLE_KEYS)
    for segment in segments:
        for batch in islice(read_all([segment], workspace), 1 if len(segments) >= _SEGMENTS_THAT_SAMPLE else None):
            if key_of(batch).shape.has_objects:
                workspace.require_worker()
            sampler.add(key_of(batch))
    bounds = [key for key, _ in groupby(choose_bounds([sampler.sample()], BUCKETS // 2))]
    blocks = write_ranges(read_all(segments, workspace), workspace, bounds, descending, isolate=True, key_of=key_of)
    spread = [Segment(block, 0, block.buckets) for block in blocks]
    for width, piece in bucket_ranges(spread, 0, blocks[0].buckets, workspace):
        if width == 1 and piece[0].low % 2:  # one key, so in order already
            yield from map(value_of, read_all(piece, workspace))
        else:
            yield from sorted_values(piece, descending, workspace, key_of, value_of)
