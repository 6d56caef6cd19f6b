"""A partition's rows in flight: a stream of chunks, each a batch or a lazy iterator of Python values."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from . import Arena, Batch, BatchValues, concat, pack, struct_of, zeros, zip_batches

Chunk = Batch | Iterator[Any]
Stream = Iterable[Chunk]

# Large enough that Python's work on a batch is noise, and small enough to stay in the cache.
BATCH_BYTES = 1 << 20
# Packed rows stay alive together, and past this many they fall out of the cache and keep the garbage collector busy.
PACKED_ROWS = 8192


def values_of(chunk: Chunk) -> Iterator[Any]:
    return BatchValues(chunk) if isinstance(chunk, Batch) else chunk


def rows_of(stream: Stream) -> Iterator[Any]:
    return chain.from_iterable(map(values_of, stream))


def rows_that_fill_a_batch(rows: int, nbytes: int, limit: int) -> int:
    return max(1, min(limit, BATCH_BYTES * rows // max(nbytes, 1)))


def batches_of(stream: Stream, batch_rows: int) -> Iterator[Batch]:
    """The stream's rows as batches that are not empty."""
    wanted = min(16, batch_rows)  # rows may be huge, so the first batch only measures them
    for chunk in stream:
        if isinstance(chunk, Batch):
            if len(chunk):
                yield chunk
            continue
        while values := list(islice(chunk, wanted)):
            batch = pack(values)
            wanted = rows_that_fill_a_batch(len(batch), batch.nbytes, min(batch_rows, PACKED_ROWS, 32 * wanted))
            yield batch


def slices_of(batch: Batch, rows: int) -> Iterator[Batch]:
    if len(batch) <= rows:
        return iter((batch,))
    return (batch.slice(start, start + rows) for start in range(0, len(batch), rows))


def with_fields(batch: Batch, fields: tuple[int, ...]) -> Batch:
    """Of a batch of structs."""
    return zip_batches([batch.field(own) for own in fields]) if fields else zeros(struct_of(()), len(batch))


def filled(batches: Iterable[Batch], batch_rows: int) -> Iterator[Batch]:
    """Joins neighbouring small batches of one shape."""
    # A small batch may keep a whole input buffer alive, so only so many wait.
    most_waiting = 8
    waiting: list[Batch] = []
    rows = size = 0
    for batch in batches:
        is_small = len(batch) < batch_rows // 4 and batch.nbytes < BATCH_BYTES // 2
        if waiting and not (is_small and batch.shape is waiting[0].shape):
            yield concat(waiting)
            waiting, rows, size = [], 0, 0
        if not is_small:
            yield batch
            continue
        waiting.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= batch_rows // 2 or size >= BATCH_BYTES or len(waiting) == most_waiting:
            yield concat(waiting)
            waiting, rows, size = [], 0, 0
    if waiting:
        yield concat(waiting)


def in_parts(batches: Iterable[Batch], nbytes: int) -> Iterator[Batch]:
    """Joins batches into ones of about this size, which keep nothing else alive."""
    waiting, size, arena = list[Batch](), 0, Arena(lasting=True)
    for batch in filter(len, batches):
        waiting.append(batch.copy(arena))
        if (size := size + batch.nbytes) >= nbytes:
            part, waiting, size, arena = concat(waiting), [], 0, Arena(lasting=True)
            yield part
    if waiting:
        yield concat(waiting)
