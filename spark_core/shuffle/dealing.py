"""`repartition`: rows are dealt to the partitions in turn, ten at a time, starting where Spark starts."""

from collections.abc import Iterable

from spark_core._kernels.hashing import dealt_buckets
from spark_core.columnar import Batch
from spark_core.columnar.streams import filled
from spark_core.storage import Block, BlockWriter, Workspace

HAND = 10
_WORD, _LONG = (1 << 32) - 1, (1 << 64) - 1


def _murmur3(data: bytes, state: int) -> int:
    """MurmurHash3 (x86, 32 bits) of whole words."""

    def rotate(word: int, bits: int) -> int:
        return (word << bits | word >> 32 - bits) & _WORD

    for start in range(0, len(data), 4):
        word = int.from_bytes(data[start : start + 4], "little")
        state ^= rotate(word * 0xCC9E2D51 & _WORD, 15) * 0x1B873593 & _WORD
        state = (rotate(state, 13) * 5 + 0xE6546B64) & _WORD
    state ^= len(data)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor & _WORD
    return state


def first_dealt(source: int, partitions: int) -> int:
    """One step past the first draw of an xorshift generator that is seeded with the source partition's hash."""
    seed = source.to_bytes(8, "big")
    low = _murmur3(seed, 0x3C074A61)
    state = _murmur3(seed, low) << 32 | low
    state ^= state << 21 & _LONG
    state ^= state >> 35
    draw = (state ^ state << 4) & (_WORD >> 1)
    return (partitions * draw >> 31 if partitions.bit_count() == 1 else draw % partitions) + 1


def deal(batches: Iterable[Batch], workspace: Workspace, source: int, partitions: int) -> list[Block]:
    writer, first, rows = BlockWriter(workspace, partitions), first_dealt(source, partitions), 0
    for batch in filled(batches, workspace.batch_rows):
        writer.write(batch, dealt_buckets(rows, len(batch), HAND, first, partitions))
        rows += len(batch)
    return writer.finish()
