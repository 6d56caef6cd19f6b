"""Hadoop's own framing for Snappy and LZ4, which the usual tools for those formats do not read.

A stream is a run of blocks. Each gives its plain length, then chunks with their compressed lengths until that is met.
"""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

# Hadoop reads each chunk into a buffer of 256 KiB, which has to hold it even where compression made it larger.
_BLOCK_BYTES = 128 << 10
# Neither format expands further than this, so a damaged length cannot make us reserve gigabytes.
_MAX_EXPANSION = 256


class RawFormat(NamedTuple):
    compress: Callable[[bytes], bytes]
    decompress: Callable[[bytes, int], bytes]
    """Takes a chunk and the most bytes that it may hold. Raises OSError for a damaged one."""


def _lz4_compress(data: bytes) -> bytes:
    import lz4.block

    return lz4.block.compress(data, store_size=False)


def _lz4_decompress(chunk: bytes, limit: int) -> bytes:
    import lz4.block

    try:
        return lz4.block.decompress(chunk, uncompressed_size=limit)
    except lz4.block.LZ4BlockError as error:
        raise OSError("an LZ4 block is damaged") from error


def _snappy_compress(data: bytes) -> bytes:
    import pyarrow as pa

    return pa.compress(data, "snappy", asbytes=True)


def _snappy_decompress(chunk: bytes, limit: int) -> bytes:
    import pyarrow as pa

    size = 0
    for index, byte in enumerate(chunk[:5]):  # a chunk starts with its plain length, seven bits to a byte
        size |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            break
    if size > limit:
        raise OSError("a Snappy block is damaged")
    return pa.decompress(chunk, size, "snappy", asbytes=True)


LZ4 = RawFormat(_lz4_compress, _lz4_decompress)
SNAPPY = RawFormat(_snappy_compress, _snappy_decompress)


class BlockCompressor:
    def __init__(self, raw: RawFormat) -> None:
        self._raw = raw

    def compress(self, data: "ReadableBuffer", /) -> bytes:
        view, framed = memoryview(data), []
        for start in range(0, len(view), _BLOCK_BYTES):
            block = bytes(view[start : start + _BLOCK_BYTES])
            chunk = self._raw.compress(block)
            framed += [len(block).to_bytes(4), len(chunk).to_bytes(4), chunk]
        return b"".join(framed)

    def flush(self) -> bytes:
        return b""


class BlockReader(io.RawIOBase):
    def __init__(self, raw: RawFormat, file: BinaryIO) -> None:
        self._raw = raw
        self._file = file
        self._left_in_block = 0
        self._plain = io.BytesIO()

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not (count := self._plain.readinto(buffer)):
            if self._left_in_block:
                chunk = self._read(int.from_bytes(self._read(4)))
                plain = self._raw.decompress(chunk, min(self._left_in_block, _MAX_EXPANSION * len(chunk)))
                self._left_in_block -= len(plain)
                self._plain = io.BytesIO(plain)
            elif first := self._file.read(1):
                self._left_in_block = int.from_bytes(first + self._read(3))
            else:
                break
        return count

    def _read(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError("the file ends in the middle of a block, or is not in Hadoop's framing")
        return data
