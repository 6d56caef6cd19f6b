"""Shuffles of (key, value) pairs by hash.

A visible partition is cut into hidden buckets by a second hash. A reducer then works on a few buckets at a time, so
its hash table stays in the cache and its rows within the budget. Small outputs are not cut, and keep their order.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from spark_core._kernels.hashing import hashes_natively, key_buckets, object_key_buckets
from spark_core.columnar import Batch, Indices, unpack
from spark_core.columnar.streams import filled
from spark_core.storage import Block, BlockWriter, Segment, Workspace

# With more buckets than this, scattering a batch misses the cache on every row.
BUCKETS = 256
# In batches. A map task that writes less is not cut, and a partition that gets less than twice this is one piece.
UNCUT_BATCHES = 4
# One key cannot be cut, so cutting stops after this many rounds.
MAX_LEVEL = 4


def fanout_of(partitions: int) -> int:
    return max(1, BUCKETS // partitions)


def buckets_of(
    keys: Batch, workspace: Workspace, partitions: int, fanout: int, level: int = 0, chosen: Batch | None = None
) -> Indices:
    if hashes_natively(keys.shape) or (fanout == 1 and chosen is not None):
        return key_buckets(keys, partitions, fanout, level, chosen)
    workspace.require_worker()
    return object_key_buckets(unpack(keys), partitions, fanout, level, chosen)


def write_pairs(
    pairs: Iterable[Batch],
    workspace: Workspace,
    partitions: int,
    uncut_batches: float | None,
    choose: Callable[[Batch], Batch] | None = None,
) -> list[Block]:
    """More rows than `uncut_batches` are cut into hidden buckets. `choose` stands in for a key's hash."""
    batches = filled(pairs, workspace.batch_rows)
    first, fanout = [], 1
    rows = size = 0
    for batch in batches if uncut_batches else ():
        first.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        is_large = rows > (uncut_batches or 0) * workspace.batch_rows or size > workspace.budget.block_bytes
        if is_large or len(first) > 8 * UNCUT_BATCHES:
            fanout = fanout_of(partitions)
            break
    writer = BlockWriter(workspace, partitions * fanout)
    for batch in chain(_drain(first), batches):
        keys = batch.field(0)
        writer.write(batch, buckets_of(keys, workspace, partitions, fanout, chosen=choose(keys) if choose else None))
    return writer.finish()


def _drain(batches: list[Batch]) -> Iterator[Batch]:
    while batches:
        yield batches.pop(0)


def segments_by_partition(block: Block, partitions: int) -> Iterator[tuple[int, Segment]]:
    fanout = max(1, block.buckets // partitions)
    for partition in dict.fromkeys(bucket // fanout for bucket in block.filled_buckets()):
        yield partition, Segment(block, partition * fanout, (partition + 1) * fanout)


def width_of(segments: Iterable[Segment]) -> int:
    return max((segment.high - segment.low for segment in segments), default=1)


def bucket_ranges(
    segments: list[Segment], low: int, high: int, workspace: Workspace
) -> Iterator[tuple[int, list[Segment]]]:
    """Takes the segments' buckets `low:high` in ranges of about a batch. Yields each one's width and its segments."""
    counts = [segment.block.row_counts(segment.low + low, segment.low + high) for segment in segments]
    row_bytes = max((segment.block.nbytes // segment.block.rows for segment in segments), default=0) + 1
    wanted = min(workspace.batch_rows, workspace.budget.held_bytes // row_bytes)
    totals = [sum(bucket) for bucket in zip(*counts, strict=True)]
    start = rows = 0
    for end, count in enumerate(totals, 1):
        rows += count
        if rows and (end == len(totals) or rows + totals[end] > wanted):
            workspace.check()
            yield (
                end - start,
                [
                    Segment(segment.block, segment.low + low + start, segment.low + low + end, segment.tag)
                    for segment, own in zip(segments, counts, strict=True)
                    if any(own[start:end])
                ],
            )
            rows = 0
        if not rows:
            start = end


def pieces_of(
    segments: list[Segment], workspace: Workspace, part: tuple[float, float] = (0, 1), level: int = 0
) -> Iterator[list[Segment]]:
    """Cuts a partition, or the given share of its hidden buckets, into pieces that have no key in common."""
    fanout = width_of(segments)
    if fanout == 1:
        if _is_one_piece(segments, workspace) or not any(own.block.shape.children[0].width for own in segments):
            yield segments
            return
        fanout = BUCKETS
    segments = [cut for segment in segments for cut in _cut(segment, fanout, level, workspace)]
    rows = sum(segment.rows for segment in segments)
    for width, piece in bucket_ranges(segments, round(part[0] * fanout), round(part[1] * fanout), workspace):
        is_one_key = level > 0 and sum(segment.rows for segment in piece) == rows
        if width > 1 or level == MAX_LEVEL or is_one_key:
            yield piece
        else:
            yield from pieces_of(piece, workspace, level=level + 1)


def _is_one_piece(segments: list[Segment], workspace: Workspace) -> bool:
    return (
        sum(segment.rows for segment in segments) <= 2 * UNCUT_BATCHES * workspace.batch_rows
        and sum(segment.nbytes for segment in segments) <= workspace.budget.held_bytes
    )


def _cut(segment: Segment, fanout: int, level: int, workspace: Workspace) -> list[Segment]:
    if segment.high - segment.low == fanout:
        return [segment]
    writer = BlockWriter(workspace, fanout)
    for batch in segment.read(workspace.batch_rows):
        workspace.check()
        writer.write(batch, buckets_of(batch.field(0), workspace, 1, fanout, level))
    return [Segment(block, 0, fanout, segment.tag) for block in writer.finish()]


def read_all(segments: Iterable[Segment], workspace: Workspace) -> Iterator[Batch]:
    for segment in segments:
        for batch in segment.read(workspace.batch_rows):
            workspace.check()
            yield batch
